"""What the notebooks cannot say in a few lines: the findings, and the intricate figures and tables.

Each function takes results, and gives sentences, a figure or a table, or None where there is nothing to show.
"""
