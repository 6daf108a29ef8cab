"""A notebook's parameters."""

from typing import Any, NoReturn

from analysis import benchmarks
from analysis.core import notebook_cells
from analysis.core.errors import InputError
from analysis.parameters import CompareParameters
from analysis.results.accepted import defaults_of
from analysis.results.study.study_file import StudyParameters


class _NoReport:
    """Stands for `report` until the cell that opens it has finished, so that no later cell shows an earlier result."""

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # As when Jupyter asks how to show it.
            raise AttributeError(name)
        notebook_cells.stop("There are no results yet. Run the cell of parameters, and the cell below it.")


def parameters(namespace: dict[str, Any], benchmark: str | None = None) -> dict[str, Any]:
    """What the notebook's cell of parameters and papermill have set, as arguments for `evaluate` or the like.

    `namespace` is the notebook's `globals()`, and `benchmark` names the one that the notebook is for, if there is one.
    Every variable of that cell is a parameter, unless its name begins with an underscore.
    """
    namespace["report"] = _NoReport()
    known = {name for packaged in benchmarks.all_benchmarks().values() for name in defaults_of(packaged)}
    values = notebook_cells.parameters_in(
        namespace, {*known, *CompareParameters.model_fields, *StudyParameters.model_fields, "runs", "study"}
    )
    if benchmark and values.pop("benchmark", benchmark) != benchmark:
        raise InputError(f"This notebook is for {benchmark}. Give `-p benchmark` to notebooks/benchmark.ipynb.")
    return values
