import ast
import json

import papermill
import pytest

from analysis import benchmarks
from analysis.results.parameters import AuditParameters, CompareParameters, ErrorParameters, defaults, defaults_of
from tests.support import ROOT

BENCHMARKS = ["exact", "fitaqa", "actionlens", "egoactionbench"]


def cells_of(name):
    return json.loads((ROOT / "notebooks" / f"{name}.ipynb").read_text())["cells"]


def is_parameters(cell):
    return "parameters" in cell["metadata"].get("tags", ())


def taken_by(name):
    if name == "compare":
        return defaults(CompareParameters)
    if name == "errors":
        return defaults(ErrorParameters)
    if name == "audit":
        return defaults(AuditParameters) | {"subset": False}
    benchmark = benchmarks.get(name)
    unused = {"judge_base_url"} if benchmark.has_options else {"reader", "reader_base_url"}
    return {key: value for key, value in defaults_of(benchmark).items() if key not in unused}


@pytest.mark.parametrize("name", [*BENCHMARKS, "compare", "audit", "errors"])
def test_a_notebook_lists_its_parameters_with_their_defaults(name):
    [source] = [cell["source"] for cell in cells_of(name) if is_parameters(cell)]
    exec("".join(source), {}, listed := {})
    assert papermill.inspect_notebook(ROOT / "notebooks" / f"{name}.ipynb").keys() == listed.keys()
    assert listed | {"benchmark": None} == taken_by(name) | {"benchmark": None}


@pytest.mark.parametrize("name", [path.stem for path in sorted((ROOT / "notebooks").glob("*.ipynb"))])
def test_a_notebook_has_no_output_and_no_cell_overwrites_a_parameter(name):
    cells = [cell for cell in cells_of(name) if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)
    parameters, others = set(), set()
    for cell in cells:
        names = (node for node in ast.walk(ast.parse("".join(cell["source"]))) if isinstance(node, ast.Name))
        (parameters if is_parameters(cell) else others).update(n.id for n in names if isinstance(n.ctx, ast.Store))
    assert not parameters & others
