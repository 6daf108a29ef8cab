"""An EgoActionBench release: two hands at a table, seen from above."""

import math
import random
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from analysis.benchmarks.demos.drawing import RATE, canvas, save_clip, save_json_lines, swing

_EPISODES = 12
_THINGS = {"cup": (70, 130, 200), "tomato": (210, 60, 50), "plate": (250, 250, 250), "bottle": (60, 160, 90)}
# A verb's motion class, its tool, and the range of its length in seconds.
_VERBS = {
    "reach for": ("reach", None, (0.3, 0.9)),
    "hold": ("static", None, (1, 6.5)),
    "lift": ("lift", None, (0.4, 1.5)),
    "move": ("translate", None, (0.5, 2)),
    "wipe": ("oscillate", "sponge", (1, 3)),
    "press": ("press", "spoon", (0.4, 1.2)),
}
Action = dict[str, Any]


def _action(hand: str, verb: str, thing: str, start: float, end: float) -> Action:
    motion, tool, _ = _VERBS[verb]
    facet = {
        "verb": {"value": verb},
        "objects": {"items": [{"value": thing}]},
        "tools": {"items": [{"value": tool}] if tool else []},
        "motion": {"value": motion},
    }
    caption = f"{verb.capitalize()} the {thing}{f' with the {tool}' if tool else ''}."
    return {"hand": hand, "caption": caption, "start": round(start, 2), "end": round(end, 2), "facet": facet}


def _episode(duration: float, draw: random.Random) -> list[Action]:
    """Each hand works alone, and at the end both hold one thing."""
    actions, together = [], duration - 2
    for hand in ("left", "right"):
        start = draw.uniform(0, 0.5)
        while start < together - 0.4:
            verb = draw.choice(list(_VERBS))
            end = min(together, start + draw.uniform(*_VERBS[verb][2]))
            actions.append(_action(hand, verb, draw.choice(list(_THINGS)), start, end))
            start = end + draw.choice((0, 0.3))
    thing = draw.choice(list(_THINGS))
    actions += [_action(hand, "hold", thing, together, duration) for hand in ("left", "right", "both")]
    return [{"gt_id": f"a{number}"} | action for number, action in enumerate(actions, 1)]


def _frame(scene: int, actions: list[Action], time: float) -> Image.Image:
    image = canvas(scene)
    draw = ImageDraw.Draw(image)
    now = {action["hand"]: action for action in actions if action["start"] <= time < action["end"]}
    for hand, side in (("left", -1), ("right", 1)):
        x, y = 128 + side * 62.0, 150.0
        if action := now.get(hand):
            facet, phase = action["facet"], (time - action["start"]) / (action["end"] - action["start"])
            motion, thing = facet["motion"]["value"], facet["objects"]["items"][0]["value"]
            at = (
                128 if "both" in now else x + 40 * (phase - 0.5) * (motion == "translate"),
                80 - 40 * phase * (motion == "lift"),
            )
            draw.circle(at, 17, fill=_THINGS[thing], outline="black")
            draw.text((at[0], at[1] - 26), thing, fill="black", anchor="mm")
            x = at[0] + side * 16 + 14 * math.sin(time * 9) * (motion == "oscillate")
            y = at[1] + 14 + 50 * (1 - phase) * (motion == "reach") + 14 * (1 - swing(phase)) * (motion == "press")
            for tool in facet["tools"]["items"]:
                draw.rectangle((x - 12, y - 20, x + 4, y - 6), fill="gold" if tool["value"] == "sponge" else "silver")
        draw.line([(128 + side * 85, 172), (x, y)], fill=(222, 170, 135), width=13)
        draw.circle((x, y), 10, fill=(222, 170, 135))
    return image


def build(folder: Path) -> None:
    """Write the demo's annotations and clips into `folder`, in the release's layout."""
    draw, episodes = random.Random(0), []
    for scene in range(_EPISODES):
        video_id, duration = f"{('epic', 'ego4d', 'egolife')[scene % 3]}_demo_{scene:03d}", 10.0 + scene % 4 * 2
        actions = _episode(duration, draw)
        frames = (_frame(scene, actions, step / RATE) for step in range(int(duration * RATE)))
        save_clip(folder / "videos" / f"{video_id}.mp4", frames)
        episodes.append({"video_id": video_id, "duration": duration, "gt": actions})
    save_json_lines(folder / "annotations.jsonl", episodes)
