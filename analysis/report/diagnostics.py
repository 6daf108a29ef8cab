"""Checks that every notebook makes in the same way. Those that take a report add their tables and figures to it."""

from collections import Counter

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from analysis.benchmarks.egoactionbench import TASK
from analysis.kinds.base import Span
from analysis.kinds.captions import units as outcomes
from analysis.kinds.choice import has_options, right_answers
from analysis.report import plots, tracks
from analysis.report.examples import example_ids, examples
from analysis.report.showing import card
from analysis.report.theme import COLOURS, GREY
from analysis.report.writer import Report
from analysis.results.auditing import Audit
from analysis.results.comparison import Comparison
from analysis.results.faults import RECURS
from analysis.results.scored import STATUSES, Scored
from analysis.stats.paired import scores_and_pairs
from analysis.stats.sums import share

__all__ = [
    "all_wrong",
    "answer_positions",
    "calibration",
    "duplicates",
    "example_ids",
    "examples",
    "lost_points",
    "outcome_timelines",
    "replies",
    "timelines",
]

_CONFIDENCE_EDGES = np.linspace(0, 1, 11)
_OUTCOME_COLOURS = dict(
    zip(
        outcomes.OUTCOMES,
        ("#000000", COLOURS[5], COLOURS[3], COLOURS[1], COLOURS[6], COLOURS[4], COLOURS[2]),
        strict=True,
    )
) | {"not judged": GREY}


def replies(report: Report, scored: Scored) -> None:
    """Add the replies that were unread or failed, those that a reader or a log read otherwise, and a few wrong ones."""
    items = scored.items
    counts = pd.crosstab(items["task"], items["status"]).reindex(items["task"].unique()).filter(STATUSES)
    report.add(counts.rename_axis(columns=None).reset_index(), "reply-status", "What became of each item.")
    unread = items[items["status"].isin(["unparsed", "empty", "error"])]
    unread = unread[["item_id", "status"]].assign(reply=unread["response"].fillna(unread["error"]))
    report.rows(unread, "unread-replies", "Replies from which no answer could be read, and failures.")
    read = items.loc[items["read_by"] == "reader", ["item_id", "response", "reader_quote", "answer"]]
    read = read.rename(columns={"reader_quote": "quote"})
    report.rows(read, "reader-readings", "Replies that the reader read, and the words that it quoted.")
    report.rows(_disagreements(scored), "scorer-disagreements", "Rows that the log's own scorer judged otherwise.")
    report.rows(scored.data.left_out, "left-out", "Rows of the table that cannot be scored, and are left out.")
    report.add(_wrong_examples(scored), "wrong-examples", "A few wrong answers, drawn by the seed.")


def answer_positions(report: Report, scored: Scored) -> None:
    """Add how often each option is picked and how often it is right, and with `rotate` the scores over rotations."""
    if len(items := _read_choices(scored)):
        columns = {"Picked by the model": "answer", "Right answer": "gold"}
        table = label_shares(items, columns, scored.scoring.seed, scored.scoring.n_boot).drop(columns="chance")
        figure = plots.intervals(
            table, y="group", hue="model", zoom=True, palette=dict(zip(columns, (COLOURS[0], GREY), strict=True))
        )
        report.add(figure, "answer-position", "How often each option is picked, and how often it is the right one.")
    if "circular" in scored.items:
        rotations = scored.breakdown(metric=["accuracy", "rotation_accuracy", "circular_accuracy"])
        report.add(plots.intervals(rotations), "rotation", "Right as released, on average over rotations, and in all.")


def timelines(scored: Scored, task: str) -> Figure | None:
    """The right and the predicted intervals of a task's questions, spread from the best scored to the worst."""
    return tracks.best_to_worst(scored, scored.items[scored.items["task"] == task], 12, across=2)


def calibration(scored: Scored) -> pd.DataFrame:
    """Accuracy in ten bins of the `confidence` that the model gave to its answer. Empty without probabilities."""
    items = _read_choices(scored).dropna(subset="probabilities")
    if items.empty:
        return pd.DataFrame()
    confidence = np.array([p[answer] for p, answer in zip(items["probabilities"], items["answer"], strict=True)])
    units = items.assign(confidence=confidence, bin=np.clip(np.digitize(confidence, _CONFIDENCE_EDGES), 1, 10))
    table = scores_and_pairs(
        {"": units}, [share("accuracy", "score")], ["bin"], scored.scoring.seed, scored.scoring.n_boot
    )[0]
    return table.assign(confidence=100 * units.groupby("bin")["confidence"].mean().to_numpy())


