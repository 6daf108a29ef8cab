"""The items whose gold answer may be at fault. These are leads for a person to check, not verdicts."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import pandas as pd

from analysis.kinds import intervals
from analysis.results.scored import Scored

CATEGORY = "label error"
_MOST_MODELS = 0.75
_CONFIDENT = 0.9
Lead = tuple[str, float, str]  # An item's id, the number of models that speak against its label, and the evidence.


def suspects(runs: Mapping[str, Scored], items: pd.DataFrame) -> pd.DataFrame:
    """`item_id`, `exclude`, `category` and `note`, the strongest evidence first."""
    if len(runs) > 1:
        leads = [*_same_option(items), *_same_intervals(runs, items)]
    else:
        leads = list(_sure_of_itself(next(iter(runs.values()))))
    table = pd.DataFrame(leads, columns=["item_id", "strength", "note"]).drop_duplicates("item_id")
    table = table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)
    return table.assign(exclude="yes", category=CATEGORY)[["item_id", "exclude", "category", "note"]]


def _same_option(items: pd.DataFrame) -> Iterator[Lead]:
    asked = items.loc[items["status"] != "missing", "item_id"].value_counts().to_dict()
    votes = items[items["score"] == 0].groupby(["item_id", "picked"], sort=False).size().reset_index()
    for item_id, option, count in votes.itertuples(index=False):
        if count >= max(2, _MOST_MODELS * asked[item_id]):
            yield item_id, count, f"{count} of {asked[item_id]} models pick: {option}"


def _same_intervals(runs: Mapping[str, Scored], items: pd.DataFrame) -> Iterator[Lead]:
    all_wrong = set(items.loc[items["wrong_for_all"].fillna(False) & items["picked"].isna(), "item_id"])
    asked = [
        one.items[one.items["item_id"].isin(all_wrong) & (one.items["status"] != "missing")] for one in runs.values()
    ]
    benchmark = next(iter(runs.values())).benchmark
    for item_id, held in pd.concat(asked).groupby("item_id", sort=False):
        answers, kind = held["answer"].tolist(), benchmark.kind_of(held["task"].iloc[0])
        if not all(isinstance(answer, list) and kind.spans(answer) for answer in answers):
            continue
        if all(intervals.union_iou(a, b) >= intervals.ENOUGH_IOU for a, b in combinations(answers, 2)):
            yield str(item_id), len(answers), f"All {len(answers)} models give intervals near {answers[0]}"


def _sure_of_itself(scored: Scored) -> Iterator[Lead]:
    wrong = scored.items[(scored.items["score"] == 0) & (scored.items["status"] == "answered")]
    for row in wrong[wrong["labels"].map(len) > 0].to_dict("records"):
        labels, answer, turns = row["labels"], row["answer"], row.get("rotated_answers")
        if isinstance(turns, list):
            moved_along = [labels[(labels.index(answer) + turn) % len(labels)] for turn in range(len(labels))]
            if turns == moved_along:
                yield row["item_id"], 1, f"The model picks option {answer} wherever it stands"
        elif isinstance(row["probabilities"], dict) and (sure := row["probabilities"].get(answer, 0)) >= _CONFIDENT:
            yield row["item_id"], sure, f"The model gives option {answer} a probability of {sure:.2f}"
