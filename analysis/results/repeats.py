"""Several replies to one question. Each repeat is scored as a run of its own, and then the units are averaged.

A unit still counts once and stays with its video, so n and the intervals promise no more than the questions hold.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.benchmarks.base import Benchmark, Outcome
from analysis.core.records import Replies, Reply
from analysis.kinds.choice import has_options
from analysis.kinds.task import Task
from analysis.runs.store import Run
from analysis.stats.sums import IN_EACH_REPEAT, share, tally

_AGREEMENT = share("agreement", "agreeing", "has_two_answers", beside=False)


def samples(run: Run, missing: str | None) -> list[Replies]:
    """Each question's first reply, each one's second, and so on. A failure comes after a question's replies."""
    replies, count = run.replies(), run.settings.get("repeats", 1)
    if count > 1:
        ids = dict.fromkeys(item_id for item_id, _ in replies)
        by_id = {item_id: [replies.get((item_id, turn), Reply()) for turn in range(count)] for item_id in ids}
    elif longest := max((len(reply.get("repeats", ())) for reply in replies.values()), default=0):
        # An earlier version stored epochs that were all alike as one reply.
        copies = 0 if run.about.get("import", {}).get("all_repeats") else longest
        by_id = {item_id: [reply, *reply.get("repeats", [reply] * copies)] for (item_id, _), reply in replies.items()}
    else:
        return [replies]
    tables: list[Replies] = [{} for _ in range(max(map(len, by_id.values()), default=1))]
    for item_id, held in by_id.items():
        for turn, reply in enumerate(sorted(held, key=lambda reply: "response" not in reply)):
            if not turn or "response" in reply or missing != "skip":
                tables[turn][item_id, 0] = reply
    return [tables[0], *filter(None, tables[1:])]


def pooled(
    benchmark: Benchmark, repeats: Sequence[tuple[pd.DataFrame, Outcome]], is_imported: bool
) -> tuple[pd.DataFrame, Outcome]:
    """From each repeat's scored items and outcome, those of the whole run. The first repeat has every item."""
    items, outcome = repeats[0]
    if len(repeats) == 1:
        return items, outcome
    every = pd.concat([table[["item_id", "answer", "score"]] for table, _ in repeats]).groupby("item_id")
    answers = every["answer"].agg(lambda held: [None if one is None or one != one else one for one in held])
    items = items.assign(
        score=items["item_id"].map(every["score"].mean()),
        repeat_scores=items["item_id"].map(every["score"].agg(list)),
        repeat_answers=items["item_id"].map(answers),
    )
    items["agreement"] = items["repeat_answers"][has_options(items)].map(_agreement).astype(float)

    tasks, facts = {}, {}
    for name in outcome.tasks:
        each = [one.tasks[name] for _, one in repeats if name in one.tasks]
        task = _with_repeats(_mean_task(each, benchmark.facets), each, is_imported)
        facts[name] = _spread(task)
        if len(rated := items[(items["task"] == name) & items["agreement"].notna()]):
            task = _with_agreement(task, rated.set_index("item_id")["agreement"])
            facts[name] |= {"agreement": 100 * rated["agreement"].mean(), "kappa": _kappa(rated)}
        tasks[name] = task
    provenance = outcome.provenance | {"repeats": {"most": len(repeats), "tasks": facts}}
    return items, replace(outcome, tasks=tasks, provenance=provenance)


def of_method(runs: list[Task], facets: Sequence[str]) -> Task:
    """One task for several runs on the same items, such as a method's training seeds."""
    if len(runs) == 1:
        return runs[0]
    return replace(_mean_task(runs, facets), repeats=(), runs=[_alone(one) for one in runs])


def _alone(task: Task) -> Task:
    return replace(task.bare(), alternatives={}, repeats=())


def _with_repeats(task: Task, repeats: list[Task], is_imported: bool) -> Task:
    """A repeat that few items have, such as a stray fourth rater's, would leave none to measure a spread on."""
    items = [set(one.units["item_id"]) for one in repeats]
    usual = [place for place, ids in enumerate(items) if 2 * len(ids) >= len(items[0])]
    chosen = usual if len(usual) > 1 else range(len(repeats))
    in_all = set.intersection(*(items[place] for place in chosen))
    each = [_alone(repeats[place]).on(in_all) for place in chosen] if len(repeats) > 1 else []
    return replace(task, repeats=each, repeats_may_be_runs=is_imported and len(usual) > 1)


