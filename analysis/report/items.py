"""One item as HTML."""

import io
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from analysis.benchmarks.dataset import Dataset
from analysis.core.records import items_of
from analysis.report.fragments import image, protected
from analysis.core.notes import SYNTHETIC
from analysis.results.scored import Scored
from analysis.video.clip import Sampling, VideoError
from analysis.video.reading import read_clip

_STRIP = Sampling(frames=6, size=280)
_LONGEST_REPLY = 1500


def card(item_id: str, sources: Sequence[Dataset | Scored]) -> Markup:
    """An item with its frames, where its video is at hand, its options, and the reply of each run among `sources`."""
    found = [
        (source, item) for source in sources for item in items_of(source.items[source.items["item_id"] == item_id])
    ]
    held = [source.data if isinstance(source, Scored) else source for source, _ in found]
    item = found[0][1]
    strip = next(filter(None, (_frames(data, item_id) for data in held)), Markup())
    options = Markup().join(
        Markup("<br><b>{}. {} (right)</b>" if label == item["gold"] else "<br>{}. {}").format(label, text)
        for label, text in zip(item["labels"], item["options"], strict=False)
    )
    truth = "" if item["labels"] else Markup("<br><b>Truth:</b> {}").format(_truth(item["gold"]))
    replies = Markup().join(_reply(source.model, dict(row)) for source, row in found if isinstance(source, Scored))
    box = Markup(
        '<div style="border:1px solid #ccc;border-radius:4px;padding:.5em .8em;margin:.5em 0;overflow-wrap:anywhere">'
        "<small>{} {}</small><div>{}</div><p>{}{}{}</p>{}</div>"
    )
    return protected(
        box.format(item_id, SYNTHETIC if held[0].synthetic else "", strip, item["question"], options, truth, replies)
    )


def _truth(gold: list[Any]) -> str:
    if gold and isinstance(gold[0], dict):
        return " ".join(f"[{a['hand']}, {a['start']:g}–{a['end']:g} s] {a['caption']}" for a in gold)
    return json.dumps(gold)


def _reply(model: str, row: dict[str, Any]) -> Markup:
    # By its text, since runs may have shown the options in different orders.
    picked = dict(zip(row["labels"], row["options"], strict=False)).get(str(row.get("answer")))
    verdict = f"picks “{picked}”" if picked else row["status"]
    said = str(row.get("response", row.get("error", "")))
    if len(said) > _LONGEST_REPLY:  # The answer is often at the end.
        said = f"{said[: _LONGEST_REPLY // 2]} […] {said[-_LONGEST_REPLY // 2 :]}"
    line = Markup('<p><b>{}</b> {} (score {:.2g}): <code style="white-space:pre-wrap">{}</code></p>')
    return line.format(model, verdict, row.get("score", float("nan")), said)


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
        frame.save(buffer := io.BytesIO(), "JPEG", quality=80)
        cell = Markup('<span style="display:inline-block;margin-right:3px">{}<br><small>{:.1f} s</small></span>')
        cells.append(cell.format(image(buffer.getvalue(), "jpeg", 140, f"The frame at {time:.1f} s"), time))
    if videos["state"].iloc[0] == "wrong checksum":
        cells.append(Markup("<br><small>This file's SHA-256 is not the release's.</small>"))
    return Markup().join(cells)
