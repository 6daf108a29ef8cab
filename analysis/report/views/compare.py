"""Models side by side: ranks, pairs and the paper's main table."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparison import Comparison, Contest
from analysis.report import findings as common
from analysis.report import plots, tables
from analysis.report.theme import PaperFigure, label, title, word
from analysis.runs import settings
from analysis.stats import paired
from analysis.stats.sums import cluster_index, tally

LEVEL = 0.05
MAIN_CAPTION = (
    "Scores (%) with 95% intervals by source video. Bold: the best. Underlined: not distinguishable from it "
    "(paired test, Holm's correction, 5%)."
)
POWER_CAPTION = (
    "Design effect: the variance with whole videos resampled, over that with items resampled. Detectable: the "
    "difference found four times in five at the 5% level, before correction, between models as alike as these."
)
_STAR = "* p < 0.05 after Holm's correction."
_MOST_PAIRS = 28


def heading(contest: Contest) -> str:
    several = len(contest.benchmark.max_tokens) > 1
    return f"{contest.benchmark.title} {contest.name.replace('_', ' ')}" if several else contest.benchmark.title


def each(view: Callable[[Contest], Any]) -> Callable[[Comparison], dict[str, Any]]:
    """A view of one task as a view of the comparison: by task where there are several, and none for `all`."""

    @wraps(view)
    def over(comparison: Comparison) -> dict[str, Any]:
        contests = [] if comparison.parameters.benchmark == "all" else comparison.contests
        return {contest.name * (len(contests) > 1): view(contest) for contest in contests}

    return over


def _behind_best(contest: Contest, metric: str) -> tuple[list[str], set[str]]:
    """The best models, and those that are surely worse than one of them after Holm's correction."""
    scores = contest.scores[(contest.scores["facet"] == "overall") & (contest.scores["metric"] == metric)]
    best = scores["model"][scores["estimate"] >= scores["estimate"].max() - 1e-9].tolist()
    pairs = contest.pairs
    sure = pairs[(pairs["facet"] == "overall") & (pairs["metric"] == metric) & (pairs["p_holm"] < LEVEL)]
    return best, {*sure["model_b"][sure["model_a"].isin(best)], *sure["model_a"][sure["model_b"].isin(best)]}


def findings(comparison: Comparison) -> list[str]:
    sentences, strength = [], power(comparison)
    for contest, (_, own) in zip(comparison.contests, strength.iterrows(), strict=True):
        top, shared = contest.ranking.iloc[0], contest.task.units["item_id"].nunique()
        items = (
            f"the {shared:,} items that all share ({contest.left_out:,} left out)"
            if contest.left_out
            else f"{shared:,} items"
        )
        sentences.append(
            f"{heading(contest)}, {items}: {top['model']} leads on {word(contest.metric)} with {common.stated(top)}."
        )
        if len(contest.runs) > 1:
            worse = _behind_best(contest, contest.metric)[1]
            others = contest.ranking["model"].iloc[1:]
            parts = [("cannot be told apart from", others[~others.isin(worse)]), ("beats", others[others.isin(worse)])]
            said = [f"{verb} {', '.join(names)}" for verb, names in parts if len(names)]
            sentences[-1] += f" After Holm's correction it {', and '.join(said)}."
        if pd.notna(own["detectable (points)"]) and pd.notna(own["design effect"]):
            sentences[-1] += (
                f" A difference needs to be about {own['detectable (points)']:.1f} points to be found here; the "
                f"design effect is {own['design effect']:.1f}."
            )
    for scored in comparison.runs:
        if failed := int((scored.items["status"] == "error").sum()):
            fate = "count as wrong" if comparison.parameters.missing == "wrong" else "are left out for all"
            sentences.append(f"{scored.run.name} failed on {common.count(failed, 'item')}, which {fate}.")
        if failed := scored.scores.provenance.get("failed_calls", 0):
            sentences.append(
                f"For {scored.run.name}, {common.count(failed, 'judge call')} failed, and their actions are left out."
            )
    if names := [
        name for name in setting_differences(comparison).columns if name not in ("benchmark", "run", "stored as")
    ]:
        sentences.append(f"The runs differ in their settings: {', '.join(names)}.")
    return sentences + comparison.notes


def setting_differences(comparison: Comparison) -> pd.DataFrame:
    """Each run's settings, where runs of one benchmark differ. A dash is a setting that a run does not state."""
    runs = {scored.run.folder: (c, name, scored.run) for c in comparison.contests for name, scored in c.runs.items()}
    rows = [
        {"benchmark": c.benchmark.name, "run": name, "stored as": run.name} | settings.readable(run)
        for c, name, run in runs.values()
    ]
    table = pd.DataFrame(rows).drop(columns="imported", errors="ignore")
    if table["run"].map(lambda name: name.partition(" (")[0]).is_unique:  # Other models have other weights, of course.
        table = table.drop(columns="revision", errors="ignore")
    varies = table.groupby("benchmark").nunique(dropna=False).max() > 1
    return table[[name for name in table if name in ("benchmark", "run", "stored as") or varies[name]]]


def power(comparison: Comparison) -> pd.DataFrame:
    """The smallest detectable difference (80% power at 5%, the median over pairs), and the median design effect."""
    rows = []
    for contest in comparison.contests:
        effects = []
        for task in contest.tasks.values():
            by_item = task.units.assign(cluster=task.units["item_id"])
            sums = [tally(units, task.headline[:1], (), cluster_index(units)) for units in (task.units, by_item)]
            effects += list(paired.design_effect(*sums))
        errors = contest.overall(contest.pairs)["se"]
        units = contest.task.units
        rows.append(
            {
                "task": heading(contest),
                "items": units["item_id"].nunique(),
                "videos": units["cluster"].nunique(),
                "design effect": pd.Series(effects).dropna().median(),
                "detectable (points)": paired.detectable(errors[errors > 1e-4].median()),
            }
        )
    return pd.DataFrame(rows)


