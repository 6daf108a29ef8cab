import json

import papermill
import pytest

from analysis.benchmarks import all_benchmarks
from analysis.benchmarks.base import Benchmark
from analysis.core.parameters import AuditParameters, CompareParameters, Parameters
from tests.support import ROOT


@pytest.mark.parametrize("name", [*all_benchmarks(), "compare", "audit"])
def test_a_notebook_has_no_output_and_lists_its_parameters_with_their_defaults(name):
    cells = json.loads((ROOT / "notebooks" / f"{name}.ipynb").read_text())["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    [source] = [cell["source"] for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
    exec("".join(source), {}, listed := {})
    assert papermill.inspect_notebook(ROOT / "notebooks" / f"{name}.ipynb").keys() == listed.keys()
    kind = {"compare": CompareParameters, "audit": AuditParameters}.get(name, Parameters)
    defaults = {key: field.default for key, field in kind.model_fields.items()}
    if kind is Parameters:
        foreign = set(Benchmark.SPECIFIC) - set(all_benchmarks()[name].parameters)
        foreign |= set() if all_benchmarks()[name].has_options else {"reader"}
        defaults = {key: value for key, value in defaults.items() if key.removesuffix("_base_url") not in foreign}
    assert listed.keys() == defaults.keys() and all(
        listed[key] == defaults[key] for key in listed.keys() - {"benchmark"}
    )
