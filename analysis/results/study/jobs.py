"""From a study to the calls of `evaluate` that it needs, with every mistake named before any of them is made."""

import glob
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from analysis.benchmarks import all_benchmarks, dataset, prompts
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.declared import DeclaredBenchmark
from analysis.benchmarks.names import name_of
from analysis.benchmarks.tabular import OF_A_TABLE
from analysis.core.errors import InputError, MissingInputError, suggest
from analysis.core.workspace import located
from analysis.models import backend_for
from analysis.models.generation import Generation
from analysis.parameters import CHANGE_REPLIES, ONLY_FOR_IMPORTS, check_names
from analysis.results import evaluation
from analysis.results.accepted import EvaluationParameters, defaults_of, foreign_to
from analysis.results.study import stored
from analysis.results.study.study_file import OF_THE_ROW, StudyParameters, ablation_changes, change_for
from analysis.runs import definitions, importers, store

MIXED = "Some of the study's runs are on synthetic data, and some on real data. Keep one kind."
AS_GIVEN = "Default"  # In the place of an ablation's name, where there is none.
_OF_THE_STUDY = ("runs_dir", "out_dir", "n_boot", "dry_run")
_HOW_TO_IMPORT = set(ONLY_FOR_IMPORTS) - {"predictions"}
_MOST_MISTAKES = 8


@dataclass(frozen=True, eq=False)
class Job:
    """One run of a model, or of an ablation of it, on one benchmark. `benchmark` is as the study writes it."""

    name: str
    ablation: str
    benchmark: str
    parameters: dict[str, Any]

    def __str__(self) -> str:
        return f"{_label(self.name, self.ablation)} on {name_of(self.benchmark)}"


def _label(name: str, ablation: str) -> str:
    return f"{name} ({ablation})" if ablation else name


def plan(study: StudyParameters) -> list[Job]:
    """The study's jobs, in the file's order."""
    planner = _Planner(study)
    jobs, mistakes = [], dict[str, list[str]]()
    wanted = [(name, "") for name in study.models if study.is_run(name)]
    wanted += [(name, ablation) for name in study.ablated_models for ablation in planner.ablations]
    for name, ablation in wanted:
        try:
            jobs += planner.jobs(name, ablation)
        except InputError as error:
            mistakes.setdefault(str(error), []).append(_label(name, ablation))
    if mistakes:
        listed = [f"{', '.join(names)}: {mistake}" for mistake, names in mistakes.items()]
        raise InputError(f"The study has a mistake, and nothing was run. {' '.join(listed[:_MOST_MISTAKES])}")
    if idle := [given for given in study.benchmarks if not any(job.benchmark == given for job in jobs)]:
        raise InputError(f"No model of the study has a run on {', '.join(idle)}. Take it out of benchmarks.")
    return jobs


