"""The search for the slices of a benchmark on which a model does worst."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from analysis.benchmarks.base import PREFIX
from analysis.parameters import ReportParameters
from analysis.results.errors.automatic import UNIT_COLUMNS
from analysis.stats import bootstrap
from analysis.stats.paired import holm
from analysis.stats.sums import Groups, cluster_index, share, tally

FEWEST_UNITS, FEWEST_CLUSTERS = 10, 5
_KEPT = 5
_COLUMNS = ["model", "task", "slice", "n", "n_clusters", "estimate", "ci_low", "ci_high", "method", "metric"]
_COLUMNS += ["elsewhere", "p", "p_holm", "searched"]


def worst(units: pd.DataFrame, given: ReportParameters) -> pd.DataFrame:
    """The five most significant slices of each model and task. `elsewhere` is the other units' error rate.

    Holm's correction is over all that were `searched` for a model, in all of its tasks.
    """
    parts = []
    for _, held in units.groupby("model", sort=False):
        tasks = {task: rows.reset_index(drop=True) for task, rows in held.groupby("task", sort=False)}
        if not (searched := [found for rows in tasks.values() for found in _searched(rows)]):
            continue
        table = pd.DataFrame(searched).assign(searched=len(searched))
        table = table.assign(p_holm=holm(table["p"]))
        table = table[table["rate"] > table["elsewhere"]].sort_values(["p", "rate"], ascending=[True, False])
        for task, rows in tasks.items():
            if len(first := table[table["task"] == task].head(_KEPT).reset_index(drop=True)):
                parts.append(first.join(_error_rates(rows, first["members"].tolist(), given)))
    return pd.concat(parts, ignore_index=True)[_COLUMNS] if parts else pd.DataFrame(columns=_COLUMNS)


def _searched(units: pd.DataFrame) -> list[dict[str, object]]:
    """Each large enough group of one or two facets. Of groups with the same units, only the simplest counts."""
    facets = [str(name) for name in units.columns.drop(UNIT_COLUMNS) if units[name].notna().any()]
    wrong, clusters = units["wrong"].to_numpy(float), pd.factorize(units["cluster"])[0]
    found: dict[bytes, tuple[str, np.ndarray]] = {}
    for names in [*combinations(facets, 1), *combinations(facets, 2)]:
        groups = Groups.of(units[list(names)].add_prefix("of "))
        values = groups.table[[f"of {name}" for name in names]].to_numpy()
        for code, places in pd.Series(groups.codes).groupby(groups.codes).indices.items():
            members = groups.rows[places]
            is_large = FEWEST_UNITS <= len(members) <= len(units) - FEWEST_UNITS
            if is_large and len(set(clusters[members])) >= FEWEST_CLUSTERS:
                words = (facet.removeprefix(PREFIX).replace("_", " ") for facet in names)
                name = " and ".join(map("{} = {}".format, words, values[code]))
                found.setdefault(members.tobytes(), (name, members))
    if not found:
        return []
    p_values = excess_p(wrong, clusters, _as_groups([members for _, members in found.values()]))
    whose, total = {"model": units["model"][0], "task": units["task"][0]}, wrong.sum()
    return [
        whose
        | {"slice": name, "members": members, "p": p}
        | {
            "rate": 100 * wrong[members].mean(),
            "elsewhere": 100 * (total - wrong[members].sum()) / (len(wrong) - len(members)),
        }
        for (name, members), p in zip(found.values(), p_values, strict=True)
    ]


def _as_groups(members: list[np.ndarray]) -> Groups:
    codes = np.repeat(np.arange(len(members)), [len(rows) for rows in members])
    return Groups(np.concatenate(members), codes, pd.DataFrame(index=range(len(members))))


def _error_rates(units: pd.DataFrame, members: list[np.ndarray], given: ReportParameters) -> pd.DataFrame:
    sums = tally(units, [share("error_rate", "wrong")], _as_groups(members), cluster_index(units))
    return bootstrap.intervals(sums, bootstrap.resample(sums, given.seed, given.n_boot))


def excess_p(errors: np.ndarray, clusters: np.ndarray, groups: Groups) -> np.ndarray:
    """(G,) one-sided p that each group's error rate is no higher than that of the other units.

    `errors` is (N,) zeros and ones, and `clusters` (N,) numbers from 0. A search picks the slices that look most
    uniform, whose own spread would then be too small. So the variance is the larger of two, both taken as if the slice
    were like the rest: the cluster-robust one, and that which the correlation within all clusters implies.
    """
    n_units, shape = len(errors), (len(groups.table), clusters.max() + 1)
    residuals = errors - errors.mean()
    places = (groups.codes, clusters[groups.rows])
    # (G, C) and sparse, since thousands of slices each lie in a few of thousands of clusters.
    inside = scipy.sparse.csr_array((np.ones(len(groups.rows)), places), shape)
    inside_sums = scipy.sparse.csr_array((residuals[groups.rows], places), shape)
    sizes, sums = np.bincount(clusters), np.bincount(clusters, residuals)
    part = inside.sum(1) / n_units

    def squares_about(own: Any, whole: np.ndarray) -> np.ndarray:
        """(G,) the sum over the clusters of (own - part * whole) squared."""
        return own.power(2).sum(1) - 2 * part * (own @ whole) + part**2 * (whole @ whole)

    spread = residuals.var()
    covariance = max(0, ((sums**2).sum() - n_units * spread) / max((sizes * (sizes - 1)).sum(), 1))
    squares = n_units * part * (1 - part)
    implied = spread * squares + covariance * (squares_about(inside, sizes) - squares)
    variance = np.maximum(np.maximum(squares_about(inside_sums, sums), implied), 1e-12)
    freedom = np.maximum((inside > 0).sum(1) - 1, 1)
    return scipy.special.stdtr(freedom, -inside_sums.sum(1) / np.sqrt(variance))  # All the residuals sum to 0.
