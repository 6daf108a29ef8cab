"""The paper's main table: a row a model, with the best in bold."""

import pandas as pd
from pandas.io.formats.style import Styler

from analysis.results.estimates import COUNT_COLUMNS, DOUBT_COLUMNS
from analysis.report import doubts
from analysis.report.words import count, number, title, with_interval
from analysis.results.comparison import Comparison
from analysis.results.contest import Contest
from analysis.stats import paired

MAIN_CAPTION = (
    "Scores (%) with 95% intervals by source video. Bold: the best. Underlined: not distinguishable from it "
    "(paired test, Holm's correction, 5%)."
)
BEST, TIED = "font-weight: bold", "text-decoration: underline"
_ROOMY = 4  # With more columns than this, only the first has room for its interval.
_MOST_IN_A_NOTE = 8


def main_table(comparison: Comparison) -> Styler:
    """The best of a column is bold, and those not distinguishable from it are underlined.

    `n` is that of each task's first metric, in the order of the columns.
    """
    contests = comparison.contests
    shown = [
        (one, metric.name) for one in contests for metric in one.task.headline[: None if len(contests) == 1 else 1]
    ]
    cells: dict[str, pd.Series] = {}
    styles: dict[str, pd.Series] = {}
    for contest, metric in shown:
        scores = contest.scores[(contest.scores["facet"] == "overall") & (contest.scores["metric"] == metric)]
        scores = scores.sort_values("estimate", ascending=False, kind="stable").set_index("model")
        place = contest.title if comparison.parameters.benchmark == "all" else title(contest.name)
        name = title(metric) if len(contests) == 1 else f"{place}: {title(metric)}"
        has_room = not cells or len(shown) <= _ROOMY
        cells[name] = scores.apply(with_interval, axis=1) if has_room else scores["estimate"].map(number)
        cells[name] += _arrows(contest, metric).reindex(scores.index, fill_value="")
        styles[name] = _styles(contest, metric, scores["estimate"].dropna())
    if len(contests) == 1 and doubts.has_doubts(ranking := contests[0].ranking.set_index("model")):
        cells[doubts.DOUBTS_HEADING] = doubts.doubt_counts(ranking)
        cells[f"{title(contests[0].metric)} if right"] = ranking["if_right"].map(number)

    table = pd.concat(cells, axis=1, sort=False).reset_index(names="Model")
    sizes = [contest.ranking["n"].max() for contest in contests]
    if len(contests) <= _ROOMY:
        table["n"] = sizes[0] if len(sizes) == 1 else "/".join(f"{n:,}" for n in sizes)
    else:  # The page has no room for another column.
        table.loc[len(table)] = ["n", *map(str, sizes)]
    css = pd.DataFrame(styles).reindex(table["Model"], columns=table.columns).set_axis(table.index)
    css = css.astype(object).fillna("")
    styler = table.style.hide().format(na_rep="–", thousands=",").apply(lambda _: css, axis=None)
    return styler.set_caption(_notes(comparison))


def _arrows(contest: Contest, metric: str) -> pd.Series:
    """By model, whether it is surely above or below the reference."""
    pairs = contest.pairs[(contest.pairs["facet"] == "overall") & (contest.pairs["metric"] == metric)]
    sure = pairs[(pairs["model_a"] == contest.reference) & (pairs["p_holm"] < paired.LEVEL)]
    return pd.Series(["↓" if gap > 0 else "↑" for gap in sure["difference"]], sure["model_b"], "str")


def _styles(contest: Contest, metric: str, estimates: pd.Series) -> pd.Series:
    """By model. One that was not tested against the best is not marked as tied with it."""
    best = estimates.index[estimates >= estimates.max() - 1e-9]
    pairs = contest.pairs[(contest.pairs["facet"] == "overall") & (contest.pairs["metric"] == metric)]
    pairs = pairs[pairs["model_a"].isin(best) | pairs["model_b"].isin(best)]
    sure = paired.sure_wins(pairs)
    tied = {*pairs["model_a"], *pairs["model_b"]} - set(sure["loser"][sure["winner"].isin(best)])
    return pd.Series({model: BEST if model in best else TIED if model in tied else "" for model in estimates.index})


def _notes(comparison: Comparison) -> str:
    contests = comparison.contests
    notes = [_stakes_note(comparison)] if len(contests) > 1 else []
    if left_out := sum(contest.left_out for contest in contests if contest.name not in contest.benchmark.derived_tasks):
        notes.append(f"{count(left_out, 'item')} that not every run has are left out for all.")
    if reference := comparison.parameters.reference:
        notes.append(
            f"Only the pairs with {reference} are tested, and Holm's correction is over those alone. "
            f"↑ ↓: surely above or below {reference}."
        )
    return " ".join(filter(None, notes))


def stake_table(comparison: Comparison) -> pd.DataFrame:
    """Each ranking score that counts an unread, cut-off or failed reply, and what it would be if those were right."""
    table = pd.concat([contest.ranking.assign(task=contest.title) for contest in comparison.contests])
    table = table[table[COUNT_COLUMNS].any(axis=1)].reset_index(drop=True)
    return table[["model", "task", "metric", "n", "estimate", "ci_low", "ci_high", *DOUBT_COLUMNS]]


def _stakes_note(comparison: Comparison) -> str:
    """The same as a sentence, for a table of several tasks, which has no room for it."""
    table = stake_table(comparison)
    if table.empty:
        return ""
    if len(table) <= _MOST_IN_A_NOTE:
        cells = table["model"] + " on " + table["task"] + " " + doubts.doubt_counts(table)
        cells += ", " + table["if_right"].map(number)
        return f"Replies unread/cut off/failed, and the score if those were right: {'; '.join(cells)}."
    table["gain"] = table["if_right"] - table["estimate"]
    gains = table.groupby("model", sort=False)["gain"].max().map(lambda gain: number(gain, signed=True))
    listed = ", ".join(f"{model} {gain}" for model, gain in gains.items())
    return f"If their unread, cut-off and failed replies were right, the models would gain at most: {listed}."
