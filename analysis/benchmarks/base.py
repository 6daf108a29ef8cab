"""What a benchmark is made of. The defaults are those of a multiple-choice one.

Items are a table with a row a question: `item_id`, `task`, `cluster` (its source video), `video` (a relative path),
`question`, `labels`, `options` and `gold`, then the facets. All values fit JSON, since a run stores its items.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

import pandas as pd

from analysis.benchmarks import grounding
from analysis.benchmarks.mistakes import Mistakes
from analysis.benchmarks.release import Release
from analysis.core.errors import InputError
from analysis.core.parameters import DataParameters, ScoringParameters
from analysis.core.records import Grade, Item, items_of
from analysis.core.row import Row, column_name
from analysis.metrics.choice import accuracy_task
from analysis.metrics.task import Task
from analysis.parsing import parse_choice

# Parameters of features that the package has for all, and that make sense for some benchmarks only.
OPTIONAL_PARAMETERS = ("rotate", "option_order", "allow_mismatch", "judge", "given_perception")
PREFIX = "meta_"  # Before the name of a column of the data, to keep it apart from ours.
MOST_GROUPS = 40  # A column with more values is no facet, unless it is named as one.


@dataclass
class Outcome:
    """What scoring a run's graded items gives."""

    tasks: dict[str, Task]
    item_scores: pd.Series | None = None  # Where an item's score is known only after the whole task is scored.
    caveat: str = ""  # Stated on every output.
    provenance: dict[str, Any] = field(default_factory=dict)


Scores = Outcome  # The released name.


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

    facets: Sequence[str] = ()
    long_names: Mapping[str, str] = {}  # For a facet's value that is a code, what a figure prints.
    columns: Sequence[str] = ()  # The further columns that came from a table.
    stratum = "task"  # `limit` samples within each value of this column.
    data_parameters: type[DataParameters] = DataParameters  # A subclass adds the benchmark's own.
    optional_parameters: Sequence[str] = ("rotate",)  # Those of OPTIONAL_PARAMETERS that apply.
    setting_caveats: Mapping[str, str] = {}  # What every output must say of a run that has this setting.
    parts: Mapping[str, str] = {}  # A switch that loads another part of the release, and that part's name.
    filters: Mapping[str, str] = {}  # A parameter that chooses items, and the column that it looks at.
    derived_tasks: Sequence[str] = ()  # Scored from two replies to other tasks, whose items share a `pair`.
    timed_tasks: Sequence[str] = ()  # Tasks whose analysis needs each clip's length from its file.
    grounding_tasks: Sequence[str] = ()  # Tasks whose answers are intervals.
    has_options = True
    has_clusters = True  # Whether `cluster` is a source video. If not, each question is a cluster of its own.
    mistakes = Mistakes()  # Which answers are wrong, and in what way.
    shuffles = False  # Whether the options' order comes from the seed.

    frames: int | None = 32
    fps: float | None = None
    max_tokens: Mapping[str, int] = {"multiple_choice": 16}  # By task. This is also the list of tasks.
    templates: Mapping[str, str] = {"multiple_choice": "{question}\n{options}\n\n{instruction}"}
    instructions: Mapping[str, str] = {"multiple_choice": "Answer with the option letter only."}
    option_line = "{label}. {text}"
    varying_fields: Sequence[str] = ("question", "options")  # They differ by item, so a user's template needs them.

    def __repr__(self) -> str:
        return f"<Benchmark {self.name}>"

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

    def key(self, row: Row) -> str:
        """The `item_id` that an imported row means."""
        return row.id

    def from_log(self, row: Row) -> Item | None:
        """The item that a row carries in itself, if it does."""
        return None

    def baseline_reply(self, span: Callable[[], list[float]]) -> str:
        """What a baseline replies to a question with no options. `span()` gives it a start and an end."""
        return json.dumps([span()])

    def published(self, table: str = "scores") -> pd.DataFrame:
        """A table of the scores that the authors published, in percent, from `published/` in the benchmark's folder."""
        path = resources.files(f"analysis.benchmarks.{self.name}") / "published" / f"{table}.csv"
        with path.open("rb") as file:
            return pd.read_csv(file)

    def described(self, items: pd.DataFrame) -> pd.DataFrame:
        """`items` with the facets that are derived rather than stored."""
        return items

    def facets_of(self, items: pd.DataFrame) -> list[str]:
        """The facets that have any value among `items`."""
        return [facet for facet in self.facets if facet in items and items[facet].notna().any()]

    def grade(self, item: Item, response: str) -> Grade:
        """A reply's `answer` (None if unreadable) and `score`, and any further columns. It is given "" for no reply."""
        if item.get("task") in self.grounding_tasks:
            return grounding.grade(item, response)
        answer = parse_choice(response, item["labels"], item["options"], cut_off=item.get("cut_off") is True)
        return {"answer": answer, "score": float(answer is not None and answer == item["gold"])}

    def has_answered(self, item: Item, text: str) -> bool:
        """Whether a reply that the token limit cut off had given its whole answer by then."""
        return self.grade(item | {"cut_off": True}, text)["answer"] is not None

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        """The tasks, from graded items."""
        tasks = {}
        for task, rows in items.groupby("task", sort=False):
            tasks[str(task)] = grounding.task(rows) if task in self.grounding_tasks else accuracy_task(rows)
        return Outcome(tasks, caveat=grounding.caveat(items[items["task"].isin(self.grounding_tasks)]))

    def if_right(self, items: pd.DataFrame, scores: Outcome, scoring: ScoringParameters) -> dict[str, Task]:
        """The tasks as they would be if each item with a `doubt` had the right reply."""
        doubtful = items[items["doubt"].notna()]
        right = []
        for item in (Item(gold=None) | known for known in items_of(doubtful)):
            reply = item["gold"] if isinstance(item["gold"], str) else json.dumps(item["gold"])
            right.append(self.grade(item | {"cut_off": False}, reply))
        graded = pd.DataFrame(right, doubtful.index).assign(score=1.0)
        sure = items[items.columns.intersection(graded.columns)].drop(doubtful.index)
        return self.score(items.assign(**pd.concat([sure, graded]).loc[items.index]), scoring).tasks
