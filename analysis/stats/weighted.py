"""Statistics that are no ratio of sums. Each takes columns of N units and (N, B) weights, and gives (B,) values.

A weight says how often a unit counts. A statistic is NaN under weights that leave it undefined.
"""

import numpy as np
import scipy


def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of the values that are not NaN."""
    is_known = ~np.isnan(values)
    return ratio(np.where(is_known, values, 0) @ weights, is_known.astype(float) @ weights)


def ratio(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    """NaN where the denominator is not positive."""
    return numerators / np.where(denominators > 0, denominators, np.nan)


def pearson(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's correlation. It is undefined where either column is constant."""
    x, y = x - np.median(x), y - np.median(y)  # Large values would swamp their spread in the squares.
    mean_x, mean_y, xx, yy, xy = ratio(np.array([x, y, x * x, y * y, x * y]) @ weights, weights.sum(0))
    variance_x, variance_y = xx - mean_x**2, yy - mean_y**2
    both_vary = (variance_x > 1e-12 * xx) & (variance_y > 1e-12 * yy)
    return _correlation(xy - mean_x * mean_y, variance_x * variance_y * both_vary)


def spearman(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Spearman's correlation, with the ranks taken anew under each set of weights. Ties share their mean rank."""
    (ranks_x, spread_x), (ranks_y, spread_y) = _centred_ranks(x, weights), _centred_ranks(y, weights)
    return _correlation(np.einsum("nb,nb,nb->b", weights, ranks_x, ranks_y), spread_x * spread_y)


def _centred_ranks(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, B) each unit's rank less the mean rank, and (B,) the weighted sum of their squares."""
    place = np.unique(values, return_inverse=True)[1]
    ties = scipy.sparse.csr_array((np.ones(len(values)), (place, np.arange(len(values))))) @ weights
    ranks = ties.cumsum(0)
    ranks -= (ties + ranks[-1]) / 2
    return ranks[place], np.einsum("kb,kb,kb->b", ties, ranks, ranks)


def _correlation(covariance: np.ndarray, product_of_variances: np.ndarray) -> np.ndarray:
    return ratio(covariance, np.sqrt(np.abs(product_of_variances))).clip(-1, 1)


def prediction_powered(model: np.ndarray, people: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of units that people would label 1, from a model's labels on all and theirs on a random sample.

    It is the model's mean, plus people's mean difference from it on the sample. A label that was not given is NaN. Its
    Metric needs `from_sample=True`, and as `n` a column that marks the sample.
    """
    return (mean(model, weights) + mean(people - model, weights)).clip(0, 1)
