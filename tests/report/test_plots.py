"""A plot is read back from its artists, and must show the rows of whatever table it was given."""

import re

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.legend import Legend

import analysis
from analysis import plots
from analysis.report.figures import caveat_on
from analysis.report.tables import write_csv
from analysis.report.theme import MARKERS


def drawn(figure):
    """{(row, colour's name, axis): value} for every point."""
    legends = figure.findobj(Legend)
    keys = [pair for legend in legends for pair in zip(legend.legend_handles, legend.get_texts(), strict=True)]
    names = {to_hex(key.get_color()): text.get_text() for key, text in keys if key.get_linestyle() == "-"}
    rows, points = [label.get_text() for label in figure.axes[0].get_yticklabels()], {}
    for ax in figure.axes:
        for line in (line for line in ax.lines if line.get_marker() in tuple(MARKERS)):
            for x, y in line.get_xydata():
                place = (
                    rows[round(y)],
                    names.get(to_hex(line.get_color()), ""),
                    re.split(",? ?\n?n = ", ax.get_xlabel())[0],
                )
                assert place not in points
                points[place] = x
    return points


@pytest.fixture
def runs():
    return [analysis.evaluate("actionlens", f"baseline:{label}", data="demo", n_boot=50) for label in "AB"]


def by_group_and_model(runs):
    scores = {(group, run.model): rows for run in runs for group, rows in run.items.groupby("diagnostic")["score"]}
    return pytest.approx({(*key, "Accuracy (%)"): 100 * rows.mean() for key, rows in scores.items()})


@pytest.mark.slow
def test_two_breakdowns_together_a_comparison_and_a_file_read_back_draw_the_same(runs, tmp_path):
    compared = analysis.compare("actionlens", n_boot=50).metrics.query("facet == 'diagnostic'")
    write_csv(compared, tmp_path / "metrics.csv")
    tables = [pd.concat(run.breakdown("diagnostic") for run in runs), compared, pd.read_csv(tmp_path / "metrics.csv")]
    for table in tables:
        for figure in (plots.intervals(table), plots.intervals(table, y="diagnostic", hue="model")):
            assert drawn(figure) == by_group_and_model(runs) and "Synthetic" in caveat_on(figure)


def test_a_whole_table_keeps_its_metrics_facets_and_models_apart(runs):
    table = analysis.compare("actionlens", n_boot=50).metrics
    points = drawn(plots.intervals(table))
    assert len(points) == len(table) == 14
    assert points["All", "baseline:B", "Accuracy (%)"] == pytest.approx(100 * runs[1].items["score"].mean())
    two_facets = drawn(plots.intervals(pd.concat([runs[0].breakdown("gold"), runs[0].breakdown("answer")])))
    assert (two_facets["Right answer: A", "", "Accuracy (%)"], len(two_facets)) == (100, 5)


def test_rows_that_would_fall_on_one_place_are_told_apart_or_refused(runs):
    parts = [runs[0].where(diagnostic=name).breakdown(metric="accuracy") for name in ("D1", "D2")]
    table = pd.concat(parts).assign(part=["first", "second"])
    assert list(drawn(plots.intervals(table, y="part")).values()) == table["estimate"].tolist()
    with pytest.raises(analysis.InputError, match="hue="):
        plots.intervals(table)


def test_differences_are_drawn_around_zero_under_their_pairs(runs):
    pairs = analysis.compare("actionlens", n_boot=50).pairs.query("metric == 'accuracy'")
    gap = 100 * (runs[0].items["score"].mean() - runs[1].items["score"].mean())
    place = ("baseline:A − baseline:B", "", "Difference in accuracy (points)")
    assert drawn(plots.intervals(pairs)) == {place: pytest.approx(gap)}


def test_every_plot_draws_into_the_users_axes_and_stamps_it(runs):
    table = pd.concat(run.breakdown("diagnostic") for run in runs)
    calls = [
        lambda ax: plots.intervals(table, ax=ax),
        lambda ax: plots.heatmap(table, ax=ax),
        lambda ax: plots.stacked(table, hue="model", ax=ax),
    ]
    for call in calls:
        ax = Figure().subplots()
        assert call(ax) is ax and any("Synthetic" in text.get_text() for text in ax.texts)
    assert drawn(calls[0](Figure().subplots()).figure) == by_group_and_model(runs)
    left, right = Figure().subplots(1, 2)
    plots.counts(runs[0].items, "diagnostic", ax=left)
    plots.histogram(pd.Series([1, 1, 2]), "x", "Items", ax=right)
    assert [bar.get_width() for bar in left.patches] == [16] * 5 and [bar.get_height() for bar in right.patches] == [
        2,
        1,
    ]


