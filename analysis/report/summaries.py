"""How a benchmark's questions, a scored run, a comparison and an audit look in a notebook."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from analysis.benchmarks.dataset import Dataset
from analysis.report import findings, tables
from analysis.report.fragments import bullets, protected
from analysis.results.auditing import Audit
from analysis.results.comparison import Comparison
from analysis.results.marks import SYNTHETIC
from analysis.results.scored import METRIC_COLUMNS, Scored


def summary(result: Dataset | Scored | Comparison | Audit) -> Markup:
    """A heading, what must be said, and the headline numbers."""
    if isinstance(result, Scored):
        return _page(result, [result.caveat, *findings.coverage(result), *result.reviewed.notes], result.breakdown())
    if isinstance(result, Comparison):
        table = pd.concat([contest.ranking for contest in result.contests], ignore_index=True)
        table = table.drop(columns=[name for name in table if name not in METRIC_COLUMNS and table[name].isna().all()])
        return _page(result, [result.caveat, *result.notes], table)
    if isinstance(result, Audit):
        return _page(result, [result.caveat, *result.notes], result.probes[result.probes["facet"] == "overall"])
    sizes = result.items.groupby("task", sort=False).agg(items=("item_id", "size"), videos=("cluster", "nunique"))
    facets = ", ".join(result.benchmark.facets_of(result.benchmark.described(result.items)))
    sentences = [SYNTHETIC if result.synthetic else "", f"From {result.origin}. Facets: {facets}."]
    return _page(result, sentences, sizes.reset_index())


def _page(result: object, sentences: Sequence[str], table: pd.DataFrame) -> Markup:
    body = bullets([sentence for sentence in sentences if sentence]) + tables.html(tables.as_styler(table))
    return protected(Markup("<b>{}</b>{}").format(repr(result).strip("<>"), body))
