"""From whatever a user calls a table to the text in its cells."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.formats.style import Styler

from analysis.report import doubts
from analysis.report.words import number, p_value, title, with_interval
from analysis.core.notes import MARK_COLUMNS

_LONGEST_CELL = 400
_EMPHASES = {("font-weight", "bold"): "b", ("font-style", "italic"): "i", ("text-decoration", "underline"): "u"}
_P_COLUMNS = ("p", "p_holm", "PR(>F)", "P>|t|", "P>|z|")
_HEADINGS = {
    "n": "n",
    "n_clusters": "Videos",
    "chance": "Chance",
    "constant": "Best constant",
    "constant_answer": "Which is",
    "p": "p",
    "p_holm": "p (Holm)",
    "repeat_sd": "SD between repeats",
    "without_reader": "Without the reader",
}
# In a table of scores, these are shown in a form of their own, or are for the CSV file only.
_NOT_AS_THEY_ARE = {
    *("estimate", "difference", "ci_low", "ci_high", "se", "method", "rank_best", "rank_worst", "facet", "group"),
    *("n_unread", "n_cut_off", "n_failed", "if_right", "unread_could_explain", *_HEADINGS),
}


@dataclass(frozen=True)
class Table:
    """`data` holds the values, for the CSV file. `text` is what a reader sees, and may have other columns."""

    data: pd.DataFrame
    text: pd.DataFrame
    note: str = ""  # For the caption.
    css: dict[tuple[int, int], dict[str, str]] = field(default_factory=dict)  # By a cell's row and column in `text`.
    spans: dict[int, str] = field(default_factory=dict)  # By column, a heading that its neighbours may share.
    blocks: dict[int, str] = field(default_factory=dict)  # The rows that start a group, with its heading or "".
    below: dict[tuple[int, int], str] = field(default_factory=dict)  # A smaller line under a cell.

    @cached_property
    def are_numeric(self) -> list[bool]:
        """For each column, whether it holds only numbers, with their intervals and marks."""
        return [bool(values.str.fullmatch(r"[-−+<–\d.,\[\]/†*↑↓e% ]+").all()) for _, values in self.text.items()]

    def emphases(self, row: int, column: int) -> list[str]:
        """A cell's styles that both HTML and LaTeX can show, as HTML's tags."""
        css = self.css.get((row, column), {})
        return [tag for (name, value), tag in _EMPHASES.items() if css.get(name) == value]


def is_table(thing: Any) -> bool:
    """Whether `as_table` takes it."""
    return isinstance(thing, pd.DataFrame | pd.Series | Styler | Table) or _is_fit(thing) or _is_summary(thing)


def as_table(thing: Any) -> Table:
    """A DataFrame, a Series, a Styler, or a statsmodels result or its summary, as a table."""
    if isinstance(thing, Table):
        return thing
    if isinstance(thing, Styler):
        return _of_styler(thing)
    if _is_fit(thing):
        return _of_fit(thing)
    if _is_summary(thing):
        terms = thing.tables[1]
        return as_table(terms if isinstance(terms, pd.DataFrame) else pd.DataFrame(terms.data[1:], None, terms.data[0]))
    data = _flat(
        thing.to_frame("value" if thing.name is None else thing.name) if isinstance(thing, pd.Series) else thing
    )
    shown = data.drop(columns=MARK_COLUMNS, errors="ignore")
    if {"ci_low", "ci_high"} <= set(data) and {"estimate", "difference"} & set(data) and len(data):
        shown = _scores(shown)
    return Table(data, _texts(shown), doubts.DAGGER_NOTE if doubts.has_daggers(data) else "")


def _is_fit(thing: Any) -> bool:
    return all(hasattr(thing, name) for name in ("params", "conf_int", "pvalues"))


def _is_summary(thing: Any) -> bool:
    return hasattr(thing, "as_latex") and len(getattr(thing, "tables", ())) > 1


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """With its index among its columns, unless that only numbers the rows, and with one line of headings."""
    headings = [" / ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in table]
    flat = table.set_axis(headings, axis=1).reset_index(drop=True)
    index = table.index
    if index.nlevels == 1 and index.name is None and (pd.api.types.is_integer_dtype(index) or index.empty):
        return flat
    for level in reversed(range(index.nlevels)):
        name, values = index.names[level], index.get_level_values(level)
        heading = str(name) if name is not None else f"level {level}" if index.nlevels > 1 else "name"
        if heading in flat and flat[heading].tolist() == values.tolist():
            continue
        flat.insert(0, f"{heading} (index)" if heading in flat else heading, values)
    return flat


def _scores(table: pd.DataFrame) -> pd.DataFrame:
    """Scores or differences, each with its interval in one cell, after the columns that say what it is of."""
    value = "estimate" if "estimate" in table else "difference"
    # A facet's own column repeats `group`, unless there are two of them.
    facets = table["facet"].unique().tolist() if "facet" in table else []
    parts = facets[0].split("/") if len(facets) == 1 and set(facets[0].split("/")) <= set(table) else []
    of_others = {name for facet in facets for name in str(facet).split("/")} - {*parts, "task", "model"}
    varying = [name for name in ("benchmark", "model", "task", "metric") if name in table and table[name].nunique() > 1]
    further = [
        name for name in table if name not in {*_NOT_AS_THEY_ARE, *of_others, "benchmark", "model", "task", "metric"}
    ]
    if not parts and "group" in table and set(facets) != {"overall"}:
        parts = ["facet", "group"] if len(set(facets) - {"overall"}) > 1 else ["group"]
    names = list(dict.fromkeys([*varying, *parts, *further]))
    shown = table[names or [name for name in ("model",) if name in table]].copy()
    for name in {"task", "metric", "facet"} & set(shown):
        shown[name] = shown[name].map(str).map(title)
    shown = shown.rename(columns=title)

    is_one_metric = value == "estimate" and "metric" in table and "metric" not in varying
    heading = f"{title(table['metric'].iloc[0] if is_one_metric else value)} [95% interval]"
    shown[heading] = table.apply(with_interval, axis=1, value=value) + doubts.daggers(table)
    if table[[value, "ci_low", "ci_high"]].abs().max(axis=None) <= 1 and "metric" not in table:  # Not in percent.
        low, high, middle = (_numbers(table[name]) for name in ("ci_low", "ci_high", value))
        shown[heading] = middle + " [" + low + ", " + high + "]"
    for name, heading in _HEADINGS.items():
        if name in table and table[name].notna().any():
            is_score = name in ("chance", "constant", "repeat_sd", "without_reader")
            shown[heading] = table[name].map(p_value if name in _P_COLUMNS else number if is_score else _text)
    if doubts.has_doubts(table):
        shown[doubts.DOUBTS_HEADING] = doubts.doubt_counts(table)
        shown[doubts.IF_RIGHT_HEADING] = table["if_right"].map(number)
    return shown


def _texts(table: pd.DataFrame) -> pd.DataFrame:
    columns = []
    for name, values in table.infer_objects().items():
        if pd.api.types.is_float_dtype(values):
            columns.append(values.map(p_value) if name in _P_COLUMNS else _numbers(values))
        else:
            columns.append(values.astype(object).map(_text))
    return pd.concat(columns, axis=1).set_axis(table.columns, axis=1) if columns else table


def _numbers(values: pd.Series) -> pd.Series:
    """With three figures for the column's largest, and never so few that a small value reads as zero."""
    known = values.dropna().astype(float).abs()
    largest = known[np.isfinite(known)].max()
    decimals = 1 if largest >= 10 else 2 if largest >= 1 else 3
    while decimals > 1 and np.allclose(known, known.round(decimals - 1), rtol=0, atol=1e-9):
        decimals -= 1

    def text(value: float) -> str:
        if pd.isna(value):
            return "–"
        is_lost = 1e-12 < abs(value) < 10 ** (1 - decimals) and abs(value - round(value, decimals)) > 1e-9
        return f"{value:.2g}" if is_lost else f"{round(value, decimals) + 0:,.{decimals}f}"

    return values.astype(object).map(text)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return "; ".join(map(str, value))
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return "–"
    if isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer()):
        return f"{int(value):,}"
    text = f"{value:.3g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + " …"


