"""The reviewers' categories: on which wrong answers they stand, and how far two people agree."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from analysis.parameters import ReportParameters
from analysis.results.review import in_random_order
from analysis.results.scored import Scored
from analysis.stats.agreement import kappa


def on_wrong_answers(runs: Mapping[str, Scored], items: pd.DataFrame) -> pd.DataFrame:
    """The wrong ones of `items` that have a category, once for each tag."""
    tags = pd.concat([scored.reviewed.review.tags().assign(model=label) for label, scored in runs.items()])
    table = items[items["wrong"]].merge(tags.astype(str), on=["model", "item_id"])
    return table.assign(weight=1 / table.groupby(["model", "item_id"])["category"].transform("size"))


def coverage(items: pd.DataFrame, tags: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A row for each model."""
    rows = []
    for model, held in items.groupby("model", sort=False):
        wrong, tagged = held.loc[held["wrong"], "item_id"], set(tags.loc[tags["model"] == model, "item_id"])
        if not tagged:
            chosen = "none"
        elif len(tagged) == len(wrong):
            chosen = "all"
        elif tagged == set(in_random_order(wrong, seed)[: len(tagged)]):
            chosen = "the random sample"
        else:
            chosen = "chosen otherwise"
        rows.append((model, len(held), len(wrong), len(tagged), chosen))
    return pd.DataFrame(rows, columns=["model", "items", "wrong", "reviewed", "which"])


def agreement(runs: Mapping[str, Scored], given: ReportParameters) -> pd.DataFrame:
    """Over every reply, wrong or not, to which each of the two gave one category and signed it."""
    parts = []
    for label, scored in runs.items():
        tags = scored.reviewed.review.tags().drop_duplicates(["item_id", "by"], keep=False)
        clusters = scored.reviewed.before.set_index("item_id")["cluster"]
        parts.append(tags.assign(run=label, cluster=tags["item_id"].map(clusters))[tags["by"] != ""])
    by_person = dict(list(pd.concat(parts).groupby("by")))
    rows = []
    for first, second in combinations(by_person, 2):
        both = by_person[first].merge(by_person[second], on=["run", "item_id", "cluster"])
        # Two rows for every model are one pair of opinions, however many models there are.
        is_for_all = (both["model_x"] == "") & (both["model_y"] == "")
        both = pd.concat([both[~is_for_all], both[is_for_all].drop_duplicates("item_id")])
        if len(both):
            found = kappa(both["category_x"], both["category_y"], both["cluster"], given.seed, given.n_boot)
            same = 100 * (both["category_x"] == both["category_y"]).mean()
            rows.append((first, second, len(both), same, *found.values()))
    names = ["first_person", "second_person", "n", "percent_the_same", "kappa", "ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=names)
