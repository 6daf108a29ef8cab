"""Which runs a comparison is of, and what each is called."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from analysis import benchmarks
from analysis.core.errors import InputError
from analysis.results.evaluation import rescore
from analysis.results.parameters import CompareParameters
from analysis.results.scored import Scored
from analysis.runs import settings, store
from analysis.runs.store import Run

_ROOM = 40_000_000  # Characters of replies that all the runs together keep in memory.
_OF_SCORING = ("missing", "judge", "reader", "review")


def names_of(models: Any) -> Any:
    """`models`, with the name of its run in the place of each scored run."""
    if not _scored_among(models):
        return models
    return [one.run.name if isinstance(one, Scored) else one for one in _listed(models)]


def gather(models: Any, given: CompareParameters) -> tuple[list[dict[str, Scored]], list[str]]:
    """For each benchmark its scored runs, by label; and notes on those that were left out."""
    everything = given.benchmark == "all"
    names = list(benchmarks.all_benchmarks()) if everything else [benchmarks.get(given.benchmark).name]
    if _scored_among(models):
        scored, notes = _as_given(models, names, given), list[str]()
    else:
        runs = _stored(names, given)
        runs, notes = _of_one_kind(_named(runs, given.models) if given.models else runs, given.models)
        scored = [rescore(run, given, _ROOM // len(runs)) for run in runs]
    labels = dict(zip(map(id, models.values()), map(str, models), strict=True)) if isinstance(models, Mapping) else {}
    by_benchmark = ([one for one in scored if one.benchmark.name == name] for name in names)
    return [_labelled(held, labels) for held in by_benchmark if held], notes


def _listed(models: Any) -> list[Any]:
    if isinstance(models, Mapping):
        return list(models.values())
    return list(models) if isinstance(models, list | tuple) else [models]


def _scored_among(models: Any) -> list[Scored]:
    return [one for one in _listed(models) if isinstance(one, Scored)]


def _stored(names: list[str], given: CompareParameters) -> list[Run]:
    runs = [run for name in names for run in store.stored(given.store, name)]
    if not runs:
        raise InputError(
            f"{given.store} holds no run of {given.benchmark}. Run its notebook, or correct `-p runs_dir`."
        )
    return runs


def _as_given(models: Any, names: list[str], given: CompareParameters) -> list[Scored]:
    """The scored runs as they are, and among them those that are given by name."""
    scored = []
    for one in _listed(models):
        if isinstance(one, Scored):
            scored.append(one)
        elif isinstance(models, Mapping):
            raise InputError(f"A dict of models holds scored runs. Open {one} with analysis.evaluate first.")
        else:
            scored += [rescore(run, given) for run in _named(_stored(names, given), [one])]
    if foreign := [repr(one) for one in scored if one.benchmark.name not in names]:
        raise InputError(f"{', '.join(foreign)} is no run of {given.benchmark}. Compare runs of one benchmark.")
    if len({one.data.synthetic for one in scored}) > 1:
        raise InputError("Some of these runs are on synthetic data, and some on real data. Compare one kind only.")
    for name in given.changed(*_OF_SCORING):
        if any(getattr(one.scoring, name) != getattr(given, name) for one in scored):
            raise InputError(f"{name} cannot change a run that is scored already. Give it to analysis.evaluate.")
    return scored


def _labelled(scored: list[Scored], chosen: Mapping[int, str]) -> dict[str, Scored]:
    usual = settings.labels([one.run for one in scored])
    labels = [chosen.get(id(one), label) for one, label in zip(scored, usual, strict=True)]
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise InputError(
            f"{', '.join(repeated)} stands twice. Give each scored run a name of its own, in a dict such as "
            '{"before": first, "after": second}.'
        )
    return dict(zip(labels, scored, strict=True))


def _named(runs: list[Run], names: list[str]) -> list[Run]:
    """The runs that `names` mean. One name can mean a run in each benchmark."""
    by_benchmark: dict[str, list[Run]] = {}
    for run in runs:
        by_benchmark.setdefault(run.about["benchmark"], []).append(run)
    chosen: dict[Path, Run] = {}
    for name in names:
        holders = [held for held in by_benchmark.values() if any(name in (run.name, run.model) for run in held)]
        for held in holders or [runs]:  # Where none has the name, `choose` says so.
            chosen |= {run.folder: run for run in store.choose(held, [name])}
    return list(chosen.values())


def _of_one_kind(runs: list[Run], names: list[str] | None) -> tuple[list[Run], list[str]]:
    """Synthetic and real runs never mix: the real ones win, unless a name that was asked for would be lost."""
    real = [run for run in runs if not run.synthetic]
    if len(real) in (0, len(runs)):
        return runs, []
    if lost := sorted(set(names or ()) - {word for run in real for word in (run.name, run.model)}):
        raise InputError(
            f"{', '.join(lost)} ran on synthetic data and {real[0].name} on real data. Give `-p models` one kind only."
        )
    return real, [f"Left out, since they are synthetic: {', '.join(run.name for run in runs if run.synthetic)}."]
