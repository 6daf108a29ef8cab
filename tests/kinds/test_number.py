"""Numbers as answers."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy

import analysis
from analysis.parsing.numbers import parse_number
from analysis.stats import weighted
from tests.support.servers import prompt_of


def table(gold, **columns):
    return pd.DataFrame({"id": range(len(gold)), "question": "How many squats?", "answer": gold, **columns})


def imported(benchmark, name, replies, **parameters):
    predictions = pd.DataFrame({"id": range(len(replies)), "response": replies})
    return analysis.evaluate(benchmark, name, predictions=predictions, **{"n_boot": 200} | parameters)


def estimates(scored, column="estimate"):
    return scored.breakdown().set_index("metric")[column].to_dict()


@pytest.mark.parametrize(
    ("reply", "number"),
    {
        "7.5 out of 10": 7.5,
        "On a scale from 0 to 10, I would rate this dive 6.5.": 6.5,
        "Technique: 7/10, Balance: 5/10. Overall: 6/10": 6,
        "8\nThe form is good, though 2 turns are slow.": 8,
        "He jumps twenty-five times in 30 seconds.": 25,
        "Twice.": 2,
        "seven and a half": 7.5,
        '{"score": -0.5}': -0.5,
        "<think>3, 4, 5</think>\\boxed{1,200}": 1200,
        "There are 2 and then 3. So there are 2 + 3 = 5 jumps.": 5,
        "1e-05": 0.00001,
        "The answer is 7, not 8.": 7,
        **dict.fromkeys(["3 or 4", "3-4 times", "between 3 and 4", "at least 5", "not 5", "3/4", "0:05", "2*3", "5²"]),
        **dict.fromkeys(["4 out of 5", "Score: 7\nScore: 8", "Score: 7. Wait, I meant 8.", "two hundred", "nan"]),
        **dict.fromkeys(["He stands on one leg.", "I cannot tell from 8 images.", "Frame 3 shows a lifted 20 kg bar."]),
    }.items(),
)
def test_a_number_is_read_unless_it_has_rivals(reply, number):
    assert parse_number(reply, "Rate the dive from 0 to 10.") == number


def test_a_model_that_repeats_a_digit_gives_no_number():
    assert [parse_number("9" * 100_000 + end) for end in ("", "x")] == [None, None]


def test_each_metric_by_hand_with_an_unread_reply():
    scored = imported(analysis.from_table(table([0, 2, 4, 8, 20]), "reps", task="number"), "m", [0, 3, "?", 8.3, 13.9])
    gold, predicted = [0, 2, 4, 8, 20], [0, 3, 4, 8.3, 13.9]
    assert estimates(scored) == pytest.approx(
        {
            "spearman": 1,
            "pearson": scipy.stats.pearsonr(gold, predicted)[0],
            "mae": (1 + 0.3 + 6.1) / 5,
            "relative_l2": 100 * (1 + 0.3**2 + 6.1**2) / 20**2 / 5,
            "within_one": 60,
            "mean_relative_accuracy": 100 * (1 + 0.1 + 0 + 1 + 0.4) / 5,
        }
    )
    assert estimates(scored, "if_right")["within_one"] == pytest.approx(80)
    assert estimates(scored, "constant")["mae"] == pytest.approx((4 + 2 + 0 + 4 + 16) / 5)


@pytest.mark.parametrize("name", ["spearman", "pearson"])
def test_a_weight_is_a_number_of_copies(name):
    rng = np.random.default_rng(0)
    x, y, weights = rng.integers(5, size=30) + 1e9, rng.normal(size=30).round(1), rng.integers(4, size=(30, 5))
    expected = [getattr(scipy.stats, f"{name}r")(x.repeat(one), y.repeat(one))[0] for one in weights.T]
    assert getattr(weighted, name)(x, y, weights.astype(float)) == pytest.approx(expected)


@pytest.mark.slow
def test_a_correlation_has_an_interval_by_video_a_paired_test_and_a_breakdown():
    rng = np.random.default_rng(1)
    gold, noise, more = rng.normal(size=(3, 80)).repeat(3, axis=1)  # A video's three questions are copies.
    good, bad = gold + 0.7 * noise, gold + 0.7 * noise + 0.8 * more
    questions = table(gold, cluster=np.arange(240) // 3, side=["left"] * 120 + ["right"] * 120)
    benchmark = analysis.from_table(questions, "dives", task="number")
    runs = {name: imported(benchmark, name, values) for name, values in {"bad": bad, "good": good}.items()}
    compared = analysis.compare(benchmark, runs | {"flat": imported(benchmark, "flat", [1] * 240)}, n_boot=2000)

    def rho(values, rows):
        return scipy.stats.pearsonr(*scipy.stats.rankdata([gold[rows], values[rows]], axis=-1), axis=-1)[0]

    draws = 3 * rng.integers(80, size=(4000, 80))
    ranking, gaps = compared.ranking, rho(good, draws) - rho(bad, draws)
    assert list(ranking["model"]) == ["good", "bad", "flat"] and np.isnan(ranking["estimate"].iloc[2])
    assert ranking["rank_best"].isna().tolist() == [False, False, True]
    expected = np.percentile(rho(good, draws), [2.5, 97.5])
    assert ranking[["ci_low", "ci_high"]].iloc[0].tolist() == pytest.approx(expected, abs=0.015)
    lead = compared.leads().iloc[0]
    assert lead["difference"] == pytest.approx(rho(good, slice(None)) - rho(bad, slice(None)))
    assert lead["se"] == pytest.approx(gaps.std(), rel=0.08) and lead["p"] < 0.05
    assert compared.power["design_effect"].item() == pytest.approx(3, rel=0.2)
    left_out = np.array([np.flatnonzero(np.arange(240) // 3 != video) for video in range(80)])
    change = max(np.abs(rho(values, left_out) - rho(values, slice(None))).max() for values in (good, bad))
    assert compared.stability["largest_change"].iloc[0] == pytest.approx(change)
    by_side = runs["good"].breakdown("side")["estimate"].tolist()
    assert by_side == pytest.approx([rho(good, slice(120)), rho(good, slice(120, None))])


def test_repeats_are_not_averaged_into_a_better_prediction():
    benchmark = analysis.from_table(table([1, 2, 3, 4]), "reps", task="number")
    replies = pd.DataFrame({"id": [0, 1, 2, 3] * 2, "repeat": [0] * 4 + [1] * 4, "response": [3, 0, 5, 2, -1, 4, 1, 6]})
    found = estimates(analysis.evaluate(benchmark, "m", predictions=replies, n_boot=20))
    assert found["mae"] == 2
    assert found["pearson"] == pytest.approx(scipy.stats.pearsonr([1, 2, 3, 4] * 2, replies["response"])[0])


def test_the_reader_takes_the_rest_but_cannot_invent_a_number(server):
    readings = {"Sets: 2. Squats: 9.": (9, "Squats: 9"), "3 or 4": (3, "3"), "2 left, 5 right": (7, "2 left, 5 right")}
    readings["He never squats."] = (0, "never squats")

    def script(request):
        answer, quote = readings[json.loads(prompt_of(request).splitlines()[-1])["reply"]]
        return json.dumps({"answer": answer, "quote": quote})

    server.script = script
    benchmark = analysis.from_table(table([9, 3, 7, 0, 1]), "reps", task="number")
    scored = imported(benchmark, "m", [*readings, "1"], reader="openai:r", reader_base_url=server.url)
    assert scored.items["answer"].fillna(-1).tolist() == [9, -1, -1, 0, 1] and len(server.requests) == 4


def test_a_table_by_its_path_takes_task_and_its_runs_remember_it():
    table([1, 2, 3, "many"]).to_csv("reps.csv", index=False)
    with pytest.raises(analysis.InputError, match="many"):
        analysis.evaluate("reps.csv", task="number")
    table([1, 2, 3, 6]).to_csv("reps.csv", index=False)
    assert estimates(analysis.evaluate("reps.csv", "baseline:2", task="number", n_boot=20))["mae"] == 1.5
    assert estimates(analysis.evaluate("reps.csv", "baseline:6", n_boot=20))["mae"] == 3
    assert analysis.compare("reps.csv", metric="mae", n_boot=20).ranking["estimate"].tolist() == [1.5, 3]


def test_published_counts_and_ratings(shared):
    counts = pd.read_csv(shared / "repcount/predictions.csv").query("model == 'repnet'")
    benchmark = analysis.from_table(table(counts["gt_count"].tolist()), "repcount", task="number")
    found = estimates(imported(benchmark, "repnet", counts["pred_count"].tolist()))
    assert (round(found["mae"], 4), round(found["within_one"], 2)) == (2.4429, 32.89)
    ratings = pd.read_csv(shared / "dover/predictions.csv").query("set == 'kv1k'")
    benchmark = analysis.from_table(table(ratings["mos"].tolist()), "konvid", task="number")
    found = estimates(imported(benchmark, "dover", ratings["fused"].tolist()))
    assert (round(found["pearson"], 4), round(found["spearman"], 4)) == (0.8835, 0.8828)


@pytest.mark.slow
def test_real_replies_in_prose_are_hardly_ever_misread(shared):
    rows = pd.read_json(shared / "mathvista-numbers/replies.jsonl", lines=True, dtype=False)
    ours = pd.Series(map(parse_number, rows["response"], rows["question"]), dtype=float)
    agrees = ours == pd.to_numeric(rows["extraction"], errors="coerce")
    assert agrees.sum() > 800 and agrees[ours.notna()].mean() > 0.99


@pytest.mark.parametrize("is_a_file", [False, True])
def test_one_table_holds_the_questions_and_the_replies_under_names_of_its_own(is_a_file):
    table = pd.DataFrame({"Clip Name": ["a", "b", "c"], "question": "?", "mos": [1, 2, 4], "fused": [2, 2, 9]})
    benchmark = analysis.from_table(table, "quality", id="Clip Name", answer="mos", task="number")
    table[::-1].to_csv("replies.csv", index=False)
    predictions = "replies.csv" if is_a_file else table[::-1]
    scored = analysis.evaluate(benchmark, "m", predictions=predictions, reply_column="fused", n_boot=20)
    assert scored.items.set_index("item_id")["absolute_error"].to_dict() == {"a": 1, "b": 0, "c": 5}
