"""A table's LaTeX and HTML."""

from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.report import latex, tables
from tests.support.outputs import compile_tables, shown

TEXT = pd.DataFrame(
    [["[a]", "1.0↑", "2.0", "3.0", "4.0"], ["*b", "5.0", "6.0", "7.0", "8.0"], ["c & <d>", "9.0", "0.5", "0.6", "0.7"]],
    columns=pd.MultiIndex.from_arrays([["", "Left", "Left", "Right", "Right"], ["Model", *["Avg."] * 4]]),
)


def main_table(**more):
    below = TEXT.map({"6.0": "±0.3"}.get).fillna("")
    marks = {"bold": TEXT == "1.0↑", "underlined": TEXT == "c & <d>"}
    return tables.styled(TEXT, row_groups=["", "Ours; new: 2", ""], below=below, **marks, **more)


@pytest.mark.slow
@pytest.mark.needs("pdflatex")
def test_shared_headings_blocks_and_columns_of_one_name_keep_their_places():
    Path("t.tex").write_text(latex.table(main_table(), "A: b; c.", "t"))
    lines = [" ".join(line.split()) for line in Path("t.tex").read_text().splitlines()]
    assert lines[2:4] == [r"\caption{A: b; c.}", r"\label{tab:t}"]
    rows = lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")]
    smaller = rows.pop(-2).split(" & ")
    assert rows == [
        r"& \multicolumn{2}{c}{Left} & \multicolumn{2}{c}{Right} \\",
        r"\cmidrule(lr){2-3}\cmidrule(lr){4-5}Model & Avg. & Avg. & Avg. & Avg. \\",
        r"\midrule",
        r"{[a]} & \textbf{1.0}\rlap{$^{\uparrow}$} & 2.0 & 3.0 & 4.0 \\",
        r"\midrule \multicolumn{1}{l}{\rlap{\textit{Ours; new: 2}}} & & & & \\",
        r"{*b} & 5.0 & 6.0 & 7.0 & 8.0 \\",
        r"\midrule \underline{c {\&} {\ensuremath{<}}d{\ensuremath{>}}} & 9.0 & 0.5 & 0.6 & 0.7 \\",
    ]
    assert ["0.3" in cell for cell in smaller] == [False, False, True, False, False]
    assert "Overfull" not in compile_tables([Path("t.tex")])


@pytest.mark.parametrize(
    "option",
    [
        ("styler.format.escape", "latex"),
        ("styler.format.escape", "html"),
        ("styler.format.formatter", "({})"),
        ("styler.sparse.columns", False),
        ("styler.latex.environment", "longtable"),
        ("styler.render.max_rows", 1),
        ("styler.render.max_columns", 1),
    ],
    ids=str,
)
def test_a_users_settings_for_their_own_stylers_do_not_reach_a_reports_tables(option):
    usual = latex.table(main_table(), "A.", "t"), tables.html(main_table())
    with pd.option_context(*option):
        assert (latex.table(main_table(), "A.", "t"), tables.html(main_table())) == usual


def test_a_report_saves_the_tidy_data_and_shows_the_spans_and_second_lines():
    report = analysis.open_report(analysis.evaluate("exact", data="demo", n_boot=20), "out")
    report.add(main_table(note="A note.", tidy=pd.DataFrame({"estimate": [1.04]})), "main", "Scores.")
    report.finish()
    page = Path("out/report.html").read_text()
    assert pd.read_csv("out/tables/main.csv")["estimate"].tolist() == [1.04]
    assert page.count('colspan="2"') == 2 and "6.0<br><small>±0.3</small>" in page and "Scores. A note." in page


def test_a_users_own_styler_has_row_groups_spans_and_relabelled_headings():
    rows = pd.MultiIndex.from_tuples([("Open", "a"), ("Ours", "b")], names=["row_group", "Model"])
    table = pd.DataFrame([[1, 2.5], [3, 4.5]], rows, pd.MultiIndex.from_product([["ExAct"], ["x", "y"]]))
    text = tables.cells_of(table.style.format(precision=2).format_index(str.upper, axis=1, level=1)).text
    assert text.to_dict("split") == {
        "index": ["Open", "Ours"],
        "columns": [("", "Model"), ("ExAct", "X"), ("ExAct", "Y")],
        "data": [["a", "1", "2.50"], ["b", "3", "4.50"]],
    }


def test_a_score_is_written_in_its_unit():
    scores = pd.DataFrame(
        [["accuracy", "%", 61.557, 58.31, 64.8], ["mae", "reps", 2.314, 2.06, 2.6], ["rho", None, 0.8734, -0.05, 0.9]],
        columns=["metric", "unit", "estimate", "ci_low", "ci_high"],
    )
    assert shown(scores).iloc[:, 1:].to_numpy().tolist() == [
        ["%", "61.6 [58.3, 64.8]"],
        ["reps", "2.31 [2.06, 2.60]"],
        ["", "0.873 [-0.050, 0.900]"],
    ]
    assert list(shown(scores[1:2])) == ["MAE (reps) [95% interval]"]
