"""The notebooks that come with the package, and laying out a workspace with them."""

import json
import shutil
from itertools import count
from pathlib import Path

from analysis.core.files import digest, replacing, write_text
from analysis.core.workspace import workspace

# Both files list the digests of unedited notebooks, one a line.
_WRITTEN = ".notebook-digests"  # In a workspace: those that `init` wrote there.
_RELEASED = Path(__file__).with_name("released-digests.txt")  # Those of the versions that kept no such record.


def shipped() -> Path:
    """A wheel holds the notebooks inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / "_notebooks" if (package / "_notebooks").is_dir() else package.parent / "notebooks"


def notebook_path(name: str) -> Path:
    """The workspace's own copy, which the user may have edited, or else the package's."""
    copy = workspace() / "notebooks" / f"{name}.ipynb"
    return copy if copy.exists() else shipped() / copy.name


def lay_out(folder: Path, update: bool = False) -> list[str]:
    """Copy the notebooks into `folder/notebooks`, and return a line for each other version that was there.

    Such a notebook is left alone. With `update` it is replaced, after being set aside if the user has edited it.
    """
    for name in ("notebooks", "benchmarks", "data", "runs", "reports"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    record = folder / _WRITTEN
    written = set(record.read_text(encoding="ascii", errors="ignore").split()) if record.exists() else set()
    unedited = written | set(_RELEASED.read_text(encoding="ascii").split())
    current = {notebook: _digest_of_cells(notebook) for notebook in sorted(shipped().glob("*.ipynb"))}
    write_text(record, "".join(f"{line}\n" for line in sorted(written | set(current.values()))))

    lines = []
    for notebook, wanted in current.items():
        if (target := folder / "notebooks" / notebook.name).exists():
            if (found := _digest_of_cells(target)) == wanted:
                continue
            if not update:
                lines.append(f"Kept your {target}. `analysis init --update` brings it up to date.")
                continue
            aside = "" if found in unedited else f" Your edited copy is now {_set_aside(target)}."
            lines.append(f"Updated {target}.{aside}")
        with replacing(target) as scratch:
            shutil.copyfile(notebook, scratch)
    return lines


def _digest_of_cells(notebook: Path) -> str:
    """Of what a user types. Running or saving a notebook changes only outputs and metadata, or adds an empty cell."""
    try:
        sources = []
        for cell in json.loads(notebook.read_bytes())["cells"]:
            tags = [tag for tag in cell.get("metadata", {}).get("tags", ()) if tag != "parameters"]
            sources += ["".join(cell["source"]).strip(), *tags]
    except (ValueError, LookupError, TypeError):
        return "unreadable"
    return digest([source for source in sources if source])[:16]


def _set_aside(notebook: Path) -> Path:
    """Under a name that is free, and in the same folder, so that it still finds its workspace."""
    names = (notebook.with_stem(f"{notebook.stem}-edited-{number}") for number in count(1))
    return notebook.rename(next(name for name in names if not name.exists()))
