"""The hardest cells of the grid in tests/speed/calibration.py, with fewer studies, and two worked cases."""

from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from tests.support import simulation


@pytest.mark.slow
@pytest.mark.parametrize("accuracy", [0.05, 0.95, 0.98])
def test_intervals_cover_the_truth_where_errors_come_in_clumps(accuracy):
    assert simulation.coverage(1000, 64, accuracy, 0.3) >= 93


@pytest.mark.parametrize(("takes", "within"), [(3, None), (5, "activity")])
@pytest.mark.slow
def test_a_few_ge_takes_show_no_false_gap(takes, within):
    assert simulation.gap_rejections(200, takes, 0.5, 0.3, within) <= 7


@pytest.mark.slow
def test_equal_models_do_not_differ_in_question_macro_accuracy():
    rejected, excluded, covered = simulation.macro_rates(600, simulation.fitaqa_questions(300), 0)
    assert 3 <= rejected <= 6.5 and excluded <= 6.5 and covered >= 93


def exact_run(right):
    """60 takes of 10 questions, of which the first 3 are GE. `right` gives the number of right answers on a take."""
    rows = []
    for take, number in product(range(60), range(10)):
        item_id = f"piano_{'ge' if take < 3 else 'tips'}_take{take}_{number}.5"
        row = {"video_name": f"{item_id}.mp4", "video_id": item_id, "is_correct": None}
        options = {"shuffled_options": list("vwxyz"), "original_indices": [0, 1, 2, 3, 4]}
        rows.append(row | options | {"model_response": "1" if number < right(take) else "2"})
    save_json_lines(Path("p.jsonl"), rows)
    return analysis.evaluate("exact", "m", predictions="p.jsonl", n_boot=1000)


def test_three_lucky_ge_takes_are_no_gap():
    # Half of all takes are wholly right, so three such takes in a row come one time in eight.
    items = exact_run(lambda take: 10 * (take < 30)).items
    gaps = pd.DataFrame(simulation.gap(items, items["feedback"] == "GE", within) for within in (None, "activity"))
    assert gaps["difference"].tolist() == pytest.approx([100 * 30 / 57] * 2)
    assert (gaps["p"] > 0.05).all() and (gaps["ci_low"] < 0).all()


def test_errors_on_a_few_videos_get_the_wider_interval():
    [row] = exact_run(lambda take: 7 if take < 4 else 10).breakdown().to_dict("records")
    # Resampling four takes with errors gives at most about eight, which is 96%.
    assert (row["estimate"], row["method"]) == (pytest.approx(98), "wilson") and row["ci_low"] < 95
