"""What an importer is: the reader of one tool's predictions."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from analysis.core import table_reader
from analysis.core.row import Record, Row

__all__ = ["Importer", "Log", "LogFile", "Record", "Row"]


@dataclass
class Log:
    """What a file or a folder holds."""

    rows: list[Row] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # Files in a folder that hold no predictions.
    summaries: list[dict[str, Any]] = field(default_factory=list)  # The model, frames and fps, from summary files.

    def disputed(self) -> list[str]:
        """What the summaries disagree on."""
        names = dict.fromkeys(name for summary in self.summaries for name in summary)
        return [name for name in names if len({str(one[name]) for one in self.summaries if name in one}) > 1]

    def stated(self, name: str) -> Any:
        """The summaries' value for `name`, where they have just one."""
        return None if name in self.disputed() else next((one[name] for one in self.summaries if name in one), None)


@dataclass
class LogFile:
    """A file that may hold predictions."""

    path: Path
    header: table_reader.Header

    @cached_property
    def contents(self) -> table_reader.Contents:
        """The file as a table or a JSON document."""
        return table_reader.read(self.path, self.header)


class Importer:
    """A format with a record for each reply writes `recognises` and `row`. Any other writes `read_file`.

    A record is a line of JSON, an element of a JSON list or a table's row. Its names are in lower case, with
    underscores for spaces.
    """

    name = ""
    suffixes: tuple[str, ...] = ()  # The endings of the files for `read_file`. With none, it is given every file.
    takes_reply_column = False  # Whether the user may name another column as the replies.

    def recognises(self, record: Record) -> bool:
        """Whether a record is of this format. A table's header is tried as a record of empty texts."""
        return False

    def row(self, record: Record) -> Row:
        """A record's prediction. A ValueError is shown to the user, with the record's place."""
        raise NotImplementedError

    def check(self, rows: list[Row]) -> None:
        """Refuse a file for what shows only in all of its rows together."""

    def read_file(self, file: LogFile) -> Log | None:
        """All that a file holds, if it is of this format and is no list of records."""
        return None
