"""The tables behind the errors notebook, against counts by hand."""

import json
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import analysis
from analysis.results.errors import analyse_errors
from analysis.results.errors.slices import excess_p
from analysis.stats.sums import Groups
from tests.support import Recorder, releases
from tests.support.episodes import act, episode

QUICK = {"n_boot": 200}


def imported(benchmark, **replies):
    """A stored run for each model, from its replies in the items' order."""
    ids = analysis.load(benchmark).items["item_id"]
    for model, texts in replies.items():
        analysis.evaluate(benchmark, model, predictions=pd.DataFrame({"item_id": ids, "response": texts}), **QUICK)


@pytest.fixture
def quiz():
    """60 questions on 60 videos, whose answer is A. The table has a facet that is itself called category."""
    table = pd.DataFrame({"id": [f"q{n}" for n in range(60)], "question": "Which?", "A": "up", "B": "down", "C": "on"})
    table = table.assign(answer="A", video=table["id"] + ".mp4", category=["dark"] * 20 + ["light"] * 40)
    benchmark = analysis.from_table(table, name="quiz")
    imported(benchmark, a=["B"] * 18 + ["no idea"] * 2 + ["A"] * 40, b=["B"] * 2 + ["C"] * 2 + ["A"] * 56)
    return benchmark


def review(*rows):
    Path("reviews").mkdir(exist_ok=True)
    Path("reviews/quiz.csv").write_text("\n".join(["item_id,model,category,by", *rows]))


def test_the_kinds_that_need_no_reviewer_and_the_worst_slice(quiz):
    errors = analyse_errors(quiz, **QUICK)
    kinds = ["unread", "tied_to_a_position", "wrong_for_all", "same_wrong_option_for_all"]
    table = errors.shares(errors.items[errors.items["wrong"]], kinds)
    # With no bias, half of the 18 wrong picks would have been B too.
    assert table["count"].tolist() == [2, 9, 4, 2, 0, 0, 4, 2] and table["n"].tolist() == [20] * 4 + [4] * 4
    worst = errors.slices.iloc[0]
    assert worst[["model", "slice", "estimate", "elsewhere", "searched"]].tolist() == [
        "a",
        "category = dark",
        100,
        0,
        2,
    ]
    assert worst["p_holm"] == 2 * worst["p"] < 0.001


def test_the_taxonomy_is_of_reviewed_wrong_answers_and_splits_a_disputed_one(quiz):
    tags = ["q0,,blur,ann", "q1,a,Blur,ann", "q2,a,hands,ann", "q2,a,blur,bob", "q3,a,hands,ann", "q59,a,blur,ann"]
    review(*tags, "q1,,hands,ann")
    errors = analyse_errors(quiz, **QUICK)
    assert errors.taxonomy[["model", "category", "n", "estimate"]].to_numpy().tolist() == [
        ["a", "blur", 4, 62.5],
        ["a", "hands", 4, 37.5],
        ["b", "blur", 2, 50],
        ["b", "hands", 2, 50],
    ]
    assert errors.coverage[["wrong", "reviewed"]].to_numpy().tolist() == [[20, 4], [4, 2]]
    assert errors.differences(errors.tags, "category")["difference"].tolist() == [12.5, -12.5]
    assert errors.shares(errors.tags, "category", by="meta_category")["meta_category"].unique().tolist() == ["dark"]


def test_kappa_is_scikit_learns_and_counts_a_row_for_every_model_once(quiz):
    ann, bob = "xxxxxxyyyyyyzzzzzzzz", "xxxxyyyyyyyzzzzzzzxx"
    review(*(f"q{n},,{tag},{by}" for by, tags in (("ann", ann), ("bob", bob)) for n, tag in enumerate(tags)))
    [row] = analyse_errors(quiz, **QUICK).agreement.to_dict("records")
    assert (row["n"], row["kappa"]) == (20, pytest.approx(cohen_kappa_score(list(ann), list(bob))))
    assert row["ci_low"] < row["kappa"] - 0.1 and row["ci_high"] > row["kappa"] + 0.1


