"""Several models on the same units: each one's score and each pair's difference, from one set of resamples."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from analysis.stats import bootstrap
from analysis.stats.sums import ENOUGH_CLUSTERS, Groups, Metric, Sums, cluster_index, join, tally

LEVEL = 0.05
_PAIRS_AT_ONCE = 64  # Each takes a row of B draws.


def scores_and_pairs(
    units: Mapping[str, pd.DataFrame],
    metrics: Sequence[Metric],
    by: Sequence[str] | Mapping[str, Groups],
    seed: int,
    n_boot: int,
    pairs: Sequence[tuple[str, str]] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores by model, metric and group, and the differences of `pairs`.

    Args:
        units: Each model's table of units.
        metrics: What to estimate.
        by: Columns of the units, or each model's groups. It is empty for the overall scores.
        seed: Decides the resamples.
        n_boot: The number of resamples.
        pairs: The models to subtract, as (a, b) for a minus b. The default is all.

    Returns:
        The scores, with the columns of `bootstrap.intervals`; and the differences, with a row for each pair, metric
        and group and the columns of `differences`. A group that has no unit has no row.
    """
    clusters = cluster_index(pd.concat([table["cluster"] for table in units.values()]).to_frame())
    parts = [
        tally(table, metrics, by[model] if isinstance(by, Mapping) else by, clusters) for model, table in units.items()
    ]
    sums = join(parts)
    draws = bootstrap.resample(sums, seed, n_boot)
    scores = bootstrap.intervals(sums, draws).assign(model=np.repeat(list(units), [len(part.table) for part in parts]))
    scores = scores[(scores["n"] > 0) | (scores["facet"] == "overall")]
    rows = scores[["model", "metric", "unit", "lower_is_better", "facet", "group", "n"]].reset_index(names="row")
    table = pd.DataFrame(list(combinations(units, 2) if pairs is None else pairs), None, ["model_a", "model_b"], str)
    table = table.merge(rows.rename(columns={"model": "model_a", "row": "a"}))
    table = table.merge(rows.rename(columns={"model": "model_b", "row": "b"}).drop(columns="n"))
    gaps = differences(sums, draws, table.pop("a").tolist(), table.pop("b").tolist())
    return scores, pd.concat([table, gaps], axis=1)


