"""A user's own kind of answer and metric, in a run, a comparison and a study."""

import math
import re

import pandas as pd
import pytest

import analysis
from analysis.benchmarks.base import Benchmark
from analysis.report import score_tables
from tests.support.outputs import emphases, shown

GOLD = [3, 5, 8, 13] * 10


class Count(analysis.Kind):
    name, instruction = "count", "Answer with a number."
    metrics = [analysis.Metric("mae", "error", unit="repetitions", bounds=(0, math.inf), lower_is_better=True)]

    def read(self, reply, item):
        numbers = re.findall(r"\d+", reply)
        return int(numbers[0]) if len(numbers) == 1 else None

    def grade(self, answer, item):
        return {"score": float(answer == item["gold"]), "error": abs((answer or 0) - item["gold"])}


def counted(kind, name, errors):
    benchmark = analysis.from_table(
        pd.DataFrame({"id": range(40), "question": "How many?", "answer": GOLD}), "reps", task=kind
    )
    replies = pd.DataFrame(
        {"id": range(40), "response": [f"{gold + error} times" for gold, error in zip(GOLD, errors, strict=True)]}
    )
    return analysis.evaluate(benchmark, name, predictions=replies, n_boot=200)


def test_a_metric_keeps_its_unit_and_the_lower_error_leads():
    runs = {"far": counted(Count(), "far", [4, 6, 5, 7] * 10), "near": counted(Count(), "near", [1, 2, 3, 3, 0] * 8)}
    row = runs["near"].breakdown().iloc[0]
    assert (row["estimate"], row["unit"]) == (pytest.approx(1.8), "repetitions") and 1.3 < row["ci_low"] < 1.8 < row[
        "ci_high"
    ] < 2.3
    assert pd.isna(row["chance"])
    compared = analysis.compare(runs["near"].benchmark, runs, n_boot=200)
    assert compared.ranking[["model", "rank_best", "rank_worst"]].to_numpy().tolist() == [["near", 1, 1], ["far", 2, 2]]
    assert compared.leads()["difference"].tolist() == pytest.approx([1.8 - 5.5])
    table = score_tables.table(score_tables.main_cells(compared))
    assert shown(table).to_numpy().tolist() == [["n", "40"], ["near", "1.80"], ["far", "5.50"]]
    assert emphases(table)[1][1] == ["b"]


def test_a_metric_that_is_no_share_must_say_so():
    class Unmarked(Count):
        metrics = [analysis.Metric("mae", "error")]

    with pytest.raises(analysis.InputError, match="unit="):
        counted(Unmarked(), "m", [2] * 40).breakdown()


def test_free_text_with_a_grade_of_its_own_has_no_chance_level(workspace):
    (workspace / "benchmarks").mkdir()
    (workspace / "benchmarks/words.py").write_text(
        "from analysis.benchmarks.base import Benchmark\n"
        "class Words(Benchmark):\n"
        "    name, title = 'words', 'Words'\n"
        "    def read(self, release, parameters):\n"
        "        item = dict(task='multiple_choice', question='?', gold='squat')\n"
        "        return [dict(item, item_id=n, cluster=n) for n in range(20)]\n"
        "    def grade(self, item, response):\n"
        "        return {'answer': response or None, 'score': float(item['gold'] in response)}\n"
        "BENCHMARK = Words()\n"
    )
    (workspace / "data/words").mkdir()
    pd.DataFrame({"id": range(20), "response": ["a squat", "a lunge"] * 10}).to_csv("p.csv", index=False)
    study = analysis.run_study(benchmarks=["words"], models={"m": {"predictions": "p.csv"}}, n_boot=50)
    assert isinstance(study.runs["words"]["m"].benchmark, Benchmark)
    table = score_tables.table(score_tables.benchmark_cells(study, "words"))
    assert shown(table).to_numpy().tolist() == [["n", "20"], ["m", "50.0"]]
