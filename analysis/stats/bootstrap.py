"""The cluster bootstrap: one matrix of resampling weights times one matrix of sums."""

from functools import lru_cache

import numpy as np
import pandas as pd
import scipy

from analysis.core.threads import products_side_by_side, side_by_side
from analysis.stats.sums import ENOUGH_CLUSTERS, Sums, effective_count

FEWEST_CLUSTERS = 3  # Below this there is no interval.
ENOUGH_EVENTS = 5  # With fewer right, or fewer wrong, answers than this, percentile intervals are too short.
RARE = 0.2  # An outcome under this share must itself be spread over ENOUGH_CLUSTERS.
_UNSEEN_CLUSTER = 0.1  # See `_effective_size`. tests/speed/calibration.py measures the coverage that it gives.
_CHUNK_CELLS = 400_000  # These stay in the processor's cache.
_ROWS_AT_ONCE = 32  # Of draws, for one thread to sort.
_SAMPLE = 512  # Draws. NumPy sorts up to this many without dividing them, which is slow on some processors.
_SPARSE = 0.2  # With fewer of its cells filled, a matrix is multiplied faster as a sparse one.


@lru_cache(maxsize=3)
def resampling_weights(n_clusters: int, n_boot: int, seed: int) -> np.ndarray:
    """(B, C) how often each cluster is drawn in each resample. Every breakdown of a table shares them."""
    rng = np.random.default_rng(seed)
    weights = np.empty((n_boot, n_clusters), np.uint8, order="F")  # A product reads a cluster's counts together.
    step = max(1, 50_000 // n_clusters)  # Counting is several times as fast while it stays in the processor's cache.
    for start in range(0, n_boot, step):
        block = weights[start : start + step]
        picks = rng.integers(n_clusters, size=block.shape, dtype=np.int32)
        picks += np.arange(len(block), dtype=np.int32)[:, None] * n_clusters
        block[:] = np.bincount(picks.ravel(), minlength=block.size).reshape(block.shape)
    weights.flags.writeable = False
    return weights


def resample(sums: Sums, seed: int, n_boot: int) -> np.ndarray:
    """(S, B) every statistic in every resample. All share the resamples, so their differences are paired."""
    if sums.table.empty:
        return np.empty((0, n_boot), np.float32)
    matrix, places = _distinct_rows([*sums.numerators, *sums.denominators])
    weights = resampling_weights(matrix.shape[1], n_boot, seed)
    draws = np.empty((len(sums.table), n_boot), np.float32)
    # Counts add up exactly in any order, so the two ways give the same draws.
    is_sparse = matrix.nnz < _SPARSE * np.prod(matrix.shape) and np.array_equal(matrix.data, matrix.data.round())
    # A sparse product reads the weights only once, so fewer of them need stay in the cache.
    step = max(16, _CHUNK_CELLS // max(len(places), matrix.shape[1] // (4 if is_sparse else 1)))
    terms = matrix if is_sparse else matrix.toarray()

    def fill(start: int) -> None:
        totals = terms @ weights[start : start + step].T.astype(np.float32)
        draws[:, start : start + step] = sums.combine(*np.split(totals[places], 2))

    products_side_by_side(fill, range(0, n_boot, step))
    return draws


def _distinct_rows(rows: list[np.ndarray]) -> tuple["scipy.sparse.csr_array", np.ndarray]:
    """Each distinct row once, and the place of every row among those. Models share their denominators."""
    seen: dict[bytes, int] = {}
    values: list[np.ndarray] = []
    columns, places = [], []
    for row in rows:
        filled = np.flatnonzero(row != 0)
        held = row[filled].astype(np.float32)
        places.append(seen.setdefault(filled.tobytes() + held.tobytes(), len(seen)))
        if len(seen) > len(values):
            values.append(held)
            columns.append(filled)
    ends = np.cumsum([0, *map(len, columns)])
    matrix = scipy.sparse.csr_array((np.concatenate(values), np.concatenate(columns), ends), (len(seen), len(rows[0])))
    return matrix, np.array(places)


def summarise(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(S, B) draws to their 2.5th and 97.5th percentiles and variance. Draws that lack the group are passed over."""
    low, high, variance = np.hstack(side_by_side(_summary, np.array_split(draws, 1 + len(draws) // _ROWS_AT_ONCE)))
    return low, high, variance


def _summary(draws: np.ndarray) -> np.ndarray:
    ordered = np.sort(draws, axis=1)
    count = _defined(ordered)
    low, median, high = (_between(ordered, q * (count - 1)) for q in (0.025, 0.5, 0.975))
    ordered -= median.astype(ordered.dtype)[:, None]
    ordered[np.isnan(ordered)] = 0
    variance = np.einsum("sb,sb->s", ordered, ordered) / count - (ordered.sum(1) / count) ** 2
    return np.array([low, high, np.maximum(variance, 0)])


def percentiles(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The percentiles of `summarise` alone, exactly. Only a row's tails are sorted, which is several times as fast.

    The first draws show where the tails begin. The few rows in which they mislead are sorted whole.
    """
    sample = np.sort(draws[:, :_SAMPLE], axis=1)
    twentieth = sample.shape[1] // 20
    floor, ceiling = sample[:, [twentieth]], sample[:, [-1 - twentieth]]
    tails, n_middle = _gathered(draws, ~((draws >= floor) & (draws <= ceiling)))
    tails.sort(axis=1)
    n_low, n_high = np.count_nonzero(tails < floor, axis=1), np.count_nonzero(tails > ceiling, axis=1)
    last = n_low + n_middle + n_high - 1
    are_long = np.minimum(n_low, n_high) > 0.025 * last + 2
    low = _between(tails, np.where(are_long, 0.025 * last, 0))
    high = _between(tails, np.where(are_long, 0.975 * last - n_middle, 0))
    if not are_long.all():
        low[~are_long], high[~are_long], _ = _summary(draws[~are_long])
    return low, high


def _gathered(draws: np.ndarray, is_kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's kept draws, filled up with NaN; and (S,) how many of its draws are not kept."""
    places = np.flatnonzero(is_kept)
    counts = np.diff(np.searchsorted(places, np.arange(len(draws) + 1) * draws.shape[1]))
    kept = np.full((len(draws), max(counts.max(), 1)), np.nan, draws.dtype)
    kept[np.arange(kept.shape[1]) < counts[:, None]] = draws.take(places)
    return kept, draws.shape[1] - counts


def _defined(ordered: np.ndarray) -> np.ndarray:
    """(S,) how many draws of each sorted row are numbers, and at least one. NaN is sorted last."""
    count, has_gaps = np.full(len(ordered), ordered.shape[1]), np.isnan(ordered[:, -1])
    count[has_gaps] = np.maximum(np.count_nonzero(~np.isnan(ordered[has_gaps]), axis=1), 1)
    return count


def _between(ordered: np.ndarray, place: np.ndarray) -> np.ndarray:
    """(S,) each sorted row's value at its place, which may lie between two."""
    rows = np.arange(len(ordered))
    below, above = ordered[rows, np.floor(place).astype(int)], ordered[rows, np.ceil(place).astype(int)]
    return below + (above - below) * (place % 1)


def small_sample(variance: np.ndarray, effective_clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(S,) the variance without the bootstrap's (G - 1) / G shrinkage, and Student's degrees of freedom."""
    freedom = np.maximum(effective_clusters - 1, 1)
    return variance * (freedom + 1) / freedom, freedom


def intervals(sums: Sums, draws: np.ndarray) -> pd.DataFrame:
    """`sums.table` with estimate, ci_low and ci_high in percent, and the interval's method.

    `draws` is (S, B), from `resample`. The method is `percentile` where the data can carry it. Otherwise it is
    `wilson`: the percentile interval, widened to hold Wilson's at the effective sample size with Student's t (Korn and
    Graubard's adjustment). With under three clusters it is `none`.
    """
    p, clusters = sums.estimates(), sums.effective_clusters
    low, high, variance = summarise(draws)
    flat = ~(high - low > 1e-6)
    thin = flat | _is_thin(sums, p)
    if sums.macro.any():  # A resample drops a small stratum or keeps its mean, and so understates its variance.
        variance = np.where(sums.macro, np.maximum(variance, (sums.influence**2).sum(1)), variance)

    variance, freedom = small_sample(variance, clusters)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Where all clusters agree, nothing shows that their questions are independent: each counts once.
        size = np.minimum(sums.independent_n(), np.where(flat, clusters, _effective_size(p, variance, clusters)))
        k = scipy.special.stdtrit(freedom, 0.975) ** 2 / size
        centre, half = (p + k / 2) / (1 + k), np.sqrt(k * p * (1 - p) + k**2 / 4) / (1 + k)
    low, high = np.where(thin, np.fmin(low, centre - half), low), np.where(thin, np.fmax(high, centre + half), high)

    no_interval = (sums.table["n_clusters"].to_numpy() < FEWEST_CLUSTERS) | np.isnan(p)
    return sums.table.assign(
        estimate=100 * p,
        ci_low=np.where(no_interval, np.nan, 100 * np.clip(low, 0, p)),
        ci_high=np.where(no_interval, np.nan, 100 * np.clip(high, p, 1)),
        method=np.select([no_interval, thin], ["none", "wilson"], "percentile"),
    )


def _is_thin(sums: Sums, p: np.ndarray) -> np.ndarray:
    """(S,) whether there are too few clusters, too few answers of one kind, or too few clusters that hold those."""
    rarer = np.minimum(p, 1 - p)
    smallest_term = np.minimum.reduceat(sums.denominator_totals, sums.starts)
    few_answers = np.minimum(rarer * sums.independent_n(), smallest_term) < ENOUGH_EVENTS
    right = sums.shares
    holders = effective_count(np.where(p[:, None] > 0.5, sums.cluster_weights() - right, right))
    return (sums.effective_clusters < ENOUGH_CLUSTERS) | few_answers | ((rarer < RARE) & (holders < ENOUGH_CLUSTERS))


def _effective_size(p: np.ndarray, variance: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """(S,) the number of independent answers that would have this variance.

    Rare errors come in clumps, and a sample that missed the clumps looks both too good and too steady. So near 0 and 1,
    a tenth of a cluster that goes wholly the other way is added to both sides of the ratio. At one half, none is.
    """
    unseen = _UNSEEN_CLUSTER * (1 - 2 * p) ** 2 / clusters
    return (p * (1 - p) + unseen) / (variance + unseen / clusters)
