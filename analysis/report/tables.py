"""Tables as CSV, HTML and booktabs LaTeX. In each, a user's or a model's text stays text."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup
from pylatexenc.latexencode import UnicodeToLatexEncoder

from analysis.core.files import write_text
from analysis.metrics.stakes import COUNT_COLUMNS
from analysis.report.theme import title

BEST, TIED = "best", "tied"  # `table.attrs["marks"]` gives one of these for a (row number, column name).
DOUBTS_HEADING, IF_RIGHT_HEADING = "Unread/ cut off/ failed", "If those were right"
DAGGER = "†"
DAGGER_NOTE = f"{DAGGER} The lower model's unread, cut-off or failed replies could explain this difference."
_LONGEST_CELL = 400
_TEX = UnicodeToLatexEncoder(
    unknown_char_policy="replace", unknown_char_warning=False, replacement_latex_protection="braces-all"
)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A spreadsheet runs a cell that starts with = + - or @ as a formula; after an apostrophe it does not."""

    def defused(value: Any) -> Any:
        risky = isinstance(value, str) and (value.lstrip()[:1] in ("=", "+", "-", "@") or value[:1] in ("\t", "\r"))
        return f"'{value}" if risky else value

    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(**{str(name): table[name].astype(object).map(defused) for name in texts}).rename(
        columns=defused
    )
    text = safe.to_csv(index=False, float_format="%.8g", lineterminator="\r\n")
    write_text(path, text.replace("\0", "\ufffd"))  # pandas and spreadsheets end a cell at a NUL.


def number(value: float, signed: bool = False) -> str:
    return "–" if pd.isna(value) else f"{round(value, 1) + 0:{'+' * signed}.1f}"


def with_interval(row: Any, value: str = "estimate") -> str:
    text = number(row[value], signed=value == "difference")
    return text if pd.isna(row["ci_low"]) else f"{text} [{number(row['ci_low'])}, {number(row['ci_high'])}]"


def p_value(p: float) -> str:
    return "–" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def p_words(p: float) -> str:
    return "" if pd.isna(p) else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def doubt_counts(table: pd.DataFrame) -> pd.Series:
    """Each row's unread, cut-off and failed replies, as in 3/0/1."""
    return table[COUNT_COLUMNS].fillna(0).astype(int).astype(str).agg("/".join, axis=1)


def has_doubts(table: pd.DataFrame) -> bool:
    """Whether any of a table's scores counts a reply that was unread, cut off or failed."""
    return COUNT_COLUMNS[0] in table and bool(table[COUNT_COLUMNS].fillna(0).any(axis=None))


def daggers(pairs: pd.DataFrame) -> pd.Series:
    """A mark for each difference that such replies could explain, and "" for the others."""
    return pairs["unread_could_explain"].map({True: f" {DAGGER}", False: ""})


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Estimates or differences with a value and its interval in one cell. Other tables stay as they are."""
    value = next((name for name in ("estimate", "difference") if name in table and "ci_low" in table), None)
    if value is None:
        return table
    facets = table.attrs.get("facets") or (["group"] if "group" in table and table["group"].nunique() > 1 else [])
    varying = [name for name in ("model", "task", "metric") if name in table and table[name].nunique() > 1]
    own = [name for name in table.attrs.get("keep", []) if name in table]
    shown = table[list(dict.fromkeys([*own, *varying, *facets]))].copy()
    for name in {"task", "metric"} & set(shown):
        shown[name] = shown[name].map(title)
    single = "metric" in table and "metric" not in varying and value == "estimate"
    shown[f"{title(table['metric'].iloc[0] if single else value)} [95% interval]"] = table.apply(
        with_interval, axis=1, value=value
    )
    if "unread_could_explain" in table:
        shown[shown.columns[-1]] += daggers(table)
    rest = {
        "n": "n",
        "n_clusters": "videos",
        "chance": "chance",
        "constant": "best constant",
        "constant_answer": "which is",
    }
    for name, heading in (rest | {"p": "p", "p_holm": "p (Holm)"}).items():
        if name in table and table[name].notna().any():
            shown[heading] = table[name].map(p_value) if name.startswith("p") else table[name]
    if "without_reader" in table:
        shown["without the reader"] = table["without_reader"]
    if has_doubts(table):
        shown[DOUBTS_HEADING], shown[IF_RIGHT_HEADING] = doubt_counts(table), table["if_right"]
    return shown.rename(columns=lambda name: name if name in ("n", "p", "p (Holm)") else title(name))


def _cells(table: pd.DataFrame) -> list[list[tuple[str, str]]]:
    """Each cell's text and mark."""

    def text(value: Any) -> str:
        if isinstance(value, list | tuple):
            return "; ".join(map(str, value))
        if isinstance(value, bool):
            return "yes" if value else "no"
        if pd.isna(value) or isinstance(value, float):
            return number(value)
        whole = f"{value:,}" if isinstance(value, int) else str(value)
        return whole if len(whole) <= _LONGEST_CELL else whole[:_LONGEST_CELL] + " …"

    marks = table.attrs.get("marks", {})
    exact = [name for name in ("p", "p_holm") if name in table and table[name].dtype == float]
    rows = table.assign(**{name: table[name].map(p_value) for name in exact}).astype(object).to_numpy().tolist()
    return [
        [(text(v), marks.get((n, name), "")) for name, v in zip(table, row, strict=True)] for n, row in enumerate(rows)
    ]


