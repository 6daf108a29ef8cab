"""Where a report goes, and how it takes an earlier one's place."""

import json
import shutil
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from analysis.core.errors import InputError
from analysis.core.files import digest, inside, replacing, slug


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


def place(usual: Path, synthetic: bool, scope: str) -> Path:
    """The default folder for a report, which never replaces one of other items.

    The usual folder is for the fullest report so far: real before synthetic, and whole before partial. Any other goes
    beside it, as in `<run>-limit_20`. One that holds the usual folder moves aside for a fuller one.
    """
    held = provenance_in(usual)
    held_synthetic, held_scope = bool(held.get("synthetic")), (held.get("data") or {}).get("scope") or ""
    if not (usual / "report.html").exists() or (held_synthetic, held_scope) == (synthetic, scope):
        return usual
    if (held_synthetic, bool(held_scope)) <= (synthetic, bool(scope)):
        return _beside(usual, synthetic and not held_synthetic, scope)
    files = files_in(usual)
    put_in_place(usual, _beside(usual, held_synthetic and not synthetic, held_scope), files)
    return usual


def _beside(usual: Path, synthetic: bool, scope: str) -> Path:
    words = ["demo"] if synthetic else []
    if scope:
        chosen = slug(scope.partition("(")[2] or scope).strip("_")
        words.append(chosen if len(chosen) <= 60 else f"{chosen[:50]}-{digest(scope)[:6]}")
    return usual.with_name("-".join([usual.name, *words]))


def put_in_place(draft: Path, folder: Path, names: Collection[str]) -> None:
    """Replace the report in `folder` by the files `names` of `draft`. No file is replaced until all are copied."""
    earlier = files_in(folder)
    with ExitStack() as copies:
        for name in ["provenance.json", *names]:  # They take their places in reverse order, so this one is last.
            if (draft / name).exists():
                shutil.copyfile(draft / name, copies.enter_context(replacing(folder / name)))
    remove(folder, set(earlier) - set(names))


def remove(folder: Path, names: Collection[str]) -> None:
    """Delete files of a report, so that they cannot pass for the next one's."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
