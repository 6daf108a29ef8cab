"""ActionLens: five diagnostics of who does what, and when.

published/scores.csv is the authors' audit of their logs. The intervals, the text-only scores and the human reference
(Table 2, measured on the subset) are from their paper.
"""

import json
import re
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import pandas as pd

from analysis.benchmarks.actionlens.roles import roles_of
from analysis.benchmarks.base import MOST_GROUPS, PREFIX, Benchmark
from analysis.benchmarks.paper import Citation, Column, Paper, Published
from analysis.benchmarks.release import Release
from analysis.core.errors import InputError
from analysis.core.records import Item, extended
from analysis.core.row import Row
from analysis.kinds.base import ACCURACY
from analysis.kinds.choice import Choice
from analysis.parameters import Names, Parameters, setting
from analysis.stats.sums import Metric

DIAGNOSTICS = {
    "D1": "Transition sensitivity",
    "D2": "Actor disambiguation",
    "D3": "Concurrent binding",
    "D4": "Directed interaction",
    "D5": "Gaze attribution",
}
SIZES = {"full": (194, 2000, 2000, 1611, 896), "subset": (194, 250, 250, 250, 250)}
_NAME_WORDS = dict(zip(("transition", "disambiguation", "concurrent", "interaction", "gaze"), DIAGNOSTICS, strict=True))
_FIELDS = ("question", "options", "answer", "video_path", "segment_id")
_HEADINGS = {
    "D1": "D1 Transition Sensitivity",
    "D2": "D2 Actor Disambig.",
    "D3": "D3 Concurrent Binding",
    "D4": "D4 Interaction Reasoning",
    "D5": "D5 Gaze Detection",
}
_PAPER = Paper(
    columns=(
        Column("multiple_choice", "accuracy", facet="diagnostic", groups=_HEADINGS),
        Column("multiple_choice", "accuracy", "Avg."),
    ),
    note="Avg. is the accuracy over all questions.",
    size=sum(SIZES["full"]),
    citation=Citation(
        "faure2026actionlens",
        "ActionLens: Diagnosing Spatial-Temporal Binding Failures in Vision-Language Models",
        (
            *("Faure, Gueter Josmy", "Chen, Min-Hung", "Wang, Hao Ping", "Lardy, Timothée"),
            *("Su, Hung-Ting", "Hsu, Winston H."),
        ),
        2026,
    ),
)


class ActionLensParameters(Parameters):
    """What ActionLens adds."""

    subset: bool = setting(False, "The 1,194-question subset")
    diagnostic: Names | None = setting(None, "Some diagnostics, as in `D1,D5`", shown_as="all")


class ActionLens(Benchmark):
    """Multiple choice, in one file for each diagnostic."""

    name, title, hub = "actionlens", "ActionLens", "anonymous-dataset-submission/actionlens"
    annotations = ("dataset/*.json", "subset/*.json")
    id_pattern = r"(D[1-5]/)?.{11}_\d+_\d+"
    video_folder = ""
    paper = _PAPER
    facets = ("diagnostic",)
    long_names = {code: f"{code} {name}" for code, name in DIAGNOSTICS.items()}
    stratum = "diagnostic"
    kinds = {Choice.name: Choice((ACCURACY, Metric("macro_accuracy", "score", over="diagnostic")))}
    data_parameters = ActionLensParameters
    parts = {"subset": "the subset"}
    filters = {"diagnostic": "diagnostic"}

    def published_beside(self, items: pd.DataFrame, judge: str) -> Published:
        scope, size = nearest_set(items)
        note = (
            "Published rows are from the benchmark's authors, on the subset."
            if scope == "subset"
            else "Published rows are from the benchmark's authors. The human score is on a subset."
        )
        return Published(published_rows(items).rename(columns={"micro": "accuracy"}), size, "32", "", note)

    def read(self, release: Release, parameters: ActionLensParameters) -> list[Item]:
        items = []
        for path in release.files("subset/*.json" if parameters.subset else "dataset/*.json"):
            # The records' own `task` is unreliable, and the subset's manifest names no diagnostic.
            if (diagnostic := _diagnostic(path.name)) and "manifest" not in path.name:
                items += [_from_record(record, diagnostic) for record in release.records(path, _FIELDS)]
        return items

    def key(self, row: Row) -> str:
        """`D2/<segment_id>`; or the bare segment id where nothing names the diagnostic, to be looked up in the data."""
        hints = (row.fields.get("diagnostic"), Path(row.file).name if row.format == "lmms-eval" else None)
        named = [_diagnostic(str(hint).strip()) for hint in (*hints, row.fields.get("task"))]
        diagnostic = next(filter(None, named), None)
        return row.id if re.match(r"D[1-5]/", row.id) or not diagnostic else f"{diagnostic}/{row.id}"

    def from_log(self, row: Row) -> Item | None:
        diagnostic, _, segment = row.id.partition("/")
        if not (diagnostic in DIAGNOSTICS and row.options and row.gold):
            return None
        item = _item(diagnostic, segment, row.question, row.options)
        return extended(item, video=row.fields.get("video_path"), gold=row.gold_label(item["labels"]))

    def described(self, items: pd.DataFrame) -> pd.DataFrame:
        """With the options' roles. White space around a further field's value makes no group of its own."""
        rows = items[["diagnostic", "labels", "options", "gold"]].to_numpy(object)
        items = items.assign(option_roles=[roles_of(*row) for row in rows])
        extra = [str(name) for name in items if str(name).startswith(PREFIX)]
        return items.assign(**{name: items[name].str.strip() for name in extra if items[name].notna().any()})

    def facets_of(self, items: pd.DataFrame) -> list[str]:
        extra = [name for name in items if str(name).startswith(PREFIX) and 1 < items[name].nunique() <= MOST_GROUPS]
        return [*self.facets, *map(str, extra)]


