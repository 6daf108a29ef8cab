"""The workspace: the folder that holds notebooks/, data/, runs/ and reports/."""

import glob
import os
from pathlib import Path

from analysis.core.frontend import is_live_notebook


def workspace() -> Path:
    """The workspace's root, from any folder inside it. Outside a workspace, it is the current folder."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder.name == "notebooks" and folder == here:
            return folder.parent
        if (folder / "notebooks" / "compare.ipynb").is_file() or any(folder.glob("runs/*/*/replies.jsonl")):
            return folder
    return here


def located(given: str, is_output: bool = False) -> Path:
    """The path that a user means: a relative one is looked for here, and then at the workspace's root.

    A live notebook runs in whatever folder it was saved in, so there a new output folder goes under the root.
    """
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises for some texts that are no path)
    if path.is_absolute() or given.startswith(("./", "../")) or _exists(path):
        return path
    at_root = workspace() / path
    goes_to_root = is_live_notebook() if is_output else _exists(at_root)
    return at_root if goes_to_root else path


def _exists(path: Path) -> bool:
    """Whether there is such a file or folder, or any that matches it as a pattern."""
    return os.path.exists(path) or bool(glob.glob(str(path)))  # noqa: PTH110, PTH207 (as above)
