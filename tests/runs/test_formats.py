"""Each format in docs/importing.md, from files written here and from real ones."""

import json
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.parsing import parse_choice
from analysis.runs.importers import read
from tests.support import logs, releases
from tests.support.notes import noted, warnings_of

PROMPT = "Who?\nA. red\nB. blue\nC. both\n\nAnswer with the option letter only."
SEGMENT = "abc_def-123_900_0001"
DOC = {"segment_id": SEGMENT, "question": "Who?", "options": ["A. red", "B. blue", "C. both"]}
METRIC = {"actionlens_accuracy": {"correct": 0, "segment_id": SEGMENT, "pred": "A", "task": "2.2_unreliable"}}
RAW = "<think>A\u2028</think>B"


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("d4_directed_interaction_reasoning.json", {"doc": DOC, "resps": [[RAW]], "filtered_resps": [RAW]}),
        (
            "samples_d4_directed_interaction_reasoning_2024.jsonl",
            {"doc": DOC, "resps": [[RAW]], "filtered_resps": [RAW]},
        ),
        ("m/20260101_000000_samples_d4_directed.jsonl", {"input": PROMPT, "filtered_resps": [RAW]} | METRIC),
        (
            "m/20260101_000000_samples_d4_directed.jsonl",
            {"input": PROMPT, "resps": RAW, "filtered_resps": "B"} | METRIC,
        ),
    ],
)
def test_lmms_eval_of_each_version(name, row):
    path, row = Path("logs") / name, {"doc_id": 0, "target": "blue"} | row
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"logs": [row]} if name.endswith(".json") else row, ensure_ascii=False) + "\n")
    summary = {
        "results": {"d4": {"stderr": "N/A"}},
        "model_name": "org/m",
        "config": {"model_args": "max_num_frames=8,api_key=SECRET"},
    }
    Path("logs/20260101_000000_results.json").write_text(json.dumps(summary, indent=1))
    scored = analysis.evaluate("actionlens", predictions="logs")
    assert scored.items[["item_id", "response", "score"]].to_numpy().tolist() == [[f"D4/{SEGMENT}", RAW, 1]]
    assert (scored.model, scored.run.settings["frames"]) == ("org/m", 8) and "SECRET" not in json.dumps(
        scored.run.about
    )


def test_lmms_eval_without_an_id_is_not_joined_by_position():
    save_json_lines(Path("p.jsonl"), [{"doc_id": 0, "filtered_resps": ["A"], "target": "A"}])
    with pytest.raises(analysis.InputError, match="only a position"):
        read("p.jsonl")


def exact_row(number, reply, **changes):
    item_id = f"piano_ge_take_{number}_1.50"
    row = {"video_name": f"{item_id}.mp4", "video_id": item_id, "domain": "piano", "is_ge": True, "is_correct": False}
    options = {"shuffled_options": ["aa", "bb", "truth", "cc", "dd"], "original_indices": [2, 1, 0, 4, 3]}
    return row | ({"model_response": reply, "selected_option": 1, **options} if reply else {}) | changes


@pytest.mark.slow
def test_exact_results_need_no_download():
    rows = [
        exact_row(0, "3", is_correct=True, selected_option=3),
        exact_row(1, "In frame 1 the wrist drops. Answer: 3"),
        exact_row(2, "Generation error: 3 retries"),
        exact_row(3, None, error="out of memory"),
        exact_row(4, "3", is_correct=True, video_name="piano_ge_take_4_9.0.mp4"),
    ]
    Path("results.json").write_text(json.dumps({"overall": {}, "domains": {}, "results": rows}, indent=2))
    scored = analysis.evaluate("exact", "m", predictions="results.json")
    assert scored.items["status"].tolist() == ["answered"] * 2 + ["error"] * 3
    assert scored.items.loc[0, ["item_id", "cluster", "domain", "feedback"]].tolist() == [
        "piano_ge_take_0_1.50",
        "take_0",
        "Music",
        "GE",
    ]
    assert scored.breakdown()[["estimate", "chance"]].to_numpy().tolist() == [[40, 20]]
    analysis.diagnostics.replies(report := analysis.open_report(scored, "out"), scored)
    report.finish()
    assert pd.read_csv("out/tables/scorer-disagreements.csv")["item_id"].str[14].tolist() == ["1", "4"]
    assert noted(scored, "wrong_question") == [{"n": 1}]

    for row in rows:  # Some scripts write one bare row a clip.
        save_json_lines(Path("bare") / f"{row['video_id']}.json", [row])
    assert analysis.evaluate("exact", "bare", predictions="bare").items["score"].tolist() == [1, 1, 0, 0, 0]
    assert len(analysis.compare("exact").pairs) == 1 and len(analysis.audit("exact", predictions="bare").items) == 4


