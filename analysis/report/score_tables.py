"""A comparison as a paper's table: a row for each model, and a column for each score.

A table starts in tidy form, with a row for each cell, which pandas can filter or rename before `table` lays it out. A
cell has its `block` and `row`, its `span`, `column` and `place`, its `estimate` or `difference` with `ci_low` and
`ci_high`, whether it `is_best` or `is_tied` with the best, a `mark`, and a `note` for the caption.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from pandas.io.formats.style import Styler

from analysis.benchmarks.paper import Column, Published
from analysis.core.notes import Note, caveat, gathered, joined, lines
from analysis.report import unread
from analysis.report.tables import styled
from analysis.report.words import PERCENT, decimals, number, title, with_unit
from analysis.results.comparison import Comparison
from analysis.results.run_notes import differences
from analysis.results.scored import Scored
from analysis.results.study import Study
from analysis.stats.paired import LEVEL, merit, significant_wins

__all__ = ["ablation_cells", "benchmark_cells", "key", "main_cells", "stability", "table"]

KEYS = ["benchmark", "task", "metric", "facet", "group"]  # They pick a column's scores.
SET_APART = "On part of the items"
_BASELINES = {"chance": "Chance", "constant": "Best constant answer"}
_VALUES = ["n", "estimate", "ci_low", "ci_high"]
_DEFAULTS = {"span": "", "block": "", "mark": "", "note": "", "is_best": False, "is_tied": False, "set_apart": False}


def key(comparison: Comparison, ties: bool = False) -> str:
    """What a table's emphasis means, for its caption."""
    words = ["Bold: the best of our runs."]
    if ties:
        words.append("Underlined: not significantly different from it (paired test at 5%, Holm's correction).")
    if reference := comparison.parameters.reference:
        words.append(
            f"↑ ↓: significantly above or below {reference} (paired test at 5%, Holm's correction over its pairs only)."
        )
    return " ".join(words)


