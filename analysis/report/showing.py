"""`analysis.show`: items in a notebook, also from inside a loop."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display
from markupsafe import Markup

from analysis import benchmarks
from analysis.benchmarks.dataset import Dataset
from analysis.core.errors import InputError, some_of, suggest
from analysis.core.parameters import ScoringParameters
from analysis.report.fragments import small
from analysis.report.items import card
from analysis.results.evaluation import rescore
from analysis.results.scored import Scored
from analysis.runs import store

_MOST = 50


class Shown(Markup):
    """HTML that a notebook has shown already, and so does not show again as the value of the same cell."""

    __slots__ = ("cell",)
    cell: int | None

    def _ipython_display_(self) -> None:
        shell = get_ipython()
        if shell is None or shell.execution_count != getattr(self, "cell", None):
            _display(self)


def show(item_id: Any, *sources: Dataset | Scored | str, runs_dir: str | None = None) -> Markup:
    """Show items, each with its frames where the video is at hand, its options, and the reply of each run.

    `item_id` is one id, several, or a table with a column `item_id`. A source is a scored run, the name of a stored
    run, or what `load` gives. Returns the HTML, which `report.add` takes.
    """
    ids = _ids(item_id)
    if not sources:
        raise InputError("Say where the items are from, as in show(item_id, scored).")
    opened = [one for source in sources for one in _opened(source, ids, runs_dir)]
    known = {name for source in opened for name in source.items["item_id"]}
    if unknown := [name for name in ids if name not in known]:
        raise InputError(f"There is no item {some_of(unknown)} in what was given. {suggest(unknown[0], known)}")
    html = Markup().join(card(name, opened) for name in ids[:_MOST])
    if not 0 < len(ids) <= _MOST:
        html = small(f"The first {_MOST} of {len(ids):,} items." if ids else "There are no items to show.") + html
    shown = Shown(html)
    if shell := get_ipython():
        _display(shown)
        shown.cell = shell.execution_count
    return shown


def _display(html: Markup) -> None:
    display({"text/html": str(html), "text/plain": html.striptags()[:2000]}, raw=True)


def _ids(given: Any) -> list[str]:
    if isinstance(given, Scored | Dataset):
        given = given.items
    if isinstance(given, pd.DataFrame):
        given = given.get("item_id", given.index)
    return list(dict.fromkeys(map(str, given if pd.api.types.is_list_like(given) else [given])))


def _opened(source: Any, ids: list[str], runs_dir: str | None) -> Iterable[Dataset | Scored]:
    if isinstance(source, Dataset | Scored):
        return [source]
    if isinstance(source, list | tuple):
        return [one for part in source for one in _opened(part, ids, runs_dir)]
    scoring = ScoringParameters.checked({"runs_dir": runs_dir})
    runs = [run for name in benchmarks.all_benchmarks() for run in store.stored(scoring.store, name)]
    named = [run for run in runs if str(source) in (run.name, run.model)] or store.choose(runs, [str(source)])
    return [rescore(run, scoring) for run in named if run.items()["item_id"].isin(ids).any()]
