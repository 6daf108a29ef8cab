"""Reading EgoActionBench's annotations.jsonl."""

import json
import math
import re
from typing import Any

from analysis.benchmarks.release import Release
from analysis.core import jsonfiles
from analysis.core.errors import InputError
from analysis.core.records import Item, extended
from analysis.judges.embedded import FIELDS
from analysis.parsing.actions import HANDS

TASK = "dense_captioning"
_SOURCES = {"epic": "EPIC-KITCHENS-100", "ego4d": "Ego4D", "egolife": "EgoLife"}
# The paper's words for whether a field counts. We have not seen how the release uses them.
_MARK = re.compile(r"required|skip(ped)?|optional|(in|not.?)applicable|n/a", re.I)


class UnknownFacet(ValueError):
    """An action's `facet` is not of the shape that we presume."""


def read_episodes(release: Release, derive_fields: bool) -> list[Item]:
    """An item for each episode, whose `gold` is the list of its actions."""
    # Line by line, not through `datasets`: a fault must be named by its line, and `facet` has no fixed shape.
    [path] = release.files("annotations.jsonl")
    release.note(path)
    episodes: dict[str, Item] = {}
    for number, record in jsonfiles.lines(jsonfiles.read_text(path), path):
        try:
            episode = _episode(record, derive_fields)
            if episodes.setdefault(episode["item_id"], episode) is not episode:
                raise ValueError(f"the video_id {episode['item_id']} is repeated")
        except UnknownFacet as error:
            raise InputError(
                f"{path}, line {number}: {error}. To take the fields of such actions from their captions, type "
                "`-p derive_fields true`. The report will say so."
            ) from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(
                f"{path}, line {number}: {cause}. Fix that line; docs/egoactionbench.md has the layout."
            ) from None
    return list(episodes.values())


def structured_fields(facet: Any) -> dict[str, list[str]]:
    """The required values of each field of an action's `facet`.

    Only `objects.items[].value` has been seen in the release. The rest is presumed to look alike, so any other shape
    is refused here and never guessed at.
    """

    def values(node: Any) -> list[str]:
        if node is None or (isinstance(node, str) and not _MARK.fullmatch(node)):
            return [node] if node else []
        if isinstance(node, list):
            return [value for child in node for value in values(child)]
        if isinstance(node, dict) and ("items" in node or "value" in node):
            marks = [key for key, value in node.items() if _may_be_mark(key, value)]
            if marks in ([], ["required"]) and isinstance(required := node.get("required", True), bool):
                return values(node.get("items", node.get("value"))) if required else []
        elif isinstance(node, dict) and (not node or node.get("required") is False):
            return []
        raise UnknownFacet(f"facet has a shape that structured_fields() does not know: {json.dumps(node)[:120]}")

    names = [name.lower() for name in FIELDS]
    if not isinstance(facet, dict) or facet.keys() - set(names):
        raise UnknownFacet(f"facet must be an object with keys among {', '.join(names)}: {json.dumps(facet)[:120]}")
    fields = {name: values(facet.get(name)) for name in names}
    if not any(fields.values()) or len(fields["verb"]) > 1 or len(fields["motion"]) > 1:
        raise UnknownFacet("facet must require at least one field, and at most one verb and one motion")
    return fields


def _may_be_mark(key: str, value: Any) -> bool:
    """Whether an entry beside a field's value may say that the field does not count."""
    named_so = re.search("requir|optional|applicable|status|scor|eval", key)
    return bool(named_so or isinstance(value, bool) or (isinstance(value, str) and _MARK.fullmatch(value)))


def _fields(facet: Any, derive_fields: bool) -> dict[str, Any]:
    """What an action keeps of its `facet`. One with no `fields` gets them from its caption when it is scored."""
    try:
        return {"fields": structured_fields(facet)} if facet else {}
    except UnknownFacet:
        if not derive_fields:
            raise
        return {"unread_facet": True}


def _episode(record: dict[str, Any], derive_fields: bool) -> Item:
    video_id, duration = str(record["video_id"]).strip(), _seconds(record["duration"])
    gold = []
    for action in record["gt"]:
        hand, caption = action["hand"].strip().lower(), action["caption"].strip()
        start, end = _seconds(action["start"]), _seconds(action["end"])
        if hand not in HANDS or not caption or end <= start:
            raise ValueError(f"action {action.get('gt_id')} needs a hand among {HANDS}, a caption, and start < end")
        fields = _fields(action.get("facet"), derive_fields)
        gold.append({"hand": hand, "start": start, "end": end, "caption": caption} | fields)
    # The release is not known to name an episode's source; its ids begin with it.
    origin = str(record.get("source") or record.get("dataset") or "").strip()
    source = next(
        (name for word, name in _SOURCES.items() if word in (origin or video_id).lower()), origin or "unknown"
    )
    episode = Item(item_id=video_id, task=TASK, cluster=video_id, video=f"{video_id}.mp4", question="")
    return extended(episode, labels=[], options=[], gold=gold, duration=duration, source=source)


def _seconds(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(seconds := float(value)):
        raise ValueError(f"{value!r} is not a time in seconds")
    return seconds
