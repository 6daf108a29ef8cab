"""What a benchmark is made of. The defaults are those of a multiple-choice one.

Items are a table with a row a question: `item_id`, `task`, `cluster` (its source video), `video` (a relative path),
`question`, `labels`, `options` and `gold`, then the facets. All values fit JSON, since a run stores its items.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, cast

import pandas as pd

from analysis.benchmarks.release import Release
from analysis.core.parameters import DataParameters, ScoringParameters
from analysis.core.records import Grade, Item
from analysis.core.row import Row
from analysis.metrics.choice import accuracy_task
from analysis.metrics.task import Task
from analysis.parsing.choice import parse_choice

# Parameters of features that the package has for all, and that make sense for some benchmarks only.
OPTIONAL_PARAMETERS = ("rotate", "option_order", "allow_mismatch", "judge")


@dataclass
class Outcome:
    """What scoring a run's graded items gives."""

    tasks: dict[str, Task]
    item_scores: pd.Series | None = None  # Where an item's score is known only after the whole task is scored.
    caveat: str = ""  # Stated on every output.
    provenance: dict[str, Any] = field(default_factory=dict)


Scores = Outcome  # The released name.


class Benchmark(ABC):
    """A benchmark's definition. A subclass sets the attributes that differ, and writes `read`."""

    name: str
    title: str
    hub: str
    annotations: Sequence[str]  # Patterns of the files to take from the Hub: never the videos.
    id_pattern = ".+"  # What the release's ids look like, so that a foreign file is refused before any download.
    video_folder = "videos"  # Where the videos are under the video root, if that folder exists.
    videos_on_hub = True

    facets: Sequence[str] = ()
    long_names: Mapping[str, str] = {}  # For a facet's value that is a code, what a figure prints.
    stratum = "task"  # `limit` samples within each value of this column.
    data_parameters: type[DataParameters] = DataParameters  # A subclass adds the benchmark's own.
    optional_parameters: Sequence[str] = ("rotate",)  # Those of OPTIONAL_PARAMETERS that apply.
    parts: Mapping[str, str] = {}  # A switch that loads another part of the release, and that part's name.
    filters: Mapping[str, str] = {}  # A parameter that chooses items, and the column that it looks at.
    derived_tasks: Sequence[str] = ()  # Scored from two replies to other tasks, whose items share a `pair`.
    timed_tasks: Sequence[str] = ()  # Tasks whose analysis needs each clip's length from its file.
    has_options = True
    shuffles = False  # Whether the options' order comes from the seed.

    frames: int | None = 32
    fps: float | None = None
    max_tokens: Mapping[str, int] = {"multiple_choice": 16}  # By task. This is also the list of tasks.
    templates: Mapping[str, str] = {"multiple_choice": "{question}\n{options}\n\n{instruction}"}
    instructions: Mapping[str, str] = {"multiple_choice": "Answer with the option letter only."}
    option_line = "{label}. {text}"
    varying_fields: Sequence[str] = ("question", "options")  # They differ by item, so a user's template needs them.

    @abstractmethod
    def read(self, release: Release, parameters: Any) -> list[Item]:
        """The items of a folder in the release's layout. `parameters` is an instance of `data_parameters`."""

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
        with (
            resources.files(f"analysis.benchmarks.{self.name}").joinpath("published", f"{table}.csv").open("rb") as file
        ):
            return pd.read_csv(file)

    def described(self, items: pd.DataFrame) -> pd.DataFrame:
        """`items` with the facets that are derived rather than stored."""
        return items

    def facets_of(self, items: pd.DataFrame) -> list[str]:
        """The facets that have any value among `items`."""
        return [facet for facet in self.facets if facet in items and items[facet].notna().any()]

    def grade(self, item: Item, response: str) -> Grade:
        """A reply's `answer` (None if unreadable) and `score`, and any further columns. It is given "" for no reply."""
        answer = parse_choice(response, item["labels"], item["options"], cut_off=item.get("cut_off") is True)
        return {"answer": answer, "score": float(answer is not None and answer == item["gold"])}

    def has_answered(self, item: Item, text: str) -> bool:
        """Whether a reply that the token limit cut off had given its whole answer by then."""
        return self.grade(item | {"cut_off": True}, text)["answer"] is not None

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        """The tasks, from graded items."""
        return Outcome({str(task): accuracy_task(rows) for task, rows in items.groupby("task", sort=False)})

    def if_right(self, items: pd.DataFrame, scores: Outcome, scoring: ScoringParameters) -> dict[str, Task]:
        """The tasks as they would be if each item with a `doubt` had the right reply."""
        doubtful = items[items["doubt"].notna()]
        right = []
        for item in cast(list[Item], doubtful.to_dict("records")):
            reply = item["gold"] if isinstance(item["gold"], str) else json.dumps(item["gold"])
            right.append(self.grade(item | {"cut_off": False}, reply))
        graded = pd.DataFrame(right, doubtful.index).assign(score=1.0)
        mended = pd.concat([items.drop(doubtful.index), doubtful.assign(**graded)])
        return self.score(mended.loc[items.index], scoring).tasks