def _mean_task(repeats: list[Task], facets: Sequence[str]) -> Task:
    first = repeats[0]
    ratios = [ratio for metric in first.metrics.values() for ratio in metric.ratios]
    summed = {name for ratio in ratios for name in (ratio.numerator, ratio.denominator)} - {"one"}
    columns = sorted(summed | {metric.counted for metric in first.metrics.values() if not metric.columns} - {"one"})
    listed = sorted({name for metric in first.metrics.values() for name in metric.columns})

    def mean(tasks: list[Task]) -> Task:
        variants = {
            name: _mean_units([one.variants[name] for one in tasks], columns, listed, facets) for name in first.variants
        }
        units = _mean_units([one.units for one in tasks], columns, listed, facets)
        return replace(tasks[0], units=units, variants=variants)

    names = dict.fromkeys(name for one in repeats for name in one.alternatives)
    plain = list(map(_alone, repeats))
    alternatives = {
        name: mean([one.alternatives.get(name, its) for one, its in zip(repeats, plain, strict=True)]) for name in names
    }
    doubts = pd.concat([one.doubts for one in repeats if one.doubts is not None], ignore_index=True)
    return replace(mean(repeats), doubts=doubts, alternatives=alternatives)


def _mean_units(
    tables: list[pd.DataFrame], columns: list[str], listed: list[str], facets: Sequence[str]
) -> pd.DataFrame:
    """The first table's units with each column's mean over the repeats of their item, and then any further units.

    A unit that only some repeats have, such as a surplus prediction, counts as that share of one. The `listed`
    columns are a function's, which is given every repeat's value: the mean of several replies is better than any one.
    """
    keyed = []
    for units in tables:
        key = units["item_id"].astype(object).map(str)
        for facet in (facet for facet in facets if facet in units):
            key += "\n" + units[facet].astype(object).map(str)
        keyed.append(units.set_axis(key + "\n" + key.groupby(key).cumcount().map(str).astype(object)))
    every = pd.concat(keyed)
    units = every[~every.index.duplicated()]
    held = Counter(item_id for table in tables for item_id in table["item_id"].unique())
    totals = every[columns].astype(float).groupby(level=0).sum().reindex(units.index)
    lists = {IN_EACH_REPEAT.format(name): every[name].groupby(level=0).agg(list) for name in listed}
    return units.assign(**lists, **totals.div(units["item_id"].map(held), axis=0)).reset_index(drop=True)


def _spread(task: Task) -> dict[str, Any]:
    """Each repeat's headline score, on the items that have every repeat."""
    metric = task.headline[0]
    each = [tally(one.units, [metric], (), None) for one in task.repeats if len(one.units)]
    scores = [float((sums.scale * sums.estimates())[0]) for sums in each]
    return {"metric": metric.name, "scores": scores, "sd": float(pd.Series(scores).std()) if scores else None}


def _agreement(answers: list[Any]) -> float:
    """The share of the pairs of read answers that are the same."""
    counts = Counter(answer for answer in answers if answer is not None).values()
    total = sum(counts)
    return sum(n * (n - 1) for n in counts) / (total * (total - 1)) if total > 1 else float("nan")


def _kappa(items: pd.DataFrame) -> float | None:
    """Fleiss's kappa: the agreement beyond that of answers drawn at their overall rates."""
    by_chance = (items["repeat_answers"].explode().dropna().value_counts(normalize=True) ** 2).sum()
    return float((items["agreement"].mean() - by_chance) / (1 - by_chance)) if by_chance < 1 else None


def _with_agreement(task: Task, by_id: pd.Series) -> Task:
    def with_columns(units: pd.DataFrame) -> pd.DataFrame:
        agreeing = units["item_id"].map(by_id).astype(float)
        return units.assign(agreeing=agreeing.fillna(0), has_two_answers=agreeing.notna())

    return replace(task.changed(with_columns), others=(*task.others, _AGREEMENT))