def differences(sums: Sums, draws: np.ndarray, a: Sequence[int], b: Sequence[int]) -> pd.DataFrame:
    """Statistics `a` minus statistics `b` (rows of `sums.table`): difference, ci_low, ci_high and se, and p.

    `draws` is (S, B), from `bootstrap.resample`. The result has a row for each entry of `a` and `b`.

    The interval is the percentile one, widened to Student's for a macro mean and where clusters are few. p is
    Student's, from the cluster-robust standard error: it has no floor at 1 / n_boot for Holm's correction to run into,
    and no seed moves it. Only a metric that is a function takes its standard error from the draws.
    """
    first, second = np.asarray(a, int), np.asarray(b, int)
    estimates, scale, span = sums.estimates(), sums.scale[first], np.ptp(sums.bounds[first], axis=1)
    gap = estimates[first] - estimates[second]
    low, high, variance, differing = np.zeros((4, len(gap)))
    for start in range(0, len(gap), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        x, y = first[part], second[part]
        low[part], high[part] = bootstrap.percentiles(draws[x] - draws[y])
        variance[part] = ((sums.influence[x] - sums.influence[y]) ** 2).sum(1)
        differing[part] = np.count_nonzero(np.abs(sums.shares[x] - sums.shares[y]) > 1e-12, axis=1)

    unseen_variance, undefined = sums.unseen_variance[first] + sums.unseen_variance[second], np.isnan(gap)
    for pair in np.flatnonzero(sums.is_function[first]):
        gaps = draws[[first[pair]]] - draws[[second[pair]]]
        variance[pair] = bootstrap.variances(gaps)[0] + unseen_variance[pair]
        differing[pair] = sums.functions[first[pair]].clusters_unlike(sums.functions[second[pair]])
        undefined[pair] |= bootstrap.is_often_undefined(gaps)[0]

    clusters = np.minimum(sums.effective_clusters[first], sums.effective_clusters[second])
    variance, freedom = bootstrap.small_sample(variance, clusters)
    se, flat = np.sqrt(variance), ~(high - low > 1e-6)
    thin = sums.macro[first] | (unseen_variance > 0) | (clusters < ENOUGH_CLUSTERS) | (differing < ENOUGH_CLUSTERS)
    half = np.where(thin, scipy.special.stdtrit(freedom, 0.975) * se, 0)
    # With no spread among G clusters, this share of all clusters could still go the other way unseen.
    unseen = 1 - 0.025 ** (1 / np.maximum(clusters, 1))
    low = np.maximum(np.fmin(low, gap - half - np.where(flat, unseen * (span + gap), 0)), -span)
    high = np.minimum(np.fmax(high, gap + half + np.where(flat, unseen * (span - gap), 0)), span)
    low, high = np.where(np.isfinite(high - low), [low, high], np.nan)

    p = 2 * scipy.special.stdtr(freedom, -np.abs(gap) / np.maximum(se, 1e-9))
    # k clusters that differ cannot be stronger evidence than all k falling on one side.
    p = np.minimum(1, np.maximum(p, 2.0 ** (1 - differing)))
    counts = sums.table["n_clusters"].to_numpy()
    untestable = (np.minimum(counts[first], counts[second]) < bootstrap.FEWEST_CLUSTERS) | undefined
    spread = {"ci_low": scale * low, "ci_high": scale * high, "se": scale * se, "p": p}
    spread = {name: np.where(untestable, np.nan, values) for name, values in spread.items()}
    return pd.DataFrame({"difference": scale * gap, "degrees_of_freedom": freedom} | spread)


def turned(pairs: pd.DataFrame) -> pd.DataFrame:
    """The same differences as b minus a."""
    other = pairs.rename(columns={"model_a": "model_b", "model_b": "model_a", "ci_low": "ci_high", "ci_high": "ci_low"})
    return other.assign(**-other[["difference", "ci_low", "ci_high"]])[pairs.columns]


def holm(p: pd.Series) -> pd.Series:
    """Holm's adjusted p for one family of tests. A test that could not be made stays out of the family."""
    ordered = p.dropna().astype(float).sort_values(kind="stable")
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def merit(table: pd.DataFrame, column: str = "estimate") -> pd.Series:
    """A column of scores or of differences, with its sign turned where lower is better. Higher is then better."""
    return table[column] * np.where(table["lower_is_better"], -1, 1)


def significant_wins(pairs: pd.DataFrame) -> pd.DataFrame:
    """The `winner` and `loser` of each pair whose difference is significant after Holm's correction."""
    found = pairs[pairs["p_holm"] < LEVEL]
    a, b, a_wins = found["model_a"], found["model_b"], merit(found, "difference") > 0
    return found.assign(winner=a.where(a_wins, b), loser=b.where(a_wins, a))


def rank_intervals(models: pd.Series, pairs: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each model's best and worst rank: below all that are significantly better, and above all that are worse.

    The ranks come from the tests in `pairs`, so the two cannot disagree, and they hold for all models at once.
    """
    wins = significant_wins(pairs)
    won, lost = (models.map(wins[side].value_counts()).astype(float).fillna(0) for side in ("winner", "loser"))
    return 1 + lost, len(models) - won


def detectable(se: float) -> float:
    """The true difference that a two-sided test at 5% finds four times in five."""
    return float((scipy.special.ndtri(0.975) + scipy.special.ndtri(0.8)) * se)


def design_effect(by_cluster: Sums, by_item: Sums) -> np.ndarray:
    """(S,) the variance with clusters resampled, over the variance with items resampled."""
    clustered, independent = _variances(by_cluster), _variances(by_item)
    return np.divide(clustered, independent, out=np.full_like(clustered, np.nan), where=independent > 1e-15)


def _variances(sums: Sums) -> np.ndarray:
    if sums.functions:
        return bootstrap.variances(bootstrap.resample(sums, seed=0, n_boot=2000))
    return (sums.influence**2).sum(1)
