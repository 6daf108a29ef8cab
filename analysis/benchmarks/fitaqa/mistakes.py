"""FitAQA's kinds of error: in seeing a fault of form, and in judging it."""

import numpy as np
import pandas as pd

from analysis.benchmarks.mistakes import NO_ANSWER, RIGHT, Mistakes


class FormMistakes(Mistakes):
    """Misses and false alarms for each question, and misjudgements for each pair."""

    meanings = {
        "miss": "the form is faulty, and the model calls it correct",
        "false alarm": "the form is correct, and the model finds a fault",
        "wrong fault": "the form is faulty, and the model names another fault",
        "misjudgement": "the perception question of a pair is right, and its judgement question is wrong",
        "judged without seeing": "the judgement question of a pair is right, and its perception question is wrong",
        "both wrong": "both questions of a pair are wrong",
        **Mistakes.meanings,
    }

    def kinds(self, task: str, units: pd.DataFrame) -> pd.Series:
        """The first kind that holds. Unlike in the miss rate, a reply with no answer is a kind of its own."""
        if task == "paired":
            holds = {
                RIGHT: units["score"] == 1,
                "misjudgement": units["seen"] == 1,
                "judged without seeing": units["only_judged"] == units["unseen"],
            }
            return pd.Series(np.select(list(holds.values()), list(holds), "both wrong"), units.index)
        if task in ("perception", "judgement"):
            holds = {
                RIGHT: units["score"] == 1,
                NO_ANSWER: units["answer"].isna(),
                "false alarm": units["gold"] == units["correct_form_option"],
                "miss": units["answer"] == units["correct_form_option"],
            }
            return pd.Series(np.select(list(holds.values()), list(holds), "wrong fault"), units.index)
        return super().kinds(task, units)
