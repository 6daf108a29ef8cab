"""The six notebooks of the first release, which `analysis init` has copied into users' workspaces."""

import nbformat
from nbclient import NotebookClient

from tests.support import ROOT
from tests.support.outputs import lost_files

ON_DEMO = {"data": "demo"}
PARAMETERS = {
    **dict.fromkeys(("exact", "fitaqa", "actionlens", "egoactionbench"), ON_DEMO),
    "compare": {"benchmark": "actionlens"},
    "audit": ON_DEMO,
}
MORE_RUNS = """
import analysis
for frames in (1, 2):
    analysis.evaluate("actionlens", "baseline:longest", data="demo", frames=frames, n_boot=20)
"""


def test_each_released_notebook_runs_and_writes_its_files():
    """In one kernel, which saves five starts. Each gets its parameters as papermill would inject them."""
    cells = [nbformat.v4.new_code_cell(MORE_RUNS)]
    for name, given in PARAMETERS.items():
        released = nbformat.read(ROOT / f"tests/fixtures/released-notebooks/{name}.ipynb", 4).cells
        first, *rest = [cell.source for cell in released if cell.cell_type == "code"]
        injected = "\n".join(f"{key} = {value!r}" for key, value in (given | {"n_boot": 20, "out_dir": name}).items())
        cells += map(nbformat.v4.new_code_cell, ["%reset -f", first, f"# Parameters\n{injected}", *rest])
    NotebookClient(nbformat.v4.new_notebook(cells=cells), kernel_name="python3").execute()
    lost = {name: lost_files(name, name) for name in PARAMETERS}
    # The baselines have no unread reply, and so nothing at stake.
    assert lost == dict.fromkeys(PARAMETERS, []) | {"compare": ["tables/at-stake.csv", "tables/at-stake.tex"]}
