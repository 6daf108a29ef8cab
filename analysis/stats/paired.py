"""Differences between statistics that share their resamples: tests, ranks and power."""

import gc
from collections.abc import Sequence
from unittest.mock import patch

import numpy as np
import pandas as pd
import scipy

from analysis.core.threads import side_by_side
from analysis.stats.bootstrap import FEWEST_CLUSTERS, percentiles, small_sample
from analysis.stats.sums import ENOUGH_CLUSTERS, Sums

LEVEL = 0.05
_PAIRS_AT_ONCE = 64  # Each takes a row of B draws. More rows leave the processor's cache, and fewer wait for Python.


def differences(sums: Sums, draws: np.ndarray, a: Sequence[int], b: Sequence[int]) -> pd.DataFrame:
    """Statistics `a` minus statistics `b` (rows of `sums.table`): difference, ci_low, ci_high, se in points, and p.

    `draws` is (S, B), from `bootstrap.resample`. The result has a row for each entry of `a` and `b`.

    The interval is the percentile one, widened to Student's for a macro mean and where clusters are few. p is
    Student's, from the cluster-robust standard error: it has no floor at 1 / n_boot for Holm's correction to run into,
    and no seed moves it.
    """
    first, second = np.asarray(a, int), np.asarray(b, int)
    estimates, shares, influence = sums.estimates(), sums.shares, sums.influence
    gap = estimates[first] - estimates[second]
    low, high, variance, differing = np.zeros((4, len(gap)))
    is_held = (influence != 0) | (shares != 0)

    def in_group(pairs: np.ndarray) -> None:
        rows, places = np.unique([first[pairs], second[pairs]], return_inverse=True)
        held = np.ix_(rows, np.flatnonzero(is_held[rows].any(0)))  # A small group is in few of the clusters.
        drawn, pulls, parts = draws[rows], influence[held], shares[held]
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            part, (x, y) = (
                pairs[start : start + _PAIRS_AT_ONCE],
                places.reshape(2, -1)[:, start : start + _PAIRS_AT_ONCE],
            )
            gaps = drawn[x]
            gaps -= drawn[y]
            low[part], high[part] = percentiles(gaps)
            variance[part] = ((pulls[x] - pulls[y]) ** 2).sum(1)
            differing[part] = np.count_nonzero(np.abs(parts[x] - parts[y]) > 1e-12, axis=1)

    groups = sums.table.groupby(["metric", "group"]).ngroup().to_numpy()[first]
    side_by_side(in_group, [np.flatnonzero(groups == group) for group in np.unique(groups)])

    clusters = np.minimum(sums.effective_clusters[first], sums.effective_clusters[second])
    variance, freedom = small_sample(variance, clusters)
    se, flat = np.sqrt(variance), ~(high - low > 1e-6)
    thin = sums.macro[first] | (clusters < ENOUGH_CLUSTERS) | (differing < ENOUGH_CLUSTERS)
    half = np.where(thin, scipy.special.stdtrit(freedom, 0.975) * se, 0)
    # With no spread among G clusters, this share of all clusters could still go the other way unseen.
    unseen = np.where(flat, 1 - 0.025 ** (1 / np.maximum(clusters, 1)), 0)
    low = np.fmin(low, gap - half - unseen * (1 + gap))
    high = np.fmax(high, gap + half + unseen * (1 - gap))

    p = 2 * scipy.special.stdtr(freedom, -np.abs(gap) / np.maximum(se, 1e-9))
    # k clusters that differ cannot be stronger evidence than all k falling on one side.
    p = np.minimum(1, np.maximum(p, 2.0 ** (1 - differing)))
    counts = sums.table["n_clusters"].to_numpy()
    untestable = (np.minimum(counts[first], counts[second]) < FEWEST_CLUSTERS) | np.isnan(gap)
    spread = {"ci_low": 100 * np.maximum(low, -1), "ci_high": 100 * np.minimum(high, 1), "se": 100 * se, "p": p}
    spread = {name: np.where(untestable, np.nan, values) for name, values in spread.items()}
    return pd.DataFrame({"difference": 100 * gap} | spread)


def holm(p: pd.Series) -> pd.Series:
    """Holm's adjusted p for one family of tests. A test that could not be made stays out of the family."""
    from statsmodels.stats.multitest import multipletests

    made = p.dropna()
    with patch.object(gc, "collect"):  # statsmodels would have the collector walk every run in memory, in each call.
        adjusted = multipletests(made, method="holm")[1] if len(made) else []
    return pd.Series(adjusted, made.index, float).reindex(p.index)


def sure_wins(pairs: pd.DataFrame) -> pd.DataFrame:
    """The `winner` and `loser` of each pair that is told apart after Holm's correction."""
    sure = pairs[pairs["p_holm"] < LEVEL]
    a, b, a_wins = sure["model_a"], sure["model_b"], sure["difference"] > 0
    return pd.DataFrame({"winner": a.where(a_wins, b), "loser": b.where(a_wins, a)})


def rank_intervals(models: pd.Series, pairs: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each model's best and worst rank: below all that surely beat it, and above all that it surely beats.

    The ranks come from the tests in `pairs`, so the two cannot disagree, and they hold for all models at once.
    """
    wins = sure_wins(pairs)
    won, lost = (models.map(wins[side].value_counts()).fillna(0) for side in ("winner", "loser"))
    return 1 + lost, len(models) - won


def detectable(se: float) -> float:
    """The true difference that a two-sided test at 5% finds four times in five."""
    return float((scipy.special.ndtri(0.975) + scipy.special.ndtri(0.8)) * se)


def design_effect(by_cluster: Sums, by_item: Sums) -> np.ndarray:
    """(S,) the variance with clusters resampled, over the variance with items resampled."""
    clustered, independent = ((sums.influence**2).sum(1) for sums in (by_cluster, by_item))
    return np.divide(clustered, independent, out=np.full_like(clustered, np.nan), where=independent > 1e-15)
