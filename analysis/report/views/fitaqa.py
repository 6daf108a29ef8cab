"""FitAQA's perception and judgement: which faults a model cannot see, and which it sees but misjudges."""

import pandas as pd

from analysis.benchmarks.fitaqa.form_errors import DIMENSION_OF, TAXONOMY
from analysis.report.words import number, title, with_interval
from analysis.results.scored import Scored
from analysis.stats.sums import tally

_RATES = ["accuracy", "miss_rate", "false_alarm_rate"]
OUTCOMES = {
    "both_correct": "Sees and judges right",
    "sees_but_misjudges": "Sees but misjudges",
    "judges_without_seeing": "Judges right without seeing",
    "neither": "Neither",
}


def judgement_baselines(scored: Scored) -> pd.DataFrame | None:
    """Judgement beside a random answer and the two constant ones."""
    if (task := scored.tasks.get("judgement")) is None or task.chance is None:
        return None
    names = ["f1", "precision", "recall", "specificity", "balanced_accuracy"]
    scores = scored.breakdown(task="judgement", metric=names)
    rows = {scored.model: scores.apply(with_interval, axis=1).tolist()}
    for name, units in (
        {"random": task.chance} | {n: task.constants[n] for n in ("always error", "always correct form")}
    ).items():
        rows[name] = [number(100 * v) for v in tally(units, [task.metrics[n] for n in names], (), None).estimates()]
    return pd.DataFrame(rows, [title(name) for name in names]).T.reset_index(names=f"n = {len(task.units):,}")


def in_taxonomy_order(table: pd.DataFrame) -> pd.DataFrame:
    """A breakdown by dimension or by form error, in the order of the data card."""
    order = {name: place for place, name in enumerate([*TAXONOMY, *DIMENSION_OF])}
    return table.sort_values("group", key=lambda names: names.map(order), kind="stable")


def taxonomy(scored: Scored, facet: str, task: str = "perception") -> pd.DataFrame:
    """Accuracy, the miss rate where the error is present, and the false-alarm rate where it is not."""
    return in_taxonomy_order(scored.breakdown(facet, task=task, metric=_RATES))


def taxonomy_table(scored: Scored) -> pd.DataFrame | None:
    """All 38 errors, those that the run has no question on included."""
    if (table := taxonomy(scored, "form_error")).empty:
        return None
    cell = table.apply(with_interval, axis=1) + table["n"].map(" ({:,})".format)
    wide = table.assign(cell=cell).pivot(index="group", columns="metric", values="cell")
    wide = wide.reindex(list(dict.fromkeys([*DIMENSION_OF, *wide.index])), columns=_RATES).fillna("– (0)")
    wide = wide.rename(columns=lambda name: f"{title(name)} (n)").reset_index(names="Form error")
    wide.insert(0, "Dimension", wide["Form error"].map(DIMENSION_OF))
    return wide.rename_axis(columns=None)
