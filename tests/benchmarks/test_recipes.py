"""The manual's recipes, on real data where there is some, and else on generated files in the releases' layouts."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from tests.support import Recorder, clips, headline, manual, read_json_lines

WORKBOOK = "other-tools/gpt-4.1-2025-04-14_tdbench_rot0"


def clip(path, count=100):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    clips.write(path, count)


@pytest.mark.slow
def test_nextqa_from_its_own_two_files(shared):
    for name in ("val.csv", "HGA-bert-ft-h256-val.json"):
        Path(name).symlink_to(shared / "nextqa" / name)
    code = manual.save("nextqa.py")
    exec(code, names := {})
    row = names["scored"].breakdown().iloc[0]
    assert (round(row["estimate"], 2), row["n"], row["n_clusters"]) == (49.74, 4996, 570) and code.count("\n") < 10


@pytest.mark.slow
def test_ovo_bench_gives_the_known_counts_and_is_compared_and_audited_without_its_file(shared):
    Path("data/ovo").symlink_to(shared / "ovo-bench")
    manual.save("benchmarks/ovo.py")
    ovo, right = analysis.load("ovo").benchmark, {}
    for path in (shared / "ovo-bench/replies").iterdir():
        right[path.stem] = analysis.evaluate(ovo, path.stem, predictions=path).items["score"].sum()
    known = {"FlashVStream": 422, "InternVL2": 769, "LLaVA_OneVision": 811, "LLaVA_Video": 787, "QWen2VL_7B": 754}
    assert {name: right[name] for name in known} == known
    Path("benchmarks/ovo.py").unlink()
    table = analysis.compare("ovo", n_boot=50).metrics
    overall = table[table["facet"] == "overall"].set_index("model")["n"]
    assert overall.to_dict() == dict.fromkeys(right, 1468)  # Five that two models lack count as wrong.
    assert table.loc[table["facet"] == "meta_task", "group"].nunique() == 9
    audited = analysis.audit("ovo", n_boot=50)
    assert len(audited.items) == 1468 and set(audited.runs["model"]) == set(right)
    assert "HLD" in set(audited.leaks.query("leak")["group"])  # Its right answer is always "Unable to answer".


@pytest.mark.slow
def test_vlmevalkits_workbook_alone_and_its_differences_from_their_judge(shared):
    scored = analysis.evaluate("tdbench", "gpt-4.1", predictions=shared / f"{WORKBOOK}.xlsx", n_boot=50)
    theirs = (200 * pd.read_csv(shared / f"{WORKBOOK}_acc.csv").iloc[0, 2:].astype(float)).round()
    differences = scored.items.groupby("category")["score"].sum() - theirs
    assert theirs.sum() == 1346 and differences[differences != 0].to_dict() == {"dynamic_temporal": 4}
    assert scored.facets == ["category"] and "treat the questions as independent" in scored.caveat


@pytest.mark.slow
def test_qvhighlights_gives_its_official_recall_at_one(shared):
    folder = shared / "qvhighlights"
    benchmark = analysis.from_table(folder / "highlight_val_release.jsonl", answer="relevant_windows")
    replies = pd.read_json(folder / "sample_val_preds.jsonl", lines=True)
    replies["response"] = [[window[:2] for window in windows[:3]] for windows in replies["pred_relevant_windows"]]
    scored = analysis.evaluate(benchmark, "detr", predictions=replies[["qid", "response"]], n_boot=20)
    assert [round(headline(scored, name), 2) for name in ("r1@0.5", "r1@0.7")] == [53.94, 34.84]


def test_video_mme():
    rows = [
        {"video_id": f"00{n}", "duration": duration, "domain": "Knowledge", "sub_category": "Law", "url": "u"}
        | {"videoID": f"-yt{n}", "question_id": f"00{n}-1", "task_type": "Counting Problem", "question": "How many?"}
        | {"options": ["A. 2.", "B. 3.", "C. 4.", "D. None."], "answer": answer}
        for n, (duration, answer) in enumerate([("short", "A"), ("long", "C")])
    ]
    Path("data/videomme/videomme").mkdir(parents=True)
    pd.DataFrame(rows).to_parquet("data/videomme/videomme/test-00000-of-00001.parquet")
    clip("data/videomme/data/-yt0.mp4", 5), clip("data/videomme/data/-yt1.mkv", 5)
    manual.save("benchmarks/videomme.py")
    scored = analysis.evaluate("videomme", model := Recorder("A"), frames=1, n_boot=20)
    assert model.seen[0][1].startswith("How many?\nA. 2.\nB. 3.\nC. 4.\nD. None.\n")
    assert scored.breakdown("duration").set_index("group")["estimate"].to_dict() == {"long": 0, "short": 100}
    assert scored.where(duration="long").items["item_id"].tolist() == ["001-1"]


def test_mvbench():
    code = manual.save("benchmarks/mvbench.py")
    exec(re.search(r"FOLDERS = .*?\n}", code, re.S)[0], names := {})
    Path("data/mvbench/json").mkdir(parents=True)
    clip("one.mp4")
    for folder, tasks in names["FOLDERS"].items():
        (videos := Path("data/mvbench/video", folder)).mkdir(parents=True)
        (videos / "v.mp4").symlink_to(Path("one.mp4").absolute())
        for task in tasks.split():
            record = {"video": "v.mp4", "question": f"{task}?", "candidates": ["3", "2", "1"], "answer": "3"}
            if task in ("action_sequence", "episodic_reasoning"):
                record |= {"start": 1.0, "end": 2.0} | ({"video": "frames"} if "tvqa" in folder else {})
            Path(f"data/mvbench/json/{task}.json").write_text(json.dumps([record]))
    (frames := Path("data/mvbench/video/tvqa/frames_fps3_hq/frames")).mkdir()
    for index in range(9):
        Image.fromarray(clips.picture(index)).save(frames / f"{index + 1:05d}.jpg")
    scored = analysis.evaluate("mvbench", model := Recorder("A"), frames=2, n_boot=20)
    shown = {prompt.partition("?")[0]: list(map(clips.index_of, frames)) for frames, prompt in model.seen}
    assert headline(scored, "accuracy") == 100 and len(scored.breakdown("task")) == 20
    assert [shown[task] for task in ("action_sequence", "action_prediction", "episodic_reasoning")] == [
        [25, 49],
        [0, 99],
        [3, 5],
    ]


def test_charades_sta():
    clip("data/charades/Charades_v1_480/AO8RW.mp4"), clip("data/charades/Charades_v1_480/00607.mp4")
    lines = ["AO8RW 0.0 2.0##a person sits, then stands.", "00607 1.0 4.0##person opens the door."]
    Path("data/charades/charades_sta_test.txt").write_text("\n".join(lines) + "\n")
    manual.save("benchmarks/charades.py")
    scored = analysis.evaluate("charades", model := Recorder("From 0 to 2 seconds."), frames=1, n_boot=20)
    assert [headline(scored, name) for name in ("miou", "r1@0.5")] == [100 * (1 + 1 / 4) / 2, 50]
    assert "4.00 seconds long" in model.seen[0][1] and "a person sits, then stands." in model.seen[0][1]


def sports(more=""):
    row = {"clip": "a.mp4", "question": "Who?", "options": list("wxyz"), "sport": "judo"}
    save_json_lines(
        Path("data/sports/questions.jsonl"), [row | {"id": n, "match": n // 2, "answer": "ABAA"[n]} for n in range(4)]
    )
    code = manual.save("benchmarks/sports.py")
    Path("benchmarks/sports.py").write_text(code.replace("\n\nBENCHMARK", f"{more}\n\nBENCHMARK"))


def test_the_class_with_integer_ids_and_its_runs_without_the_file():
    sports()
    asked = analysis.evaluate("sports", "baseline:A", n_boot=20)
    replies = pd.DataFrame({"id": [3, 2, 1, 0], "response": list("BBBA")})
    assert headline(asked, "accuracy") == 75
    assert headline(analysis.evaluate("sports", "mine", predictions=replies), "accuracy") == 50
    assert {item["item_id"] for item in read_json_lines(asked.run.folder / "items.jsonl")} == set("0123")
    Path("benchmarks/sports.py").unlink()
    assert analysis.evaluate("sports", "mine").breakdown("sport")["estimate"].item() == 50
    assert analysis.compare("all", n_boot=20).pairs["difference"].abs().tolist() == [25]


def test_a_class_reads_a_csv_file():
    manual.save("benchmarks/sports.py")
    code = Path("benchmarks/sports.py").read_text().replace(".jsonl", ".csv")
    Path("benchmarks/sports.py").write_text(code.replace('row["options"]', 'row["options"].split()'))
    Path("data/sports").mkdir()
    Path("data/sports/questions.csv").write_text("ID;Match;Clip;Question;Options;Answer;Sport\n7;1;a;?;w x y z;B;judo")
    assert analysis.load("sports").items[["item_id", "gold"]].to_numpy().tolist() == [["7", "B"]]


def test_a_classs_own_grading_is_never_replaced_by_ours():
    sports("\n    def grade(self, item, response):\n        return {'answer': response, 'score': 1.0}\n")
    run = analysis.evaluate("sports", "baseline:A", n_boot=20).run.name
    assert analysis.compare("sports", n_boot=20).metrics["estimate"].tolist() == [100, 100]
    Path("benchmarks/sports.py").write_text("\n1 / 0")
    with pytest.raises(analysis.InputError, match=r"sports.py, line 2: ZeroDivisionError"):
        analysis.load("sports")
    with pytest.raises(analysis.InputError, match="benchmarks/sports.py"):
        analysis.evaluate("sports", run)


@pytest.mark.slow
def test_a_workspace_class_reaches_workers_that_cannot_import_it():
    from distributed import LocalCluster

    sports()
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
        scored = analysis.evaluate("sports", "baseline:A", scheduler=cluster.scheduler_address, n_boot=20)
    assert headline(scored, "accuracy") == 75
