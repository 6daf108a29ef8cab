"""How well do video-language models understand human action? docs/explore.md shows these names at work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis.core.errors import InputError

if TYPE_CHECKING:
    from analysis.benchmarks.tabular import from_table
    from analysis.kinds.base import Kind
    from analysis.models.backend import Model
    from analysis.report import plots
    from analysis.report.opening import open_report
    from analysis.report.showing import show
    from analysis.report.theme import theme
    from analysis.report.viewer import browse
    from analysis.results.auditing import audit
    from analysis.results.comparison import compare
    from analysis.results.evaluation import evaluate, list_runs, load
    from analysis.stats.sums import Metric

__all__ = [
    "InputError",
    "Kind",
    "Metric",
    "Model",
    "audit",
    "browse",
    "compare",
    "evaluate",
    "from_table",
    "list_runs",
    "load",
    "open_report",
    "plots",
    "show",
    "theme",
]

# Imported on first use: the command line and a cluster's workers need no plotting library.
_HOMES = {
    "audit": "results.auditing",
    "browse": "report.viewer",
    "compare": "results.comparison",
    "evaluate": "results.evaluation",
    "from_table": "benchmarks.tabular",
    "list_runs": "results.evaluation",
    "load": "results.evaluation",
    "Kind": "kinds.base",
    "Metric": "stats.sums",
    "Model": "models.backend",
    "open_report": "report.opening",
    "show": "report.showing",
    "theme": "report.theme",
}


def __getattr__(name: str) -> Any:
    if name == "notebook":
        return import_module("analysis.notebook")
    if name == "plots":
        return import_module("analysis.report.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    return getattr(import_module(f"analysis.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
