"""A model's tags and people's correction of them, the roles of wrong options, and an audit's faults."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import analysis
from analysis import InputError, diagnostics
from tests.support import Recorder, clips, papermill, simulation
from tests.support.outputs import notes
from tests.support.servers import media_of, prompt_of

REVIEW = Path("reviews/quiz.csv")
CATEGORIES = {"blur": "the clip is blurred", "hands": "the hands are mixed up"}


def questions(n, **more):
    return pd.DataFrame({"id": range(n), "question": "Which?", "A": "up", "B": "down", "C": "on", "answer": "A"} | more)


def stored(benchmark, name, replies):
    rows = pd.DataFrame({"id": range(len(replies)), "response": replies})
    return analysis.evaluate(benchmark, name, predictions=rows, n_boot=20)


@pytest.fixture
def tagged(server):
    """Of 40 wrong answers with a reply, the tagger calls the first 30 blur. One more has no reply."""
    questions(50).to_csv("quiz.csv", index=False)
    stored("quiz.csv", "m", [f"{'Think. ' * 300}Case {n}. {'So. ' * 300}Answer: B" for n in range(40)] + ["A"] * 9)
    server.script = lambda request: json.dumps(
        {"category": "Blur" if int(prompt_of(request).partition("Case ")[2][:2].strip(".")) < 30 else "hands"}
    )
    given = {"tagger": "openai:t", "tagger_base_url": server.url, "categories": CATEGORIES, "n_boot": 200}
    return lambda **more: analysis.analyse_errors("quiz.csv", **given | more)


@pytest.mark.slow
def test_a_tagger_is_priced_asked_once_and_said_to_be_unchecked(tagged, server):
    assert tagged(dry_run=True).requests == 40 and not server.requests and not REVIEW.exists()
    errors = tagged()
    assert errors.taxonomy[["category", "n", "estimate"]].to_numpy().tolist() == [["blur", 40, 75], ["hands", 40, 25]]
    assert "model-labelled" in errors.taxonomy["caveat"][0] and errors.tags.empty and errors.agreement.empty
    assert notes(errors, "untagged") == [((), {"n": 1, "of": 41})]
    assert all(text in prompt_of(server.requests[0]) for text in ("Which?", "up", "the hands are mixed up"))

    tagged()
    assert len(server.requests) == 40 and tagged(dry_run=True).requests == 0
    assert pd.read_csv(REVIEW)["by"].tolist() == ["model:t"] * 40
    server.script = lambda request: "other"
    assert tagged(categories=["dark"]).taxonomy["category"].tolist() == ["other"] and len(pd.read_csv(REVIEW)) == 40


def test_peoples_tags_correct_the_taggers(tagged):
    tagged()
    with REVIEW.open("a") as file:  # Of eight, the tagger calls six blur, and people four.
        file.writelines(f"{n},m,,{'blur' if n < 4 else 'hands'},,,ann\n" for n in (0, 1, 2, 3, 4, 5, 30, 31))
    errors = analysis.analyse_errors("quiz.csv", n_boot=200)
    blur = errors.taxonomy.set_index("category").loc["blur"]
    assert blur[["n", "estimate", "tagger_share"]].tolist() == pytest.approx([8, 100 * (30 / 40 - 2 / 8), 75])
    assert errors.taxonomy["estimate"].sum() == pytest.approx(100)
    assert blur["ci_low"] < 25 and blur["ci_high"] > 75 and not errors.caveat.count("model-labelled")
    assert errors.confusions.to_numpy().tolist() == [[4, 0], [2, 2]]
    assert errors.tagger_agreement[["n", "percent_the_same", "kappa"]].to_numpy().tolist() == [[8, 75, 0.5]]


@pytest.mark.slow
def test_tags_on_too_few_videos_correct_nothing_and_a_taggers_go_with_their_reply(tagged):
    tagged()
    with REVIEW.open("a") as file:
        file.write("0,m,,hands,,,ann\n")
    errors = analysis.analyse_errors("quiz.csv", n_boot=20)
    assert errors.taxonomy["estimate"].tolist() == [75, 25] and "model-labelled" in errors.caveat

    kept = [errors.runs["m"].run.replies()[str(n), 0]["response"] for n in range(20, 49)]
    rows = pd.DataFrame({"id": range(49), "response": ["C"] * 20 + kept})
    analysis.evaluate("quiz.csv", "m", predictions=rows, replace=True, n_boot=20)
    errors = analysis.analyse_errors("quiz.csv", n_boot=20)
    assert errors.taxonomy["estimate"].tolist() == [50, 50] and notes(errors, "tags_on_replaced") == [((), {"n": 1})]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ranks", "n", "which"),
    [
        ([*range(1, 41), 90, 120, 199], 40, "the random sample"),  # Three caught the eye.
        ([*range(1, 9), *range(10, 41)], 39, "the random sample"),  # One was skipped.
        ([*range(1, 25), *range(30, 201, 3), *range(31, 201, 3)], 138, "chosen otherwise"),  # A large one of their own.
        ([1, 2, *range(50, 200, 5)], 32, "chosen otherwise"),
    ],
)
def test_tags_beside_the_random_sample_stay_out_of_its_shares(ranks, n, which):
    benchmark = analysis.from_table(questions(200), "Quiz")
    stored(benchmark, "m", ["B"] * 200)
    ids = analysis.analyse_errors(benchmark, n_boot=20).items.set_index("sample_rank")["item_id"]
    REVIEW.parent.mkdir()
    tags = pd.DataFrame({"item_id": ids[ranks], "category": np.where(np.array(ranks) > 40, "late", "early")})
    tags.to_csv("reviews/Quiz.csv", index=False)
    errors = analysis.analyse_errors(benchmark, n_boot=20)
    assert errors.taxonomy["n"][0] == n and errors.coverage["which"][0] == which and len(errors.tags) == len(ranks)
    assert ("late" in set(errors.taxonomy["category"])) == (which == "chosen otherwise")


@pytest.mark.slow
def test_a_failing_tagger_ends_with_an_error_and_resumes(tagged, server):
    good = server.script
    server.script = lambda request: "A category of my own" if "Case 7." in prompt_of(request) else good(request)
    with pytest.raises(InputError, match="failed on 1 of 40"):
        tagged()
    server.script = good
    assert len(tagged().model_tags) == 40 and len(server.requests) == 41


def test_with_no_categories_some_are_proposed_and_the_edited_file_is_used(tagged, server):
    good = server.script
    server.script = lambda request: json.dumps(
        {"categories": [{"name": n, "meaning": m} for n, m in CATEGORIES.items()]}
    )
    assert tagged(categories=None).taxonomy.empty and len(server.requests) == 1
    file = Path("reviews/quiz-categories.csv")
    file.write_text(file.read_text() + "dark,no light\n")
    server.script = good
    assert tagged(categories=None).categories == CATEGORIES | {"dark": "no light"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "\ufeffCategory;Description\r\nblur;the clip is blurred\r\n\r\nhands ;the hands are mixed up\r\n"),
        ("c.csv", "```csv\ncategory,meaning\nblur,the clip is blurred\nhands,the hands are mixed up\n```\n"),
        ("c.json", json.dumps(CATEGORIES)),
        ("c.yml", "# Ours\nblur: the clip is blurred\nhands: 'the hands are mixed up'\n"),
        ("c.txt", "- blur: the clip is blurred\n\n- hands: the hands are mixed up"),
    ],
)
def test_a_file_of_categories_as_people_save_it(tagged, name, text):
    Path(name).write_bytes(text.encode())
    assert tagged(tagger=None, tagger_base_url=None, categories=name).categories == CATEGORIES


def test_the_tagger_sees_frames_only_if_asked(server):
    clips.write(Path("clip.mp4"))
    benchmark = analysis.from_table(questions(1, video="clip.mp4"), "quiz")
    analysis.evaluate(benchmark, Recorder("B"), frames=1)
    server.script = lambda request: "blur"
    for frames in (0, 3, 3):
        analysis.analyse_errors(
            benchmark, tagger="openai:t", tagger_base_url=server.url, categories=["blur"], frames=frames
        )
    assert isinstance(server.requests[0]["messages"][-1]["content"], str)
    assert len(server.requests) >= 2 and len(media_of(server.requests[1])) == 3


@pytest.mark.slow
def test_corrected_shares_cover_the_truth_and_a_good_tagger_narrows_them():
    assert simulation.tagger_rates(60, 1 / 3)[0].mean() >= 91
    _, width, alone = simulation.tagger_rates(10, 0.05)
    assert width < 0.85 * alone


@pytest.mark.slow
def test_one_command_gives_the_taxonomy_of_real_replies(shared, server):
    table = pd.read_json(shared / "vlm4d/real_mc.json").drop(columns="video")
    table.to_json("vlm4d.jsonl", orient="records", lines=True)
    replies = pd.read_parquet(shared / "vlm4d/replies.parquet").query("model == 'gpt-4o_32frame'")
    scored = analysis.evaluate("vlm4d.jsonl", "gpt", predictions=replies[["id", "response"]], n_boot=20)
    Path("categories.csv").write_text("category,meaning\nleft,a turn to the left\nrest,any other error\n")
    server.script = lambda request: (
        "left" if "left" in json.loads(prompt_of(request).split("\n")[-3])["model_reply"] else "rest"
    )
    given = {"tagger": "openai:t", "tagger_base_url": server.url, "categories": "categories.csv"}
    done = papermill("errors", benchmark="vlm4d.jsonl", n_boot=50, **given)
    assert done.returncode == 0, done.stderr[-2000:]
    folder, wrong = Path("reports/vlm4d/errors"), scored.items.query("score == 0")["response"]
    shares = pd.read_csv(folder / "taxonomy.csv").set_index("category")["estimate"]
    assert shares["left"] == pytest.approx(100 * wrong.str.contains("left").mean())
    assert (folder / "figures/taxonomy.pdf").exists() and "model-labelled" in (
        folder / "tables/taxonomy.tex"
    ).read_text()


@pytest.mark.slow
def test_actionlens_roles_are_those_of_the_paper(real_runs):
    roles = analysis.analyse_errors("actionlens", "gpt,qwen", n_boot=20).roles.set_index(["model", "role"])
    names = ["reversal", "same start", "same end", "scene alternative", "co-action swap", "role swap"]
    # Of those that keep the end, 4 and 3 start with "listening to someone" or "talking to someone".
    assert roles.loc["gpt", "count"][names].tolist() == [30, 29, 17 + 4, 50, 16, 9]
    assert roles.loc["qwen", "count"][names].tolist() == [30, 20, 15 + 3, 32, 24, 3]
    assert roles.loc[("gpt", "reversal"), ["estimate", "chance"]].tolist() == pytest.approx([37.5, 100 / 3])
    assert (real_runs["gpt"].items["picked_role"] == "role swap").sum() == 9


@pytest.mark.parametrize("cell", ["|trap|filler", '["", "trap", "filler"]', '{"C": "filler", "B": "trap"}'])
def test_a_tables_roles_follow_the_options_in_any_order(cell):
    benchmark = analysis.from_table(questions(5, kinds=[cell] * 4 + [""]), "quiz", roles="kinds")
    shown = pd.DataFrame({"id": range(5), "response": list("AABCA"), "options": [["down", "on", "up"]] * 5})
    scored = analysis.evaluate(benchmark, "m", predictions=shown, n_boot=20)
    assert scored.items["picked_role"].fillna("").tolist() == ["trap", "trap", "filler", "correct", ""]
    roles = analysis.analyse_errors("quiz", n_boot=20).roles
    assert roles[["role", "count", "n", "chance"]].to_numpy().tolist() == [["filler", 1, 3, 50], ["trap", 2, 3, 50]]
    with pytest.raises(InputError, match="2 roles for 3 options"):
        analysis.from_table(questions(5, option_roles="trap|filler"))


@pytest.mark.slow
@pytest.mark.parametrize(("golds", "bias"), [([0.7, 0.2, 0.1], 0), ([1 / 3] * 3, 0.3)])
def test_only_the_excess_picks_are_tied_to_a_position(golds, bias):
    rng = np.random.default_rng(0)
    gold = rng.choice(3, 1500, p=golds)
    own = np.where(rng.random(1500) < 0.5, gold, (gold + rng.integers(1, 3, 1500)) % 3)
    is_forced = rng.random(1500) < bias
    answers = np.where(is_forced, 1, own)
    benchmark = analysis.from_table(questions(1500, answer=np.array(list("ABC"))[gold]), "quiz")
    stored(benchmark, "m", np.array(list("ABC"))[answers])
    tied = analysis.analyse_errors(benchmark, n_boot=200).general_kinds.set_index("kind").loc["tied_to_a_position"]
    truth = 100 * is_forced[answers != gold].mean()
    assert tied["estimate"] == pytest.approx(truth, abs=4) and tied["ci_low"] <= truth <= tied["ci_high"]


@pytest.mark.slow
def test_the_search_for_slices_stays_small():
    rng = np.random.default_rng(0)
    facets = {f"f{n}": rng.choice(list("abcdefghijkl"), 6700) for n in range(20)}
    benchmark = analysis.from_table(questions(6700, **facets), "quiz")
    stored(benchmark, "m", np.where(rng.random(6700) < 0.3 + 0.3 * (facets["f7"] == "c"), "B", "A"))
    errors = analysis.analyse_errors(benchmark, n_boot=200)
    tracemalloc.start()
    worst, peak = errors.slices["slice"][0], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert worst == "f7 = c" and peak < 400e6


@pytest.mark.slow
def test_the_one_model_that_erred_is_named_and_shown_with_only_the_reviewers_tags():
    benchmark = analysis.from_table(questions(4), "quiz")
    for name in "abcde":
        stored(benchmark, f"model-{name}", ["B" if name == "e" else "A"] * 4)
    REVIEW.parent.mkdir()
    REVIEW.write_text("item_id,model,category,by\n0,model-e,blurred,ann\n")
    for reviewer in ("ann", "bob"):
        errors = analysis.analyse_errors(benchmark, reviewer=reviewer, n_boot=20)
        texts = " ".join(text.get_text() for text in diagnostics.examples(errors, ["0"])[""].findobj(Text))
        assert "✗ model-e" in texts and ("blurred" in texts) == (reviewer == "ann")
    report = analysis.open_report(errors)
    report.add(errors.taxonomy, "taxonomy")
    report.finish()
    assert "model-e" in (report.folder / "tables/taxonomy.tex").read_text()


def test_an_audit_finds_each_fault_and_rates_the_difficulty():
    clips.write(Path("a.mp4"))  # 4 s.
    clips.write(Path("b.mp4"), 50)
    shutil.copy("a.mp4", "copy.mp4")
    rows = [("Which?", "A", "a", None), ("Which?", "B", "copy", None), ("Why is it up?", "A", "b", None)]
    rows += [("Up or down?", "A", "b", 2), ("When?", "A", "b", 9), ("When?", "A", "absent", 9)]
    asked, answers, videos, ends = zip(*rows, strict=True)
    table = questions(6, question=asked, answer=answers, video=[f"{name}.mp4" for name in videos], end=ends)
    benchmark = analysis.from_table(table, "quiz")
    stored(benchmark, "a", list("AAAAAA"))
    stored(benchmark, "b", list("ACCAA"))
    audited = analysis.audit(benchmark, n_boot=20)
    assert [np.flatnonzero(column.fillna(False)).tolist() for _, column in audited.faults.iloc[:, 2:].items()] == [
        *([], [0, 1], [0, 1], [2], [4])
    ]
    assert audited.faults.iloc[5, -1] is pd.NA
    assert audited.items[["difficulty", "n_runs"]].to_numpy().tolist() == [
        [0, 2],
        [100, 2],
        [50, 2],
        [0, 2],
        [0, 2],
        [0, 1],
    ]


@pytest.mark.slow
def test_a_benchmark_with_no_options_is_audited_for_its_spans():
    rows = {"id": range(3), "question": list("abc"), "answer": ["1-2", "8-12", "0-10"], "duration": 10}
    pd.DataFrame(rows).to_csv("spans.csv", index=False)
    done = papermill("audit", benchmark="spans.csv", n_boot=20)
    assert done.returncode == 0, done.stderr[-2000:]
    assert pd.read_csv("reports/spans/audit/tables/duplicate-items.csv")["item_id"].tolist() == [1]
