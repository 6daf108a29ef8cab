"""A person edits and runs cells again. The kernel is told each cell's id, as JupyterLab tells it."""

import json

import pytest
from jupyter_client.manager import start_new_kernel

from analysis.core.notebook_cells import MARKER

pytestmark = pytest.mark.slow
EVALUATE = """import analysis, pandas as pd
scored = analysis.evaluate("actionlens", **analysis.notebook.parameters(globals(), "actionlens"))
report = analysis.open_report(scored, "out")
print(scored.model, len(scored.items))"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    manager, client = start_new_kernel(cwd=folder)

    def run(source, cell="scratch"):
        """The last line that a cell prints, or its error as JupyterLab shows it."""
        message = client.session.msg("execute_request", {"code": source, "silent": False}, metadata={"cellId": cell})
        client.shell_channel.send(message)
        shown = ""
        while (output := client.get_iopub_msg(timeout=120))["content"].get("execution_state") != "idle" or (
            output["parent_header"].get("msg_id") != message["header"]["msg_id"]
        ):
            shown += output["content"].get("text", "") + "\n".join(output["content"].get("traceback", ()))
        return shown.strip().rpartition("\n")[2]

    yield run, folder
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def run_all(run, *lines):
    run("\n".join([MARKER, 'data = "demo"', "n_boot = 20", *lines]), "parameters")
    return run(EVALUATE, "evaluate")


def test_only_the_cell_of_parameters_counts(kernel):
    run, _ = kernel
    assert run_all(run, 'model = "baseline:B"', "limit = 20") == "baseline:B 20"
    assert run_all(run, 'model = "baseline:B"', "# limit = 20") == "baseline:B 80"
    run("model, data, frames = None, scored.items, 3")
    assert run(EVALUATE, "evaluate") == "baseline:B 80"
    assert run_all(run, '_letter = "C"', 'model = f"baseline:{_letter}"') == "baseline:C 80"


@pytest.mark.parametrize(
    "slip", ['model_name = "baseline:A"', 'MODEL = "baseline:A"', 'model: "baseline:A"', "limt = 20"]
)
def test_a_slip_gives_one_message_and_no_earlier_result(kernel, slip):
    run, _ = kernel
    assert run_all(run, 'model = "baseline:B"') == "baseline:B 80"
    assert slip.split()[0] in run_all(run, slip)
    assert run('report.section("Scores"); print(scored)') == run("report.finish()") == ""


def test_no_earlier_result_is_shown_where_the_cell_of_parameters_fails(kernel):
    run, _ = kernel
    run_all(run, 'model = "baseline:B"')
    assert "NameError" in run(f"{MARKER}\nmodel = gpt", "parameters")
    assert run('report.section("Scores"); print(scored)') == ""  # Run All may pass over the cell in between.
    run(f"{MARKER}\nmodel = gpt", "parameters")
    assert run(EVALUATE, "evaluate") == ""


def test_a_cell_that_runs_again_replaces_what_it_added_in_its_own_section(kernel):
    run, folder = kernel
    run_all(run)
    run('report.section("First")', "one")
    run('report.say("An old remark."); report.add(pd.DataFrame({"a": [1]}), "old")', "two")
    run('report.section("Second"); report.add(pd.DataFrame({"b": [2]}), "kept")', "three")
    run('report.say("A new remark."); report.add(pd.DataFrame({"a": [3]}), "new")', "two")
    assert "another name" in run('report.section("Third"); report.add(pd.DataFrame({"c": [4]}), "kept")', "four")
    run("report.finish()")
    page, files = (
        (folder / "out/report.html").read_text(),
        json.loads((folder / "out/provenance.json").read_text())["files"],
    )
    assert page.index("<h2>First") < page.index("A new remark.") < page.index("<h2>Second") and "An old" not in page
    assert "tables/old.csv" not in files and (folder / "out/tables/kept.csv").read_text().startswith("b,")
