"""Why a dense caption lost its points: one outcome for each action. The taxonomy is our own."""

import numpy as np
import pandas as pd

from analysis.stats.sums import share

TIGHT = 0.7  # The tIoU from which boundaries count as right.
OUTCOMES = ("missed", "merged", "fragmented", "wrong hand", "wrong verb or object", "loose boundaries", "right")
SHARES = tuple(share(name.replace(" ", "_"), f"is_{name}", "is_action", beside=False) for name in OUTCOMES)


def classify(actions: pd.DataFrame, predictions: pd.DataFrame, pairs: pd.DataFrame) -> np.ndarray:
    """The first outcome that holds, for actions from `dense.score` and their eligible pairs."""
    of_its_hand = pairs[pairs["same_hand"]]
    selected = actions["selected"]
    length = actions["end"] - actions["start"]
    selected_length = selected.map(predictions["end"] - predictions["start"])
    loose, same_hand = actions["tiou"] < TIGHT - 1e-9, actions["Hand"] == 1
    covers = selected.map(of_its_hand["prediction"].value_counts())
    # Copies of one prediction are surplus, not fragments.
    starts = of_its_hand["prediction"].map(predictions["start"])[of_its_hand["Content"] > 0]
    pieces = starts.groupby(of_its_hand["action"]).nunique().reindex(actions.index)
    holds = {
        "not judged": actions["is_action"] == 0,
        "missed": selected.isna() & ~actions.index.isin(of_its_hand["action"]),
        "merged": same_hand & loose & (selected_length > length) & (covers >= 2),
        "fragmented": same_hand & loose & (selected_length < length) & (pieces >= 2),
        "wrong hand": selected.notna() & ~same_hand,
        "wrong verb or object": actions["Content"] < 1 - 1e-9,
        "loose boundaries": loose,
    }
    return np.select(list(holds.values()), list(holds), "right")


def lost_points(units: pd.DataFrame) -> pd.DataFrame:
    """For each outcome its count, and the points of EgoActionScore lost through each part. They sum to 100 - score."""
    actions, counted = units["is_action"].sum(), units["counted"].sum()
    lost = pd.DataFrame(
        {
            "n": 1,
            "Semantic": 50 * (units["is_action"] - units["Semantic"]) / actions,
            "m_tIoU": 25 * (units["is_action"] - units["tiou"]) / actions,
            "F1": 25 * (units["counted"] - units["matched"]) / counted,
        }
    )
    table = lost.groupby(units["outcome"]).sum()
    extra = [name for name in ("invalid prediction", "not judged") if name in table.index]
    table = table.reindex([*OUTCOMES, "surplus prediction", *extra], fill_value=0)
    return table.assign(lost=table.drop(columns="n").sum(axis=1)).reset_index()
