import json
import random
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.report import diagnostics, score_tables
from tests.support import read_json_lines, releases
from tests.support.outputs import emphases, notes, shown


@pytest.mark.slow
def test_real_runs_match_the_known_differences(real_runs):
    compared = analysis.compare("actionlens", "gpt,qwen,gemini")
    pairs = compared.pairs.query("metric == 'accuracy'").set_index(["model_a", "model_b"])
    # Those were made with a parser that gives Gemini 4 answers fewer, which is 0.34 points.
    known = {("gpt", "gemini"): (4.8, 1.4, 8.3), ("qwen", "gemini"): (4.7, 1.2, 8.2), ("gpt", "qwen"): (0.1, -3.1, 3.2)}
    for pair, values in known.items():
        shift = 400 / 1194 * ("gemini" in pair)
        assert (pairs.loc[pair, ["difference", "ci_low", "ci_high"]] + shift).tolist() == pytest.approx(
            values, abs=0.15
        )
        assert (pairs.at[pair, "p_holm"] < 0.05) == ("gemini" in pair)
    table = score_tables.table(score_tables.main_cells(compared))
    assert {name: emphases(table)[row][1] for row, name in enumerate(shown(table)["Model"]) if name in real_runs} == {
        "gpt": ["b"],
        "qwen": ["u"],
        "gemini": [],
    }
    assert compared.ranking[["rank_best", "rank_worst"]].to_numpy().tolist() == [[1, 2], [1, 2], [3, 3]]

    wrong = set.intersection(*(set(run.items["item_id"][run.items["score"] == 0]) for run in real_runs.values()))
    assert set(diagnostics.all_wrong(compared, "ActionLens")["item_id"]) == wrong


def test_runs_over_different_items_are_compared_on_the_shared_ones():
    whole = analysis.evaluate("actionlens", "baseline:A", data="demo")
    part = analysis.evaluate("actionlens", "baseline:B", data="demo", limit=30)
    compared = analysis.compare("actionlens", n_boot=100)
    shared = whole.where(item_id=part.items["item_id"].tolist()).items["score"].mean()
    assert compared.pairs.loc[0, ["n", "difference"]].tolist() == pytest.approx(
        [30, 100 * (shared - part.items["score"].mean())]
    )
    assert compared.ranking[["n", "set_apart"]].to_numpy().tolist() == [[80, False], [30, True]]


@pytest.mark.slow
def test_ablations_name_the_one_setting_that_differs():
    Path("own.txt").write_text("Think. {prompt}")

    class BySetting:
        name = "recorder"

        def generate(self, frames, prompt):
            return "4" if prompt.startswith("Think.") else str(1 + len(frames) // 2)

    for settings in ({"frames": 0}, {"frames": 2}, {"frames": 4}, {"frames": 4, "prompt": "own.txt"}):
        gold = analysis.evaluate("exact", BySetting(), data="demo", limit=30, **settings).items["gold"]
    compared = analysis.compare("exact", "recorder", n_boot=100)
    share = 100 * gold.value_counts(normalize=True)
    gaps = compared.ablations.set_index("change")["difference"]
    expected = {
        "frames: 2 − no video": ("2", "1"),
        "frames: 4 − no video": ("3", "1"),
        "frames: 4 − 2": ("3", "2"),
        "prompt: own.txt − default": ("4", "3"),
    }
    assert gaps.to_dict() == pytest.approx({change: share[a] - share[b] for change, (a, b) in expected.items()})
    assert compared.frame_curves["estimate"].tolist() == pytest.approx(share[["1", "2", "3"]].tolist())
    assert {values["name"] for _, values in notes(compared, "unequal_settings")} == {"frames", "prompt"}


@pytest.mark.slow
def test_agreement_goes_by_the_options_text_across_shuffles():
    for seed in (0, 1):
        file = releases.predictions(f"{seed}.jsonl", analysis.load("exact", data="demo", seed=seed))
        analysis.evaluate("exact", data="demo", predictions=file)
    picks = analysis.compare("exact", n_boot=100).answers("ExAct", "picked")
    assert (
        picks.shape[1] == 2 and picks.iloc[:, 0].tolist() == picks.iloc[:, 1].tolist() and picks.notna().all(axis=None)
    )


@pytest.mark.slow
def test_synthetic_and_real_runs_never_mix(real_runs):
    analysis.evaluate("actionlens", data="demo")
    compared = analysis.compare("actionlens", n_boot=100)
    assert {run.model for run in compared.every_run} == set(real_runs) and notes(compared, "left_out_synthetic")
    with pytest.raises(analysis.InputError, match="ran on synthetic data"):
        analysis.compare("actionlens", "gpt,baseline:random")
    with pytest.raises(analysis.InputError, match="Did you mean gemini"):
        analysis.compare("actionlens", "gemni")


def test_items_whose_answer_was_revised_are_left_out():
    folder = releases.actionlens("own", scale=0.02)
    analysis.evaluate("actionlens", "baseline:A", data=folder)
    path = folder / "dataset/1_questions.json"
    first, *rest = json.loads(path.read_text())
    path.write_text(json.dumps([first | {"answer": "B" if first["answer"] == "A" else "A"}, *rest]))
    size = len(analysis.evaluate("actionlens", "baseline:B", data=folder).items)
    compared = analysis.compare("actionlens", n_boot=100)
    assert compared.pairs["n"][0] == size - 1 and notes(compared, "revised_answers") == [((), {"n": 1})]


@pytest.mark.slow
def test_the_audit_finds_the_known_leak(real_runs, shared):
    audited = analysis.audit("actionlens", predictions=shared / "actionlens-logs/gpt-5.2")
    scores = audited.metrics.set_index(["model", "group"])["estimate"]
    assert min(scores["probe:central", "D1"], scores["probe:learned", "D1"]) >= 95
    assert {"D1", "D3", "D4"} <= set(audited.leaks.query("leak")["group"]) and notes(audited, "leak")
    hard = audited.items["item_id"][audited.items[["probe:longest", "probe:central", "probe:learned"]].max(axis=1) < 1]
    assert scores["gpt", "failed"] == pytest.approx(
        100 * real_runs["gpt"].items.set_index("item_id")["score"][hard].mean()
    )


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.slow
def test_the_audit_finds_no_leak_once_the_gold_labels_are_random(shared, seed):
    draw = random.Random(seed)
    for path in sorted((shared / "actionlens-logs/gpt-5.2").iterdir()):
        rows = [
            row | {"target": draw.choice("ABCD" if "\nD. " in row["input"] else "ABC")} for row in read_json_lines(path)
        ]
        save_json_lines(Path("random") / path.name, rows)
    audited = analysis.audit("actionlens", predictions="random", n_boot=500)
    assert not audited.leaks["leak"].any() and notes(audited, "no_leak")


@pytest.mark.slow
def test_the_audit_counts_duplicates():
    path = releases.actionlens("own", scale=0.02) / "dataset/1_questions.json"
    a, b, c, d = json.loads(path.read_text())
    path.write_text(
        json.dumps([a, b | {"options": a["options"]}, c | {"options": ["A. x", "B. X.", "C. y", "D. z"]}, d])
    )
    audited = analysis.audit("actionlens", data="own", n_boot=50)
    diagnostics.duplicates(report := analysis.open_report(audited, "out"), audited)
    report.finish()
    assert pd.read_csv("out/tables/duplicates.csv")["questions"].tolist() == [1, 2, 0, 0, 0, 0, 0]
