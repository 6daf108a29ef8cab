"""Models that never look at the video."""

import random
import re
from collections.abc import Iterator, Sequence

from analysis.core.errors import InputError
from analysis.core.records import key_of
from analysis.models.backend import Answer, Backend, Question
from analysis.parameters import ModelParameters


class Baseline(Backend):
    """`random`, `longest`, or a constant option. Each kind of answer says what those reply."""

    needs_video = can_judge = False
    refuses = ()  # So that it can stand in for any model in a trial.

    def __init__(self, parameters: ModelParameters) -> None:
        super().__init__(parameters)
        self.rule, self.seed = self.name.upper(), parameters.seed
        if not re.fullmatch("RANDOM|LONGEST|CONSTANT|[A-I1-9]", self.rule):
            raise InputError(
                f"There is no {parameters.model}. Type baseline:random, baseline:longest, baseline:constant (the first "
                "option), or an option such as baseline:B or baseline:2."
            )
        self.identity = {"seed": self.seed} if self.rule == "RANDOM" else {}

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        for question in questions:
            # Seeded by the item, so that neither `limit` nor a resumed run changes a reply.
            draw = random.Random(f"{self.seed}/{question.item['item_id']}/{key_of(question.item)[1]}")
            try:
                assert question.guess
                yield Answer(question.guess(self.rule, draw))
            except ValueError as error:
                yield Answer(error=str(error))
