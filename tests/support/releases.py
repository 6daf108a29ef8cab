"""Synthetic annotation files at the real releases' sizes, without videos, and simulated replies to them."""

import json
import random
from pathlib import Path

import pandas as pd

from analysis.benchmarks.actionlens import SIZES
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.benchmarks.exact import DOMAIN_OF
from analysis.benchmarks.fitaqa.form_errors import DIMENSION_OF
from analysis.benchmarks.release import SYNTHETIC_MARK

VERBS = ["hold", "pick up", "put down", "cut", "wipe", "open", "turn", "press", "move", "reach for", "pour", "stir"]
THINGS = ["cup", "knife", "plate", "lid", "drawer", "bottle", "towel", "pan", "box", "screw", "cable", "brush", "bowl"]
WORDS = [f"{a}{b}" for a in ("ka", "lo", "mi", "nu", "pe", "ri", "so", "tu") for b in "bcdfgklmnprtvz"]
HAND_KEYS = {"left": "left_hand", "right": "right_hand", "both": "both_hands"}


def _folder(path):
    path = Path(path)
    path.mkdir(parents=True, exist_ok=True)
    (path / SYNTHETIC_MARK).touch()
    return path


def _sentence(draw, words=6):
    return " ".join(draw.choices(WORDS, k=words))


def actionlens(path, scale=1.0, videos=64):
    folder, draw = _folder(path), random.Random(0)
    (folder / "dataset").mkdir()
    for diagnostic, size in enumerate(SIZES["full"], 1):
        records = []
        for number in range(round(size * scale)):
            segment = f"video_{draw.randrange(videos):05d}_{900 + number % 900}_{number:04d}"
            options = [f"{label}. {_sentence(draw)}" for label in "ABCD"]
            question = {"question": "What happens?", "options": options, "answer": draw.choice("ABCD")}
            records.append(question | {"segment_id": segment, "video_path": f"clips/{diagnostic}/{segment}.mp4"})
        (folder / "dataset" / f"{diagnostic}_questions.json").write_text(json.dumps(records))
    return folder


def exact(path, size=3521):
    folder, draw, records = _folder(path), random.Random(0), []
    for number in range(size):
        activity = draw.choices(list(DOMAIN_OF), (1047, 220, 302, 309, 365, 170, 194, 140, 205, 130, 439))[0]
        is_ge, take = draw.random() < (0.16 if activity == "basketball" else 0.55), f"{activity}{draw.randrange(60)}"
        item_id = f"{activity}_{'ge' if is_ge else 'tips'}_{take}_{number}.5"
        record = {"file_name": f"{item_id}.mp4", "id": item_id, "domain": activity, "is_ge": is_ge, "take_name": take}
        texts = {"groundTruth": _sentence(draw), "negative_comments": [_sentence(draw) for _ in range(4)]}
        records.append(record | texts | {"task_name": f"Practising {activity} - drill number {number % 2 + 1}"})
    save_json_lines(folder / "data" / "metadata.jsonl", records)
    return folder


def fitaqa(path, pairs=2562, grounding=388):
    folder, draw, errors = _folder(path), random.Random(0), list(DIMENSION_OF)
    sources = ["QEVD-FIT-300k"] * 8 + ["EgoExo-Fitness", "Kinetics-700", "UCF101"]

    def common(clip, source):
        labels = draw.sample(errors[clip % 30 : clip % 30 + 9], draw.choice((1, 1, 2)))
        video = {"dataset": source, "video_name": f"{clip}.mp4", "video_sha256": None}
        return video | {"action_name": f"exercise number {clip % 30}", "form_error": labels}

    choices, spans = [], []
    for pair in range(pairs):
        clip = round(pair / 1.3)
        shared, faulty = common(clip, sources[clip % 11]), draw.random() < 0.59
        for task, count in (("perception", draw.choice((3, 4))), ("judgement", 2)):
            correct, wrong = draw.sample("ABCD"[:count], 2)
            options = [{"label": label, "text": _sentence(draw)} for label in "ABCD"[:count]]
            question = {"question_id": f"{task}_{pair:06d}", "task": task, "question": shared["form_error"][0]}
            answers = {"options": options, "gold": wrong if faulty else correct, "correct_form_option": correct}
            choices.append(shared | question | answers)
    for number in range(grounding):
        starts = [15 * n + draw.uniform(0, 3) for n in range(draw.choice((1, 1, 2)))]
        gold = [{"start": start, "end": start + draw.uniform(1, 12)} for start in starts]
        question = {"question_id": f"grounding_{number:06d}", "task": "temporal_grounding", "error_detail": "A fault."}
        spans.append(common(round(number / 1.6), "QEVD-FIT-COACH") | question | {"gold": gold})
    for name, rows in (("multiple_choice", choices), ("temporal_grounding", spans)):
        (folder / "data" / name).mkdir(parents=True)
        pd.DataFrame(rows).to_parquet(folder / "data" / name / "test-00000-of-00001.parquet")
    return folder


