"""Models side by side: ranks, pairs and the paper's main table."""

from collections.abc import Callable
from functools import wraps
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from analysis.metrics.stakes import COUNT_COLUMNS, STAKE_COLUMNS
from analysis.report import findings as common
from analysis.report import plots, tables
from analysis.report.theme import PaperFigure, label, title, word
from analysis.results.comparison import Comparison
from analysis.results.contest import Contest
from analysis.runs import settings
from analysis.stats import paired
from analysis.stats.paired import LEVEL
from analysis.stats.sums import cluster_index, tally

MAIN_CAPTION = (
    "Scores (%) with 95% intervals by source video. Bold: the best. Underlined: not distinguishable from it "
    "(paired test, Holm's correction, 5%)."
)
POWER_CAPTION = (
    "Design effect: the variance with whole videos resampled, over that with items resampled. Detectable: the "
    "true difference that is found four times in five at the 5% level, before correction, between models as alike as "
    "these. A smaller one is found too, but less often."
)
_STAR = "* p < 0.05 after Holm's correction."
_MOST_PAIRS = 28
_MOST_IN_A_NOTE = 8


def heading(contest: Contest) -> str:
    """The benchmark, and the task where it has several."""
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
    sure = paired.sure_wins(pairs[(pairs["facet"] == "overall") & (pairs["metric"] == metric)])
    return best, set(sure["loser"][sure["winner"].isin(best)])


def findings(comparison: Comparison) -> list[str]:
    """Who is ahead in each task and how surely, and then whatever qualifies that."""
    strength = power(comparison).to_dict("records")
    sentences = [_outcome(contest, own) for contest, own in zip(comparison.contests, strength, strict=True)]
    for contest in comparison.contests:
        sentences += _stakes(contest)
    sentences += comparison.notes
    for scored in comparison.runs:
        name, facts = scored.run.name, scored.outcome.provenance
        if failed := int((scored.items["status"] == "error").sum()):
            fate = "count as wrong" if comparison.parameters.missing == "wrong" else "are left out for all"
            sentences.append(f"{name} failed on {common.count(failed, 'item')}, which {fate}.")
        if failed := facts.get("failed_calls", 0):
            sentences.append(
                f"For {name}, {common.count(failed, 'judge call')} failed, and their actions are left out."
            )
        if unread := facts.get("actions_with_unread_facet", 0):
            sentences.append(
                f"For {name}, the fields of {common.count(unread, 'action')} are derived from the captions."
            )
    if names := _known_differences(comparison):
        sentences.append(f"The runs differ in their settings: {', '.join(names)}.")
    spent = {scored.run.name: scored.spending for scored in comparison.runs}
    sentences += [f"{name} has taken {spending}." for name, spending in spent.items() if spending.tokens]
    return sentences


def _outcome(contest: Contest, strength: dict[Any, Any]) -> str:
    top, others = contest.ranking.iloc[0], contest.ranking["model"].iloc[1:]
    items = f"{strength['items']:,} items"
    if contest.left_out:
        items = f"the {items} that all share ({contest.left_out:,} left out)"
    sure = paired.sure_wins(contest.overall(contest.pairs))
    beaten = others.isin(sure["loser"][sure["winner"] == top["model"]])
    verb = "leads on" if beaten.all() else "has the highest"
    said = [f"{heading(contest)}, {items}: {top['model']} {verb} {word(contest.metric)} with {common.stated(top)}."]
    parts = [("cannot be told apart from", others[~beaten]), ("beats", others[beaten])]
    if verdicts := [f"{words} {', '.join(names)}" for words, names in parts if len(names)]:
        said.append(f"After Holm's correction it {', and '.join(verdicts)}.")
    # Power explains a gap that was not found. Beside a smaller one that was, it would read as a contradiction.
    pairs = contest.overall(contest.pairs)
    found, detectable = pairs["difference"][pairs["p_holm"] < LEVEL].abs(), strength["detectable (points)"]
    if not beaten.all() and pd.notna(detectable) and not (found < detectable).any():
        said.append(
            f"Before that correction, a true difference of {detectable:.1f} points would be found four times in five, "
            "and a smaller one less often."
        )
    if pd.notna(strength["design effect"]):
        said.append(f"The design effect is {strength['design effect']:.1f}.")
    return " ".join(said)


def _stakes(contest: Contest) -> list[str]:
    """Each model's unread, cut-off and failed replies, and the differences that they could explain."""
    sentences = [
        f"{heading(contest)}: {row['model']} scores {tables.number(row['estimate'])}%. {words}"
        for row in contest.ranking.to_dict("records")
        if (words := common.at_stake(row))
    ]
    pairs = leader_first(contest, contest.overall(contest.pairs))
    for lower, leads in pairs[pairs["unread_could_explain"]].groupby("model_b", sort=False):
        sentences.append(
            f"{heading(contest)}: the unread, cut-off or failed replies of {lower} could explain why it is behind "
            f"{', '.join(leads['model_a'])}."
        )
    return sentences


def _known_differences(comparison: Comparison) -> list[str]:
    pairs = combinations([scored.run for scored in comparison.runs], 2)
    rivals = [(a, b) for a, b in pairs if a.about["benchmark"] == b.about["benchmark"]]
    return sorted({name for a, b in rivals for name in settings.known_to_differ(a, b)})


