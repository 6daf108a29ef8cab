import math

import pytest

from analysis.judges.captions import derive
from analysis.judges.embedded import verdict
from tests.support.epic import agreement

N = math.nan


@pytest.mark.parametrize(
    ("caption", "fields"),
    [
        ("Cut the pumpkin chunks with the cleaver.", (("cut",), ("pumpkin chunks",), ("cleaver",), ("oscillate",))),
        ("Use the knife to slice an onion", (("slice",), ("onion",), ("knife",), ("oscillate",))),
        ("The left hand picks up the cup from the table", (("picks up",), ("cup",), (), ("lift",))),
        ("Turn the tap off with the right hand", (("turn off",), ("tap",), (), ("press",))),
        ("Reach toward the lid", (("reach",), ("lid",), (), ("reach",))),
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


def test_it_agrees_with_epic_kitchens_classes(shared):
    table = agreement(shared / "epic-kitchens/EPIC_100_validation.csv")
    assert (table.query("pairs == 'narrations differ'")["kappa"] >= 0.6).tolist() == [True, True]
