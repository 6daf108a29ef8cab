"""A benchmark's items, loaded and narrowed down, and the way to their videos."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.benchmarks import demos
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.release import Release
from analysis.benchmarks.selection import matches, sample
from analysis.core.display import Displayed
from analysis.core.errors import InputError, some_of
from analysis.core.files import inside
from analysis.core.parameters import DataParameters
from analysis.core.workspace import located, workspace
from analysis.video import locate


@dataclass(frozen=True)
class Dataset(Displayed):
    """`items` has a row a question. See docs/explore.md."""

    benchmark: Benchmark
    items: pd.DataFrame
    origin: str
    version: str  # A checksum of the annotations, with the Hub's revision where there is one.
    synthetic: bool
    video_root: Path | None
    runs_dir: Path
    release: Release | None = None  # Where missing clips can be downloaded from.
    size: int | None = None  # How many items the whole data has, where that is known.
    note: str = ""  # What every output that rests on this data must say.

    @property
    def title(self) -> str:
        """The benchmark's name as a reader would write it."""
        return f"{self.benchmark.title} (synthetic)" if self.synthetic else self.benchmark.title

    def about(self) -> dict[str, Any]:
        """What a run keeps about its data."""
        root = str(self.video_root.absolute()) if self.video_root else None
        about = {"origin": self.origin, "version": self.version, "synthetic": self.synthetic, "video_root": root}
        return about | {"size": self.size} if self.size else about

    def where(self, **values: Any) -> "Dataset":
        """The items whose columns have these values, as in `where(exercise="squat", source=["UCF101"])`."""
        return replace(self, items=self.items[matches(self.benchmark.described(self.items), values)])

    def videos(self, search: bool = False) -> pd.DataFrame:
        """For each video its `state` and its `path`, which is None unless it is at hand."""
        items = self.items[self.items["video"].notna()]
        if self.video_root is None:
            return pd.DataFrame({"state": "missing", "path": None}, pd.Index(items["video"].unique()))
        return locate.survey(items, self.video_root, self.runs_dir, search)

    def timed(self) -> "Dataset":
        """With each clip's `duration`, where a task needs it and the file is at hand."""
        known = self.items["duration"]
        wanted = self.items["task"].isin(self.benchmark.timed_tasks) & known.isna()
        if not wanted.any():
            return self
        paths = replace(self, items=self.items[wanted].drop(columns="sha256", errors="ignore")).videos()["path"]
        found = self.items["video"][wanted].map(locate.durations(paths, self.runs_dir).round(4))
        return replace(self, items=self.items.assign(duration=known.fillna(found)))

    def __repr__(self) -> str:
        return f"<{self.title}: {len(self.items):,} items>"


def table(items: Any) -> pd.DataFrame:
    """Items as a table that has every column which others rely on."""
    frame = pd.DataFrame(items)
    frame = frame.assign(**{name: None for name in ("video", "gold", "duration") if name not in frame})
    # What a reader looks for comes first, and the long paths and checksums last.
    rank = {"item_id": 0, "task": 0, "question": 1, "options": 1, "gold": 1, "cluster": 3, "video": 3, "sha256": 3}
    return frame[sorted(frame, key=lambda name: rank.get(name, 2))].astype({"duration": float})


def local_folder(benchmark: Benchmark) -> Path:
    """Where the workspace keeps its copy of a release."""
    return workspace() / "data" / benchmark.name


def load_all(benchmark: Benchmark, parameters: DataParameters) -> Dataset:
    """Every item of the data that `parameters` name."""
    release = _release(benchmark, parameters.data, parameters.data_revision)
    items = table(benchmark.read(release, parameters))
    _check(items, benchmark, release.origin)
    version = release.checksum[:16] + (f"@{release.revision}" if release.revision else "")
    root = video_root(benchmark, parameters) or _below(release.folder, benchmark.video_folder)
    fetches = release.revision and benchmark.videos_on_hub and not parameters.video_root
    return Dataset(
        benchmark,
        items,
        release.origin,
        version,
        release.synthetic,
        root,
        parameters.store,
        release if fetches else None,
        len(items),
    )


def video_root(benchmark: Benchmark, parameters: DataParameters) -> Path | None:
    """The folder of videos that the user named, if any."""
    if parameters.video_root is None:
        return None
    if not (root := located(parameters.video_root)).is_dir():
        raise InputError(f"The video_root {root} is not a folder. Correct `-p video_root`.")
    return _below(root, benchmark.video_folder)


def _below(folder: Path, name: str) -> Path:
    return folder / name if (folder / name).is_dir() else folder


def _release(benchmark: Benchmark, data: str | None, revision: str | None) -> Release:
    if data and revision:
        raise InputError(f"data_revision is a revision on the Hub, and the data is {data}. Leave out one of the two.")
    if data == "demo":
        return Release(demos.folder(benchmark.name), "demo")
    if revision or (data is None and not local_folder(benchmark).exists()):
        return Release.from_hub(benchmark.hub, benchmark.annotations, local_folder(benchmark), revision)
    if not (folder := located(data) if data else local_folder(benchmark)).is_dir():
        raise InputError(
            f"The data {folder} is not a folder. Give `-p data` the release's top folder, or type `-p data demo`."
        )
    return Release(folder, data or f"data/{benchmark.name}")


def _check(items: pd.DataFrame, benchmark: Benchmark, origin: str) -> None:
    advice = f"Check that it is the {benchmark.title} release."
    if items.empty:
        raise InputError(f"{origin} holds no items. {advice}")
    if repeated := list(items["item_id"][items["item_id"].duplicated()].unique()):
        raise InputError(f"{origin} has the id {some_of(repeated)} twice. {advice}")
    if unknown := sorted(set(items["task"]) - set(benchmark.max_tokens)):
        raise InputError(f"{origin} has the unknown task {some_of(unknown)}. {advice}")
    rows = zip(items["item_id"], items["labels"], items["gold"], strict=True)
    if strays := [f"{gold!r} of {item_id}" for item_id, labels, gold in rows if labels and gold not in labels]:
        raise InputError(f"{origin}: the answer {some_of(strays)} is not one of its options. {advice}")
    for video in items["video"].unique():
        inside(Path(), video)


def narrowed(data: Dataset, parameters: DataParameters) -> Dataset:
    """The items that the filters and `limit` leave."""
    benchmark, items = data.benchmark, data.items
    wanted = {column: getattr(parameters, name) for name, column in benchmark.filters.items()}
    items = items[matches(items, {column: names for column, names in wanted.items() if names})]
    if parameters.limit and parameters.limit < len(items):
        items = sample(items, benchmark.stratum, parameters.limit, parameters.seed)
    return replace(data, items=items.reset_index(drop=True))
