"""Every item of a report, packed so that the page can filter and search them."""

import gzip
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.item_record import ItemRecord, item_records
from analysis.report.words import title
from analysis.results.auditing import PROBES, Audit
from analysis.results.review import by_first_reply
from analysis.results.scored import Scored

_REPLY, _TAGS = "Reply", "Reviewed as"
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
    table = _side_by_side({label: _items(one, facets) for label, one in runs.items()})
    menus = ["Model", "Result", "Status", "Kind of question", *map(_facet_heading, facets), _TAGS]
    paragraphs = ["Question", "Options", "Right answer", "Reading", _REPLY]
    listings = [Listing(f"{benchmark.title}: items", table, menus, paragraphs)]
    for task in benchmark.max_tokens:
        if headings := (kind := benchmark.kind_of(task)).unit_headings:
            units = _side_by_side({label: _units(one, task) for label, one in runs.items() if task in one.tasks})
            menus = ["Model", "Outcome", *(heading for name, heading in headings.items() if name in benchmark.facets)]
            paragraphs = [headings[name] for name in kind.unit_texts]
            listings.insert(0, Listing(f"{benchmark.title}: actions", units, menus, paragraphs))
    return listings


def of_audit(audited: Audit) -> list[Listing]:
    """The questions, with what each probe scores."""
    items, benchmark = audited.items, audited.data.benchmark
    facets = [*benchmark.facets_of(items), *audited.reviewed.facets]
    columns = {"Item": items["item_id"], "Kind of question": items["task"].map(title)}
    columns["Probes"] = items["probes"].map({"passed": "A probe passes", "failed": "All probes fail"})
    columns |= _facets(items, facets, benchmark.long_names) | {probe: _rounded(items[probe]) for probe in PROBES}
    table = pd.DataFrame(columns | _questions(item_records(benchmark, [("", items)]).values()))
    menus = ["Kind of question", "Probes", *map(_facet_heading, facets), *PROBES]
    return [Listing(f"{benchmark.title}: questions", table, menus, ["Question", "Options", "Right answer"])]


def _side_by_side(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The models' rows about one item stand together, which also packs far better."""
    table = pd.concat(tables, names=["Model"]).reset_index(level=0)
    table = table.iloc[np.argsort(pd.factorize(table["Item"])[0], kind="stable")].reset_index(drop=True)
    return table[["Item", *table.columns.drop("Item")]]


def _items(scored: Scored, facets: list[str]) -> pd.DataFrame:
    items, benchmark = scored.items, scored.benchmark
    records = list(item_records(benchmark, [(scored.model, by_first_reply(items))]).values())
    replies = [record.replies[0] for record in records]
    columns = {
        "Item": items["item_id"],
        "Result": [reply.verdict for reply in replies],
        "Status": items["status"],
        "Score": [None if reply.score is None else f"{reply.score:.2f}" for reply in replies],
        "Kind of question": items["task"].map(title),
        **_facets(items, facets, benchmark.long_names),
        _TAGS: items["item_id"].map(scored.reviewed.review.tags().groupby("item_id")["category"].agg(_distinct)),
        **_questions(records),
        "Reading": [reply.reading for reply in replies],
        _REPLY: [reply.short_text or None for reply in replies],
    }
    return pd.DataFrame(columns)


def _distinct(texts: pd.Series) -> tuple[str, ...]:
    return tuple(sorted(set(texts)))


def _units(scored: Scored, name: str) -> pd.DataFrame:
    task, kind = scored.tasks[name], scored.benchmark.kind_of(name)
    units = task.repeats[0].units if task.repeats else task.units
    cells = {heading: units[column] for column, heading in kind.unit_headings.items()}
    cells = {heading: _rounded(values) if values.dtype == float else values for heading, values in cells.items()}
    outcomes = kind.classify(units).replace("", "right").fillna("not judged")
    return pd.DataFrame({"Item": units["item_id"], "Outcome": outcomes} | cells)


def _facet_heading(facet: str) -> str:
    """One that a fixed column has already is told apart."""
    fixed = ("Item", "Model", "Result", "Status", "Score", "Question", "Options", "Probes", "Reading", _REPLY)
    return f"{title(facet)} (facet)" if title(facet) in fixed else title(facet)


def _facets(items: pd.DataFrame, facets: list[str], long_names: Mapping[str, str]) -> dict[str, pd.Series]:
    def cell(value: Any) -> Any:
        return tuple(map(str, value)) if isinstance(value, list) else long_names.get(str(value), str(value))

    def column(values: pd.Series) -> pd.Series:
        if values.dtype == "str" and not long_names:
            return values
        return values.astype(object).map(cell, na_action="ignore")

    return {_facet_heading(facet): column(items[facet]) for facet in facets if facet in items}


def _questions(records: Collection[ItemRecord]) -> dict[str, Any]:
    return {
        "Question": [record.question or None for record in records],
        "Options": ["\n".join(f"{one.label}. {one.text}" for one in record.options) or None for record in records],
        "Right answer": [record.gold.text or None for record in records],
    }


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
