"""What a kind of answer is. No other code needs to know what an answer looks like."""

import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.core.notes import Note
from analysis.core.records import Grade, Item
from analysis.kinds.task import Task
from analysis.parameters import ScoringParameters
from analysis.parsing.reasoning import final_text
from analysis.stats.sums import Metric

ACCURACY = Metric("accuracy", "score")
NO_ANSWER = "no answer"
PEOPLE = "people_verdict"  # A column of judged items, from the review file: the share of people who accept the reply.
RIGHT = ""  # The error of a unit that has none.
SLACK = 1e-9  # 0.1 / 0.2 must reach a threshold of 0.5 however the times were rounded to binary.


@dataclass
class Outcome:
    """What scoring a run's graded items gives."""

    tasks: dict[str, Task]
    item_scores: pd.Series | None = None  # Where an item's score is known only after the whole task is scored.
    notes: list[Note] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
    item_columns: pd.DataFrame | None = None  # Further columns for the items, such as a judge's reasons.


class Span(NamedTuple):
    """A stretch of a clip, in seconds. `lane` sets apart spans that may overlap, such as each hand's."""

    start: float
    end: float
    lane: str = ""
    text: str = ""


class Kind:
    """A kind of answer. A subclass sets `name` and `instruction`, and writes `read`.

    By default an answer is right if it equals the gold one, and the metric is accuracy. For other metrics, have `grade`
    give further columns, and name them in `metrics`. docs/free-text.md has an example.
    """

    name = ""  # It is also the name of the task that a table of this kind becomes.
    metrics: Sequence[Metric] = (ACCURACY,)  # The first one ranks models.
    other_metrics: Sequence[Metric] = ()  # These are in metrics.csv, and not among the headline scores.
    facets: Sequence[str] = ()  # Columns that `score` gives its units.

    template = "{question}\n\n{instruction}"
    instruction = ""  # The prompt's sentence on the form of the answer.
    max_tokens = 128
    has_options = False
    reader_form = ""  # What a reader's "answer" is. With this and `supported`, it takes what `read` gives up on.
    has_judge = False  # Whether a reply gets a verdict, from a judge and in the review file from people.
    parameters: Sequence[str] = ()  # Those of `parameters.OPTIONAL` that apply to it.
    most_answer_columns = 1  # Of a table. With several, `gold` is given a list of their cells.
    needs_duration = False  # Whether grading needs each clip's length from its file.

    wrong_below = 1.0  # The `score` under which an item counts among the errors.
    errors: Mapping[str, str] = {  # What `classify` can say, and what each means.
        "wrong answer": "the reply gives another answer than the gold one",
        NO_ANSWER: "the reply is missing, or no answer could be read from it",
    }
    # Where an item has too many units to read at once, a report lists those: each column, and its heading.
    unit_headings: Mapping[str, str] = {}
    unit_texts: Sequence[str] = ()  # Those of the columns that hold sentences.

    def gold(self, cell: Any, item: Item) -> Any:
        """The right answer in a table's cell, as a value that JSON can hold. A bad cell raises ValueError."""
        if (answer := self.read(cell if isinstance(cell, str) else json.dumps(cell), item)) is None:
            raise ValueError(f"The answer cannot be read as {self.name}")
        return answer

    def read(self, reply: str, item: Item) -> Any:
        """The answer in a reply, which comes without its reasoning. None if it gives none, or several: never guess."""
        raise NotImplementedError(f"The kind {type(self).__name__} needs a method read(reply, item).")

    def grade(self, answer: Any, item: Item) -> Grade:
        """`score`, from 0 to 1, and any further columns that the metrics name. `answer` is None for an unread reply."""
        return {"score": float(answer is not None and answer == item["gold"])}

    def graded(self, reply: str, item: Item) -> Grade:
        """A whole raw reply's `answer` and grade. A reply that was cut off may have been about to go on."""
        text = final_text(reply).strip()
        answer = self.read(text, item) if text and not item.get("cut_off") else None
        return {"answer": answer} | self.grade(answer, item)

    def supported(self, answer: Any, quote: str, reply: str, item: Item) -> str | None:
        """A reader's `answer` as a reply that `read` takes; or None, unless its `quote` from `reply` bears it out."""
        return None

    def has_answered(self, reply: str, item: Item) -> bool:
        """Whether a reply that the token limit cut off had given its whole answer by then."""
        return self.graded(reply, item | {"cut_off": True})["answer"] is not None

    def write(self, answer: Any) -> str:
        """A reply that gives this answer."""
        return answer if isinstance(answer, str) else json.dumps(answer)

    def guess(self, item: Item, rule: str, draw: random.Random) -> str:
        """What the model `baseline:RULE` replies. Where it cannot, this raises ValueError."""
        raise ValueError(f"the kind {self.name} has no method `guess`, which a baseline needs")

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        """One task's graded items as a Task, with any baselines."""
        return Outcome({items["task"].iloc[0]: Task(items, self.metrics, self.other_metrics)})

    def if_right(self, items: pd.DataFrame, task: Task) -> Task | None:
        """The task as if each item with a `doubt` were right. With None, their gold answers are graded to find out."""
        return None

    def describe(self, answer: Any, item: Item) -> str:
        """A gold or a read answer in a few words."""
        return self.write(answer)

    def spans(self, answer: Any) -> list[Span]:
        """A gold or a read answer on a timeline."""
        return []

    def classify(self, units: pd.DataFrame) -> pd.Series:
        """For each unit of a task, one of `errors`, or RIGHT."""
        holds = [units["score"] >= self.wrong_below - SLACK, units["answer"].isna()]
        return pd.Series(np.select(holds, [RIGHT, NO_ANSWER], next(iter(self.errors))), units.index)
