"""The replies themselves: which were unread, which another scorer read otherwise, and how they lean."""

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from analysis.report import tracks
from analysis.report.figures import finished, new_panels
from analysis.report.showing import card
from analysis.report.theme import COLOURS, GREY, fine_print, themed
from analysis.results.scored import STATUSES, Scored
from analysis.stats.paired import scores_and_pairs
from analysis.stats.sums import share

_CONFIDENCE_EDGES = np.linspace(0, 1, 11)


def wrong_examples(scored: Scored, count: int = 3) -> Markup | None:
    """A seeded few from each task, those with their video at hand first."""
    wrong = scored.items[(scored.items["status"] == "answered") & scored.benchmark.is_wrong(scored.items)]
    wrong = wrong.sample(frac=1, random_state=scored.scoring.seed).sort_values(
        "times", key=pd.Series.isna, kind="stable"
    )
    each = max(2, count // wrong["task"].nunique()) if wrong["task"].nunique() > 1 else count
    chosen = wrong.groupby("task").head(each).sort_index()["item_id"]
    return Markup().join(card(item_id, [scored]) for item_id in chosen) or None


def timelines(scored: Scored, task: str) -> Figure | None:
    """A task's questions, spread evenly from the best scored to the worst."""
    return tracks.best_to_worst(scored, scored.items[scored.items["task"] == task], 12, across=2)


def _choices(scored: Scored) -> pd.DataFrame:
    return scored.items[(scored.items["status"] == "answered") & (scored.items["labels"].map(len) > 0)]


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


def reliability(scored: Scored) -> pd.DataFrame:
    """Accuracy in bins of the probability that the model gave to its own answer."""
    items = _choices(scored).dropna(subset="probabilities")
    if items.empty:
        return pd.DataFrame()
    confidence = np.array([p[answer] for p, answer in zip(items["probabilities"], items["answer"], strict=True)])
    units = items.assign(confidence=confidence, bin=np.clip(np.digitize(confidence, _CONFIDENCE_EDGES), 1, 10))
    table = scores_and_pairs(
        {"": units}, [share("accuracy", "score")], ["bin"], scored.scoring.seed, scored.scoring.n_boot
    )[0]
    return table.assign(confidence=100 * units.groupby("bin")["confidence"].mean().to_numpy())


@themed
def calibration(scored: Scored) -> Figure | None:
    """Accuracy against the probability that the model gave to its answer."""
    if (table := reliability(scored)).empty:
        return None
    panels = new_panels(2.9)
    ax = panels.subplots()
    ax.plot([0, 100], [0, 100], color=GREY, linewidth=0.8, linestyle="--")
    ax.vlines(table["confidence"], table["ci_low"], table["ci_high"], COLOURS[0], linewidth=1.1)
    ax.plot(table["confidence"], table["estimate"], "o", markersize=3.6, clip_on=False)
    for place, (confidence, n) in enumerate(zip(table["confidence"], table["n"], strict=True)):
        ax.annotate(
            f"{n:,}", (confidence, 104 + 5 * (place % 2)), ha="center", size=fine_print(), annotation_clip=False
        )
    ax.annotate("n", (0, 104), size=fine_print(), annotation_clip=False)
    ax.set(xlim=(0, 102), ylim=(-2, 102), xlabel="Probability given to its answer (%)", ylabel="Accuracy (%)")
    error = np.average((table["estimate"] - table["confidence"]).abs(), weights=table["n"])
    return finished(panels, note=f"Expected calibration error {error:.1f} points, over ten bins.")


def statuses(scored: Scored) -> pd.DataFrame:
    """How many of each task's items have each status."""
    items = scored.items
    counts = pd.crosstab(items["task"], items["status"]).reindex(items["task"].unique())
    return counts.reindex(columns=list(STATUSES), fill_value=0).rename_axis(columns=None).reset_index()


def unread(scored: Scored) -> pd.DataFrame:
    """The replies from which no answer was read, and the failures."""
    rows = scored.items[scored.items["status"].isin(["unparsed", "empty", "error"])]
    return rows[["item_id", "status"]].assign(reply=rows["response"].fillna(rows["error"]))


def readings(scored: Scored) -> pd.DataFrame:
    """The replies that the reader read, with the words that it relied on."""
    rows = scored.items[scored.items["read_by"] == "reader"]
    return rows[["item_id", "response", "reader_quote", "answer"]].rename(columns={"reader_quote": "quote"})


def disagreements(scored: Scored) -> pd.DataFrame:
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
