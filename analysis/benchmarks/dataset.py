"""A benchmark's items, loaded and narrowed down, and the way to their videos."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.benchmarks import demos
from analysis.benchmarks.base import PREFIX, Benchmark
from analysis.benchmarks.declared import SHIPPED, DeclaredBenchmark, definition_of
from analysis.benchmarks.questions import Questions, with_rates
from analysis.benchmarks.release import Release
from analysis.benchmarks.selection import in_split, matches, sample, selection_in_words
from analysis.core import public
from analysis.core.display import Displayed
from analysis.core.errors import InputError, MissingInputError
from analysis.core.notes import Note
from analysis.core.records import Item, extended
from analysis.core.row import as_text
from analysis.core.workspace import located, workspace
from analysis.parameters import Parameters, SplitParameters
from analysis.video import locate


@dataclass(frozen=True)
class Dataset(Displayed):
    """What `load` gives. `items` has a row for each question."""

    benchmark: Benchmark
    items: pd.DataFrame
    origin: str
    version: str  # A checksum of the annotations, with the Hub's revision where there is one.
    synthetic: bool
    video_root: Path | None
    runs_dir: Path
    release: Release | None = None  # Where missing clips can be downloaded from.
    size: int | None = None  # How many items the whole data has, where that is known.
    changes: tuple[Note, ...] = ()  # How the data differs from what a stored run was made on.
    folder_rates: tuple[float, ...] = ()  # The `folder_fps` in the whole data, other than 1. They tell runs apart.
    selection: str = ""  # How the user chose these items, as in `limit=20`. It is empty if they are all.
    source: Mapping[str, Any] = field(default_factory=dict)  # The parameters with which `load` found the whole data.

    @property
    def left_out(self) -> pd.DataFrame:
        """The rows of the benchmark's table that are no items, since they have no usable answer."""
        return pd.DataFrame(list(self.benchmark.left_out), columns=["place", "item_id", "question", "answer", "reason"])

    @property
    def notes(self) -> list[Note]:
        """What a reader of any result on this data must know."""
        notes = [Note("synthetic")] if self.synthetic else []
        return [
            *notes,
            *([Note("benchmark", {"text": self.benchmark.note})] if self.benchmark.note else []),
            *Note.counted("rows_left_out", len(self.benchmark.left_out)),
            *Note.counted("assumed_fps", self.items["fps_is_assumed"].count() if "fps_is_assumed" in self.items else 0),
            *self.changes,
        ]

    @property
    def title(self) -> str:
        """The benchmark's name as a reader would write it."""
        return f"{self.benchmark.title} (synthetic)" if self.synthetic else self.benchmark.title

    def about(self) -> dict[str, Any]:
        """What run.json keeps about a run's benchmark and data."""
        root = public.path(self.video_root) if self.video_root else None
        data = {"origin": self.origin, "version": self.version, "synthetic": self.synthetic, "video_root": root}
        size = {"size": self.size} if self.size else {}
        about: dict[str, Any] = {"benchmark": self.benchmark.name, "data": data | size}
        if self.benchmark.name not in SHIPPED:
            about["definition"] = definition_of(self.benchmark)
        return about

    def where(self, condition: Any = None, /, **values: Any) -> "Dataset":
        """The items that meet a condition or have these values, as in `where(exercise="squat", source=["UCF101"])`.

        `evaluate` takes the result in place of a benchmark.
        """
        keep = matches(self.benchmark.described(self.items), values, condition)
        return _part(self, self.items[keep], selection_in_words(values, condition))

    def videos(self, search: bool = False) -> pd.DataFrame:
        """For each video its `state` and its `path`, which is None unless it is at hand."""
        items = self.items[self.items["video"].notna()]
        if self.video_root is None:
            return pd.DataFrame({"state": "missing", "path": None}, pd.Index(items["video"].unique()))
        return locate.survey(items, self.video_root, self.runs_dir, search)

    def timed(self) -> "Dataset":
        """With each clip's `duration`, where a task needs it and the file is at hand."""
        known = self.items["duration"]
        wanted = self.items["task"].isin(self.benchmark.tasks_with_durations) & known.isna()
        if not wanted.any():
            return self
        part = self.items[wanted].reindex(columns=["start", "end"]).astype(float)
        found = self.clip_lengths(wanted).clip(upper=part["end"]) - part["start"].fillna(0)
        found = found.where(found > 0)
        return replace(self, items=self.items.assign(duration=known.fillna(found)))

    def clip_lengths(self, wanted: pd.Series) -> pd.Series:
        """For the `wanted` items, the seconds of the whole video. NaN where its file is not at hand."""
        items = self.items[wanted]
        paths = replace(self, items=items.drop(columns="sha256", errors="ignore")).videos()["path"]
        is_folder = items["video"].isin([video for video, path in paths.dropna().items() if path.is_dir()])
        rates = items.reindex(columns=["folder_fps"])["folder_fps"].astype(float).where(is_folder).fillna(1)
        return (items["video"].map(locate.durations(paths, self.runs_dir)).astype(float) / rates).round(4)

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        sizes = self.items.groupby("task", sort=False).agg(items=("item_id", "size"), videos=("cluster", "nunique"))
        facets = ", ".join(self.benchmark.facets_of(self.benchmark.described(self.items)))
        warning = "Synthetic demo data." if self.synthetic else ""
        return [warning, f"From {self.origin}. Facets: {facets}."], sizes.reset_index()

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
    return workspace() / "data" / benchmark.release_name


