"""Whether a slice of the units has more errors than the rest."""

import numpy as np
import scipy

from analysis.stats.sums import Groups


def excess_p(errors: np.ndarray, clusters: np.ndarray, groups: Groups) -> np.ndarray:
    """(G,) one-sided p that each group's error rate is no higher than that of the other units.

    `errors` is (N,) zeros and ones, and `clusters` (N,) numbers from 0. A search picks the slices that look most
    uniform, whose own spread would then be too small. So the variance is the larger of two, both taken as if the slice
    were like the rest: the cluster-robust one, and that which the correlation within all clusters implies.
    """
    n_units, shape = len(errors), (len(groups.table), clusters.max() + 1)
    residuals = errors - errors.mean()
    places = (groups.codes, clusters[groups.rows])
    inside = scipy.sparse.coo_array((np.ones(len(groups.rows)), places), shape).toarray()  # (G, C) units
    inside_sums = scipy.sparse.coo_array((residuals[groups.rows], places), shape).toarray()
    sizes, sums = np.bincount(clusters), np.bincount(clusters, residuals)
    part = inside.sum(1, keepdims=True) / n_units
    contributions = inside_sums - part * sums

    spread = residuals.var()
    covariance = max(0, ((sums**2).sum() - n_units * spread) / max((sizes * (sizes - 1)).sum(), 1))
    squares = (n_units * part * (1 - part))[:, 0]
    implied = spread * squares + covariance * (((inside - part * sizes) ** 2).sum(1) - squares)
    variance = np.maximum(np.maximum((contributions**2).sum(1), implied), 1e-12)
    freedom = np.maximum((inside > 0).sum(1) - 1, 1)
    return scipy.special.stdtr(freedom, -contributions.sum(1) / np.sqrt(variance))
