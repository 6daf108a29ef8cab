"""Metrics as functions of per-cluster sums.

A table of units has a `cluster` column, facets, and numeric columns. Every metric is a weighted mean of ratios of
those columns' sums, so a resample of clusters needs nothing but the sums of each cluster.

Shapes in this package are written with four letters: S statistics (a metric in a group), T terms (the ratios that
make up the statistics), C clusters and B resamples.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import scipy

from analysis.stats.groups import Groups

ENOUGH_CLUSTERS = 30  # Below this many effective clusters, the data says too little about its own variance.
_NO_TABLE = pd.DataFrame()


@dataclass(frozen=True)
class Ratio:
    """One column's sum over another's. The column "one" is 1 for every unit, so by default this is a plain mean."""

    numerator: str
    denominator: str = "one"
    weight: float = 1


@dataclass(frozen=True)
class Metric:
    """A score from 0 to 1.

    `over` makes it a macro mean: the one ratio within each value of that column, averaged. `n` names the column whose
    sum is reported as n, by default the first denominator. `beside` is off where a baseline would say nothing.
    """

    name: str
    ratios: tuple[Ratio, ...]
    over: str | None = None
    n: str | None = None
    beside: bool = True

    @property
    def counted(self) -> str:
        """The column whose sum is reported as n."""
        return self.n or self.ratios[0].denominator


def share(name: str, numerator: str, denominator: str = "one", *, beside: bool = True) -> Metric:
    """A metric that is a single ratio: the sum of the column `numerator` over that of `denominator`."""
    return Metric(name, (Ratio(numerator, denominator),), beside=beside)


def effective_count(parts: np.ndarray) -> np.ndarray:
    """(..., C) to (...) Kish's count: the number of equal parts that would be as concentrated as these."""
    return parts.sum(-1) ** 2 / np.maximum(np.einsum("...c,...c->...", parts, parts), 1e-24)


@dataclass(frozen=True)
class Sums:
    """What S statistics need, as T ratios (terms) over C clusters. A statistic's terms are adjacent."""

    table: pd.DataFrame  # S rows: metric, facet, group, n, n_clusters
    numerators: np.ndarray  # (T, C)
    denominators: np.ndarray  # (T, C)
    weights: np.ndarray  # (T,)
    sizes: np.ndarray  # (S,) terms of each statistic
    macro: np.ndarray  # (S,) whether an empty term is passed over, or leaves the statistic undefined
    effective_clusters: np.ndarray  # (S,) Kish's count: fewer than n_clusters where their sizes differ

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
        """(S,) each statistic on the data as it is, from 0 to 1."""
        return self.combine(self.numerators.sum(1, keepdims=True), self.denominator_totals[:, None])[:, 0]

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
    arrays = ("numerators", "denominators", "weights", "sizes", "macro", "effective_clusters")
    table = pd.concat([part.table for part in parts], ignore_index=True)
    return Sums(table, *(np.concatenate([getattr(part, name) for part in parts]) for name in arrays))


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
    sums, count = _summed(units, metrics, groups, clusters)
    places = np.tile(np.arange(len(groups.table)), len(metrics))
    columns = dict(groups.table.take(places).reset_index(drop=True).items())
    columns["metric"] = np.repeat([metric.name for metric in metrics], len(groups.table))
    table = pd.DataFrame(
        columns | {"n": count.sum(1).round().astype(int), "n_clusters": (count > 0).sum(1)}, copy=False
    )
    if not sums.macro.any():
        return replace(sums, table=table)
    # A cluster that is alone in its stratum weighs as much as a whole large stratum.
    by_weight = effective_count(sums.cluster_weights())
    return replace(sums, table=table, effective_clusters=np.where(sums.macro, by_weight, sums.effective_clusters))


def overall_sums(units: pd.DataFrame, metric: Metric, clusters: pd.Index) -> Sums:
    """As `tally`, for one metric over all units, and without the `table`, which takes most of that time."""
    return _summed(units, [metric], Groups.whole(len(units)), clusters)[0]


def in_percent(units: pd.DataFrame, metrics: Sequence[Metric], groups: Groups) -> np.ndarray:
    """(S,) the estimates alone, in the order of `tally`'s statistics."""
    return 100 * _summed(units, metrics, groups, None)[0].estimates()


def _summed(
    units: pd.DataFrame, metrics: Sequence[Metric], groups: Groups, clusters: pd.Index | None
) -> tuple[Sums, np.ndarray]:
    """The sums, as yet without their table; and (S, C) how many units each statistic counts in each cluster."""
    rows, n_groups = groups.rows, len(groups.table)
    cluster = 0 if clusters is None else clusters.get_indexer(units["cluster"])[rows]
    width = 1 if clusters is None else len(clusters)

    @cache
    def terms(over: str | None) -> tuple[np.ndarray, np.ndarray]:
        """Each membership's term, and each group's number of terms: one, or one for each of its strata."""
        if not over:
            return groups.codes, np.ones(n_groups, int)
        stratum = pd.factorize(units[over], sort=True)[0][rows]
        cells, term = np.unique(groups.codes * len(units) + stratum, return_inverse=True)
        return term, np.bincount(cells // len(units), minlength=n_groups)

    @cache
    def sums(column: str, over: str | None) -> np.ndarray:
        """(terms, C) a column's sum in each term and cluster. Metrics share most of their denominators."""
        term, size = terms(over)
        values = np.ones(len(rows)) if column == "one" else units[column].to_numpy(float)[rows]
        return np.bincount(term * width + cluster, values, size.sum() * width).reshape(-1, width)

    def interleaved(columns: list[str], over: str | None) -> np.ndarray:
        each = [sums(column, over) for column in columns]
        return each[0] if len(each) == 1 else np.stack(each, 1).reshape(-1, width)

    numerators, denominators, weights, sizes, counts = [], [], [], [], []
    for metric in metrics:
        size = terms(metric.over)[1]
        numerators.append(interleaved([ratio.numerator for ratio in metric.ratios], metric.over))
        denominators.append(interleaved([ratio.denominator for ratio in metric.ratios], metric.over))
        weights.append(np.tile([float(ratio.weight) for ratio in metric.ratios], size.sum()))
        sizes.append(size * len(metric.ratios))
        counts.append(sums(metric.counted, None))

    count, macro = np.concatenate(counts), np.repeat([bool(metric.over) for metric in metrics], n_groups)
    numerator, denominator, weight, size = map(np.concatenate, (numerators, denominators, weights, sizes))
    return Sums(_NO_TABLE, numerator, denominator, weight, size, macro, effective_count(count)), count
