import math

import pytest

from analysis.judges.embedded import derive, verdict
from tests.support.epic import agreement, pair_agreement, strategies
from tests.support.episodes import act, columns, episode

N = math.nan


@pytest.mark.parametrize(
    ("caption", "fields"),
    [
        ("Cut the pumpkin chunks with the cleaver.", (("cut",), ("pumpkin chunks",), ("cleaver",), ("oscillate",))),
        ("Use the knife to slice an onion", (("slice",), ("onion",), ("knife",), ("oscillate",))),
        ("The left hand picks up the cup from the table", (("picks up",), ("cup",), (), ("lift",))),
        ("Turn the tap off with the right hand", (("turn off",), ("tap",), (), ("press",))),
        ("Reach toward the lid", (("reach",), ("lid",), (), ("reach",))),
        ("close the pink bottle you are holding", (("close",), ("pink bottle",), (), ("translate",))),
        ("close a jar containing beans with the lid you are holding", (("close",), ("jar",), (), ("translate",))),
        ("wipe the pan, which is on the hob, with a rag", (("wipe",), ("pan",), ("rag",), ("oscillate",))),
        ("fill the pot next to the sink with water", (("fill",), ("pot",), (), ("rotate",))),
        ("scrub and rinse a bottle of oil", (("scrub",), ("bottle",), (), ("oscillate",))),
        ("Juggle", (("juggle",), (), (), ())),
    ],
)
def test_fields_from_a_caption(caption, fields):
    assert derive(caption)[1:] == fields


@pytest.mark.parametrize(
    ("reference", "caption", "expected"),
    [
        ("take the knife", "took two knives", (1, 1, N, 1)),
        ("open the fridge", "opening the refrigerator door", (1, 1, N, 1)),
        ("open the fridge", "close the fridge", (0, 1, N, 1)),
        ("turn on the tap", "turn the faucet off", (0, 1, N, 1)),
        ("pick up the cup", "put down the plate", (0, 0, N, 0)),
        ("cut the onion with the knife", "chop onions using scissors", (1, 1, 0, 1)),
        ("hold the cup and the plate", "hold the mug", (1, 0.5, N, 1)),
        ("hold the pumpkin piece", "hold the bread piece", (1, 0, N, 1)),
        ("hold the cup", "!!! 123", (0, 0, N, 0)),
    ],
)
def test_verdicts(reference, caption, expected):
    assert verdict(derive(reference), caption) == pytest.approx(expected, nan_ok=True)


def content(gold, caption, **fields):
    return columns(episode([act(0, 2, gold) | fields], [act(0, 2, caption)]))["Content"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "caption",
    [
        "The cook slices the onion with a knife.",
        "#C C chopped an onion with the knife",
        "A woman wearing gloves has been carefully dicing onions using a knife",
        "The man who is standing at the sink starts to slice the onion he is holding with a knife",
        "With a knife, Anna will chop the onion on the board",
        "The person's right hand is using a knife to slice the onion",
        "The onion is being chopped with a knife by the chef",
    ],
)
def test_the_subject_and_the_tense_do_not_matter(caption):
    assert content("cut the onion with the knife", caption) == 100


@pytest.mark.parametrize("joint", [", ", " and ", " ", " or ", ". ", " then ", " to ", "/", "\n"])
@pytest.mark.slow
def test_only_the_first_of_several_guesses_counts(joint):
    right, wrong = "cut the onion with the knife", "open the fridge"
    assert (content(right, wrong + joint + right), content(right, right + joint + wrong)) == (0, 100)


@pytest.mark.slow
@pytest.mark.parametrize(
    "caption",
    [
        "open, take, cut the fridge",
        "open the fridge and the onion and the pan",
        "open fridge onion knife pan",
        "open the fridge on the onion with the sponge with the knife",
    ],
)
def test_a_list_of_verbs_or_things_is_one_guess(caption):
    assert content("cut the onion with the knife", caption) == 0


def test_a_reference_with_several_actions_and_objects_allows_as_many():
    facet = {"verb": {"value": "cut"}, "objects": {"items": [{"value": "pumpkin"}, {"value": "board"}]}}
    gold = "Press the knife to cut the pumpkin on the board"
    assert content(gold, "He pushes a knife to slice the squash on a cutting board", facet=facet) == 100
    assert content(gold, "Open a tin, push a fork, slice the squash on a board", facet=facet) == 0


@pytest.mark.slow
@pytest.mark.slow
def test_right_words_score_high_and_guesses_low_on_epic_kitchens(shared):
    scores = strategies(shared / "epic-kitchens/EPIC_100_validation.csv", every=6)
    assert scores[["The man", "A woman in a blue shirt"]].min() >= 95 and scores["other words"] >= 92
    assert scores.filter(like="guess").max() < 35 and scores.filter(like="frequent").max() < 40
    assert scores.filter(like="five").max() < scores["one guess"] + 3
    assert scores.filter(like="frequent words").max() < scores["frequent pair"] + 3


def test_it_agrees_with_a_language_model_on_long_captions(shared):
    assert pair_agreement(shared / "caption-pairs.csv")["kappa"][0] > 0.4


@pytest.mark.slow
@pytest.mark.slow
def test_it_agrees_with_epic_kitchens_classes(shared):
    table = agreement(shared / "epic-kitchens/EPIC_100_validation.csv")
    assert (table.query("pairs == 'narrations differ'")["kappa"] >= 0.6).tolist() == [True, True]
