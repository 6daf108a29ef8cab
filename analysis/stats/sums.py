"""Metrics as functions of per-cluster sums.

A table of units has a `cluster` column, facets, and numeric columns. Most metrics are a weighted mean of ratios of
those columns' sums, so a resample of clusters needs nothing but the sums of each cluster. Any other metric is a
function of the units, in which each weighs as much as its cluster does in the resample.

Shapes in this package are written with four letters: S statistics (a metric in a group), T terms (the ratios that
make up the statistics), C clusters and B resamples.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
import pandas as pd
import scipy

from analysis.core.errors import InputError

ENOUGH_CLUSTERS = 30  # Below this many effective clusters, the data says too little about its own variance.
PERCENT = "%"
IN_EACH_REPEAT = "{} in each repeat"  # A column of lists, where a unit has several replies.
_WEIGHTS_AT_ONCE = 64  # A function's arrays have a row a unit and so many columns.


@dataclass(frozen=True)
class Ratio:
    """One column's sum over another's. The column "one" is 1 for every unit, so by default this is a plain mean."""

    numerator: str
    denominator: str = "one"
    weight: float = 1


@dataclass(frozen=True)
class Metric:
    """A score with its unit, its bounds and its direction.

    For example: `Metric("mae", "distance", unit="repetitions", bounds=(0, inf), lower_is_better=True)`.

    `of` is a column of the units, whose mean is taken, or ratios of columns' sums, which are averaged. With the unit
    "%" that is a share from 0 to 1, and is shown times 100. Any other is shown as it is, within `bounds`.

    `of` may also be a function, as in `Metric("spearman", spearman, columns=("gold", "answer"), unit="")`. It is given
    those `columns`, each of shape (N,), and then (N, B) weights: how often each unit counts in each of B resamples. It
    returns (B,) values. `from_sample` says that it rests on labels which only the `n` units of a sample have.

    `over` makes it a macro mean: the one ratio within each value of that column, averaged. `n` names the column whose
    sum is reported as n, by default the first denominator. `beside` is off where a baseline would say nothing.
    """

    name: str
    of: str | tuple[Ratio, ...] | Callable[..., np.ndarray]
    over: str | None = None
    n: str | None = None
    beside: bool = True
    unit: str = PERCENT
    bounds: tuple[float, float] = (-inf, inf)
    lower_is_better: bool = False
    columns: tuple[str, ...] = ()
    from_sample: bool = False

    def __post_init__(self) -> None:
        if callable(self.of) and (self.over or not self.columns):
            raise InputError(f'The metric {self.name} is a function. Give it columns=("A", "B"), and no `over`.')

    @property
    def ratios(self) -> tuple[Ratio, ...]:
        """The ratios whose weighted mean this is. A function has one that only counts its units."""
        if callable(self.of):
            return (Ratio("one"),)
        return (Ratio(self.of),) if isinstance(self.of, str) else self.of

    @property
    def shown_bounds(self) -> tuple[float, float]:
        """The least and the greatest value, in the unit."""
        return (0, 100) if self.unit == PERCENT else self.bounds

    @property
    def counted(self) -> str:
        """The column whose sum is reported as n."""
        return self.n or self.ratios[0].denominator


def share(name: str, numerator: str, denominator: str = "one", **more: Any) -> Metric:
    """A metric that is a single ratio: the sum of the column `numerator` over that of `denominator`."""
    return Metric(name, (Ratio(numerator, denominator),), **more)


@dataclass(frozen=True)
class Groups:
    """G groups with M memberships. A unit may be in several groups, or in none."""

    rows: np.ndarray  # (M,) the unit's place in its table
    codes: np.ndarray  # (M,) the group's place in `table`
    table: pd.DataFrame  # G rows: a column for each facet, then `facet` and `group`, which join them with "/"

    @classmethod
    def of(cls, facets: pd.DataFrame) -> "Groups":
        """The groups of a table with a row a unit and a column a facet. With no column, all are in one group.

        A unit whose facet is a list counts under each of its values, and one whose facet is missing under none.
        """
        names, facets = [str(name) for name in facets], facets.reset_index(drop=True)
        if not names:
            overall = pd.DataFrame({"facet": ["overall"], "group": ["all"]})
            return cls(np.arange(len(facets)), np.zeros(len(facets), int), overall)
        for name in names:
            if facets[name].dtype == object:
                facets = facets.assign(**{name: facets[name].map(_values)}).explode(name)
        facets = facets.dropna()
        grouped = facets.groupby(names, observed=True)
        table = grouped.size().index.to_frame(index=False).astype(str)
        joined = ["/".join(values) for values in table.itertuples(index=False)]
        table = table.assign(facet="/".join(names), group=joined)
        return cls(facets.index.to_numpy(), grouped.ngroup().to_numpy(), table)


def _values(cell: Any) -> Any:
    """A list of labels stands for each of them once. Any deeper structure, such as intervals, is one value."""
    if not isinstance(cell, list | tuple | dict):
        return cell
    if isinstance(cell, dict) or any(isinstance(value, list | tuple | dict) for value in cell):
        return str(cell)
    return list(dict.fromkeys(cell))


def effective_count(parts: np.ndarray) -> np.ndarray:
    """(..., C) to (...) Kish's count: the number of equal parts that would be as concentrated as these."""
    return parts.sum(-1) ** 2 / np.maximum(np.einsum("...c,...c->...", parts, parts), 1e-24)


