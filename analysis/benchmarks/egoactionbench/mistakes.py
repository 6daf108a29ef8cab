"""EgoActionBench's kinds of error, from each action's outcome."""

import json
from typing import Any

import numpy as np
import pandas as pd

from analysis.benchmarks.mistakes import RIGHT, Mistakes, Span
from analysis.metrics.intervals import SLACK


class CaptionMistakes(Mistakes):
    """An item is an episode, and its units are the gold actions and the predictions that are left over."""

    rule = "An episode is wrong unless it has the full score."
    meanings = {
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

    def is_wrong(self, items: pd.DataFrame) -> pd.Series:
        """Which episodes lose any point."""
        return items["score"] < 1 - SLACK

    def spans(self, answer: Any) -> list[Span]:
        """The gold actions are a list, and those that were read are JSON with a list for each hand."""
        if isinstance(answer, str):
            by_hand = json.loads(answer).items()
            answer = [action | {"hand": key.partition("_")[0]} for key, actions in by_hand for action in actions]
        actions = answer if isinstance(answer, list) else []
        return [Span(action["start"], action["end"], action["hand"], action["caption"]) for action in actions]

    def kinds(self, task: str, units: pd.DataFrame) -> pd.Series:
        """Each outcome, with a wrong verb told from a wrong object. An action that was not judged has no kind."""
        verb, thing = (units[field] < units[f"needs_{field}"] - SLACK for field in ("Verb", "Objects"))
        words = np.select(
            [verb & thing, verb, thing], ["wrong verb and object", "wrong verb", "wrong object"], "wrong detail"
        )
        kinds = units["outcome"].mask(units["outcome"] == "wrong verb or object", words)
        return kinds.replace({"right": RIGHT, "missed": "missed action"}).where(kinds != "not judged")
