"""An xlsx file's cells, with times, dates, percentages and booleans as the sheet shows them."""

import re
import warnings
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from analysis.core.errors import InputError, brief

LONGEST_CELL = 32_767  # A workbook cuts off what is longer, without a word.
# These two formats follow the reader's locale, which the file does not hold.
_BY_LOCALE = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}
_LITERAL = r'"[^"]*"|\\.|[_*].'
_CODE = re.compile(rf"{_LITERAL}|\[[^\]]*\]|am/pm|y+|m+|d+|h+|s+|\.0+|.", re.I)
_NAMES = {"y": "%y", "yy": "%y", "yyy": "%Y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}


def read(path: Path) -> dict[str, list[list[Any]]]:
    """Each sheet's rows, by the sheet's name. An empty cell is ""."""
    import openpyxl

    try:
        with (
            path.open("rb") as file,
            warnings.catch_warnings(action="ignore"),  # Of styles and extensions, which hold no values.
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some writers state a wrong size.
                rows = [[_shown(cell, book.epoch) for cell in row] for row in sheet.rows]
                width = max((n for row in rows for n, cell in enumerate(row, 1) if cell != ""), default=0)
                sheets[sheet.title] = [row[:width] + [""] * (width - len(row)) for row in rows]
            return sheets
    except (ValueError, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"Cannot read {path} as a workbook ({brief(error)}). Save it as .xlsx or .csv.") from None


def fills_a_cell(text: str) -> bool:
    """Whether a text is just as long as a workbook's cell can be, by any of the ways in which writers count."""
    lengths = (len(text), len(text.encode("utf-16-le")) // 2)  # Excel counts an emoji as two.
    # Reading has made each CR LF one character.
    return any(LONGEST_CELL in (length, length + text.count("\n")) for length in lengths)


def _shown(cell: Any, epoch: datetime) -> Any:
    """Any other number keeps all its digits, however few of them the sheet shows."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    form = cell.number_format.partition(";")[0]
    if isinstance(value, time):
        value = datetime.combine(epoch, value)
    if isinstance(value, timedelta):
        return ("-" if value.days < 0 else "") + _moment(epoch + abs(value), form, epoch)
    if isinstance(value, date):
        form = "yyyy-mm-dd" if form == "General" else _BY_LOCALE.get(form, form)
        return _moment(datetime.fromisoformat(value.isoformat()), form, epoch)
    if percent := re.search(r"(?:\.(0*)(#*))?\s*%", re.sub(_LITERAL, "", form)):
        decimals = len(percent[1] or "") + len(percent[2] or "")
        number = Decimal(f"{100 * value:.15g}").quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)
        return f"{number.normalize() if percent[2] else number:f}%"
    return int(value) if float(value).is_integer() else value


def _moment(moment: datetime, form: str, epoch: datetime) -> str:
    """A date, a time or a duration in a number format such as `d-mmm`, `mm:ss.0` or `[h]:mm:ss`."""
    parts = _CODE.findall(form)
    codes = [part.lower() for part in parts]
    decimals = next((len(code) - 1 for code in codes if code.startswith(".0")), 0)
    moment += timedelta(seconds=0.5 / 10**decimals)  # Seconds are rounded, and larger units are cut off.
    elapsed = (moment - epoch) // timedelta(seconds=1)
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in codes else moment.hour
    numbers = {"d": moment.day, "h": hour, "s": moment.second, "[h": elapsed // 3600, "[m": elapsed // 60}
    numbers["[s"] = elapsed
    units = [code.lstrip("[")[0] if re.fullmatch(r"\[?[ymdhs]+\]?", code) else "" for code in codes]
    shown = []
    for place, (part, code) in enumerate(zip(parts, codes, strict=True)):
        if code in _NAMES or code == "am/pm":
            part = moment.strftime(_NAMES.get(code, "%p"))
        elif code in ("m", "mm"):
            is_minute = "".join(units[:place]).endswith("h") or "".join(units[place + 1 :]).startswith("s")
            part = str(moment.minute if is_minute else moment.month).zfill(len(code))
        elif units[place] and (unit := code[: 1 + code.startswith("[")]) in numbers:
            part = str(numbers[unit]).zfill(len(code.strip("[]")))
        elif code.startswith(".0"):
            part = f".{moment.microsecond:06}"[: len(code)]
        elif code.startswith(("[", "_", "*")):  # A locale, a colour or padding.
            part = ""
        shown.append(part.removeprefix("\\").strip('"'))
    return "".join(shown)
