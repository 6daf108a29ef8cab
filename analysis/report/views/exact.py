"""ExAct."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from analysis.benchmarks.exact import BENCHMARK, DOMAIN_OF, DOMAINS, SIZE
from analysis.report import findings as common
from analysis.report import plots
from analysis.report.theme import COLOURS, GREY, PAGE, PaperFigure, label, themed
from analysis.report.views import published as beside
from analysis.results.scored import Scored
from analysis.stats import regression


def findings(scored: Scored) -> list[str]:
    sentences = common.general(scored) + common.extremes(scored, "domain")
    raw, adjusted = (row for _, row in feedback_gap(scored).iterrows())
    if pd.notna(raw["difference"]):
        sentences.append(
            f"Good-execution questions minus tips is {common.stated(raw, 'difference')}; "
            f"with the activity held fixed it is {common.stated(adjusted, 'difference')}."
        )
    if unknown := sorted(set(scored.items["activity"]) - DOMAIN_OF.keys()):
        sentences.append(f"Warning: unknown activities, each kept as a domain of its own: {', '.join(unknown)}.")
    if untimed := int(scored.items["duration"].isna().sum()):
        sentences.append(
            f"Clip lengths come from the videos, and {untimed:,} are not at hand: they are left out by length."
        )
    if scored.data.release is None and len(scored.items) < SIZE and not scored.data.synthetic and not scored.scope:
        sentences.append(f"The release has {SIZE:,} questions, and this run is over {len(scored.items):,}.")
    return sentences


def feedback_gap(scored: Scored) -> pd.DataFrame:
    """GE minus TIPS. The two are confounded with activity, so the second row holds that fixed."""
    units = scored.tasks["multiple_choice"].units
    rows = {"raw": None, "adjusted for activity": "activity"}
    table = pd.DataFrame(
        [{"gap": name} | regression.gap(units, units["feedback"] == "GE", by) for name, by in rows.items()]
    )
    table.attrs["keep"] = ["gap"]
    return table


@themed
def overview(scored: Scored) -> PaperFigure:
    """The data card's three panels."""
    items = scored.items
    figure = PaperFigure(PAGE, 3.6)
    rings, right = figure.panels.subfigures(1, 2, width_ratios=(1.05, 1))
    lengths, stacks = right.subplots(2, 1, height_ratios=(1, 1.25))
    _rings(rings.subplots(), items)

    if items["duration"].notna().any():
        top = max(55, 5 * np.ceil(items["duration"].max() / 5))
        plots.distribution(lengths, items["duration"].dropna(), "Clip length (s)", "Clips", np.arange(0, top + 1, 5))
    else:
        lengths.set_axis_off()
        lengths.text(0.5, 0.5, "Clip lengths need the videos.", ha="center", color=GREY)

    table = pd.crosstab(items["activity"], items["feedback"]).reindex(columns=["GE", "TIPS"], fill_value=0)
    table = table.loc[table.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    places = np.arange(len(table))
    stacks.bar(places, table["GE"], label="GE")
    stacks.bar_label(stacks.bar(places, table["TIPS"], bottom=table["GE"], label="TIPS"), table.sum(axis=1), size=6)
    stacks.set_xticks(
        places, [label(name, 14) for name in table.index], rotation=45, ha="right", rotation_mode="anchor"
    )
    stacks.set(ylabel="Questions", ylim=(0, table.sum(axis=1).max() * 1.45))
    stacks.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    stacks.legend(ncols=2, loc="upper right", borderaxespad=0)
    return figure


def _rings(ax: Any, items: pd.DataFrame) -> None:
    """Domains inside, and their activities outside."""
    order = list(dict.fromkeys([*DOMAINS, *items["domain"]]))
    colour = {domain: np.array(to_rgb(COLOURS[n] if n < len(DOMAINS) else GREY)) for n, domain in enumerate(order)}
    sizes = items.groupby([pd.Categorical(items["domain"], order), "activity"], observed=True).size()
    domains = sizes.groupby(level=0, observed=True).sum()
    rings = (
        (domains, 0.75, 0.62, [f"{label(name, 12)} ({n:,})" for name, n in domains.items()], 0.62),
        (sizes, 1.24, 0.48, [label(name, 12) for _, name in sizes.index], 0.35),
    )
    for counts, radius, width, names, strength in rings:
        shades = [1 - strength * (1 - colour[key if isinstance(key, str) else key[0]]) for key in counts.index]
        edge = {"width": width, "edgecolor": "white", "linewidth": 0.7}
        wedges = ax.pie(counts, radius=radius, colors=shades, startangle=90, counterclock=False, wedgeprops=edge)[0]
        for wedge, name in zip(wedges, names, strict=True):
            angle, middle = (wedge.theta1 + wedge.theta2) / 2, radius - width / 2
            if (wedge.theta2 - wedge.theta1) * middle > 4:  # A sliver has no room for a name; the bars give it.
                x, y = middle * np.cos(np.radians(angle)), middle * np.sin(np.radians(angle))
                text = name.replace(" (", "\n(") if (wedge.theta2 - wedge.theta1) > 25 else name.partition(" (")[0]
                ax.text(x, y, text, rotation=(angle + 90) % 180 - 90, ha="center", va="center", size=6.5)
    ax.set(xlim=(-1.25, 1.25), ylim=(-1.25, 1.25))


def differences(scored: Scored) -> str:
    return beside.differences(scored, SIZE, "32", "our wording of the prompt") + " Each run has its own option order."


def published_figure(scored: Scored) -> PaperFigure:
    table = BENCHMARK.published().rename(columns={"overall": "estimate"})
    kinds = table["model"].str.split().str[0].map({"Human": "Human", "Random": "Chance"}).fillna("Published model")
    both = pd.concat([table.assign(kind=kinds), scored.breakdown().assign(kind=beside.THIS_RUN)])
    return beside.ranking(both, "Accuracy (%)", differences(scored))


def published_table(scored: Scored) -> pd.DataFrame:
    return beside.with_run(BENCHMARK.published().drop(columns=["frames", "source"]), scored, "domain", "overall")
