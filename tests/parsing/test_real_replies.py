"""Agreement with other scorers on real replies: docs/metrics.md states the figures. Remarks are model-labelled."""

import ast
import json
import re
from collections import Counter
from string import ascii_uppercase

import pandas as pd
import pytest

from analysis.parsing import parse_choice, parse_intervals
from tests.support import read_json_lines


def choose(reply, options, **keywords):
    return parse_choice(reply, list(ascii_uppercase[: len(options)]), options, **keywords)


@pytest.fixture
def mmmu_pro(shared):
    rows = read_json_lines(shared / "other-tools/mmmu-pro-gpt-4o-cot.jsonl")
    for row in rows:
        options = ast.literal_eval(row["options"])
        row["options"] = options[0] if isinstance(options[0], list) else options
    return rows


@pytest.mark.slow
def test_mmmu_pro(mmmu_pro):
    readings = [choose(row["response"], row["options"]) for row in mmmu_pro]
    differing = {number: ours for number, ours in enumerate(readings) if ours != mmmu_pro[number]["pred_indexs"]}
    stated = {81: "C", 418: "J", 1033: "G", 1076: "A", 568: "B"}  # After "Answer:" comes this label, or its text.
    no_single_answer = dict.fromkeys([61, 295, 818])
    at_odds_with_itself = dict.fromkeys([49, 1082])
    missed = dict.fromkeys([1185, 1576, 1604])  # A person would take the last line, as their parser does.
    assert differing == stated | no_single_answer | at_odds_with_itself | missed
    assert len(readings) == 1730


@pytest.mark.slow
def test_the_first_half_of_a_long_reply_is_never_read_as_another_answer(mmmu_pro):
    outcomes = Counter()
    for row in mmmu_pro:
        half = choose(row["response"][: len(row["response"]) // 2], row["options"], cut_off=True)
        outcomes["unread" if half is None else "same" if half == row["pred_indexs"] else "another"] += 1
    assert outcomes == {"unread": 1724, "same": 6}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "fewest_read", "most_differing"),
    [
        ("gemini-2.5-pro-preview-06-05_1fps", 1371, 0),
        ("gpt-4o_32frame", 1370, 0),
        ("Phi-4-multimodal-instruct_16frame", 1177, 0),  # These two often answer in prose.
        ("InternVideo2-Chat-8B_1fps", 850, 2),
    ],
)
def test_vlm4d_is_read_down_to_a_floor_and_as_its_authors_judge_it(shared, model, fewest_read, most_differing):
    questions = {row["id"]: row for row in json.loads((shared / "vlm4d/real_mc.json").read_text("utf-8"))}
    agrees = []
    for row in pd.read_parquet(shared / "vlm4d/replies.parquet").query("model == @model").itertuples():
        choices, answer = questions[row.id]["choices"], questions[row.id]["answer"]
        if label := choose(row.response, [str(choice) for choice in choices.values()]):
            agrees.append((choices[label] == answer) == row.correct)
    assert len(agrees) >= fewest_read and agrees.count(False) <= most_differing


def test_ovo_bench(shared):
    questions = {row["id"]: row for row in json.loads((shared / "ovo-bench/ovo_bench_new.json").read_text("utf-8"))}
    right, kinds = Counter(), Counter()
    for path in (shared / "ovo-bench/replies").glob("*.jsonl"):
        for row in read_json_lines(path):
            reply = (row["response"][0] if isinstance(row["response"], list) else row["response"]) or ""
            gold = ascii_uppercase[questions[row["id"]]["gt"]]
            ours = choose(reply, questions[row["id"]]["options"])
            right[path.stem] += ours == gold
            if (ours == gold) == (gold in reply):  # Credit wherever the gold letter occurs, as their scorer gives it.
                kinds["same verdict"] += 1
            elif ours is None and re.fullmatch(r"[A-D, .\n]+", reply):
                kinds["several labels"] += 1
            elif ours == reply.lstrip("(")[0]:
                kinds["another label opens the reply"] += 1
            elif questions[row["id"]]["options"][ascii_uppercase.index(ours)] == reply.rstrip(";"):
                kinds["another option's text is the reply"] += 1
            else:
                kinds["other"] += 1
    known = {"FlashVStream": 422, "InternVL2": 769, "LLaVA_OneVision": 811, "LLaVA_Video": 787, "QWen2VL_7B": 754}
    assert {model: right[model] for model in known} == known
    assert kinds == {
        "same verdict": 13174,
        "several labels": 13,
        "another label opens the reply": 14,
        "another option's text is the reply": 1,
    }


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("gpt-5.2", {"right": 788, "same": 1194}),
        ("Qwen__Qwen3.5-27B", {"right": 787, "same": 1194}),
        (
            "gemini-3-flash-preview",
            {"right": 735, "same": 811, "in bold": 356, "in a sentence": 3, "complaint": 22, "unread": 2},
        ),
    ],
)
def test_actionlens(shared, model, expected):
    counts = Counter()
    for path in (shared / "actionlens-logs" / model).glob("*.jsonl"):
        for row in read_json_lines(path):
            [reply] = row["filtered_resps"]
            ours = choose(reply, re.findall(r"^[A-D]\. (.*)", row["input"], re.M))
            counts["right"] += ours == row["target"]
            if ours == row["actionlens_accuracy"]["predicted"]:
                counts["same"] += 1
            elif ours is None:
                counts["complaint" if reply.startswith("The provided") else "unread"] += 1
            else:
                counts["in bold" if f"**{ours}" in reply else "in a sentence"] += 1
    assert counts == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "form",
    [
        "{start:g}-{end:g} s: {query}",
        "It starts at {start} seconds and ends at {end} seconds.",
        '[{{"query": {quoted}, "from": {start}, "to": {end}}}]',
    ],
)
def test_real_windows_and_queries_in_our_wordings_are_read(shared, form):
    outcomes = Counter()
    for row in read_json_lines(shared / "qvhighlights/highlight_val_release.jsonl"):
        start, end = row["relevant_windows"][0]
        read = parse_intervals(form.format(start=start, end=end, query=row["query"], quoted=json.dumps(row["query"])))
        outcomes["unread" if read is None else "right" if read == [(start, end)] else "misread"] += 1
    assert outcomes == {"right": 1550}
