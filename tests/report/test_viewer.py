"""The viewer's Python side, driven by the messages that the browser sends. test_browser.py has the real thing."""

import io
import json
import queue
import shutil
import subprocess
from itertools import count
from pathlib import Path

import av
import pandas as pd
import pytest
from PIL import Image

import analysis
from analysis import InputError
from tests.support import ROOT, Recorder, clips, releases
from tests.support.outputs import without_stamp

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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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
    assert listed(viewer, state="excluded") == [second]
    assert not press(viewer, "exclude", is_excluded=False)["card"]["is_excluded"]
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
    assert without_stamp(REVIEW.read_bytes().decode(), ";").split("\r\n") == [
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


def tags_in_file():
    return pd.read_csv(REVIEW, keep_default_na=False)[["category", "note", "by"]].to_numpy().tolist()


@pytest.mark.slow
def test_an_older_copy_loses_no_later_change_and_a_deletion_from_a_fresh_one_stays(runs):
    viewer = analysis.browse(runs[0], by="ann")
    listed(viewer, pattern="wrong")
    press(viewer, "category", text="blur")
    older = REVIEW.read_text()
    for action, text in [("category", "dark"), ("step", ""), ("category", "hands"), ("note", "a"), ("note", "ab")]:
        press(viewer, action, text=text, by=1)
    for _ in range(2):  # The spreadsheet is still open, and is saved again.
        REVIEW.write_text(older + "D9/other,,,,,typed there,bob,,\n")
        errors = analysis.analyse_errors("actionlens", "a", n_boot=20)
        assert sorted(errors.tags["category"]) == ["dark", "hands"]
        press(viewer, "step", by=0)
        assert tags_in_file() == [["dark", "", "ann"], ["", "typed there", "bob"], ["hands", "ab", "ann"]]

    pd.read_csv(REVIEW).head(2).to_csv(REVIEW, index=False)
    assert press(viewer, "step", by=0)["card"]["category"] == "" and len(tags_in_file()) == 2


@pytest.mark.slow
def test_keys_places_progress_and_permissions_stay(runs):
    viewer = analysis.browse(*runs, by="ann")
    sample = listed(viewer, sample=8)
    for category in ("zoom", "blur"):
        press(viewer, "category", text=category)
        press(viewer, "step", by=1)
    REVIEW.chmod(0o664)
    pd.read_csv(REVIEW).sort_values("category").to_csv(REVIEW, index=False)
    for model in "ba":
        page = press(viewer, "filter", filters={"model": model, "sample": 8})
    assert page["card"]["id"] == sample[2] and page["reviewed"] == 2

    second = analysis.browse(*runs, by="bob")
    listed(second, sample=8)
    assert second.page["categories"] == ["zoom", "blur"] and second.page["reviewed"] == 0
    assert press(second, "numbered", number=1)["card"]["category"] == "zoom" and REVIEW.stat().st_mode & 0o777 == 0o664


def test_a_models_tag_shows_only_after_the_persons(runs):
    first = runs[0].items["item_id"][0]
    REVIEW.parent.mkdir()
    REVIEW.write_text(f"item_id,model,category,note,by\n{first},a,blur,its reason,model:m\n")
    viewer = analysis.browse(runs[0], by="ann")
    assert "blur" not in str(viewer.page["card"]) and first in listed(viewer, state="open")
    assert press(viewer, "category", text="dark")["card"]["of_models"] == ["model:m: blur. its reason"]


def test_a_reading_is_stored_in_a_form_that_no_spreadsheet_changes_and_a_late_span_is_marked():
    clips.write(Path("clip.mp4"))  # 4 s.
    table = pd.DataFrame([{"id": "q", "question": "When?", "video": "clip.mp4", "answer": [[1, 3]]}])
    viewer = analysis.browse(analysis.evaluate(analysis.from_table(table, "spans"), Recorder("[[1, 30]]"), frames=1))
    assert "30 s" in viewer.page["card"]["replies"][0]["remarks"][0]
    assert press(viewer, "answer", text="1-3")["card"]["replies"][0]["verdict"] == "right"
    assert pd.read_csv("reviews/spans.csv")["answer"].item() == "[[1.0, 3.0]]"


@pytest.mark.slow
def test_a_corrected_episode_gets_the_score_that_evaluate_gives():
    scored = analysis.evaluate("egoactionbench", data="demo", limit=1, n_boot=20)
    viewer, item = analysis.browse(scored), scored.items.iloc[0]
    shown = press(viewer, "answer", text=json.dumps(releases.by_hand(item["gold"][:-1])))["card"]["replies"][0]
    again = analysis.evaluate("egoactionbench", scored.run.name, n_boot=20).items["score"].iloc[0]
    assert shown["score"] == pytest.approx(again) != item["score"]


@pytest.mark.needs("ffmpeg")
def test_a_clip_whose_times_start_late_is_sent_in_step_with_its_frames():
    clips.write(Path("early.mp4"))
    subprocess.run(["ffmpeg", "-v", "error", "-i", "early.mp4", "-c", "copy", "-output_ts_offset", "5", "late.mp4"])
    table = pd.DataFrame([{"id": "q", "question": "When?", "video": "late.mp4", "answer": [[1, 3]]}])
    viewer = analysis.browse(analysis.evaluate(analysis.from_table(table, "late"), Recorder("[]"), frames=1))
    sent = queue.Queue()
    viewer.send = lambda message, buffers=(): sent.put(buffers)
    press(viewer, "media", key="", item_id="q", model="recorder", convert=False)
    with av.open(io.BytesIO(sent.get(timeout=60)[0])) as container:
        at = {clips.index_of(frame.to_image()): frame.time for frame in container.decode(video=0)}
    assert (at[0], at[50]) == pytest.approx((0, 2), abs=0.01)


@pytest.mark.slow
def test_a_review_file_of_the_first_format_opens_whole_and_stays_whole():
    """The file is as that format's viewer wrote it, and is never regenerated."""
    shutil.copytree(ROOT / "tests/fixtures/format-1", "runs")
    Path("reviews").mkdir()
    path = Path(shutil.copy(ROOT / "tests/fixtures/review-1.csv", "reviews/fitaqa.csv"))
    before = pd.read_csv(path)
    for _ in range(2):
        scored = analysis.evaluate("fitaqa", "recorder-5349fbd8", n_boot=20)
        answers = scored.items.set_index("item_id")["answer"]
        assert answers["judgement_000001"] == "B" and answers["grounding_000001"] == [[1, 3]]
        assert len(answers) == 8 and "perception_000044" not in answers
        shares = analysis.analyse_errors("fitaqa", n_boot=20).taxonomy.set_index("category")["estimate"]
        assert shares.to_dict() == {"no answer": 75, "hedges": 25}
        viewer = analysis.browse(scored, by="ann")
        assert press(viewer, "go", to=3)["card"]["note"] == '=says "unsure", café'
        press(viewer, "go", to=0)
        press(viewer, "note", text="a later note")
    after = pd.read_csv(path)
    assert after["note"].iloc[-1] == "a later note" and after.iloc[:-1][before.columns].equals(before)