def load_all(benchmark: Benchmark, parameters: Parameters, needs_clips: bool = False) -> Dataset:
    """Every item of the data that `parameters` name. With `needs_clips`, a table's missing clips are refused."""
    if isinstance(benchmark, DeclaredBenchmark):
        questions = with_rates(_declared(benchmark, parameters), benchmark.tasks_with_durations)
    else:  # A release may lack clips by design, as FitAQA's does. Their questions become errors of the run.
        questions, needs_clips = _released(benchmark, parameters), False
    clips_in = questions.video_root if needs_clips or parameters.video_root else None
    questions.check(benchmark.max_tokens, clips_in, needs_clips)
    items = table(questions.items)
    benchmark.macro_column(items)  # Before any model runs.
    return Dataset(
        benchmark,
        items,
        public.name(questions.origin),
        questions.version,
        questions.synthetic,
        questions.video_root,
        parameters.store,
        questions.release,
        questions.size or len(questions.items),
        folder_rates=tuple(sorted({item.get("folder_fps", 1) for item in questions.items} - {1})),
    )


def _released(benchmark: Benchmark, parameters: Parameters) -> Questions:
    release = _release(benchmark, parameters.data, parameters.data_revision)
    items = [_completed(item, benchmark) for item in benchmark.read(release, parameters)]
    fetches = release.revision and benchmark.videos_on_hub and not parameters.video_root
    return Questions(
        items,
        [f"item {number}" for number in range(1, len(items) + 1)],
        release.origin,
        release.checksum[:16] + (f"@{release.revision}" if release.revision else ""),
        video_root(benchmark, parameters) or _below(release.folder, benchmark.video_folder),
        advice=f"Check that it is the {benchmark.title} release.",
        synthetic=release.synthetic,
        release=release if fetches else None,
    )


def _completed(item: Item, benchmark: Benchmark) -> Item:
    """An item as a subclass's `read` gave it, with text for its ids, which a file may hold as numbers."""
    if absent := [key for key in ("item_id", "task", "cluster", "question") if item.get(key) is None]:
        raise InputError(f"An item of {benchmark.title} has no {' or '.join(absent)}. Make `read` give each item that.")
    if isinstance(item.get("duration"), str):
        raise InputError(f"An item's duration is its clip's length in seconds. Call that facet {PREFIX}duration.")
    ids = {key: as_text(value) for key in ("item_id", "cluster", "video") if (value := item.get(key)) is not None}
    return extended(item, labels=item.get("labels", []), options=item.get("options", []), **ids)


def _declared(benchmark: DeclaredBenchmark, parameters: Parameters) -> Questions:
    """The questions that a benchmark holds itself, with their videos' paths relative to the video root."""
    if parameters.data_revision:
        raise InputError(f"{benchmark.title} is not read from the Hub. Leave out `-p data_revision`.")
    if benchmark.questions is None:
        raise MissingInputError(
            f"Nothing here defines {benchmark.title}'s questions. Restore benchmarks/{benchmark.name}.py."
        )
    questions = benchmark.questions
    root = video_root(benchmark, parameters) or questions.video_root
    paths = [Path(item["video"]) for item in questions.items if "video" in item]
    if not paths or not all(path.is_absolute() for path in paths):
        return replace(questions, video_root=root)
    if root is None or not all(path.is_relative_to(root.absolute()) for path in paths):
        shared = Path(os.path.commonpath([path.parent for path in paths]))
        base, root = shared, root if parameters.video_root else shared  # The user's root holds a copy of that folder.
    else:
        base = root.absolute()
    items = [item.copy() for item in questions.items]
    for item in items:
        if "video" in item:
            relative = Path(item["video"]).relative_to(base).as_posix()
            item["cluster"] = relative if item["cluster"] == item["video"] else item["cluster"]
            item["video"] = relative
    return replace(questions, items=items, video_root=root)


