"""An ExAct release. The activities' names are the release's, and only label the same three drawn exercises."""

import random
from pathlib import Path

from analysis.benchmarks.demos.drawing import RATE, canvas, figure, save_clip, save_json_lines
from analysis.benchmarks.demos.exercises import ASPECTS, EXERCISES, pose
from analysis.benchmarks.exact import DOMAIN_OF

_TAKES, _CLIPS_A_TAKE = 44, 2


def build(folder: Path) -> None:
    """Write the demo's annotations and clips into `folder`, in the release's layout."""
    draw = random.Random(0)
    activities, exercises, records = list(DOMAIN_OF), list(EXERCISES), []
    for take in range(_TAKES):
        activity, exercise = activities[take % len(activities)], exercises[take % 3]
        for clip in range(_CLIPS_A_TAKE):
            is_ge, time = (
                draw.random() < (0.3 if take % len(activities) < 5 else 0.65),
                round(10 * clip + draw.random(), 6),
            )
            name, other = draw.sample(EXERCISES[exercise], 2)
            aspect, second = ASPECTS[name], ASPECTS[other]
            item_id = f"{activity}_{'ge' if is_ge else 'tips'}_demo_take{take:02d}_{time}"
            # An odd number of repetitions puts a turning point in the middle of the clip.
            steps, faults = 2 * RATE, () if is_ge else {name}
            phases = (n % steps / steps for n in range(steps * draw.choice((1, 1, 3, 3, 5, 9))))
            save_clip(
                folder / "data" / f"{item_id}.mp4", (figure(canvas(take), pose(exercise, faults, p)) for p in phases)
            )
            good, bad = "{}, which is good form.", "{}, which needs work."
            truth, opposite = good.format(aspect.good), bad.format(aspect.bad)
            false = [bad.format(text) for text in (second.bad, aspect.never)] + [good.format(second.never)]
            records.append(
                {
                    "file_name": f"{item_id}.mp4",
                    "id": item_id,
                    "domain": activity,
                    "is_ge": is_ge,
                    "groundTruth": truth if is_ge else opposite,
                    "negative_comments": [opposite if is_ge else truth, *false],
                    "take_name": f"demo_take{take:02d}",
                    "video_time": time,
                    "task_name": f"Performing the {exercise}",
                }
            )
    save_json_lines(folder / "data" / "metadata.jsonl", records)