def nearest_set(items: pd.DataFrame) -> tuple[str, int]:
    """The published set that is nearest in size, `full` or `subset`, and its size on the diagnostics of `items`."""
    held = sorted(items["diagnostic"].unique())
    sizes = {scope: int(pd.Series(counts, list(DIAGNOSTICS))[held].sum()) for scope, counts in SIZES.items()}
    scope = min(sizes, key=lambda name: abs(sizes[name] - len(items)))
    return scope, sizes[scope]


def published_rows(items: pd.DataFrame) -> pd.DataFrame:
    """The human reference and the published rows on the nearest set, with `micro` over the diagnostics of `items`."""
    scope, held = nearest_set(items)[0], sorted(items["diagnostic"].unique())
    human = BENCHMARK.published("human").assign(model="Human (subset)", kind="Human")
    models = BENCHMARK.published().query("scope == @scope").assign(kind="Published model")
    if len(held) < len(DIAGNOSTICS):
        for table, name in ((human, "subset"), (models, scope)):
            sizes = pd.Series(SIZES[name], list(DIAGNOSTICS))[held]
            table["micro"] = table[held] @ sizes / sizes.sum()
    return pd.concat([human, models])[["model", "kind", *held, "micro"]].sort_values("micro", ascending=False)


def _diagnostic(name: str) -> str | None:
    name = name.lower()
    if number := re.search(r"(?:^d?|_d)([1-5])(?:_|\.json|$)", name):
        return f"D{number[1]}"
    return next((diagnostic for word, diagnostic in _NAME_WORDS.items() if word in name), None)


def _item(diagnostic: str, segment: str, question: str, options: list[str]) -> Item:
    labels, options = list(ascii_uppercase[: len(options)]), [" ".join(text.split()) for text in options]
    if all(re.match(rf"\(?{label}[.):] ", text) for label, text in zip(labels, options, strict=True)):
        options = [text.partition(" ")[2] for text in options]
    # The video's own id may hold underscores, so count from the right.
    if not (parts := re.fullmatch(r"(.+)_\d+_\d+", segment)):
        raise InputError(
            f"The segment_id {segment!r} is not <video>_<second>_<counter>. Check that this is ActionLens."
        )
    item = Item(item_id=f"{diagnostic}/{segment}", task="multiple_choice", cluster=parts[1], question=question)
    return extended(item, labels=labels, options=options, diagnostic=diagnostic)


def _from_record(record: dict[str, Any], diagnostic: str) -> Item:
    extra = {name: value for name, value in record.items() if name not in (*_FIELDS, "task")}
    extra |= extra.pop("metadata") if isinstance(extra.get("metadata"), dict) else {}
    facets = {
        PREFIX + name: json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)
        for name, value in extra.items()
        if value is not None
    }
    item = _item(diagnostic, record["segment_id"], record["question"], record["options"])
    return extended(item, video=record["video_path"], gold=record["answer"].strip(), **facets)


BENCHMARK = ActionLens()
