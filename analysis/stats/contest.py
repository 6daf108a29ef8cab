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

    Args:
        units: Each model's table of units.
        metrics: What to estimate.
        by: Columns of the units, or each model's groups. It is empty for the overall scores.
        seed: Decides the resamples.
        n_boot: The number of resamples.
        pairs: The models to subtract, as (a, b) for a minus b.

    Returns:
        The scores, with a row for each model, metric and group and the columns of `bootstrap.intervals`; and the
        differences, with a row for each pair, metric and group and the columns of `paired.differences`. Their `p_holm`
        is corrected over all the pairs and groups of one metric.
    """
    clusters = cluster_index(pd.concat([table["cluster"] for table in units.values()]).to_frame())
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
        for metric, ranked in scores.groupby("metric"):
            ranks = paired.rank_intervals(ranked["model"], table[table["metric"] == metric])
            scores.loc[ranked.index, ["rank_best", "rank_worst"]] = np.column_stack(ranks)
    return scores, table
