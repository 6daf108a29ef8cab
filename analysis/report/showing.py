"""`analysis.show`: items in a notebook, also from inside a loop."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import jinja2
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display
from markupsafe import Markup

from analysis import benchmarks
from analysis.benchmarks.dataset import Dataset
from analysis.core.errors import InputError, some_of, suggest
from analysis.core.notes import SYNTHETIC
from analysis.core.records import items_of
from analysis.parameters import ScoringParameters
from analysis.report.footage import as_jpeg
from analysis.report.item_record import item_records
from analysis.report.page import image, protected, small
from analysis.results.evaluation import rescore
from analysis.results.review import by_first_reply
from analysis.results.scored import Scored
from analysis.runs import store
from analysis.video.clip import Sampling, VideoError
from analysis.video.reading import read_clip

_MOST = 50
_STRIP = Sampling(frames=6, size=280)
_CARD = jinja2.Template(
    """<div style="border:1px solid #ccc;border-radius:4px;padding:.5em .8em;margin:.5em 0;overflow-wrap:anywhere">
<small>{{ item.id }} {{ warning }}</small>
<div>{{ frames }}</div>
<p>{{ item.question }}
{% for option in item.options %}
<br>{% if option.is_gold %}<b>{{ option.label }}. {{ option.text }} (right)</b>
{% else %}{{ option.label }}. {{ option.text }}{% endif %}
{% else %}
<br><b>Right answer:</b> {{ item.gold.text }}
{% for span in item.gold.spans if span.text %}[{{ span.lane }}, {{ span.start }}–{{ span.end }} s] {{ span.text }}
{% endfor %}
{% endfor %}
</p>
{% for reply in item.replies %}
<p><b>{{ reply.model }}</b> {{ reply.reading }} ({{ reply.outcome }}). {{ reply.remarks | join(" ") }}<br>
<code style="white-space:pre-wrap">{{ reply.short_text }}</code></p>
{% endfor %}
</div>""",
    autoescape=True,
)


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


def card(item_id: str, sources: Sequence[Dataset | Scored]) -> Markup:
    """An item with its frames, where its video is at hand, its options, and the reply of each run among `sources`."""
    holders = [(source, rows) for source in sources if len(rows := source.items[source.items["item_id"] == item_id])]
    datasets = [source.data if isinstance(source, Scored) else source for source, _ in holders]
    runs = [(source.model if isinstance(source, Scored) else "", by_first_reply(rows)) for source, rows in holders]
    record = item_records(datasets[0].benchmark, runs)[item_id]
    frames = next(filter(None, (_frames(data, item_id) for data in datasets)), Markup())
    html = _CARD.render(item=record, frames=frames, warning=SYNTHETIC if datasets[0].synthetic else "")
    return protected(Markup(html))


def _frames(data: Dataset, item_id: str) -> Markup:
    row = data.items[data.items["item_id"] == item_id]
    videos = replace(data, items=row).videos().dropna()
    try:
        clip = read_clip(videos["path"].iloc[0], _STRIP.of(items_of(row)[0])) if len(videos) else None
    except VideoError:
        clip = None
    if clip is None:
        return Markup()
    cells = []
    for frame, time in zip(clip.frames, clip.times, strict=True):
        cell = Markup('<span style="display:inline-block;margin-right:3px">{}<br><small>{:.1f} s</small></span>')
        cells.append(cell.format(image(as_jpeg(frame), "jpeg", 140, f"The frame at {time:.1f} s"), time))
    cells.append(Markup("<br><small>These frames are evenly spaced, and a model may have seen others.</small>"))
    if videos["state"].iloc[0] == "wrong checksum":
        cells.append(Markup("<br><small>This file's SHA-256 is not the release's.</small>"))
    return Markup().join(cells)
