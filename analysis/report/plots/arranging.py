"""From a table of scores or differences to the places of its rows in a plot.

A *dimension* is something in which the rows differ: the group, the model, the task or the metric. Each one that varies
must show in the plot, or two rows would be taken for one.
"""

import pandas as pd

from analysis.core.errors import InputError, suggest
from analysis.report.words import label, title, word

ALL = "All"
_SCORE = ("benchmark", "task", "metric")  # Together they say what is measured.


def value_column(table: pd.DataFrame) -> str:
    """`estimate` or `difference`, whichever the table has."""
    if not isinstance(table, pd.DataFrame):
        raise InputError("This plot takes a table, such as scored.breakdown(...) or comparison.metrics.")
    if not (names := [name for name in ("estimate", "difference") if name in table]):
        raise InputError(
            f"This plot needs a column estimate or difference, and the table has {', '.join(map(str, table))}. "
            "Give it a breakdown, or a comparison's metrics or pairs."
        )
    return names[0]


def with_columns(table: pd.DataFrame, *names: str | None) -> pd.DataFrame:
    """`table`, newly indexed, with each named column. A facet's comes from `facet` and `group`, as in metrics.csv.

    The rows of other facets are left out, and the overall ones count as the group "All".
    """
    table = table.reset_index(drop=True)
    for name in filter(None, names):
        is_facet = "facet" in table and any(name in str(facet).split("/") for facet in table["facet"].unique())
        if is_facet and (name not in table or table[name].isna().any()):
            values = [_part(name, *row) for row in zip(table["facet"], table["group"].map(str), strict=True)]
            table = table.assign(**{name: values}).dropna(subset=name).reset_index(drop=True)
        elif name not in table:
            raise InputError(f"The table has no column {name}. {suggest(name, map(str, table))}")
    return table


def _part(name: str, facet: str, group: str) -> str | None:
    if facet == "overall":
        return ALL
    facets = facet.split("/")
    if name not in facets:
        return None
    values = [group] if len(facets) == 1 else group.split("/")
    if len(values) != len(facets):
        raise InputError(f"The group {group} cannot be split into {' and '.join(facets)}. Add those as columns.")
    return values[facets.index(name)]


