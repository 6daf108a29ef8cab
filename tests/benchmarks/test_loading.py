import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.benchmarks import demos
from analysis.benchmarks.demos.drawing import save_json_lines
from tests.support import ROOT, Recorder, demo_copy, read_json_lines, releases
from tests.support.notes import noted
from tests.support.servers import HubServer


def test_exact_options_depend_on_seed_and_id_alone():
    folder = releases.exact("own", 400)

    def options(**parameters):
        return analysis.load("exact", data=folder, **parameters).items.set_index("item_id")

    first = options()
    records = read_json_lines(folder / "data/metadata.jsonl")
    assert all(first.at[r["id"], "options"][int(first.at[r["id"], "gold"]) - 1] == r["groundTruth"] for r in records)
    assert first["gold"].value_counts().between(55, 105).all()
    save_json_lines(folder / "data/metadata.jsonl", records[::-1])
    few = options(limit=30)["options"]
    assert few.to_dict() == first["options"][few.index].to_dict()
    assert (options(seed=1)["options"][first.index] != first["options"]).mean() > 0.9


def test_exact_keeps_an_unknown_activity_apart_and_warns():
    folder = releases.exact("own", 40)
    records = read_json_lines(folder / "data/metadata.jsonl")
    save_json_lines(folder / "data/metadata.jsonl", [records[0] | {"domain": "curling"}, *records[1:]])
    scored = analysis.evaluate("exact", data=folder)
    assert "curling" in set(scored.breakdown("domain")["group"])
    assert noted(scored, "unknown_activities") == [{"names": "curling"}]


def test_actionlens_records():
    Path("a [b]/dataset").mkdir(parents=True)
    record = {"question": "Q?", "answer": "B", "video_path": "clips/a.mp4", "task": "2.2_misleading"}
    records = [
        record
        | {
            "segment_id": "_7o-Zq_s_Sk_1153_0139",
            "options": [" A. x", "B.\xa0y", "C. z "],
            "metadata": {"trap": "swap"},
        },
        record
        | {"segment_id": "_7o-Zq_s_Sk_1200_0140", "options": ["A cat", "B", "z", "w"], "metadata": {"trap": "no"}},
    ]
    Path("a [b]/dataset/4_interaction_reasoning.json").write_text(json.dumps(records, indent=1), encoding="utf-8-sig")
    scored = analysis.evaluate("actionlens", "baseline:B", data="a [b]")
    assert scored.items["item_id"].tolist() == ["D4/_7o-Zq_s_Sk_1153_0139", "D4/_7o-Zq_s_Sk_1200_0140"]
    assert set(scored.items["cluster"]) == {"_7o-Zq_s_Sk"}
    assert scored.items["options"].tolist() == [["x", "y", "z"], ["A cat", "B", "z", "w"]]
    assert scored.breakdown(metric="accuracy")["chance"].item() == pytest.approx(100 * (1 / 3 + 1 / 4) / 2)
    assert "meta_trap" in set(scored.metrics()["facet"])


def test_actionlens_subset_and_one_diagnostic():
    assert len(analysis.load("actionlens", data="demo", subset="true").items) == 40
    assert len(analysis.load("actionlens", data="demo", subset="false").items) == 80
    assert set(analysis.load("actionlens", data="demo", diagnostic="d2").items["diagnostic"]) == {"D2"}


@pytest.mark.slow
def test_the_actionlens_prompt_is_the_logs(real_runs, shared):
    from analysis.benchmarks import prompts

    scored = real_runs["gpt"]
    template = prompts.templates(scored.benchmark, None, with_video=True)["multiple_choice"]
    ours = {
        prompts.render(template, scored.benchmark.option_line, item, None) for item in scored.items.to_dict("records")
    }
    assert ours == {
        row["input"] for path in (shared / "actionlens-logs/gpt-5.2").iterdir() for row in read_json_lines(path)
    }


def test_limit_takes_whole_clips_from_every_task():
    whole = analysis.load("fitaqa", data="demo").items
    small, large, other = (
        analysis.load("fitaqa", data="demo", limit=n, seed=s).items for n, s in ((10, 0), (60, 0), (60, 1))
    )
    assert set(small["task"]) == set(whole["task"]) and abs(len(small) - 10) <= 2 and abs(len(large) - 60) <= 2
    assert len(large) == whole["video"].isin(large["video"]).sum()
    assert set(small["item_id"]) < set(large["item_id"]) != set(other["item_id"])


