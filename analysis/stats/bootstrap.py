"""The cluster bootstrap: one matrix of resampling weights times one matrix of sums."""

import warnings
from functools import lru_cache

import numpy as np
import pandas as pd
import scipy

from analysis.stats.sums import ENOUGH_CLUSTERS, Sums, effective_count

FEWEST_CLUSTERS = 3  # Below this there is no interval.
ENOUGH_EVENTS = 5  # With fewer right, or fewer wrong, answers than this, percentile intervals are too short.
RARE = 0.2  # An outcome under this share must itself be spread over ENOUGH_CLUSTERS.
_UNSEEN_CLUSTER = 0.1  # See `_effective_size`. tests/speed/calibration.py measures the coverage that it gives.
_RESAMPLES_AT_ONCE = 250  # A macro mean has thousands of terms, whose totals in all resamples would fill the memory.


@lru_cache(maxsize=3)
def resampling_weights(n_clusters: int, n_boot: int, seed: int) -> np.ndarray:
    """(C, B) how often each cluster is drawn in each resample. Every breakdown of a table shares them."""
    rng = np.random.default_rng(seed)
    weights = np.empty((n_clusters, n_boot), np.uint8)
    for resample in weights.T:
        resample[:] = np.bincount(rng.integers(n_clusters, size=n_clusters, dtype=np.int32), minlength=n_clusters)
    weights.flags.writeable = False
    return weights


def resample(sums: Sums, seed: int, n_boot: int) -> np.ndarray:
    """(S, B) every statistic in every resample. All share the resamples, so their differences are paired."""
    if sums.table.empty:
        return np.empty((0, n_boot), np.float32)
    weights = resampling_weights(sums.numerators.shape[1], n_boot, seed)
    parts = (part.astype(np.float32) for part in np.array_split(weights, 1 + n_boot // _RESAMPLES_AT_ONCE, axis=1))
    return np.hstack([sums.under(part) for part in parts])


def percentiles(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(S, B) draws to their 2.5th and 97.5th percentiles. Draws that lack the group are passed over."""
    ordered, rows = np.sort(draws, axis=1), np.arange(len(draws))  # NaN is sorted last.
    places = np.outer([0.025, 0.975], np.maximum(np.count_nonzero(~np.isnan(draws), axis=1) - 1, 0))
    below, above = ordered[rows, np.floor(places).astype(int)], ordered[rows, np.ceil(places).astype(int)]
    low, high = below + (above - below) * (places % 1)
    return low, high


def variances(draws: np.ndarray) -> np.ndarray:
    """(S, B) draws to (S,). Draws that lack the group are passed over."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A group may be in no draw at all.
        return np.nanvar(draws, axis=1).astype(float)


def is_often_undefined(draws: np.ndarray) -> np.ndarray:
    """(S,) whether so many draws are NaN that the others would understate a function's spread."""
    return np.isnan(draws).mean(1) > 0.05


def small_sample(variance: np.ndarray, effective_clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(S,) the variance without the bootstrap's (G - 1) / G shrinkage, and Student's degrees of freedom."""
    freedom = np.maximum(effective_clusters - 1, 1)
    return variance * (freedom + 1) / freedom, freedom


def intervals(sums: Sums, draws: np.ndarray) -> pd.DataFrame:
    """`sums.table` with estimate, ci_low, ci_high and se in each metric's unit, and the interval's method.

    `draws` is (S, B), from `resample`. The method is `percentile` where the data can carry it. Otherwise that interval
    is widened: for a share to hold Wilson's (`wilson`), and for any other metric Student's (`student`). It is `none`
    with under three clusters, where a metric that is no share has the same value in all of them, and where a function
    is undefined in many resamples.
    """
    estimates, is_share = sums.estimates(), sums.is_share & ~sums.is_function
    (low, high), variance = percentiles(draws), variances(draws) + sums.unseen_variance
    from_sample = sums.unseen_variance > 0
    flat = ~(high - low > 1e-6) & ~from_sample
    if sums.macro.any():  # A resample drops a small stratum or keeps its mean, and so understates its variance.
        variance = np.where(sums.macro, np.maximum(variance, (sums.influence**2).sum(1)), variance)
    variance, freedom = small_sample(variance, sums.effective_clusters)
    t = scipy.special.stdtrit(freedom, 0.975)

    wilson = _wilson(sums, np.clip(estimates, 0, 1), variance, t, flat)
    centre, half = np.where(is_share, wilson, [estimates, t * np.sqrt(variance)])
    thin = (sums.effective_clusters < ENOUGH_CLUSTERS) | np.where(
        is_share, flat | _is_rare(sums, estimates), sums.macro | from_sample
    )
    low, high = np.where(thin, np.fmin(low, centre - half), low), np.where(thin, np.fmax(high, centre + half), high)

    no_interval = (sums.table["n_clusters"].to_numpy() < FEWEST_CLUSTERS) | np.isnan(estimates) | (flat & ~is_share)
    no_interval |= sums.is_function & is_often_undefined(draws)
    return sums.table.assign(
        estimate=sums.scale * estimates,
        ci_low=np.where(no_interval, np.nan, sums.scale * np.clip(low, sums.bounds[:, 0], estimates)),
        ci_high=np.where(no_interval, np.nan, sums.scale * np.clip(high, estimates, sums.bounds[:, 1])),
        method=np.select([no_interval, thin & is_share, thin], ["none", "wilson", "student"], "percentile"),
        se=sums.scale * np.sqrt(variance),
        degrees_of_freedom=freedom,
    )


def _wilson(sums: Sums, p: np.ndarray, variance: np.ndarray, t: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """(2, S) the centre and the half width, at the effective sample size and with Student's t (Korn and Graubard)."""
    clusters = sums.effective_clusters
    with np.errstate(divide="ignore", invalid="ignore"):
        # Where all clusters agree, nothing shows that their questions are independent: each counts once.
        k = t**2 / np.minimum(sums.independent_n(), np.where(flat, clusters, _effective_size(p, variance, clusters)))
        return np.array([p + k / 2, np.sqrt(k * p * (1 - p) + k**2 / 4)]) / (1 + k)


def _is_rare(sums: Sums, p: np.ndarray) -> np.ndarray:
    """(S,) whether a share has too few answers of one kind, or too few clusters that hold those."""
    rarer = np.minimum(p, 1 - p)
    smallest_term = np.minimum.reduceat(sums.denominator_totals, sums.starts)
    few_answers = np.minimum(rarer * sums.independent_n(), smallest_term) < ENOUGH_EVENTS
    right = sums.shares
    holders = effective_count(np.where(p[:, None] > 0.5, sums.cluster_weights() - right, right))
    return few_answers | ((rarer < RARE) & (holders < ENOUGH_CLUSTERS))


def _effective_size(p: np.ndarray, variance: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """(S,) the number of independent answers that would have this variance.

    Rare errors come in clumps, and a sample that missed the clumps looks both too good and too steady. So near 0 and 1,
    a tenth of a cluster that goes wholly the other way is added to both sides of the ratio. At one half, none is.
    """
    unseen = _UNSEEN_CLUSTER * (1 - 2 * p) ** 2 / clusters
    return (p * (1 - p) + unseen) / (variance + unseen / clusters)