def test_a_likely_label_error_is_accepted_into_the_review_once(quiz):
    errors = analyse_errors(quiz, **QUICK)
    assert errors.label_errors["item_id"].tolist() == ["q0", "q1"]
    errors.accept(["q1"])
    errors.accept("q1")
    analyse_errors(quiz, **QUICK).accept(["q1"])  # As when the notebook runs again.
    assert len(pd.read_csv("reviews/quiz.csv")) == 1
    assert analysis.evaluate(quiz, "b", **QUICK).reviewed.excluded == {"q1"}


def test_with_repeats_the_errors_are_those_of_the_first_reply(quiz):
    replies = cycle("AB")
    model = Recorder(lambda prompt: next(replies))
    scored = analysis.evaluate(quiz, model, frames=0, repeats=3, **QUICK)
    errors, first_is_wrong = analyse_errors(quiz, scored, **QUICK), (scored.items["response"] == "B").tolist()
    assert errors.items["wrong"].tolist() == errors.units["wrong"].tolist() == first_is_wrong
    assert first_is_wrong != (scored.items["score"] < 1).tolist()
    assert [entry["verdict"] == "wrong" for entry in analysis.browse(scored).page["list"]] == first_is_wrong[:25]


def test_the_kinds_of_grounding_errors():
    replies = {"early": [5, 15], "late": [15, 25], "too long": [9, 40], "too short": [12, 14], "elsewhere": [30, 40]}
    texts = [*(json.dumps([span]) for span in replies.values()), "[]", "Hm.", "[[10, 19]]"]
    table = pd.DataFrame({"id": list("abcdefgh"), "question": "When?", "video": "v.mp4", "answer": [[[10, 20]]] * 8})
    imported(benchmark := analysis.from_table(table, name="when", task="temporal_grounding"), m=texts)
    units = analyse_errors(benchmark, **QUICK).units
    assert units["kind"][:7].tolist() == [*replies, "not found", "no answer"] and not units["wrong"][7]


def test_fitaqas_kinds():
    folder = releases.fitaqa("release", pairs=30, grounding=1)
    items = analysis.load("fitaqa", data=folder, tasks="perception,judgement").items
    # It sees everything, and judges everything the wrong way round.
    texts = items["gold"].where(items["task"] == "perception", items["gold"].map({"A": "B", "B": "A"}))
    analysis.evaluate("fitaqa", "m", data=folder, predictions=items[["item_id"]].assign(response=texts))
    faulty = (items["form"] == "erroneous").sum() // 2
    units = analyse_errors("fitaqa", missing="skip", **QUICK).units
    counts = units["kind"].value_counts()
    assert counts[counts > 0].to_dict() == {"misjudgement": 30, "miss": faulty, "false alarm": 30 - faulty}


def test_egoactionbenchs_kinds():
    gold = [act(10 * n, 10 * n + 5) for n in range(5)]
    predicted = [act(10, 15, hand="right"), act(20, 25, "wash the onion"), act(30, 35, "cut the bread"), act(40, 45)]
    units = analyse_errors("egoactionbench", episode(gold, predicted)).units
    assert units["kind"].dropna().tolist() == ["missed action", "wrong hand", "wrong verb", "wrong object"]


@pytest.mark.parametrize(("rate", "shared_by_cluster"), [(0.5, 0), (0.9, 0), (0.9, 1), (0.1, 0.5)])
def test_a_search_of_slices_that_are_all_alike_seldom_finds_one(rate, shared_by_cluster):
    rng, clusters, found = np.random.default_rng(0), np.repeat(np.arange(200), 3), 0
    groups = Groups.of(pd.DataFrame({"slice": clusters // 8}))
    for _ in range(200):
        is_shared = rng.random(600) < shared_by_cluster
        errors = np.where(is_shared, rng.random(200)[clusters], rng.random(600)) < rate
        found += excess_p(errors.astype(float), clusters, groups).min() < 0.05 / 25
    assert found <= 10
