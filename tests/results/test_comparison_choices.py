"""Which runs and items `compare` sets side by side, and what it says of them."""

from dataclasses import replace

import pytest

import analysis
from analysis.report import score_tables
from analysis.runs import settings
from tests.support import Recorder, logs, releases
from tests.support.outputs import notes, shown


def store(name, replies, first=0, **parameters):
    """A run whose right answer is always A."""
    logs.lmms_eval(replies, "A" * len(replies), first)
    return analysis.evaluate("actionlens", name, predictions=logs.LMMS_EVAL, n_boot=20, **parameters)


def scores(models=None):
    compared = analysis.compare("actionlens", models, n_boot=200)
    return compared, compared.ranking.query("not set_apart").set_index("model")["n"].to_dict()


@pytest.mark.slow
def test_three_trials_do_not_decide_the_items_of_two_whole_runs():
    store("strong", "B" * 20 + "A" * 80)
    store("weak", "B" * 50 + "A" * 50)
    for trial in ("x", "y", "z"):
        store(trial, trial.upper() + "A" * 19)
    compared, sizes = scores()
    assert sizes == {"strong": 100, "weak": 100}
    assert compared.pairs.query("metric == 'accuracy'")[["n", "difference"]].to_numpy().tolist() == [
        [100, pytest.approx(30)]
    ]
    assert notes(compared, "set_apart") == [((trial,), {"n": 20, "of": 100}) for trial in "xyz"]
    named = scores("strong,weak,x")[0].pairs.query("metric == 'accuracy'")
    assert named["n"].tolist() == [100, 20, 20] and named["difference"].tolist() == pytest.approx([30, -95, -95])
    store("nearly", "C" * 98)
    compared, sizes = scores()
    assert sizes == {"strong": 100, "weak": 100, "nearly": 98} and set(compared.pairs["n"]) == {98}


def test_runs_on_other_items_do_not_empty_the_comparison():
    for name, reply, first in (("a", "A", 0), ("b", "A", 50), ("c", "B", 0)):
        store(name, reply * 10, first)
    assert scores()[1] == {"a": 10, "c": 10}


@pytest.mark.slow
def test_one_name_means_a_run_on_each_benchmark():
    for folder in (releases.exact("exact", 30), releases.actionlens("actionlens", 0.005)):
        data = analysis.load(folder.name, data=folder)
        for name, skill in (("weak", 0.3), ("strong", None)):
            analysis.evaluate(folder.name, name, data=folder, predictions=releases.predictions("p.jsonl", data, skill))
    compared = analysis.compare("all", "weak,strong", n_boot=20)
    pairs = compared.pairs.query("metric == 'accuracy'")
    assert pairs[["benchmark", "model_a"]].to_numpy().tolist() == [["actionlens", "weak"], ["exact", "weak"]]
    analysis.evaluate("fitaqa", "baseline:A", data=releases.fitaqa("fitaqa", 5, 2), tasks="perception,judgement")
    table = score_tables.table(score_tables.main_cells(analysis.compare("all", n_boot=20)))
    assert shown(table).iloc[0].tolist() == ["n", "33", "30", "5", "5", ""]
    with pytest.raises(analysis.InputError, match="Did you mean weak"):
        analysis.compare("all", "waek,strong")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runs", "curve"),
    [
        ([(4, "f4"), (8, "8-frames"), (8, "blurred"), (16, None)], [10, 20, 40]),
        ([(4, "blur-4"), (8, "blur-8"), (16, "f16")], [10, 20]),
        ([(4, "old"), (8, "new")], None),
    ],
)
def test_an_imports_tag_parts_it_from_a_curve_unless_it_only_gives_the_frames(runs, curve):
    for right, (frames, tag) in enumerate(runs, 1):
        store("m", "A" * right + "B" * (10 - right), frames=frames, tag=tag)
    assert scores()[0].frame_curves["estimate"].tolist() == pytest.approx(curve or [])


@pytest.mark.slow
def test_an_ablation_differs_in_exactly_one_setting():
    for frames, tag in ((4, None), (8, None), (8, "f8"), (2, "other")):
        analysis.evaluate("actionlens", "baseline:A", data="demo", limit=20, frames=frames, tag=tag)
    compared = scores()[0]
    assert sorted(compared.ablations["change"]) == ["frames: 8 − 4", "tag: f8 − unset"]
    assert compared.frame_curves["frames"].tolist() == [4, 8]


@pytest.mark.slow
def test_a_setting_that_a_run_does_not_have_is_no_difference():
    for model in ("baseline:random", "baseline:longest"):
        analysis.evaluate("actionlens", model, data="demo", limit=20)
    analysis.evaluate("actionlens", Recorder(), data="demo", limit=20, frames=0)
    compared = scores()[0]
    assert not notes(compared, "unequal_settings") and "seed" not in compared.settings
    analysis.evaluate("actionlens", "baseline:random", data="demo", seed=1)
    assert [values["name"] for _, values in notes(scores()[0], "unequal_settings")] == ["seed"]


def test_long_settings_are_brief_and_stay_apart():
    run, text = store("m", "A").run, "You are a careful coach. " * 9
    values = [text, text + "!", text + "\n", {"a": 1}, {"a": "1"}, {"stop": [text]}, {"stop": [text, ""]}]
    shown = [settings.readable(replace(run, about={"settings": {"system": value}}))["system"] for value in values]
    assert len(set(shown)) == len(values) and max(map(len, shown)) <= 32 and shown[3] == "a=1"


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 3])
def test_ranks_tests_and_power_agree(others):
    # Against `second`, `first` wins 14 questions and loses 4: p is 0.018, which does not survive Holm's correction.
    store("first", "A" * 14 + "B" * 4 + "A" * 82 + "B" * 100)
    store("second", "B" * 14 + "A" * 4 + "A" * 82 + "B" * 100)
    for number in range(others):
        store(f"other{number}", "B" * 100 + "A" * (30 + number) + "B" * (70 - number))
    compared = scores()[0]
    top, pair = compared.ranking.iloc[0], compared.leads().iloc[0]
    assert (pair["model_b"], pair["p_holm"] < 0.05) == ("second", not others)
    assert (top["model"], top["rank_best"], top["rank_worst"]) == ("first", 1, 2 if others else 1)


def test_long_replies_are_scored_whole_and_kept_short():
    store("long", ["Let me look. " * 99 + "Answer: A.\n" + "That is all. " * 99] * 10)
    store("short", ["Answer: B"] * 10)
    compared = scores()[0]
    long, short = (run.items["response"] for run in compared.every_run)
    assert compared.pairs["difference"][0] == 100 and long.str.len().max() < 1600 and set(short) == {"Answer: B"}
    assert notes(compared, "shortened") == [(("long",), {})]
