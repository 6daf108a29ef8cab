"""The embedded judge against EPIC-KITCHENS-100's narrations and classes, and against another judge's verdicts."""

import json
import random
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import cohen_kappa_score

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.judges.embedded import derive, verdict


def agreement(path, size=2000):
    """On `size` pairs of one class and as many of two, drawn from the distinct narrations with one noun."""
    segments = pd.read_csv(path)
    rows = segments[~segments["all_nouns"].str.contains(",")].drop_duplicates("narration").to_dict("records")
    results = []
    for place, (field, word) in enumerate((("Verb", "verb"), ("Objects", "noun"))):
        # The second, harder, set has only pairs whose verbs or nouns are themselves other words.
        for pairs, wording in (("narrations differ", "narration"), ("the word differs", word)):
            draw, truth, said = random.Random(0), [], []
            for same in (True, False):
                while len(truth) < size * (2 - same):
                    a = draw.choice(rows)
                    others = [b for b in draw.sample(rows, 400) if (a[f"{word}_class"] == b[f"{word}_class"]) == same]
                    if b := next((b for b in others if _head(a[wording]) != _head(b[wording])), None):
                        truth.append(same)
                        said.append(verdict(derive(a["narration"]), b["narration"])[place] >= 0.5)
            agreed = sum(t == s for t, s in zip(truth, said, strict=True)) / len(truth)
            results.append((field, pairs, len(truth), 100 * agreed, cohen_kappa_score(truth, said)))
    return pd.DataFrame(results, columns=["field", "pairs", "n", "agreement", "kappa"])


def strategies(path, every=1):
    """EgoActionScore for ways of captioning the narrated segments of `every` nth video, all with the gold times."""
    segments, draw = pd.read_csv(path), random.Random(0)
    gold, classes = segments["narration"], segments["verb_class"] * 1000 + segments["noun_class"]
    synonyms, narrations = gold.groupby(classes).unique(), gold.tolist()
    verbs, nouns = (gold.str.split().str[place].value_counts().index[:20].tolist() for place in (0, -1))
    captions = {
        "The man": "The man " + gold,
        "A woman in a blue shirt": "A woman in a blue shirt will " + gold,
        "other words": [
            draw.choice([other for other in synonyms[key] if other != own] or [own])
            for key, own in zip(classes, gold, strict=True)
        ],
        "one guess": draw.choices(narrations, k=len(gold)),
        "five guesses, and": [" and ".join(draw.sample(narrations, 5)) for _ in gold],
        "five guesses, spaces": [" ".join(draw.sample(narrations, 5)) for _ in gold],
        "frequent pair": f"{verbs[0]} {nouns[0]}",
        "frequent words, commas": ", ".join(verbs + nouns),
        "frequent words, spaces": " ".join(nouns + verbs),
    }
    times = {name: pd.to_timedelta(segments[f"{name}_timestamp"]).dt.total_seconds() for name in ("start", "stop")}
    actions = pd.DataFrame({"hand": "right", "start": times["start"], "end": times["stop"]})

    def episodes(texts):
        by_video = actions.assign(caption=texts).groupby(segments["video_id"])
        return [(video, rows.to_dict("records")) for video, rows in by_video][::every]

    scores = {}
    with tempfile.TemporaryDirectory() as folder:
        records = [{"video_id": video, "duration": 4000, "gt": rows} for video, rows in episodes(gold)]
        save_json_lines(Path(folder, "annotations.jsonl"), records)
        for number, (name, texts) in enumerate(captions.items()):
            replies = [{"id": video, "response": json.dumps({"right_hand": rows})} for video, rows in episodes(texts)]
            given = {"data": folder, "runs_dir": f"{folder}/runs", "predictions": pd.DataFrame(replies), "n_boot": 20}
            scored = analysis.evaluate("egoactionbench", f"m{number}", **given)
            scores[name] = scored.breakdown(metric="EgoActionScore")["estimate"].item()
    return pd.Series(scores)


def pair_agreement(path):
    """On pairs of a person's and a model's caption, with Qwen3-32B's yes or no, by two rules for our own yes."""
    pairs = pd.read_csv(path, sep=";")
    fields = pd.DataFrame([verdict(derive(gold), said) for gold, said in pairs[["gold", "pred"]].to_numpy()])
    truth = pairs["qwen3_32b_awq"] == 1
    rules = {"Verb and Objects": fields[[0, 1]].fillna(1).eq(1).all(axis=1), "any field": fields.gt(0).any(axis=1)}
    rows = [(name, yes.sum(), 100 * yes.eq(truth).mean(), cohen_kappa_score(truth, yes)) for name, yes in rules.items()]
    return pd.DataFrame(rows, columns=["rule", "accepted", "agreement", "kappa"])


def _head(text):
    """`pick` of the verb `pick-up`, `board` of the noun `board:cutting`, or a whole narration."""
    return text if " " in text else text.replace(":", "-").partition("-")[0]