def test_exact_is_scored_in_the_order_that_was_shown():
    file = releases.predictions("p.jsonl", analysis.load("exact", data="demo", seed=7))
    assert analysis.evaluate("exact", "m", data="demo", predictions=file).items["score"].mean() == 1
    pd.read_json(file, lines=True, dtype=False).drop(columns="options").to_csv("bare.csv")
    with pytest.raises(analysis.InputError, match="no fixed option order"):
        analysis.evaluate("exact", "bare", data="demo", predictions="bare.csv")
    assert (
        analysis.evaluate("exact", "bare", data="demo", predictions="bare.csv", option_order="seed", seed=7)
        .items["score"]
        .mean()
        == 1
    )
    Path(file).write_text(Path(file).read_text().replace("good form", "fine"))
    with pytest.raises(analysis.InputError, match="not those in the data"):
        analysis.evaluate("exact", "other", data="demo", predictions=file)


def test_openai_batch():
    message = {"type": "message", "content": [{"type": "output_text", "text": "B"}]}
    bodies = [
        {"choices": [{"message": {"content": "A"}}]},
        {"choices": [{"message": {"content": None, "refusal": "No."}}]},
        {"output": [{"type": "reasoning", "summary": []}, message]},
    ]
    rows = [{"response": {"status_code": 200, "body": body}, "error": None} for body in bodies]
    rows += [{"response": None, "error": {"message": "expired"}}, {"response": {"status_code": 429, "body": {}}}]
    save_json_lines(Path("out.jsonl"), [{"id": "batch_req", "custom_id": f"q{n}"} | row for n, row in enumerate(rows)])
    found = [(row.id, row.response, row.error) for row in read("out.jsonl").rows]
    assert found == [
        ("q0", "A", None),
        ("q1", "No.", None),
        ("q2", "B", None),
        ("q3", "", "expired"),
        ("q4", "", "status 429"),
    ]


@pytest.mark.parametrize("suffix", ["xlsx", "tsv", "json"])
def test_vlmevalkit(suffix):
    items = analysis.load("actionlens", data="demo", diagnostic="D4").items.head(4)
    table = pd.DataFrame([dict(zip("ABC", options[::-1], strict=True)) for options in items["options"]]).assign(D=None)
    right = items["gold"].map({"A": "C", "B": "B", "C": "A"})
    table = table.assign(
        index=items["item_id"], answer=right, prediction=[right[0], "None", "NA", "Failed to obtain answer via API."]
    )
    path = Path(f"out/T1/m_set.{suffix}")
    path.parent.mkdir(parents=True)
    {
        "xlsx": table.to_excel,
        "tsv": lambda to, index: table.to_csv(to, sep="\t", index=index),
        "json": lambda to, index: table.to_json(to, orient="records"),
    }[suffix](path, index=False)
    Path("out", path.name).symlink_to(path.absolute())
    Path("out/T1/m_set.pkl").write_bytes(b"never opened")
    scored = analysis.evaluate("actionlens", "m", data="demo", predictions="out", diagnostic="D4").items.head(4)
    assert scored[["status", "score"]].to_numpy().tolist() == [
        ["answered", 1],
        ["unparsed", 0],
        ["unparsed", 0],
        ["error", 0],
    ]
    with pytest.raises(analysis.InputError, match="pickle"):
        read("out/T1/m_set.pkl")


