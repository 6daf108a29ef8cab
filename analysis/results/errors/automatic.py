"""The errors that need no reviewer: by item, by unit, by the position of the answer, and by its role."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.benchmarks.base import PREFIX
from analysis.kinds.base import RIGHT
from analysis.kinds.choice import has_options, picked, wrong_roles
from analysis.kinds.task import DOUBTS
from analysis.parameters import ReportParameters
from analysis.results.errors import shares
from analysis.results.review import by_first_reply, in_random_order
from analysis.results.scored import Scored
from analysis.stats.paired import LEVEL, holm, scores_and_pairs
from analysis.stats.sums import share

GENERAL_KINDS = [*DOUBTS, "tied_to_a_position", "wrong_for_all", "same_wrong_option_for_all"]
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
    "role",
    "sample_rank",
    "chance",
}


def _column_of(facet: str) -> str:
    return PREFIX + facet if facet in _TAKEN else facet


def item_facets(scored: Scored) -> dict[str, str]:
    """The facets that have a value for each item, each with its column in these tables."""
    return {facet: _column_of(facet) for facet in scored.facets if facet in scored.items}


def items(runs: Mapping[str, Scored], leans: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A kind of error is missing where it cannot be told, as `wrong_for_all` is with one model."""
    favoured = _favoured(leans)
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
    order = pd.Index(in_random_order(table["item_id"].unique(), seed))
    places = pd.Series(order.get_indexer(table["item_id"]), table.index).where(table["wrong"])
    table["sample_rank"] = places.groupby(table["model"]).rank()
    return table[["model", *table.columns.drop("model")]]


def _items(scored: Scored, favoured: pd.DataFrame) -> pd.DataFrame:
    rows = by_first_reply(scored.items).dropna(subset="score")
    wrong, is_choice = scored.benchmark.is_wrong(rows), has_options(rows)
    if "rotated_answers" in rows:  # The same position, whichever option stands there.
        is_tied = rows["rotated_answers"].map(lambda answers: isinstance(answers, list) and len(set(answers)) == 1)
        is_tied &= rows["answer"].notna()
    else:
        # Some of the wrong picks of a favoured label would be there without the bias. Each counts for the rest's share.
        excess = favoured.set_index(["task", "label"])[["difference", "n"]].astype(float).prod(axis=1) / 100
        places = pd.MultiIndex.from_arrays([rows["task"], rows["answer"].where(is_choice).astype(str)])
        picks = wrong.groupby(places.to_flat_index().to_numpy()).transform("sum")
        is_tied = (pd.Series(excess.reindex(places).to_numpy(float), rows.index) / picks).clip(upper=1).fillna(0)
    table = rows[["item_id", "task", "cluster", "status", "score"]].assign(
        wrong=wrong,
        picked=picked(rows),
        is_choice=is_choice,
        picked_role=rows.get("picked_role"),
        **{doubt: wrong & (rows["doubt"] == doubt) for doubt in DOUBTS},
        tied_to_a_position=is_tied.astype(float).where(wrong, 0).where(is_choice),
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
    """Among the read replies. Holm's correction is over the labels of one model and task.

    A model with no bias is right as often as this one, and otherwise picks any wrong option alike. So where the right
    answers are mostly B, it picks B less often than B is right.
    """
    parts = []
    for label, scored in runs.items():
        read = scored.items[(scored.items["status"] == "answered") & has_options(scored.items)]
        read = read[read["answer"].map(lambda answer: isinstance(answer, str)) & read["gold"].notna()]
        for task, rows in read.groupby("task", sort=False):
            size = rows["labels"].map(len)
            right = (rows["answer"] == rows["gold"]).groupby(size).transform("mean")
            if_wrong = (1 - right) / (size - 1).clip(lower=1)
            picks, expected = rows[["cluster"]].copy(), rows[["cluster"]].copy()
            names = sorted(set(rows["labels"].explode()))
            for name in names:
                picks[f"is {name}"] = rows["answer"] == name
                is_offered = np.array([name in labels for labels in rows["labels"]])
                expected[f"is {name}"] = right.where(rows["gold"] == name, if_wrong * is_offered)
            metrics = [share(name, f"is {name}") for name in names]
            gaps = scores_and_pairs({"picks": picks, "expected": expected}, metrics, (), given.seed, given.n_boot)[1]
            parts.append(gaps.assign(model=label, task=task, label=gaps["metric"], p_holm=holm(gaps["p"])))
    return pd.concat(parts, ignore_index=True)[_POSITION_COLUMNS] if parts else pd.DataFrame(columns=_POSITION_COLUMNS)


def general_kinds(items: pd.DataFrame, leans: pd.DataFrame, given: ReportParameters) -> pd.DataFrame:
    """See `Errors.general_kinds`. The excess picks are themselves an estimate, whose spread widens their interval."""
    table = shares.of(items[items["wrong"]], GENERAL_KINDS, [], given)
    favoured = _favoured(leans)
    variances = ((favoured["ci_high"] - favoured["ci_low"]) / 2 * favoured["n"]) ** 2
    half = table["model"].map(variances.groupby(favoured["model"]).sum() ** 0.5) / table["n"]
    half = half.where(table["kind"] == "tied_to_a_position")
    low, high = (table["estimate"] - half).clip(lower=0), (table["estimate"] + half).clip(upper=100)
    return table.assign(ci_low=table["ci_low"].clip(upper=low), ci_high=table["ci_high"].clip(lower=high))


def _favoured(leans: pd.DataFrame) -> pd.DataFrame:
    return leans[(leans["difference"] > 0) & (leans["p_holm"] < LEVEL)]


def roles(runs: Mapping[str, Scored], given: ReportParameters) -> pd.DataFrame:
    """See `Errors.roles`."""
    parts = []
    for label, scored in runs.items():
        rows = by_first_reply(scored.items).reindex(columns=[*dict.fromkeys([*scored.items, "option_roles"])])
        rows = rows[rows["option_roles"].notna() & (rows["status"] == "answered") & scored.benchmark.is_wrong(rows)]
        for group, wrong in rows.groupby(scored.benchmark.stratum):
            offered = wrong_roles(wrong).explode()
            chance = pd.crosstab(offered.index, offered.fillna(""), normalize="index").mean()
            names = [str(name) for name in chance.index if name]
            picks = wrong[["cluster"]].assign(
                model=label, **{f"role {name}": wrong["picked_role"] == name for name in names}
            )
            found = shares.of(picks, [f"role {name}" for name in names], [], given)
            role = found.pop("kind").str.removeprefix("role ")
            parts.append(found.assign(group=group, role=role, chance=100 * role.map(chance)))
    names = ["model", "group", "role", "count", "n", "n_clusters", "estimate", "ci_low", "ci_high", "chance", "metric"]
    return shares.gathered(parts, names)
