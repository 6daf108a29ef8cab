"""A question's options, in each form that pandas, numpy and other tools save them."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterator
from string import ascii_uppercase
from typing import Any

from analysis.core.column_names import OPTION_COLUMNS
from analysis.core.row import Record, as_text, by_own_letters, split_prompt

Shown = tuple[list[str], list[str]]  # The labels, which are empty where the file gives none, and the texts.

PADDING = ("", "N/A", "n/a")  # What releases write for an option that a question does not have.
_SPREAD = re.compile(r"(?P<stem>(?:option|choice|candidate|opt)_?|a(?=\d)|)(?P<label>[a-z]|\d{1,2})")
_FRACTION = re.compile(r"-?\d*[.,]\d+(e-?\d+)?")
_LABEL = r"(?:(?i:option|choice)[ _]?)?\(?([A-Za-z]|\d{1,2})"
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""


def of_record(record: Record) -> Shown:
    """A table row's options. Raises ValueError where they cannot be read, or where two columns disagree."""
    found = _spread_over_columns(record)
    for name in OPTION_COLUMNS:
        if is_blank(record.get(name)) or record[name] in ("None", "null", "nan"):
            continue
        if (shown := of_cell(record[name])) is None:
            raise ValueError(
                f"the options in `{name}` cannot be read: {as_text(record[name])[:60]!r}. Write them as a JSON list, "
                "in the order shown; or remove the column, if that was the data's own order"
            )
        found[name] = shown
    if found.get("shuffled_options", ([], []))[1]:  # Beside these, any others are the data's own order.
        return found["shuffled_options"]
    given = {name: shown for name, shown in found.items() if shown[1]}
    if len({tuple(map(_bare, unpadded(texts))) for _, texts in given.values()}) > 1:
        raise ValueError(f"`{'` and `'.join(given)}` give different options. Keep only those that the model was shown")
    return next(iter(given.values()), ([], []))


def of_cell(cell: Any) -> Shown | None:
    """Options from a list, a dict by label, a list of labelled dicts, or labelled lines. None for anything else."""
    value = structure(cell)
    if isinstance(value, str):
        _, labels, texts = split_prompt(value)
        return (labels, texts) if texts else None
    if isinstance(value, dict):
        return _by_label([(label, text) for label, text in value.items() if not is_blank(text)]) if value else ([], [])
    if not isinstance(value, list | tuple):
        return None
    if value and all(isinstance(option, dict) and "text" in option for option in value):
        if all("label" in option for option in value):
            return _by_label([(option["label"], option["text"]) for option in value])
        value = [option["text"] for option in value]
    if any(isinstance(option, dict | list | tuple) for option in value):
        return None
    # A blank option keeps its place, since the later ones would else move to other letters. A missing one at the end
    # only fills the list up.
    size = max(
        (place for place, option in enumerate(value, 1) if isinstance(option, str) or not is_blank(option)), default=0
    )
    texts = ["" if is_blank(option) else as_text(option) for option in value[:size]]
    filled = list(filter(None, texts))
    labelled = [
        match.groups() for text in filled if (match := re.fullmatch(rf"{_LABEL}[.):](?:\s+|$)(.*)", text, re.S))
    ]
    return (_by_label(labelled) if filled and len(labelled) == len(filled) else None) or ([], texts if filled else [])


def lists_in(record: Record) -> Iterator[tuple[str, list[str]]]:
    """Every list of texts that a row could be said to hold, with its column's name.

    It may be nested in a cell, joined into one text, or spread over columns whose names differ in the last character.
    """
    by_stem: dict[str, list[str]] = {}
    for name, cell in record.items():
        yield from ((name, texts) for texts in _lists_in_cell(structure(cell)))
        if not is_blank(cell):
            by_stem.setdefault(name[:-1], []).append(name)
    for names in (sorted(names) for names in by_stem.values() if len(names) > 1):
        yield "`, `".join(names), [as_text(record[name]) for name in names]


def _lists_in_cell(value: Any) -> Iterator[list[str]]:
    if isinstance(value, str):
        yield from (value.split(joint) for joint in ("|", ";", ",", "\n", "\t", " / ") if joint in value)
    elif isinstance(value, dict | list | tuple):
        yield (of_cell(value) or ([], []))[1]
        for part in value.values() if isinstance(value, dict) else value:
            yield from _lists_in_cell(part)


def structure(cell: Any) -> Any:
    """The list or dict that a cell holds as JSON, or as Python or numpy prints it. Any other cell stays as it is."""
    if not (isinstance(cell, str) and cell.lstrip().startswith(("[", "{", "("))):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    text = re.sub(rf"np\.str_\(({_QUOTED})\)", r"\1", cell.strip())
    # numpy puts no commas between an array's elements, and Python would join such texts into one.
    text = re.sub(rf"""({_QUOTED}|\}})(\s+(?=['"{{]))?""", lambda match: match[1] + ("," if match[2] else ""), text)
    try:
        with warnings.catch_warnings(action="ignore"):  # Of backslashes, in a cell that is no Python after all.
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def _spread_over_columns(record: Record) -> dict[str, Shown]:
    """Options in the columns `A`, `B`, ..., or in `option_a`, `option_1` or `a0` and those that follow."""
    families: dict[str, dict[str, Any]] = {}
    for name, cell in record.items():
        if match := _SPREAD.fullmatch(name):
            families.setdefault(match["stem"], {})[match["label"].upper()] = cell
    found: dict[str, Shown] = {}
    for stem, cells in families.items():
        for sequence in (list(ascii_uppercase), [str(n) for n in range(0 if "0" in cells else 1, 30)]):
            count = next((place for place, label in enumerate(sequence) if label not in cells), len(sequence))
            texts = ["" if is_blank(cells[label]) else as_text(cells[label]) for label in sequence[:count]]
            texts = unpadded(texts, padding=("",))
            labels = sequence[: len(texts)]
            # Only VLMEvalKit's `A`, `B`, ... are known to be options. Fractions under other names are probabilities.
            are_fractions = any(_FRACTION.fullmatch(as_text(cells[label])) for label in labels)
            if count > 1 and texts and (stem + labels[0] == "A" or not are_fractions):
                # A column's number is only its place: the model may have seen letters.
                found[stem + labels[0]] = (labels if labels[0] == "A" else [], texts)
    return found


def _by_label(pairs: list[tuple[Any, ...]]) -> Shown | None:
    """In the labels' order. None unless those are letters from A on, or count up from 0 or 1."""
    labels, texts = [], []
    for label, text in pairs:
        if not (match := re.fullmatch(rf"{_LABEL}[.):]?", str(label).strip())) or isinstance(text, dict | list):
            return None
        labels.append(match[1].upper())
        texts.append(as_text(text))
    for numbers in ([str(n + first) for n in range(len(pairs))] for first in (0, 1)):
        if len(pairs) > 1 and set(numbers) == set(labels):
            return numbers, [texts[labels.index(number)] for number in numbers]
    return by_own_letters(labels, texts) if pairs else None


def unpadded(texts: list[str], padding: Collection[str] = PADDING) -> list[str]:
    """Options without those at the end that only fill the list up."""
    size = max((place for place, text in enumerate(texts, 1) if text.strip() not in padding), default=0)
    return texts[:size]


def is_one_option(column: str) -> bool:
    """Whether a column's name is that of one option, such as `b`, `option_2` or `a0`."""
    return _SPREAD.fullmatch(column) is not None


def is_blank(cell: Any) -> bool:
    """Whether a cell holds nothing, or only white space."""
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def _bare(text: str) -> str:
    return " ".join(re.sub(rf"^{_LABEL}[.):] ", "", text).split())
