"""What a benchmark is made of. The defaults are those of a multiple-choice one.

Items are a table with a row a question: `item_id`, `task`, `cluster` (its source video), `video` (a relative path),
`question`, `labels`, `options` and `gold`, then the facets. All values fit JSON, since a run stores its items.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import resources
from typing import Any, Self

import pandas as pd

from analysis.benchmarks.paper import Paper, Published
from analysis.benchmarks.release import Release
from analysis.core.column_names import column_name
from analysis.core.errors import InputError, suggest
from analysis.core.notes import Note
from analysis.core.records import Grade, Item, items_of
from analysis.core.row import Row
from analysis.kinds import KINDS, Choice, Intervals
from analysis.kinds.base import SLACK, Kind, Outcome
from analysis.kinds.task import Task
from analysis.parameters import Parameters, ScoringParameters

PREFIX = "meta_"  # Before the name of a column of the data, to keep it apart from ours.
MOST_GROUPS = 40  # A column with more values is no facet, unless it is named as one.


class Benchmark:
    """A benchmark's definition. A subclass sets the attributes that differ, and writes `read`."""

    name = ""
    title = ""
    note = ""  # What every output must say.
    hub: str | None = None  # The data set on the Hugging Face Hub.
    annotations: Sequence[str] = ()  # Patterns of the files to take from the Hub: never the videos.
    id_pattern = ".+"  # What the release's ids look like, so that a foreign file is refused before any download.
    video_folder = "videos"  # Where the videos are under the video root, if that folder exists.
    videos_on_hub = True

    paper = Paper()
    facets: Sequence[str] = ()
    long_names: Mapping[str, str] = {}  # For a facet's value that is a code, what a figure prints.
    columns: Sequence[str] = ()  # The further columns that came from a table.
    id_columns: Sequence[str] = ()  # Those of a table that gave the questions their ids.
    left_out: Sequence[Mapping[str, str]] = ()  # The rows of a table that have no usable answer.
    macro_by: str | None = None  # The headline is then the mean of the scores of this column's groups.
    stratum = "task"  # `limit` samples within each value of this column.
    data_parameters: type[Parameters] = Parameters  # A subclass adds the benchmark's own.
    optional_parameters: Sequence[str] = ("rotate",)  # Those of `parameters.OPTIONAL` that apply.
    parts: Mapping[str, str] = {}  # A switch that loads another part of the release, and that part's name.
    variants: Mapping[str, "Benchmark"] = {}  # A switch that asks the release in another way, as that benchmark.
    filters: Mapping[str, str] = {}  # A parameter that chooses items, and the column that it looks at.
    derived_tasks: Sequence[str] = ()  # Scored from two replies to other tasks, whose items share a `pair`.
    timed_tasks: Sequence[str] = ()  # Tasks whose analysis needs each clip's length from its file.
    kinds: Mapping[str, Kind] = {}  # The kind of each task's answers, where that is not a choice.
    grounding_tasks: Sequence[str] = ()  # Short for tasks whose kind is intervals.
    has_clusters = True  # Whether `cluster` is a source video. If not, each question is a cluster of its own.
    shuffles = False  # Whether the options' order comes from the seed.

    frames: int | None = 32
    fps: float | None = None
    max_tokens: Mapping[str, int] = {Choice.name: Choice.max_tokens}  # By task. This is also the list of tasks.
    templates: Mapping[str, str] = {Choice.name: Choice.template}
    instructions: Mapping[str, str] = {Choice.name: Choice.instruction}
    option_line = "{label}. {text}"
    varying_fields: Sequence[str] = ("question", "options")  # They differ by item, so a user's template needs them.

    def __repr__(self) -> str:
        return f"<Benchmark {self.name}>"

    @property
    def release_name(self) -> str:
        """The name of its data's folder and of its demo."""
        return self.name

    def kind_of(self, task: str) -> Kind:
        """The kind of a task's answers."""
        return self.kinds.get(task) or KINDS[Intervals.name if task in self.grounding_tasks else Choice.name]

    @property
    def has_options(self) -> bool:
        """Whether any task is asked with options."""
        return any(self.kind_of(task).has_options for task in self.max_tokens)

    @property
    def has_judge(self) -> bool:
        """Whether any task's replies get a verdict, from a judge and from people."""
        return any(self.kind_of(task).has_judge for task in self.max_tokens)

    @property
    def tasks_with_durations(self) -> list[str]:
        """The tasks for which each clip's length is read from its file."""
        return [task for task in self.max_tokens if task in self.timed_tasks or self.kind_of(task).needs_duration]

    def read(self, release: Release, parameters: Any) -> list[Item]:
        """The items of a folder in the release's layout. `parameters` is an instance of `data_parameters`."""
        raise InputError(f"{self.title} has no questions. Give its class a method `read`.")

    def for_workers(self) -> "Benchmark":
        """What a cluster's workers get with each clip. It need not hold the questions."""
        return self

    def column_for(self, facet: str) -> str:
        """The column of the items that a table's column became: `Task` is `meta_task`, since `task` is ours."""
        name = column_name(facet).replace("/", "_")
        return next((column for column in (PREFIX + name, name) if column in self.columns), facet)

    def averaged_by(self, column: str | None) -> Self:
        """The same benchmark with this `macro_by`, if one is given."""
        if column is None:
            return self
        other = copy.copy(self)
        other.macro_by = str(column)
        return other

    def macro_column(self, items: pd.DataFrame) -> str | None:
        """The column of `items` that `macro_by` means. It must put each item into one group."""
        if self.macro_by is None:
            return None
        if (column := self.column_for(self.macro_by)) not in items:
            raise InputError(f"There is no column {column}, for `-p macro_by`. {suggest(column, self.columns)}")
        if len(odd := items[items[column].isna() | items[column].map(pd.api.types.is_list_like)]):
            raise InputError(
                f"macro_by needs one {self.macro_by} for each item, and {len(odd):,} have none or a list, such as "
                f"{odd['item_id'].iloc[0]}. Fill those in, or leave out `-p macro_by`."
            )
        return column

    def key(self, row: Row) -> str:
        """The `item_id` that an imported row means."""
        return row.id

    def from_log(self, row: Row) -> Item | None:
        """The item that a row carries in itself, if it does."""
        return None

    def published(self, table: str = "scores") -> pd.DataFrame:
        """A table of the scores that the authors published, in percent, from `published/` in the benchmark's folder."""
        path = resources.files(f"analysis.benchmarks.{self.name}") / "published" / f"{table}.csv"
        with path.open("rb") as file:
            return pd.read_csv(file)

    def published_beside(self, items: pd.DataFrame, judge: str) -> Published | str:
        """The published scores that may stand beside runs on `items`, or else why there are none."""
        return ""

    def notes(self, items: pd.DataFrame) -> list[Note]:
        """What a reader must know about these items of the benchmark."""
        return []

    def described(self, items: pd.DataFrame) -> pd.DataFrame:
        """`items` with the facets that are derived rather than stored."""
        return items

    def facets_of(self, items: pd.DataFrame) -> list[str]:
        """The facets that have any value among `items`."""
        return [facet for facet in self.facets if facet in items and items[facet].notna().any()]

    def grade(self, item: Item, response: str) -> Grade:
        """A reply's `answer` (None if unreadable) and `score`, and any further columns. It is given "" for no reply."""
        return self.kind_of(item["task"]).graded(response, item)

    def has_answered(self, item: Item, text: str) -> bool:
        """Whether a reply that the token limit cut off had given its whole answer by then."""
        if type(self).grade is Benchmark.grade:
            return self.kind_of(item["task"]).has_answered(text, item)
        return self.grade(item | {"cut_off": True}, text)["answer"] is not None

    def is_wrong(self, items: pd.DataFrame) -> pd.Series:
        """Which of the scored items count among the errors. One that has no score does not."""
        return items["score"] < items["task"].map(lambda task: self.kind_of(task).wrong_below).astype(float) - SLACK

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        """The tasks, from graded items."""
        whole = Outcome({})
        for task, rows in items.groupby("task", sort=False):
            outcome = self.kind_of(str(task)).score(rows, scoring)
            column = self.macro_column(rows)
            whole.tasks |= {name: _with_macro(one, column) if column else one for name, one in outcome.tasks.items()}
            whole.notes += outcome.notes
            whole.provenance |= outcome.provenance
            if outcome.item_scores is not None:
                scores = items["score"] if whole.item_scores is None else whole.item_scores
                whole.item_scores = scores.mask(items["task"] == task, outcome.item_scores)
            if outcome.item_columns is not None:
                whole.item_columns = pd.concat([whole.item_columns, outcome.item_columns])
        return whole

    def if_right(self, items: pd.DataFrame, outcome: Outcome, scoring: ScoringParameters) -> dict[str, Task]:
        """The tasks as they would be if each item with a `doubt` had the right reply."""
        known = {name: self.kind_of(name).if_right(items, task) for name, task in outcome.tasks.items()}
        tasks = {name: task for name, task in known.items() if task}
        if (items := items[~items["task"].isin(list(tasks))]).empty:
            return tasks
        doubtful, right = items[items["doubt"].notna()], []
        as_written = Item(cut_off=False, percent_of=None)
        for item in (Item(gold=None) | held for held in items_of(doubtful)):
            right.append(self.grade(item | as_written, self.kind_of(item["task"]).write(item["gold"])))
        graded = pd.DataFrame(right, doubtful.index).assign(score=1.0)
        others = items[items.columns.intersection(graded.columns)].drop(doubtful.index)
        return tasks | self.score(items.assign(**pd.concat([others, graded]).loc[items.index]), scoring).tasks


def _with_macro(task: Task, column: str) -> Task:
    """The task, headed by the mean of its first metric over a column's groups."""
    first = task.headline[0]
    if callable(first.of) or len(first.ratios) > 1:
        raise InputError(f"{first.name} is no mean over items, so it has no macro mean. Leave out `-p macro_by`.")
    return replace(task, headline=(replace(first, name=f"macro_{first.name}", over=column), *task.headline))
