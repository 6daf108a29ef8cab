"""Free text as the answer, such as feedback on an action. An item's `gold` is a list of references."""

import random
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.errors import InputError
from analysis.core.notes import Note
from analysis.core.options import is_blank, structure
from analysis.core.records import Grade, Item, items_of
from analysis.core.row import as_text
from analysis.judges.text_judge import COLUMNS, LOGGED, ask_judge
from analysis.kinds import overlap
from analysis.kinds.base import NO_ANSWER, PEOPLE, Kind, Outcome
from analysis.kinds.task import Task
from analysis.parameters import ScoringParameters
from analysis.parsing.reasoning import final_text
from analysis.stats import weighted
from analysis.stats.agreement import kappa
from analysis.stats.sums import Metric, share


def _corrected(judge: np.ndarray, people: np.ndarray, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """An item with no reply is wrong for people too, so only the judged share of the items is corrected."""
    judged_share = weighted.ratio(np.isfinite(judge).astype(float) @ weights, counts @ weights)
    return judged_share * weighted.prediction_powered(judge, people, weights)


ACCURACY = share("accuracy", "accepted", "has_verdict")
JUDGE_SCORE = share("judge_score", "points", "has_points", unit="of 5", bounds=(0, 5))
CORRECTED_ACCURACY = Metric(
    "corrected_accuracy", _corrected, columns=("judge_verdict", PEOPLE, "has_verdict"), n="is_checked", from_sample=True
)


class FreeText(Kind):
    """An item's `score` is the judge's verdict, or without a judge its exact match."""

    name = "free_text"
    template = "{question}"  # Only the question knows whether it wants a word or a paragraph.
    max_tokens = 256
    has_judge, parameters = True, ("judge", "judge_prompt")
    most_answer_columns = 100
    metrics = overlap.METRICS
    errors = {
        "wrong answer": "the judge rejects the reply; or, with no judge, it is none of the references",
        NO_ANSWER: "the reply is missing or empty",
    }

    def gold(self, cell: Any, item: Item) -> list[str]:
        """A list of texts, or one text in which `|` separates the references, as it does options."""
        listed = structure(cell)
        references = listed if isinstance(listed, list) else as_text(cell).split("|")
        if any(isinstance(one, list | dict) for one in references):
            raise ValueError("The answer is neither a text nor a list of texts")
        if not (texts := [as_text(one).strip() for one in references if not is_blank(one)]):
            raise ValueError("The answer is empty")
        return texts

    def graded(self, reply: str, item: Item) -> Grade:
        """A reply that was cut off counts as far as it goes."""
        text = final_text(reply).strip()
        return {"answer": text or None, "score": overlap.exact_match(text, item["gold"] or [])}

    def has_answered(self, reply: str, item: Item) -> bool:
        return False

    def write(self, answer: Any) -> str:
        return answer[0] if isinstance(answer, list) else answer

    def describe(self, answer: Any, item: Item) -> str:
        texts = answer if isinstance(answer, list) else [answer if len(answer) <= 80 else f"{answer[:79]}…"]
        return " or ".join(f"“{text}”" for text in texts)

    def guess(self, item: Item, rule: str, draw: random.Random) -> str:
        """Every baseline says what fits any clip."""
        return "A person is doing something in the video."

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        name, overlaps = items["task"].iloc[0], _overlaps(items, items["answer"])
        units, shown = items.assign(**overlaps), overlaps[["exact_match", "token_f1", "rouge_l"]]
        if not scoring.changed("judge"):
            notes = [Note("no_judge"), *Note.counted("unused_verdicts", items.filter([PEOPLE]).count().sum())]
            return Outcome({name: Task(units, self.metrics)}, notes=notes, item_columns=shown)

        verdicts, provenance = _verdicts(items[items["answer"].notna()], scoring)
        verdicts = verdicts.reindex(items.index).astype({"judge_verdict": float, "judge_score": float})
        units = _with_verdicts(units.assign(**verdicts))
        metrics = [ACCURACY, *([JUDGE_SCORE] if verdicts["judge_score"].notna().any() else [])]
        metrics += [CORRECTED_ACCURACY] if units["is_checked"].any() else []
        notes = Note.counted("unjudged_replies", (~units["has_verdict"]).sum())
        agreement = _agreement(units[units["is_checked"]], scoring)
        notes.append(Note("judge_checked", agreement) if agreement else Note("judge_unchecked"))
        provenance |= {"judge_agreement": agreement} if agreement else {}
        task = Task(units, [*metrics, *self.metrics])
        return Outcome({name: task}, units["score"], notes, provenance, shown.assign(**verdicts))

    def if_right(self, items: pd.DataFrame, task: Task) -> Task:
        # A judge need not be paid to find that a reference says what it says.
        units = task.units
        if not (is_doubtful := units["doubt"].notna()).any():
            return task
        answers = units["answer"].mask(is_doubtful, units["gold"].map(self.write))
        units = units.assign(answer=answers, **_overlaps(units, answers))
        if "judge_verdict" in units:
            units.loc[is_doubtful, ["judge_verdict", "judge_score", PEOPLE]] = [1.0, 5.0, np.nan]
            units = _with_verdicts(units)
        return replace(task, units=units)

    def classify(self, units: pd.DataFrame) -> pd.Series:
        """A reply that the judge failed on has no kind of error."""
        return super().classify(units).where(units["score"].notna())


def _overlaps(items: pd.DataFrame, answers: pd.Series) -> pd.DataFrame:
    texts = [answer if isinstance(answer, str) else "" for answer in answers]
    return overlap.overlaps(texts, items["gold"].tolist()).set_axis(items.index)


def _verdicts(answered: pd.DataFrame, scoring: ScoringParameters) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The judge's COLUMNS for these items, and its provenance."""
    if scoring.judge != LOGGED:
        cases = zip(items_of(answered[["question", "gold"]]), answered["answer"], strict=True)
        table, provenance = ask_judge(list(cases), scoring)
        return table.set_axis(answered.index), provenance
    if len(answered) and answered["logged_correct"].isna().all():
        raise InputError(
            "judge=logged takes an import's own verdicts, and this run has none. Give the predictions a column "
            "`correct` with yes or no, or type `-p judge openai:NAME`."
        )
    return pd.DataFrame({"judge_verdict": answered["logged_correct"]}).reindex(columns=COLUMNS), {"judge": LOGGED}


def _with_verdicts(units: pd.DataFrame) -> pd.DataFrame:
    """No reply is wrong and has no points. A reply that the judge failed on is in neither metric."""
    is_silent = units["answer"].isna()
    score, points = units["judge_verdict"].mask(is_silent, 0), units["judge_score"].mask(is_silent, 0)
    people = units.reindex(columns=[PEOPLE])[PEOPLE].astype(float)
    return units.assign(
        score=score,
        accepted=score.fillna(0),
        has_verdict=score.notna(),
        points=points.fillna(0),
        has_points=points.notna(),
        is_checked=people.notna() & units["judge_verdict"].notna(),
        **{PEOPLE: people},
    )


def _agreement(checked: pd.DataFrame, scoring: ScoringParameters) -> dict[str, float]:
    """Of the judge with people. Kappa takes the people's majority, and leaves out a reply on which they are split."""
    if checked.empty:
        return {}
    agreement = 100 * (1 - (checked[PEOPLE] - checked["judge_verdict"]).abs().mean())
    decided, kappas = checked[checked[PEOPLE] != 0.5], {"kappa": np.nan}
    if len(decided):
        verdicts = decided[PEOPLE].round(), decided["judge_verdict"]
        kappas = kappa(*verdicts, decided["cluster"], scoring.seed, scoring.n_boot)
    return {"n": len(checked), "agreement": float(agreement)} | {name: float(one) for name, one in kappas.items()}
