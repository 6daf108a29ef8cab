"""Models side by side: the findings, the power and the matrix of wins."""

from collections.abc import Callable, Iterable
from functools import wraps
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas.io.formats.style import Styler

from analysis.report import doubts, plots
from analysis.report import findings as common
from analysis.report.plots import diverging
from analysis.report.tables import styled
from analysis.report.views.main_table import MAIN_CAPTION as MAIN_CAPTION
from analysis.report.views.main_table import main_table as main_table
from analysis.report.views.main_table import stake_table as stake_table
from analysis.report.words import count, number, word
from analysis.results.comparison import Comparison
from analysis.results.contest import Contest
from analysis.runs import settings
from analysis.stats import paired
from analysis.stats.paired import LEVEL

POWER_CAPTION = (
    "Design effect: the variance with whole videos resampled, over that with items resampled. Detectable: the "
    "true difference that is found four times in five at the 5% level, before correction, between models as alike as "
    "these. A smaller one is found too, but less often."
)
_STAR = "* p < 0.05 after Holm's correction."
_MOST_WITH_DECIMALS = 14  # More models leave a cell of `wins` room for whole points only.
MOST_MODELS = 8  # Of more, a figure shows the leader's pairs only, and gives each model a row and not a colour.
STABILITY_CAPTION = (
    "Does the ranking survive other videos? Each check ranks the models again: with each source video left out in "
    "turn, with all videos weighted alike, and on random samples of the videos. ρ is Spearman's correlation with the "
    "whole ranking; low is its least value, or for samples its 2.5th percentile. A leader that only draws level is not "
    "kept. The largest change is that of any model's score."
)


def by_suffix(comparison: Comparison) -> dict[str, Contest]:
    """Each task that gets figures of its own, under the ending of their names: "-perception", or "" for an only task.

    A comparison of `all` benchmarks has none.
    """
    contests = [] if comparison.parameters.benchmark == "all" else comparison.contests
    return {f"-{contest.name}" if len(contests) > 1 else "": contest for contest in contests}


def each(view: Callable[[Contest], Any]) -> Callable[[Comparison], dict[str, Any]]:
    """A view of one task as a view of the whole comparison."""

    @wraps(view)
    def over(comparison: Comparison) -> dict[str, Any]:
        return {suffix.removeprefix("-"): view(contest) for suffix, contest in by_suffix(comparison).items()}

    return over


def findings(comparison: Comparison) -> list[str]:
    """Who is ahead in each task and how surely, and then whatever qualifies that."""
    strength = power(comparison).to_dict("records")
    sentences = [_outcome(contest, row) for contest, row in zip(comparison.contests, strength, strict=True)]
    for contest in comparison.contests:
        sentences += _stakes(contest)
    sentences += comparison.notes
    for scored in comparison.runs:
        name, facts = scored.run.name, scored.outcome.provenance
        if failed := int((scored.items["status"] == "error").sum()):
            fate = "count as wrong" if comparison.parameters.missing == "wrong" else "are left out for all"
            sentences.append(f"{name} failed on {count(failed, 'item')}, which {fate}.")
        if failed := facts.get("failed_calls", 0):
            sentences.append(f"For {name}, {count(failed, 'judge call')} failed, and their actions are left out.")
        if unread := facts.get("actions_with_unread_facet", 0):
            sentences.append(f"For {name}, the fields of {count(unread, 'action')} are derived from the captions.")
    if names := _known_differences(comparison):
        sentences.append(f"The runs differ in their settings: {', '.join(names)}.")
    spent = {scored.run.name: scored.spending for scored in comparison.runs}
    sentences += [f"{name} has taken {spending}." for name, spending in spent.items() if spending.tokens]
    return sentences


