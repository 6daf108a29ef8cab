"""Several models on the same units: each one's score and each pair's difference, from one set of resamples."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.stats import bootstrap, paired
from analysis.stats.groups import Groups
from analysis.stats.sums import Metric, cluster_index, join, tally


def scores_and_pairs(
    units: Mapping[str, pd.DataFrame],
    metrics: Sequence[Metric],
    by: Sequence[str] | Mapping[str, Groups],
    seed: int,
    n_boot: int,
    pairs: Sequence[tuple[str, str]] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores by model, metric and group, with rank intervals overall; and the differences of `pairs` (default all).

    `by` names columns of the units, or holds each model's groups; it is empty for the overall scores.
    Holm's correction is over all the pairs and groups of one metric.
    """
    clusters = cluster_index(pd.concat([table[["cluster"]].drop_duplicates() for table in units.values()]))
    parts = [
        tally(table, metrics, by[model] if isinstance(by, Mapping) else by, clusters) for model, table in units.items()
    ]
    sums = join(parts)
    draws = bootstrap.resample(sums, seed, n_boot)
    scores = bootstrap.intervals(sums, draws).assign(model=np.repeat(list(units), [len(part.table) for part in parts]))
    scores = scores[scores["n"] > 0] if by else scores
    rows = scores[["model", "metric", "facet", "group", "n"]].reset_index(names="row")
    table = (
        pd.DataFrame(
            list(combinations(units, 2) if pairs is None else pairs), columns=["model_a", "model_b"], dtype=str
        )
        .merge(rows.rename(columns={"model": "model_a", "row": "a"}))
        .merge(rows.rename(columns={"model": "model_b", "row": "b"}).drop(columns="n"))
    )
    gaps = paired.differences(sums, draws, table.pop("a").tolist(), table.pop("b").tolist())
    table = pd.concat([table, gaps], axis=1)
    table["p_holm"] = table.groupby("metric")["p"].transform(paired.holm)
    if not by:
        for metric, own in scores.groupby("metric"):
            ranks = paired.rank_intervals(own["model"], table[table["metric"] == metric])
            scores.loc[own.index, ["rank_best", "rank_worst"]] = np.column_stack(ranks)
    return scores, table
