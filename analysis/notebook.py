"""A notebook's first cell: from its parameters to the results, and their report."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from IPython.core.getipython import get_ipython

from analysis import benchmarks
from analysis.benchmarks import BenchmarkLike
from analysis.core import notebook_variables, progress
from analysis.core.errors import InputError
from analysis.parameters import ParameterError
from analysis.report import opening
from analysis.report.paper import PaperReport
from analysis.report.writer import Report
from analysis.results import auditing, comparison, evaluation
from analysis.results.errors import Errors, analyse_errors
from analysis.results.parameters import AuditParameters, CompareParameters, ErrorParameters, defaults_of_any
from analysis.results.scored import Scored
from analysis.results.study import Study, price, run_study
from analysis.results.study.study_file import StudyParameters
from analysis.runs.estimate import Estimate

# Ends a notebook early and well. papermill takes an exception of this name for success, and IPython shows no trace.
_Done = type("SystemExit", (Exception,), {"_render_traceback_": lambda self: ["A dry run ends here."]})


def run(benchmark: BenchmarkLike, namespace: dict[str, Any]) -> tuple[Scored, Report]:
    """A benchmark notebook's scored run, and its report. A dry run ends the notebook here."""
    packaged = benchmarks.all_benchmarks().get(benchmark) if isinstance(benchmark, str) else None
    known = defaults_of_any(packaged)
    with _parameters(namespace, known, "scored") as values:
        if values.pop("benchmark", benchmark) != benchmark:
            raise InputError(f"This notebook is for {benchmark}. Give `-p benchmark` to notebooks/benchmark.ipynb.")
        scored = evaluation.evaluate(benchmark, **values)
    if isinstance(scored, Estimate):
        progress.say(f"\n{scored!r}")  # On a line of its own, below papermill's progress bar.
        raise _Done
    return scored, opening.report_of_run(scored)


def compare(namespace: dict[str, Any]) -> tuple[comparison.Comparison, Report]:
    """The compare notebook's comparison, and its report."""
    with _parameters(namespace, CompareParameters.model_fields, "comparison") as values:
        compared = comparison.compare(**values)
    return compared, opening.report_of_comparison(compared)


def audit(namespace: dict[str, Any]) -> tuple[auditing.Audit, Report]:
    """The audit notebook's audit, and its report."""
    switches = [name for benchmark in benchmarks.all_benchmarks().values() for name in benchmark.parts]
    with _parameters(namespace, [*AuditParameters.model_fields, *switches], "audited") as values:
        audited = auditing.audit(**values)
    return audited, opening.report_of_audit(audited)


def errors(namespace: dict[str, Any]) -> tuple[Errors, Report]:
    """The errors notebook's tables of errors, and its report."""
    with _parameters(namespace, ErrorParameters.model_fields, "errors") as values:
        found = analyse_errors(**values)
    return found, opening.report_of_errors(found)


def paper(namespace: dict[str, Any]) -> tuple[Study, PaperReport]:
    """The paper notebook's study, and its report. A dry run ends the notebook here."""
    known = [*StudyParameters.model_fields.keys() - {"shared"}, "data", "limit"]
    with _parameters(namespace, known, "study") as values:
        given = StudyParameters.of(values)
        PaperReport.check(given)
        if given.dry_run:
            progress.say(f"\n{price(given)}")
            raise _Done
        study = run_study(given)
    return study, PaperReport(study)


@contextmanager
def _parameters(namespace: dict[str, Any], known: Collection[str], results: str) -> Iterator[dict[str, Any]]:
    """The notebook's parameters, for the work that they start."""
    _drop_last_results(namespace, known, results)
    values = notebook_variables.from_notebook(namespace, known)
    try:
        yield values
    except InputError as error:
        suspects = (
            [error.name] if isinstance(error, ParameterError) else [name for name in values if name in str(error)]
        )
        overwritten = [name for name in suspects if notebook_variables.was_overwritten(name, namespace, known)]
        if not overwritten:
            raise
        name = overwritten[0]
        raise InputError(
            f"{error} `{name}` is one of this notebook's parameters, and a later cell has given that variable another "
            f"value. If that is a variable of your own, rename it, as to `my_{name}`, and run the parameters again."
        ) from None


def _drop_last_results(namespace: dict[str, Any], known: Collection[str], results: str) -> None:
    """So that no later cell can use them if this cell, or that with the parameters, fails.

    JupyterLab's Run All does not always stop at a cell that fails at once: it may skip a cell or two, and go on.
    """
    namespace.pop(results, None)
    namespace.pop("report", None)
    if shell := get_ipython():
        shell.events.register("post_run_cell", _DropOnFailure(results, namespace, known))
        if _is_failed_parameters_cell(shell.last_execution_result, known):
            raise InputError("The cell with the parameters failed, so some have their old values. Fix and run it.")


@dataclass
class _DropOnFailure:
    """IPython calls it after each cell. Two for the same results are equal, so that it registers only the first."""

    results: str
    namespace: dict[str, Any] = field(compare=False)
    known: Collection[str] = field(compare=False)

    def __call__(self, execution: Any) -> None:
        if _is_failed_parameters_cell(execution, self.known):
            self.namespace.pop(self.results, None)
            self.namespace.pop("report", None)


def _is_failed_parameters_cell(execution: Any, known: Collection[str]) -> bool:
    return bool(
        execution and not execution.success and notebook_variables.is_parameters_cell(execution.info.raw_cell, known)
    )