@dataclass(frozen=True)
class Function:
    """A metric that is a function, with one group's N units. Each of a unit's repeats stands as a unit here."""

    metric: Metric
    values: np.ndarray  # (columns, N)
    clusters: np.ndarray  # (N,) the place of each unit's cluster
    shares: np.ndarray  # (N,) 1, or with repeats one over their number

    @classmethod
    def of(cls, metric: Metric, units: pd.DataFrame, clusters: np.ndarray) -> "Function":
        """`clusters` has the place of each unit's cluster."""
        repeated = [IN_EACH_REPEAT.format(name) for name in metric.columns]
        table = units[repeated if repeated[0] in units else list(metric.columns)].reset_index(drop=True)
        table = table.explode(list(table.columns)) if repeated[0] in units else table
        rows = table.index.to_numpy()
        return cls(metric, table.to_numpy(float).T, clusters[rows], 1 / np.bincount(rows)[rows])

    def under(self, weights: np.ndarray) -> np.ndarray:
        """(C, B) weights of the clusters to (B,) values."""
        assert callable(self.metric.of)
        if not len(self.clusters):
            return np.full(weights.shape[1], np.nan)
        parts = (weights[:, at : at + _WEIGHTS_AT_ONCE] for at in range(0, weights.shape[1], _WEIGHTS_AT_ONCE))
        return np.hstack([self.metric.of(*self.values, part[self.clusters] * self.shares[:, None]) for part in parts])

    def clusters_unlike(self, other: "Function") -> int:
        """The number of clusters in which the two have different units."""
        ours, theirs = (set(zip(one.clusters, map(bytes, one.values.T), strict=True)) for one in (self, other))
        return len({cluster for cluster, _ in ours ^ theirs})


