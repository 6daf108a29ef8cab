"""Dense captions: what each hand does, and when. The protocol is EgoActionBench's."""

import json
import random
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis import judges
from analysis.core.notes import Note
from analysis.core.records import Grade, Item
from analysis.kinds.base import RIGHT, SLACK, Kind, Outcome, Span
from analysis.kinds.captions import matching
from analysis.kinds.captions.units import SHARES, episode_scores, gold_actions, predicted_actions, scored_units
from analysis.kinds.intervals import guessed_span
from analysis.kinds.task import Task
from analysis.parameters import ScoringParameters
from analysis.parsing.actions import HANDS, parse_actions

_HAND_KEYS = ("left_hand", "right_hand", "both_hands")


class DenseCaptions(Kind):
    """An item is an episode, and its units are the gold actions and the predictions that are left over."""

    name = "dense_captioning"
    metrics, max_tokens = matching.HEADLINE, 4096
    instruction = (
        'Answer with one JSON object and nothing else. Its keys are "left_hand", "right_hand" and "both_hands", '
        'and each holds a list of objects with the keys "start", "end" and "caption".'
    )
    errors = {
        "missed action": "no prediction for that hand covers the action",
        "merged": "one long prediction covers this action and another",
        "fragmented": "several short predictions share the action",
        "wrong hand": "the best prediction gives the action to another hand",
        "wrong verb": "the object is right, and the verb is not",
        "wrong object": "the verb is right, and the object is not",
        "wrong verb and object": "a prediction covers the action, and neither its verb nor its object is right",
        "wrong detail": "the verb and the object are right, and another part of the caption is not",
        "loose boundaries": "the words are right, and the times overlap too little",
        "surplus prediction": "a predicted action that matches no gold one",
        "invalid prediction": "a predicted action that lacks its times, its hand or its caption",
    }
    unit_headings = {
        "source": "Source",
        "hand": "Hand",
        "start": "Start (s)",
        "end": "End (s)",
        "caption": "Caption",
        "predicted": "Predicted as",
    }
    unit_texts = ("caption", "predicted")

    def gold(self, cell: Any, item: Item) -> Any:
        raise ValueError("Dense captions are read from EgoActionBench's layout, and not from a table")

    def guess(self, item: Item, rule: str, draw: random.Random) -> str:
        spans = {hand: guessed_span(item, rule, draw) for hand in _HAND_KEYS}
        return json.dumps(
            {hand: [{"start": a, "end": b, "caption": "hold the object"}] for hand, (a, b) in spans.items()}
        )

    def has_answered(self, reply: str, item: Item) -> bool:
        parsed = parse_actions(reply)
        return parsed is not None and not parsed.cut_off

    def graded(self, reply: str, item: Item) -> Grade:
        parsed = parse_actions(reply)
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
        pairs = matching.candidates(actions, predictions, min(matching.THRESHOLDS))
        captions = predictions["caption"].str.normalize("NFC").to_numpy(object)[pairs["prediction"]]
        judged = judges.judge_pairs([references[action] for action in pairs["action"]], list(captions), scoring)
        pairs = pairs.assign(**judged.verdicts)

        task = _task(actions, predictions, pairs)
        if (is_failed := pairs["Content"].isna()).any():
            # A failed call could have found every required field right. The times and the hands are known.
            needs = actions.iloc[pairs["action"]].set_axis(pairs.index)
            right = {name: pairs[name].mask(is_failed & needs[f"needs_{name}"], 1) for name in matching.FIELDS}
            if_right = _task(actions, predictions, pairs.assign(**right).fillna({"Content": 1}))
            failed = task.variants["threshold"].loc[lambda units: units["outcome"] == "not judged", ["unit_id"]]
            task = replace(task, doubts=failed.assign(doubt="failed"), alternatives={"if_right": if_right})
        derived = sum("fields" not in action for gold in items["gold"] for action in gold)
        unread = sum("unread_facet" in action for gold in items["gold"] for action in gold)
        notes = judged.notes + Note.counted("derived_fields", derived - unread) + Note.counted("unread_facets", unread)
        notes += Note.counted("unjudged_actions", int((task.units["outcome"] == "not judged").sum()))
        provenance = judged.provenance | {
            "actions_with_fields_derived_from_caption": derived,
            "actions_with_unread_facet": unread,
        }
        return Outcome({self.name: task}, episode_scores(task.units, items), notes, provenance)

    def if_right(self, items: pd.DataFrame, task: Task) -> Task:
        # Worked out from the units, since a judge need not be paid to find that a caption equals itself.
        task = task.alternatives.get("if_right", task)
        episodes = items["item_id"][items["doubt"].notna()]

        def perfected(units: pd.DataFrame) -> pd.DataFrame:
            is_doubtful = units["item_id"].isin(episodes)
            return pd.concat([units[~is_doubtful], matching.perfect(units[is_doubtful])], ignore_index=True)

        variants = {facet: perfected(units) for facet, units in task.variants.items()}
        return replace(task, units=perfected(task.units), variants=variants)

    def describe(self, answer: Any, item: Item) -> str:
        count = len(self.spans(answer))
        return "1 action" if count == 1 else f"{count:,} actions"

    def spans(self, answer: Any) -> list[Span]:
        """The gold actions are a list, and those that were read are JSON with a list for each hand."""
        if isinstance(answer, str):
            by_hand = json.loads(answer).items()
            answer = [action | {"hand": key.partition("_")[0]} for key, actions in by_hand for action in actions]
        actions = answer if isinstance(answer, list) else []
        return [Span(action["start"], action["end"], action["hand"], action["caption"]) for action in actions]

    def classify(self, units: pd.DataFrame) -> pd.Series:
        """Each outcome, with a wrong verb told from a wrong object. An action that was not judged has none."""
        verb, thing = (units[field] < units[f"needs_{field}"] - SLACK for field in ("Verb", "Objects"))
        words = np.select(
            [verb & thing, verb, thing], ["wrong verb and object", "wrong verb", "wrong object"], "wrong detail"
        )
        kinds = units["outcome"].mask(units["outcome"] == "wrong verb or object", words)
        return kinds.replace({"right": RIGHT, "missed": "missed action"}).where(kinds != "not judged")


def _task(actions: pd.DataFrame, predictions: pd.DataFrame, pairs: pd.DataFrame) -> Task:
    """The units at the protocol's threshold, and those at each threshold for the facet of that name."""
    names = actions["item_id"] + "/" + actions.groupby("episode").cumcount().astype(str)
    by_threshold = {
        t: scored_units(actions.assign(unit_id=names + f"/{t}"), predictions, pairs[pairs["overlap"] >= t - SLACK])
        for t in matching.THRESHOLDS
    }
    variant = pd.concat([table.assign(threshold=str(t)) for t, table in by_threshold.items()], ignore_index=True)
    others = (matching.CONTENT, *SHARES)
    return Task(by_threshold[matching.THRESHOLD], matching.HEADLINE, others, variants={"threshold": variant})