def main_cells(comparison: Comparison, groups: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Each task's ranking score, beside its baselines. `groups` gives the models' order, and each its row group."""
    ranking = comparison.ranking.query("not is_derived")
    scores = comparison.scores.query("facet == 'overall' and not is_derived")
    if groups is not None or ranking["title"].nunique() > 1:  # Else there is room for the other headline metrics.
        scores = scores[scores["is_headline"]]
    parts = []
    for name, rows in scores.drop_duplicates(KEYS).groupby("benchmark", sort=False):
        span = _fullest(comparison, str(name)).benchmark.title
        of_task = (rows["task"].map(title) + " ") if rows["task"].nunique() > 1 else ""
        headings = zip(rows["task"], rows["metric"], of_task + rows["metric"].map(title), strict=True)
        parts.append(_columns(comparison, str(name), [Column(*heading, span) for heading in headings]))
    columns = pd.concat(parts, ignore_index=True).assign(place=lambda rows: rows.index)
    cells = _model_cells(comparison, columns, dict.fromkeys(ranking["model"], "") if groups is None else groups)
    note = _note(comparison.notes, ranking, cells)
    return pd.concat([cells, _baseline_cells(comparison, columns)], ignore_index=True).assign(note=note)


def benchmark_cells(study: Study, name: str) -> pd.DataFrame:
    """A study's models in the columns of a benchmark's own paper, then the baselines and the published rows."""
    comparison, columns = study.comparison, paper_columns(study.comparison, name)
    cells = _model_cells(comparison, columns, study.parameters.groups)
    ranking = comparison.ranking.loc[lambda rows: (rows["benchmark"] == name) & ~rows["is_derived"]]
    notes = comparison.notes_on(name)
    if absent := tuple(model for model in study.parameters.models if model not in study.runs[name]):
        notes.append(Note("no_result", runs=absent))
    published, of_published = _published_cells(study, name, columns)
    note = joined([_note(notes, ranking, cells), _fullest(comparison, name).benchmark.paper.note, *of_published])
    return pd.concat([cells, _baseline_cells(comparison, columns), published], ignore_index=True).assign(note=note)


def ablation_cells(study: Study) -> pd.DataFrame:
    """The reference's score in each task, and below it each ablation's difference from that."""
    if study.ablated is None:
        return pd.DataFrame()
    reference, changes = str(study.parameters.reference), study.ablations
    own = main_cells(study.ablated, {reference: ""}).query("row == @reference").assign(block="", set_apart=False)
    own = own.assign(is_best=False, is_tied=False, size=own["n"])
    gaps = changes.merge(own[[*KEYS, "span", "column", "place", "size"]])
    arrows = (gaps["difference"] > 0).map({True: "↑", False: "↓"}).where(gaps["p_holm"] < LEVEL, "")
    gaps = gaps.assign(block=f"Difference from {reference}", row=gaps["ablation"], set_apart=gaps["n"] != gaps["size"])
    gaps = gaps.assign(mark=arrows + unread.daggers(gaps).str.strip())
    shown = ["block", "row", "span", "column", "place", "size", "mark", "set_apart", *KEYS, "unit"]
    of_gaps = ["n", "difference", "ci_low", "ci_high", "p", "p_holm", "score"]
    notes = [study.ablated.caveat, unread.DAGGER_NOTE if unread.has_daggers(gaps) else ""]
    if (gaps["difference"].eq(0) & gaps["p"].eq(1)).any():
        notes.append("Where no score changes, the interval allows for changes on videos that were not seen.")
    return pd.concat([own[shown + _VALUES], gaps[shown + of_gaps]], ignore_index=True).assign(note=joined(notes))


def paper_columns(comparison: Comparison, name: str) -> pd.DataFrame:
    """The columns of a benchmark's paper. One that has no paper gets its headline metrics, and its facets' groups."""
    if wanted := list(_fullest(comparison, name).benchmark.paper.columns):
        return _columns(comparison, name, wanted)
    scores = comparison.scores.loc[lambda rows: (rows["benchmark"] == name) & ~rows["is_derived"]]
    for task, metric, facet in scores[["task", "metric", "facet"]].drop_duplicates().itertuples(index=False):
        column = Column(task, metric, title(metric) if facet == "overall" else "", title(facet), facet)
        wanted.append(replace(column, span=f"{title(task)}: {column.span}") if scores["task"].nunique() > 1 else column)
    return _columns(comparison, name, wanted)


def _columns(comparison: Comparison, name: str, wanted: list[Column]) -> pd.DataFrame:
    """A row for each column: the KEYS, its `span` and `column` as headings, its `place`, and its n as `size`."""
    ranked = comparison.scores.loc[lambda rows: (rows["benchmark"] == name) & ~rows["set_apart"]]
    rows = []
    for column in wanted:
        scores = ranked[(ranked["task"] == column.task) & (ranked["facet"] == column.facet)]
        own = scores[scores["metric"] == column.metric]
        sizes = scores[scores["is_headline"]].groupby("group", sort=False)["n"].max()
        # Where n depends on the model, as precision's does, the column has the task's n.
        sizes.update(own.groupby("group")["n"].max()[own.groupby("group")["n"].nunique() == 1])
        about = [*(set(own["unit"]) - {PERCENT}), "lower is better" if own["lower_is_better"].any() else ""]
        for group in dict.fromkeys([*(known for known in column.groups if known in sizes), *sizes.index]):
            heading = with_unit(column.heading or column.groups.get(group, group), ", ".join(filter(None, about)))
            rows.append((name, column.task, column.metric, column.facet, group, column.span, heading, sizes[group]))
    return pd.DataFrame(rows, columns=[*KEYS, "span", "column", "size"]).reset_index(names="place")


def _model_cells(comparison: Comparison, columns: pd.DataFrame, groups: Mapping[str, str]) -> pd.DataFrame:
    cells = comparison.scores.merge(columns).dropna(subset="estimate")
    cells = cells[cells["model"].isin(groups)].reset_index(drop=True)
    printed = [float(number(row["estimate"], digits=decimals(row))) for row in cells.to_dict("records")]
    rivals = merit(cells.assign(estimate=printed)).where(~cells["set_apart"]).groupby(cells["place"])
    cells["is_best"] = (rivals.transform("max") == rivals.obj) & (rivals.transform("count") > 1)

    pairs = comparison.differences.merge(columns[[*KEYS, "place"]]).query("not set_apart")
    best = set(cells.loc[cells["is_best"], ["place", "model"]].itertuples(False, None))
    tested = {
        (place, b)
        for place, *pair in _rows(pairs, "model_a", "model_b")
        for a, b in (pair, pair[::-1])
        if (place, a) in best
    }
    beaten = {
        (place, loser)
        for place, winner, loser in _rows(significant_wins(pairs), "winner", "loser")
        if (place, winner) in best
    }
    cells["is_tied"] = [cell in tested - beaten - best for cell in _rows(cells, "model")]

    found = pairs[(pairs["model_a"] == comparison.parameters.reference) & (pairs["p_holm"] < LEVEL)]
    marks = (found["difference"] > 0).map({True: "↓", False: "↑"}).astype("str") + unread.daggers(found).str.strip()
    by_cell = dict(zip(_rows(found, "model_b"), marks, strict=True))
    block = cells["model"].map(groups).replace("", "Other models" if any(groups.values()) else "")
    cells = cells.assign(
        mark=[by_cell.get(cell, "") for cell in _rows(cells, "model")],
        block=block.mask(cells["set_apart"], SET_APART),
        row=cells["model"],
        order=cells["model"].map(list(groups).index),
    ).sort_values(["set_apart", "order", "place"], ignore_index=True)
    return cells[
        [*columns, "model", "block", "row", *_VALUES, "unit", "is_best", "is_tied", "mark", "is_headline", "set_apart"]
    ]


def _rows(table: pd.DataFrame, *names: str) -> list[tuple[Any, ...]]:
    return list(table[["place", *names]].itertuples(False, None))


def _fullest(comparison: Comparison, name: str, task: str | None = None) -> Scored:
    """A run on all the items of a benchmark, or of one of its tasks."""
    scores = comparison.scores.loc[lambda rows: (rows["benchmark"] == name) & ~rows["set_apart"] & rows["is_headline"]]
    return comparison.runs[name][(scores[scores["task"] == task] if task else scores).nlargest(1, "n")["model"].item()]


def _baseline_cells(comparison: Comparison, columns: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for (name, task, facet), wanted in columns.groupby(["benchmark", "task", "facet"], sort=False):
        facets, metrics = [] if facet == "overall" else [str(facet)], list(wanted["metric"].unique())
        scores = _fullest(comparison, str(name), str(task)).breakdown(*facets, task=str(task), metric=metrics)
        parts.append(wanted.merge(scores[["metric", "group", "unit", *_BASELINES]]))
    cells = pd.concat(parts).melt([*columns, "unit"], list(_BASELINES), "row", "estimate").dropna(subset="estimate")
    return cells.assign(block="No model", row=cells["row"].map(_BASELINES))


def _published_cells(study: Study, name: str, columns: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The human and the published rows, and what the caption must say of them."""
    scored, wanted = _fullest(study.comparison, name), study.parameters.published
    ranked = study.comparison.scores.loc[lambda rows: (rows["benchmark"] == name) & ~rows["set_apart"], "model"]
    runs = {model: run for model, run in study.runs[name].items() if model in set(ranked)}
    judges = {run.scoring.judge for run in runs.values()}
    published = (
        scored.benchmark.published_beside(scored.items, judges.pop() if len(judges) == 1 else "") if wanted else ""
    )
    if not isinstance(published, Published):
        return pd.DataFrame(), [published]
    rows = published.rows.sort_values("kind", kind="stable", ignore_index=True)  # Humans first.
    if isinstance(wanted, list):
        rows = rows[(rows["kind"] == "Human") | rows["model"].isin(wanted)]
    keys = columns.assign(key=columns["group"].where(columns["facet"] != "overall", columns["metric"]))
    scores = rows.melt(
        ["model", "kind"],
        list(keys["key"][keys["key"].isin(rows.columns)].unique()),
        "key",
        "estimate",
        ignore_index=False,
    )
    cells = scores.loc[rows.index].merge(keys).dropna(subset="estimate")
    blocks = {"Human": "Human, as published", "Published model": "Models, as published"}
    cells = cells[[*columns, "estimate"]].assign(block=cells["kind"].map(blocks), row=cells["model"])
    unlike = {
        model: differences(one.run, one.data, int(one.items["score"].notna().sum()), published)
        for model, one in runs.items()
    }
    return cells, [published.note, *lines(gathered(unlike))]


def _note(notes: list[Note], ranking: pd.DataFrame, cells: pd.DataFrame) -> str:
    """What qualifies a table's scores."""
    further = [
        note for note in notes if note.type in ("subset", "blank_facet", "set_apart", "no_result", "repeat_spread")
    ]
    dagger = unread.DAGGER_NOTE if cells["mark"].str.contains(unread.DAGGER).any() else ""
    return joined([caveat(notes), *lines([*further, *unread.upper_bounds(ranking)]), dagger])


def stability(comparison: Comparison) -> Styler | None:
    """For each task with two or more models, how its ranking fares on other sets of videos."""
    if (data := comparison.stability).empty:
        return None
    text = {
        "Check": data["check"].str.capitalize(),
        "Videos": data["videos"].map("{:,}".format),
        "Mean ρ": data["rho"].map("{:.3f}".format),
        "Low ρ": data["rho_low"].map("{:.3f}".format),
        "Leader kept (%)": data["leader_kept"].map(number),
        "Order kept (%)": data["order_kept"].map(number),
        "Largest change": data.apply(
            lambda row: number(row["largest_change"], digits=decimals(row, "largest_change")), axis=1
        ),
    }
    note = (
        "Each check ranks the models again. ρ is Spearman's correlation with the whole ranking; low is its least "
        "value, or for samples its 2.5th percentile. The largest change is that of any model's score."
    )
    groups = data["title"] + ", led by " + data["leader"]
    return styled(pd.DataFrame(text).replace("^-", "−", regex=True), row_groups=groups, note=note, tidy=data)


def table(cells: pd.DataFrame, intervals: bool = False, heading: str = "Model", ties: bool = False) -> Styler | None:
    """The cells as a table for `report.add`.

    Blocks and rows come in the cells' order, and columns in that of `place`. With `intervals`, each score has its 95%
    interval below it, and with `ties` those tied with the best are underlined. The first row holds each column's n,
    and a row that is set apart has its own beside its name.
    """
    if cells.empty:
        return None
    absent = [name for name in (*_DEFAULTS, "estimate", "difference", "ci_low", "ci_high", "unit") if name not in cells]
    cells = cells.reset_index(drop=True).assign(**dict.fromkeys(absent)).fillna(_DEFAULTS | {"unit": PERCENT})
    columns = cells.drop_duplicates("place").sort_values("place")
    rows = cells.groupby(["block", "row"], sort=False)
    order = sorted(rows.groups, key=lambda row: (list(cells["block"]).index(row[0]), min(rows.groups[row])))

    def grid(values: Any, first: list[Any], top: Any, empty: Any) -> pd.DataFrame:
        """A value for each cell, after the column of names and below the row of n."""
        wide = cells.assign(value=values).pivot(index=["block", "row"], columns="place", values="value")
        wide = wide.reindex(index=order, columns=columns["place"]).astype(object).fillna(empty)
        return pd.DataFrame([top, *([name, *row] for name, row in zip(first, wide.to_numpy(), strict=True))])

    records, width = cells.to_dict("records"), len(columns) + 1
    names = [_name(row[1], rows.get_group(row)) for row in order]
    texts = grid(
        [_value(cell) + cell["mark"] for cell in records], names, ["n", *columns["size"].map("{:,.0f}".format)], "–"
    )
    texts.columns = pd.MultiIndex.from_arrays([["", *columns["span"]], [heading, *columns["column"]]])
    bold, underlined = (
        grid(values, [False] * len(order), [False] * width, False).to_numpy(bool)
        for values in (cells["is_best"], cells["is_tied"].astype(bool) & ties)
    )
    below = grid([_interval(cell) if intervals else "" for cell in records], [""] * len(order), [""] * width, "")
    return styled(
        texts,
        row_groups=["", *(block for block, _ in order)],
        bold=bold,
        underlined=underlined,
        below=below,
        note=joined(cells["note"].unique()),
        tidy=cells.drop(columns=["note", *absent], errors="ignore"),
    )


def _value(cell: dict[Any, Any]) -> str:
    name = "difference" if pd.notna(cell["difference"]) else "estimate"
    return number(cell[name], name == "difference", decimals(cell, name)).replace("-", "−")


def _interval(cell: dict[Any, Any]) -> str:
    low, high = (number(cell[end], digits=decimals(cell)) for end in ("ci_low", "ci_high"))
    return "" if pd.isna(cell["ci_low"]) else f"[{low}, {high}]".replace("-", "−")


def _name(name: str, cells: pd.DataFrame) -> str:
    """With the n of each task, where that is not the column's."""
    if not cells["set_apart"].any():
        return name
    ranking = cells[cells["is_headline"].eq(True) & (cells["facet"] == "overall")] if "is_headline" in cells else cells
    return f"{name} (n = {', '.join(f'{n:,.0f}' for n in (ranking if len(ranking) else cells)['n'])})"
