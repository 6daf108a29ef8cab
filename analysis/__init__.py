"""How well do video-language models understand human action? docs/explore.md shows these names at work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis.core.errors import InputError

if TYPE_CHECKING:
    from analysis.benchmarks.tabular import from_table
    from analysis.kinds.base import Kind
    from analysis.models.backend import Model
    from analysis.report import diagnostics, plots, score_tables
    from analysis.report.opening import open_report
    from analysis.report.paper import run_study
    from analysis.report.showing import show
    from analysis.report.theme import theme
    from analysis.report.viewer import browse
    from analysis.results.auditing import audit
    from analysis.results.comparison import compare
    from analysis.results.errors import analyse_errors
    from analysis.results.evaluation import evaluate, list_runs, load
    from analysis.results.training import load_training
    from analysis.stats.regression import effect
    from analysis.stats.sums import Metric

__all__ = [
    "InputError",
    "Kind",
    "Metric",
    "Model",
    "analyse_errors",
    "audit",
    "browse",
    "compare",
    "diagnostics",
    "effect",
    "evaluate",
    "from_table",
    "list_runs",
    "load",
    "load_training",
    "open_report",
    "plots",
    "run_study",
    "score_tables",
    "show",
    "theme",
]

# Imported on first use: the command line and a cluster's workers need no plotting library.
_HOMES = {
    "analyse_errors": "results.errors",
    "audit": "results.auditing",
    "browse": "report.viewer",
    "compare": "results.comparison",
    "effect": "stats.regression",
    "evaluate": "results.evaluation",
    "from_table": "benchmarks.tabular",
    "Kind": "kinds.base",
    "list_runs": "results.evaluation",
    "load": "results.evaluation",
    "load_training": "results.training",
    "Metric": "stats.sums",
    "Model": "models.backend",
    "open_report": "report.opening",
    "run_study": "report.paper",
    "show": "report.showing",
    "theme": "report.theme",
}
_MODULES = {
    "diagnostics": "report.diagnostics",
    "notebook": "notebook",
    "plots": "report.plots",
    "score_tables": "report.score_tables",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"analysis.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    return getattr(import_module(f"analysis.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
