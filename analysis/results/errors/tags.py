"""The categories of error: on which wrong answers they stand, their shares, and how far two taggers agree.

People's tags are taken for a random sample of a model's wrong answers. A model's tags are a measurement with a bias,
which people's correct, as they do a judge's.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.parameters import ReportParameters
from analysis.results.errors import shares
from analysis.results.review import Review
from analysis.stats.agreement import kappa
from analysis.stats.bootstrap import FEWEST_CLUSTERS
from analysis.stats.sums import Metric, share
from analysis.stats.weighted import prediction_powered

PEOPLE, CORRECTED, UNCHECKED = "people", "a model, corrected by people", "a model, unchecked"
NO_SAMPLE = "chosen otherwise"
_LEAST_SAMPLE = 20  # So many of the first in the random order are not tagged by chance.


def on_wrong_answers(tags: Mapping[str, pd.DataFrame], items: pd.DataFrame) -> pd.DataFrame:
    """The wrong ones of `items` that have a category, once for each tag. `tags` is by model."""
    every = pd.concat([table.assign(model=label) for label, table in tags.items()])
    table = items[items["wrong"]].merge(every.astype(str), on=["model", "item_id"])
    return table.assign(weight=1 / table.groupby(["model", "item_id"])["category"].transform("size"))


def sampled(tags: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """People's tags without those beside the viewer's random sample, where they have tagged that sample."""
    sizes = {model: _sample_size(wrong, tags) for model, wrong in items[items["wrong"]].groupby("model")}
    return tags[~(tags["sample_rank"] > tags["model"].map(sizes).astype(float))]


def _sample_size(wrong: pd.DataFrame, tags: pd.DataFrame) -> float:
    """How far people have followed the random order of one model's errors, skipping at most a tenth. NaN if not at all.

    A sample of their own, if it is large, also has most of the first few. But then it has most of the others too.
    """
    ranks = np.unique(tags.loc[tags["model"] == wrong["model"].iloc[0], "sample_rank"].to_numpy(float))
    followed = ranks[np.arange(1, len(ranks) + 1) >= 0.9 * ranks]
    if not len(followed) or followed[-1] == ranks[-1]:
        return followed[-1] if len(followed) else np.nan
    n_beside = (ranks > followed[-1]).sum()
    return followed[-1] if followed[-1] >= _LEAST_SAMPLE and n_beside < (len(wrong) - followed[-1]) / 2 else np.nan


def coverage(items: pd.DataFrame, tags: pd.DataFrame, model_tags: pd.DataFrame) -> pd.DataFrame:
    """A row for each model."""
    rows = []
    for model, held in items.groupby("model", sort=False):
        wrong, theirs = held[held["wrong"]], tags[tags["model"] == model]
        if theirs.empty:
            chosen = "none"
        elif theirs["item_id"].nunique() == len(wrong):
            chosen = "all"
        else:
            chosen = NO_SAMPLE if np.isnan(_sample_size(wrong, theirs)) else "the random sample"
        by_tagger = model_tags.loc[model_tags["model"] == model, "item_id"].nunique()
        rows.append((model, len(held), len(wrong), theirs["item_id"].nunique(), chosen, by_tagger))
    table = pd.DataFrame(rows, columns=["model", "items", "wrong", "reviewed", "which", "model_labelled"])
    return table if len(model_tags) else table.drop(columns="model_labelled")


def source_of(people_clusters: pd.Series, has_tagger: bool) -> str:
    """Whose tags a model's shares rest on, or "" with none. Tags on too few videos for an interval correct nothing."""
    if has_tagger:
        return CORRECTED if people_clusters.nunique() >= FEWEST_CLUSTERS else UNCHECKED
    return PEOPLE if len(people_clusters) else ""


