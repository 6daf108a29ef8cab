from itertools import combinations

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.text import Text

import analysis
from analysis.report import diagnostics, plots
from analysis.report.figures import caveat_on
from analysis.report.views import egoactionbench_paper as paper
from tests.support import releases


def misplaced(figure):
    """Texts that leave the figure, and pairs of upright texts that overlap."""
    drawn, draw = [], Text.draw
    figure.draw_without_rendering()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", lambda text, renderer: drawn.append(text) or draw(text, renderer))
        figure.set_layout_engine("none")
        figure.canvas.draw()
    boxes = [(text, text.get_window_extent().padded(-2)) for text in drawn if text.get_visible() and text.get_text()]
    assert len(boxes) > 5
    outside = [text for text, box in boxes if not all(figure.bbox.contains(*corner) for corner in box.corners())]
    upright = [(text, box) for text, box in boxes if text.get_rotation() % 90 == 0]
    return outside + [(a, b) for (a, one), (b, other) in combinations(upright, 2) if one.overlaps(other)]


def simulated(benchmark, folder):
    file = releases.predictions("p.jsonl", analysis.load(benchmark, data=folder), skill=0.5)
    return analysis.evaluate(
        benchmark, "An-Organisation/A-Long-Model-Name-72B-Instruct", data=folder, predictions=file, n_boot=100
    )


@pytest.mark.slow
def test_no_label_is_clipped_or_overlaps_at_the_real_sizes():
    fit, ex = simulated("fitaqa", releases.fitaqa("fit")), simulated("exact", releases.exact("ex"))
    figures = [
        plots.intervals(fit.breakdown()),
        plots.intervals(
            fit.breakdown("form_error", task="perception", metric=["accuracy", "miss_rate", "false_alarm_rate"])
        ),
        plots.heatmap(fit.breakdown("exercise", "dimension", task="perception")),
        plots.stacked(
            fit.breakdown("dimension", task="paired", metric=["both_correct", "sees_but_misjudges", "neither"])
        ),
        plots.intervals(fit.breakdown("exercise").query("task != 'paired'")),
        diagnostics.timelines(fit, "temporal_grounding"),
        plots.intervals(ex.breakdown("activity", "feedback"), y="activity", hue="feedback", chance=20),
        *(draw() for draw in (paper.leaderboard, paper.field_profile, paper.duration_heatmaps, paper.adaptation)),
    ]
    assert [misplaced(figure) for figure in figures] == [[]] * len(figures)


def test_a_plot_draws_the_tables_numbers_says_synthetic_and_leaves_matplotlib_alone():
    before = dict(mpl.rcParams)
    table = analysis.evaluate("actionlens", data="demo", n_boot=100).breakdown("diagnostic")
    figure = analysis.plots.intervals(table)
    [ax] = figure.axes
    assert list(ax.lines[0].get_xdata()) == table["estimate"].tolist()
    assert [list(line[:, 0]) for line in ax.collections[0].get_segments()] == table[
        ["ci_low", "ci_high"]
    ].to_numpy().tolist()
    assert ax.get_xlabel().endswith("n = 16") and "Synthetic" in caveat_on(figure)
    assert dict(mpl.rcParams) == before


@pytest.mark.slow
def test_an_item_is_shown_with_its_frames_options_and_each_reply():
    runs = [analysis.evaluate("exact", f"baseline:{place}", data="demo", seed=place, n_boot=50) for place in (1, 2)]
    html = analysis.show(runs[0].items["item_id"][0], *runs)
    assert html.count("data:image/jpeg") == 6 and html.count("(right)</b>") == 1
    assert all(
        f"<b>baseline:{n + 1}</b> read as {n + 1} “{run.items['options'][0][n]}”" in html for n, run in enumerate(runs)
    )


@pytest.mark.slow
@pytest.mark.parametrize("n_rows", [1, 3, 8])
def test_a_low_heat_map_has_room_for_a_long_name_on_its_colour_bar(n_rows):
    pairs = {"model_a": "Model-11B", "model_b": [f"Model-{n}B" for n in range(11)], "difference": range(-5, 6)}
    about = {"metric": "judgement_given_misperception", "facet": "source", "synthetic": True}
    table = pd.concat(pd.DataFrame(pairs | about | {"group": f"source {row}"}) for row in range(n_rows))
    assert misplaced(plots.heatmap(table)) == []
