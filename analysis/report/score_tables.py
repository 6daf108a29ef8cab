"""A comparison or a study as a paper's table: a row for each model, and a column for each score.

A table starts in tidy form, with a row for each cell, which pandas can filter or rename before `table` lays it out. A
cell has its `block` and `row`, its `span`, `column` and `place`, its `estimate` or `difference` with `ci_low` and
`ci_high`, a `mark`, and a `note` for the caption. One with a `text` shows that instead. Only a cell that `is_ranked`
can be bold or underlined.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.formats.style import Styler

from analysis.benchmarks.paper import Column, Published
from analysis.core.errors import InputError
from analysis.core.notes import Note, caveat, for_a_paper, gathered, joined, lines
from analysis.report import unread
from analysis.report.tables import CITE, SHADE, styled
from analysis.report.words import PERCENT, decimals, listed, number, title, with_unit
from analysis.results.comparison import Comparison
from analysis.results.run_notes import differences
from analysis.results.scored import Scored
from analysis.results.study import Study
from analysis.results.study.jobs import AS_GIVEN
from analysis.results.study.study_file import citation_of
from analysis.stats.paired import LEVEL, merit, turned

__all__ = ["ablation_cells", "benchmark_cells", "main_cells", "stability", "table"]

KEYS = ["benchmark", "task", "metric", "facet", "group"]  # They pick a column's scores.
SET_APART, AVERAGE = "On part of the items", "Average"
TIED, REPORTED = "≈", "‡"
_BASELINES = {"chance": "Chance", "constant": "Best constant answer"}
_VALUES = ["n", "estimate", "ci_low", "ci_high", "n_runs", "run_sd"]
_DEFAULTS = {
    **dict.fromkeys(("span", "block", "mark", "note", "text", "cite"), ""),
    **dict.fromkeys(("is_ranked", "is_reference", "is_reported", "lower_is_better", "set_apart"), False),
    "unit": PERCENT,
}
_TEST = "paired test, Holm-corrected p"


def main_cells(result: Comparison | Study) -> pd.DataFrame:
    """Each task's ranking score, beside its baselines, and the average over several benchmarks."""
    comparison = result.comparison if isinstance(result, Study) else result
    # A comparison on one task has room for the other headline metrics.
    columns = _main_columns(comparison, isinstance(result, Study) or comparison.ranking["title"].nunique() > 1)
    cells = pd.concat([_model_cells(result, columns), _baseline_cells(comparison, columns)], ignore_index=True)
    cells = pd.concat([cells, _average_cells(cells, columns)], ignore_index=True)
    if isinstance(result, Study):
        return _noted(cells, for_a_paper(comparison.notes))
    further = [note for note in comparison.notes if note.type in ("subset", "set_apart", "repeat_spread")]
    bounds = unread.upper_bounds(comparison.ranking.query("not is_derived"))
    return _noted(cells, caveat(comparison.notes), *lines([*further, *bounds]))


def benchmark_cells(study: Study, name: str) -> pd.DataFrame:
    """A study's models in the columns of a benchmark's own paper, then the baselines and the published rows."""
    comparison, columns = study.comparison, paper_columns(study.comparison, name)
    cells = _model_cells(study, columns)
    published = _published_cells(study, name, columns, cells["row"].unique())
    cells = pd.concat([cells, _baseline_cells(comparison, columns), published], ignore_index=True)
    benchmark = _fullest(comparison, name).benchmark
    return _noted(cells, benchmark.paper.note, benchmark.note, for_a_paper(comparison.notes_on(name)))


