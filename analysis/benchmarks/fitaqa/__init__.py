"""FitAQA: seeing, judging and locating faults of form in exercise videos."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.fitaqa import detection
from analysis.benchmarks.fitaqa.form_errors import DIMENSION_OF
from analysis.benchmarks.paper import Citation, Column, Paper
from analysis.benchmarks.release import Release
from analysis.benchmarks.spelling import known_spelling, one_spelling
from analysis.core.errors import InputError
from analysis.core.notes import Note
from analysis.core.records import Item, extended
from analysis.kinds.base import ACCURACY, Outcome
from analysis.kinds.intervals import MATCHED, THRESHOLDS, Intervals
from analysis.parameters import Names, Parameters, ScoringParameters, setting
from analysis.stats.sums import Metric

GROUNDING = Intervals.name
_COMMON = ("question_id", "task", "dataset", "video_name", "action_name", "form_error", "gold")
_LETTER = "Answer with the option letter only."
_PERCEPTION = (ACCURACY, Metric("question_macro_accuracy", "score", over="question"))
_PAIRED = detection.Paired()

_WAY_OUT = "Correct the row, or download the release again."
_PAPER = Paper(
    columns=(
        Column("perception", "accuracy", "Acc.", "Perception"),
        Column("perception", "question_macro_accuracy", "Q-macro", "Perception"),
        Column("judgement", "recall", "Recall", "Judgement"),
        Column("judgement", "precision", "Prec.", "Judgement"),
        Column("judgement", "f1", "F1", "Judgement"),
        Column("judgement", "specificity", "Spec.", "Judgement"),
        Column("judgement", "balanced_accuracy", "Bal. acc.", "Judgement"),
        *(Column(GROUNDING, f"recall@{t}", f"R@{t}", "Temporal grounding") for t in THRESHOLDS),
        Column(GROUNDING, "miou", "mIoU", "Temporal grounding"),
    ),
    note=(
        "Erroneous form is the positive class. Q-macro (the mean accuracy over distinct questions) and the one-to-one "
        "matching of intervals are our reading of the benchmark's definitions."
    ),
    size=5512,
    citation=Citation(
        "zheng2026fitaqa",
        "FitAQA: A Benchmark of Fitness Action Quality Assessment for Multimodal Large Language Models",
        ("Zheng, Kaili", "Wang, Kaiwen", "Zhu, Xun", "Yang, Qingyuan", "Guo, Chenyi", "Wu, Ji"),
        2026,
        "2608.08736",
    ),
)


class FitAQAParameters(Parameters):
    """What FitAQA adds."""

    tasks: Names | None = setting(None, "Some tasks, separated by commas", shown_as="all")
    sources: Names | None = setting(None, "Some video sources, separated by commas", shown_as="all")


class FitAQA(Benchmark):
    """Pairs of multiple-choice questions on short clips, and temporal grounding on long ones."""

    name, title, hub = "fitaqa", "FitAQA", "Kelly0510/FitAQA"
    annotations = ("data/*/*.parquet",)
    id_pattern = r"(perception|judgement|grounding)_\d+"
    videos_on_hub = False
    paper = _PAPER
    facets = ("source", "exercise", "dimension", "form_error", "gold_length")
    data_parameters = FitAQAParameters
    # Never `rotate`: the options' order is part of the benchmark.
    optional_parameters = ("allow_mismatch", "given_perception")
    filters = {"tasks": "task", "sources": "source"}
    kinds = {
        "perception": detection.Detection(_PERCEPTION, detection.ERROR_RATES),
        "judgement": detection.Detection(detection.HEADLINE, detection.OTHERS),
        "paired": _PAIRED,
        GROUNDING: Intervals(MATCHED),
    }
    derived_tasks = ("paired",)
    max_tokens = {"perception": 16, "judgement": 16, GROUNDING: 128}
    templates = {
        "perception": "{question}\n{options}\n\n{instruction}",
        "judgement": "{question}\n{options}\n\n{instruction}",
        GROUNDING: Intervals.template,
    }
    instructions = {
        "perception": _LETTER,
        "judgement": _LETTER,
        GROUNDING: "Answer only with a JSON list of [start, end] pairs in seconds, or [] if it never occurs.",
    }

    def read(self, release: Release, parameters: FitAQAParameters) -> list[Item]:
        items: list[Item] = []
        long_clips = release.files(f"data/{GROUNDING}/*.parquet", optional=True)
        for path in release.files("data/multiple_choice/*.parquet", optional=bool(long_clips)):
            items += map(_choice, release.records(path, (*_COMMON, "question", "options", "correct_form_option")))
        for path in long_clips:
            items += map(_grounding, release.records(path, (*_COMMON, "error_detail")))
        return _with_perception(items) if parameters.given_perception else items

    def notes(self, items: pd.DataFrame) -> list[Note]:
        text = (
            "The data card does not define question-macro accuracy or the matching of intervals: ours are our reading."
        )
        return [Note("our_definitions", {"text": text})]

    def described(self, items: pd.DataFrame) -> pd.DataFrame:
        """Runs stored by earlier versions hold each grounding clip as a cluster of its own."""
        is_long = items["task"] == GROUNDING
        workouts = items["cluster"].mask(is_long, items["cluster"][is_long].map(_workout))
        return items.assign(cluster=workouts, exercise=one_spelling(items["exercise"]))

    def score(self, items: pd.DataFrame, scoring: ScoringParameters) -> Outcome:
        outcome = super().score(items, scoring)
        if {"perception", "judgement"} <= (tasks := outcome.tasks).keys():
            tasks["paired"] = _PAIRED.joined(tasks["perception"], tasks["judgement"])
        return replace(outcome, tasks={name: tasks[name] for name in self.kinds if name in tasks})


def _workout(video: str) -> str:
    """The long video that a grounding clip was cut from: its clips are `<workout>_<NN>.mp4`."""
    return re.sub(r"_\d{2,3}\.\w+$", "", video)


def _item(record: dict[str, Any]) -> Item:
    video = f"{record['dataset']}/{record['video_name']}"
    errors = list(dict.fromkeys(known_spelling(error, DIMENSION_OF) for error in record["form_error"]))
    item = Item(
        item_id=record["question_id"],
        task=record["task"],
        cluster=_workout(video) if record["task"] == GROUNDING else video,
        video=video,
        sha256=record.get("video_sha256") or None,
    )
    dimensions = list(dict.fromkeys(DIMENSION_OF.get(error, "Not in the taxonomy") for error in errors))
    return extended(
        item, source=record["dataset"], exercise=record["action_name"], form_error=errors, dimension=dimensions
    )


def _choice(record: dict[str, Any]) -> Item:
    labels = [option["label"] for option in record["options"]]
    if record["correct_form_option"] not in labels or len(labels) < 2:
        raise InputError(f"{record['question_id']}: correct_form_option is not one of its options. {_WAY_OUT}")
    return extended(
        _item(record),
        # With the exercise in it, this is also what question-macro accuracy groups by.
        question=f"The exercise is: {record['action_name']}.\n{record['question']}",
        labels=labels,
        options=[option["text"] for option in record["options"]],
        gold=record["gold"],
        correct_form_option=record["correct_form_option"],
        form="correct" if record["gold"] == record["correct_form_option"] else "erroneous",
        pair=record["question_id"].rpartition("_")[2],
    )


def _grounding(record: dict[str, Any]) -> Item:
    gold = [[float(interval["start"]), float(interval["end"])] for interval in record["gold"]]
    if not gold or not all(start < end for start, end in gold):
        raise InputError(
            f"{record['question_id']}: gold needs one or more intervals, each ending after it starts. {_WAY_OUT}"
        )
    question = f"The exercise is: {record['action_name']}.\nFind every interval in which this form error occurs: "
    return _item(record) | {
        "question": question + record["error_detail"],
        "labels": [],
        "options": [],
        "gold": gold,
        "cut_by_user": True,  # Such clips rarely match the checksum byte for byte, so a mismatch only warns.
    }


def _with_perception(items: list[Item]) -> list[Item]:
    """The items, with each judgement question preceded by its pair's perception question and right answer.

    The wording is ours: we have not seen the paper's.
    """
    seen = {_pair(item): item for item in items if item["task"] == "perception"}
    return [_told(item, seen) if item["task"] == "judgement" else item for item in items]


def _pair(item: Item) -> str:
    return str(dict(item)["pair"])


def _told(item: Item, seen: dict[str, Item]) -> Item:
    if (perception := seen.get(_pair(item))) is None:
        raise InputError(f"{item['item_id']} has no perception question. Leave out `-p given_perception`.")
    exercise, _, question = item["question"].partition("\n")
    asked = perception["question"].partition("\n")[2]
    answer = perception["options"][perception["labels"].index(perception["gold"])]
    return item | {"question": f'{exercise}\nThe true answer to "{asked}" is: {answer}\n{question}'}


BENCHMARK = FitAQA()
