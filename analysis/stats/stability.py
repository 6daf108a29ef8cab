"""Whether a ranking of models survives a change of the source videos that it is made on."""

import numpy as np
import pandas as pd
import scipy

from analysis.stats.sums import Sums

SHARES = (3 / 4, 1 / 2, 1 / 4, 1 / 8)  # Of the videos, in a subsample. Of 64 they are ActionLens's 48, 32, 16 and 8.
LEAVE_ONE_OUT, EQUAL_WEIGHTS, SUBSAMPLE = "leave one out", "equal weights", "subsample"
_DRAWS_AT_ONCE = 250


def stability(sums: Sums, sizes: np.ndarray, seed: int, n_draws: int) -> pd.DataFrame:
    """A row for each check of the ranking of `sums`'s statistics, one a model. `sizes` (C,) counts a cluster's items.

    `videos` is how many a trial keeps. `rho` and `rho_low` are the mean and the 2.5th percentile (for leaving one out,
    the least) of Spearman's correlation with the whole ranking. `leader_kept` and `order_kept` are percentages of the
    trials, and `largest_change` is the most by which any score moves, in the metric's unit.
    """
    merit = sums.scale[0] * (-1 if sums.table["lower_is_better"].iloc[0] else 1)
    count, whole = len(sizes), merit * sums.estimates()
    scores = {
        (LEAVE_ONE_OUT, count - 1): _left_out(sums, seed, n_draws),
        (EQUAL_WEIGHTS, count): sums.under(1 / sizes[:, None]),
    }
    kept = sorted({round(share * count) for share in SHARES} - {0, 1, count - 1, count}, reverse=True)
    scores |= {(SUBSAMPLE, n): found for n, found in zip(kept, _subsampled(sums, kept, seed, n_draws), strict=True)}
    rows = []
    for (check, videos), found in scores.items():
        trials = merit * found
        trials = trials[:, ~np.isnan(trials).any(0)]  # A few videos may hold nothing that a metric counts.
        if trials.size:
            rows.append({"check": check, "videos": videos} | _summary(whole, trials, 2.5 if check == SUBSAMPLE else 0))
    return pd.DataFrame(rows)


def _left_out(sums: Sums, seed: int, n_draws: int) -> np.ndarray:
    """(S, C) the statistics without each cluster. A function is worked out anew, for at most `n_draws` of them."""
    if not sums.functions:
        return sums.combine(*(terms.sum(1, keepdims=True) - terms for terms in (sums.numerators, sums.denominators)))
    clusters = np.arange(sums.numerators.shape[1])
    left_out = np.random.default_rng(seed).permutation(clusters)[:n_draws]
    parts = np.array_split(left_out, 1 + len(left_out) // _DRAWS_AT_ONCE)
    return np.hstack([sums.under((clusters[:, None] != part).astype(float)) for part in parts])


def _subsampled(sums: Sums, sizes: list[int], seed: int, n_draws: int) -> list[np.ndarray]:
    """For each size, (S, B) the statistics on that many clusters, drawn without replacement."""
    rng, count = np.random.default_rng(seed), sums.numerators.shape[1]
    scores: list[list[np.ndarray]] = [[] for _ in sizes]
    for start in range(0, n_draws, _DRAWS_AT_ONCE):
        places = rng.permuted(np.tile(np.arange(count), (min(_DRAWS_AT_ONCE, n_draws - start), 1)), axis=1)
        for of_size, size in zip(scores, sizes, strict=True):
            of_size.append(sums.under((places < size).astype(float).T))
    return [np.hstack(of_size) for of_size in scores]


def _summary(whole: np.ndarray, trials: np.ndarray, percentile: float) -> dict[str, float]:
    """`whole` is (S,), and `trials` (S, B). A leader that only draws level with another model is not kept."""
    ranks, trial_ranks = scipy.stats.rankdata(whole.round(9)), scipy.stats.rankdata(trials.round(9), axis=0)
    centred, trials_centred = ranks - ranks.mean(), trial_ranks - ranks.mean()
    spread = np.sqrt((centred**2).sum() * (trials_centred**2).sum(0))
    rho = np.divide(centred @ trials_centred, spread, out=np.zeros_like(spread), where=spread > 0)
    leads = ranks == ranks.max()
    return {
        "trials": trials.shape[1],
        "rho": rho.mean(),
        "rho_low": np.percentile(rho, percentile),
        "leader_kept": 100 * np.mean(trial_ranks[leads].max(0) > trial_ranks[~leads].max(0, initial=0)),
        "order_kept": 100 * np.mean((trial_ranks == ranks[:, None]).all(0)),
        "largest_change": np.abs(trials - whole[:, None]).max(),
    }
