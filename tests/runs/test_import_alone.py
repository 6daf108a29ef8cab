"""A benchmark from nothing but another tool's log."""

from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines


def videomme(folder, replies, picks=None, task="videomme"):
    rows = [
        {
            "doc_id": n,
            "input": "Subtitles:\nA. Lincoln spoke.\nSelect one.\nWho?\nA. red\nB. blue\nThe best answer is:",
            "target": "AABB"[n],
            "filtered_resps": [reply],
            "videomme_perception_score": {"question_id": f"00{n // 2}-{n % 2}", "videoID": f"v{n // 2}"}
            | {"duration": ["short", "long"][n // 2], "pred_answer": (picks or replies)[n], "answer": "AABB"[n]},
        }
        for n, reply in enumerate(replies)
    ]
    save_json_lines(Path(folder, f"20260101_000000_samples_{task}.jsonl"), rows)
    return folder


@pytest.mark.slow
def test_lmms_eval_with_its_facets_clusters_and_picks():
    videomme("one", "BBBB", task="another")
    logs = videomme("one", ["A", "Answer: B", "B", "blue"], picks=["A", "A", "B", ""])
    scored = analysis.evaluate("videomme", "one", predictions=logs, n_boot=20)
    assert scored.items["score"].tolist() == [1, 0, 1, 1] and scored.items["logged_correct"].tolist() == [1, 1, 1, 0]
    assert scored.facets == ["meta_duration"] and scored.breakdown()["n_clusters"].item() == 2
    assert scored.caveat == "Left out are the log's other tasks: another."
    analysis.evaluate("videomme", "two", predictions=videomme("two", "AB"))
    analysis.evaluate("videomme", "plain", predictions=pd.DataFrame({"id": ["001-1"], "response": ["B"]}))
    assert analysis.compare("videomme", ["one", "two"], n_boot=20).metrics["estimate"].iloc[0] == 75  # As alone.
    assert len(analysis.audit("videomme", predictions=logs, n_boot=20).items) == 4


@pytest.mark.parametrize("has_doc", [False, True])
def test_tasks_with_no_ids_and_texts_as_targets(has_doc):
    for task, reply in (("count", "(B)"), ("order", "A")):
        doc = {"video": f"{task}.mp4", "question": "How many?", "candidates": ["5", "3"], "answer": "3"}
        row = {"doc_id": 0, "target": "3", "filtered_resps": reply}
        row["mvbench_accuracy"] = {"pred_answer": reply, "gt_answer": "B", "score": int(task == "count")}
        row |= {"doc": doc} if has_doc else {"input": "Question:How many?\nOption:\n(A) 5\n(B) 3\nOnly the best."}
        save_json_lines(Path(f"logs/20260101_000000_samples_mvbench_{task}.jsonl"), [row])
    scored = analysis.evaluate("mvbench", "m", predictions="logs", n_boot=20)
    assert scored.items.set_index("item_id")["score"].to_dict() == {"mvbench_count/0": 1, "mvbench_order/0": 0}
    assert scored.facets == ["log_task"] and ("independent" in scored.caveat) != has_doc


def test_vlmevalkits_video_sheet():
    sheet = pd.DataFrame({"index": [0, 1, 2], "video": ["a", "a", "b"], "video_id": [1, 1, 2], "question": list("xyz")})
    sheet = sheet.assign(candidates="['A. No', 'B. None']", answer="B", task=["p", "q", "q"], score=[1, 0, -1])
    sheet.assign(prediction=["B", "A", "Failed to obtain answer via API."]).to_excel("m_set.xlsx", index=False)
    scored = analysis.evaluate("My Set", "m", predictions="m_set.xlsx", n_boot=20)
    assert scored.items["status"].tolist() == ["answered", "answered", "error"] and scored.facets == ["meta_task"]
    assert analysis.evaluate("My Set", "m").breakdown("task")["estimate"].tolist() == [100, 0]


@pytest.mark.slow
def test_a_real_inspect_log(shared):
    scored = analysis.evaluate("mmlu", "m", predictions=shared / "other-tools/mmlu-summary-choices.eval", n_boot=20)
    assert scored.items[["gold", "answer", "subject"]].to_numpy().tolist() == [["A", "C", "college_physics"]]


def test_a_real_lmms_eval_log_under_a_new_name(shared):
    scored = analysis.evaluate("lens", "gpt", predictions=shared / "actionlens-logs/gpt-5.2", n_boot=20)
    assert scored.items.groupby("log_task")["score"].sum().tolist() == [114, 190, 191, 175, 118]


def test_a_log_without_questions_names_the_benchmark_that_was_probably_meant():
    with pytest.raises(analysis.InputError, match="does not hold each question's options.*Did you mean fitaqa"):
        analysis.evaluate("fitqa", "m", predictions=pd.DataFrame({"id": [1], "response": ["A"]}))
