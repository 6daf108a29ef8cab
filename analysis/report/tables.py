"""A table that goes out is a pandas Styler. This makes one of whatever a user calls a table, and writes HTML and CSV.

`latex.py` writes the LaTeX. Both read these from any Styler, and keep its text as text:

| In the Styler | In the table |
| --- | --- |
| Two levels of columns | Headings that span several columns |
| An index level named `row_group` | A rule and a heading above each group of rows |
| A line break in a cell | A smaller second line |
| Bold, italics and underlining, as CSS | The same. Other styles reach only the HTML |
| A background colour in a row's first cell | A shaded row |
| The CSS property `--cite` | In LaTeX, a citation of those keys after the cell's text |
| The caption | A note at the end of the report's caption |
"""

import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup, escape
from pandas.io.formats.style import Styler

from analysis.core.files import digest, write_text
from analysis.core.notes import MARK_COLUMNS
from analysis.report import unread
from analysis.report.words import decimals, number, p_value, title, units_of, with_interval, with_unit, word

ROW_GROUP = "row_group"
BOLD, UNDERLINED = "font-weight: bold", "text-decoration: underline"
SHADE, CITE = "background-color", "--cite"
_LONGEST_CELL = 400
_NUMERIC = re.compile(r"[-−+<–\d.,\[\]/†‡*≈↑↓±e% \n]+")
_EMPHASES = {("font-weight", "bold"): "b", ("font-style", "italic"): "i", ("text-decoration", "underline"): "u"}
_P_COLUMNS = ("p", "p_holm", "PR(>F)", "P>|t|", "P>|z|")
_SIZES = {"n": "n = {:,.0f}.", "n_clusters": "{:,.0f} source videos."}
_AFTER_THE_SCORE = (
    *("n", "n_clusters", "n_runs", "run_sd", "chance", "constant", "constant_answer"),
    *("p", "p_holm", "repeat_sd", "without_reader"),
)
_FURTHER_SCORES = ("run_sd", "chance", "constant", "repeat_sd", "without_reader")  # Of those, the ones in the unit.
# In a table of scores, these are shown in a form of their own, or are for the CSV file only.
_NOT_AS_THEY_ARE = {
    *("estimate", "difference", "ci_low", "ci_high", "se", "degrees_of_freedom"),
    *("method", "rank_best", "rank_worst", "facet", "group"),
    *("n_unread", "n_cut_off", "n_failed", "if_right", "unread_could_explain", "unit", "lower_is_better"),
    *_AFTER_THE_SCORE,
}


def styled(
    text: pd.DataFrame,
    *,
    row_groups: Any = None,
    bold: Any = False,
    underlined: Any = False,
    below: Any = "",
    css: Any = "",
    note: str = "",
    tidy: pd.DataFrame | None = None,
) -> Styler:
    """A Styler that shows the texts in `text`, without its index. Columns may share a name.

    `row_groups` has a heading for each row. `bold` and `underlined` have a boolean for each cell, `below` a second
    line or "", and `css` further styles. All go by position. `tidy` is what the CSV file holds, in place of the texts.

    >>> columns = pd.MultiIndex.from_tuples([("", "Model"), ("ExAct", "Sports"), ("ExAct", "Music")])
    >>> text = pd.DataFrame([["Base", "41.0", "38.5"], ["Tuned", "52.3", "38.1"]], columns=columns)
    >>> table = styled(text, row_groups=["Open", "Ours"], bold=text.isin(["52.3", "38.5"]), note="Bold: the best.")
    >>> emphases(cells_of(table).css.iat[1, 1])
    ['b']
    """
    lines = np.broadcast_to(np.asarray(below, object), text.shape)
    cells = text.to_numpy(object) + np.where(lines == "", "", "\n" + lines)
    css = (
        np.full(text.shape, "", object)
        + np.asarray(css, object)
        + np.where(bold, f"{BOLD};", "")
        + np.where(underlined, UNDERLINED, "")
    )
    # A Styler needs labels that differ, so each axis gets a hidden level of numbers.
    groups = [""] * len(text) if row_groups is None else list(row_groups)
    rows = pd.MultiIndex.from_arrays([groups, range(len(text))], names=[ROW_GROUP, None])
    levels = [text.columns.get_level_values(level) for level in range(text.columns.nlevels)]
    columns = pd.MultiIndex.from_arrays([*levels, range(text.shape[1])], names=[None] * (len(levels) + 1))
    styler = Styler(pd.DataFrame(cells, rows, columns, dtype=object), caption=note or None)
    styler.format(str).format_index(str, axis="columns").apply(lambda _: css, axis=None)
    styler.hide().hide(axis="columns", level=len(levels))
    styler.tidy = _flat(text) if tidy is None else tidy
    return styler


