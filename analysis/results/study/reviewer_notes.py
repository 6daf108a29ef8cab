"""What a reviewer would object to in a study, beyond the notes of its comparison."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from analysis.core.errors import some_of
from analysis.core.notes import Note
from analysis.results.auditing import leaks_in
from analysis.results.comparison import Comparison
from analysis.stats.paired import LEVEL, merit
from analysis.stats.stability import LEAVE_ONE_OUT
from analysis.stats.sums import ENOUGH_CLUSTERS


def reviewer_notes(comparison: Comparison, models: list[str]) -> list[Note]:
    """`models` are all that the study names."""
    notes, given = [], comparison.parameters
    for runs in comparison.runs.values():
        fullest = max(runs.values(), key=lambda scored: len(scored.items))
        found = leaks_in(fullest.data, given.seed, given.n_boot)
        if absent := tuple(model for model in models if model not in runs):
            found.append(Note("no_result", runs=absent))
        if imported := tuple(model for model, scored in runs.items() if "imported" in scored.run.settings):
            found.append(Note("unchecked_settings", runs=imported))
        notes += [replace(note, where=fullest.benchmark.title) for note in found]
    for title, ranking in comparison.ranking.query("not is_derived").groupby("title", sort=False):
        notes += [replace(note, where=str(title)) for note in _of_task(comparison, ranking)]
    return notes


def _of_task(comparison: Comparison, ranking: pd.DataFrame) -> Iterator[Note]:
    top = ranking.iloc[0]
    scored = comparison.runs[top["benchmark"]][top["model"]]
    if scored.benchmark.has_clusters and top["n_clusters"] < ENOUGH_CLUSTERS:
        yield Note("few_videos", {"n": top["n_clusters"]})

    subject = comparison.parameters.reference or top["model"]
    pairs = comparison.leads().loc[lambda rows: (rows["title"] == top["title"]) & (rows["model_a"] == subject)]
    pairs = pairs.dropna(subset="difference")  # A constant answer has no correlation to differ from.
    is_significant, has_zero = pairs["p_holm"] < LEVEL, (pairs["ci_low"] <= 0) & (pairs["ci_high"] >= 0)
    for name, rows in {"not_significant": ~is_significant, "reaches_zero": is_significant & has_zero}.items():
        if rows.any():
            yield Note(name, {"names": some_of(list(pairs["model_b"][rows]), 12)}, (subject,))

    checks = comparison.stability
    for kept in checks.loc[(checks["title"] == top["title"]) & (checks["check"] == LEAVE_ONE_OUT), "leader_kept"]:
        if kept < 100:
            yield Note("unstable_leader", {"kept": kept}, (top["model"],))

    own = scored.breakdown(task=top["task"], metric=top["metric"])
    if (merit(own, "constant") >= pd.concat([merit(own, "ci_low"), merit(own, "ci_high")]).min()).any():
        yield Note("constant_matches", {"answer": own["constant_answer"].iloc[0]}, (top["model"],))
