"""Every item of a report, packed so that the page can filter and search them."""

import gzip
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.words import title
from analysis.results.auditing import PROBES, Audit
from analysis.results.reviewing import by_first_reply
from analysis.results.scored import Scored

_REPLY, _TAGS = "Reply", "Reviewed as"
LONGEST_REPLY = 1000  # Characters.
_MOST_CHOICES = 100  # A column with more values can be searched, and has no menu.


@dataclass(frozen=True)
class Listing:
    """A row an entry, under the headings that a reader sees. A cell is text, a tuple of texts, or missing.

    The columns among `menus` can be filtered by, and those among `paragraphs` get a line of their own.
    """

    name: str
    table: pd.DataFrame
    menus: list[str]
    paragraphs: list[str]


def of_runs(runs: Mapping[str, Scored]) -> list[Listing]:
    """The items of one benchmark's runs, by label; and their units, where the benchmark lists those too."""
    benchmark = next(iter(runs.values())).benchmark
    facets = list(dict.fromkeys(facet for one in runs.values() for facet in one.facets if facet in one.items))
    tables, last = {}, pd.DataFrame()
    for label, one in runs.items():
        asked = one.items.filter([*dict.fromkeys(["question", "labels", "options", "gold", *facets])])
        if not asked.equals(last):  # As a rule, the runs have the same questions.
            last, groups = asked, _facets(asked, facets, benchmark.long_names)
            questions = {} if benchmark.mistakes.unit_headings else _questions(asked)
        tables[label] = _items(one, groups, questions)
    table = _side_by_side(tables)
    menus = ["Model", "Result", "Status", "Kind of question", *map(_facet_heading, facets), _TAGS]
    paragraphs = ["Question", "Options", "Right answer", "Read as", _REPLY]
    listings = [Listing(f"{benchmark.title}: items", table, menus, paragraphs)]
    if headings := benchmark.mistakes.unit_headings:
        units = _side_by_side({label: _units(one) for label, one in runs.items()})
        menus = ["Model", "Outcome", *(heading for name, heading in headings.items() if name in benchmark.facets)]
        paragraphs = [headings[name] for name in benchmark.mistakes.unit_texts]
        listings.insert(0, Listing(f"{benchmark.title}: actions", units, menus, paragraphs))
    return listings


def of_audit(audited: Audit) -> list[Listing]:
    """The questions, with what each probe scores."""
    items, benchmark = audited.items, audited.data.benchmark
    facets = [*benchmark.facets_of(items), *audited.reviewed[0].facets]
    columns = {"Item": items["item_id"], "Kind of question": items["task"].map(title)}
    columns["Probes"] = items["probes"].map({"passed": "A probe passes", "failed": "All probes fail"})
    columns |= _facets(items, facets, benchmark.long_names) | {probe: _rounded(items[probe]) for probe in PROBES}
    table = pd.DataFrame(columns | _questions(items))
    menus = ["Kind of question", "Probes", *map(_facet_heading, facets), *PROBES]
    return [Listing(f"{benchmark.title}: questions", table, menus, ["Question", "Options", "Right answer"])]