@pytest.mark.slow
@pytest.mark.parametrize("in_parts", [True, False])
def test_limit_stays_near_its_number_where_a_video_has_hundreds_of_questions(in_parts):
    rows = [
        {"video": f"{video}.mp4", "question": f"Q{n}?", "A": "x", "B": "y", "answer": "A"}
        | ({"start": n // 2, "end": n // 2 + 1} if in_parts else {})
        for video in range(3)
        for n in range(400)
    ]
    small, large = (analysis.load(analysis.from_table(pd.DataFrame(rows), name="t"), limit=n).items for n in (20, 100))
    assert (len(small), len(large), small["video"].nunique()) == (20, 100, 3)
    assert set(small["item_id"]) < set(large["item_id"])
    if in_parts:  # A part's two questions stay together.
        assert set(small.groupby(["video", "start"]).size()) == {2}


def test_default_folders_are_the_same_from_notebooks(monkeypatch):
    shutil.copytree(demos.folder("actionlens"), "data/actionlens")
    first = analysis.evaluate("actionlens")
    Path("notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    assert analysis.evaluate("actionlens").run.folder == first.run.folder and first.data.synthetic


@pytest.mark.parametrize("video", ["../secret.mp4", "/tmp/a.mp4", "a/../../b.mp4", "..\\a.mp4", "C:\\a.mp4"])
def test_a_video_path_cannot_leave_its_folder(video):
    folder = releases.exact("own", 3)
    records = read_json_lines(folder / "data/metadata.jsonl")
    save_json_lines(folder / "data/metadata.jsonl", [records[0] | {"file_name": video}])
    with pytest.raises(analysis.InputError, match="leaves its folder"):
        analysis.load("exact", data=folder)


def test_a_broken_release_is_named():
    metadata = releases.exact("own", 3) / "data/metadata.jsonl"
    metadata.write_text(metadata.read_text() + "{broken\n")
    with pytest.raises(analysis.InputError, match=r"metadata.jsonl, line 4"):
        analysis.load("exact", data="own")
    with pytest.raises(analysis.InputError, match=r"own has no data/multiple_choice"):
        analysis.load("fitaqa", data="own")


def test_a_demo_clip_shows_what_its_answer_says():
    """In the middle of a shallow squat the head is higher than in a deep one."""
    model, tops = Recorder(), {"correct": [], "erroneous": []}
    scored = analysis.evaluate("fitaqa", model, data="demo", tasks="perception")
    torso = scored.items[scored.items["question"].str.contains("torso")].set_index("video")["form"]
    for (frames, _), item in zip(model.seen, scored.items.to_dict("records"), strict=True):
        if "depth" in item["question"] and torso[item["video"]] == "correct":
            tops[item["form"]].append(frames[1].convert("L").point(lambda grey: grey < 70).getbbox()[1])
    assert max(tops["erroneous"]) + 15 < min(tops["correct"])


@pytest.mark.parametrize("benchmark", ["exact", "actionlens"])
@pytest.mark.slow
def test_from_a_hub_only_the_clips_of_a_run_are_fetched(benchmark):
    folder = demo_copy(benchmark)
    releases.predictions("p.jsonl", analysis.load(benchmark, data=folder))
    script = f"""
import analysis, tests.support
assert analysis.evaluate("{benchmark}", "gold", predictions="p.jsonl").items["score"].mean() == 1
scored = analysis.evaluate("{benchmark}", tests.support.Recorder(), limit=6, frames=2)
assert scored.data.version.endswith("@{HubServer.COMMIT}") and scored.items["times"].notna().all()
print(*scored.items["video"], sep="\\n")
"""
    with HubServer(folder) as hub:
        env = os.environ | {"HF_ENDPOINT": hub.address, "HF_HOME": str(Path("hf").resolve()), "PYTHONPATH": str(ROOT)}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    fetched = [name.removeprefix("data/") for name in hub.downloaded if name.endswith(".mp4")]
    assert sorted(fetched) == sorted(done.stdout.split()) and 5 <= len(fetched) <= 7


def test_exact_gives_a_records_context_and_reuses_no_reply_that_lacked_it():
    folder = releases.exact("own", 3)

    def asked():
        model = Recorder("1")
        run = analysis.evaluate("exact", model, data=folder, frames=0, n_boot=20).run
        return run, sorted(prompt.partition("\n\n")[2].partition("Option 1")[0] for _, prompt in model.seen)

    run, contexts = asked()
    assert contexts == ["", "", ""] and "context" not in run.settings
    first, second, third = read_json_lines(folder / "data/metadata.jsonl")
    records = [first, second | {"scenario_text": "A {duration} layup."}, third | {"scenario_text": " "}]
    save_json_lines(folder / "data/metadata.jsonl", records)
    run, contexts = asked()
    assert contexts == ["", "", "Context: A {duration} layup.\n"] and asked()[1] == []
    del run.about["settings"]["context"]  # As a run that was asked without the context is stored.
    (run.folder / "run.json").write_text(json.dumps({"format": 1} | run.about))
    assert asked()[1] == contexts


def test_the_published_scores_are_the_sources(shared):
    for source in (shared / "published").glob("*.csv"):
        benchmark, _, table = source.stem.partition("-")
        assert (
            ROOT / f"analysis/benchmarks/{benchmark}/published/{table or 'scores'}.csv"
        ).read_bytes() == source.read_bytes()
