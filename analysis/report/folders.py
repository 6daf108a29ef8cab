"""Where a report goes, and how it takes an earlier one's place."""

import json
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from analysis.core.errors import InputError
from analysis.core.files import digest, inside, replacing, slug
from analysis.core.workspace import located


def provenance_in(folder: Path) -> dict[str, Any]:
    """What the report in a folder says of itself. Nothing, where there is none."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / "provenance.json").read_text(encoding="utf-8")))
    return {}


def files_in(folder: Path) -> list[str]:
    """The files that the report in a folder wrote. Any others are the user's."""
    names = []
    for name in provenance_in(folder).get("files") or ():
        with suppress(InputError, AttributeError):
            inside(folder, name)
            names.append(name)
    return names


@dataclass(frozen=True)
class Destination:
    """Where a report goes: the user's `out_dir`, or else the `usual` folder of its kind of report, or beside that.

    The usual folder is for the fullest report so far: real before synthetic, and whole before partial. Any other goes
    beside it, as in `<run>-limit_20`. One that holds the usual folder moves aside for a fuller one.
    """

    out_dir: str | Path | None
    usual: Path
    synthetic: bool
    selection: str = ""  # What part of the items the report covers, as in `limit=20`, unless it is all of them.

    @cached_property
    def _first_choice(self) -> Path:
        """Found once, since the working folder may change before the report is finished."""
        return located(str(self.out_dir), is_output=True).absolute() if self.out_dir else self.usual

    def folder(self) -> Path:
        """The folder that the report would take now."""
        if self.out_dir:
            return self._first_choice
        synthetic, selection = self._holder()
        is_fuller = (self.synthetic, _narrowness(self.selection)) < (synthetic, _narrowness(selection))
        if is_fuller or (synthetic, selection) == (self.synthetic, self.selection):
            return self.usual
        return _beside(self.usual, self.synthetic and not synthetic, self.selection)

    def receive(self, draft: Path) -> Path:
        """Put a finished report in its place, whole. Returns its folder."""
        self._first_choice.mkdir(parents=True, exist_ok=True)
        with FileLock(self._first_choice / ".lock"):  # Another report may be finishing at this moment.
            folder, (synthetic, selection) = self.folder(), self._holder()
            if not self.out_dir and folder == self.usual and (synthetic, selection) != (self.synthetic, self.selection):
                _copy(folder, _beside(folder, synthetic and not self.synthetic, selection))
            _copy(draft, folder)
        return folder

    def _holder(self) -> tuple[bool, str]:
        """Whether the report in the usual folder is synthetic, and its selection. With none there, this report's."""
        if not (self.usual / "report.html").exists():
            return self.synthetic, self.selection
        held = provenance_in(self.usual)
        return bool(held.get("synthetic")), held.get("selection", (held.get("data") or {}).get("scope")) or ""


def _narrowness(selection: str) -> int:
    """A trial with `limit` is narrower than the split or the filter that it is a trial of."""
    return bool(selection) + ("limit=" in selection)


def _beside(usual: Path, synthetic: bool, selection: str) -> Path:
    words = ["demo"] if synthetic else []
    if selection:
        chosen = slug(selection).strip("_")
        words.append(chosen if len(chosen) <= 60 else f"{chosen[:50]}-{digest(selection)[:6]}")
    return usual.with_name("-".join([usual.name, *words]))


def _copy(source: Path, folder: Path) -> None:
    """Replace the report in `folder` by that in `source`. No file is replaced until all are copied."""
    earlier, names = files_in(folder), files_in(source)
    with ExitStack() as copies:
        for name in ["provenance.json", *names]:  # They take their places in reverse order, so this one is last.
            if (source / name).exists():
                shutil.copyfile(source / name, copies.enter_context(replacing(folder / name)))
    for name in set(earlier) - set(names):  # They would pass for this report's.
        (folder / name).unlink(missing_ok=True)
