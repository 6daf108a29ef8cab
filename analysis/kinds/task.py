"""A scored task: the units that its metrics are over, beside its baselines."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.stats.sums import Groups, Metric, share

DOUBTS = ("unread", "cut_off", "failed")


@dataclass(frozen=True)
class Task:
    """Units (item_id, cluster, facets, numeric columns) and the metrics that are sums over them.

    `chance` and each of `constants` have the rows of `units`, in the same order.
    """

    units: pd.DataFrame
    headline: Sequence[Metric]  # The published metrics. The first one ranks models.
    others: Sequence[Metric] = ()
    chance: pd.DataFrame | None = None  # What a uniformly random answer scores, in expectation.
    constants: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # The units under each constant answer.
    variants: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # Facets that need units of their own.
    # `item_id` and `doubt` for each reply that was unread, cut off or failed. Where a judge failed on one of an item's
    # units, the row has that unit's `unit_id` instead of an `item_id`.
    doubts: pd.DataFrame | None = None
    # The task had the replies been otherwise, by the column that shows its score, such as `if_right`.
    alternatives: Mapping[str, "Task"] = field(default_factory=dict)
    repeats: Sequence["Task"] = ()  # With several replies a question, each repeat alone, on the items that have all.
    repeats_may_be_runs: bool = False  # Imported repeats may be training seeds or people, who differ as runs do.
    runs: Sequence["Task"] = ()  # Where this is the mean of a method's runs, each of those.
    # The run's items, indexed by id. A unit takes a facet from its item, unless only units have that facet.
    items: pd.DataFrame = field(default_factory=pd.DataFrame)
    of_whole_item: Collection[str] = ()  # Columns that count something of an item, and stand on its first unit.

    @property
    def metrics(self) -> dict[str, Metric]:
        """Every metric, by its name."""
        return {metric.name: metric for metric in (*self.headline, *self.others)}

    def units_for(self, facets: Sequence[str]) -> pd.DataFrame:
        """The units to break down by these facets."""
        return next((self.variants[facet] for facet in facets if facet in self.variants), self.units)

    def column(self, name: str, units: pd.DataFrame) -> pd.Series:
        """Each unit's value in a column of the items, or else of the units."""
        if name not in self.items:
            return units[name]
        return self.items[name].reindex(units["item_id"]).set_axis(units.index)

    def groups(self, facets: Sequence[str], units: pd.DataFrame | None = None) -> Groups:
        """The groups of these facets, among the task's own units or among others on the same items."""
        units = self.units_for(facets) if units is None else units
        return Groups.of(pd.DataFrame({name: self.column(name, units) for name in facets}, units.index))

    def has(self, facet: str) -> bool:
        """Whether any unit has a value for this facet."""
        if facet in self.items or facet in self.units:
            return bool(self.column(facet, self.units).notna().any())
        return facet in self.variants

    def can_split(self, metric: Metric, facets: Sequence[str]) -> bool:
        """Whether a metric has a value in these facets' groups. What counts whole items has none in a part of one."""
        return metric.counted not in self.of_whole_item or all(facet in self.items for facet in facets)

    def mean_of(self, *columns: str) -> "Task":
        """A task on the same items, whose metrics are the means of columns of theirs. Missing values stay out."""
        units = self.units[["item_id", "cluster"]].drop_duplicates("item_id")
        for name in columns:
            values = self.column(name, units).astype(float)
            units = units.assign(**{f"sum of {name}": values.fillna(0), f"count of {name}": values.notna()})
        metrics = [share(name, f"sum of {name}", f"count of {name}", beside=False) for name in columns]
        doubts = self.doubts
        if doubts is not None and "unit_id" in doubts:  # What a judge failed on now hangs on the whole item.
            item_of = dict(zip(self.units["unit_id"], self.units["item_id"], strict=True))
            doubts = doubts.assign(item_id=doubts["unit_id"].dropna().map(item_of).combine_first(doubts["item_id"]))
        return Task(units, metrics, doubts=doubts, items=self.items)

    def bare(self) -> "Task":
        """Without its baselines."""
        return replace(self, chance=None, constants={})

    def changed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Task":
        """With the same change made to each of its tables of units."""
        return replace(
            self,
            units=change(self.units),
            chance=None if self.chance is None else change(self.chance),
            constants={name: change(units) for name, units in self.constants.items()},
            variants={name: change(units) for name, units in self.variants.items()},
            alternatives={name: task.changed(change) for name, task in self.alternatives.items()},
            repeats=[task.changed(change) for task in self.repeats],
            runs=[task.changed(change) for task in self.runs],
        )

    def on(self, item_ids: Collection[str]) -> "Task":
        """Only the units of these items."""
        # Among many values, pandas finds objects ten times faster than Arrow strings.
        return self.changed(lambda units: units[units["item_id"].astype(object).isin(item_ids)])


def second_bins(seconds: pd.Series, edges: Sequence[float]) -> pd.Series:
    """Bins that hold their lower bound. Rounding first keeps 1.14 - 0.64 in the bin that starts at 0.5."""
    between = [f"{low:g}–{high:g} s" for low, high in zip(edges, edges[1:], strict=False)]
    labels = [f"under {edges[0]:g} s", *between, f"{edges[-1]:g} s or more"]
    return pd.cut(seconds.astype(float).round(6), [-np.inf, *edges, np.inf], right=False, labels=labels)
