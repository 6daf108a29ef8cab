"""A FitAQA release: short clips of one repetition, and long ones in which some repetitions are faulty."""

import random
from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.benchmarks.demos.drawing import RATE, canvas, figure, save_clip
from analysis.benchmarks.demos.exercises import ASPECTS, EXERCISES, pose
from analysis.core.files import sha256

_SHORT, _LONG, _REPETITION = 36, 12, 2  # Clips, clips, seconds.
_SOURCES = ("QEVD-FIT-300k", "EgoExo-Fitness", "Kinetics-700", "UCF101")


def build(folder: Path) -> None:
    """Write the demo's annotations and clips into `folder`, in the release's layout."""
    draw = random.Random(0)
    names = list(EXERCISES)
    choices: list[dict[str, Any]] = []
    for number in range(_SHORT):
        exercise = names[number % 3]
        faults = {aspect for aspect in EXERCISES[exercise] if draw.random() < 0.6}
        video = _video(folder, _SOURCES[number % 4], number, exercise, [faults])
        for aspect in EXERCISES[exercise]:
            choices += [video | question for question in _pair(len(choices) // 2 + 1, aspect, aspect in faults, draw)]

    grounding = []
    for number in range(_LONG):
        exercise = names[number % 3]
        aspect = EXERCISES[exercise][number % 2]
        faulty = [False, True, *(draw.random() < 0.45 for _ in range(3 + number % 5))]
        draw.shuffle(faulty)
        video = _video(folder, "QEVD-FIT-COACH", _SHORT + number, exercise, [{aspect} if f else () for f in faulty])
        runs = [[place for place, _ in run] for bad, run in groupby(enumerate(faulty), lambda p: p[1]) if bad]
        question = {
            "question_id": f"grounding_{number + 1:06d}",
            "task": "temporal_grounding",
            "form_error": list(ASPECTS[aspect].form_errors[:1]),
            "error_detail": ASPECTS[aspect].bad + ".",
            "gold": [{"start": float(run[0] * _REPETITION), "end": float((run[-1] + 1) * _REPETITION)} for run in runs],
        }
        grounding.append(video | question)

    for name, rows in (("multiple_choice", choices), ("temporal_grounding", grounding)):
        (folder / "data" / name).mkdir(parents=True)
        pd.DataFrame(rows).to_parquet(folder / "data" / name / "test-00000-of-00001.parquet")


def _video(
    folder: Path, source: str, number: int, exercise: str, repetitions: Sequence[Collection[str]]
) -> dict[str, Any]:
    steps = _REPETITION * RATE
    frames = [figure(canvas(number), pose(exercise, faults, n / steps)) for faults in repetitions for n in range(steps)]
    path = folder / "videos" / source / f"demo_{number:04d}.mp4"
    if source == "UCF101":  # A folder of frames, as in the release.
        (path := path.with_suffix("")).mkdir(parents=True)
        for second, frame in enumerate([*frames[::RATE], frames[0]], 1):
            frame.save(path / f"{second:03d}.jpg")
    else:
        save_clip(path, frames)
    checksum = sha256(path) if path.is_file() else None
    return {"dataset": source, "video_name": path.name, "video_sha256": checksum, "action_name": exercise}


def _pair(number: int, name: str, is_faulty: bool, draw: random.Random) -> list[dict[str, Any]]:
    aspect = ASPECTS[name]
    seen = [aspect.good, aspect.bad, aspect.never]
    judged = ["Yes, it is correct", "No, it is not correct"]
    questions = []
    for task, text, options in (
        ("perception", f"Which best describes {aspect.subject}?", seen),
        ("judgement", f"Is the exercise done correctly as regards {aspect.subject}?", judged),
    ):
        shown = draw.sample(options, len(options))
        label = dict(zip(shown, "ABC", strict=False))
        questions.append(
            {
                "question_id": f"{task}_{number:06d}",
                "task": task,
                "form_error": list(aspect.form_errors),
                "question": text,
                "options": [{"label": label[option], "text": option + "."} for option in shown],
                "gold": label[options[is_faulty]],
                "correct_form_option": label[options[0]],
            }
        )
    return questions
