"""An ActionLens release: two boxed figures, and a question of each diagnostic for each source video."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from analysis.benchmarks.demos.drawing import RATE, Pose, canvas, figure, save_clip, swing

_VIDEOS = 16
_FILES = (
    "1_transition_sensitivity",
    "2_actor_disambiguation",
    "3_concurrent_binding",
    "4_interaction_reasoning",
    "5_gaze_detection",
)
_MOVES = {
    "squatting": ("knees", 85),
    "jumping": ("height", 25),
    "raising the arms": ("arms", 160),
    "bowing": ("lean", 60),
    "pointing": ("arms", 82),
}
Script = Sequence[Sequence[str]]  # What a figure does at once, in each part of the clip.


def _frames(scene: int, red: Script, blue: Script, facing: tuple[int, int] = (1, -1)) -> Iterator[Image.Image]:
    steps = 2 * RATE
    for part in range(len(red)):
        for step in range(steps):
            image = canvas(scene)
            for script, x, side, box in ((red, 70, facing[0], "red"), (blue, 186, facing[1], "blue")):
                moves = [_MOVES[name] for name in script[part]]
                figure(image, Pose(**{joint: amount * swing(step / steps) for joint, amount in moves}), x, side, box)
            yield image


def _question(diagnostic: int, scene: int, draw: random.Random) -> tuple[str, list[str], Iterator[Image.Image]]:
    """The question, its options with the true one first, and the clip."""
    a, b, c, d = draw.sample(list(_MOVES)[:4], 4)
    if diagnostic == 1:
        options = [f"From {x} to {y}." for x, y in ((a, b), (b, a), (c, d), (d, c))]
        return "How does the action in the red box change?", options, _frames(scene, [[a], [b]], [[], []])
    if diagnostic == 2:
        return "What is the figure in the blue box doing?", [a, b, c, d], _frames(scene, [[b]], [[a]])
    if diagnostic == 3:
        options = [f"{x} while {y}" for x, y in ((a, b), (c, d), (a, c), (b, d))]
        return "Which two things does the figure in the red box do at once?", options, _frames(scene, [[a, b]], [[c]])
    state = draw.randrange(3 if diagnostic == 4 else 4)  # As in the release, D4 has questions with three options.
    red, blue = state in (0, 2), state in (1, 2)
    verb = "pointing at" if diagnostic == 4 else "facing"
    who = ["Only the red figure is", "Only the blue figure is", "Each figure is", "Neither figure is"]
    options = [
        f"{who[n]} {verb} the other." for n in sorted(range(3 if diagnostic == 4 else 4), key=lambda n: n != state)
    ]
    if diagnostic == 4:
        return "Who points at whom?", options, _frames(scene, [["pointing"] * red], [["pointing"] * blue])
    return "Who faces whom?", options, _frames(scene, [[]], [[]], (1 if red else -1, -1 if blue else 1))


def build(folder: Path) -> None:
    """Write the demo's annotations and clips into `folder`, in the release's layout."""
    draw = random.Random(0)
    for part in ("dataset", "subset"):
        (folder / part).mkdir()
    for diagnostic, name in enumerate(_FILES, 1):
        records = []
        for scene in range(_VIDEOS):
            question, options, frames = _question(diagnostic, scene, draw)
            segment = f"demo_vid-{scene:02d}_{900 + diagnostic}_{scene:04d}"
            save_clip(folder / "clips" / name / f"{segment}.mp4", frames)
            shown = draw.sample(options, len(options))
            records.append(
                {
                    "question": question,
                    "options": [f"{label}. {text}" for label, text in zip("ABCD", shown, strict=False)],
                    "answer": "ABCD"[shown.index(options[0])],
                    "video_path": f"clips/{name}/{segment}.mp4",
                    "segment_id": segment,
                    "task": name,
                }
            )
        (folder / "dataset" / f"{name}.json").write_text(json.dumps(records, indent=1))
        (folder / "subset" / f"{name}.json").write_text(json.dumps(records[: _VIDEOS // 2], indent=1))
    (folder / "subset" / "manifest.json").write_text(json.dumps({"per_diagnostic": _VIDEOS // 2}))