def video_root(benchmark: Benchmark, parameters: Parameters) -> Path | None:
    """The folder of videos that the user named, if any."""
    if parameters.video_root is None:
        return None
    if not (root := located(parameters.video_root)).is_dir():
        raise MissingInputError(f"The video_root {root} is not a folder. Correct `-p video_root`.")
    return _below(root, benchmark.video_folder)


def _below(folder: Path, name: str) -> Path:
    return folder / name if (folder / name).is_dir() else folder


def _release(benchmark: Benchmark, data: str | None, revision: str | None) -> Release:
    if data and revision:
        raise InputError(f"data_revision is a revision on the Hub, and the data is {data}. Leave out one of the two.")
    if data == "demo":
        return Release(demos.folder(benchmark.release_name), "demo")
    if revision or (data is None and not local_folder(benchmark).exists()):
        if not benchmark.hub:
            raise MissingInputError(
                f"{benchmark.title} is not on the Hub. Put its files in {local_folder(benchmark)}, or type "
                "`-p data FOLDER`."
            )
        return Release.from_hub(benchmark.hub, benchmark.annotations, local_folder(benchmark), revision)
    if not (folder := located(data) if data else local_folder(benchmark)).is_dir():
        raise MissingInputError(
            f"The data {folder} is not a folder. Give `-p data` the release's top folder, or type `-p data demo`. A "
            "table of your own questions goes to notebooks/benchmark.ipynb, as `-p benchmark FILE`."
        )
    return Release(folder, data or f"data/{benchmark.name}")


def narrowed(data: Dataset, parameters: Parameters, chosen: Dataset | None = None) -> Dataset:
    """The items among `chosen` that the split, the filters and `limit` leave."""
    benchmark = data.benchmark
    if chosen is not None:
        lacking = chosen.items.loc[~chosen.items["item_id"].isin(data.items["item_id"]), "item_id"]
        if len(lacking) or chosen.synthetic != data.synthetic:
            raise InputError(
                f"The run's questions, from {data.origin}, are not all of those that you chose from {chosen.origin}. "
                "Name its model in place of the stored run, or load the data that it was made on."
            )
        data = _part(data, data.items[data.items["item_id"].isin(chosen.items["item_id"])], chosen.selection)
    data = split(data, parameters)
    if filters := {name: getattr(parameters, name) for name in parameters.changed(*benchmark.filters)}:
        keep = matches(data.items, {benchmark.filters[name]: values for name, values in filters.items()})
        data = _part(data, data.items[keep], "; ".join(f"{name}={','.join(one)}" for name, one in filters.items()))
    if parameters.limit and parameters.limit < len(data.items):
        drawn = sample(data.items, benchmark.stratum, parameters.limit, parameters.seed)
        data = _part(data, drawn, _as_set(parameters, "limit", "seed"))
    return replace(data, items=data.items.reset_index(drop=True))


def split(data: Dataset, parameters: SplitParameters) -> Dataset:
    """The items of the validation or the test part, if the parameters name one."""
    if parameters.split == "all":
        return data
    items = data.benchmark.described(data.items)
    keep = in_split(items, parameters.split, parameters.val_share)
    leaks = Note.counted("split_leaks", len(set(items["cluster"][keep]) & set(items["cluster"][~keep])))
    data = replace(data, changes=(*data.changes, *leaks)) if leaks else data
    return _part(data, data.items[keep].reset_index(drop=True), _as_set(parameters, "split", "val_share"))


def _as_set(parameters: SplitParameters, *names: str) -> str:
    return "; ".join(f"{name}={getattr(parameters, name)}" for name in parameters.changed(*names))


def _part(data: Dataset, items: pd.DataFrame, how: str) -> Dataset:
    """`data` with only these items. `how` they were chosen goes unsaid if they are all."""
    if len(items) == len(data.items):
        return data
    return replace(data, items=items, selection="; ".join(filter(None, [data.selection, how or "a condition"])))