def all_wrong(comparison: Comparison, task: str) -> pd.DataFrame:
    """Candidates for label errors in the task of that title. Those on which the models also agree come first."""
    wrong = comparison.answers(task, "picked")[(comparison.answers(task, "score") == 0).all(axis=1)].dropna(how="all")
    votes = [Counter(row.dropna()).most_common(1)[0] for _, row in wrong.iterrows()]
    items = next(iter(comparison.shared[task].values())).items
    table = pd.DataFrame(votes, wrong.index, ["most picked", "models"])
    table.insert(0, "labelled right", right_answers(items))
    table.insert(0, "question", items["question"])
    return table.sort_values("models", ascending=False, kind="stable").reset_index(names="item_id")


def _read_choices(scored: Scored) -> pd.DataFrame:
    return scored.items[(scored.items["status"] == "answered") & has_options(scored.items)]


def _wrong_examples(scored: Scored, count: int = 3) -> Markup | None:
    """A seeded few from each task, those with their video at hand first."""
    wrong = scored.items[(scored.items["status"] == "answered") & scored.benchmark.is_wrong(scored.items)]
    wrong = wrong.sample(frac=1, random_state=scored.scoring.seed).sort_values(
        "times", key=pd.Series.isna, kind="stable"
    )
    each = max(2, count // wrong["task"].nunique()) if wrong["task"].nunique() > 1 else count
    chosen = wrong.groupby("task").head(each).sort_index()["item_id"]
    return Markup().join(card(item_id, [scored]) for item_id in chosen) or None


def _disagreements(scored: Scored) -> pd.DataFrame:
    """The rows that the imported log's own scorer judged otherwise."""
    logged = scored.items.dropna(subset="logged_correct")
    rows = logged[logged["logged_correct"].astype(bool) != (logged["score"] == 1)]
    names = {
        "gold": "right answer",
        "logged_answer": "their reading",
        "answer": "our reading",
        "logged_correct": "they say right",
    }
    return rows[["item_id", "response", *names]].rename(columns=names)


def _units(scored: Scored) -> pd.DataFrame:
    return scored.outcome.tasks[TASK].units


def lost_points(scored: Scored) -> pd.DataFrame:
    """For each outcome its count, and the points lost through each part of the score."""
    return outcomes.lost_points(_units(scored))


def outcome_timelines(scored: Scored) -> Figure | None:
    """The best, the median and the worst episode, with each gold action in the colour of its outcome."""
    outcome_of = (
        _units(scored)
        .loc[lambda units: units["fault"].isna()]
        .groupby(["item_id", "hand", "start", "end"])["outcome"]
        .first()
    )

    def colour(item_id: str, span: Span) -> str:
        return _OUTCOME_COLOURS[outcome_of.get((item_id, span.lane, span.start, span.end), "not judged")]

    legend = {name.capitalize(): _OUTCOME_COLOURS[name] for name in outcomes.OUTCOMES}
    return tracks.best_to_worst(scored, scored.items, 3, gold_colour=colour, legend=legend)


def duplicates(report: Report, audit: Audit) -> None:
    """Add how often the right answer stands at each position, and the questions that have a fault."""
    if len(audit.items):
        table = label_shares(audit.items, {"": "gold"}, audit.parameters.seed, audit.parameters.n_boot)
        order = " The order is this workspace's own shuffle, or the log's." if audit.data.benchmark.shuffles else ""
        report.add(plots.intervals(table, zoom=True), "answer-position", f"Where the right answer stands.{order}")
    counts = audit.faults.agg(["sum", "count"]).T.set_axis(["questions", "checked"], axis=1).astype(int)
    caption = "Questions with each fault. One whose clip is not at hand cannot be checked for all."
    report.add(counts.reset_index(names="kind"), "duplicates", caption)
    flags = audit.faults.drop(columns=RECURS).fillna(False)
    listed = audit.questions.filter(["item_id", "video", "question", "options", "gold"])[flags.any(axis=1)]
    listed.insert(1, "fault", ["; ".join(flags.columns[row]) for row in flags.loc[listed.index].to_numpy(bool)])
    report.rows(listed, "duplicate-items", "The questions to look at.")


def label_shares(items: pd.DataFrame, columns: dict[str, str], seed: int, n_boot: int) -> pd.DataFrame:
    """In each task, how often each label stands in each of `columns`, which has a heading for each.

    `chance` is the share that an even spread over each question's labels would give.
    """
    labels = sorted({label for labels in items["labels"] for label in labels})
    units = {
        heading: items[["cluster", "task"]].assign(**{label: items[column] == label for label in labels})
        for heading, column in columns.items()
    }
    table = scores_and_pairs(units, [share(label, label) for label in labels], ["task"], seed, n_boot, [])[0]
    even = pd.DataFrame([dict.fromkeys(held, 100 / len(held)) for held in items["labels"]], items.index).fillna(0)
    chance = even.groupby(items["task"]).mean().stack()
    table["chance"] = chance.reindex(pd.MultiIndex.from_frame(table[["task", "metric"]])).to_numpy()
    table = table[table["chance"] > 0].sort_values("metric", kind="stable").drop(columns="facet")
    return table.assign(group="Option " + table["metric"], metric="share")
