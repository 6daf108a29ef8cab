"""The item viewer: a widget in which to watch clips, read replies and write the review file.

Python holds the state and does the filtering. The browser is sent one item at a time, and sends back what was pressed.
"""

import getpass
from pathlib import Path
from typing import Any

from analysis.core.errors import InputError
from analysis.core.parameters import Group
from analysis.core.workspace import located
from analysis.report.viewer.desk import Desk
from analysis.report.viewer.widget import Viewer
from analysis.results.comparison import Comparison
from analysis.results.review import OFF, usual_path
from analysis.results.scored import Scored
from analysis.runs import settings


def browse(*runs: Scored | Comparison, review: str | Path | None = None, by: str = "", seed: int = 0) -> Viewer:
    """The item viewer for scored runs of one benchmark, or for a comparison's runs. See docs/errors.md.

    What you tag is saved to `review`, by default the file that the runs were scored with, and signed with `by`, by
    default your login name. `seed` draws the random sample.
    """
    scored = [one for given in runs for one in _scored_runs(given)]
    if not scored:
        raise InputError("browse needs a run, as in analysis.browse(analysis.evaluate(benchmark, model)).")
    if len(titles := sorted({one.data.title for one in scored})) > 1:
        raise InputError(f"These runs are of {' and '.join(titles)}. Browse one benchmark at a time.")
    by_label = dict(zip(settings.labels([one.run for one in scored]), scored, strict=True))
    if len(by_label) < len(scored):
        raise InputError("One of these runs stands twice. Give each run once.")
    seed = Group.checked({"seed": seed}).seed
    return Viewer(Desk(by_label, _review_file(review, scored), str(by).strip() or _login_name(), seed))


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return ""


def _scored_runs(given: Any) -> list[Scored]:
    if isinstance(given, Comparison):
        return given.runs
    if isinstance(given, list | tuple):
        return [one for part in given for one in _scored_runs(part)]
    if not isinstance(given, Scored):
        raise InputError(
            f"browse takes scored runs, and was given {given!r:.60}. Open a stored run first, with "
            "analysis.evaluate(benchmark, name)."
        )
    return [given]


def _review_file(review: str | Path | None, scored: list[Scored]) -> Path:
    if review is not None:
        if review is False or str(review).lower() == OFF:
            raise InputError("The viewer needs a review file to save to. Give review a path, or leave it out.")
        return located(str(review), is_output=True).absolute()
    paths = {path for one in scored if (path := one.reviewed.review.path)}
    if len(paths) > 1:
        raise InputError(f"These runs have the review files {' and '.join(sorted(map(str, paths)))}. Give review one.")
    return paths.pop() if paths else usual_path(scored[0].benchmark.name)
