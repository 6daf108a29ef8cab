import ast
import json
import re

import pytest

from tests.support import ROOT


def cells_of(name):
    return json.loads((ROOT / "notebooks" / f"{name}.ipynb").read_text())["cells"]


def is_parameters(cell):
    return "parameters" in cell["metadata"].get("tags", ())


@pytest.mark.parametrize("name", [path.stem for path in sorted((ROOT / "notebooks").glob("*.ipynb"))])
def test_a_notebook_has_no_output_and_no_cell_overwrites_a_parameter(name):
    cells = [cell for cell in cells_of(name) if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)
    parameters, others = set(), set()
    for cell in cells:
        names = (node for node in ast.walk(ast.parse("".join(cell["source"]))) if isinstance(node, ast.Name))
        (parameters if is_parameters(cell) else others).update(n.id for n in names if isinstance(n.ctx, ast.Store))
    assert parameters & others <= {"study"}  # A file's name, which is taken from the cell's text.


@pytest.mark.parametrize("name", [path.stem for path in sorted((ROOT / "notebooks").glob("*.ipynb"))])
def test_a_notebook_uses_only_what_the_reference_documents(name):
    source = "\n".join("".join(cell["source"]) for cell in cells_of(name) if cell["cell_type"] == "code")
    used = re.findall(
        r"\b(?:analysis(?:\.notebook)?|diagnostics|plots|score_tables|egoactionbench_paper|report)\.(\w+)\(", source
    )
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert used and [name for name in used if not re.search(rf"\b{name}\(", reference)] == []
    assert set(re.findall(r"^from (analysis\S*)", source, re.M)) <= {"analysis", "analysis.report.views"}
