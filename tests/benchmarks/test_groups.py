"""Which items fall into one cluster or one group, in new runs and in those stored before."""

import json
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from tests.support import read_json_lines, releases


@pytest.mark.slow
def test_grounding_clips_of_one_workout_are_one_cluster():
    folder = releases.fitaqa("own", pairs=4, grounding=6)
    [grounding], [choices] = (folder.glob(f"data/{name}/*.parquet") for name in ("temporal*", "multiple*"))
    names = ["0001_00.mp4", "0001_01.mp4", "0001_12.mp4", "a_b_03.mp4", "a_b_04.mp4", "0001_00.mp4"]
    sources = ["QEVD-FIT-COACH"] * 5 + ["QEVD-FIT-COACH-Benchmark"]
    pd.read_parquet(grounding).assign(video_name=names, dataset=sources).to_parquet(grounding)
    pd.read_parquet(choices).assign(video_name=[f"v_{n // 2:02d}.mp4" for n in range(8)]).to_parquet(choices)
    file = releases.predictions("p.jsonl", analysis.load("fitaqa", data=folder))
    new = analysis.evaluate("fitaqa", "m", data=folder, predictions=file, n_boot=50)

    path = new.run.folder / "items.jsonl"
    save_json_lines(path, [item | {"cluster": item["video"]} for item in read_json_lines(path)])
    old = analysis.evaluate("fitaqa", "m", n_boot=50)
    for table in (new.breakdown(), old.breakdown(), analysis.compare("fitaqa", n_boot=50).metrics):
        clusters = table.groupby("task")["n_clusters"].max()
        assert (clusters["temporal_grounding"], clusters["perception"]) == (3, 4)


def test_an_activity_is_one_group_however_it_is_spelt():
    path = releases.exact("own", size=7) / "data/metadata.jsonl"
    spellings = ["ｂasketball.", " Basketball ", "BASKETBALL\u00a0", "Tennis", " tennis", "Tennis", "bike_repair"]
    records = read_json_lines(path)
    save_json_lines(path, [record | {"domain": name} for record, name in zip(records, spellings, strict=True)])
    scored = analysis.evaluate("exact", data="own", n_boot=50)
    expected = {"Sports": 3, "Tennis": 3, "Bike Repair": 1}
    assert scored.breakdown("domain").set_index("group")["n"].to_dict() == expected
    assert scored.items["activity"].value_counts()["basketball"] == 3

    path = scored.run.folder / "items.jsonl"
    first, *rest = read_json_lines(path)
    save_json_lines(path, [first | {"domain": " Basketball ", "activity": " basketball "}, *rest])
    old = analysis.evaluate("exact", scored.run.name, n_boot=50).items
    assert old["domain"].value_counts().to_dict() == expected and old["activity"].nunique() == 3


def test_a_kind_of_feedback_is_never_guessed():
    path = releases.exact("own", size=1) / "data/metadata.jsonl"
    [record] = read_json_lines(path)
    Path(path).write_text(json.dumps(record | {"is_ge": " Yes"}))
    assert analysis.load("exact", data="own").items["feedback"].item() == "GE"
    Path(path).write_text(json.dumps(record | {"is_ge": "good"}))
    with pytest.raises(analysis.InputError, match="is_ge is 'good'"):
        analysis.load("exact", data="own")
