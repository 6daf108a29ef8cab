"""Judging with the true perception answer in the prompt. The wording is ours: we have not seen the paper's."""

from analysis.core.errors import InputError
from analysis.core.records import Item

CAVEAT = (
    "With given_perception, each judgement prompt holds the true perception answer. That is our reading of the "
    "paper's condition."
)


def with_perception(items: list[Item]) -> list[Item]:
    """The items, with each judgement question preceded by its pair's perception question and right answer."""
    seen = {_pair(item): item for item in items if item["task"] == "perception"}
    return [_told(item, seen) if item["task"] == "judgement" else item for item in items]


def _pair(item: Item) -> str:
    return str(dict(item)["pair"])


def _told(item: Item, seen: dict[str, Item]) -> Item:
    if (perception := seen.get(_pair(item))) is None:
        raise InputError(f"{item['item_id']} has no perception question. Leave out `-p given_perception`.")
    exercise, _, question = item["question"].partition("\n")
    asked = perception["question"].partition("\n")[2]
    answer = perception["options"][perception["labels"].index(perception["gold"])]
    return item | {"question": f'{exercise}\nThe true answer to "{asked}" is: {answer}\n{question}'}
