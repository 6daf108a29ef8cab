"""A benchmark's own weaknesses."""

import pandas as pd

from analysis.report.views.replies import label_shares
from analysis.results.auditing import Audit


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
