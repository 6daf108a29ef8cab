"""Names and numbers as a reader would write them."""

from typing import Any

import pandas as pd

_SPELLED = {
    "f1": "F1",
    "miou": "mIoU",
    "m_tIoU": "m_tIoU",
    "union_iou": "Union IoU",
    "task_name": "Task",
    "gold": "Right answer",
}


def label(text: object, width: int = 44) -> str:
    """Any text as one line of a label. The middle gives way, since names differ at both ends."""
    line = "".join(character for character in " ".join(str(text).split()) if character.isprintable())
    return line if len(line) <= width else f"{line[: width // 2]}…{line[-(width // 2 - 1) :]}"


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


def number(value: float, signed: bool = False) -> str:
    """A score to one decimal, or a dash where there is none."""
    if pd.isna(value):
        return "–"
    rounded = round(value, 1) + 0  # Adding 0 turns -0.0 into 0.0.
    return f"{rounded:+.1f}" if signed else f"{rounded:.1f}"


def with_interval(row: Any, value: str = "estimate") -> str:
    """As in "61.6 [58.3, 64.8]"."""
    text = number(row[value], signed=value == "difference")
    return text if pd.isna(row["ci_low"]) else f"{text} [{number(row['ci_low'])}, {number(row['ci_high'])}]"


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
