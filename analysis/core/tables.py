"""A user's table as records, whether it is a file of any format, a DataFrame or a `datasets.Dataset`."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.core import jsonfiles, sheets
from analysis.core.errors import InputError
from analysis.core.sheets import Header, Placed

SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet")


@dataclass(frozen=True)
class Contents:
    """What a file holds. Of one JSON `document`, only the caller knows where the records are."""

    kind: str  # parquet, workbook, text, lines or document.
    records: Placed = field(default_factory=lambda: iter(()))
    document: Any = None


def read(path: Path, header: Header) -> Contents:
    """A file's contents. Its format is told from its bytes, and not from its name."""
    jsonfiles.check_size(path, path.stat().st_size)
    if path.suffix.lower() in (".pkl", ".pickle"):
        raise InputError(
            f"{path} is a pickle, which can run code when opened. Import the .xlsx, .tsv or .json beside it."
        )
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return Contents("parquet", sheets.from_parquet(path))
    if magic == b"PK\x03\x04":
        sheets.check_archive(path)
        return Contents("workbook", sheets.from_workbook(path, header))
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is an old or an encrypted workbook. Save it as .xlsx or .csv.")
    text = jsonfiles.read_text(path)
    if not re.match(r'\s*(\{|\[\s*[\[{\]"])', text):
        if "json" in path.suffix.lower() and "{" in text and not sheets.find_in_text(text, header):
            jsonfiles.parse(text, path)  # Names the comment or the code fence that stands above the JSON.
        return Contents("text", sheets.from_text(path, text, header))
    if _is_json_lines(text):
        return Contents("lines", ((f"line {number}", record) for number, record in jsonfiles.lines(text, path)))
    return Contents("document", document=jsonfiles.parse(text, path))


def _is_json_lines(text: str) -> bool:
    first, _, rest = text.strip().partition("\n")
    return bool(rest) and first.startswith("{") and (first.rstrip().endswith("}") or rest.lstrip().startswith('{"'))


def numbered(records: list[Any]) -> Placed:
    """The records of a JSON list, each with its place."""
    return ((f"record {number}", record) for number, record in enumerate(records, 1))


def is_in_memory(table: Any) -> bool:
    """Whether this is a DataFrame or a `datasets.Dataset`. The latter is told without its slow import."""
    return isinstance(table, pd.DataFrame) or (hasattr(table, "features") and hasattr(table, "to_list"))


def from_memory(table: Any) -> Placed:
    """The records of a DataFrame or a `datasets.Dataset`, with Python's own values and None for a missing one."""
    if not isinstance(table, pd.DataFrame):
        return _from_dataset(table)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The DataFrame has two columns called {repeated}. Rename or remove one.")
    places = [f"row {label}" for label in (table.index if table.index.is_unique else range(len(table)))]
    # An index of numbers without a name only counts the rows, and is no id.
    has_ids = any(table.index.names) or pd.api.types.is_string_dtype(table.index)
    if has_ids and not {name or "index" for name in table.index.names} & set(table.columns):
        table = table.reset_index()
    return zip(places, map(_plain, table.to_dict("records")), strict=True)


def _from_dataset(dataset: Any) -> Placed:
    # A ClassLabel column holds numbers that stand for its names, in any order.
    classes = {name: feature.names for name, feature in dataset.features.items() if hasattr(feature, "int2str")}
    for number, record in enumerate(dataset.to_list()):
        for name, names in classes.items():
            record[name] = names[record[name]] if record[name] in range(len(names)) else None
        yield f"row {number}", _plain(record)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(inner) for inner in value]
    if isinstance(value, Path):
        return str(value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    return value.item() if isinstance(value, np.generic) else value
