"""ExAct."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from analysis.benchmarks.exact import BENCHMARK, DOMAINS
from analysis.report.theme import COLOURS, GREY, themed
from analysis.report.views import published as beside
from analysis.report.words import label
from analysis.results.scored import Scored


@themed
def rings(items: pd.DataFrame, *, ax: Any) -> None:
    """Domains inside, and their activities outside."""
    order = list(dict.fromkeys([*DOMAINS, *items["domain"]]))
    colour = {domain: np.array(to_rgb(COLOURS[n] if n < len(DOMAINS) else GREY)) for n, domain in enumerate(order)}
    sizes = items.groupby([pd.Categorical(items["domain"], order), "activity"], observed=True).size()
    domains = sizes.groupby(level=0, observed=True).sum()
    layers = (
        (domains, 0.75, 0.62, [f"{label(name, 12)} ({n:,})" for name, n in domains.items()], 0.62),
        (sizes, 1.24, 0.48, [label(name, 12) for _, name in sizes.index], 0.35),
    )
    for counts, radius, width, names, strength in layers:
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
    """How the run differs from the published ones."""
    if isinstance(published := scored.benchmark.published_beside(scored.items, ""), str):
        return published
    return beside.in_words(scored, published) + " Each run has its own option order."


def published_figure(scored: Scored) -> Figure | None:
    """The run among the published scores. An open-ended run has no place there."""
    if not scored.benchmark.has_options:
        return None
    table = BENCHMARK.published().rename(columns={"overall": "estimate"})
    kinds = table["model"].str.split().str[0].map({"Human": "Human", "Random": "Chance"}).fillna("Published model")
    both = pd.concat([table.assign(kind=kinds), scored.breakdown().assign(kind=beside.THIS_RUN)])
    return beside.ranking(both, "Accuracy (%)", differences(scored))


def published_table(scored: Scored) -> pd.DataFrame | None:
    """The published scores by domain, with the run on top."""
    if not scored.benchmark.has_options:
        return None
    return beside.with_run(BENCHMARK.published().drop(columns=["frames", "source"]), scored, "domain", "overall")