def dimensions(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Each dimension's text for every row: the facets, `model` (or the pair), and what is measured."""
    found = _facets(table)
    if {"model_a", "model_b"} <= set(table):
        found["model"] = _pair_names(table)
    elif "model" in table:
        found["model"] = table["model"].map(str)
    return found | {name: table[name].map(str).map(title) for name in _SCORE if name in table}


def _facets(table: pd.DataFrame) -> dict[str, pd.Series]:
    if "group" not in table:
        return {}
    groups = table["group"].map(str)
    if "facet" not in table:
        return {"group": groups}
    facets = [str(facet) for facet in table["facet"].unique() if facet != "overall"]
    if not facets:
        return {}
    if len(facets) == 1 and len(parts := facets[0].split("/")) > 1:
        split = with_columns(table, *parts)
        return {f"facet {part}": split[part].map(str) for part in parts}
    if len(facets) > 1:
        groups = table["facet"].map(str).map(title) + ": " + groups
    return {"group": groups.where(table["facet"] != "overall", ALL)}


def _pair_names(table: pd.DataFrame) -> pd.Series:
    first, second = table["model_a"].map(str), table["model_b"].map(str)
    short = first.map(lambda name: label(name, 28)) + " − " + second.map(lambda name: label(name, 28))
    whole = first + " − " + second
    return short if short.nunique() == whole.nunique() else whole


def arrange(table: pd.DataFrame, y: str | None, hue: str | None, has_panels: bool = True) -> pd.DataFrame:
    """The `row`, `hue` and `panel` of each of the table's rows, as text.

    Groups go to rows and models to colours, and each metric gets a panel. Without groups, the models get the rows, or
    else the metrics. A dimension that is left over is added to the row's name.
    """
    every = dimensions(table)
    given = {role: _shown(table, name) for role, name in (("row", y), ("hue", hue)) if name}
    # Two facets are both named even if one has a single group, and a difference's sign needs its pair.
    always = [name for name in every if name.startswith("facet ") or (name == "model" and "model_a" in table)]
    free = {
        name: values
        for name, values in every.items()
        if (values.nunique() > 1 or name in always)
        and not any(_tells_the_same(name, values, role, one) for role, one in given.items())
    }
    free |= _telling_apart(table, [*given.values(), *free.values()])
    measured = [name for name in _SCORE if name in free]
    others = [name for name in free if name not in _SCORE]

    if "row" not in given:
        groups = [name for name in every if name not in (*_SCORE, "model")]
        if groups and groups[0] not in free and hue is None:  # One group only: it is still what the row is of.
            given["row"] = every[groups[0]]
        elif others:
            given["row"] = free[others.pop(0)]
        elif measured:
            given["row"], measured = _joined(every, _named_with_metric(measured, every)), []
        else:
            given["row"] = every.get("model", pd.Series("", table.index))
    if "hue" not in given:
        given["hue"] = free[others.pop()] if others else pd.Series("", table.index)
    if not has_panels and measured:
        others, measured = [*others, *_named_with_metric(measured, every)], []
    given["row"] = _joined({"row": given["row"]} | every | free, ["row", *others], ", ")
    return pd.DataFrame(given | {"panel": _axis_names(table, every, measured)})


def _shown(table: pd.DataFrame, name: str) -> pd.Series:
    texts = table[name].astype(object).map(str)
    if name == "group" and "facet" in table:
        return texts.where(table["facet"] != "overall", ALL)
    return texts.map(title) if name in _SCORE else texts


def _tells_the_same(name: str, values: pd.Series, role: str, shown: pd.Series) -> bool:
    """Whether a column that the user chose stands for this dimension, as display names do for the models."""
    pairs = len(set(zip(values, shown, strict=True)))
    if name in ("benchmark", "task"):
        return values.tolist() == shown.tolist()
    return pairs == values.nunique() == shown.nunique()


def _telling_apart(table: pd.DataFrame, shown: list[pd.Series]) -> dict[str, pd.Series]:
    """A further column, where rows would else fall on one place, as with two selections from one run."""

    def collide(columns: list[pd.Series]) -> bool:
        return len(set(zip(*columns, strict=True))) < len(table) if columns else len(table) > 1

    if not collide(shown):
        return {}
    texts = table.select_dtypes(exclude="float").drop(columns=["n", "n_clusters", "method"], errors="ignore")
    for name in reversed(texts.columns):  # A column that the user added comes last.
        values = texts[name].astype(object).fillna("").map(str)
        if not str(name).startswith(("n_", "constant")) and not collide([*shown, values]):
            return {f"column {name}": _own_sentences(values) if name == "caveat" else values}
    raise InputError(
        "Several of the table's rows have the same model, metric and group, and would be drawn on one place. Add a "
        'column that tells them apart, as with assign(run="first"), and name it in hue=.'
    )


def _own_sentences(caveats: pd.Series) -> pd.Series:
    """Which items each row covers. What all rows say alike stands above the plot."""
    return caveats.str.extract(r"Covers (.*?)\.(?: [A-Z]|$)")[0].fillna("all items")


def _named_with_metric(names: list[str], every: dict[str, pd.Series]) -> list[str]:
    """A metric's name alone is enough unless the tasks differ too; a task's name alone never is."""
    return [*names, "metric"] if "metric" in every and "metric" not in names and names != ["task"] else names


def _joined(texts: dict[str, pd.Series], names: list[str], separator: str = ": ") -> pd.Series:
    rows = zip(*(texts[name].tolist() for name in names), strict=True)
    return pd.Series([separator.join(row) for row in rows], texts[names[0]].index)


def _axis_names(table: pd.DataFrame, every: dict[str, pd.Series], by_panel: list[str]) -> pd.Series:
    """What each row's panel measures, with the unit."""
    is_gap = value_column(table) == "difference"
    names = pd.Series("Difference" if is_gap else "Score", table.index)
    if "metric" in every and ("metric" in by_panel or every["metric"].nunique() == 1):
        names = "Difference in " + table["metric"].map(str).map(word) if is_gap else every["metric"]
    places = [name for name in by_panel if name != "metric"]
    return _joined(every | {"name": names}, [*places, "name"]) + (" (points)" if is_gap else " (%)")
