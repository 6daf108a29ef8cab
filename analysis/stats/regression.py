"""An interval by cluster for one term of a linear model, such as the gap between two groups."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from analysis.stats.bootstrap import FEWEST_CLUSTERS
from analysis.stats.sums import effective_count


def effect(fit: Any, term: str, clusters: pd.Series) -> dict[str, float]:
    """A term of a statsmodels OLS fit of scores: n, n_clusters, then difference, ci_low and ci_high in points, and p.

    The usual cluster-robust error is far too small where few clusters carry a term. So the term must pass two tests:
    the jackknife's, whose degrees of freedom count only those clusters, and one that pools the noise of all. The
    interval is the wider one. n counts the rows that inform the term, and what the data cannot support is NaN.
    """
    model = fit.model
    rows = clusters.loc[model.data.row_labels]  # Without those that the formula dropped.
    design, y, column, cluster = model.exog, model.endog, model.exog_names.index(term), pd.factorize(rows)[0]
    # What the other terms leave of the term and of the scores. The coefficient is the slope between the two.
    others, both = np.delete(design, column, axis=1), np.column_stack([design[:, column], y])
    x_left, y_left = (both - others @ np.linalg.lstsq(others, both)[0]).T
    informs = np.abs(x_left) > 1e-9
    result = {"n": int(informs.sum()), "n_clusters": len(set(cluster[informs]))}
    untested = dict.fromkeys(("ci_low", "ci_high", "p"), np.nan)
    if not informs.any():
        return result | {"difference": np.nan} | untested

    weights = x_left / (x_left @ x_left)
    difference = weights @ y_left
    if min(len(set(cluster[side])) for side in (x_left > 1e-9, x_left < -1e-9)) < FEWEST_CLUSTERS:
        return result | {"difference": 100 * difference} | untested

    residuals = y_left - difference * x_left
    expected = _pooled_variances(weights[informs], residuals[informs], pd.factorize(cluster[informs])[0])
    left_out = _without_each(design, y, cluster)[np.unique(cluster[informs]), column]
    errors = np.sqrt([(len(left_out) - 1) * left_out.var(), expected.sum()])
    if errors.max() < 1e-7:
        return result | {"difference": 100 * difference} | untested
    freedom = np.maximum([effective_count(expected) - 1, len(expected) - 2], 1)
    half = (scipy.special.stdtrit(freedom, 0.975) * errors).max()
    return result | {
        "difference": 100 * difference,
        "ci_low": 100 * max(difference - half, -1),
        "ci_high": 100 * min(difference + half, 1),
        "p": (2 * scipy.special.stdtr(freedom, -abs(difference) / np.maximum(errors, 1e-9))).max(),
    }


def _pooled_variances(weights: np.ndarray, residuals: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """(C,) what each cluster adds to the gap's variance if all clusters are equally noisy.

    Three clusters can agree by luck. This judges their noise from all the others as well.
    """
    sizes = np.bincount(cluster)
    total = np.mean(residuals**2)
    products = (np.bincount(cluster, residuals) ** 2).sum() - (residuals**2).sum()
    shared = np.clip(products / max((sizes * (sizes - 1)).sum(), 1), 0, total)  # Of two answers in one cluster.
    return (total - shared) * np.bincount(cluster, weights**2) + shared * np.bincount(cluster, weights) ** 2


def _without_each(design: np.ndarray, y: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """(C, K) the coefficients when each cluster in turn is left out."""
    both = np.column_stack([design, y])
    products = np.stack([[np.bincount(cluster, a * b) for b in both.T] for a in design.T]).transpose(2, 0, 1)
    rest = products.sum(0) - products
    # A term that only the cluster had, such as its own activity, would make the equations singular.
    gram = rest[..., :-1] + 1e-10 * np.eye(design.shape[1])
    return np.linalg.solve(gram, rest[..., -1:])[..., 0]