def _of_styler(styler: Any) -> Table:
    """Its formats, hidden parts and styles. Its own HTML and LaTeX cannot be used, since they do not escape text."""
    styler = styler._copy(deepcopy=True)._compute()  # pandas has no public way to a cell's text and style.
    data = styler.data
    rows = [row for row in range(len(data)) if row not in styler.hidden_rows]
    columns = [
        n for n in range(data.shape[1]) if n not in styler.hidden_columns and data.columns[n] not in MARK_COLUMNS
    ]
    cells = [[str(styler._display_funcs[row, column](data.iat[row, column])) for column in columns] for row in rows]
    text = pd.DataFrame(cells, None if all(styler.hide_index_) else data.index[rows], data.columns[columns])
    text = _flat(text).map(_text)
    first = text.shape[1] - len(columns)  # The index comes before.
    css = {
        (i, first + j): {name: str(value) for name, value in styler.ctx[row, column]}
        for i, row in enumerate(rows)
        for j, column in enumerate(columns)
        if styler.ctx.get((row, column))
    }
    return Table(_flat(data), text, styler.caption if isinstance(styler.caption, str) else "", css)


def _of_fit(fit: Any) -> Table:
    low, high = np.asarray(fit.conf_int()).reshape(-1, 2).T
    terms = list(fit.params.index) if isinstance(fit.params, pd.Series) else fit.model.exog_names
    data = pd.DataFrame({"term": terms, "coefficient": np.asarray(fit.params), "standard error": np.asarray(fit.bse)})
    data = data.assign(ci_low=low, ci_high=high, p=np.asarray(fit.pvalues), n=int(fit.nobs))
    in_its_units = data[["coefficient", "standard error", "ci_low", "ci_high"]]
    text = _texts(data.drop(columns="n").assign(**_numbers(in_its_units.stack()).unstack()))
    text = text.rename(columns={"ci_low": "95% interval from", "ci_high": "to"})
    formula = f" of {fit.model.formula}".replace("~", "∼") if getattr(fit.model, "formula", None) else ""
    errors = f", with {fit.cov_type} standard errors" if hasattr(fit, "cov_type") else ""
    has_converged = getattr(fit, "converged", (getattr(fit, "mle_retvals", None) or {}).get("converged", True))
    warning = "" if has_converged else " The fit did not converge, so these numbers are not to be relied on."
    return Table(data, text, f"{type(fit.model).__name__}{formula}{errors}; n = {int(fit.nobs):,}.{warning}")