@each
def leaderboard(contest: Contest) -> PaperFigure:
    table = contest.ranking
    best, worst = (table[name].astype(int).astype(str) for name in ("rank_best", "rank_worst"))
    ranks = ("rank " + best.where(best == worst, best + "–" + worst)).where(table["ci_low"].notna(), "")
    note = f"n = {table['n'].max():,}. Bars and ranks are 95% intervals."
    return plots.dots(
        table.assign(row=table["model"], hue="", panel=title(contest.metric), side=ranks), note=note, top=None
    )


def as_dots(table: pd.DataFrame) -> pd.DataFrame:
    """Pairs in the form that `plots.dots` takes."""
    names = (
        table["model_a"].map(lambda name: label(name, 28)) + " − " + table["model_b"].map(lambda name: label(name, 28))
    )
    whole = table["model_a"] + " − " + table["model_b"]
    sides = table["p_holm"].map(tables.p_words)
    return table.assign(
        estimate=table["difference"], row=names if names.nunique() == whole.nunique() else whole, side=sides, hue=""
    )


def leader_first(contest: Contest, pairs: pd.DataFrame) -> pd.DataFrame:
    """Each pair with its higher-ranked model as a."""
    place = {name: n for n, name in enumerate(contest.ranking["model"])}
    turned = pairs.rename(
        columns={"model_a": "model_b", "model_b": "model_a", "ci_low": "ci_high", "ci_high": "ci_low"}
    )
    turned[["difference", "ci_low", "ci_high"]] *= -1
    both = pd.concat([pairs, turned], ignore_index=True)
    both = both[both["model_a"].map(place) < both["model_b"].map(place)]
    return both.sort_values(["model_a", "model_b"], key=lambda names: names.map(place), kind="stable")


@each
def forest(contest: Contest) -> PaperFigure | None:
    table = leader_first(contest, contest.overall(contest.pairs))
    if table.empty:
        return None
    family = common.count(len(table), "pair")
    note = f"n = {table['n'].max():,}. Paired 95% intervals; p after Holm's correction over {family}."
    if len(table) > _MOST_PAIRS:
        table, note = table[table["model_a"] == table["model_a"].iloc[0]], f"{note} Only the leader's pairs are drawn."
    return plots.dots(as_dots(table).assign(panel=f"Difference in {word(contest.metric)}"), note=note, gaps=True)


@each
def pair_table(contest: Contest) -> pd.DataFrame:
    table = leader_first(contest, contest.overall(contest.pairs))
    table = table[["model_a", "model_b", "difference", "ci_low", "ci_high", "n", "p", "p_holm"]]
    table.attrs["keep"] = ["model_a", "model_b"]
    return table


def diverging(values: pd.DataFrame) -> dict[str, Any]:
    reach = 1.3 * max(np.nan_to_num(values.astype(float).abs().max().max()), 1)
    return {"cmap": "RdBu", "vmin": -reach, "vmax": reach}


@each
def wins(contest: Contest) -> PaperFigure | None:
    if (pairs := contest.overall(contest.pairs)).empty:
        return None
    models = contest.ranking["model"].tolist()
    gap, p = (
        pairs.pivot(index="model_a", columns="model_b", values=v).reindex(models, columns=models)
        for v in ("difference", "p_holm")
    )
    gap, p = gap.fillna(-gap.T), p.fillna(p.T)
    texts = gap.map(lambda value: tables.number(value, signed=True)) + (p < LEVEL).map(lambda sure: "*" * sure)
    note = f"Row minus column, in points of {word(contest.metric)}; n = {pairs['n'].max():,}. {_STAR}"
    return plots.matrix(gap, texts, note, **diverging(gap))


def main_table(comparison: Comparison) -> pd.DataFrame:
    """A row a model. The best of a column is bold, and those not distinguishable from it are underlined."""
    contests = comparison.contests
    columns: dict[str, pd.Series] = {}
    marks: dict[tuple[str, str], str] = {}
    for contest in contests:
        for metric in contest.task.headline if len(contests) == 1 else contest.task.headline[:1]:
            scores = contest.scores[(contest.scores["facet"] == "overall") & (contest.scores["metric"] == metric.name)]
            scores = scores.sort_values("estimate", ascending=False, kind="stable").set_index("model")
            place = heading(contest) if comparison.parameters.benchmark == "all" else title(contest.name)
            name = title(metric.name) if len(contests) == 1 else f"{place}: {title(metric.name)}"
            # With many columns, only the first has room for its interval.
            roomy = not columns or len(contests) * len(contest.task.headline) <= 4 or 1 < len(contests) <= 4
            columns[name] = (
                scores.apply(tables.with_interval, axis=1) if roomy else scores["estimate"].map(tables.number)
            )
            best, worse = _behind_best(contest, metric.name)
            ranked = scores.index[scores["estimate"].notna()]
            marks |= {
                (model, name): tables.BEST if model in best else tables.TIED for model in ranked if model not in worse
            }
    table = pd.concat(columns, axis=1, sort=False).reset_index(names="Model")
    row = {model: number for number, model in enumerate(table["Model"])}
    table.attrs["marks"] = {(row[model], name): mark for (model, name), mark in marks.items()}
    return table


def across_benchmarks(comparison: Comparison) -> PaperFigure | None:
    if comparison.parameters.benchmark != "all":
        return None
    parts = [
        c.ranking.assign(row=f"{heading(c)}: {title(c.metric)}", hue=c.ranking["model"]) for c in comparison.contests
    ]
    return plots.dots(pd.concat(parts, ignore_index=True).assign(panel="Score"))
