"""Models that never look at the video."""

import random
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from analysis.core.errors import InputError
from analysis.core.records import Item, key_of
from analysis.models.backend import Answer, Backend, Question, ReplyWithTimes

_PLACES = {label: place for labels in (ascii_uppercase[:9], "123456789") for place, label in enumerate(labels)}
_PLACES["CONSTANT"] = 0


class Baseline(Backend):
    """`random`, `longest`, or a constant option. Asked for times, all but `random` give the whole clip."""

    needs_video = False

    def __init__(self, model: str, seed: int, reply_with_times: ReplyWithTimes) -> None:
        self.reply_with_times = reply_with_times
        self.rule, self.seed = model.partition(":")[2].upper(), seed
        if self.rule not in ("RANDOM", "LONGEST", *_PLACES):
            raise InputError(
                f"There is no {model}. Type baseline:random, baseline:longest, baseline:constant (the first option), "
                "or an option such as baseline:B or baseline:2."
            )
        self.identity = {"seed": seed} if self.rule == "RANDOM" else {}

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        return (self._answer(question.item) for question in questions)

    def _answer(self, item: Item) -> Answer:
        # Seeded by the item, so that neither `limit` nor a resumed run changes a reply.
        draw = random.Random(f"{self.seed}/{item['item_id']}/{key_of(item)[1]}")
        if labels := item["labels"]:
            if self.rule == "RANDOM":
                return Answer(labels[int(draw.random() * len(labels))])
            if self.rule == "LONGEST":
                return Answer(max(zip(labels, item["options"], strict=True), key=lambda option: len(option[1]))[0])
            place = _PLACES[self.rule]
            return Answer(labels[place] if place < len(labels) else self.rule)
        if not (duration := item.get("duration")):
            return Answer(error="the clip's length is unknown, since its video is not at hand")

        def span() -> list[float]:
            if self.rule == "RANDOM":
                return sorted(round(draw.random() * duration, 2) for _ in range(2))
            return [0, duration]

        return Answer(self.reply_with_times(span))
