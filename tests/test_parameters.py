import pytest

import analysis
from analysis.core.cells import from_notebook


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


def test_only_injected_names_are_checked_and_the_users_variables_are_not():
    namespace = {"In": ["", "# Parameters\nn_bot = 50\n"], "n_bot": 50, "seed": 1, "mine": 2}
    assert from_notebook(namespace, ["seed", "n_boot"]) == {"seed": 1, "n_bot": 50}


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
