"""The notebooks that come with the package, and laying out a workspace with them."""

import shutil
from pathlib import Path

from analysis.core.workspace import workspace


def shipped() -> Path:
    """A wheel holds the notebooks inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / "_notebooks" if (package / "_notebooks").is_dir() else package.parent / "notebooks"


def notebook_path(name: str) -> Path:
    """The workspace's own copy, which the user may have edited, or else the package's."""
    copy = workspace() / "notebooks" / f"{name}.ipynb"
    return copy if copy.exists() else shipped() / copy.name


def lay_out(folder: Path) -> list[Path]:
    """Copy the notebooks into `folder/notebooks`. Returns those that were there already, which are left alone."""
    for name in ("notebooks", "benchmarks", "data", "runs", "reports"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    kept = []
    for notebook in sorted(shipped().glob("*.ipynb")):
        if (target := folder / "notebooks" / notebook.name).exists():
            kept.append(target)
        else:
            shutil.copyfile(notebook, target)
    return kept
