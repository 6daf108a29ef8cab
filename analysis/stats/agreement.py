"""Cohen's kappa, with an interval from resampling clusters."""

import numpy as np
import pandas as pd
import scipy

from analysis.stats.bootstrap import percentiles, resampling_weights, small_sample, variances

_FEWEST_CLUSTERS = 10


def kappa(first: pd.Series, second: pd.Series, clusters: pd.Series, seed: int, n_boot: int) -> dict[str, float]:
    """`kappa`, `ci_low` and `ci_high` for two people's categories of the same items.

    Kappa is undefined where both use one and the same category only. There is no interval on under ten clusters, or
    where every resample gives the same value.
    """
    categories = sorted({*first, *second})
    picks = [person.to_numpy()[:, None] == np.array(categories, object) for person in (first, second)]
    counts = np.column_stack([np.ones(len(first)), first.to_numpy() == second.to_numpy(), *picks])
    by_cluster = pd.DataFrame(counts).groupby(clusters.to_numpy()).sum().to_numpy()
    estimate = _kappas(by_cluster.sum(0, keepdims=True))[0]
    draws = _kappas(resampling_weights(len(by_cluster), n_boot, seed).T @ by_cluster)
    ((low,), (high,)), variance = percentiles(draws[None]), variances(draws[None])
    if len(by_cluster) < _FEWEST_CLUSTERS or not high - low > 1e-9:
        return {"kappa": estimate, "ci_low": np.nan, "ci_high": np.nan}
    (variance,), (freedom,) = small_sample(variance, np.array([len(by_cluster)]))
    # Percentiles alone are too narrow on few clusters.
    half = scipy.special.stdtrit(freedom, 0.975) * np.sqrt(variance)
    low, high = min(low, estimate - half), max(high, estimate + half)
    return {"kappa": estimate, "ci_low": max(low, -1), "ci_high": min(high, 1)}


def _kappas(totals: np.ndarray) -> np.ndarray:
    """(B, 2 + 2K) to (B,). The columns: items, agreements, and each person's count of each of K categories."""
    shares = totals[:, 1:] / totals[:, :1]
    first, second = np.split(shares[:, 1:], 2, axis=1)
    by_chance = (first * second).sum(1)
    undefined = np.full(len(totals), np.nan)
    return np.divide(shares[:, 0] - by_chance, 1 - by_chance, out=undefined, where=by_chance < 1 - 1e-12)