@dataclass(frozen=True)
class Sums:
    """What S statistics need, as T ratios (terms) over C clusters. A statistic's terms are adjacent.

    One that is a function has a term too, which says nothing. Its `shares` and `influence` say nothing either.
    """

    table: pd.DataFrame  # S rows: metric, unit, lower_is_better, facet, group, n, n_clusters
    numerators: np.ndarray  # (T, C)
    denominators: np.ndarray  # (T, C)
    weights: np.ndarray  # (T,)
    sizes: np.ndarray  # (S,) terms of each statistic
    macro: np.ndarray  # (S,) whether an empty term is passed over, or leaves the statistic undefined
    effective_clusters: np.ndarray  # (S,) Kish's count: fewer than n_clusters where their sizes differ
    bounds: np.ndarray  # (S, 2) the least and the greatest value that each can have
    functions: dict[int, Function]  # By the statistic's place.

    @property
    def is_function(self) -> np.ndarray:
        """(S,) whether a statistic is a function, and no ratio of sums."""
        return np.isin(np.arange(len(self.sizes)), list(self.functions))

    @property
    def unseen_variance(self) -> np.ndarray:
        """(S,) for a statistic from a sample, the variance of one more cluster going each way (Bonett and Price).

        Without it, a small sample in which people never differ from a model would prove the model exact.
        """
        sampled = [place for place, function in self.functions.items() if function.metric.from_sample]
        return np.isin(np.arange(len(self.sizes)), sampled) * 2 / (self.effective_clusters + 2) ** 2

    @property
    def is_share(self) -> np.ndarray:
        """(S,) whether a statistic runs from 0 to 1, and is shown in percent."""
        return (self.table["unit"] == PERCENT).to_numpy()

    @property
    def scale(self) -> np.ndarray:
        """(S,) the factor that takes a statistic to its unit."""
        return np.where(self.is_share, 100, 1)

    @property
    def starts(self) -> np.ndarray:
        """(S,) the place of each statistic's first term."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def denominator_totals(self) -> np.ndarray:
        """(T,) each term's denominator over all clusters."""
        return self.denominators.sum(1)

    def combine(self, numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
        """(T, B) totals to (S, B) statistics; NaN where one is undefined."""
        defined = denominators > 0
        ratios = numerators / np.where(defined, denominators, np.nan)
        if len(self.weights) == len(self.sizes):
            return ratios
        weights = self.weights.astype(ratios.dtype)[:, None]
        if self.macro.any():
            weights = weights * (defined | ~np.repeat(self.macro, self.sizes)[:, None])
            ratios = np.where(weights > 0, ratios, 0)
        with np.errstate(invalid="ignore"):
            return np.add.reduceat(ratios * weights, self.starts) / np.add.reduceat(weights, self.starts)

    def estimates(self) -> np.ndarray:
        """(S,) each statistic on the data as it is, before `scale`."""
        ratios = self.combine(self.numerators.sum(1, keepdims=True), self.denominator_totals[:, None])
        return self._with_functions(ratios, np.ones((self.numerators.shape[1], 1)))[:, 0]

    def under(self, weights: np.ndarray) -> np.ndarray:
        """(C, B) how much each cluster counts, to (S, B) statistics. The ratios have the precision of the weights."""
        numerators, denominators = (terms.astype(weights.dtype) @ weights for terms in self._sparse_terms)
        return self._with_functions(self.combine(numerators, denominators), weights)

    @cached_property
    def _sparse_terms(self) -> list[Any]:
        """A group lies in few of the clusters."""
        return [scipy.sparse.csr_array(terms) for terms in (self.numerators, self.denominators)]

    def _with_functions(self, statistics: np.ndarray, weights: np.ndarray) -> np.ndarray:
        for place, function in self.functions.items():
            statistics[place] = function.under(weights)
        return statistics

    @cached_property
    def shares(self) -> np.ndarray:
        """(S, C) what each cluster adds to each estimate."""
        return self._by_statistic(self.numerators)

    def cluster_weights(self) -> np.ndarray:
        """(S, C) what each cluster would add if all its answers were right."""
        return self._by_statistic(self.denominators)

    @cached_property
    def influence(self) -> np.ndarray:
        """(S, C) what each cluster adds beyond its expectation. The squares sum to the linearised variance.

        A small stratum of a macro mean sets its own expectation, and would show little variance, or with one cluster
        none. So it is measured against the whole mean.
        """
        expected = self.numerators.sum(1) / np.maximum(self.denominator_totals, 1e-12)
        if self.macro.any():
            small = np.repeat(self.macro, self.sizes) & (effective_count(self.denominators) < ENOUGH_CLUSTERS)
            expected = np.where(small, np.repeat(self.estimates(), self.sizes), expected)
        return self._by_statistic(self.numerators - expected[:, None] * self.denominators)

    def _by_statistic(self, terms: np.ndarray) -> np.ndarray:
        """(T, C) sums to (S, C) parts of each statistic."""
        scale = np.repeat(np.add.reduceat(self.weights, self.starts), self.sizes)
        factors = self.weights / scale / np.maximum(self.denominator_totals, 1e-12)
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return scipy.sparse.csr_array((factors, (owners, np.arange(len(terms)))), (len(self.sizes), len(terms))) @ terms

    def independent_n(self) -> np.ndarray:
        """(S,) the number of independent answers that would give a plain share the same precision."""
        harmonic = np.add.reduceat(1 / np.maximum(self.denominator_totals, 1), self.starts)
        return np.where(self.macro, self.sizes**2 / harmonic, self.table["n"].to_numpy())


def join(parts: Sequence[Sums]) -> Sums:
    """The statistics of all `parts`, one after another. The parts must be over the same C clusters."""
    arrays = ("numerators", "denominators", "weights", "sizes", "macro", "effective_clusters", "bounds")
    table = pd.concat([part.table for part in parts], ignore_index=True)
    joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in arrays}
    firsts = np.cumsum([0, *(len(part.table) for part in parts[:-1])]).tolist()
    functions = {
        first + place: one for first, part in zip(firsts, parts, strict=True) for place, one in part.functions.items()
    }
    return Sums(table, **joined, functions=functions)


def cluster_index(units: pd.DataFrame) -> pd.Index:
    """The clusters in a fixed order, so that the order of rows cannot change a draw."""
    return pd.Index(units["cluster"].unique()).sort_values()