def ablation_cells(study: Study) -> pd.DataFrame:
    """Each ablated model's scores, with each ablation's difference beside its score; and then the gaps between them."""
    if not study.ablated:
        return pd.DataFrame()
    tasks = _main_columns(study.comparison, only_ranking=True)
    scores = tasks.assign(place=2 * tasks["place"])
    deltas = tasks.assign(place=2 * tasks["place"] + 1, column="Δ", size=np.nan, lower_is_better=False)
    parts = []
    for model, compared in study.ablated.items():
        changes = study.ablations[study.ablations["model"] == model]
        names = {model: AS_GIVEN if len(study.ablated) > 1 else model}
        own = compared.scores[[*KEYS, "model", *_VALUES]].merge(scores)
        own = own.assign(row=own["model"].replace(names), set_apart=own["n"] != own["size"])
        own = own.iloc[own["model"].map([model, *changes["ablation"], *own["model"]].index).argsort(kind="stable")]
        block = model if len(study.ablated) > 1 else ""
        parts += [own.assign(block=block), _difference_cells(changes, deltas).assign(block=block)]
    for (first, second), gaps in study.gaps.groupby(["model_a", "model_b"], sort=False):
        parts.append(_difference_cells(gaps, deltas).assign(block=f"{first} − {second}"))
    meaning = "Δ: difference from the unchanged model" + (", or between two models." if len(study.gaps) else ".")
    return _noted(pd.concat(parts, ignore_index=True), for_a_paper(study.ablation_notes), before=meaning)


