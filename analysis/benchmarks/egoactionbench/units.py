"""From episodes to the table that the metrics are over: a row for each action and each surplus prediction."""

import unicodedata

import numpy as np
import pandas as pd

from analysis.benchmarks.egoactionbench import dense, outcomes
from analysis.judges.embedded import Reference, derive
from analysis.metrics.bins import second_bins
from analysis.parsing.actions import HANDS, Action
from analysis.stats.sums import tally


def _with_episodes(table: pd.DataFrame, items: pd.DataFrame, sizes: pd.Series) -> pd.DataFrame:
    episode = np.repeat(np.arange(len(items)), sizes)
    shared = items[["item_id", "cluster", "source"]].iloc[episode].reset_index(drop=True)
    table = table.astype({"start": float, "end": float, "hand": str, "caption": str})
    return table.assign(
        episode=episode, **shared, duration_bin=second_bins(table["end"] - table["start"], dense.DURATION_EDGES)
    )


def gold_actions(items: pd.DataFrame) -> tuple[pd.DataFrame, list[Reference]]:
    """The table of actions that `dense` takes, and what the judge is told of each."""
    gold = [a | {"caption": unicodedata.normalize("NFC", a["caption"])} for episode in items["gold"] for a in episode]
    references = [
        Reference(a["caption"], *(tuple(a["fields"][name.lower()]) for name in dense.FIELDS))
        if "fields" in a
        else derive(a["caption"])
        for a in gold
    ]
    table = pd.DataFrame(gold, columns=["hand", "start", "end", "caption"])
    needs = {f"needs_{name}": [bool(r[place]) for r in references] for place, name in enumerate(dense.FIELDS, 1)}
    return _with_episodes(table, items, items["gold"].map(len)).assign(**needs), references


def predicted_actions(items: pd.DataFrame) -> pd.DataFrame:
    """The table of predictions that `dense` takes."""
    # Sorted, so that the order in which a model lists its actions settles no tie.
    rows = [action for episode in items["actions"] for action in sorted(episode)]
    table = _with_episodes(pd.DataFrame(rows, columns=list(Action._fields)), items, items["actions"].map(len))
    has_times = table["end"] > table["start"]
    return table.assign(
        hand=table["hand"].where(table["hand"].isin(HANDS)), duration_bin=table["duration_bin"].where(has_times)
    )


def scored_units(actions: pd.DataFrame, predictions: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """A unit for each action, and one for each prediction that F1's matching leaves over."""
    scored, surplus = dense.score(actions, predictions, pairs)
    scored["outcome"] = outcomes.classify(scored, predictions, pairs)
    scored["predicted"] = scored["selected"].map(predictions["caption"])
    surplus["outcome"] = np.where(surplus["fault"] == "", "surplus prediction", "invalid prediction")
    units = pd.concat([scored.drop(columns="selected"), surplus], ignore_index=True)
    units = units.fillna(dict.fromkeys(units.select_dtypes("number").columns.drop(["start", "end"]), 0))
    return units.assign(**{f"is_{name}": units["outcome"] == name for name in outcomes.OUTCOMES})


def episode_scores(units: pd.DataFrame, items: pd.DataFrame) -> pd.Series:
    """Each episode's own EgoActionScore."""
    sums = tally(units, dense.HEADLINE[:1], ["item_id"], None)
    return items["item_id"].map(pd.Series(sums.estimates(), sums.table["group"]))
