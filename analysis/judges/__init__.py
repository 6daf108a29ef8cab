"""Judges: how far a predicted caption, or any free text, says what a reference says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.core import public
from analysis.core.notes import Note
from analysis.judges import embedded, text_judge
from analysis.judges.asking import backend_of
from analysis.judges.caption_judge import ServerJudge
from analysis.judges.embedded import FIELDS, Reference
from analysis.parameters import ScoringParameters


@dataclass
class Judged:
    """The verdicts on some pairs of captions, and what a report must say of the judge that gave them."""

    verdicts: pd.DataFrame  # A row a pair: each field (NaN if not required) and Content (NaN if the call failed).
    notes: list[Note]
    provenance: dict[str, Any]


def check(scoring: ScoringParameters, of_free_text: bool) -> None:
    """Stop on a judge or a reader that cannot work, before a model has spent hours on replies."""
    if scoring.reader:
        backend_of("reader", scoring)
    if scoring.judge != "embedded" and not (of_free_text and scoring.judge == text_judge.LOGGED):
        backend_of("judge", scoring)
    text_judge.prompt_of(scoring)


def judge_pairs(references: Sequence[Reference], captions: Sequence[str], scoring: ScoringParameters) -> Judged:
    """Judge each distinct pair once."""
    places: dict[tuple[Reference, str], int] = {}
    place_of_pair = [places.setdefault(pair, len(places)) for pair in zip(references, captions, strict=True)]
    provenance: dict[str, Any] = {"judge": public.name(scoring.judge), "distinct_pairs": len(places)}
    if scoring.judge == "embedded":
        verdicts, notes = [embedded.verdict(*pair) for pair in places], [Note("embedded_judge")]
    else:
        server = ServerJudge(scoring)
        verdicts = server.verdicts(list(places))
        notes = Note.counted("invented_evidence", len(server.unsupported))
        provenance |= server.provenance()
    table = pd.DataFrame(np.array(verdicts, float).reshape(-1, len(FIELDS))[place_of_pair], columns=list(FIELDS))
    return Judged(table.assign(Content=table.mean(axis=1)), notes, provenance)
