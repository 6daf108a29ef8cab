"""From episodes to the table that the metrics are over: a row for each action and each surplus prediction.

Each has one `outcome`, which says why it lost its points. That taxonomy is our own.
"""

import unicodedata

import numpy as np
import pandas as pd

from analysis.judges.embedded import Reference, derive
from analysis.kinds.captions import matching
from analysis.kinds.task import second_bins
from analysis.parsing.actions import HANDS, Action
from analysis.stats.sums import share, tally

TIGHT = 0.7  # The tIoU from which boundaries count as right.
OUTCOMES = ("missed", "merged", "fragmented", "wrong hand", "wrong verb or object", "loose boundaries", "right")
SHARES = tuple(
    share(name.replace(" ", "_"), f"is_{name}", "is_action", beside=False, lower_is_better=name != "right")
    for name in OUTCOMES
)


def _with_episodes(table: pd.DataFrame, items: pd.DataFrame, sizes: pd.Series) -> pd.DataFrame:
    episode = np.repeat(np.arange(len(items)), sizes)
    shared = items[["item_id", "cluster", "source"]].iloc[episode].reset_index(drop=True)
    table = table.astype({"start": float, "end": float, "hand": str, "caption": str})
    return table.assign(
        episode=episode, **shared, duration_bin=second_bins(table["end"] - table["start"], matching.DURATION_EDGES)
    )


def gold_actions(items: pd.DataFrame) -> tuple[pd.DataFrame, list[Reference]]:
    """The table of actions that `matching` takes, and what the judge is told of each."""
    gold = [a | {"caption": unicodedata.normalize("NFC", a["caption"])} for episode in items["gold"] for a in episode]
    references = [
        Reference(a["caption"], *(tuple(a["fields"][name.lower()]) for name in matching.FIELDS))
        if "fields" in a
        else derive(a["caption"])
        for a in gold
    ]
    table = pd.DataFrame(gold, columns=["hand", "start", "end", "caption"])
    needs = {f"needs_{name}": [bool(r[place]) for r in references] for place, name in enumerate(matching.FIELDS, 1)}
    return _with_episodes(table, items, items["gold"].map(len)).assign(**needs), references


def predicted_actions(items: pd.DataFrame) -> pd.DataFrame:
    """The table of predictions that `matching` takes."""
    # Sorted, so that the order in which a model lists its actions settles no tie.
    rows = [action for episode in items["actions"] for action in sorted(episode)]
    table = _with_episodes(pd.DataFrame(rows, columns=list(Action._fields)), items, items["actions"].map(len))
    has_times = table["end"] > table["start"]
    return table.assign(
        hand=table["hand"].where(table["hand"].isin(HANDS)), duration_bin=table["duration_bin"].where(has_times)
    )


def scored_units(actions: pd.DataFrame, predictions: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """A unit for each action, and one for each prediction that F1's matching leaves over."""
    scored, surplus = matching.score(actions, predictions, pairs)
    scored["outcome"] = classify(scored, predictions, pairs)
    scored["predicted"] = scored["selected"].map(predictions["caption"])
    surplus["outcome"] = np.where(surplus["fault"] == "", "surplus prediction", "invalid prediction")
    units = pd.concat([scored.drop(columns="selected"), surplus], ignore_index=True)
    units = units.fillna(dict.fromkeys(units.select_dtypes("number").columns.drop(["start", "end"]), 0))
    return units.assign(**{f"is_{name}": units["outcome"] == name for name in OUTCOMES})


def episode_scores(units: pd.DataFrame, items: pd.DataFrame) -> pd.Series:
    """Each episode's own EgoActionScore."""
    sums = tally(units, matching.HEADLINE[:1], ["item_id"], None)
    return items["item_id"].map(pd.Series(sums.estimates(), sums.table["group"]))


def classify(actions: pd.DataFrame, predictions: pd.DataFrame, pairs: pd.DataFrame) -> np.ndarray:
    """The first outcome that holds, for actions from `matching.score` and their eligible pairs."""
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
