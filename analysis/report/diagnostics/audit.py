"""A benchmark's own weaknesses."""

import pandas as pd

from analysis.report import plots
from analysis.report.writer import Report
from analysis.results.auditing import Audit
from analysis.stats.paired import scores_and_pairs
from analysis.stats.sums import share


def _repeats(audit: Audit) -> pd.DataFrame:
    items = audit.items
    options = items["options"].map(
        lambda texts: sorted(" ".join(text.casefold().split()).rstrip(".") for text in texts)
    )
    text = items["task"] + items["question"] + options.map(str)
    clips = items.reindex(columns=["start", "end"]).assign(video=items["video"].fillna(items["item_id"]))
    return pd.DataFrame(
        {
            "with two identical options": options.map(lambda texts: len(set(texts)) < len(texts)),
            "with another question's text and options": text.duplicated(keep=False),
            "with those on the same clip too": clips.assign(text=text).duplicated(keep=False),
        }
    )


def duplicates(report: Report, audit: Audit) -> None:
    """Add how often the right answer stands at each position, and the questions that repeat something."""
    table = label_shares(audit.items, {"": "gold"}, audit.parameters.seed, audit.parameters.n_boot)
    order = " The order is this workspace's own shuffle, or the log's." if audit.data.benchmark.shuffles else ""
    report.add(plots.intervals(table, zoom=True), "answer-position", f"Where the right answer stands.{order}")
    flags = _repeats(audit)
    counts = flags.sum().rename_axis("kind").reset_index(name="questions")
    report.add(counts, "duplicates", f"Questions that repeat something, of {len(flags):,}.")
    # A templated question that recurs on other clips is no mistake.
    listed = audit.items.loc[flags.iloc[:, 0] | flags.iloc[:, 2], ["item_id", "question", "options"]]
    report.rows(listed, "duplicate-items", "Questions with a repeated option, or asked twice.")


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