def _units(wrong: pd.DataFrame, tags: pd.DataFrame, model_tags: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """`wrong` with each side's weight on each category, and the categories, the most common first.

    Where the tagger gave no tag, its `guess` is its shares on the model's other errors. People correct that too.
    """
    every = pd.concat([tags, model_tags]).groupby("category")["weight"].sum()
    categories = list(every.sort_values(ascending=False, kind="stable").index)
    keys, columns = pd.MultiIndex.from_frame(wrong[["model", "item_id"]]), {}
    for side, table in {"people": tags, "tagger": model_tags}.items():
        weights = table.groupby(["model", "item_id", "category"])["weight"].sum().unstack(fill_value=0)
        weights = weights.reindex(columns=categories, fill_value=0).reindex(keys).set_axis(wrong.index)
        columns[f"by {side}"] = keys.isin(pd.MultiIndex.from_frame(table[["model", "item_id"]]))
        columns |= {f"{side}: {name}": weights[name].fillna(0) for name in categories}
        if side == "people":
            columns |= {f"if tagged: {name}": weights[name] for name in categories}
        else:
            guesses = weights.fillna(weights.groupby(wrong["model"]).transform("mean")).fillna(0)
            columns |= {f"guess: {name}": guesses[name] for name in categories}
    return wrong.assign(**columns), categories


def _source(units: pd.DataFrame) -> str:
    return source_of(units.loc[units["by people"], "cluster"], bool(units["by tagger"].any()))


def _metrics(categories: list[str], source: str) -> list[Metric]:
    if source != CORRECTED:
        side = "people" if source == PEOPLE else "tagger"
        return [share(name, f"{side}: {name}", f"by {side}") for name in categories]
    columns = {name: (f"guess: {name}", f"if tagged: {name}") for name in categories}
    return [
        Metric(name, prediction_powered, n="by people", columns=columns[name], from_sample=True) for name in columns
    ]


def taxonomy(
    wrong: pd.DataFrame, tags: pd.DataFrame, model_tags: pd.DataFrame, by: Sequence[str], given: ReportParameters
) -> pd.DataFrame:
    """See `Errors.taxonomy`."""
    units, categories = _units(wrong, tags, model_tags)
    parts = []
    for model, rows in units.groupby("model", sort=False):
        if not (source := _source(rows)):
            continue
        found = shares.estimates(rows, _metrics(categories, source), by, given)
        sides = {one: shares.totals(rows, _metrics(categories, one), by) for one in (PEOPLE, UNCHECKED)}
        found["count"] = sides[UNCHECKED if source == UNCHECKED else PEOPLE]["count"]
        found["tagger_share"] = sides[UNCHECKED]["estimate"]
        found["more_tags"] = np.nan if source == UNCHECKED or by else _more_tags(found, len(rows))
        parts.append(found[found["n"] > 0].assign(model=model, category=found["metric"], labelled_by=source))
    names = ["model", *by, "category", "n", "n_clusters", "estimate", "ci_low", "ci_high", "count", "method", "metric"]
    names += ["labelled_by", *(["tagger_share"] if len(model_tags) else []), *([] if by else ["more_tags"])]
    table = shares.gathered(parts, names)
    return table if by else table.astype({"more_tags": "Int64"})


def _more_tags(found: pd.DataFrame, n_wrong: int) -> pd.Series:
    """About how many more of people's tags would halve each standard error. NaN where not even all would.

    Tagging all N wrong answers would leave their binomial variance. The rest falls as 1 / n - 1 / N.
    """
    floor, variance = found["estimate"] * (100 - found["estimate"]) / n_wrong, found["se"] ** 2
    left = (variance / 4 - floor) / (variance - floor)
    needed = 1 / (left * (1 / found["n"] - 1 / n_wrong) + 1 / n_wrong)
    return np.ceil(needed - found["n"]).where((variance > 4 * floor) & (found["n"] < n_wrong) & found["ci_low"].notna())


def differences(
    wrong: pd.DataFrame, tags: pd.DataFrame, model_tags: pd.DataFrame, given: ReportParameters
) -> pd.DataFrame:
    """See `Errors.taxonomy_differences`."""
    units, categories = _units(wrong, tags, model_tags)
    by_model = {str(model): rows for model, rows in units.groupby("model", sort=False) if _source(rows)}
    checked = {model: rows for model, rows in by_model.items() if _source(rows) != UNCHECKED}
    compared = checked if len(checked) > 1 else {} if checked else by_model
    source = _source(pd.concat(compared.values())) if compared else PEOPLE
    return shares.between(compared, _metrics(categories, source), "category", given)


def confusions(tags: pd.DataFrame, model_tags: pd.DataFrame) -> pd.DataFrame:
    """A row for each of people's tags on an answer that the tagger has tagged too."""
    theirs = model_tags[["model", "item_id", "category", "by", "weight"]]
    both = tags[["model", "item_id", "cluster", "category", "weight"]].merge(theirs, on=["model", "item_id"])
    both = both.rename(columns={"category_x": "people", "category_y": "tagger"})
    return both.assign(weight=both.pop("weight_x") * both.pop("weight_y"))


def tagger_agreement(both: pd.DataFrame, given: ReportParameters) -> pd.DataFrame:
    """For each model, from `confusions`. Kappa is over the answers on which people do not differ."""
    rows = []
    for (model, tagger), held in both.groupby(["model", "by"], sort=False):
        same = 100 * np.average(held["people"] == held["tagger"], weights=held["weight"])
        clear = held.drop_duplicates(["item_id", "people", "tagger"]).drop_duplicates("item_id", keep=False)
        found = (
            kappa(clear["people"], clear["tagger"], clear["cluster"], given.seed, given.n_boot) if len(clear) else {}
        )
        rows.append(
            {"model": model, "tagger": tagger, "n": held["item_id"].nunique(), "percent_the_same": same} | found
        )
    return pd.DataFrame(rows, columns=["model", "tagger", "n", "percent_the_same", "kappa", "ci_low", "ci_high"])


def agreement(reviews: Mapping[str, Review], clusters: pd.Series, given: ReportParameters) -> pd.DataFrame:
    """Over every reply, wrong or not, to which each of two people gave one category and signed it."""
    parts = []
    for label, review in reviews.items():
        tags = review.tags().drop_duplicates(["item_id", "by"], keep=False)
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
