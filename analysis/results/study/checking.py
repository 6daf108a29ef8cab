"""All that can be found wrong with a job without doing it."""

import glob
import re

from analysis.benchmarks import dataset, prompts
from analysis.benchmarks.base import Benchmark
from analysis.core.errors import InputError
from analysis.core.workspace import located
from analysis.models import backend_for
from analysis.models.generation import Generation
from analysis.results import evaluation
from analysis.results.parameters import EvaluationParameters
from analysis.runs import definitions, store

MIXED = "Some of the study's runs are on synthetic data, and some on real data. Keep one kind."


class Checker:
    """Reads each benchmark's questions once, however many models are asked them."""

    def __init__(self) -> None:
        self._synthetic: dict[str, bool] = {}  # By the data or the run that was looked at.

    def check(self, benchmark: Benchmark, given: EvaluationParameters) -> None:
        """Raise what `evaluate` would raise for these parameters. No model is loaded or asked."""
        evaluation.check(given, benchmark)
        dataset.video_root(benchmark, given.data)
        if predictions := given.importing.predictions:
            if not (located(predictions).exists() or glob.glob(str(located(predictions)))):  # noqa: PTH207
                raise InputError(f"There are no predictions at {predictions}. Correct the path.")
            if given.data.data:
                self._check_data(benchmark, given)
        elif run := store.named(given.data.store, benchmark.name, given.model.model):
            self._synthetic[str(run.folder)] = run.synthetic
        else:
            prompts.templates(benchmark, given.asking.prompt, with_video=True)
            _check_model(benchmark, given)
            self._check_data(benchmark, given)
        if len(set(self._synthetic.values())) > 1:
            self._synthetic.popitem()
            raise InputError(MIXED)

    def _check_data(self, benchmark: Benchmark, given: EvaluationParameters) -> None:
        key = f"{benchmark.name} {given.data!r}"
        if key not in self._synthetic and not isinstance(benchmark, definitions.UndefinedBenchmark):
            self._synthetic[key] = dataset.narrowed(dataset.load_all(benchmark, given.data), given.data).synthetic


def _check_model(benchmark: Benchmark, given: EvaluationParameters) -> None:
    """A Hub that does not answer, or a key that is not set, is no mistake in the file. That model fails later."""
    model = given.model.model
    if re.fullmatch(r"[\w-][\w.-]*/[\w.-]+", model) and not located(model.partition("/")[0]).is_dir():
        Generation.of(given.model)
    else:
        backend = backend_for(given.model.model_copy(update={"dry_run": True}), None, benchmark.baseline_reply)
        evaluation.check_sampling(given, backend)
