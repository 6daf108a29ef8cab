"""EgoActionBench: what each hand does, and when, in first-person video.

published/ has the tables of arXiv 2611.03646, protocol version 5.5. Flora is in the paper's Table 3 only, and not on
the benchmark's site.
"""

import json
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from analysis import judges
from analysis.benchmarks.base import Benchmark, Outcome
from analysis.benchmarks.egoactionbench import dense, outcomes
from analysis.benchmarks.egoactionbench.annotations import TASK, read_episodes
from analysis.benchmarks.egoactionbench.mistakes import CaptionMistakes
from analysis.benchmarks.egoactionbench.units import episode_scores, gold_actions, predicted_actions, scored_units
from analysis.benchmarks.release import Release
from analysis.core.parameters import DataParameters, ScoringParameters
from analysis.core.records import Grade, Item
from analysis.metrics.intervals import SLACK
from analysis.metrics.task import Task
from analysis.parsing.actions import HANDS, parse_actions

_HAND_KEYS = ("left_hand", "right_hand", "both_hands")
# The paper's rules in our words. Like its prompt, this gives the clip's length and not the frames' times.
_PROMPT = """This first-person video is {duration} seconds long. List what the camera wearer's hands do.

- Give each atomic action its own segment. Holding something is an action; idle time gets no segment.
- Start a new segment when the action, the object, the contact or the dominant motion changes. While none of them \
changes, keep one segment.
- Left and right are the wearer's own, anatomical left and right, wherever a hand is in the picture.
- Segment each hand by itself. The two hands' segments need not start or end together.
- Use both_hands only while both hands touch the same object, and still list each hand's own action.
- A caption is a short English phrase that names the action, the object, and the tool if there is one. Say what is \
seen, and not what the wearer intends.
- Times are in seconds, from 0 to {duration}. An action that lasts to the end of the video ends at exactly {duration}.
- Sort each list by start. The list of a hand that stays idle is empty.

For example, in another video of 5 seconds the left hand holds a notebook throughout, and the right hand takes a \
stamp and presses it down:
{"left_hand": [{"start": 0, "end": 5, "caption": "Hold the notebook."}], \
"right_hand": [{"start": 0.8, "end": 1.6, "caption": "Pick up the stamp."}, \
{"start": 2.1, "end": 3.4, "caption": "Press the stamp onto the notebook."}], "both_hands": []}

{instruction}"""


class EgoActionBenchParameters(DataParameters):
    """With `derive_fields`, an action whose `facet` has an unknown shape gets its fields from its caption."""

    derive_fields: bool = False


class EgoActionBench(Benchmark):
    """Dense captions for each hand, scored by their timing and by a judge of their words."""

    name, title, hub = "egoactionbench", "EgoActionBench", "play0718/EgoActionBench"
    annotations = ("annotations.jsonl",)
    facets = ("source", "hand", "duration_bin", "threshold")
    stratum = "source"
    data_parameters = EgoActionBenchParameters
    optional_parameters = ("judge",)
    has_options = False
    mistakes = CaptionMistakes()
    frames, fps = None, 2
    max_tokens = {TASK: 4096}
    templates = {TASK: _PROMPT}
    instructions = {
        TASK: 'Answer with one JSON object and nothing else. Its keys are "left_hand", "right_hand" and "both_hands", '
        'and each holds a list of objects with the keys "start", "end" and "caption".'
    }

    def read(self, release: Release, parameters: EgoActionBenchParameters) -> list[Item]:
        return read_episodes(release, parameters.derive_fields)

    def baseline_reply(self, span: Callable[[], list[float]]) -> str:
        keys = ("start", "end", "caption")
        return json.dumps({hand: [dict(zip(keys, (*span(), "hold the object"), strict=True))] for hand in _HAND_KEYS})

    def has_answered(self, item: Item, text: str) -> bool:
        parsed = parse_actions(text)
        return parsed is not None and not parsed.cut_off

    def grade(self, item: Item, response: str) -> Grade:
        parsed = parse_actions(response)
        if parsed is None:
            return {"answer": None, "score": 0.0, "actions": []}
        valid = [action for action in parsed.actions if not action.fault]
        answer = {
            key: [{"start": a.start, "end": a.end, "caption": a.caption} for a in valid if a.hand == hand]
            for hand, key in zip(HANDS, _HAND_KEYS, strict=True)
        }
        counts = {"invalid": len(parsed.actions) - len(valid), "cut_off": parsed.cut_off or item.get("cut_off", False)}
        return {"answer": json.dumps(answer, ensure_ascii=False), "score": 0.0, "actions": parsed.actions} | counts

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        actions, references = gold_actions(items)
        predictions = predicted_actions(items)
        pairs = dense.candidates(actions, predictions, min(dense.THRESHOLDS))
        captions = predictions["caption"].str.normalize("NFC").to_numpy(object)[pairs["prediction"]]
        judged = judges.judge_pairs([references[action] for action in pairs["action"]], list(captions), scoring)
        pairs = pairs.assign(**judged.verdicts)

        task = _task(actions, predictions, pairs)
        if (is_failed := pairs["Content"].isna()).any():
            # A failed call could have found every required field right. The times and the hands are known.
            needs = actions.iloc[pairs["action"]].set_axis(pairs.index)
            right = {name: pairs[name].mask(is_failed & needs[f"needs_{name}"], 1) for name in dense.FIELDS}
            if_right = _task(actions, predictions, pairs.assign(**right).fillna({"Content": 1}))
            failed = task.variants["threshold"].loc[lambda units: units["outcome"] == "not judged", ["unit_id"]]
            task = replace(task, doubts=failed.assign(doubt="failed"), alternatives={"if_right": if_right})
        derived = sum("fields" not in action for gold in items["gold"] for action in gold)
        unread = sum("unread_facet" in action for gold in items["gold"] for action in gold)
        provenance = judged.provenance | {
            "actions_with_fields_derived_from_caption": derived,
            "actions_with_unread_facet": unread,
        }
        return Outcome({TASK: task}, episode_scores(task.units, items), judged.caveat, provenance)

    def if_right(self, items: pd.DataFrame, scores: Outcome, scoring: ScoringParameters) -> dict[str, Task]:
        # Worked out from the units, since a judge need not be paid to find that a caption equals itself.
        task = scores.tasks[TASK].alternatives.get("if_right", scores.tasks[TASK])
        episodes = items["item_id"][items["doubt"].notna()]

        def mended(units: pd.DataFrame) -> pd.DataFrame:
            is_doubtful = units["item_id"].isin(episodes)
            return pd.concat([units[~is_doubtful], dense.perfect(units[is_doubtful])], ignore_index=True)

        variants = {facet: mended(units) for facet, units in task.variants.items()}
        return {TASK: replace(task, units=mended(task.units), variants=variants)}


def _task(actions: pd.DataFrame, predictions: pd.DataFrame, pairs: pd.DataFrame) -> Task:
    """The units at the protocol's threshold, and those at each threshold for the facet of that name."""
    names = actions["item_id"] + "/" + actions.groupby("episode").cumcount().astype(str)
    by_threshold = {
        t: scored_units(actions.assign(unit_id=names + f"/{t}"), predictions, pairs[pairs["overlap"] >= t - SLACK])
        for t in dense.THRESHOLDS
    }
    variant = pd.concat([table.assign(threshold=str(t)) for t, table in by_threshold.items()], ignore_index=True)
    others = (dense.CONTENT, *outcomes.SHARES)
    return Task(by_threshold[dense.THRESHOLD], dense.HEADLINE, others, variants={"threshold": variant})


BENCHMARK = EgoActionBench()