@pytest.mark.slow
def test_a_real_vlmevalkit_workbook(shared):
    log = read(str(shared / "other-tools/gpt-4.1-2025-04-14_tdbench_rot0.xlsx"))
    answers = [parse_choice(row.response, row.labels, row.options) for row in log.rows]
    # Every reply in it names its option as "B. text", so a one-line reading is an independent check.
    assert answers == [re.search(r"\b([A-D])\. ", row.response)[1] for row in log.rows] and len(answers) == 1800
    right = Counter(row.fields["category"] for row, answer in zip(log.rows, answers, strict=True) if answer == row.gold)
    theirs = pd.read_csv(shared / "other-tools/gpt-4.1-2025-04-14_tdbench_rot0_acc.csv").iloc[0]
    ahead = {name: count - round(200 * theirs[name]) for name, count in right.items()}
    assert {name: lead for name, lead in ahead.items() if lead} == {"dynamic_temporal": 4} and len(ahead) == 9


@pytest.mark.slow
def test_real_inspect_logs(shared):
    [row] = read(str(shared / "other-tools/log_formats.json")).rows
    assert (row.id, row.response, row.gold, row.logged_correct) == ("1", "No", "Yes", False)
    rows = read(str(shared / "other-tools/mmlu-summary-choices.eval")).rows
    assert rows and all(
        (parse_choice(row.response, row.labels, row.options) == row.gold) == row.logged_correct for row in rows
    )


@pytest.mark.parametrize(
    ("name", "right", "logged", "low", "high"),
    [("gemini", 735, 532, 58.0, 64.5), ("gpt", 788, 788, 62.7, 69.2), ("qwen", 787, 787, 62.7, 69.1)],
)
@pytest.mark.slow
def test_real_actionlens_logs(real_runs, name, right, logged, low, high):
    scored = real_runs[name]
    [row] = scored.breakdown(metric="accuracy").to_dict("records")
    assert (scored.items["score"].sum(), scored.items["logged_correct"].sum(), row["n"], row["n_clusters"]) == (
        right,
        logged,
        1194,
        64,
    )
    assert [row["ci_low"], row["ci_high"]] == pytest.approx([low, high], abs=0.5)
    complaints = scored.items[scored.items["response"].str.startswith("The provided")]
    assert complaints["status"].tolist() == ["unparsed"] * 22 * (name == "gemini")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        *((f"pretrained=x,{name}=8", {"frames": 8}) for name in ("max_frames_num", "max_frame_num", "nframes")),
        ({"max_frames": 8, "fps": None, "min_frames": 4}, {"frames": 8}),
        ("fps=0.5,max_num_frames=64", {"frames": 64, "fps": 0.5}),
    ],
)
def test_lmms_evals_frame_counts(arguments, expected):
    logs.lmms_eval("A", "A")
    Path("logs/1_results.json").write_text(json.dumps({"results": {}, "config": {"model_args": arguments}}))
    settings = analysis.evaluate("actionlens", "m", predictions="logs").run.settings
    assert {name: settings[name] for name in ("frames", "fps") if name in settings} == expected


def test_summaries_that_disagree_state_nothing():
    logs.lmms_eval("A", "A")
    for frames in (8, 16):
        summary = {"results": {}, "config": {"model_args": f"nframes={frames}"}}
        Path(f"logs/{frames}_results.json").write_text(json.dumps(summary))
    scored = analysis.evaluate("actionlens", "m", predictions="logs")
    assert "frames" not in scored.run.settings and "frames" in str(warnings_of(scored))


@pytest.mark.parametrize(
    "fault", [{"input": "Who?"}, {"target": ""}, {"target": "purple"}, {"accuracy": {"segment_id": "video"}}]
)
def test_a_bad_row_in_a_log_with_its_own_questions_is_named(fault, monkeypatch):
    monkeypatch.delattr("analysis.benchmarks.release.Release.from_hub")
    first, second, third = logs.lmms_eval("AAA", "AAA")
    save_json_lines(logs.LMMS_EVAL, [first, second | fault, third])
    with pytest.raises(analysis.InputError, match="d2_actor.jsonl, line 2: "):
        analysis.evaluate("actionlens", "m", predictions="logs")


def test_exact_results_saved_by_pandas():
    pd.DataFrame([exact_row(0, "3"), exact_row(1, "2"), exact_row(2, None, error="oom")]).to_csv("p.csv")
    items = analysis.evaluate("exact", "m", predictions="p.csv").items
    assert items[["status", "score"]].to_numpy().tolist() == [["answered", 1], ["answered", 0], ["error", 0]]


