"""Runs of one model that differ in one setting."""

from functools import cache, partial

import pandas as pd

from analysis.report import plots, tables
from analysis.report.theme import COLOURS, COLUMN, MARKERS, PaperFigure, label, themed, title, word
from analysis.report.views.compare import each
from analysis.results.contest import Contest
from analysis.runs import settings


def _setting(contest: Contest, a: str, b: str) -> str | None:
    """The one setting in which two runs of one model differ. Other data is other questions, and no ablation."""
    first, second = contest.runs[a].run, contest.runs[b].run
    names = settings.differing(first, second)
    alike = first.model == second.model and ("imported" in first.settings) == ("imported" in second.settings)
    return names[0] if alike and len(names) == 1 and names != ["data"] else None


def _value(contest: Contest, model: str, setting: str) -> str:
    value = settings.readable(contest.runs[model].run).get(setting, "unset")
    return "no video" if (setting, value) == ("frames", "0") else value


def _names(contest: Contest, setting: str) -> dict[str, str]:
    """Each run's label without the setting that varies, and with those that are held fixed."""
    runs = [scored.run for scored in contest.runs.values()]
    return dict(zip(contest.runs, settings.labels(runs, without=setting), strict=True))


def _gaps(contest: Contest) -> pd.DataFrame:
    rows, names = [], cache(partial(_names, contest))
    for pair in contest.overall(contest.pairs).to_dict("records"):
        if setting := _setting(contest, pair["model_a"], pair["model_b"]):
            a, b = (_value(contest, pair[side], setting) for side in ("model_a", "model_b"))
            # More minus less, and the change minus the default.
            if b not in ("no video", "default", "unset") and (
                a in ("no video", "default", "unset") or (len(a), a) < (len(b), b)
            ):
                a, b = b, a
                pair |= {"difference": -pair["difference"], "ci_low": -pair["ci_high"], "ci_high": -pair["ci_low"]}
            kept = ("difference", "ci_low", "ci_high", "n", "p", "p_holm", "unread_could_explain")
            numbers = {name: pair[name] for name in kept}
            rows.append({"model": names(setting)[pair["model_a"]], "change": f"{setting}: {a} − {b}"} | numbers)
    table = pd.DataFrame(rows).sort_values(["model", "change"], ignore_index=True) if rows else pd.DataFrame()
    table.attrs["keep"] = ["model", "change"]
    return table


gap_table = each(_gaps)


@each
def gaps(contest: Contest) -> PaperFigure | None:
    """The difference that each change of one setting makes."""
    if (table := _gaps(contest)).empty:
        return None
    drawn = table.assign(row=table["change"], hue=table["model"], estimate=table["difference"])
    drawn = drawn.assign(side=table["p_holm"].map(tables.p_words), panel=f"Difference in {word(contest.metric)}")
    return plots.dots(
        drawn, note=f"n = {table['n'].max():,}. Paired 95% intervals; p after Holm's correction.", gaps=True
    )


@each
@themed
def frame_curves(contest: Contest) -> PaperFigure | None:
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
    figure = PaperFigure(COLUMN, 2.2)
    ax, lines = figure.panels.subplots(), []
    for number, family in enumerate(curves):
        x = [
            counts.index(frames[model]) + min(0.06, 0.5 / len(curves)) * (number - (len(curves) - 1) / 2)
            for model in family
        ]
        own, colour = scores.loc[list(family)], COLOURS[number % 8]
        name = label(names[family[-1]])
        ax.vlines(x, own["ci_low"], own["ci_high"], colour, linewidth=1)
        ax.scatter(x, own["if_right"].where(own["if_right"] > own["estimate"] + 1e-9), 25, colour, marker="2", lw=0.7)
        lines += ax.plot(
            x,
            own["estimate"],
            color=colour,
            marker=MARKERS[(number + number // 8) % 8],
            markersize=3.6,
            linewidth=1,
            label=name,
        )
    ax.set_xticks(range(len(counts)), [str(count or "no video") for count in counts])
    ax.set(xlabel="Frames a clip", ylabel=f"{title(contest.metric)} (%)", xlim=(-0.4, len(counts) - 0.6))
    figure.key(lines)
    above = " Above a point: if unread, cut-off and failed replies were right." if tables.has_doubts(scores) else ""
    figure.note(f"n = {scores['n'].max():,}. 95% intervals.{above}")
    return figure
