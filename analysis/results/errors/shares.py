"""Shares of a table's rows, with intervals from resampling source videos."""

from collections.abc import Sequence

import pandas as pd

from analysis.core.errors import InputError, suggest
from analysis.parameters import ReportParameters
from analysis.stats import bootstrap
from analysis.stats.paired import holm, scores_and_pairs
from analysis.stats.sums import Metric, cluster_index, share, tally

_ESTIMATES = ["count", "n", "n_clusters", "estimate", "ci_low", "ci_high", "method", "metric"]
_GAPS = ["difference", "ci_low", "ci_high", "n", "p", "p_holm", "metric"]


def of(table: pd.DataFrame, what: str | Sequence[str], by: list[str], given: ReportParameters) -> pd.DataFrame:
    """See `Errors.shares`."""
    for column in ["model", "cluster", *by, *([what] if isinstance(what, str) else what)]:
        if column not in table:
            raise InputError(f"The table has no column {column}. {suggest(column, map(str, table))}")
    table = table.reset_index(drop=True)
    name = what if isinstance(what, str) else "kind"
    units, metrics = _as_units(table, _values(table[what]) if isinstance(what, str) else table[list(what)])
    parts = []
    for model, rows in table[by].assign(**units).groupby(table["model"], sort=False) if metrics else ():
        found = estimates(rows, metrics, by, given).assign(model=model, count=totals(rows, metrics, by)["count"])
        parts.append(found.assign(**{name: found["metric"]})[found["n"] > 0])
    return gathered(parts, ["model", *by, name, *_ESTIMATES])


def estimates(units: pd.DataFrame, metrics: list[Metric], by: Sequence[str], given: ReportParameters) -> pd.DataFrame:
    """A row for each metric and group, with its interval."""
    sums = tally(units, metrics, by, cluster_index(units))
    return bootstrap.intervals(sums, bootstrap.resample(sums, given.seed, given.n_boot))


def totals(units: pd.DataFrame, metrics: list[Metric], by: Sequence[str]) -> pd.DataFrame:
    """The `estimate` and the numerator, as `count`, for the rows of `estimates`."""
    sums = tally(units, metrics, by, None)
    return pd.DataFrame({"estimate": 100 * sums.estimates(), "count": sums.numerators.sum(1).round(6)})


def gathered(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """The models' shares as one table."""
    if not parts:
        return pd.DataFrame(columns=columns)
    found = pd.concat(parts, ignore_index=True).assign(metric="share")[columns]
    return found.astype({"count": int}) if (found["count"] % 1 == 0).all() else found


def differences(table: pd.DataFrame, column: str, given: ReportParameters) -> pd.DataFrame:
    """See `Errors.differences`."""
    table = table.reset_index(drop=True)
    units, metrics = _as_units(table, _values(table[column]))
    return between(
        {str(model): rows for model, rows in units.groupby(table["model"], sort=False)}, metrics, column, given
    )


def between(
    by_model: dict[str, pd.DataFrame], metrics: list[Metric], column: str, given: ReportParameters
) -> pd.DataFrame:
    """Each two models' differences, with each metric's name in `column`. They share their resamples of the videos."""
    columns = ["model_a", "model_b", column, *_GAPS]
    if len(by_model) < 2 or not metrics:
        return pd.DataFrame(columns=columns)
    scores, gaps = scores_and_pairs(by_model, metrics, (), given.seed, given.n_boot)
    gaps["n"] += gaps["model_b"].map(scores.groupby("model")["n"].first())  # The rows of both models.
    return gaps.assign(**{column: gaps["metric"]}, p_holm=holm(gaps["p"]), metric="share")[columns]


def _values(column: pd.Series) -> pd.DataFrame:
    """A column of booleans for each value, the most common first unless they have an order. Missing stays missing."""
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype)
    counts = column.value_counts().sort_index()
    values = (counts if is_ordered else counts.sort_values(ascending=False, kind="stable")).loc[lambda n: n > 0].index
    return pd.DataFrame({value: column.eq(value).astype(float).where(column.notna()) for value in values}, column.index)


def _as_units(table: pd.DataFrame, flags: pd.DataFrame) -> tuple[pd.DataFrame, list[Metric]]:
    """A metric for each column of `flags`, over the rows where that is known."""
    weight, units, metrics = table.get("weight", 1.0), {"cluster": table["cluster"]}, []
    for place, (name, values) in enumerate(flags.astype(float).items()):
        units |= {f"part {place}": values.fillna(0) * weight, f"whole {place}": values.notna() * weight}
        metrics.append(share(str(name), f"part {place}", f"whole {place}"))
    return pd.DataFrame(units), metrics