def _is_numeric(table: pd.DataFrame) -> list[bool]:
    return [
        bool(table.iloc[:, n].dropna().astype(str).str.fullmatch(r"[-+<–\d.,\[\]/† ]+").all())
        for n in range(table.shape[1])
    ]


def html(table: pd.DataFrame, caption: str = "") -> Markup:
    styles = {BEST: "font-weight:bold", TIED: "text-decoration:underline", "": ""}
    aligns = ["text-align:right;white-space:nowrap" if numeric else "text-align:left" for numeric in _is_numeric(table)]
    head = Markup().join(
        Markup('<th style="{}">{}</th>').format(a, name) for a, name in zip(aligns, table, strict=True)
    )
    body = Markup().join(
        Markup("<tr>{}</tr>").format(
            Markup().join(
                Markup('<td style="{};{}">{}</td>').format(align, styles[mark], text)
                for align, (text, mark) in zip(aligns, row, strict=True)
            )
        )
        for row in _cells(table)
    )
    return Markup("<p><small>{}</small></p><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>").format(
        caption, head, body
    )


def _tex(text: str) -> str:
    printable = "".join(character for character in " ".join(text.split()) if character.isprintable())
    # Past Latin, the encoder's commands need packages that a paper may not load.
    latin = "".join(c if ord(c) < 0x100 and c not in "«»ÐðÞþ" or c in "–—‘’“”…−≤≥†" else "?" for c in printable)
    return str(_TEX.unicode_to_latex(latin)).replace("|", r"\textbar{}").replace("--", "-{}-")


def latex(table: pd.DataFrame, caption: str, name: str) -> str:
    """It needs only \\usepackage{booktabs}."""
    commands = {BEST: r"\textbf", TIED: r"\underline", "": ""}
    cells = _cells(table)
    widths = [max(len(row[n][0]) for row in cells) for n in range(table.shape[1])]
    # A long heading is stacked above its column, and does not widen it.
    headings = [textwrap.wrap(str(h), max(w, 14), break_long_words=False) for h, w in zip(table, widths, strict=True)]
    characters = sum(max([width, *map(len, lines)]) + 2 for width, lines in zip(widths, headings, strict=True))
    size = "small" if characters < 100 else "scriptsize" if characters < 130 else "tiny"
    gap = 4 if characters < 115 else 1.5
    # Each cell in braces: after `\\`, LaTeX would take a leading [ or * for an argument.
    stacks = [r"\\".join(f"{{{_tex(line)}}}" for line in lines) for lines in headings]
    head = " & ".join(rf"\shortstack{{{stack}}}" if r"}\\{" in stack else stack for stack in stacks) + r" \\"
    body = [" & ".join(f"{commands[mark]}{{{_tex(text)}}}" for text, mark in row) + r" \\" for row in cells]
    columns = "".join("r" if numeric else "l" for numeric in _is_numeric(table))
    environment = "table*" if characters > 50 else "table"
    lines = [
        rf"\begin{{{environment}}}",
        rf"\centering\{size}\setlength{{\tabcolsep}}{{{gap}pt}}",
        rf"\caption{{{_tex(caption)}}}",
    ]
    lines += [
        rf"\label{{tab:{name}}}\smallskip",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
    ]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", rf"\end{{{environment}}}", ""])
