"""The tidy tables of errors: by item, by unit, and by the position of the answer."""

from collections.abc import Mapping

import pandas as pd

from analysis.benchmarks.base import PREFIX
from analysis.kinds.base import RIGHT
from analysis.kinds.choice import has_options, picked
from analysis.kinds.task import DOUBTS
from analysis.parameters import ReportParameters
from analysis.results.review import by_first_reply
from analysis.results.scored import Scored
from analysis.stats.paired import LEVEL, holm, scores_and_pairs
from analysis.stats.sums import share

UNIT_COLUMNS = ["model", "task", "item_id", "cluster", "wrong", "kind"]
_POSITION_COLUMNS = ["model", "task", "label", "difference", "ci_low", "ci_high", "n", "p", "p_holm"]
# These tables and their estimates use the names, so a facet that has one gets a prefix.
_TAKEN = {
    *UNIT_COLUMNS,
    *DOUBTS,
    "category",
    "by",
    "weight",
    "count",
    "picked",
    "is_choice",
    "n",
    "metric",
    "method",
    "estimate",
}


def _column_of(facet: str) -> str:
    return PREFIX + facet if facet in _TAKEN else facet


def item_facets(scored: Scored) -> dict[str, str]:
    """The facets that have a value for each item, each with its column in these tables."""
    return {facet: _column_of(facet) for facet in scored.facets if facet in scored.items}


def items(runs: Mapping[str, Scored], leans: pd.DataFrame) -> pd.DataFrame:
    """A kind of error is missing where it cannot be told, as `wrong_for_all` is with one model."""
    favoured = leans[(leans["difference"] > 0) & (leans["p_holm"] < LEVEL)]
    parts = [_items(scored, favoured[favoured["model"] == label]).assign(model=label) for label, scored in runs.items()]
    table = pd.concat(parts, ignore_index=True)
    asked = table[table["status"] != "missing"]
    by_item = asked.groupby("item_id")
    has_rivals = by_item["model"].transform("size") > 1
    all_wrong = by_item["wrong"].transform("all")
    is_alike = asked["picked"].notna().groupby(asked["item_id"]).transform("all") & (
        by_item["picked"].transform("nunique") == 1
    )
    table["wrong_for_all"] = all_wrong.astype("boolean").where(has_rivals)
    table["same_wrong_option_for_all"] = (all_wrong & is_alike).astype("boolean").where(has_rivals & asked["is_choice"])
    return table[["model", *table.columns.drop("model")]]


def _items(scored: Scored, favoured: pd.DataFrame) -> pd.DataFrame:
    rows = by_first_reply(scored.items).dropna(subset="score")
    wrong, is_choice = scored.benchmark.is_wrong(rows), has_options(rows)
    if "rotated_answers" in rows:  # The same position, whichever option stands there.
        is_tied = rows["rotated_answers"].map(lambda answers: isinstance(answers, list) and len(set(answers)) == 1)
        is_tied &= rows["answer"].notna()
    else:
        places = set(zip(favoured["task"], favoured["label"], strict=True))
        answers = zip(rows["task"], rows["answer"].where(is_choice), strict=True)
        is_tied = pd.Series([place in places for place in answers], rows.index)
    table = rows[["item_id", "task", "cluster", "status", "score"]].assign(
        wrong=wrong,
        picked=picked(rows),
        is_choice=is_choice,
        **{doubt: wrong & (rows["doubt"] == doubt) for doubt in DOUBTS},
        tied_to_a_position=(wrong & is_tied).astype("boolean").where(is_choice),
    )
    return table.assign(**{column: rows[facet] for facet, column in item_facets(scored).items()})


def meanings(runs: Mapping[str, Scored]) -> dict[str, str]:
    """Each kind of error that these runs' tasks know, with its meaning."""
    kinds = [scored.benchmark.kind_of(task) for scored in runs.values() for task in scored.outcome.tasks]
    return {name: text for kind in kinds for name, text in kind.errors.items()}


def units(runs: Mapping[str, Scored]) -> pd.DataFrame:
    """UNIT_COLUMNS, then the facets. `kind` is missing for a unit that is right."""
    parts = []
    for label, scored in runs.items():
        for name, task in scored.tasks.items():
            rows = task.repeats[0].units if task.repeats else task.units
            kinds = scored.benchmark.kind_of(name).classify(rows)
            facets = [facet for facet in scored.facets if task.has(facet) and facet not in task.variants]
            table = rows[["item_id", "cluster"]].assign(model=label, task=name, wrong=kinds != RIGHT, kind=kinds)
            table = table[UNIT_COLUMNS].assign(**{_column_of(one): task.column(one, rows) for one in facets})
            parts.append(table[kinds.notna()])
    table = pd.concat(parts, ignore_index=True)
    order = dict.fromkeys([*meanings(runs), *table["kind"][table["wrong"]]])
    return table.assign(kind=pd.Categorical(table["kind"].where(table["wrong"]), list(order)))


def positions(runs: Mapping[str, Scored], given: ReportParameters) -> pd.DataFrame:
    """Among the read replies. Holm's correction is over the labels of one model and task."""
    parts = []
    for label, scored in runs.items():
        read = scored.items[(scored.items["status"] == "answered") & has_options(scored.items)]
        for task, rows in read.groupby("task", sort=False):
            names = sorted(set(rows["labels"].explode()))
            sides = {
                side: rows[["cluster"]].assign(**{f"is {name}": rows[side] == name for name in names})
                for side in ("answer", "gold")
            }
            metrics = [share(name, f"is {name}") for name in names]
            gaps = scores_and_pairs(sides, metrics, (), given.seed, given.n_boot)[1]
            parts.append(gaps.assign(model=label, task=task, label=gaps["metric"], p_holm=holm(gaps["p"])))
    return pd.concat(parts, ignore_index=True)[_POSITION_COLUMNS] if parts else pd.DataFrame(columns=_POSITION_COLUMNS)
