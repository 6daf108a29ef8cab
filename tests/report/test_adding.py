"""What `report.add` takes."""

import errno
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
import statsmodels.formula.api as smf
from IPython.core.formatters import DisplayFormatter
from PIL import Image
from statsmodels.genmod.families import Binomial

import analysis
from tests.support.outputs import compile_tables


@pytest.fixture
def scored():
    return analysis.evaluate("actionlens", data="demo", n_boot=20)


@pytest.fixture
def report(scored):
    return analysis.open_report(scored, "out")


def saved(report, name):
    report.finish()
    return pd.read_csv(f"out/tables/{name}.csv"), Path(f"out/tables/{name}.tex").read_text()


@pytest.mark.slow
def test_a_figure_axes_and_a_seaborn_grid_are_saved_stamped_once_and_closed(scored, report):
    figure, axes = plt.subplots(1, 2, layout="constrained")
    things = {"figure": figure, "again": axes, "axes": plt.subplots()[1], "grid": sns.displot(scored.items, x="score")}
    for name, thing in things.items():
        report.add(thing, name)
        report.finish()
        assert b"/FontFile2" in Path(f"out/figures/{name}.pdf").read_bytes()
        top = Image.open(f"out/figures/{name}.png").convert("RGB").crop((0, 0, 2000, 30))
        assert (0xB0, 0x3A, 0x00) in {colour for _, colour in top.getcolors(100_000)}, name
    assert not figure.texts and not plt.get_fignums()


def test_a_png_has_the_figures_size_and_colours(report):
    figure = plt.figure(figsize=(3, 2))
    figure.add_axes((0.25, 0.25, 0.5, 0.25), facecolor="#1020f0", xticks=[], yticks=[])
    report.add(figure, "box")
    report.finish()
    picture = np.asarray(Image.open("out/figures/box.png").convert("RGB"))
    rows, columns = np.nonzero((picture == (0x10, 0x20, 0xF0)).all(2))
    assert (np.ptp(columns), np.ptp(rows)) == pytest.approx((1.5 * 200, 0.5 * 200), abs=6)
    assert picture[-1, 0].tolist() == [255, 255, 255]


@pytest.mark.slow
@pytest.mark.needs("pdflatex")
def test_a_table_keeps_its_index_its_small_numbers_and_its_greek(report):
    index = pd.MultiIndex.from_tuples([("D1", "a"), ("D2", "b")], names=["diagnostic", None])
    report.add(pd.DataFrame({"Δ": [0.043, 61.557], "share": [0.6156, 0.5], "tiny": [3e-6, 0.0]}, index), "frame")
    report.add(pd.Series({"x": 0.043}), "series")
    report.add(pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_product([["a"], ["b", "c"]])), "levels")
    table, tex = saved(report, "frame")
    assert table["diagnostic"].tolist() == ["D1", "D2"] and table["Δ"].tolist() == [0.043, 61.557]
    tex = re.sub(r"(\\enspace)+\{\}", "", tex)  # It only keeps the decimal points in line.
    assert r"D1 & a & 0.043 & 0.616 & 3e-06" in tex and "61.6 & 0.500" in tex and r"\Delta" in tex
    assert "x & 0.043" in saved(report, "series")[1] and list(saved(report, "levels")[0])[:2] == ["a / b", "a / c"]
    compile_tables(Path("out/tables").glob("*.tex"))


def test_a_breakdown_keeps_a_users_columns_and_its_own_selection(scored, report):
    report.add(scored.where(diagnostic="D1").breakdown("gold").assign(remark="mine"), "part")
    table, tex = saved(report, "part")
    assert "& mine &" in tex and "diagnostic=D1" in tex and "diagnostic=D1" in table["caveat"][0]


def test_a_styler_keeps_its_formats_and_emphasis_and_its_text_stays_text(report):
    table = pd.DataFrame({"share": [0.25, 0.5], "reply": ["<script>x</script>", "5% & $"], "hidden": 1}, ["a", "b"])
    styler = table.style.format({"share": "{:.0%}"}).highlight_max("share", props="font-weight: bold")
    report.add(styler.hide(["hidden"], axis=1), "styled")
    report.finish()
    data, tex = saved(report, "styled")
    assert data["share"].tolist() == [0.25, 0.5] and "hidden" not in tex
    assert r"b & \textbf{50{\%}} & 5{\%} {\&} {\$} \\" in tex
    page = Path("out/report.html").read_text()
    assert "<b>50%</b>" in page and "&lt;script&gt;x" in page and "<script>x" not in page


