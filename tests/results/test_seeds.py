"""A method as several runs, the validation and test parts, and picking checkpoints."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import analysis
from analysis import InputError
from tests.support import Recorder, papermill, releases, simulation
from tests.support.outputs import notes

N = 400


@pytest.fixture
def table():
    rows = {"id": range(N), "question": "?", "A": "x", "B": "y", "answer": "A", "source_video": np.arange(N) // 4}
    pd.DataFrame(rows).to_csv("q.csv", index=False)
    return "q.csv"


def replies(right):
    return pd.DataFrame({"id": range(N), "response": np.where(right, "A", "B")})


def drawn(accuracies, seed=0):
    return np.random.default_rng(seed).random((len(accuracies), N)) < np.array(accuracies)[:, None]


def imported(name, runs):
    return [analysis.evaluate("q.csv", f"{name}{k}", predictions=replies(run), n_boot=20) for k, run in enumerate(runs)]


def by_hand(first, second):
    """The difference, the half width and p, with statsmodels' cluster-robust variance."""
    gaps = 100 * (first.mean(0) - second.mean(0))
    fit = sm.OLS(gaps, np.ones(N)).fit(cov_type="cluster", cov_kwds={"groups": np.arange(N) // 4})
    parts = np.array([fit.bse[0] ** 2, *((100 * runs.mean(1)).var(ddof=1) / len(runs) for runs in (first, second))])
    freedom = parts.sum() ** 2 / (parts**2 / [N // 4 - 1, len(first) - 1, len(second) - 1]).sum()
    se = np.sqrt(parts.sum())
    return gaps.mean(), stats.t.ppf(0.975, freedom) * se, 2 * stats.t.sf(abs(gaps.mean()) / se, freedom)


@pytest.mark.slow
def test_seeds_in_a_list_or_in_a_column_get_welchs_test(table):
    first, second = drawn([0.6, 0.7, 0.8]), drawn([0.5, 0.65], 1)
    compared = analysis.compare(table, {"Ours": imported("o", first), "Base": imported("b", second)}, n_boot=200)
    ours = compared.metrics.set_index("model").loc["Ours"]
    assert ours[["estimate", "run_sd", "n_runs", "n"]].tolist() == pytest.approx(
        [100 * first.mean(), 100 * first.mean(1).std(ddof=1), 3, N]
    )
    assert list(compared.runs["q"]) == ["Ours #1", "Ours #2", "Ours #3", "Base #1", "Base #2"]

    for name, runs in {"Ours": first, "Base": second}.items():
        rows = pd.concat(replies(run).assign(seed=seed) for seed, run in enumerate(runs))
        analysis.evaluate(table, name, predictions=rows, n_boot=20)
    gap, half, p = by_hand(first, second)
    for pairs in (compared.pairs, analysis.compare(table, ["Ours", "Base"], n_boot=200).pairs):
        assert pairs.iloc[0][["difference", "ci_low", "ci_high", "p"]].tolist() == pytest.approx(
            [gap, gap - half, gap + half, p]
        )
    alone = analysis.evaluate(table, "Ours", n_boot=200).breakdown().iloc[0]
    assert alone[["ci_low", "ci_high"]].tolist() == pytest.approx(ours[["ci_low", "ci_high"]].tolist())


@pytest.mark.slow
def test_a_methods_score_is_the_mean_of_its_runs_in_a_metric_that_is_no_mean():
    data = analysis.load("fitaqa", data="demo")
    files = [releases.predictions(f"{k}.jsonl", data, skill, k) for k, skill in enumerate((0.2, 0.9, 0.5))]
    *runs, base = (analysis.evaluate("fitaqa", predictions=file, data="demo", n_boot=20) for file in files)
    compared = analysis.compare("fitaqa", {"Ours": runs, "Base": base}, metric="precision", n_boot=20)
    each = [run.breakdown(metric="precision")["estimate"].item() for run in (*runs, base)]
    assert compared.ranking.set_index("model").at["Ours", "estimate"] == pytest.approx(np.mean(each[:2]))
    assert compared.pairs["difference"].item() == pytest.approx(np.mean(each[:2]) - each[2])


def test_runs_that_have_no_mean_are_refused(table):
    first, second = imported("o", drawn([0.6, 0.7]))
    for runs, words in (([first, first], "twice"), ([first, second.where(score=1)], "different items"), ([], "no run")):
        with pytest.raises(InputError, match=words):
            analysis.compare(table, {"Ours": runs, "Base": second})


@pytest.mark.slow
def test_equal_methods_are_seldom_told_apart_and_a_large_gain_is_found():
    assert simulation.seed_rates(100, 3, 0.3)[0] <= 10 < 80 < simulation.seed_rates(20, 3, 0.1, gain=0.6)[0]


@pytest.mark.slow
def test_real_seeds_of_one_method_are_seldom_told_apart(shared):
    runs, cluster = simulation.bert_seeds(shared, "hans")
    p = [simulation.seeds_test(runs[a], runs[b], cluster)[1]["p"] for a, b in simulation.splits(3)[::30]]
    assert np.mean(np.less(p, 0.05)) <= 0.08


@pytest.mark.slow
def test_the_parts_divide_the_videos_and_share_their_replies_with_the_whole_run(table):
    model = Recorder()
    val, test = (analysis.evaluate(table, model, frames=0, split=split, n_boot=20) for split in ("val", "test"))
    assert not set(val.items["cluster"]) & set(test.items["cluster"]) and 60 < len(val.items) < 140
    assert len(analysis.evaluate(table, model, frames=0, n_boot=20).items) == len(model.seen) == N
    assert analysis.compare(table, split="test", n_boot=20).metrics["n"].item() == len(test.items)

    pd.read_csv(table).iloc[:200:-1].to_csv("fewer.csv", index=False)
    fewer = analysis.load("fewer.csv", split="val", seed=7).items["item_id"]
    assert set(fewer) == {name for name in val.items["item_id"] if int(name) > 200}
    assert set(val.items["item_id"]) < set(analysis.load(table, split="val", val_share=0.5).items["item_id"])


def test_a_tables_own_split_wins_and_a_log_of_one_part_counts_its_gaps(table):
    pd.read_csv(table).assign(Split=["Validation"] * 10 + ["train"] * 90 + ["test"] * 300).to_csv(table, index=False)
    assert [len(analysis.load(table, split=name).items) for name in ("val", "train", "test")] == [10, 90, 300]
    scored = analysis.evaluate(table, "log", predictions=replies([True] * N).head(8), split="val", n_boot=20)
    assert scored.breakdown()[["n", "estimate"]].to_numpy().tolist() == [[10, 80]]
    assert notes(scored, "split_leaks") == [((), {"n": 1})]  # The items 8 to 11 are of one video.
    with pytest.raises(InputError, match="Validation, train, test"):
        analysis.load(table, split="tset")


def test_evaluate_takes_the_items_that_were_loaded_and_chosen():
    chosen = analysis.load("actionlens", data="demo", subset=True).where(diagnostic="D2")
    model = Recorder()
    scored = analysis.evaluate(chosen, model, frames=0, n_boot=20)
    assert scored.items["item_id"].tolist() == chosen.items["item_id"].tolist() and len(model.seen) == 8
    assert scored.selection == "diagnostic=D2"
    whole = analysis.evaluate("actionlens", model, data="demo", subset=True, frames=0, n_boot=20)
    assert len(model.seen) == len(whole.items) == 40
    assert len(analysis.evaluate(chosen, whole.run.name, n_boot=20).items) == 8
    with pytest.raises(InputError, match="not all"):
        analysis.evaluate(analysis.load("actionlens", data="demo"), whole.run.name)


@pytest.mark.slow
def test_the_notebook_picks_on_one_part_and_tests_on_the_other(table):
    is_val = np.isin(np.arange(N).astype(str), analysis.load(table, split="val").items["item_id"])
    rows, picked = [], {"Ours": [], "Base": []}
    Path("logs").mkdir()
    for number, (method, seed) in enumerate([("Ours", 0), ("Ours", 1), ("Base", 0), ("Base", 1)]):
        weak, strong = drawn([0.3 + seed / 10, 0.9], number)
        best_on_val, best_on_test = np.where(is_val, strong, weak), np.where(is_val, weak, strong)
        for step, run in zip((100, 200), [best_on_val, best_on_test][:: 1 if seed else -1], strict=True):
            replies(run).to_csv(f"logs/{number}-{step}.csv", index=False)
            rows.append({"Method": method, "Seed": seed, "Step": step, "Predictions": f"{number}-{step}.csv"})
        picked[method].append([100 * best_on_val[part].mean() for part in (is_val, ~is_val)])
    pd.DataFrame(rows).to_csv("logs/runs.csv", index=False, sep=";")

    done = papermill("training", benchmark=table, runs="logs/runs.csv", n_boot=200)
    assert done.returncode == 0, done.stderr[-2000:]
    selected = pd.read_csv("reports/q/training/selected.csv")
    assert list(selected)[:5] == ["method", "seed", "step", "val", "test"]
    assert selected["step"].tolist() == [200, 100, 200, 100]
    assert selected[["val", "test"]].to_numpy() == pytest.approx(np.array([*picked["Ours"], *picked["Base"]]))
    [pair] = pd.read_csv("reports/q/training/pairs.csv").to_dict("records")
    assert pair["n"] == (~is_val).sum()
    assert pair["difference"] == pytest.approx((np.mean(picked["Ours"], 0) - np.mean(picked["Base"], 0))[1])


@pytest.mark.slow
def test_a_checkpoint_that_lacks_replies_is_named_although_another_is_picked(table):
    for name, rows in {"whole": replies([True] * N), "short": replies([True] * N).head(300)}.items():
        rows.to_csv(f"{name}.csv")
    rows = {"method": "m", "seed": [0, 0, 1], "step": [1, 2, 1], "predictions": ["short.csv", "whole.csv", "short.csv"]}
    training = analysis.load_training(table, pd.DataFrame(rows), n_boot=20)
    compared = training.compare(training.scores(training.checkpoints, "val").tail(2))
    ids = analysis.load(table, split="val").items["item_id"].astype(int)
    lacking = (ids >= 300).sum()
    assert f"m-seed0-step1, m-seed1-step1 on the validation part ({lacking} of {len(ids)})" in compared.caveat
    assert notes(compared, "no_reply") == [(("m-seed1-step1",), {"n": 100 - lacking, "of": N - len(ids)})]


@pytest.mark.slow
def test_only_the_picked_checkpoints_are_asked_the_test_questions(server):
    pd.DataFrame({"id": range(40), "question": "?", "A": "x", "B": "y", "answer": "A"}).to_csv("q.csv", index=False)
    rows = [{"method": "m", "seed": 0, "step": step, "model": f"openai:{step}"} for step in (1, 2, 3)]
    training = analysis.load_training("q.csv", rows, base_url=server.url, frames=0, n_boot=20)
    validated = training.scores(training.checkpoints, "val")
    n_val = validated["n"].iloc[0]
    assert training.compare(validated.tail(1)).ranking["n"].item() == 40 - n_val
    assert len(server.requests) == 3 * n_val + (40 - n_val)


@pytest.mark.parametrize(
    ("row", "words"),
    [("m,0,1,baseline:B", "row 3: that method"), ("m,0,last,baseline:B", "no number"), ("m,1,1,", "neither a model")],
)
def test_a_mistake_in_the_table_of_runs_is_named(row, words):
    Path("runs.csv").write_text(f"method,seed,step,model\nm,0,1,baseline:A\n{row}\n")
    with pytest.raises(InputError, match=words):
        analysis.load_training("exact", "runs.csv", data="demo")


def test_what_is_not_several_whole_runs_of_one_method_is_refused(table):
    whole, short = replies([True] * N), replies([False] * N).head(100)
    with pytest.raises(InputError, match="seed 2 has 100 of the 400"):
        analysis.evaluate(table, "a", predictions=pd.concat([whole.assign(seed=1), short.assign(seed=2)]))
    with pytest.raises(InputError, match="differ in `model`"):
        analysis.evaluate(table, "b", predictions=pd.concat(whole.assign(seed=n, model=n) for n in (1, 2)))
    for name, rows in {"whole": whole, "short": short}.items():
        rows.to_csv(f"{name}.csv")
    rows = pd.DataFrame({"method": "m", "seed": 0, "step": [1, 2], "predictions": ["whole.csv", "short.csv"]})
    training = analysis.load_training(table, rows, n_boot=20)
    with pytest.raises(InputError, match="different items"):
        training.scores(training.checkpoints, "val")
