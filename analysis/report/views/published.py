"""A run beside published scores, never without the differences named."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from analysis.benchmarks import prompts
from analysis.benchmarks.paper import Published
from analysis.core.notes import Note, caveat_of, joined, lines, marked
from analysis.report import unread
from analysis.report.figures import finished, new_panels
from analysis.report.theme import COLOURS, GREY, INK, fine_print, themed
from analysis.report.words import label, word
from analysis.results.scored import Scored

THIS_RUN = "This run"
_COLOURS = {THIS_RUN: COLOURS[1], "Published model": COLOURS[0], "Human": COLOURS[2], "Chance": GREY}


def in_words(scored: Scored, published: Published) -> str:
    """How a run differs from the published ones, as a sentence."""
    return joined(lines(differences(scored, published)))


def differences(scored: Scored, published: Published) -> list[Note]:
    """A note for each way in which a run differs from the published ones."""
    n, size, frames = int(scored.items["score"].notna().sum()), published.items, published.frames
    settings = scored.run.settings
    found = ["synthetic questions"] if scored.data.synthetic else []
    if n != size:
        found.append(f"{n:,} items against {size:,}")
    shown = f"{settings['fps']:g} a second" if "fps" in settings else settings.get("frames")
    if "imported" in settings:
        if shown and str(shown) != frames:
            found.append(f"{shown} frames against {frames}")
        found.append(f"imported, so the prompt {'is' if shown else 'and frames are'} not checked")
    elif "prompt" not in settings:
        found.append("a baseline, which sees no video")
    else:
        if str(shown) != frames:
            found.append(f"frames: {shown} against {frames}")
        if settings.get("frame_size"):
            found.append(f"frames at most {settings['frame_size']} px")
        found.append(
            published.prompt if prompts.name(scored.benchmark, settings["prompt"]) == "default" else "a custom prompt"
        )
    changed = ("frame_order", "temperature", "repeats", "reasoning")
    found += [f"{word(name)}: {settings[name]}" for name in changed if name in settings]
    if "system" in settings:
        found.append("a system prompt")
    return [Note("unlike_published", {"text": text}) for text in (*found, "our parser") if text]


@themed
def ranking(table: pd.DataFrame, axis: str, note: str) -> Figure:
    """Bars from columns `model`, `kind`, `estimate`, and where known `ci_low` and `ci_high`."""
    table = table.sort_values("estimate", ascending=False, kind="stable").reset_index(drop=True)
    panels = new_panels(0.5 + 0.155 * len(table))
    ax = panels.subplots()
    ax.barh(table.index, table["estimate"], 0.72, color=table["kind"].map(_COLOURS))
    ax.hlines(table.index, table["ci_low"], table["ci_high"], INK, linewidth=0.8)
    for place, row in enumerate(table.to_dict("records")):
        end = max(row["estimate"], row["ci_high"]) if pd.notna(row["ci_high"]) else row["estimate"]
        ax.annotate(
            f"{row['estimate']:.1f}", (end, place), (2, 0), textcoords="offset points", va="center", size=fine_print()
        )
    ax.set_yticks(table.index, [label(name, 26) for name in table["model"]])
    ax.set(xlim=(0, 100), ylim=(len(table) - 0.4, -0.6), xlabel=axis)
    ax.tick_params(axis="y", length=0)
    kinds = set(table["kind"]) - {"Chance"}
    keys = [Patch(color=colour, label=kind) for kind, colour in _COLOURS.items() if kind in kinds]
    run = table[table["kind"] == THIS_RUN]
    note = joined([note, *lines(unread.upper_bounds(run.astype({"lower_is_better": bool})))])
    return finished(panels, keys, caveat_of(run), note)


def with_run(published: pd.DataFrame, scored: Scored, facet: str, overall: str) -> pd.DataFrame:
    """A published table with the run as its first row, in the columns that are groups of `facet` and in `overall`."""
    groups = scored.breakdown(facet).set_index("group")["estimate"]
    run = {"model": f"{scored.model} (this run)", overall: scored.breakdown()["estimate"].iloc[0], **groups}
    table = pd.concat([pd.DataFrame([run]), published], ignore_index=True)[published.columns]
    return marked(table, scored.data.synthetic, scored.caveat)
