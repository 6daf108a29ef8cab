"""The notebook for a user's own benchmark, from the command line."""

from pathlib import Path

import pandas as pd
import pytest

from analysis.cli import main
from tests.support import SMALL_MODEL, manual, papermill
from tests.support.outputs import check_report

pytestmark = pytest.mark.slow


def test_smolvlm_answers_a_csv_of_questions_on_real_clips(shared):
    events = pd.read_csv(shared / "gmdcsa24/events.csv").query("event in ['Falling', 'Sitting'] and end - start > 1")
    questions = events.groupby("event").head(2).rename(columns={"event": "answer"})
    questions = questions.assign(question="What is the person doing?", A="Sitting", B="Falling", C="Eating")
    questions.rename(columns=str.title).to_csv("questions.csv", index=False)
    given = {"video_root": shared / "gmdcsa24/clips", "model": SMALL_MODEL, "frames": 1, "n_boot": 20, "out_dir": "out"}
    check_report(papermill("benchmark", benchmark="questions.csv", **given), "out", synthetic=False)
    items = pd.read_csv("out/items.csv")
    assert items["status"].tolist() == ["answered"] * 4
    assert items["gold"].tolist() == questions["answer"].map({"Sitting": "A", "Falling": "B"}).tolist()


def test_a_sweep_over_a_file_in_the_workspace(server):
    Path("when.csv").write_text(manual.TABLES[1])
    Path("benchmarks").mkdir()
    Path("benchmarks/mine.py").write_text("import analysis\nBENCHMARK = analysis.from_table('when.csv')")
    server.script = lambda request: "[1.5, 3]"
    given = ["-p", "base_url", server.url, "-p", "frames", "0", "-p", "n_boot", "20"]
    assert main(["sweep", "--models", "openai:m", "--benchmarks", "mine", *given]) == 0
    table = pd.read_csv("reports/mine/compare/metrics.csv").query("facet == 'overall' and metric == 'miou'")
    assert table["estimate"].item() == 50  # The three right intervals have the IoUs 1, 0 and 1/2.


def test_numbers_and_judged_text_in_one_table():
    answers = {"answer": ["4", "10", "6", "knees in", "round back"], "side": list("abbab")}
    pd.DataFrame({"id": range(5), "question": "What do you see?"} | answers).to_csv("mixed.csv", index=False)
    replies = {"response": ["five", "7 times", "3 or 4", "valgus", "fine"], "correct": [None, None, None, 1, 0]}
    pd.DataFrame({"id": range(5)} | replies).to_csv("replies.csv", index=False)
    given = {"task": "number,free_text", "predictions": "replies.csv", "model": "m", "judge": "logged"}
    executed = papermill("benchmark", benchmark="mixed.csv", n_boot=20, out_dir="out", **given)
    check_report(executed, "out", synthetic=False)
    scores = pd.read_csv("out/metrics.csv").query("facet == 'overall'").set_index("metric")["estimate"]
    assert scores[["mae", "accuracy"]].tolist() == pytest.approx([4 / 3, 50])  # The unread reply counts as 6.
    assert {"predicted-against-true", "error-by-side"} <= {path.stem for path in Path("out/figures").iterdir()}
    assert pd.read_csv("out/tables/rejected-replies.csv")["response"].tolist() == ["fine"]