def _difference_cells(found: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    names = [*KEYS, "ablation", "n", "difference", "ci_low", "ci_high", "p", "p_holm", "unread_could_explain"]
    cells = found[names].merge(columns).rename(columns={"ablation": "row"})
    is_significant = cells["p_holm"] < LEVEL
    is_doubtful = is_significant & cells.pop("unread_could_explain")
    notes = np.where(is_significant, f"*: significant ({_TEST} < 0.05).", "")
    return cells.assign(
        mark=np.select([is_doubtful, is_significant], ["*" + unread.DAGGER, "*"], ""),
        note=np.where(is_doubtful, joined([*notes, unread.DAGGER_NOTE]), notes),
    )


def _noted(cells: pd.DataFrame, *after: str, before: str = "") -> pd.DataFrame:
    """Every cell gets the notes on the whole table, so that they outlast a filter."""
    return cells.assign(note=joined([before, *cells["note"].dropna(), *after]))


def _main_columns(comparison: Comparison, only_ranking: bool) -> pd.DataFrame:
    scores = comparison.scores.query("facet == 'overall' and not is_derived")
    parts = []
    for name, rows in (scores[scores["is_headline"]] if only_ranking else scores).groupby("benchmark", sort=False):
        rows, span = rows.drop_duplicates(KEYS), _fullest(comparison, str(name)).benchmark.title
        of_task = (rows["task"].map(title) + " ") if rows["task"].nunique() > 1 else ""
        headings = zip(rows["task"], rows["metric"], of_task + rows["metric"].map(title), strict=True)
        parts.append(_columns(comparison, str(name), [Column(*heading, span) for heading in headings]))
    return pd.concat(parts, ignore_index=True).assign(place=lambda rows: rows.index)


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
        unit, is_lower_better = next(iter(own["unit"]), PERCENT), bool(own["lower_is_better"].any())
        for group in dict.fromkeys([*(known for known in column.groups if known in sizes), *sizes.index]):
            heading = with_unit(column.heading or column.groups.get(group, group), "" if unit == PERCENT else unit)
            keys = (name, column.task, column.metric, column.facet, group)
            rows.append((*keys, column.span, heading, sizes[group], unit, is_lower_better))
    names = [*KEYS, "span", "column", "size", "unit", "lower_is_better"]
    return pd.DataFrame(rows, columns=names).reset_index(names="place")


def _model_cells(result: Comparison | Study, columns: pd.DataFrame) -> pd.DataFrame:
    """The scores of our runs; and in a study also the typed ones, the further columns, the groups and the citations."""
    comparison = result.comparison if isinstance(result, Study) else result
    cells = comparison.scores[[*KEYS, "model", *_VALUES, "is_headline", "set_apart"]].merge(columns)
    cells = cells.dropna(subset="estimate").assign(is_ranked=lambda rows: ~rows["set_apart"], is_reported=False)
    cells = cells.merge(_ties(comparison, cells), "left")
    groups = dict.fromkeys(comparison.ranking["model"], "")
    if isinstance(result, Study):
        given, groups = result.parameters, result.parameters.groups
        cells = pd.concat([cells, reported_scores(result).merge(columns)], ignore_index=True)
        further = given.columns.melt(var_name="column", value_name="text", ignore_index=False).dropna()
        further["place"] = further["column"].map(list(given.columns).index) - given.columns.shape[1]
        rows = cells.groupby("model", as_index=False)["set_apart"].all()
        cells = pd.concat([cells, rows.merge(further.reset_index(names="model"))], ignore_index=True)
        cells["cite"] = cells["model"].map(lambda model: citation_of(given.models[model]))
    block = cells["model"].map(groups).replace("", "Other models" if any(groups.values()) else "")
    cells = cells.assign(
        block=block.mask(cells["set_apart"], SET_APART),
        row=cells["model"],
        is_reference=cells["model"] == comparison.parameters.reference,
        order=cells["model"].map(list(groups).index),
    )
    return cells.sort_values(["set_apart", "order", "place"], ignore_index=True).drop(columns="order")


def _ties(comparison: Comparison, cells: pd.DataFrame) -> pd.DataFrame:
    """The `mark` and `note` of each overall score whose gap to the reference, or else to the best run, may be none."""
    overall = cells[(cells["facet"] == "overall") & cells["is_ranked"]]
    best = overall.loc[merit(overall).groupby(overall["place"]).idxmax()]
    anchors = best[[*KEYS, "place"]].assign(model_a=comparison.parameters.reference or best["model"])
    pairs = comparison.differences.query("not set_apart and facet == 'overall'")
    pairs = pd.concat([pairs, turned(pairs)]).merge(anchors).dropna(subset="p_holm")
    whom = comparison.parameters.reference or "the best model that we evaluated"
    score = "overall score " if (cells["facet"] != "overall").any() else ""
    holds = [pairs["p_holm"] >= LEVEL, pairs["unread_could_explain"]]
    notes = [f"{TIED}: {score}not significantly different from {whom} ({_TEST} ≥ 0.05).", unread.DAGGER_NOTE]
    marks = {"mark": np.select(holds, [TIED, unread.DAGGER], ""), "note": np.select(holds, notes, "")}
    return pairs[["place"]].assign(model=pairs["model_b"], **marks)


def reported_scores(study: Study) -> pd.DataFrame:
    """The study's typed scores under the KEYS. Where a model was also run, its run stands in their place."""
    comparison, rows = study.comparison, []
    main = _main_columns(comparison, only_ranking=True)
    for name, typed in study.parameters.typed_scores().groupby("benchmark"):
        if name not in comparison.methods:
            continue
        ranking = main[main["benchmark"] == name]
        columns = pd.concat([paper_columns(comparison, str(name)), ranking]).to_dict("records")
        for model, _, heading, text in typed[~typed["model"].isin(comparison.methods[str(name)])].to_numpy():
            column = _column_meant(heading, columns, ranking, f"{model}'s score on {name}")
            value = float(text.rstrip("% "))
            if column["unit"] == PERCENT and not (0 <= value <= 100 and (not 0 < value < 1 or text.endswith("%"))):
                raise InputError(
                    f"{model}'s score of {text} on {name} must be in percent, as in 41.6. For less than 1, write 0.8%."
                )
            rows.append((model, *(column[key] for key in KEYS), value, text.rstrip("% ")))
    table = pd.DataFrame(rows, columns=["model", *KEYS, "estimate", "text"]).astype({"estimate": float})
    if len(twice := table[table.duplicated(["model", *KEYS])]):
        raise InputError(f"Two of {twice['model'].iloc[0]}'s scores are for one column. Keep one of them.")
    # Our judge of captions has a scale of its own.
    unlike = [
        name for name in comparison.methods for note in comparison.notes_on(name) if note.type == "embedded_judge"
    ]
    return table.assign(is_ranked=~table["benchmark"].isin(unlike), is_reported=True, set_apart=False)


def _column_meant(heading: str, columns: list[dict[Any, Any]], ranking: pd.DataFrame, whose: str) -> dict[Any, Any]:
    """By its heading, with or without the one above it, or else by its group or its metric."""
    headings = [f"{column['span']} {column['column']}".strip() for column in columns]
    own = [column["metric"] if column["facet"] == "overall" else column["group"] for column in columns]
    for names in (headings, [column["column"] for column in columns], own):
        found = [column for column, name in zip(columns, names, strict=True) if _plain(name) == _plain(heading)]
        if len({tuple(column[key] for key in KEYS) for column in found}) == 1:
            return found[0]
    if len(ranking) == 1 and _plain(heading) in ("", "overall", "all", "avg", "average"):
        return ranking.to_dict("records")[0]
    cause = f"has the heading {heading}, which is no single column's" if heading else "could be that of several tasks"
    raise InputError(f"{whose} {cause}. Write it as {{HEADING: 41.6}}, with one of: {', '.join(headings)}.")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _average_cells(cells: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """Each benchmark counts once, with the mean of its tasks. It takes percentages in which higher is better."""
    is_usable = (columns["unit"] == PERCENT) & ~columns["lower_is_better"]
    usable = columns[is_usable.groupby(columns["benchmark"]).transform("all")]
    if usable["benchmark"].nunique() < 2:
        return pd.DataFrame()
    scores = cells[cells["place"].isin(usable["place"]) & cells["set_apart"].ne(True)]
    scores = scores[scores.groupby(["block", "row"])["place"].transform("size") == len(usable)]
    weights = 1 / scores["benchmark"].map(usable["benchmark"].value_counts()) / usable["benchmark"].nunique()
    flags = {name: scores[name].eq(True) for name in ("is_ranked", "is_reported", "is_reference")}
    parts = scores[["block", "row"]].assign(estimate=scores["estimate"] * weights, **flags)
    means = parts.groupby(["block", "row"], sort=False).agg(
        {"estimate": "sum"} | dict.fromkeys(flags, "any") | {"is_ranked": "all"}
    )
    over = listed(list(usable["span"].unique())) if len(usable) < len(columns) else "the benchmarks"
    note = f"{AVERAGE}: mean over {over}" + (", each as the mean of its tasks." if weights.nunique() > 1 else ".")
    return means.reset_index().assign(column=AVERAGE, place=len(columns), note=note)


def _fullest(comparison: Comparison, name: str, task: str | None = None) -> Scored:
    """A run on all the items of a benchmark, or of one of its tasks."""
    scores = comparison.scores.loc[lambda rows: (rows["benchmark"] == name) & ~rows["set_apart"] & rows["is_headline"]]
    model = (scores[scores["task"] == task] if task else scores).nlargest(1, "n")["model"].item()
    return comparison.methods[name][model][0]


def _baseline_cells(comparison: Comparison, columns: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for (name, task, facet), wanted in columns.groupby(["benchmark", "task", "facet"], sort=False):
        facets, metrics = [] if facet == "overall" else [str(facet)], list(wanted["metric"].unique())
        scores = _fullest(comparison, str(name), str(task)).breakdown(*facets, task=str(task), metric=metrics)
        parts.append(wanted.merge(scores[["metric", "group", *_BASELINES]]))
    cells = pd.concat(parts).melt(list(columns), list(_BASELINES), "row", "estimate").dropna(subset="estimate")
    return cells.assign(block="Baselines", row=cells["row"].map(_BASELINES))


def published_beside(study: Study, name: str) -> tuple[Published | str, list[Note]]:
    """What may stand beside a study's runs on a benchmark, or else why nothing may; and how those runs differ."""
    comparison = study.comparison
    ranked = comparison.scores.loc[lambda rows: (rows["benchmark"] == name) & ~rows["set_apart"], "model"]
    runs = {model: comparison.methods[name][model][0] for model in ranked.unique()}
    scored, judges = _fullest(comparison, name), {run.scoring.judge for run in runs.values()}
    judge = judges.pop() if len(judges) == 1 else ""
    published = scored.benchmark.published_beside(scored.items, judge) if study.parameters.published else ""
    if isinstance(published, str):
        return published, []
    unlike = {
        model: differences(one.run, one.data, int(one.items["score"].notna().sum()), published)
        for model, one in runs.items()
    }
    return published, gathered(unlike, scored.benchmark.title)


def _published_cells(study: Study, name: str, columns: pd.DataFrame, above: Iterable[str]) -> pd.DataFrame:
    """The human and the published rows, without the models that stand `above` them."""
    published, unlike = published_beside(study, name)
    if isinstance(published, str):
        return pd.DataFrame()
    rows = published.rows.sort_values("kind", kind="stable", ignore_index=True)  # Humans first.
    if isinstance(wanted := study.parameters.published, list):
        rows = rows[(rows["kind"] == "Human") | rows["model"].isin(wanted)]
    stored = [re.split(r"[:/]|__", scored.model)[-1] for scored in study.runs[name].values()]
    rows = rows[~rows["model"].map(_plain).isin(list(map(_plain, [*above, *stored])))]

    keys = columns.assign(key=columns["group"].where(columns["facet"] != "overall", columns["metric"]))
    names = list(keys["key"][keys["key"].isin(rows.columns)].unique())
    scores = rows.melt(["model", "kind"], names, "key", "estimate", ignore_index=False)
    cells = scores.loc[rows.index].merge(keys).dropna(subset="estimate")
    ways = list(dict.fromkeys(filter(None, (note.values["what"] for note in unlike))))
    scored = _fullest(study.comparison, name)
    is_on_these_items = len(scored.reviewed.before) == published.items and not scored.data.synthetic
    return cells[[*columns, "estimate"]].assign(
        block=cells["kind"].map({"Human": "Human, as published", "Published model": "Models, as published"}),
        row=cells["model"],
        text=[number(value, digits=published.digits) for value in cells["estimate"]],
        is_ranked=(cells["kind"] != "Human") & is_on_these_items,
        note=f"{published.note} Our runs differ from them in {listed(ways)}.",
    )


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


def table(cells: pd.DataFrame, intervals: bool = False, heading: str = "Model") -> Styler | None:
    """The cells as a table for `report.add`, with a note that explains its marks.

    Blocks and rows come in the cells' order, and columns in that of `place`. The best score of a column is bold and
    the second is underlined, and the reference's row is shaded. With `intervals`, each score has its 95% interval below
    it. The first row holds each column's n, and a row that is set apart has its own beside its name.
    """
    if cells.empty:
        return None
    absent = [name for name in (*_DEFAULTS, *_VALUES, "difference", "size") if name not in cells]
    cells = cells.reset_index(drop=True).assign(**dict.fromkeys(absent, np.nan))
    cells = cells.assign(**{name: cells[name].astype(object).fillna(usual) for name, usual in _DEFAULTS.items()})
    cells = cells.infer_objects()
    records, rows = cells.to_dict("records"), cells.groupby(["block", "row"], sort=False)
    columns = cells.drop_duplicates("place").sort_values("place")
    order = sorted(rows.groups, key=lambda row: (list(cells["block"]).index(row[0]), min(rows.groups[row])))

    def grid(values: Any, empty: Any, first: list[Any] | None = None, top: list[Any] | None = None) -> pd.DataFrame:
        """A value for each cell, after the column of names and below the row of n."""
        wide = cells.assign(value=values).pivot(index=["block", "row"], columns="place", values="value")
        body = wide.reindex(index=order, columns=columns["place"]).astype(object).fillna(empty).to_numpy()
        named = ([name, *row] for name, row in zip(first or [empty] * len(order), body, strict=True))
        return pd.DataFrame([top or [empty] * (len(columns) + 1), *named])

    # A row that is all from another paper is marked once, at its name.
    is_typed_row = (cells["is_reported"] | cells["estimate"].isna()).groupby(rows.ngroup()).transform("all")
    marks = cells["mark"] + np.where(cells["is_reported"] & ~is_typed_row, REPORTED, "")
    values = pd.Series(map(_value, records))
    sizes = columns["size"].map("{:,.0f}".format, na_action="ignore").astype(object).fillna("")
    texts = grid(values + marks, "–", [_name(row[1], rows.get_group(row)) for row in order], ["n", *sizes])
    names = columns["column"] + np.where(columns["lower_is_better"], " ↓", "")
    texts.columns = pd.MultiIndex.from_arrays([["", *columns["span"]], [heading, *names]])

    css = grid("", "").to_numpy(object, copy=True)
    for line, row in enumerate(map(rows.get_group, order), 1):
        css[line] += f"{SHADE}: #8882;" if row["is_reference"].any() else ""
        css[line, 0] += f"{CITE}: {keys};" if (keys := row["cite"].max()) else ""
    ranks = _ranks(cells, values)
    key = {
        "Best in bold" + (", second best underlined." if (ranks == 2).any() else "."): (ranks == 1).any(),
        "↓: lower is better.": columns["lower_is_better"].any(),
        "±: standard deviation over runs.": cells["run_sd"].notna().any(),
        "Brackets: 95% confidence intervals.": intervals,
        f"{REPORTED}: as reported by its authors, and not tested.": cells["is_reported"].any(),
    }
    return styled(
        texts,
        row_groups=["", *(block for block, _ in order)],
        bold=grid(ranks == 1, False).to_numpy(bool),
        underlined=grid(ranks == 2, False).to_numpy(bool),
        below=grid([_interval(cell) if intervals else "" for cell in records], ""),
        css=css,
        note=joined([*(words for words, is_used in key.items() if is_used), *cells["note"].unique()]),
        tidy=cells.drop(columns=["note", *absent], errors="ignore"),
    )


def _ranks(cells: pd.DataFrame, texts: pd.Series) -> pd.Series:
    """Each score's place in its column, by what is printed. One score is not the best, and of two none is second."""
    printed = pd.to_numeric(texts.str.partition(" ")[0].str.replace("−", "-").where(cells["is_ranked"]))
    rivals = merit(cells.assign(estimate=printed)).groupby(cells["place"])
    ranks = rivals.rank(method="dense", ascending=False)
    return ranks.where(ranks < rivals.transform("count"))


def _value(cell: dict[Any, Any]) -> str:
    if cell["text"]:
        return str(cell["text"]).replace("-", "−") if pd.notna(cell["estimate"]) else str(cell["text"])
    name = "difference" if pd.notna(cell["difference"]) else "estimate"
    digits = decimals(cell, name)
    spread = f" ± {number(cell['run_sd'], digits=digits)}" if pd.notna(cell["run_sd"]) else ""
    return number(cell[name], name == "difference", digits).replace("-", "−") + spread


def _interval(cell: dict[Any, Any]) -> str:
    low, high = (number(cell[end], digits=decimals(cell)) for end in ("ci_low", "ci_high"))
    return "" if pd.isna(cell["ci_low"]) else f"[{low}, {high}]".replace("-", "−")


def _name(name: str, cells: pd.DataFrame) -> str:
    """Marked if all its scores are another paper's, and with the n of each task where that is not the column's."""
    scores = cells.dropna(subset="estimate")
    if not scores["set_apart"].any():
        return name + REPORTED if len(scores) and scores["is_reported"].all() else name
    ranking = (
        scores[scores["is_headline"].eq(True) & (scores["facet"] == "overall")] if "is_headline" in cells else scores
    )
    return f"{name} (n = {', '.join(f'{n:,.0f}' for n in (ranking if len(ranking) else scores)['n'])})"