def _outcome(contest: Contest, strength: dict[Any, Any]) -> str:
    top, subject = contest.ranking.iloc[0], contest.reference or contest.leader
    items = f"{strength['items']:,} items"
    if contest.left_out:
        items = f"the {items} that all share ({contest.left_out:,} left out)"
    tested = contest.with_first(subject, contest.overall(contest.pairs))
    others, is_sure = tested["model_b"], tested["p_holm"] < LEVEL
    beaten, beating = is_sure & (tested["difference"] > 0), is_sure & (tested["difference"] < 0)
    verb = "leads on" if beaten.sum() == len(contest.runs) - 1 else "has the highest"
    said = [f"{contest.title}, {items}: {top['model']} {verb} {word(contest.metric)} with {common.stated(top)}."]
    if subject != contest.leader:
        said.append(f"The reference {subject} has {common.stated(contest.ranking.set_index('model').loc[subject])}.")
    parts = [("is behind", others[beating]), ("cannot be told apart from", others[~is_sure]), ("beats", others[beaten])]
    if verdicts := [f"{words} {', '.join(names)}" for words, names in parts if len(names)]:
        family = f" over its {count(len(tested), 'pair')}" if contest.reference else ""
        said.append(f"After Holm's correction{family} it {', and '.join(verdicts)}.")
    # Power explains a gap that was not found. Beside a smaller one that was, it would read as a contradiction.
    pairs = contest.overall(contest.pairs)
    found, detectable = pairs["difference"][pairs["p_holm"] < LEVEL].abs(), strength["detectable (points)"]
    if not is_sure.all() and pd.notna(detectable) and not (found < detectable).any():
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
        f"{contest.title}: {row['model']} scores {number(row['estimate'])}%. {words}"
        for row in contest.ranking.to_dict("records")
        if (words := common.at_stake(row))
    ]
    pairs = contest.leader_first(contest.overall(contest.pairs))
    for lower, leads in pairs[pairs["unread_could_explain"]].groupby("model_b", sort=False):
        sentences.append(
            f"{contest.title}: the unread, cut-off or failed replies of {lower} could explain why it is behind "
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
    shown = settings.shown([scored.run for _, scored in runs.values()])
    rows = [
        {"benchmark": scored.benchmark.name, "run": name, "stored as": scored.run.name}
        | values
        | {"n": int((scored.items["status"] != "missing").sum())}
        for (name, scored), values in zip(runs.values(), shown, strict=True)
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
        errors = contest.overall(contest.pairs)["se"]
        units = contest.task.units
        rows.append(
            {
                "task": contest.title,
                "items": contest.n_items,
                "videos": units["cluster"].nunique(),
                "design effect": pd.Series(contest.design_effects).dropna().median(),
                "detectable (points)": paired.detectable(errors[errors > 1e-4].median()),
                "n": contest.ranking["n"].max(),
            }
        )
    return pd.DataFrame(rows)


def stability(contests: Iterable[Contest]) -> Styler | None:
    """For each task with two or more models, how its ranking fares on other sets of videos."""
    parts = [one.stability.assign(task=one.title, leader=one.leader) for one in contests if len(one.stability)]
    if not parts:
        return None
    data = pd.concat(parts, ignore_index=True)
    text = {
        "Check": data["check"].str.capitalize(),
        "Videos": data["videos"].map("{:,}".format),
        "Mean ρ": data["rho"].map("{:.3f}".format),
        "Low ρ": data["rho_low"].map("{:.3f}".format),
        "Leader kept (%)": data["leader_kept"].map(number),
        "Order kept (%)": data["order_kept"].map(number),
        "Largest change (points)": data["largest_change"].map(number),
    }
    groups = data["task"] + ", led by " + data["leader"]
    return styled(pd.DataFrame(text).replace("^-", "−", regex=True), row_groups=groups, tidy=data)


@each
def wins(contest: Contest) -> Figure | None:
    """A matrix of differences, with the sure ones starred. With a reference it would be one row, and is left out."""
    if (pairs := contest.overall(contest.pairs)).empty or contest.reference:
        return None
    models = contest.ranking["model"].tolist()
    pairs = pairs.assign(marks=np.where(pairs["p_holm"] < LEVEL, "*", "") + doubts.daggers(pairs).str.strip())
    gap, marks = (
        pairs.pivot(index="model_a", columns="model_b", values=name).reindex(models, columns=models)
        for name in ("difference", "marks")
    )
    gap, marks = gap.fillna(-gap.T), marks.astype(object).combine_first(marks.T.astype(object)).loc[models, models]
    digits = 1 if len(models) <= _MOST_WITH_DECIMALS else 0
    texts = gap.map(number, signed=True, digits=digits) + marks.fillna("").astype(str)
    note = f"Row minus column, in points of {word(contest.metric)}; n = {pairs['n'].max():,}. {_STAR}"
    if doubts.has_daggers(pairs):
        note += f" {doubts.DAGGER_NOTE}"
    return plots.matrix(gap, texts, note, **diverging(gap))


def ranks(ranking: pd.DataFrame) -> pd.Series:
    """The ranks that the paired tests leave open for each model, as in "rank 1–3"."""
    best, worst = (ranking[name].astype(int).astype(str) for name in ("rank_best", "rank_worst"))
    return ("rank " + best.where(best == worst, best + "–" + worst)).where(ranking["ci_low"].notna(), "")


# Released calls. The notebooks of earlier versions make them; today's do the same in their cells.


@each
def leaderboard(contest: Contest) -> Figure:
    """Each model's score, and the ranks that it may have."""
    return plots.intervals(contest.ranking.assign(ranks=ranks), y="model", beside="ranks", zoom=True)


@each
def forest(contest: Contest) -> Figure | None:
    """Each pair's difference with its interval. Of many pairs, only the leader's."""
    return plots.intervals(contest.claims(contest.overall(contest.pairs), MOST_MODELS))


@each
def pair_table(contest: Contest) -> pd.DataFrame:
    """Each pair's difference, with the higher-ranked model first."""
    table = contest.leader_first(contest.overall(contest.pairs))
    return table[["model_a", "model_b", "difference", "ci_low", "ci_high", "n", "p", "p_holm", "unread_could_explain"]]


def across_benchmarks(comparison: Comparison) -> Figure | None:
    """For `all`: every model's score on every task."""
    if comparison.parameters.benchmark != "all":
        return None
    return plots.intervals(
        pd.concat(one.ranking.assign(benchmark=one.benchmark.title) for one in comparison.contests), y="model"
    )
