"""Names and numbers as a reader would write them."""

import math
from collections.abc import Iterable
from itertools import accumulate
from os.path import commonprefix
from typing import Any

import pandas as pd

from analysis.report.theme import drawable

PERCENT = "%"
_SPELLED = {
    "f1": "F1",
    "token_f1": "Token F1",
    "rouge_l": "ROUGE-L",
    "bleu": "BLEU",
    "cider": "CIDEr",
    "mae": "MAE",
    "relative_l2": "Relative L2",
    "spearman": "Spearman",
    "pearson": "Pearson",
    "miou": "mIoU",
    "m_tIoU": "m_tIoU",
    "union_iou": "Union IoU",
    "task_name": "Task",
    "gold": "Right answer",
    "item_id": "Item",
    "model_a": "Model A",
    "model_b": "Model B",
    "n_clusters": "Videos",
    "n_runs": "Runs",
    "tagger_share": "By the tagger alone",
    "cost_usd": "Cost (US$)",
    "constant": "Best constant",
    "constant_answer": "Which is",
    "repeat_sd": "SD between repeats",
    "run_sd": "SD between runs",
    "without_reader": "Without the reader",
    "ci_low": "95% interval from",
    "ci_high": "to",
    "p_holm": "p (Holm)",
    **{name: name for name in ("n", "p", "to")},
}


def label(text: object, width: int = 44) -> str:
    """Any text as one line of a label. The middle gives way, since names differ at both ends."""
    line = "".join(character for character in " ".join(str(text).split()) if character.isprintable())
    parts = [drawable(character) for character in line]
    if sum(map(len, parts)) <= width:
        return "".join(parts)
    return f"{''.join(_within(parts, width // 2))}…{''.join(_within(parts[::-1], width // 2 - 1)[::-1])}"


def _within(parts: list[str], room: int) -> list[str]:
    return [part for part, length in zip(parts, accumulate(map(len, parts)), strict=True) if length <= room]


def labels(texts: Iterable[object], width: int = 44) -> list[str]:
    """`label` for each text. Where two would read alike, they start just before the place at which they differ."""
    names = [str(text) for text in texts]
    short = [label(name, width) for name in names]
    mended = []
    for name, text in zip(names, short, strict=True):
        alike = {other for other, its in zip(names, short, strict=True) if its == text}
        start = len(commonprefix(list(alike))) - 1
        mended.append(
            text if len(alike) == 1 or start < 1 else f"{label(name[:start], 16)}…{label(name[start:], width - 16)}"
        )
    return mended if len(set(mended)) == len(set(names)) else [label(name, 200) for name in names]


def title(name: str) -> str:
    """A metric's, task's or facet's name at the start of a line: `macro_accuracy` is "Macro accuracy"."""
    words = _SPELLED.get(name) or name.removeprefix("meta_").replace("miou", "mIoU").replace("_", " ")
    return words if words.startswith(("mIoU", "m_t")) else words[:1].upper() + words[1:]


def word(name: str) -> str:
    """`title` for the middle of a sentence."""
    is_plain = name.islower() and name not in _SPELLED and "miou" not in name
    return title(name).lower() if is_plain else title(name)


def count(n: int, noun: str, plural: str = "") -> str:
    """As in "1 reply" and "1,200 replies"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(words: list[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def number(value: float, signed: bool = False, digits: int = 1) -> str:
    """A score to one decimal, or to `digits`, or a dash where there is none."""
    if pd.isna(value):
        return "–"
    rounded = round(round(value, 9), digits) + 0  # 28.749999999999996 is 28.75, and adding 0 turns -0.0 into 0.0.
    return f"{rounded:+.{digits}f}" if signed else f"{rounded:.{digits}f}"


def units_of(table: pd.DataFrame) -> pd.Series:
    """Each score's unit, such as "%", "repetitions" or "". A table without the column `unit` is in percent."""
    return table["unit"].astype(object).fillna("").map(str) if "unit" in table else pd.Series(PERCENT, table.index)


def with_unit(name: str, unit: str, is_difference: bool = False) -> str:
    """An axis's or a column's name, as in "Accuracy (%)". A difference of percentages is in points."""
    unit = "points" if is_difference and unit == PERCENT else unit
    return f"{name} ({unit})" if unit else name


def decimals(row: Any, value: str = "estimate") -> int:
    """For the numbers of one score: one in percent, and in any other unit enough for three figures."""
    sizes = [abs(row[name]) for name in (value, "ci_low", "ci_high") if pd.notna(row.get(name))]
    size = max(filter(math.isfinite, sizes), default=0)
    if row.get("unit", PERCENT) == PERCENT or size < 1e-9:
        return 1
    return max(1, 2 - math.floor(math.log10(size)))


def with_interval(row: Any, value: str = "estimate") -> str:
    """As in "61.6 [58.3, 64.8]", with the decimals that the row's unit calls for."""
    digits = decimals(row, value)
    text = number(row[value], value == "difference", digits)
    if pd.isna(row["ci_low"]):
        return text
    return f"{text} [{number(row['ci_low'], digits=digits)}, {number(row['ci_high'], digits=digits)}]"


def p_value(p: float) -> str:
    """A p-value for a table's cell."""
    if pd.isna(p):
        return "–"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_words(p: float) -> str:
    """A p-value for a sentence or a figure."""
    if pd.isna(p):
        return ""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