def tidy_of(styler: Any) -> pd.DataFrame:
    """A table's values, for its CSV file: the `tidy` that `styled` was given, or else the Styler's own data."""
    return styler.tidy if hasattr(styler, "tidy") else _flat(styler.data)


def is_table(thing: Any) -> bool:
    """Whether `as_styler` takes it."""
    return isinstance(thing, pd.DataFrame | pd.Series | Styler) or _is_fit(thing) or _is_summary(thing)


def as_styler(thing: Any) -> Styler:
    """A DataFrame, a Series, a Styler, or a statsmodels result or its summary, as a Styler."""
    if isinstance(thing, Styler):
        return thing
    if _is_fit(thing):
        return _of_fit(thing)
    if _is_summary(thing):
        terms = thing.tables[1]
        thing = terms if isinstance(terms, pd.DataFrame) else pd.DataFrame(terms.data[1:], None, terms.data[0])
    if isinstance(thing, pd.Series):
        thing = thing.to_frame("value" if thing.name is None else thing.name)
    data = _flat(thing)
    shown = data.drop(columns=MARK_COLUMNS, errors="ignore")
    notes = [unread.DAGGER_NOTE] if unread.has_daggers(data) else []
    if {"ci_low", "ci_high"} <= set(data) and {"estimate", "difference"} & set(data) and len(data):
        if "lower_is_better" in data and "metric" in data:
            lower = data.loc[data["lower_is_better"].eq(True), "metric"].unique()
            notes += [f"Lower is better in {', '.join(map(word, lower))}."] if len(lower) else []
        # A size that many rows share is said once.
        sizes = [name for name in _SIZES if name in data and len(data) > 2 and data[name].nunique(dropna=False) == 1]
        notes += [_SIZES[name].format(data[name].iloc[0]) for name in sizes if pd.notna(data[name].iloc[0])]
        shown = _scores(
            shown.drop(columns=sizes).loc[:, lambda table: table.notna().any() | table.columns.isin(_NOT_AS_THEY_ARE)]
        )
    return styled(_texts(shown), note=" ".join(notes), tidy=data)


def _is_fit(thing: Any) -> bool:
    return all(hasattr(thing, name) for name in ("params", "conf_int", "pvalues"))


