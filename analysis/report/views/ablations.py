"""Runs of one model that differ in one setting."""

from functools import cache, partial

import pandas as pd
from matplotlib.figure import Figure

from analysis.report import doubts, plots
from analysis.report.figures import finished, new_panels
from analysis.report.theme import series_style, themed
from analysis.report.views.compare import MOST_MODELS, each
from analysis.report.words import label, title
from analysis.results.contest import Contest, turned
from analysis.runs import settings

_WHEN_UNSET = {"frame_order": "forward"}
_BASES = ("no video", "default", "unset", "forward")


def _setting(contest: Contest, a: str, b: str) -> str | None:
    """The one setting in which two runs of one model differ. Other data is other questions, and no ablation."""
    first, second = contest.runs[a].run, contest.runs[b].run
    names = settings.differing(first, second)
    alike = first.model == second.model and ("imported" in first.settings) == ("imported" in second.settings)
    return names[0] if alike and len(names) == 1 and names != ["data"] else None


def _values(contest: Contest, setting: str) -> dict[str, str]:
    """Each run's value of a setting, in words."""
    shown = settings.shown([scored.run for scored in contest.runs.values()])
    values = [one.get(setting, _WHEN_UNSET.get(setting, "unset")) for one in shown]
    words = ["no video" if (setting, value) == ("frames", "0") else value for value in values]
    return dict(zip(contest.runs, words, strict=True))


def _names(contest: Contest, setting: str) -> dict[str, str]:
    """Each run's label without the setting that varies, and with those that are held fixed."""
    runs = [scored.run for scored in contest.runs.values()]
    return dict(zip(contest.runs, settings.labels(runs, without=setting), strict=True))


def differences(contest: Contest) -> pd.DataFrame:
    """The difference that each change of one setting makes: more minus less, and a change minus the default."""
    pairs, rows, names = contest.overall(contest.pairs), [], cache(partial(_names, contest))
    values = cache(partial(_values, contest))
    for pair, other_way in zip(pairs.to_dict("records"), turned(pairs).to_dict("records"), strict=True):
        if setting := _setting(contest, pair["model_a"], pair["model_b"]):
            a, b = (values(setting)[pair[side]] for side in ("model_a", "model_b"))
            if b not in _BASES and (a in _BASES or (len(a), a) < (len(b), b)):
                a, b, pair = b, a, other_way
            rows.append(pair | {"model": names(setting)[pair["model_a"]], "change": f"{setting}: {a} − {b}"})
    columns = ["model", "change", "difference", "ci_low", "ci_high", "n", "p", "p_holm", "unread_could_explain"]
    return pd.DataFrame(rows, columns=columns).sort_values(["model", "change"], ignore_index=True)


@each
@themed
def frame_curves(contest: Contest) -> Figure | None:
    """A curve through each set of runs that differ in nothing but their number of frames."""
    scores = contest.ranking.set_index("model")
    frames = {
        model: int(value)
        for model in contest.runs
        if (value := settings.readable(contest.runs[model].run).get("frames", "")).isdigit()
    }
    families = {
        tuple(
            sorted(
                (other for other in frames if other == model or _setting(contest, model, other) == "frames"),
                key=frames.__getitem__,
            )
        )
        for model in frames
        if frames[model]
    }
    if not (curves := sorted(family for family in families if len(family) > 1)):
        return None
    counts = sorted({frames[model] for family in curves for model in family})
    names = _names(contest, "frames")
    if len(curves) > MOST_MODELS:  # So many curves would hide each other, and their key would fill the figure.
        cells = [
            scores.loc[[model]].assign(model=names[family[-1]], frames=str(count or "no video"))
            for count in counts
            for family in curves
            for model in family
            if frames[model] == count
        ]
        return plots.heatmap(pd.concat(cells), x="frames", y="model")
    panels = new_panels(2.2)
    ax, lines = panels.subplots(), []
    for place, family in enumerate(curves):
        x = [
            counts.index(frames[model]) + min(0.06, 0.5 / len(curves)) * (place - (len(curves) - 1) / 2)
            for model in family
        ]
        points, style = scores.loc[list(family)], series_style(place)
        higher = points["if_right"].where(points["if_right"] > points["estimate"] + 1e-9)
        ax.vlines(x, points["ci_low"], points["ci_high"], style["color"], linewidth=1)
        ax.scatter(x, higher, 25, style["color"], marker="2", linewidth=0.7)
        lines += ax.plot(x, points["estimate"], label=label(names[family[-1]]), **style)
    ax.set_xticks(range(len(counts)), [str(n or "no video") for n in counts])
    ax.set(xlabel="Frames a clip", ylabel=f"{title(contest.metric)} (%)", xlim=(-0.4, len(counts) - 0.6))
    above = " Above a point: if unread, cut-off and failed replies were right." if doubts.has_doubts(scores) else ""
    return finished(panels, lines, note=f"n = {scores['n'].max():,}. 95% intervals.{above}")


@each
def gaps(contest: Contest) -> Figure | None:
    """The difference that each change of one setting makes."""
    changes = differences(contest).assign(metric=contest.metric)
    if changes["model"].nunique() > MOST_MODELS or len(changes) > 70:
        return plots.heatmap(changes, x="change", y="model")
    return plots.intervals(changes, y="change", hue="model")


gap_table = each(differences)  # A released call.