class _Planner:
    def __init__(self, study: StudyParameters) -> None:
        self.study, self.checker = study, _Checker()
        self.names = [name_of(given) for given in study.benchmarks]
        if len(set(self.names)) < len(self.names):
            raise InputError(f"A benchmark stands twice in {', '.join(study.benchmarks)}. Give each its own name.")
        self.benchmarks = {given: self._find(given) for given in study.benchmarks}
        self.taken = {*OF_A_TABLE, *(name for one in self.benchmarks.values() for name in defaults_of(one))}
        self.known = self.taken | {name for one in self.benchmarks.values() for name in foreign_to(one)}
        check_names(study.shared, (self.known | StudyParameters.model_fields.keys()) - {"model", "shared"})
        self.ablations = ablation_changes(study.ablations, self.known)
        if taken := [name for name in (*study.ablated_models, AS_GIVEN) if name in self.ablations]:
            raise InputError(f"An ablation cannot be called {taken[0]}, which names its unchanged model. Rename it.")

    def _find(self, given: str) -> Benchmark:
        values = self._on(given, self.study.shared) | {"runs_dir": self.study.runs_dir}
        logs = [self._on(given, {"predictions": entry.get("predictions")}) for entry in self.study.models.values()]
        try:
            return definitions.find(
                given, values | {"predictions": next((log["predictions"] for log in logs if any(log.values())), None)}
            )
        except MissingInputError:  # The runs keep the questions of a table that is gone.
            if not (runs := store.stored(self.study.store, name_of(given))):
                raise
            return definitions.outline_of(runs[0])

    def _on(self, benchmark: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values for one benchmark. Any of them may be a dict by benchmark, as in `data: {exact: FOLDER}`."""
        chosen = {}
        for name, value in values.items():
            if isinstance(value, Mapping) and name not in ("gen_args", "model_args"):
                by_name = {name_of(str(key)): one for key, one in value.items()}
                if unknown := sorted(by_name.keys() - set(self.names)):
                    advice = suggest(unknown[0], self.names)
                    raise InputError(f"{name} has a value for {unknown[0]}, which is not among benchmarks. {advice}")
                if name_of(benchmark) in by_name:
                    chosen[name] = by_name[name_of(benchmark)]
            else:
                chosen[name] = value
        return chosen

    def jobs(self, name: str, ablation: str) -> list[Job]:
        """The jobs of one entry under `models`, or of one ablation of it."""
        check_names(map(str, self.study.models[name]), {*self.known, *OF_THE_ROW})
        entries = _each_seed({key: one for key, one in self.study.models[name].items() if key not in OF_THE_ROW}, name)
        if not ablation:
            pairs = [(entry, dict[str, Any]()) for entry in entries]
        elif not (change := change_for(name, self.ablations[ablation], self.study.ablated_models)):
            return []
        elif change.keys() & {"model", "predictions"}:  # It has runs of its own, however many the model has.
            stored_as = ablation if name == self.study.ablated_models[0] else f"{name} {ablation}"
            pairs = [(entries[0], one) for one in _each_seed(change, stored_as)]
        else:
            pairs = [(entry, change) for entry in entries]
        return [
            Job(name, ablation, given, values) for pair in pairs for given, values in self._of_one_run(*pair).items()
        ]

    def _of_one_run(self, entry: dict[str, Any], change: dict[str, Any]) -> dict[str, dict[str, Any]]:
        """The arguments of `evaluate`, by benchmark."""
        stated = {str(key): value for key, value in (entry | change).items()}
        check_names(stated, self.known)
        if refused := [key for key in stated if key in _OF_THE_STUDY]:
            raise InputError(f"{refused[0]} is for the whole study. Move it to the file's top level.")
        if refused := [key for key in stated if key not in self.taken]:
            raise InputError(f"None of the study's benchmarks takes {refused[0]}. Take it out.")
        variants = {switch: other for one in all_benchmarks().values() for switch, other in one.variants.items()}
        if refused := [key for key in self.study.shared | stated if key in variants]:
            raise InputError(f"Take out {refused[0]}, and list {variants[refused[0]].name} among the benchmarks.")
        source = change if "predictions" in change else entry
        if isinstance(path := source.get("predictions"), str) and len(self.benchmarks) > 1:
            by_benchmark = {"predictions": {self._benchmark_of(path, source["model"]): path}}
            entry, change = (entry, change | by_benchmark) if source is change else (entry | by_benchmark, change)

        if found := {given: values for given in self.benchmarks if (values := self._values(given, entry, change))}:
            return found
        if change:
            raise InputError("The model has no run on a benchmark that this ablation applies to. Take it out.")
        raise stored.unknown(str(entry["model"]), self.study.store, self.names)

    def _benchmark_of(self, predictions: str, name: str) -> str:
        """The one benchmark whose ids the predictions have, or that has their import where they are gone."""
        try:
            ids = [row.id for row in importers.read(predictions).rows]
            fitting = [given for given, benchmark in self.benchmarks.items() if _has_any(benchmark, ids)]
        except MissingInputError:
            imports = {given: store.stored(self.study.store, name_of(given)) for given in self.benchmarks}
            if not (fitting := [given for given, runs in imports.items() if any(run.model == name for run in runs)]):
                raise
        if len(fitting) != 1:
            raise InputError(f"Say which benchmark the predictions are for, as in predictions: {{{self.names[0]}: …}}.")
        return fitting[0]

    def _values(self, given: str, entry: dict[str, Any], change: dict[str, Any]) -> dict[str, Any] | None:
        """None where the model has nothing on this benchmark, or the ablation does not apply to it."""
        benchmark = self.benchmarks[given]
        takes = {*OF_A_TABLE, *defaults_of(benchmark)}
        shared, stated, changed = (
            {key: value for key, value in self._on(given, values).items() if key in takes}
            for values in (self.study.shared, entry, change)
        )
        if "model" not in stated or changed.keys() != change.keys():
            return None
        if not isinstance(model := (stated | changed)["model"], str):
            raise InputError(f"model must be text, and is {model!r}. Put it in quotes.")
        shared |= {"seed": self.study.seed, "n_boot": self.study.n_boot, "runs_dir": self.study.runs_dir}
        for_replies = {key: value for key, value in shared.items() if key not in (*CHANGE_REPLIES, *benchmark.parts)}

        parts = {key: shared[key] for key in benchmark.parts if key in shared}
        if changed.get("predictions"):  # Other replies, for which the model's way of asking does not hold.
            of_replies = {key: value for key, value in stated.items() if key not in CHANGE_REPLIES}
            values = for_replies | parts | of_replies | changed
        elif stated.get("predictions") and not change:
            values = for_replies | parts | stated
        elif stored.is_model(model):
            values = {key: value for key, value in shared.items() if key not in _HOW_TO_IMPORT} | stated
            if changed.keys() & {"frames", "fps"}:  # Else the one would only cap the other.
                values |= {"frames": None, "fps": None}
            values |= changed
        else:
            values = for_replies | stated | changed
            settings = [{key: one[key] for key in one if key in CHANGE_REPLIES} for one in (stated, changed)]
            if (run := stored.find(self.study.store, benchmark.name, model, *settings)) is None:
                return None
            unused = (*CHANGE_REPLIES, *ONLY_FOR_IMPORTS, *benchmark.parts)
            values = {key: value for key, value in values.items() if key not in unused} | {"model": run.name}
        checked = EvaluationParameters.checked(benchmark, values)
        try:
            self.checker.check(benchmark, checked)
        except MissingInputError:
            if not stored.recorded(given, values):
                raise
        return values


def _each_seed(entry: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """An entry for each run, where `model` or `predictions` is a list. The default `model` is `name`."""
    entry = {"model": name} | entry
    sources = {key: entry[key] for key in ("model", "predictions") if key in entry}
    values = [one for held in sources.values() for one in (held.values() if isinstance(held, Mapping) else [held])]
    if not (counts := {len(one) for one in values if isinstance(one, list)}):
        return [entry]
    if len(counts) > 1 or 0 in counts:
        raise InputError("Its lists under model and predictions must have one entry for each run. Make them as long.")

    def of_run(held: Any, place: int, key: str) -> Any:
        if isinstance(held, Mapping):
            return {benchmark: of_run(one, place, key) for benchmark, one in held.items()}
        if isinstance(held, list):
            return held[place]
        if key == "model" and "predictions" in entry:  # The name under which each import is stored.
            return f"{held}-{place + 1}"
        raise InputError(f"Its {key} is a list of runs in one place, and the single {held} in another. Use lists.")

    return [entry | {key: of_run(held, place, key) for key, held in sources.items()} for place in range(counts.pop())]


def _has_any(benchmark: Benchmark, ids: list[str]) -> bool:
    if isinstance(benchmark, DeclaredBenchmark) and benchmark.questions:
        return not {item["item_id"] for item in benchmark.questions.items}.isdisjoint(ids)
    return any(re.fullmatch(benchmark.id_pattern, item_id) for item_id in ids)


class _Checker:
    """Reads each benchmark's questions once, however many models are asked them."""

    def __init__(self) -> None:
        self._synthetic: dict[str, bool] = {}  # By the data or the run that was looked at.

    def check(self, benchmark: Benchmark, given: EvaluationParameters) -> None:
        """Raise what `evaluate` would raise for these parameters. No model is loaded or asked."""
        evaluation.check(given, benchmark)
        dataset.video_root(benchmark, given.data)
        if predictions := given.importing.predictions:
            if not (located(predictions).exists() or glob.glob(str(located(predictions)))):  # noqa: PTH207
                raise MissingInputError(f"There are no predictions at {predictions}. Correct the path.")
            if given.data.data:
                self._check_data(benchmark, given)
        elif run := store.named(given.data.store, benchmark.name, given.model.model):
            self._synthetic[str(run.folder)] = run.synthetic
        else:
            prompts.templates(benchmark, given.asking.prompt, with_video=True)
            _check_model(given)
            self._check_data(benchmark, given)
        if len(set(self._synthetic.values())) > 1:
            self._synthetic.popitem()
            raise InputError(MIXED)

    def _check_data(self, benchmark: Benchmark, given: EvaluationParameters) -> None:
        key = f"{benchmark.name} {given.data!r}"
        if key not in self._synthetic and not isinstance(benchmark, definitions.UndefinedBenchmark):
            self._synthetic[key] = dataset.narrowed(dataset.load_all(benchmark, given.data), given.data).synthetic


def _check_model(given: EvaluationParameters) -> None:
    """A Hub that does not answer, or a key that is not set, is no mistake in the file. That model fails later."""
    model = given.model.model
    if re.fullmatch(r"[\w-][\w.-]*/[\w.-]+", model) and not located(model.partition("/")[0]).is_dir():
        Generation.of(given.model)
    else:
        backend = backend_for(given.model.model_copy(update={"dry_run": True}), None)
        evaluation.check_sampling(given, backend)
