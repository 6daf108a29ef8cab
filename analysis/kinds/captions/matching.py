"""Dense per-hand captions: eligibility, selection and the scores.

Tables of actions and of predictions have `episode` (a number), `hand`, `start` and `end`, a default index, and are
sorted by episode. Predictions also have `fault`, empty where they are valid.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy

from analysis.judges.embedded import FIELDS
from analysis.kinds.base import SLACK
from analysis.kinds.intervals import intersection, iou
from analysis.stats.sums import Metric, Ratio, share

THRESHOLD = 0.5
THRESHOLDS = (0.3, 0.5, 0.7)
DURATION_EDGES = (0.5, 1, 2, 5)

_TIOU, _F1, _SEMANTIC = Ratio("tiou", "is_action"), Ratio("matched", "counted"), Ratio("Semantic", "is_action")
HEADLINE = (
    Metric("EgoActionScore", (_TIOU, _F1, Ratio("Semantic", "is_action", weight=2))),
    Metric("m_tIoU", (_TIOU,)),
    Metric("F1", (_F1,), n="is_action"),
    Metric("Temporal", (_TIOU, _F1)),
    share("Hand", "Hand", "is_action"),
    *(share(name, name, f"needs_{name}") for name in FIELDS),
    Metric("Semantic", (_SEMANTIC,)),
)
CONTENT = share("Content", "Content", "is_action")


def _episodes(episode: np.ndarray) -> Iterator[tuple[int, slice]]:
    names, starts, sizes = np.unique(episode, return_index=True, return_counts=True)
    for name, start, size in zip(names, starts, sizes, strict=True):
        yield name, slice(start, start + size)


def candidates(actions: pd.DataFrame, predictions: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """The eligible pairs: episode, action, prediction, overlap (of the shorter interval), tiou and same_hand."""
    valid = predictions[predictions["fault"] == ""]
    times, guessed = (table[["start", "end"]].to_numpy(float) for table in (actions, valid))
    both, guessed_both = ((table["hand"] == "both").to_numpy() for table in (actions, valid))
    blocks = dict(_episodes(valid["episode"].to_numpy()))
    found = [np.empty((4, 0))]
    for episode, in_episode in _episodes(actions["episode"].to_numpy()):
        if (other := blocks.get(episode)) is not None:
            a, b = times[in_episode], guessed[other]
            overlap = intersection(a, b) / np.minimum(a[:, 1:] - a[:, :1], b[:, 1] - b[:, 0])
            i, j = np.nonzero((overlap >= threshold - SLACK) & (both[in_episode, None] == guessed_both[other]))
            found.append(np.stack([i + in_episode.start, j + other.start, overlap[i, j], iou(a, b)[i, j]]))
    rows, columns, overlaps, tious = np.concatenate(found, axis=1)
    action, prediction = rows.astype(int), valid.index.to_numpy()[columns.astype(int)]
    same = actions["hand"].to_numpy()[action] == predictions["hand"].to_numpy()[prediction]
    episodes = actions["episode"].to_numpy()[action]
    pairs = {"action": action, "prediction": prediction, "overlap": overlaps, "tiou": tious, "same_hand": same}
    return pd.DataFrame({"episode": episodes} | pairs)


def select(pairs: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """Each action's best pair with Content above 0, indexed by action."""
    pairs = pairs[pairs["Content"] > 0]
    start, end = predictions[["start", "end"]].to_numpy()[pairs["prediction"]].T
    hand = pairs["same_hand"].to_numpy(int)
    order = np.lexsort([end, start, -pairs["tiou"].round(9), -hand, -pairs["Content"].round(9)])
    return pairs.iloc[order].drop_duplicates("action").set_index("action")


def match(pairs: pd.DataFrame) -> np.ndarray:
    """(K, 2) actions and predictions of a largest one-to-one matching over the pairs with Content above 0.

    Of several largest matchings this takes the one of greatest likeness. That leaves F1 as it is, and decides only
    which predictions count as surplus in a breakdown.
    """
    pairs = pairs[pairs["Content"] > 0]
    ends = pairs[["action", "prediction"]].to_numpy()
    likeness = (pairs["Content"] + pairs["same_hand"] + pairs["tiou"]).to_numpy(float)
    found = [np.empty((0, 2), int)]
    for _, in_episode in _episodes(pairs["episode"].to_numpy()):
        first = ends[in_episode].min(0)
        cells = ends[in_episode] - first
        gain = np.zeros(cells.max(0) + 1)
        # All likeness together is worth less than one match.
        gain[*cells.T] = 1 + likeness[in_episode] / (4 * len(gain))
        i, j = scipy.optimize.linear_sum_assignment(gain, maximize=True)
        found.append(np.column_stack([i, j])[gain[i, j] > 0] + first)
    return np.concatenate(found)


def score(actions: pd.DataFrame, predictions: pd.DataFrame, pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The actions with their scores, and the predictions that F1's matching leaves over.

    `actions` has `needs_<field>`. `pairs` are the eligible ones, with each field's verdict (NaN where not required)
    and `Content` (NaN where the judge failed). An action with a failed call is left out. Every prediction still
    counts in F1, as in the paper's Appendix A.
    """
    judged = ~actions.index.isin(pairs.loc[pairs["Content"].isna(), "action"])
    pairs = pairs[judged[pairs["action"]]]
    chosen = select(pairs, predictions).reindex(actions.index)
    matching = match(pairs)

    fields = chosen[list(FIELDS)].astype(float).fillna(0)
    needs = actions[[f"needs_{name}" for name in FIELDS]].astype(float)
    hand = chosen["same_hand"].astype(float).fillna(0)
    matched = 2.0 * actions.index.isin(matching[:, 0])  # A match counts for the action and for its prediction.
    scored = actions.assign(
        **fields,
        **needs.mul(judged, axis=0),
        selected=chosen["prediction"],
        Hand=hand,
        tiou=chosen["tiou"].fillna(0),
        Content=chosen["Content"].fillna(0),
        Semantic=(hand + fields.sum(axis=1)) / (1 + needs.sum(axis=1)),
        is_action=judged.astype(float),
        matched=matched,
        counted=judged + matched / 2,
    )
    surplus = predictions[~predictions.index.isin(matching[:, 1])]
    return scored, surplus.assign(counted=1.0)


def perfect(units: pd.DataFrame) -> pd.DataFrame:
    """The same actions as `score` would give them if each were predicted exactly, with no prediction left over."""
    actions = units[units["is_action"] == 1]
    fields = {name: actions[f"needs_{name}"] for name in FIELDS}
    return actions.assign(**fields, Hand=1.0, tiou=1.0, Content=1.0, Semantic=1.0, matched=2.0, counted=2.0)
