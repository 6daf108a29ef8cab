"""ExAct: which of five expert comments fits a clip.

published/scores.csv is from the project's page, and its last row from the abstract of arXiv 2506.06277v2.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.paper import Citation, Column, Paper, Published
from analysis.benchmarks.release import Release
from analysis.benchmarks.spelling import known_spelling, one_spelling
from analysis.core.errors import InputError
from analysis.core.files import digest
from analysis.core.notes import Note
from analysis.core.records import Item, extended
from analysis.core.row import Row, as_text, as_verdict
from analysis.kinds import KINDS, FreeText
from analysis.kinds.task import second_bins
from analysis.parameters import Parameters, setting

DOMAINS = {
    "Sports": ("basketball", "soccer", "bouldering"),
    "Bike Repair": ("bike",),
    "Cooking": ("cooking",),
    "Health": ("covid", "cpr"),
    "Music": ("guitar", "piano", "violin"),
    "Dance": ("dance",),
}
DOMAIN_OF = {activity: domain for domain, activities in DOMAINS.items() for activity in activities}
SIZE = 3521
_FIELDS = ("file_name", "id", "domain", "is_ge", "groundTruth", "negative_comments", "take_name")
_PAPER = Paper(
    columns=(
        Column("multiple_choice", "accuracy", "Overall"),
        Column("multiple_choice", "accuracy", span="Domain", facet="domain", groups={name: name for name in DOMAINS}),
        Column("multiple_choice", "accuracy", span="Feedback", facet="feedback", groups={"GE": "GE", "TIPS": "TIPS"}),
    ),
    note="GE: good execution. TIPS: tips for improvement. The two kinds are spread unevenly over the activities.",
    size=SIZE,
    citation=Citation(
        "yi2025exact",
        "ExAct: A Video-Language Benchmark for Expert Action Analysis",
        (
            *("Yi, Han", "Pan, Yulu", "He, Feihong", "Liu, Xinyu", "Zhang, Benjamin"),
            *("Oguntola, Oluwatumininu", "Bertasius, Gedas"),
        ),
        2025,
        "2506.06277",
    ),
)


class ExActParameters(Parameters):
    """ExAct's own parameter."""

    open_ended: bool = setting(
        False, "Ask for the feedback with no options, as [free text](free-text.md#exact-without-options)"
    )


class ExAct(Benchmark):
    """Multiple choice. The release gives no order for the options, so the seed does."""

    name, title, hub = "exact", "ExAct", "Alexhimself/ExAct"
    annotations = ("data/metadata.jsonl",)
    id_pattern = r"(?P<activity>.+?)_(?P<feedback>ge|tips)_(?P<take>.+)_\d+(\.\d+)?"
    video_folder = "data"
    paper = _PAPER
    facets = ("feedback", "domain", "activity", "task_name", "clip_length")
    stratum = "domain"
    data_parameters = ExActParameters
    optional_parameters = ("rotate", "option_order")
    timed_tasks = ("multiple_choice",)
    shuffles = True
    max_tokens = {"multiple_choice": 32}
    templates = {"multiple_choice": "{timing}{question}\n\n{options}\n\n{instruction}"}
    instructions = {"multiple_choice": "Reply with the number of that option and nothing else."}
    option_line = "Option {label}: {text}"
    varying_fields: Sequence[str] = ("options",)

    def published_beside(self, items: pd.DataFrame, judge: str) -> Published | str:
        rows = self.published().query("model != 'Random Choice'").rename(columns={"overall": "accuracy"})
        rows["kind"] = rows["model"].str.startswith("Human").map({True: "Human", False: "Published model"})
        note = "Published rows are from the benchmark's project page and abstract, with other orders of the options."
        return Published(rows, SIZE, "32", "our wording of the prompt", note, digits=2)

    def read(self, release: Release, parameters: Parameters) -> list[Item]:
        items = []
        for record in release.records(release.files("data/metadata.jsonl")[0], _FIELDS):
            texts = [record["groundTruth"], *record["negative_comments"]]
            # By a hash of seed and id: the order depends on neither `limit`, the rows' order nor a library's version.
            order = sorted(range(len(texts)), key=lambda place: digest([parameters.seed, record["id"], place]))
            if (is_ge := as_verdict(record["is_ge"])) is None:
                raise InputError(f"{record['id']}: is_ge is {record['is_ge']!r}. Make it true or false.")
            item = _item(record["id"], record["domain"], is_ge, record["take_name"], record.get("task_name"))
            labels = [str(number) for number in range(1, len(texts) + 1)]
            options, gold = [texts[place] for place in order], labels[order.index(0)]
            if context := as_text(record.get("scenario_text")).strip():
                item = extended(item, before_options=f"Context: {context}")
            items.append(item | Item(labels=labels, options=options, gold=gold, video=record["file_name"]))
        return items

    def from_log(self, row: Row) -> Item | None:
        parts = re.fullmatch(self.id_pattern, row.id)
        if not parts or not (row.error or (row.options and row.gold)):
            return None
        activity = as_text(row.fields.get("domain")).strip() or parts["activity"]
        item = _item(row.id, activity, parts["feedback"] == "ge", parts["take"], row.fields.get("task_name"))
        # An error row holds no options, and is wrong whatever they were.
        labels = row.labels or [str(number) for number in range(1, (len(row.options) or 5) + 1)]
        return item | {
            "video": f"{row.id}.mp4",
            "labels": labels,
            "options": row.options,
            "gold": row.gold_label(labels),
        }

    def notes(self, items: pd.DataFrame) -> list[Note]:
        unknown = sorted(set(items["activity"]) - DOMAIN_OF.keys())
        return [Note("unknown_activities", {"names": ", ".join(unknown)})] if unknown else []

    def described(self, items: pd.DataFrame) -> pd.DataFrame:
        """The spellings are fixed here too, for the sake of runs that were stored with others."""
        lengths = second_bins(items["duration"], (5, 10, 15, 20, 30))
        names = {name: one_spelling(items[name]) for name in ("activity", "task_name") if name in items}
        return items.assign(**names, domain=one_spelling(items["domain"].map(_domain)), clip_length=lengths)


