"""How a result shows itself in a notebook, without the lower layers importing the one that draws."""

from importlib import import_module


class Displayed:
    """A result that Jupyter shows as a summary. `analysis.report.summaries` has one for each kind."""

    def _repr_html_(self) -> str:
        return str(import_module("analysis.report.summaries").summary(self))
