"""How a result shows itself in a notebook."""

import pandas as pd
from markupsafe import Markup

# JupyterLab would typeset whatever stands between two dollar signs, but for these classes.
_SUMMARY = Markup('<div class="tex2jax_ignore mathjax_ignore"><b>{}</b><ul>{}</ul>{}</div>')
_NOT_SHOWN = ["facet", "group", "method", "lower_is_better", "synthetic", "caveat"]


class Displayed:
    """A result that Jupyter shows as its `repr`, followed by its `_summary`."""

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        """What a reader must know, and the headline numbers."""
        return [], pd.DataFrame()

    def _repr_html_(self) -> str:
        notes, table = self._summary()
        table = table.drop(columns=_NOT_SHOWN, errors="ignore").dropna(axis="columns", how="all")
        html = (
            ""
            if table.empty
            else table.fillna(float("nan")).to_html(index=False, na_rep="–", float_format="{:.2f}".format, border=0)
        )
        bullets = Markup().join(Markup("<li>{}</li>").format(note) for note in notes if note)
        return str(_SUMMARY.format(repr(self).strip("<>"), bullets, Markup(html)))
