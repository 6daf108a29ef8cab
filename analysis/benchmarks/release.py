"""A benchmark's files, from a folder or from the Hub. A Hub snapshot is a folder too, so the same code reads both."""

import glob
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pyarrow import parquet

from analysis.core import jsonfiles, progress, table_reader
from analysis.core.column_names import column_name
from analysis.core.errors import InputError, MissingInputError, brief
from analysis.core.files import digest, sha256
from analysis.core.table_reader import Header

SYNTHETIC_MARK = "SYNTHETIC.txt"


@dataclass
class Release:
    """The folder that a benchmark's `read` takes its files from. It keeps a checksum of those that were read."""

    folder: Path
    origin: str  # As the user named it, or the Hub id.
    revision: str | None = None  # The Hub's commit; None for a folder.
    _read: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_hub(cls, repository: str, patterns: Sequence[str], local: Path, revision: str | None = None) -> "Release":
        """The annotations at `revision`, or else the latest. `local` is where a message suggests to put a copy."""
        from huggingface_hub import snapshot_download

        try:
            folder = Path(
                snapshot_download(repository, repo_type="dataset", revision=revision, allow_patterns=list(patterns))
            )
        except Exception as error:  # The client's errors differ by version and by transport.
            if revision:
                raise MissingInputError(
                    f"Cannot get {repository} at the revision {revision} from the Hugging Face Hub "
                    f"({type(error).__name__}). Check `-p data_revision` and the network."
                ) from None
            raise MissingInputError(
                f"Cannot get {repository} from the Hugging Face Hub ({type(error).__name__}). Check the network, and "
                f"`hf auth login` if it is gated; or put the release in {local}, or type `-p data FOLDER` or "
                "`-p data demo`."
            ) from None
        return cls(folder, repository, folder.name)

    @property
    def synthetic(self) -> bool:
        """Whether the folder is marked as generated data."""
        return (self.folder / SYNTHETIC_MARK).exists()

    @property
    def checksum(self) -> str:
        """Of the annotation files read so far."""
        return digest(self._read)

    def files(self, pattern: str, optional: bool = False) -> list[Path]:
        """The files that match a pattern, in order. Unless they are `optional`, there must be one."""
        found = sorted(path for path in self.folder.glob(pattern) if not path.name.startswith("."))
        if not found and not optional:
            raise InputError(
                f"{self.origin} has no {pattern}. Give `-p data` the top folder of the release (docs/data.md shows "
                "each layout), or type `-p data demo`."
            )
        return found

    def note(self, path: Path) -> None:
        """Count a file into the checksum."""
        self._read[path.relative_to(self.folder).as_posix()] = sha256(path)

    def records(self, path: Path, required: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The rows of a JSON, JSON Lines, Parquet, CSV, TSV or xlsx file. Each must have the `required` fields."""
        self.note(path)
        is_sheet = path.suffix.lower() in (".csv", ".tsv", ".xlsx")
        rows = self._from_sheet(path, required) if is_sheet else self._from_arrow(path)
        for number, row in enumerate(rows, 1):
            if absent := [name for name in required if row.get(name) is None]:
                raise InputError(
                    f"{path}, record {number}: {absent[0]} is missing. Fix it, or download the file again."
                )
        return rows

    @staticmethod
    def _from_sheet(path: Path, required: Sequence[str]) -> list[dict[str, Any]]:
        """Cells are text, under names in lower case. A required one is also under the name that was asked for."""
        wanted = {name: column_name(name) for name in required}
        columns = set(wanted.values())
        header = Header(lambda names: bool(columns & set(names)) if columns else len(names) > 1, "rows")
        records = [record for _, record in table_reader.read(path, header).records]
        return [{**record, **{name: record.get(column) for name, column in wanted.items()}} for record in records]

    @staticmethod
    def _from_arrow(path: Path) -> list[dict[str, Any]]:
        try:
            if path.suffix == ".parquet":
                return list(parquet.ParquetFile(path).read().to_pylist())
            return list(_json_table(path.parent.resolve() / path.name).to_list())
        except Exception as error:  # `datasets` wraps whatever Arrow or pandas raised.
            if path.suffix == ".jsonl":
                list(jsonfiles.lines(jsonfiles.read_text(path), path))  # Names the line, if one is at fault.
            raise InputError(f"Cannot read {path} ({brief(error.__cause__ or error)}). Download it again.") from None

    @cached_property
    def _hub_files(self) -> dict[str, str]:
        """Each file of the repository, by its path with and without the top folder."""
        from huggingface_hub import list_repo_files

        names = list_repo_files(self.origin, repo_type="dataset", revision=self.revision)
        return {name.partition("/")[2]: name for name in names} | {name: name for name in names}

    def fetch(self, video: str) -> Path | None:
        """Download one clip. None if the Hub does not have it."""
        from huggingface_hub import hf_hub_download

        try:
            if not (name := self._hub_files.get(video)):
                return None
            return Path(
                hf_hub_download(
                    self.origin, name, repo_type="dataset", revision=self.revision, tqdm_class=progress.NoBar
                )
            )
        except Exception as error:
            raise InputError(
                f"Cannot get {video} from the Hub ({type(error).__name__}). The replies so far are stored: check the "
                "network and run the same command again, or type `-p video_root FOLDER`."
            ) from None


def _json_table(path: Path) -> Any:
    """A JSON file as a `datasets.Dataset`."""
    import datasets

    # A fresh cache each time: `datasets` knows a file by its name and date, and would serve an edited one stale.
    with tempfile.TemporaryDirectory() as cache, progress.without_bars(datasets):
        return datasets.Dataset.from_json(
            glob.escape(str(path)), cache_dir=cache, keep_in_memory=True, encoding="utf-8-sig"
        )