class OpenEndedExAct(ExAct):
    """The same clips with no options. A reply is judged against the expert's comment."""

    name, title, release_name = "exact-open", "ExAct open-ended", "exact"
    note = "Open-ended ExAct is our extension of the benchmark, so these scores cannot be compared with published ones."
    paper = replace(_PAPER, columns=tuple(replace(column, task=FreeText.name) for column in _PAPER.columns))
    optional_parameters = FreeText.parameters
    kinds, timed_tasks, shuffles = {FreeText.name: KINDS[FreeText.name]}, (FreeText.name,), False
    max_tokens = {FreeText.name: FreeText.max_tokens}
    templates = {FreeText.name: "{timing}{options}\n{question}\n\n{instruction}"}  # `options` is only the context.
    instructions = {FreeText.name: "Reply in one to three sentences."}
    varying_fields = ()

    def published_beside(self, items: pd.DataFrame, judge: str) -> Published | str:
        return "The published scores are for multiple choice, and so are left out."

    def read(self, release: Release, parameters: Parameters) -> list[Item]:
        # It does not say whether the expert praised or corrected, which would give half the answer away.
        question = "As an expert, give your most important feedback on the person's performance in this video."
        asked = Item(task=FreeText.name, question=question, labels=[], options=[])
        items = super().read(release, parameters)
        return [item | asked | {"gold": [item["options"][item["labels"].index(item["gold"])]]} for item in items]

    def from_log(self, row: Row) -> Item | None:
        return None


def _domain(activity: str) -> str:
    """The release's `domain` field holds the activity. One that we do not know is a domain of its own."""
    return DOMAIN_OF.get(known_spelling(activity, DOMAIN_OF)) or known_spelling(activity, DOMAINS)


def _item(item_id: str, activity: str, is_ge: bool, take: str, task_name: str | None) -> Item:
    question = "Which option is the most accurate feedback on the person's performance in this video?"
    return extended(
        Item(item_id=item_id, task="multiple_choice", cluster=str(take).strip(), question=question),
        feedback="GE" if is_ge else "TIPS",
        domain=_domain(activity),
        activity=known_spelling(activity, DOMAIN_OF).lower(),
        task_name=task_name or None,
    )


BENCHMARK = ExAct()
BENCHMARK.variants = {"open_ended": OpenEndedExAct()}
