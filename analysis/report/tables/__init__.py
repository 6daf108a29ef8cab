"""Tables as CSV, HTML and booktabs LaTeX. In each, a user's or a model's text stays text."""

from analysis.report.tables.booktabs import latex
from analysis.report.tables.cells import Table, as_table, is_table
from analysis.report.tables.formats import html, write_csv

__all__ = ["Table", "as_table", "html", "is_table", "latex", "write_csv"]
