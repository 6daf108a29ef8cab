"""The viewer's Python side, driven by the messages that the browser sends. test_browser.py has the real thing."""

import io
import queue
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import analysis
from analysis import InputError
from tests.support import Recorder, clips, releases

REVIEW = Path("reviews/actionlens.csv")
_turns = count()


@pytest.fixture
def runs():
    data = analysis.load("actionlens", data=releases.actionlens("release", 0.02))
    files = {name: releases.predictions(f"{name}.jsonl", data, 0.5, seed) for seed, name in enumerate("ab")}
    return [analysis.evaluate("actionlens", name, data="release", predictions=file) for name, file in files.items()]


def press(viewer, action, **more):
    viewer._handle_custom_msg({"action": action, "turn": str(next(_turns)), **more}, [])
    return viewer.page


def listed(viewer, **filters):
    page = press(viewer, "filter", filters={"model": "a"} | filters)
    pages = [press(viewer, "go", to=place) for place in range(0, page["count"], 25)]
    press(viewer, "go", to=0)
    return [entry["id"] for page in pages for entry in page["list"]]


def test_filters_and_patterns(runs):
    a, b = (one.items for one in runs)
    viewer = analysis.browse(runs[0].assign(is_early=a.index < 7), runs[1])
    assert listed(viewer, pattern="only", other="b") == a.item_id[(a.score == 0) & (b.score == 1)].tolist()
    assert listed(viewer, pattern="all") == a.item_id[(a.score == 0) & (b.score == 0)].tolist()
    unparsed = a.item_id[(a.status == "unparsed") & (a.diagnostic == "D2")].tolist()
    assert listed(viewer, status="unparsed", facets={"diagnostic": "D2"}) == unparsed != []
    assert listed(viewer, text="UNSURE") == a.item_id[(a.response == "Unsure.") | (b.response == "Unsure.")].tolist()
    assert listed(viewer, facets={"is_early": "True"}) == a.item_id[:7].tolist()
    assert listed(viewer, text="(") == [] and press(viewer, "exclude")["is_fault"] and not REVIEW.exists()


def test_the_sample_is_of_wrong_answers_and_follows_the_seed_and_not_the_work(runs):
    viewer = analysis.browse(runs[0])
    sample = listed(viewer, sample=10)
    assert len(sample) == 10 and set(sample) < set(runs[0].where(score=0).items.item_id)
    assert (
        listed(analysis.browse(runs[0]), sample=20)[:10]
        == sample
        != listed(analysis.browse(runs[0], seed=1), sample=10)
    )
    press(viewer, "category", text="blur")
    assert listed(viewer, sample=10, state="open") == sample[1:]


def test_what_is_saved_counts_and_can_be_taken_back(runs):
    viewer, right = analysis.browse(*runs, by="ann"), runs[0].items["score"].sum()
    first, second = listed(viewer, pattern="wrong")[:2]
    assert press(viewer, "answer", text="Z")["is_fault"] and not REVIEW.exists()
    gold = runs[0].items.set_index("item_id")["gold"][first]
    assert press(viewer, "answer", text=gold)["card"]["replies"][0]["verdict"] == "right"
    press(viewer, "step", by=1)
    press(viewer, "exclude")
    again = analysis.evaluate("actionlens", "a")
    assert again.items["score"].sum() == right + 1 and again.reviewed.excluded == {second}
    assert analysis.evaluate("actionlens", "b").reviewed.corrected == set()

    viewer = analysis.browse(again, by="bob")
    assert listed(viewer, state="excluded") == [second] and not press(viewer, "exclude")["card"]["is_excluded"]
    assert listed(viewer, state="corrected") == [first]
    assert press(viewer, "answer", text="")["card"]["replies"][0]["verdict"] == "wrong"
    assert REVIEW.read_text().count("\n") == 1


def test_a_spreadsheets_edits_and_another_persons_tags_are_kept(runs):
    viewer = analysis.browse(runs[0], by="ann")
    first, second = listed(viewer)[:2]
    REVIEW.parent.mkdir()
    held = f'\ufeffOur review\r\nLight;Item ID;Model;Category;By\r\n;{first};a;blur;bob\r\n"dim; 0,5";{second};;;\r\n'
    REVIEW.write_bytes(held.encode())
    assert press(viewer, "category", text="Blur ")["card"]["others"] == ["bob: blur"]
    assert press(viewer, "note", text="=1+1")["card"]["note"] == "=1+1"
    assert REVIEW.read_bytes().decode().split("\r\n") == [
        "\ufeffOur review",
        "Light;Item ID;Model;Category;By;synthetic;note",
        f";{first};a;blur;bob;;",
        f'"dim; 0,5";{second};;;;;',
        f";{first};a;blur;ann;yes;'=1+1",
        "",
    ]

    REVIEW.write_text(broken := 'item_id,note\nx,"open')
    assert "a quote opens a cell" in press(viewer, "category", text="hands")["message"] and REVIEW.read_text() == broken


def test_what_is_no_run_of_one_benchmark_is_refused(runs):
    for given, message in {(): "needs a run", ("a",): "takes scored runs", (0, 0): "stands twice"}.items():
        with pytest.raises(InputError, match=message):
            analysis.browse(*(runs[0] if one == 0 else one for one in given))


def test_only_the_part_of_a_video_that_a_question_is_about_is_sent_and_only_on_request():
    clips.write(Path("long.mp4"))  # 100 numbered frames, 25 a second.
    table = pd.DataFrame(
        [{"id": "q", "question": "When?", "video": "long.mp4", "start": 1, "end": 3, "answer": [[1, 2]]}]
    )
    model = Recorder("[[0, 2]]")
    scored = analysis.evaluate(analysis.from_table(table, name="parts", task="temporal_grounding"), model, frames=3)
    viewer, sent = analysis.browse(scored), queue.Queue()
    viewer.send = lambda message, buffers=(): sent.put(buffers)
    assert press(viewer, "step", by=0)["card"]["tracks"][1]["spans"] == [(0, 2, "", "")] and sent.empty()

    press(viewer, "media", key="", item_id="q", model="recorder", convert=False)
    Path("sent.webm").write_bytes(sent.get(timeout=60)[0])
    assert sorted(set(clips.indices_in("sent.webm"))) == list(range(25, 75))
    frames = [Image.open(io.BytesIO(data)) for data in sent.get(timeout=60)]
    assert list(map(clips.index_of, frames)) == list(map(clips.index_of, model.seen[0][0])) == [25, 49, 74]