def _is_summary(thing: Any) -> bool:
    return hasattr(thing, "as_latex") and len(getattr(thing, "tables", ())) > 1


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """With its index among its columns, unless that only numbers the rows, and with one line of headings."""
    headings = [" / ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in table]
    flat = table.set_axis(headings, axis=1).reset_index(drop=True)
    for level, heading in reversed(_index_headings(table.index).items()):
        values = table.index.get_level_values(level)
        if heading not in flat or flat[heading].tolist() != values.tolist():
            flat.insert(0, f"{heading} (index)" if heading in flat else heading, values)
    return flat


def _index_headings(index: pd.Index) -> dict[int, str]:
    """A heading for each level. An index that only numbers the rows has none."""
    if index.nlevels == 1 and index.name is None:
        return {} if pd.api.types.is_integer_dtype(index) or index.empty else {0: "name"}
    return {level: f"level {level}" if name is None else str(name) for level, name in enumerate(index.names)}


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

    if "unit" not in table and "metric" not in table and table[[value, "ci_low", "ci_high"]].abs().max(axis=None) <= 1:
        table = table.assign(unit="")  # A user's own shares, which are not in percent.
    units = units_of(table)
    is_one_metric = value == "estimate" and "metric" in table and "metric" not in varying
    measured = title(table["metric"].iloc[0] if is_one_metric else value)
    if units.nunique() > 1:
        shown["Unit"] = units
    elif "unit" in table:
        measured = with_unit(measured, units.iloc[0], value == "difference")
    shown[f"{measured} [95% interval]"] = table.apply(with_interval, axis=1, value=value) + unread.daggers(table)

    def in_unit(name: str) -> pd.Series:
        return table.apply(lambda row: number(row[name], digits=decimals(row, value)), axis=1)

    for name in _AFTER_THE_SCORE:
        if name in table and table[name].notna().any():
            as_text = p_value if name in _P_COLUMNS else _text
            shown[title(name)] = in_unit(name) if name in _FURTHER_SCORES else table[name].map(as_text)
    if unread.has_doubts(table):
        shown = shown.assign(
            **{
                heading: table[name].map(_text)
                for name, heading in unread.HEADINGS.items()
                if table[name].fillna(0).any()
            }
        )
        shown[unread.IF_RIGHT_HEADING] = in_unit("if_right")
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
    digits = 1 if largest >= 10 else 2 if largest >= 1 else 3
    while digits > 1 and np.allclose(known, known.round(digits - 1), rtol=0, atol=1e-9):
        digits -= 1

    def text(value: float) -> str:
        if pd.isna(value):
            return "–"
        is_lost = 1e-12 < abs(value) < 10 ** (1 - digits) and abs(value - round(value, digits)) > 1e-9
        return f"{value:.2g}" if is_lost else f"{round(value, digits) + 0:,.{digits}f}"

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
    text = f"{value:.3g}" if isinstance(value, float) else " ".join(str(value).split())
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + " …"


def _of_fit(fit: Any) -> Styler:
    low, high = np.asarray(fit.conf_int()).reshape(-1, 2).T
    terms = list(fit.params.index) if isinstance(fit.params, pd.Series) else fit.model.exog_names
    data = pd.DataFrame({"term": terms, "coefficient": np.asarray(fit.params), "standard error": np.asarray(fit.bse)})
    data = data.assign(ci_low=low, ci_high=high, p=np.asarray(fit.pvalues), n=int(fit.nobs))
    in_its_units = data[["coefficient", "standard error", "ci_low", "ci_high"]]
    text = _texts(data.drop(columns="n").assign(**_numbers(in_its_units.stack()).unstack()))
    text = text.assign(term=text["term"].map(_term)).rename(columns={"ci_low": "95% interval from", "ci_high": "to"})
    formula = f" of {fit.model.formula}".replace("~", "∼") if getattr(fit.model, "formula", None) else ""
    errors = f", with {fit.cov_type} standard errors" if hasattr(fit, "cov_type") else ""
    has_converged = getattr(fit, "converged", (getattr(fit, "mle_retvals", None) or {}).get("converged", True))
    warning = "" if has_converged else " The fit did not converge, so these numbers are not to be relied on."
    note = f"{type(fit.model).__name__}{formula}{errors}; n = {int(fit.nobs):,}.{warning}"
    return styled(text, note=note, tidy=data)


def _term(term: str) -> str:
    """A formula's term in words: `C(hand)[T.left]:is_long` is "Hand: left × Is long"."""
    factors = re.findall(r"(?:^|:)(?:C\((\w+)[^\[]*\)|(\w+))(?:\[(?:T\.)?(.*?)\](?=:|$))?(?=:|$)", term)
    if len(factors) != re.sub(r"\[.*?\]", "", term).count(":") + 1:
        return term
    return " × ".join(title(category or name) + (f": {level}" if level else "") for category, name, level in factors)


class Cells(NamedTuple):
    """What a Styler shows. `css` holds a dict for each cell of `text`.

    The index is each row's group, and the columns are pairs of a spanning heading and a column's own. "" is none.
    """

    text: pd.DataFrame
    css: pd.DataFrame

    @property
    def are_numeric(self) -> list[bool]:
        """For each column, whether it holds only numbers, with their intervals and marks."""
        return [any(texts) and all(map(_NUMERIC.fullmatch, filter(None, texts))) for _, texts in self.text.items()]

    @property
    def starts_group(self) -> list[bool]:
        """For each row, whether it is the first of a group."""
        return [group != above for above, group in pairwise(["", *self.text.index])]


def cells_of(styler: Any) -> Cells:
    """A Styler's texts and styles, with a visible index as the first columns.

    Its own HTML and LaTeX would not escape a model's text, and pandas has no public way to a cell's text and style.
    """
    styler = styler._copy(deepcopy=True)._compute()
    data = styler.data
    rows = [row for row in range(len(data)) if row not in styler.hidden_rows]
    hidden = {*styler.hidden_columns, *np.flatnonzero(data.columns.get_level_values(0).isin(MARK_COLUMNS))}
    columns = [column for column in range(data.shape[1]) if column not in hidden]

    def heading(column: int) -> tuple[str, str]:
        levels = [level for level, is_hidden in enumerate(styler.hide_columns_) if not is_hidden]
        labels = [styler._display_funcs_columns[n, column](data.columns.get_level_values(n)[column]) for n in levels]
        *spans, name = [str(label) for label in labels if label != ""] or [""]
        return " / ".join(spans), name

    headings = [heading(column) for column in columns]
    values = data.to_numpy(object)
    texts = [[str(styler._display_funcs[row, column](values[row, column])) for column in columns] for row in rows]
    css = [[dict(styler.ctx.get((row, column), ())) for column in columns] for row in rows]
    for level, name in reversed(_index_headings(data.index).items()):
        if not styler.hide_index_[level] and name != ROW_GROUP:
            headings.insert(0, ("", name))
            labels = data.index.get_level_values(level)
            texts = [
                [str(styler._display_funcs_index[n, level](labels[n])), *row]
                for n, row in zip(rows, texts, strict=True)
            ]
            css = [[{}, *row] for row in css]
    has_groups = ROW_GROUP in data.index.names
    groups = data.index.get_level_values(ROW_GROUP)[rows].fillna("").map(str) if has_groups else [""] * len(rows)
    names = pd.MultiIndex.from_tuples(headings, names=["span", "name"])
    return Cells(pd.DataFrame(texts, groups, names, dtype=object), pd.DataFrame(css, groups, names, dtype=object))


def emphases(css: dict[str, Any]) -> list[str]:
    """A cell's styles that both HTML and LaTeX can show, as HTML's tags."""
    return [tag for (name, value), tag in _EMPHASES.items() if css.get(name) == value]


def html(
    styler: Styler, caption: str = "", most_rows: int | None = None, in_words: Callable[[str], str] = str
) -> Markup:
    """The table under its caption. `in_words` rewrites each column's heading."""
    cells = cells_of(styler)
    rows, styles, empty = [], [], [""] * (cells.text.shape[1] - 1)
    for row, (group, is_first) in enumerate(zip(cells.text.index[:most_rows], cells.starts_group, strict=False)):
        if group and is_first:
            rows.append([f"<i>{escape(group)}</i>", *empty])
            styles.append(["", *empty])
        rows.append(list(map(_html_cell, cells.text.iloc[row], cells.css.iloc[row])))
        styles.append(list(map(_css, cells.css.iloc[row])))
    # A column's place stands between its headings, or the Styler would join two of one name.
    headings = [
        (str(escape(span)), place, str(escape(in_words(name)))) for place, (span, name) in enumerate(cells.text)
    ]
    looks: list[Any] = [
        {"selector": f".col{n}", "props": "text-align:right;white-space:nowrap" if is_numeric else "text-align:left"}
        for n, is_numeric in enumerate(cells.are_numeric)
    ]
    looks.append({"selector": "th.col_heading.level0", "props": "text-align:center"})
    body = pd.DataFrame(rows, columns=pd.MultiIndex.from_tuples(headings))
    shown = Styler(body, uuid=digest([caption, rows])[:8], cell_ids=False).set_table_styles(looks)
    shown.hide().hide(axis="columns", level=1 if any(span for span, _ in cells.text) else [0, 1])
    # The formats and the limits are given, so that pandas's options, which are the user's, do not change the cells.
    shown.format(str).format_index(str, axis="columns").apply(lambda _: np.array(styles, object), axis=None)
    table = shown.to_html(sparse_columns=True, max_rows=len(rows), max_columns=len(headings))
    return Markup("<p><small>{}</small></p>{}").format(caption, Markup(table))


def _html_cell(text: str, css: dict[str, Any]) -> str:
    first, _, below = str(escape(text)).partition("\n")
    # As tags, since JupyterLab drops the styles from a notebook that papermill wrote.
    for tag in emphases(css):
        first = f"<{tag}>{first}</{tag}>"
    return f"{first}<br><small>{below}</small>" if below else first


def _css(style: dict[str, Any]) -> str:
    return "".join(
        f"{name}:{value};" for name, value in style.items() if (name, value) not in _EMPHASES and name != CITE
    ).replace("<", "")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A spreadsheet runs a cell that starts with = + - or @ as a formula; after an apostrophe it does not."""

    def is_risky(value: Any) -> bool:
        return isinstance(value, str) and (value.lstrip()[:1] in ("=", "+", "-", "@") or value[:1] in ("\t", "\r"))

    def defused(value: Any) -> Any:
        return f"'{value}" if is_risky(value) else value

    safe = table.rename(columns=defused)
    for place, kind in enumerate(table.dtypes):
        cells = table.iloc[:, place]
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(place, cells.astype(object).map(defused))
    text = safe.to_csv(index=False, float_format="%.8g", lineterminator="\r\n")
    write_text(path, text.replace("\0", "\ufffd"), sync=False)  # pandas and spreadsheets end a cell at a NUL.
