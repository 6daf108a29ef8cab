"""Finding each item's video, and checking that it is the one that was annotated."""

import os
from contextlib import closing
from pathlib import Path, PurePosixPath

import pandas as pd

from analysis.core import progress
from analysis.core.files import Cache, digest, inside, sha256
from analysis.video.reading import clip_duration, frame_files

STATES = ("found", "renamed", "wrong checksum", "missing")
_VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".webm", ".m4v")


def survey(items: pd.DataFrame, root: Path, runs_dir: Path, search: bool = True) -> pd.DataFrame:
    """For each distinct `video` of `items` (the index): its `state`, and the `path` of the file to use, if any.

    Where items have a `sha256`, the file is checked against it. With `search`, a video that is missing or wrong is
    looked for by checksum under its source's folder. No file is hashed twice while its size and date stay the same.
    """
    videos = items.drop_duplicates("video").set_index("video")
    expected = videos["sha256"].dropna().str.lower().to_dict() if "sha256" in videos else {}
    paths: dict[str, Path] = {}
    states = dict.fromkeys(videos.index, "missing")
    with closing(Cache(runs_dir)) as cache:
        for video in videos.index:
            if path := path_of(root, video):
                paths[video] = path
                wrong = video in expected and path.is_file() and cache.measured(sha256, path) != expected[video]
                states[video] = "wrong checksum" if wrong else "found"
        sought: dict[str, dict[str, list[str]]] = {}
        for video, wanted in expected.items():
            if search and states[video] != "found":
                sought.setdefault(PurePosixPath(video).parts[0], {}).setdefault(wanted, []).append(video)
        for source, by_checksum in sought.items():
            for video, path in _search(root / source, by_checksum, cache).items():
                paths[video], states[video] = path, "renamed"
    return pd.DataFrame(
        {"state": states, "path": pd.Series({video: paths.get(video) for video in states}, dtype=object)}
    )


def path_of(root: Path, video: str) -> Path | None:
    """The file or the folder of frames that `video` names, if it is there. The name may lack its `.mp4` or the like."""
    path = inside(root, video)
    suffixes = ("", *_VIDEO_SUFFIXES, *map(str.upper, _VIDEO_SUFFIXES))
    # Not Path.exists, which raises for a name that is too long.
    return next((Path(f"{path}{suffix}") for suffix in suffixes if os.path.exists(f"{path}{suffix}")), None)  # noqa: PTH110


def _search(folder: Path, by_checksum: dict[str, list[str]], cache: Cache) -> dict[str, Path]:
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() in _VIDEO_SUFFIXES and file.is_file())
    found: dict[str, Path] = {}
    if files:
        with progress.bar(len(files), f"Checksums in {folder.name}", "file") as bar:
            for file in files:
                found |= dict.fromkeys(by_checksum.pop(cache.measured(sha256, file), ()), file)
                bar.update()
                if not by_checksum:
                    break
    return found


def durations(paths: pd.Series, runs_dir: Path) -> pd.Series:
    """Seconds for each path; NaN where there is none, or it cannot be read."""
    with closing(Cache(runs_dir)) as cache:
        return paths.map(lambda path: cache.measured(clip_duration, path), na_action="ignore").astype(float)


def checksum(path: Path, cache: Cache) -> str:
    """Of a video file's bytes, or of a folder's frames in their order."""
    if path.is_dir():
        return digest([cache.measured(sha256, file) for file in frame_files(path)])
    return str(cache.measured(sha256, path))