def tally(
    units: pd.DataFrame, metrics: Sequence[Metric], by: Sequence[str] | Groups, clusters: pd.Index | None
) -> Sums:
    """Sum `units` for each metric in each group.

    Args:
        units: A row a unit, with `cluster` and the columns that the metrics name.
        metrics: The M metrics.
        by: Columns of `units`, or the G groups themselves. With no column, all units are one group.
        clusters: The C clusters, from `cluster_index`. With None all units are pooled into one, which is enough for
            estimates without intervals.

    Returns:
        The sums of S = M * G statistics, with the groups of one metric adjacent.
    """
    groups = by if isinstance(by, Groups) else Groups.of(units[list(by)])
    rows, n_groups = groups.rows, len(groups.table)
    cluster = np.zeros(len(rows), int) if clusters is None else clusters.get_indexer(units["cluster"])[rows]
    width = 1 if clusters is None else len(clusters)

    def summed(columns: list[str], term: np.ndarray, n_terms: int) -> np.ndarray:
        """(n_terms * columns, C) each column's sum in each term and cluster, with a term's columns adjacent."""
        values = (np.ones(len(rows)) if name == "one" else units[name].to_numpy(float)[rows] for name in columns)
        sums = [np.bincount(term * width + cluster, one, n_terms * width).reshape(-1, width) for one in values]
        return np.stack(sums, 1).reshape(-1, width)

    numerators, denominators, weights, sizes, counts = [], [], [], [], []
    functions = {}
    for number, metric in enumerate(metrics):
        if callable(metric.of):
            for group in range(n_groups):
                members = np.flatnonzero(groups.codes == group)
                functions[number * n_groups + group] = Function.of(metric, units.iloc[rows[members]], cluster[members])
        term, size = groups.codes, np.ones(n_groups, int)  # Each membership's term, and each group's number of terms.
        if metric.over:
            stratum = pd.factorize(units[metric.over], sort=True)[0][rows]
            cells, term = np.unique(groups.codes * len(units) + stratum, return_inverse=True)
            size = np.bincount(cells // len(units), minlength=n_groups)
        numerators.append(summed([ratio.numerator for ratio in metric.ratios], term, size.sum()))
        denominators.append(summed([ratio.denominator for ratio in metric.ratios], term, size.sum()))
        weights.append(np.tile([float(ratio.weight) for ratio in metric.ratios], size.sum()))
        sizes.append(size * len(metric.ratios))
        counts.append(summed([metric.counted], groups.codes, n_groups))

    count, of_statistic = np.concatenate(counts), [metric for metric in metrics for _ in range(n_groups)]
    columns = {name: np.tile(values.to_numpy(object), len(metrics)) for name, values in groups.table.items()} | {
        "metric": [metric.name for metric in of_statistic],
        "unit": [metric.unit for metric in of_statistic],
        "lower_is_better": [metric.lower_is_better for metric in of_statistic],
        "n": count.sum(1).round().astype(int),
        "n_clusters": (count > 0).sum(1),
    }
    macro = np.array([bool(metric.over) for metric in of_statistic], bool)
    bounds = np.reshape([(0, 1) if metric.unit == PERCENT else metric.bounds for metric in of_statistic], (-1, 2))
    numerator, denominator, weight, size = map(np.concatenate, (numerators, denominators, weights, sizes))
    table = pd.DataFrame(columns)
    sums = Sums(table, numerator, denominator, weight, size, macro, effective_count(count), bounds, functions)
    if set(groups.table.get("facet", ())) == {"overall"}:
        _check_bounds(sums)
    if not macro.any():
        return sums
    # A cluster that is alone in its stratum weighs as much as a whole large stratum.
    by_weight = effective_count(sums.cluster_weights())
    return replace(sums, effective_clusters=np.where(macro, by_weight, sums.effective_clusters))


def _check_bounds(sums: Sums) -> None:
    """A metric that is no share, and does not say so, would be shown times 100 with an interval that ends at 100."""
    estimates, (least, greatest) = sums.estimates(), sums.bounds.T
    for place in np.flatnonzero((estimates < least - 1e-6) | (estimates > greatest + 1e-6))[:1]:
        name = sums.table["metric"].iloc[place]
        raise InputError(
            f"The metric {name} comes to {estimates[place]:g}, outside its bounds of {least[place]:g} and "
            f'{greatest[place]:g}. Give it its unit and direction, as in analysis.Metric("{name}", "COLUMN", '
            'unit="seconds", bounds=(0, math.inf), lower_is_better=True).'
        )
