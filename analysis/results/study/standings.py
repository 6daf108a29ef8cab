"""A study's models on one task, where no run's items change another's score."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from analysis.benchmarks.paper import paper_of
from analysis.results.contest import Contest, counted_items, hold_contest
from analysis.results.parameters import CompareParameters
from analysis.results.scored import Scored

_FEW = 0.01  # Of the items.


@dataclass(frozen=True)
class Standing:
    """`whole` holds the runs on the task's fullest set of items, and each of `parts` a run on other items.

    `tested` holds the runs that have all of the reference's items, on those. As a rule it is `whole`.
    """

    whole: Contest
    parts: list[Contest]
    tested: Contest

    @property
    def scores(self) -> pd.DataFrame:
        """Each run's scores on its own items. `set_apart` marks those that are not on the fullest set."""
        parts = [part.scores.assign(set_apart=True) for part in self.parts]
        return pd.concat([self.whole.scores.assign(set_apart=False), *parts], ignore_index=True)


def standings(runs: dict[str, Scored], given: CompareParameters, notes: list[str]) -> list[Standing]:
    """A standing for each task of one benchmark's runs, which are by their printed names."""
    benchmark = next(iter(runs.values())).benchmark
    columns = paper_of(benchmark).columns
    runs = {name: _with_gaps_as_failures(name, scored, notes) for name, scored in runs.items()}
    tasks = dict.fromkeys([*benchmark.max_tokens, *(task for one in runs.values() for task in one.outcome.tasks)])
    found = []
    for task in tasks:
        held = {name: _covered(one, task) for name, one in runs.items() if counted_items(one, task)}
        if not held:
            continue
        holders = Counter(held.values())
        of_reference = held.get(given.reference or "")
        fullest = max(holders, key=lambda items: (len(items), items == of_reference, holders[items]))
        facets = {column.facet for column in columns} if columns else None
        metrics = [column.metric for column in columns if column.task == task]
        hold = partial(hold_contest, task, facets=facets, metrics=metrics)

        on_all = {name: runs[name] for name in held if held[name] == fullest}
        said: list[str] = []
        whole = hold(on_all, given, said)
        notes += [note for note in said if not note.startswith("No pair is tested")]  # It is, on the reference's items.
        if whole is None:
            continue
        parts = [hold({name: runs[name]}, given, []) for name in held if held[name] != fullest]
        tested = None
        if of_reference and of_reference != fullest:
            tested = hold({name: runs[name] for name in held if held[name] >= of_reference}, given, [])
        found.append(Standing(whole, [part for part in parts if part], tested or whole))
    return found


def _with_gaps_as_failures(name: str, scored: Scored, notes: list[str]) -> Scored:
    """A log that lacks a few replies is no run on part of the items. Those count as wrong, as in its own report."""
    is_gap = scored.items["status"] == "missing"
    if scored.scoring.missing != "wrong" or not 0 < is_gap.mean() <= _FEW:
        return scored
    notes.append(f"{name} has no reply to {is_gap.sum():,} of the {len(is_gap):,} items, which count as wrong.")
    return replace(scored, items=scored.items.assign(status=scored.items["status"].mask(is_gap, "error")))


def _covered(scored: Scored, task: str) -> frozenset[str]:
    """An item that a review excludes for one model is left out for all, and does not set that model apart."""
    before = scored.reviewed.before
    excluded = before[before["item_id"].isin(scored.reviewed.excluded) & (before["status"] != "missing")]
    return frozenset(counted_items(scored, task) | set(excluded["item_id"][excluded["task"] == task]))


def ablation_rows(name: str, ablated: Scored, reference: Scored, given: CompareParameters) -> list[pd.DataFrame]:
    """For each task, the ablation minus the reference on the items that both have, with the score of each."""
    runs = {"ablation": ablated, "reference": reference}
    given = given.model_copy(update={"reference": "ablation", "models": list(runs)})
    rows = []
    for task in reference.benchmark.max_tokens:
        if all(counted_items(one, task) for one in runs.values()) and (
            contest := hold_contest(task, runs, given, [], facets=())
        ):
            scores = contest.overall(contest.scores).set_index("model")
            row = contest.overall(contest.pairs).drop(columns=["model_a", "model_b", "facet", "group", "se"])
            row.insert(0, "ablation", name)
            of_ablation = scores.loc["ablation"]
            rows.append(
                row.assign(
                    score=of_ablation["estimate"],
                    score_low=of_ablation["ci_low"],
                    score_high=of_ablation["ci_high"],
                    reference_score=scores.at["reference", "estimate"],
                    frames=ablated.run.settings.get("frames"),
                    run=ablated.run.name,
                )
            )
    return rows