def _side_by_side(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The models' rows about one item stand together, which also packs far better."""
    table = pd.concat(tables, names=["Model"]).reset_index(level=0)
    table = table.iloc[np.argsort(pd.factorize(table["Item"])[0], kind="stable")].reset_index(drop=True)
    return table[["Item", *table.columns.drop("Item")]]


def _items(scored: Scored, groups: dict[str, pd.Series], questions: dict[str, pd.Series]) -> pd.DataFrame:
    items, benchmark = scored.items, scored.benchmark
    results = benchmark.mistakes.is_wrong(by_first_reply(items)).map({True: "wrong", False: "right"})
    columns = {
        "Item": items["item_id"],
        "Result": results.where(items["score"].notna(), "not scored"),
        "Status": items["status"],
        "Score": _rounded(items["score"]).mask(items["score"].isin([0, 1]) & (items["labels"].map(len) > 0)),
        "Kind of question": items["task"].map({task: title(task) for task in items["task"].unique()}),
        **groups,
        _TAGS: items["item_id"].map(scored.reviewed.review.tags().groupby("item_id")["category"].agg(_distinct)),
    }
    if questions:  # Else the answers are in the listing of units.
        by = items["read_by"].map({"reader": " (by the reader)", "review": " (by the review)"}).fillna("")
        columns |= questions | {"Read as": items["answer"].map(_answer, na_action="ignore").astype("str") + by}
    return pd.DataFrame(
        columns | {_REPLY: items["response"].fillna(items["error"]).map(_shortened, na_action="ignore")}
    )


def _distinct(texts: pd.Series) -> tuple[str, ...]:
    return tuple(sorted(set(texts)))


def _units(scored: Scored) -> pd.DataFrame:
    mistakes, parts = scored.benchmark.mistakes, []
    for name, task in scored.tasks.items():
        units = task.repeats[0].units if task.repeats else task.units
        cells = {heading: units[column] for column, heading in mistakes.unit_headings.items()}
        cells = {heading: _rounded(values) if values.dtype == float else values for heading, values in cells.items()}
        outcomes = mistakes.kinds(name, units).replace("", "right").fillna("not judged")
        parts.append(pd.DataFrame({"Item": units["item_id"], "Outcome": outcomes} | cells))
    return pd.concat(parts)


def _facet_heading(facet: str) -> str:
    """One that a fixed column has already is told apart."""
    fixed = ("Item", "Model", "Result", "Status", "Score", "Question", "Options", "Probes", _REPLY)
    return f"{title(facet)} (facet)" if title(facet) in fixed else title(facet)


def _facets(items: pd.DataFrame, facets: list[str], long_names: Mapping[str, str]) -> dict[str, pd.Series]:
    def cell(value: Any) -> Any:
        return tuple(map(str, value)) if isinstance(value, list) else long_names.get(str(value), str(value))

    def column(values: pd.Series) -> pd.Series:
        if values.dtype == "str" and not long_names:
            return values
        return values.astype(object).map(cell, na_action="ignore")

    return {_facet_heading(facet): column(items[facet]) for facet in facets if facet in items}


def _questions(items: pd.DataFrame) -> dict[str, pd.Series]:
    options = [
        "\n".join(map("{}. {}".format, labels, texts)) or None
        for labels, texts in zip(items["labels"].tolist(), items["options"].tolist(), strict=True)
    ]
    gold = items["gold"].map(_answer, na_action="ignore")
    return {"Question": items["question"], "Options": pd.Series(options, items.index), "Right answer": gold}


def _answer(answer: Any) -> str:
    if isinstance(answer, list):
        return ", ".join(f"{start:g}–{end:g} s" for start, end in answer) or "no interval"
    return str(answer)


def _rounded(values: pd.Series) -> pd.Series:
    rounded = values.round(2)
    return rounded.map({value: f"{value:g}" for value in rounded.dropna().unique()})


def packed(listings: list[Listing]) -> bytes:
    """The listings as gzipped JSON. A column is its distinct values, and for each row its value's place, or -1."""
    named = [{"name": listing.name, "columns": _columns(listing)} for listing in listings]
    return gzip.compress(json.dumps(named, separators=(",", ":")).encode(), 6, mtime=0)


def _columns(listing: Listing) -> list[dict[str, Any]]:
    columns = []
    for name, cells in listing.table.items():
        codes, distinct = pd.factorize(cells)
        values = distinct.tolist()
        choices = {part for value in values for part in (value if isinstance(value, tuple) else [value])}
        has_menu = name in listing.menus and len(choices) <= _MOST_CHOICES and (len(choices) > 1 or -1 in codes)
        if choices and (has_menu or name not in ("Model", "Kind of question")):
            menu, is_paragraph = sorted(choices) if has_menu else None, name in listing.paragraphs
            about = {"name": name, "menu": menu, "is_paragraph": is_paragraph}
            columns.append(about | {"values": values, "codes": codes.tolist()})
    return columns


def _shortened(text: str, limit: int = LONGEST_REPLY) -> str:
    """The middle gives way, since the answer is at one end."""
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-(limit // 2) :]}"
