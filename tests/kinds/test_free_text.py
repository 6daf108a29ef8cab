"""Free text as answers: word overlap, the judge, and people's verdicts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu

import analysis
from analysis.kinds import overlap
from tests.support.servers import failure, prompt_of


def questions(references, name="feedback", **columns):
    table = pd.DataFrame({"id": range(len(references)), "question": "What is wrong?", "answer": references, **columns})
    return analysis.from_table(table, name, task="free_text")


def imported(benchmark, replies, name="m", correct=None, **parameters):
    predictions = pd.DataFrame({"id": range(len(replies)), "response": replies})
    predictions = predictions if correct is None else predictions.assign(correct=correct)
    return analysis.evaluate(benchmark, name, predictions=predictions, **{"n_boot": 200} | parameters)


def scores(scored, column="estimate"):
    return scored.breakdown().set_index("metric")[column].to_dict()


def review(verdicts, **columns):
    Path("reviews").mkdir(exist_ok=True)
    rows = pd.DataFrame({"item_id": list(verdicts), "verdict": list(verdicts.values()), "model": "m"} | columns)
    rows.to_csv("reviews/feedback.csv", index=False)


def notes(scored):
    return {note.type: note.values for note in scored.notes}


def test_word_overlap_takes_the_best_reference_and_bleu_is_of_the_corpus():
    references = [["The knees cave in too far", "valgus"], ["his back is very round at the top", "a b"], ["heels", "x"]]
    replies = ["Valgus!", "his back is very round now", ""]
    found = scores(imported(questions(references), replies))
    precision, recall = 5 / 6, 5 / 8
    assert list(found) == ["exact_match", "token_f1", "rouge_l", "bleu", "cider"]
    assert found["exact_match"] == pytest.approx(100 / 3)
    assert found["token_f1"] == pytest.approx(100 * (1 + 2 * 5 / (6 + 7)) / 3)
    assert found["rouge_l"] == pytest.approx(100 * (1 + 2.44 * precision * recall / (recall + 1.44 * precision)) / 3)
    bleu = sacrebleu.corpus_bleu(["valgus", *replies[1:]], list(zip(*references, strict=True)), smooth_method="none")
    assert found["bleu"] == pytest.approx(bleu.score) and 0 < bleu.score < 100


@pytest.mark.slow
def test_a_judge_is_asked_once_and_again_only_where_it_failed(server):
    def judge(request):
        if "broken" in prompt_of(request):
            return failure(400)
        is_right = "spine" in prompt_of(request)
        return json.dumps({"reason": "Because.", "verdict": "yes" if is_right else "no", "score": 4 if is_right else 1})

    server.script, benchmark = judge, questions(["round back"] * 40)
    replies = [f"spine {n}" for n in range(19)] + [f"heels {n}" for n in range(18)] + ["heels 0", "", "broken"]
    given = {"judge": "openai:j", "judge_base_url": server.url, "retries": 0, "missing": "skip"}
    scored = imported(benchmark, replies, **given)
    assert scores(scored)["accuracy"] == pytest.approx(100 * 19 / 39) and notes(scored)["unjudged_replies"] == {"n": 1}
    assert scores(scored)["judge_score"] == pytest.approx((19 * 4 + 19) / 39)
    assert scores(scored, "if_right")["accuracy"] == pytest.approx(100 * 20 / 39)
    assert scored.items["judge_reason"].iloc[0] == "Because." and scored.items["score"].iloc[0] == 1

    server.script, server.requests = lambda request: "Yes, it is.", []
    assert scores(analysis.evaluate(benchmark, "m", n_boot=20, **given))["accuracy"] == 50 and len(server.requests) == 1

    Path("judge.txt").write_text("Is {reply} one of {references}?")
    own = analysis.evaluate(benchmark, "m", n_boot=20, judge_prompt="judge.txt", **given)
    assert 'Is "spine 0" one of ["round back"]?' in map(prompt_of, server.requests)
    assert scores(own)["accuracy"] == pytest.approx(97.5) and "judge_score" not in scores(own)


@pytest.mark.slow
def test_people_correct_the_judge_on_the_judged_replies_alone():
    benchmark, replies = questions(["right"] * 100), ["some words"] * 80 + [""] * 20
    verdicts = (
        dict.fromkeys(range(10), "yes") | dict.fromkeys(range(40, 44), "yes") | dict.fromkeys(range(44, 50), "no")
    )
    review(verdicts | {50: "yes"}, by=["ann"] * 20 + ["model:x"])
    scored = imported(benchmark, replies, correct=[True] * 40 + [False] * 60, judge="logged")
    assert scores(scored)["accuracy"] == 40 and scores(scored, "n")["corrected_accuracy"] == 20
    assert scores(scored)["corrected_accuracy"] == pytest.approx(40 + 80 * 4 / 20)
    checked = notes(scored)["judge_checked"]
    assert (checked["agreement"], checked["kappa"]) == pytest.approx((80, 0.6))

    other = imported(benchmark, ["other"] * 100, "other", correct=[True] * 100, judge="logged")
    assert "corrected_accuracy" not in scores(other) and "judge_unchecked" in notes(other)
    compared = analysis.compare(benchmark, ["m", "other"], judge="logged", n_boot=20)
    assert compared.ranking["estimate"].tolist() == [100, 40]

    replaced = imported(benchmark, ["new words"] * 100, correct=[True] * 100, judge="logged", replace=True)
    assert "corrected_accuracy" not in scores(replaced)


def test_a_small_sample_without_a_disagreement_does_not_prove_the_judge_exact():
    review(dict.fromkeys(range(30), "yes"))
    scored = imported(questions(["right"] * 300), ["words"] * 300, correct=[True] * 300, judge="logged")
    assert 88 < scores(scored, "ci_low")["corrected_accuracy"] < 92  # The rule of three gives 90.


@pytest.mark.parametrize(
    ("parameters", "verdict", "named"),
    [
        ({"judge": "logged"}, "yes", "correct"),
        ({"judge_prompt": "judge.txt"}, "yes", "{reply}"),
        ({}, "maybe", "maybe"),
    ],
)
def test_bad_input_is_refused(parameters, verdict, named):
    Path("judge.txt").write_text("{references}")
    review({0: verdict})
    with pytest.raises(analysis.InputError) as raised:
        imported(questions(["right"] * 3), ["words"] * 3, **parameters)
    assert named in str(raised.value)


@pytest.mark.slow
def test_exact_without_options(server):
    options = analysis.load("exact", data="demo").items.set_index("item_id")
    experts = {name: row["options"][row["labels"].index(row["gold"])] for name, row in options.iterrows()}
    verdict = json.dumps({"verdict": "yes", "score": 3})
    server.script = lambda request: verdict if request["model"] == "j" else "Keep the back straight."
    given = {"judge": "openai:j", "judge_base_url": server.url, "n_boot": 20}
    scored = analysis.evaluate(
        "exact", "openai:m", base_url=server.url, frames=0, data="demo", open_ended=True, **given
    )
    asked = " ".join(prompt_of(request) for request in server.requests if request["model"] == "m")
    assert not any(text in asked for text in experts.values())
    assert scored.items.set_index("item_id")["gold"].str[0].to_dict() == experts
    assert scored.breakdown("feedback").set_index("group")["estimate"].to_dict() == {"GE": 100, "TIPS": 100}
    assert "extension" in scored.caveat
    assert analysis.compare("exact-open", **given).ranking["estimate"].tolist() == [100]
    with pytest.raises(analysis.InputError, match="judge"):
        analysis.evaluate("exact", data="demo", **given)


def test_a_row_takes_the_first_kind_that_fits():
    rows = {"id": range(4), "question": "?", "options": [["up", "down"], [], None, None]}
    table = pd.DataFrame(rows | {"answer": ["down", "7.5", "2 dogs", "a cat"]})
    benchmark = analysis.from_table(table, "mixed", task=["multiple_choice", "number", "free_text"])
    scored = imported(benchmark, ["?", "7.5 out of 10", "2 dogs", ""], correct=[None, None, 1, 0], judge="logged")
    assert scored.items["task"].tolist() == ["multiple_choice", "number", "free_text", "free_text"]
    assert scored.items["score"].tolist() == [0, 1, 1, 0]
    assert scored.breakdown(metric="accuracy")["if_right"].tolist() == [100, 100]
    faulty = analysis.from_table(table.assign(answer="sideways"), "faulty", task="multiple_choice,free_text")
    with pytest.raises(analysis.InputError, match="sideways"):
        analysis.load(faulty)


@pytest.mark.slow
def test_the_published_caption_scores(shared):
    captions = pd.read_parquet(shared / "activitynet-captions/val_1.parquet")
    units = overlap.overlaps(captions["reply"].tolist(), [[text] for text in captions["reference"]])
    counts = units[list(overlap.METRICS[3].columns)].to_numpy(float).T
    found = [overlap.corpus_bleu(*counts, np.ones((len(units), 1)))[0], 100 * units["rouge_l"].mean()]
    assert [*found, units["cider"].mean()] == pytest.approx([4.49, 22.06, 30.27], abs=0.02)


def test_references_may_be_separated_as_options_are():
    scored = imported(questions(["knees in | valgus", '["a|b"]', "round back"]), ["valgus", "b", "round back"])
    assert scored.items["score"].tolist() == [1, 0, 1]


def test_a_sheet_of_verdicts_needs_a_judge_and_the_runs_own_replies():
    benchmark = questions(["up", "down"])
    sheet = pd.DataFrame({"item_id": [0, 1], "model": "m", "response": ["up", "left"], "verdict": ["yes", "no"]})
    sheet.to_csv("verdicts.csv", index=False)
    scored = imported(benchmark, ["up", "left"], review="verdicts.csv")
    assert [note.values["n"] for note in scored.notes if note.type == "unused_verdicts"] == [2]
    sheet.assign(response=["up", "right"]).to_csv("verdicts.csv", index=False)
    with pytest.raises(analysis.InputError, match=r"response .* for 1\."):
        imported(benchmark, ["up", "left"], review="verdicts.csv")