def egoactionbench(path, episodes=1407, actions=41132):
    folder, draw, records = _folder(path), random.Random(0), []
    for number in range(episodes):
        clock, gold = dict.fromkeys(HAND_KEYS, 0.0), []
        for _ in range(actions // episodes + (number < actions % episodes)):
            hand = draw.choices(list(HAND_KEYS), (17319, 19758, 4055))[0]
            start = clock[hand] + draw.random() * (4 if hand == "both" else 0.5)
            clock[hand] = end = start + 0.05 + draw.lognormvariate(-0.6, 0.9)
            tool = f" with the {draw.choice(THINGS)}" * (draw.random() < 0.2)
            caption = f"{draw.choice(VERBS)} the {draw.choice(WORDS)} {draw.choice(THINGS)}{tool}"
            gold.append({"hand": hand, "caption": caption, "start": round(start, 2), "end": round(end, 2)})
        video_id = f"{('epic', 'ego4d', 'egolife')[number % 3]}_{number}"
        records.append({"video_id": video_id, "duration": max(clock.values()) + 0.5, "gt": gold})
    save_json_lines(folder / "annotations.jsonl", records)
    return folder


def gold_reply(item):
    if item["labels"] or not isinstance(item["gold"][0], dict):
        return item["gold"] if item["labels"] else json.dumps(item["gold"])
    return json.dumps(by_hand(item["gold"]))


def by_hand(actions):
    return {
        key: [{name: a[name] for name in ("start", "end", "caption")} for a in actions if a["hand"] == hand]
        for hand, key in HAND_KEYS.items()
    }


def noisy_reply(item, skill, draw):
    """Right with a probability near `skill`, which varies by source video."""
    skill += random.Random(item["cluster"]).uniform(-0.2, 0.2)
    if item["labels"]:
        return item["gold"] if draw.random() < skill else draw.choice([*item["labels"], item["labels"][0], "Unsure."])
    if not isinstance(item["gold"][0], dict):
        return json.dumps([[round(max(0, t + draw.gauss(0, 1 / skill)), 1) for t in span] for span in item["gold"]])
    actions = []
    for action in (action for action in item["gold"] if draw.random() < 0.5 + skill):
        start, end = action["start"] + draw.gauss(0, 0.1), action["end"] + draw.expovariate(8 * skill)
        caption = action["caption"] if draw.random() < skill else f"{draw.choice(VERBS)} a {draw.choice(THINGS)}"
        hand = action["hand"] if draw.random() < 0.9 else "left"
        actions.append({"hand": hand, "start": round(start, 2), "end": round(end, 2), "caption": caption})
    return json.dumps(by_hand(actions))


def predictions(path, data, skill=None, seed=0):
    """A plain file of replies to a loaded benchmark: the right ones, or with `skill`, noisy ones."""
    draw = random.Random(seed)
    rows = [
        {"item_id": item["item_id"], "response": noisy_reply(item, skill, draw) if skill else gold_reply(item)}
        | ({"options": item["options"]} if data.benchmark.shuffles else {})
        for item in data.items.to_dict("records")
    ]
    save_json_lines(Path(path), rows)
    return str(path)