def test_a_users_settings_count_and_so_does_a_venue(runs):
    table = runs[0].breakdown("diagnostic")
    with mpl.rc_context({"font.size": 13, "font.family": "serif", "axes.prop_cycle": mpl.cycler(color=["red"])}):
        [ax] = plots.intervals(table).axes
    label = ax.xaxis.label
    assert (label.get_size(), label.get_family(), to_hex(ax.lines[0].get_color())) == (13, ["serif"], "#ff0000")
    with mpl.rc_context(analysis.theme("neurips")):
        assert plots.intervals(table).get_figwidth() == 5.5


def test_one_pair_is_named_and_one_models_selection_is_not_said_of_the_other(runs):
    by_facet = analysis.compare("actionlens", n_boot=50).pairs_by_facet
    assert {pair for _, pair, _ in drawn(plots.intervals(by_facet))} == {"baseline:A − baseline:B"}
    table = pd.concat([runs[0].where(diagnostic="D1,D2").breakdown("gold"), runs[1].breakdown("gold")])
    assert "For baseline:A: Covers part of the items: 32 of 80" in caveat_on(plots.intervals(table))


def test_a_heat_map_of_a_single_column_or_cell_names_it(runs):
    def columns(table):
        return [label.get_text() for label in plots.heatmap(table).axes[0].get_xticklabels()]

    assert columns(runs[0].breakdown("diagnostic", "answer")) == ["A"]
    assert columns(runs[0].where(diagnostic="D1").breakdown("diagnostic", "answer")) == ["A"]
    assert columns(runs[0].breakdown("diagnostic")) == ["baseline:A"]


def test_a_plot_is_an_ordinary_figure_whose_stamp_stays_beside_a_users_title(runs):
    figure = plots.intervals(pd.concat(run.breakdown("diagnostic") for run in runs))
    heading = figure.suptitle("Mine")
    figure.supxlabel("Mine too")
    figure.draw_without_rendering()
    [stamp] = figure.findobj(lambda artist: artist.get_gid() == "caveat")
    assert type(figure) is Figure and "Synthetic" in stamp.get_text()
    assert figure.axes[0].bbox.y1 < stamp.get_window_extent().y0
    assert stamp.get_window_extent().y1 < heading.get_window_extent().y0


def test_the_caller_names_the_panels_and_the_direction_is_still_said():
    pairs = pd.DataFrame({"model_a": "Ours", "model_b": list("aabb"), "task": list("xyxy"), "difference": [1, 2, 3, 4]})
    figure = plots.intervals(pairs, y="model_b", col="task")
    assert [list(ax.lines[0].get_xdata()) for ax in figure.axes] == [[1, 3], [2, 4]]
    assert figure.findobj(lambda artist: artist.get_gid() == "note")[0].get_text().startswith("Ours minus")


def test_each_unit_has_its_own_axis_and_only_percent_runs_to_100():
    scores = {
        "metric": ["accuracy", "error", "spearman"],
        "unit": ["%", "repetitions", None],
        "estimate": [60, 231, -0.4],
    }
    table = pd.DataFrame(scores).assign(model="m")
    percent, counted, plain = plots.intervals(table).axes
    assert [ax.get_xlabel() for ax in (percent, counted, plain)] == ["Score (%)", "Score (repetitions)", "Score"]
    assert percent.get_xlim() == (-2, 102) and counted.get_xlim()[1] > 231 and -1 < plain.get_xlim()[0] < -0.4

    errors = pd.DataFrame({"model": ["a", "b"], "group": "g", "metric": "error", "estimate": [2.314, 0.5]})
    grid, bar = plots.heatmap(errors.assign(unit="s")).axes
    assert [text.get_text() for text in grid.texts] == ["2.31", "0.50"]
    assert bar.get_ylabel() == "Error (s)" and grid.collections[0].get_clim() == (0.5, 2.314)


@pytest.mark.parametrize("palette", [["#ff0000", "#0000ff"], "blend:#f00,#00f", {"a": "#ff0000", "b": "#0000ff"}])
def test_a_palette_takes_seaborns_forms(palette):
    table = pd.DataFrame({"model": ["a", "b"], "group": "all", "estimate": [10.0, 20.0]})
    lines = plots.intervals(table, y="group", hue="model", palette=palette).axes[0].lines
    colours = {line.get_xdata()[0]: to_hex(line.get_color()) for line in lines if line.get_marker() in tuple(MARKERS)}
    assert colours == {10: "#ff0000", 20: "#0000ff"}
