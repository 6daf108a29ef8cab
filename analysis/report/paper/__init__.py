"""A study as a paper's results section. notebooks/paper.ipynb shows these at work."""

from analysis.report.paper.cells import ablation_cells, context_cells, in_order, score_cells
from analysis.report.paper.document import PaperReport
from analysis.report.paper.objections import objections
from analysis.report.paper.panels import panels
from analysis.report.paper.prose import findings, method
from analysis.report.paper.tabulating import table

__all__ = [
    "PaperReport",
    "ablation_cells",
    "context_cells",
    "findings",
    "in_order",
    "method",
    "objections",
    "panels",
    "score_cells",
    "table",
]
