"""Which units fall into which group of a breakdown."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

OVERALL = {"facet": "overall", "group": "all"}
_ONE_GROUP = pd.DataFrame([OVERALL])
_STRUCTURES = (list, tuple, dict)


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
        names = [str(name) for name in facets]
        if not names:
            return cls.whole(len(facets))
        facets = facets.reset_index(drop=True)
        # The runs of a comparison have the same facets, one after the other.
        if known := next((groups for held, groups in _recent.copy() if is_same(held, facets)), None):
            return known
        groups = cls._grouped(facets, names)
        _recent.append((facets, groups))
        return groups

    @classmethod
    def whole(cls, n_units: int) -> "Groups":
        """All units in one group."""
        return cls(np.arange(n_units), np.zeros(n_units, int), _ONE_GROUP.copy(deep=False))

    @classmethod
    def _grouped(cls, facets: pd.DataFrame, names: list[str]) -> "Groups":
        for name in names:
            if facets[name].dtype == object:
                facets = facets.assign(**{name: facets[name].map(_values)}).explode(name)
        facets = facets.dropna()
        grouped = facets.groupby(names, observed=True)
        table = grouped.size().index.to_frame(index=False).astype(str)
        joined = ["/".join(values) for values in table.itertuples(index=False)]
        table = table.assign(facet="/".join(names), group=joined)
        return cls(facets.index.to_numpy(), grouped.ngroup().to_numpy(), table)


_recent: deque[tuple[pd.DataFrame, Groups]] = deque(maxlen=2)


def is_same(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether two tables give the same groups. `equals` takes 1 for True, and ignores the order of categories."""
    if not first.equals(second):
        return False
    return all(
        first[name].cat.categories.equals(second[name].cat.categories)
        if isinstance(kind, pd.CategoricalDtype)
        else kind != "object" or list(map(type, first[name].to_numpy())) == list(map(type, second[name].to_numpy()))
        for name, kind in first.dtypes.items()
    )


def _values(cell: Any) -> Any:
    """A list of labels stands for each of them once. Any deeper structure, such as intervals, is one value."""
    if not isinstance(cell, _STRUCTURES):
        return cell
    if isinstance(cell, dict) or any(isinstance(value, _STRUCTURES) for value in cell):
        return str(cell)
    return list(dict.fromkeys(cell))