def test_vlmevalkits_video_sets():
    table = pd.DataFrame({"index": [f"D1/video_0000{n}_900_0001" for n in range(3)], "question": "Who?"}).assign(
        candidates=[["it's red", "blue"]] * 3, answer=["blue", "A", "blue"], prediction="B", score=[1, 0, 0]
    )
    table.to_excel("m_set.xlsx", index=False)
    items = analysis.evaluate("actionlens", "m", predictions="m_set.xlsx").items
    assert items[["score", "logged_correct"]].to_numpy().tolist() == [[1, True], [0, False], [1, False]]


def test_a_batch_reply_that_is_empty_at_the_token_limit_is_a_failure():
    bodies = [{"choices": [{"message": {"content": text}, "finish_reason": "length"}]} for text in (None, "Answer: A")]
    bodies.append({"status": "incomplete", "output": [{"type": "reasoning"}]})
    rows = [
        {"custom_id": f"perception_00000{n}", "response": {"status_code": 200, "body": b}}
        for n, b in enumerate(bodies, 1)
    ]
    save_json_lines(Path("out.jsonl"), rows)
    items = analysis.evaluate("fitaqa", "m", data="demo", predictions="out.jsonl", tasks="perception").items[:3]
    assert (items["status"] == "error").tolist() == [True, False, True] and items["cut_off"].all()


@pytest.mark.slow
def test_inspects_epochs_are_averaged_and_a_prompt_too_long_is_a_failure():
    log, model = pytest.importorskip("inspect_ai.log"), pytest.importorskip("inspect_ai.model")
    too_long = "Error: A prompt must fit the context"
    samples = [
        log.EvalSample(
            id=f"D1/video_0000{number}_900_0001",
            epoch=epoch,
            input="Who?",
            choices=["red", "blue"],
            target="A",
            output=model.ModelOutput.from_content("m", text, "model_length" if text == too_long else "stop"),
        )
        for number, texts in enumerate([["A", "B", "B", "B"], [too_long, "A", "A", "A"], [too_long] * 4])
        for epoch, text in enumerate(texts, 1)
    ]
    spec = log.EvalSpec(created="2026-01-01T00:00:00", task="t", dataset={}, model="m", config={})
    log.write_eval_log(log.EvalLog(eval=spec, samples=samples), "log.json")
    scored = analysis.evaluate("actionlens", "m", predictions="log.json")
    assert scored.items["score"].tolist() == [0.25, 0.75, 0] and scored.items["status"][2] == "error"
    assert noted(scored, "repeats") == [{"n": 4}]
    assert analysis.evaluate("actionlens", "m", missing="skip").items["score"].dropna().tolist() == [0.25, 1]


@pytest.mark.slow
def test_a_reply_that_a_content_filter_ended_is_a_failure():
    log, model = pytest.importorskip("inspect_ai.log"), pytest.importorskip("inspect_ai.model")
    bodies = [{"choices": [{"message": {"content": text}, "finish_reason": "content_filter"}]} for text in (None, "A")]
    bodies.append({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "output": []})
    bodies.append({"choices": [{"message": {"content": "A"}, "finish_reason": "stop"}]})
    ids = [f"perception_00000{n}" for n in range(1, 5)]
    rows = [{"custom_id": id, "response": {"status_code": 200, "body": b}} for id, b in zip(ids, bodies, strict=True)]
    save_json_lines(Path("out.jsonl"), rows)
    outputs = [model.ModelOutput.from_content("m", "A", stop) for stop in ["content_filter"] * 3 + ["stop"]]
    samples = [
        log.EvalSample(id=id, epoch=1, input="", target="", output=o) for id, o in zip(ids, outputs, strict=True)
    ]
    spec = log.EvalSpec(created="2026-01-01", task="t", dataset=log.EvalDataset(), model="m", config=log.EvalConfig())
    log.write_eval_log(log.EvalLog(eval=spec, samples=samples), "inspect.json")
    for name in ("out.jsonl", "inspect.json"):
        items = analysis.evaluate("fitaqa", name[:3], data="demo", predictions=name, tasks="perception").items[:4]
        assert items["status"].tolist() == ["error", "error", "error", "answered"]
