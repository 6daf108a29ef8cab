"""A notebook's first cell: from its parameters to the results, and a report that already holds the CSV files.

Reports need the plotting libraries, which take seconds to import. So they are imported late: in a run that asks a
server, while its last replies come.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from IPython.core.getipython import get_ipython

from analysis import benchmarks
from analysis.benchmarks import BenchmarkLike
from analysis.benchmarks.base import Benchmark
from analysis.core import cells, chores, libraries, progress
from analysis.core.errors import InputError
from analysis.core.parameters import ParameterError
from analysis.report.helper import Helper
from analysis.results import auditing, comparison, evaluation
from analysis.results.errors import Errors, analyse_errors
from analysis.results.parameters import AuditParameters, CompareParameters, ErrorParameters, defaults_of
from analysis.results.scored import Scored
from analysis.results.study import Study, conduct, price
from analysis.results.study.parameters import StudyParameters
from analysis.runs.estimate import Estimate

if TYPE_CHECKING:
    from analysis.report.paper import PaperReport
    from analysis.report.writer import Report

# Ends a notebook early and well. papermill takes an exception of this name for success, and IPython shows no trace.
_Done = type("SystemExit", (Exception,), {"_render_traceback_": lambda self: ["A dry run ends here."]})
_watched: set[str] = set()  # The results whose cell of parameters is watched in this kernel.


def run(benchmark: BenchmarkLike, namespace: dict[str, Any], second_core: bool = False) -> tuple[Scored, Report]:
    """A benchmark notebook's scored run, and its report. A dry run ends the notebook here.

    With `second_core`, under papermill, other processes save the figures. They are in place after `report.finish()`.
    """
    helper = _helper(second_core)
    packaged = benchmarks.all_benchmarks().get(benchmark) if isinstance(benchmark, str) else None
    known = defaults_of(packaged) if packaged else [*defaults_of(Benchmark()), "answer_is"]
    chores.while_waiting.append(_import_plotting)
    with _parameters(namespace, known, "scored") as values:
        if values.pop("benchmark", benchmark) != benchmark:
            raise InputError(f"This notebook is for {benchmark}. Give `-p benchmark` to notebooks/benchmark.ipynb.")
        scored = evaluation.evaluate(benchmark, **values)
    if isinstance(scored, Estimate):
        progress.say(f"\n{scored!r}")  # On a line of its own, below papermill's progress bar.
        raise _Done
    chores.do(chores.once_a_core_is_free)
    chores.do(chores.while_waiting)  # If the run never waited.
    from analysis.report import opening

    report = opening.report_of_run(scored)
    report.helper = helper
    return scored, report


def compare(namespace: dict[str, Any], second_core: bool = False) -> tuple[comparison.Comparison, Report]:
    """The compare notebook's comparison, and its report. `second_core` is as for `run`."""
    helper = _helper(second_core)
    chores.do(chores.once_a_core_is_free)
    with _parameters(namespace, CompareParameters.model_fields, "comparison") as values:
        compared = comparison.compare(**values)
    _import_plotting()
    from analysis.report import opening

    report = opening.report_of_comparison(compared)
    report.helper = helper
    return compared, report


def audit(namespace: dict[str, Any]) -> tuple[auditing.Audit, Report]:
    """The audit notebook's audit, and its report."""
    switches = [name for benchmark in benchmarks.all_benchmarks().values() for name in benchmark.parts]
    with _parameters(namespace, [*AuditParameters.model_fields, *switches], "audited") as values:
        audited = auditing.audit(**values)
    from analysis.report import opening

    return audited, opening.report_of_audit(audited)


def errors(namespace: dict[str, Any]) -> tuple[Errors, Report]:
    """The errors notebook's tables of errors, and its report."""
    with _parameters(namespace, ErrorParameters.model_fields, "errors") as values:
        found = analyse_errors(**values)
    from analysis.report import opening

    return found, opening.report_of_errors(found)


def paper(namespace: dict[str, Any]) -> tuple[Study, PaperReport]:
    """The paper notebook's study, and its report. A dry run ends the notebook here."""
    from analysis.report.paper import PaperReport

    known = [*StudyParameters.model_fields.keys() - {"shared"}, "data", "limit"]
    with _parameters(namespace, known, "study") as values:
        given = StudyParameters.of(values)
        PaperReport.check(given)
        if given.dry_run:
            progress.say(f"\n{price(given)}")
            raise _Done
        study = conduct(given)
    return study, PaperReport(study)


def _import_plotting() -> None:
    with libraries.for_good("analysis.report.opening"):
        import_module("seaborn")
        import_module("analysis.report.opening")


def _helper(is_wanted: bool) -> Helper | None:
    helper = Helper.if_of_use() if is_wanted else None
    if helper:
        chores.once_a_core_is_free.append(helper.start)
    return helper


@contextmanager
def _parameters(namespace: dict[str, Any], known: Collection[str], results: str) -> Iterator[dict[str, Any]]:
    """The notebook's parameters, for the work that they start."""
    _drop_last_results(namespace, known, results)
    libraries.collect_less_often()
    values = cells.from_notebook(namespace, known)
    try:
        yield values
    except InputError as error:
        suspects = (
            [error.name] if isinstance(error, ParameterError) else [name for name in values if name in str(error)]
        )
        overwritten = [name for name in suspects if cells.was_overwritten(name, namespace, known)]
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

    def drop() -> None:
        for name in (results, "report"):
            namespace.pop(name, None)

    def has_failed(execution: Any) -> bool:
        return bool(execution and not execution.success and cells.is_parameters_cell(execution.info.raw_cell, known))

    def after_a_cell(execution: Any) -> None:
        if has_failed(execution):
            drop()

    drop()
    if shell := get_ipython():
        if results not in _watched:
            _watched.add(results)
            shell.events.register("post_run_cell", after_a_cell)
        if has_failed(shell.last_execution_result):
            raise InputError("The cell with the parameters failed, so some have their old values. Mend and run it.")
