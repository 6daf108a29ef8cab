"""ActionLens."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.benchmarks.actionlens import BENCHMARK, SIZES, nearest_set, published_rows
from analysis.report.views import published as beside
from analysis.results.scored import Scored


def differences(scored: Scored) -> str:
    """How the run differs from the published ones."""
    scope, size = nearest_set(scored.items)
    return f"Published scores: {scope}, n = {size:,}. " + beside.in_words(
        scored, BENCHMARK.published_beside(scored.items, "")
    )


def published_figure(scored: Scored) -> Figure:
    """The run among the published scores."""
    table = published_rows(scored.items).rename(columns={"micro": "estimate"})
    if nearest_set(scored.items) == ("full", sum(SIZES["full"])):
        spread = BENCHMARK.published("intervals").rename(columns={"micro_lo": "ci_low", "micro_hi": "ci_high"})
        table = table.merge(spread[["model", "ci_low", "ci_high"]], how="left")
    both = pd.concat([table, scored.breakdown(metric="accuracy").assign(kind=beside.THIS_RUN)])
    return beside.ranking(both, "Accuracy (%)", differences(scored))


def published_table(scored: Scored) -> pd.DataFrame:
    """The published scores by diagnostic, with the run on top."""
    return beside.with_run(published_rows(scored.items).drop(columns="kind"), scored, "diagnostic", "micro")


def published_without_video(scored: Scored) -> pd.DataFrame | None:
    """For a run with `frames=0`: the paper's runs without video, which are on the full set."""
    if scored.run.settings.get("frames") != 0:
        return None
    return beside.with_run(BENCHMARK.published("text-only"), scored, "diagnostic", "micro")