def test_a_regression_gives_its_terms(scored, report):
    fit = smf.ols("score ~ C(diagnostic)", scored.items).fit()
    report.add(fit, "fit")
    report.add(fit.summary(), "summary")
    table, tex = saved(report, "fit")
    first = scored.items.query("diagnostic == 'D1'")["score"].mean()
    assert table.loc[0, ["term", "coefficient", "n"]].tolist() == ["Intercept", pytest.approx(first), 80]
    assert "n = 80" in tex and "Intercept" in saved(report, "summary")[1]


def test_anything_else_is_refused_with_the_way_out(report):
    with pytest.raises(analysis.InputError, match="cannot take this str.*report.say"):
        report.add("words", "text")


def test_only_an_empty_section_says_why_it_is_empty(report):
    for heading, thing in (("Empty", None), ("Full", pd.Series({"x": 1}))):
        report.section(heading, about="An explanation.")
        report.add(thing, "table")
        report.if_empty(f"{heading} has nothing.")
    report.finish()
    page = Path("out/report.html").read_text()
    assert "Empty has nothing." in page and "Full has nothing." not in page and page.count("An explanation.") == 2


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("steps, is_flagged", [(1, True), (50, False)])
def test_a_fit_that_did_not_converge_says_so(scored, report, steps, is_flagged):
    report.add(smf.logit("score ~ C(diagnostic)", scored.items).fit(maxiter=steps, disp=0), "logit")
    report.add(smf.glm("score ~ C(diagnostic)", scored.items, family=Binomial()).fit(maxiter=steps), "glm")
    assert ["did not converge" in saved(report, name)[1] for name in ("logit", "glm")] == [is_flagged] * 2


def test_the_note_on_unread_replies_names_its_run_since_a_table_may_pool_several():
    items = analysis.load("actionlens", data="demo").items
    replies = items[["item_id", "options"]].assign(response=["Hard to say.", *items["gold"][1:]])
    scored = analysis.evaluate("actionlens", "mine", data="demo", predictions=replies, n_boot=20)
    report = analysis.open_report(scored, "out")
    report.add(pd.Series({"a": 1}), "pooled")
    assert "mine (1.2 points)" in saved(report, "pooled")[1]


def test_a_comparison_shows_itself_without_empty_columns(scored):
    other = analysis.evaluate("actionlens", "baseline:longest", data="demo", n_boot=20)
    shown = DisplayFormatter().format(analysis.compare("actionlens", [scored, other], n_boot=20))[0]["text/html"]
    assert "baseline:longest" in shown and "Diagnostic" not in shown


@pytest.mark.slow
def test_a_full_disk_while_a_report_is_finished_gives_a_clear_error(monkeypatch):
    report = analysis.open_report(analysis.evaluate("exact", data="demo", n_boot=20), "report")
    write = Path.write_text

    def full(path, text, **options):
        if "report.html" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, text, **options)

    monkeypatch.setattr(Path, "write_text", full)
    with pytest.raises(analysis.InputError, match="No space left on device.*-p out_dir"):
        report.finish()


def test_a_result_shows_its_numbers_and_keeps_a_name_as_text():
    data = analysis.load("actionlens", data="demo")
    replies = data.items[["item_id", "options"]].assign(response=["Hard to say."] * 20 + list(data.items["gold"][20:]))
    scored = analysis.evaluate("actionlens", "<i>m", data="demo", predictions=replies, n_boot=20)
    assert "<td>75.00</td>" in scored._repr_html_() and "<i>m" not in scored._repr_html_()
    assert "<td>80</td>" in data._repr_html_()
    assert "probe:longest" in analysis.audit("actionlens", data="demo", n_boot=20)._repr_html_()


@pytest.mark.slow
def test_finish_names_what_the_earlier_report_had_and_this_one_lacks(capfd):
    scored = analysis.evaluate("actionlens", data="demo", n_boot=20)
    for names in (["kept", "dropped"], ["kept"]):
        report = analysis.open_report(scored, "out")
        report.add({name: pd.DataFrame({"a": [1]}) for name in names}, "my")
        report.finish()
    said = "".join(capfd.readouterr())
    assert said.count("my-dropped") == 1 and "my-kept" not in said