def setting_differences(comparison: Comparison) -> pd.DataFrame:
    """Each run's number of items, and its settings where runs of one benchmark differ.

    A dash is a setting that a run does not state.
    """
    runs = {scored.run.folder: (name, scored) for c in comparison.contests for name, scored in c.runs.items()}
    rows = [
        {"benchmark": scored.benchmark.name, "run": name, "stored as": scored.run.name}
        | settings.readable(scored.run)
        | {"n": int((scored.items["status"] != "missing").sum())}
        for name, scored in runs.values()
    ]
    table = pd.DataFrame(rows).drop(columns="imported", errors="ignore")
    varies = table.groupby("benchmark").nunique(dropna=False).max() > 1
    # Most runs state no seed, and other models have other weights, of course.
    unsure = {"seed", "revision"} - set(_known_differences(comparison))
    names = [name for name in table.columns[3:] if varies[name] and name not in (*unsure, "n")]
    return table[["benchmark", "run", "stored as", *names, "n"]]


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
                "n": contest.ranking["n"].max(),
            }
        )
    return pd.DataFrame(rows)


@each
def leaderboard(contest: Contest) -> PaperFigure:
    """Each model's score, and the ranks that it may have."""
    table = contest.ranking
    best, worst = (table[name].astype(int).astype(str) for name in ("rank_best", "rank_worst"))
    ranks = ("rank " + best.where(best == worst, best + "–" + worst)).where(table["ci_low"].notna(), "")
    note = f"n = {table['n'].max():,}. Bars are 95% intervals. Ranks are those that the paired tests leave open."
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
    """Each pair's difference with its interval."""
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
    """Each pair's difference, with the higher-ranked model first."""
    table = leader_first(contest, contest.overall(contest.pairs))
    table = table[["model_a", "model_b", "difference", "ci_low", "ci_high", "n", "p", "p_holm", "unread_could_explain"]]
    table.attrs["keep"] = ["model_a", "model_b"]
    return table


def diverging(values: pd.DataFrame) -> dict[str, Any]:
    """A heat map's colours, centred on zero."""
    reach = 1.3 * max(np.nan_to_num(values.astype(float).abs().max().max()), 1)
    return {"cmap": "RdBu", "vmin": -reach, "vmax": reach}


@each
def wins(contest: Contest) -> PaperFigure | None:
    """A matrix of differences, with the sure ones starred."""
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
    for a, b in pairs.loc[pairs["unread_could_explain"], ["model_a", "model_b"]].to_numpy():
        texts.loc[a, b] += tables.DAGGER
        texts.loc[b, a] += tables.DAGGER
    if pairs["unread_could_explain"].any():
        note += f" {tables.DAGGER_NOTE}"
    return plots.matrix(gap, texts, note, **diverging(gap))


def main_table(comparison: Comparison) -> pd.DataFrame:
    """A row a model. The best of a column is bold, and those not distinguishable from it are underlined.

    `n` is that of each task's first metric, in the order of the columns.
    """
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
    if len(contests) == 1 and tables.has_doubts(ranking := contests[0].ranking.set_index("model")):
        columns[tables.DOUBTS_HEADING] = tables.doubt_counts(ranking)
        columns[f"{title(contests[0].metric)} if right"] = ranking["if_right"].map(tables.number)
    table = pd.concat(columns, axis=1, sort=False).reset_index(names="Model")
    sizes = [contest.ranking["n"].max() for contest in contests]
    if len(contests) <= 4:
        table["n"] = sizes[0] if len(sizes) == 1 else "/".join(f"{n:,}" for n in sizes)
    else:  # The page has no room for another column.
        table.loc[len(table)] = ["n", *map(str, sizes)]
    row = {model: number for number, model in enumerate(table["Model"])}
    notes = [_stakes_note(comparison)] if len(contests) > 1 else []
    if left_out := sum(contest.left_out for contest in contests if contest.name not in contest.benchmark.derived_tasks):
        notes.append(f"{common.count(left_out, 'item')} that not every run has are left out for all.")
    table.attrs["caption"] = " ".join(notes).strip()
    table.attrs["marks"] = {(row[model], name): mark for (model, name), mark in marks.items()}
    return table


def stake_table(comparison: Comparison) -> pd.DataFrame:
    """Each ranking score that counts an unread, cut-off or failed reply, and what it would be if those were right."""
    table = pd.concat([contest.ranking.assign(task=heading(contest)) for contest in comparison.contests])
    table = table[table[COUNT_COLUMNS].any(axis=1)].reset_index(drop=True)
    table = table[["model", "task", "metric", "n", "estimate", "ci_low", "ci_high", *STAKE_COLUMNS]]
    table.attrs["keep"] = ["model", "task"]
    return table


def _stakes_note(comparison: Comparison) -> str:
    """The same as a sentence, for a table of several tasks, which has no room for it."""
    table = stake_table(comparison)
    if table.empty:
        return ""
    if len(table) <= _MOST_IN_A_NOTE:
        cells = table["model"] + " on " + table["task"] + " " + tables.doubt_counts(table)
        cells += ", " + table["if_right"].map(tables.number)
        return f"Replies unread/cut off/failed, and the score if those were right: {'; '.join(cells)}."
    table["gain"] = table["if_right"] - table["estimate"]
    gains = table.groupby("model", sort=False)["gain"].max().map(lambda gain: tables.number(gain, signed=True))
    listed = ", ".join(f"{model} {gain}" for model, gain in gains.items())
    return f"If their unread, cut-off and failed replies were right, the models would gain at most: {listed}."


def across_benchmarks(comparison: Comparison) -> PaperFigure | None:
    """For `all`: every model's score on every task."""
    if comparison.parameters.benchmark != "all":
        return None
    parts = [
        c.ranking.assign(row=f"{heading(c)}: {title(c.metric)}", hue=c.ranking["model"]) for c in comparison.contests
    ]
    return plots.dots(pd.concat(parts, ignore_index=True).assign(panel="Score"))
