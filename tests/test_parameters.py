import nbformat
import pytest

import analysis
from analysis.benchmarks import all_benchmarks
from analysis.benchmarks.base import Benchmark
from analysis.parameters import AuditParameters, CompareParameters, ErrorParameters
from analysis.results.accepted import defaults, defaults_of
from tests.support import ROOT, parameter_tables


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_bot": 50}, "Did you mean n_boot"),
        ({"model": 1.1}, "-r model VALUE"),
        ({"model": None}, "-r model VALUE"),
        ({"predictions": 7}, "-r predictions VALUE"),
        ({"model": "nonsense"}, "no model or stored run nonsense"),
        ({"model": "baseline:best"}, "baseline:random"),
        ({"model": "python:nowhere:Model"}, "Cannot import"),
        ({"model": object()}, "is not a model"),
        ({"missing": "drop"}, "'wrong' or 'skip'"),
        ({"limit": 0}, "limit cannot be 0"),
        ({"frames": -1}, "frames cannot be -1"),
        ({"frames": True}, "frames cannot be True"),
        ({"subset": "perhaps"}, "subset cannot be"),
        ({"sources": "UCF101"}, "takes no parameter sources"),
        ({"diagnostic": "D9"}, "No item has the diagnostic D9"),
        ({"data": "nowhere"}, "-p data demo"),
        ({"video_root": "nowhere"}, "-p video_root"),
        ({"predictions": "nowhere.csv"}, "-p predictions"),
        ({"out_dir": __file__}, "is a file"),
    ],
)
def test_bad_input_says_in_one_line_what_to_type(parameters, message):
    with pytest.raises(analysis.InputError, match=message) as raised:
        analysis.evaluate("actionlens", **{"data": "demo"} | parameters)
    assert "\n" not in str(raised.value) and analysis.list_runs().empty


def test_unknown_names_in_the_api():
    scored = analysis.evaluate("fitaqa", data="demo", n_boot=50)
    for call, message in (
        (lambda: analysis.load("fitqa"), "Did you mean fitaqa"),
        (lambda: scored.breakdown("exercize"), "Did you mean exercise"),
        (lambda: scored.breakdown(metric="acuracy"), "Did you mean accuracy"),
        (lambda: scored.breakdown(task="judgment"), "Did you mean judgement"),
        (lambda: scored.where(exercise="squats"), "Did you mean squat"),
        (lambda: analysis.show("perception_1", scored), "no item perception_1"),
    ):
        with pytest.raises(analysis.InputError, match=message):
            call()


TAKEN = {name: defaults_of(benchmark) for name, benchmark in all_benchmarks().items()} | {
    "benchmark": defaults_of(Benchmark()) | {"task": None, "answer_is": None, "macro_by": None},
    "compare": defaults(CompareParameters),
    "errors": defaults(ErrorParameters),
    "audit": defaults(AuditParameters) | {"subset": False},
}


def test_the_reference_page_is_made_from_the_fields_and_has_them_all():
    page = parameter_tables.PAGE.read_text(encoding="utf-8")
    assert page == parameter_tables.with_tables(page), "Run: python -m tests.support.reference"
    assert {name for taken in TAKEN.values() for name in taken if f"\n| `{name}`" not in page} == {
        "answer_is",
        "macro_by",
        "task",
    }


@pytest.mark.parametrize("notebook", TAKEN)
def test_a_notebook_lists_its_parameters_at_their_defaults(notebook):
    cells, listed = nbformat.read(ROOT / "notebooks" / f"{notebook}.ipynb", 4).cells, {}
    [source] = [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", ())]
    exec(source, {}, listed)
    listed.pop("benchmark", None)  # It has no default.
    assert listed == {name: TAKEN[notebook][name] for name in listed} and len(listed) <= 12


@pytest.mark.parametrize("change", [{"frame_size": 64}, {"temperature": 1}, {"given_perception": True}, {"fps": 1}])
def test_a_stored_run_refuses_what_would_change_its_replies(change):
    run = analysis.evaluate("fitaqa", data="demo", limit=4, n_boot=20).run
    with pytest.raises(analysis.InputError, match=next(iter(change))):
        analysis.evaluate("fitaqa", run.name, **change)
