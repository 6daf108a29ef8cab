"""Figures, tables, findings and the HTML page."""
