"""A table's LaTeX and HTML."""

from pathlib import Path

import pandas as pd
import pytest

from analysis.report import tables
from tests.support.outputs import compile_tables

TEXT = pd.DataFrame(
    [["[a]", "1.0↑", "2.0", "3.0", "4.0"], ["*b", "5.0", "6.0", "7.0", "8.0"], ["c & <d>", "9.0", "0.5", "0.6", "0.7"]],
    columns=["Model", "Avg.", "Avg.", "Avg.", "Avg."],
)
TABLE = tables.Table(
    TEXT,
    TEXT,
    css={(0, 1): {"font-weight": "bold"}, (2, 0): {"text-decoration": "underline"}},
    spans={1: "Left", 2: "Left", 3: "Right", 4: "Right"},
    blocks={1: "Ours; new: 2", 2: ""},
    below={(1, 2): "±0.3"},
)


@pytest.mark.needs("pdflatex")
def test_shared_headings_blocks_and_columns_of_one_name_keep_their_places():
    Path("t.tex").write_text(tables.latex(TABLE, "A: b; c.", "t"))
    lines = [" ".join(line.split()) for line in Path("t.tex").read_text().splitlines()]
    assert lines[2:4] == [r"\caption{A: b; c.}", r"\label{tab:t}"]
    rows = lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")]
    smaller = rows.pop(-2).split(" & ")
    assert rows == [
        r"& \multicolumn{2}{c}{Left} & \multicolumn{2}{c}{Right} \\",
        r"\cmidrule(lr){2-3}\cmidrule(lr){4-5}Model & Avg. & Avg. & Avg. & Avg. \\",
        r"\midrule",
        r"{[a]} & \textbf{1.0\rlap{$^{\uparrow}$}} & 2.0 & 3.0 & 4.0 \\",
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
    usual = tables.latex(TABLE, "A.", "t"), tables.html(TABLE)
    with pd.option_context(*option):
        assert (tables.latex(TABLE, "A.", "t"), tables.html(TABLE)) == usual
