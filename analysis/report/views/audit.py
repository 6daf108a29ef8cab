"""A benchmark's own weaknesses."""

import pandas as pd

from analysis.core.errors import some_of
from analysis.report import findings as common
from analysis.report.views.replies import label_shares
from analysis.results.auditing import Audit


def _of_task(audit: Audit, task: str) -> str:
    return f" ({task})" if audit.items["task"].nunique() > 1 else ""


def findings(audit: Audit) -> list[str]:
    """Whether a probe beats chance and where, then the clusters and the duplicates."""
    items, sentences = audit.items, []
    leaks = audit.leaks[audit.leaks["leak"]].merge(
        audit.probes, on=["model", "task", "facet", "group"], suffixes=("_lead", "")
    )
    if leaks.empty:
        sentences.append("No leak found: after Holm's correction, no probe beats chance, overall or in any group.")
    else:
        top = leaks.loc[leaks["ci_low_lead"].idxmax()]
        where = "overall" if top["facet"] == "overall" else f"on {top['group']}"
        sentences.append(
            f"The options' text gives answers away. With no video and no question, {top['model']} scores "
            f"{common.stated(top)} {where}{_of_task(audit, top['task'])}, where chance is {top['chance']:.1f}."
        )
        if len(groups := leaks.loc[leaks["facet"] != "overall", "group"].drop_duplicates()):
            sentences.append(f"After Holm's correction a probe beats chance in: {some_of(list(groups), 15)}.")
        sentences.append("This shows that a shortcut exists, not that any model takes it.")
    for task, rows in audit.probes[audit.probes["facet"] == "overall"].groupby("task", sort=False):
        best = rows.loc[rows["estimate"].idxmax()]
        sentences.append(
            f"Overall{_of_task(audit, str(task))}, the best probe is {best['model']}: {common.stated(best)}, "
            f"against {best['chance']:.1f} by chance."
        )
    sizes, repeats = items["cluster"].value_counts(), duplicates(audit).set_index("kind")["questions"]
    if audit.data.benchmark.has_clusters:
        sentences.append(
            f"{len(items):,} questions on {len(sizes):,} source videos, {sizes.min():,} to {sizes.max():,} a video."
        )
    sentences.append("Duplicates: " + "; ".join(f"{n:,} {kind}" for kind, n in repeats.items()) + ".")
    return sentences + audit.notes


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


def duplicates(audit: Audit) -> pd.DataFrame:
    """How many of the n questions repeat something, for each kind of repeat."""
    return _repeats(audit).sum().rename_axis("kind").reset_index(name="questions").assign(n=len(audit.items))


def duplicate_items(audit: Audit) -> pd.DataFrame:
    """Those that are likely mistakes. A templated question that recurs on other clips is not."""
    flags = _repeats(audit)
    return audit.items.loc[flags.iloc[:, 0] | flags.iloc[:, 2], ["item_id", "question", "options"]]


def position_shares(audit: Audit) -> pd.DataFrame:
    """How often the right answer stands at each position, with intervals."""
    return label_shares(audit.items, {"": "gold"}, audit.parameters.seed, audit.parameters.n_boot)
