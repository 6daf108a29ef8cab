"""FitAQA's perception and judgement: which faults a model cannot see, and which it sees but misjudges."""

import pandas as pd
from matplotlib.patches import Patch

from analysis.benchmarks.fitaqa.form_errors import DIMENSION_OF, TAXONOMY
from analysis.report import findings as common
from analysis.report import plots, tables
from analysis.report.theme import COLOURS, COLUMN, PaperFigure, label, themed
from analysis.report.views import grounding
from analysis.results.scored import Scored
from analysis.stats.sums import tally

_SEVERAL = "A question with several labels counts under each."
_RATES = ["accuracy", "miss_rate", "false_alarm_rate"]
_OUTCOMES = {
    "both_correct": ("Sees and judges right", COLOURS[0]),
    "sees_but_misjudges": ("Sees but misjudges", COLOURS[1]),
    "judges_without_seeing": ("Judges right without seeing", COLOURS[4]),
    "neither": ("Neither", COLOURS[5]),
}


def findings(scored: Scored) -> list[str]:
    sentences = common.general(scored)
    if "judgement" in scored.tasks:
        says, truth = (row for _, row in lean(scored).query("task == 'judgement'").iterrows())
        if says["n"]:
            sentences.append(
                f"It calls the form correct in {common.stated(says)} of its judgements; the form is correct in "
                f"{truth['estimate']:.1f}%."
            )
    for task, metric, words in (
        ("perception", "miss_rate", "fails to see"),
        ("paired", "sees_but_misjudges", "sees but misjudges"),
    ):
        table = scored.breakdown("form_error", task=task, metric=metric).dropna(subset="ci_low")
        # By the interval's lower end, so that a rare label with two unlucky answers does not lead.
        if len(table) > 1 and (row := table.sort_values("ci_low", kind="stable").iloc[-1])["ci_low"] > 5:
            rate = f"{common.stated(row)}, n = {row['n']:,}"
            sentences.append(f"The clearest case of a fault that it {words} is {row['group']}: {rate}.")
    sentences += grounding.findings(scored)
    ours = "The data card does not define question-macro accuracy or the matching of intervals: ours are our reading."
    return [*sentences, ours]


def lean(scored: Scored) -> pd.DataFrame:
    """How often a read reply says "correct form", and how often that is so."""
    parts = [
        scored.breakdown(task=task, metric=["says_correct_form", "is_correct_form"])
        for task in ("perception", "judgement")
    ]
    return pd.concat(parts, ignore_index=True)


def option_counts(scored: Scored) -> pd.DataFrame:
    """The multiple-choice items, with the number of options and whether the form is correct, for `plots.counts`."""
    items = scored.items[scored.items["labels"].map(len) > 0]
    return items.assign(options=items["labels"].map(len))


def judgement_baselines(scored: Scored) -> pd.DataFrame | None:
    if (task := scored.tasks.get("judgement")) is None or task.chance is None:
        return None
    names = ["f1", "precision", "recall", "specificity", "balanced_accuracy"]
    own = scored.breakdown(task="judgement", metric=names)
    rows = {scored.model: own.apply(tables.with_interval, axis=1).tolist()}
    for name, units in (
        {"random": task.chance} | {n: task.constants[n] for n in ("always error", "always correct form")}
    ).items():
        rows[name] = [
            tables.number(100 * v) for v in tally(units, [task.metrics[n] for n in names], (), None).estimates()
        ]
    return pd.DataFrame(rows, [plots.title(name) for name in names]).T.reset_index(names=f"n = {len(task.units):,}")


def _in_taxonomy_order(table: pd.DataFrame) -> pd.DataFrame:
    order = {name: place for place, name in enumerate([*TAXONOMY, *DIMENSION_OF])}
    ordered = table.sort_values("group", key=lambda names: names.map(order), kind="stable")
    ordered.attrs = table.attrs | {"note": _SEVERAL}
    return ordered


def taxonomy(scored: Scored, facet: str, task: str = "perception") -> pd.DataFrame:
    """Accuracy, the miss rate where the error is present, and the false-alarm rate where it is not."""
    return _in_taxonomy_order(scored.breakdown(facet, task=task, metric=_RATES))


def taxonomy_table(scored: Scored) -> pd.DataFrame | None:
    """All 38 errors, those that the run has no question on included."""
    if (table := taxonomy(scored, "form_error")).empty:
        return None
    cell = table.apply(tables.with_interval, axis=1) + table["n"].map(" ({:,})".format)
    wide = table.assign(cell=cell).pivot(index="group", columns="metric", values="cell")
    wide = wide.reindex(list(dict.fromkeys([*DIMENSION_OF, *wide.index])), columns=_RATES).fillna("– (0)")
    wide = wide.rename(columns=lambda name: f"{plots.title(name)} (n)").reset_index(names="Form error")
    wide.insert(0, "Dimension", wide["Form error"].map(DIMENSION_OF))
    return wide.rename_axis(columns=None)


def exercise_by_dimension(scored: Scored) -> PaperFigure | None:
    table = scored.breakdown("exercise", "dimension", task="perception")
    table.attrs["note"] = f"Perception. {_SEVERAL}"
    return plots.heatmap(table)


def by_video(scored: Scored, facet: str) -> PaperFigure | None:
    parts = [scored.breakdown(facet, task=task) for task in scored.benchmark.max_tokens]
    table = pd.concat([part for part in parts if len(part)], ignore_index=True)
    return plots.intervals(table)


def pair_scores(scored: Scored) -> pd.DataFrame:
    return scored.breakdown(
        task="paired", metric=[*_OUTCOMES, "judgement_given_perception", "judgement_given_misperception"]
    )


@themed
def pair_outcomes(scored: Scored, facet: str) -> PaperFigure | None:
    """The four outcomes of a pair, overall and in each group."""
    if "paired" not in scored.tasks:
        return None
    groups = _in_taxonomy_order(scored.breakdown(facet, task="paired", metric=list(_OUTCOMES)))
    table = pd.concat([scored.breakdown(task="paired", metric=list(_OUTCOMES)).assign(group="All"), groups])
    sizes = table.drop_duplicates("group").set_index("group")["n"]
    shares = table.pivot(index="group", columns="metric", values="estimate").loc[sizes.index, list(_OUTCOMES)]
    figure = PaperFigure(COLUMN + 2.2, 0.5 + 0.19 * len(shares))
    ax = figure.panels.subplots()
    for name, (_, colour) in _OUTCOMES.items():
        drawn = ax.barh(
            range(len(shares)), shares[name], 0.75, left=shares.cumsum(axis=1)[name] - shares[name], color=colour
        )
        ink = "white" if name in ("both_correct", "neither") else "black"
        ax.bar_label(drawn, [f"{v:.0f}" * (v >= 6) for v in shares[name]], label_type="center", size=6, color=ink)
    ax.set_yticks(range(len(shares)), [f"{label(name)} (n = {n:,})" for name, n in sizes.items()])
    ax.set(xlim=(0, 100), ylim=(len(shares) - 0.45, -0.55), xlabel="Share of pairs (%)")
    ax.tick_params(axis="y", length=0)
    figure.key([Patch(color=colour, label=name) for name, colour in _OUTCOMES.values()])
    figure.note(_SEVERAL)
    return figure
