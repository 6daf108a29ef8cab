"""A study's tables in tidy form: a row for each cell, which pandas can filter or rename before `table` lays them out.

A cell has its `block` and `row`, its `span`, `column` and `place`, its `estimate` with `ci_low` and `ci_high`, whether
it `is_best`, a `mark`, and a `note` for the caption.
"""

import numpy as np
import pandas as pd

from analysis.benchmarks.paper import Published, paper_of
from analysis.core.notes import joined
from analysis.report import doubts
from analysis.report.paper.columns import KEYS, columns_of
from analysis.report.paper.objections import lacking_replies, part_of_release
from analysis.report.views import published as beside
from analysis.report.words import count, number, title
from analysis.results.breakdown import break_down
from analysis.results.columns import blank_facets
from analysis.core.notes import SYNTHETIC
from analysis.results.study import Study
from analysis.results.study.standings import Standing
from analysis.stats.paired import LEVEL

SET_APART = "On part of the items"
_SET_APART_NOTE = "Runs on part of the items are not comparable with the others, and are never bold."
_CONSTANT = "Best constant answer"
_VALUES = ["n", "estimate", "ci_low", "ci_high"]


def score_cells(study: Study, benchmark: str) -> pd.DataFrame:
    """The study's models in the columns of a benchmark's own paper."""
    tasks, groups = study.tasks(benchmark), study.parameters.groups
    cells = pd.concat([_marked(standing, study.reference) for standing in tasks], ignore_index=True)
    cells = cells.merge(columns_of(study, benchmark), on=KEYS).dropna(subset="estimate")

    # Scores that print alike are bold alike.
    rivals = cells["estimate"].map(number).astype(float).where(~cells["set_apart"]).groupby(cells["place"])
    is_best = (rivals.transform("max") == rivals.obj) & (rivals.transform("count") > 1)
    block = cells["model"].map(groups).replace("", "Other models" if any(groups.values()) else "")
    first = tasks[0].whole
    remarks = _remarks(study, benchmark)
    if cells["mark"].str.contains(doubts.DAGGER).any():
        remarks = f"{remarks} {doubts.DAGGER_NOTE}".strip()
    cells = cells.assign(
        block=block.where(~cells["set_apart"], SET_APART),
        row=cells["model"],
        is_best=is_best,
        benchmark=benchmark,
        title=first.benchmark.title,
        note=np.where(cells["set_apart"], _SET_APART_NOTE, remarks),
    )
    names = ["benchmark", "title", *KEYS, "model", "block", "row", "span", "column", "place", *_VALUES, "size"]
    return in_order(cells[[*names, "is_best", "mark", "is_headline", "set_apart", "note"]], study)


def in_order(cells: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The study's models in its order, then those that are set apart, and then any other rows."""
    order = cells["model"].map({name: place for place, name in enumerate(study.parameters.groups)})
    keys = {"is_other": order.isna(), "is_apart": cells["set_apart"].eq(True), "order": order}
    return cells.assign(**keys).sort_values([*keys, "place"], kind="stable", ignore_index=True)[cells.columns]


def _marked(standing: Standing, reference: str | None) -> pd.DataFrame:
    """The scores, each with an arrow where it surely differs from the reference's."""
    scores, pairs = standing.scores, standing.tested.pairs
    sure = pairs[(pairs["model_a"] == reference) & (pairs["p_holm"] < LEVEL)]
    arrows = (sure["difference"] > 0).map({True: "↓", False: "↑"}).astype("str")
    marks = sure[KEYS].assign(model=sure["model_b"], mark=arrows + doubts.daggers(sure).str.strip())
    if standing.tested is not standing.whole:  # The tests are then on other items than the scores shown.
        marks = marks.head(0)
    return scores.merge(marks, "left", on=[*KEYS, "model"]).fillna({"mark": ""})


def _remarks(study: Study, benchmark: str) -> str:
    """What qualifies a benchmark's scores."""
    tasks = study.tasks(benchmark)
    name, sentences = tasks[0].whole.benchmark.title, part_of_release(study, benchmark)
    caveat = joined(scored.caveat for one in tasks for scored in one.whole.runs.values())
    if caveat := caveat.replace(SYNTHETIC, "").strip():
        sentences.append(f"{name}: {caveat}")
    scored = next(iter(tasks[0].whole.runs.values()))
    sentences += blank_facets(scored.benchmark, scored.items)
    if absent := [model for model in study.parameters.models if model not in study.runs[benchmark]]:
        sentences.append(f"There is no result on {name} for {', '.join(absent)}.")
    for standing in tasks:
        sentences += lacking_replies(standing)
        scores = standing.whole.overall(standing.scores).reindex(columns=["model", "repeat_sd"]).dropna()
        if spreads := [f"{model} {number(sd)}" for model, sd in scores.itertuples(index=False)]:
            sentences.append(f"Standard deviation between repeats on {standing.whole.title}: {', '.join(spreads)}.")
    if any(one.tested is not one.whole for one in tasks):
        sentences.append(f"On {name} the reference has part of the items, so its differences are not marked here.")
    return " ".join(sentences)


def context_cells(study: Study, benchmark: str) -> pd.DataFrame:
    """Chance, the best constant answer, and the human and published scores, with their differences in the note."""
    columns, tasks = columns_of(study, benchmark), study.tasks(benchmark)
    first = tasks[0].whole
    paper, scored = paper_of(first.benchmark), next(iter(first.runs.values()))
    parts, notes = [_baselines(one, columns) for one in tasks], [paper.note]
    if any((part["row"] == _CONSTANT).any() for part in parts):
        notes.append("The best constant answer is chosen for each column.")
    items = scored.items[scored.items["item_id"].isin(first.task.units["item_id"])]
    judges = {one.scoring.judge for one in first.runs.values()}
    if study.parameters.published:
        published = paper.published(items, judges.pop() if len(judges) == 1 else "")
        if isinstance(published, Published):
            parts.append(_published(published, columns, study.parameters.published))
            notes += [published.note, _differences(tasks[0], published)]
        else:
            notes.append(published)
    cells = pd.concat(parts, ignore_index=True).dropna(subset="estimate")
    if cells.empty:  # The note still has to reach the caption.
        cells = columns.head(1).assign(block="", row=None, estimate=np.nan)
    return cells.assign(benchmark=benchmark, title=first.benchmark.title, note=" ".join(filter(None, notes)))


def _baselines(standing: Standing, columns: pd.DataFrame) -> pd.DataFrame:
    contest = standing.whole
    task = next(iter(contest.runs.values())).tasks[contest.name].on(set(contest.task.units["item_id"]))
    columns, parts = columns[columns["task"] == contest.name], []
    for facet, wanted in columns.groupby("facet", sort=False):
        metrics = [task.metrics[name] for name in wanted["metric"].unique()]
        scores = break_down(task, metrics, [] if facet == "overall" else [str(facet)], seed=0, n_boot=20)
        parts.append(wanted.merge(scores[["metric", "group", "chance", "constant"]]))
    cells = pd.concat(parts).melt(list(columns), ["chance", "constant"], "row", "estimate")
    cells = cells.dropna(subset="estimate")
    return cells.assign(block="No model", row=cells["row"].map({"chance": "Chance", "constant": _CONSTANT}))


def _published(published: Published, columns: pd.DataFrame, wanted: bool | list[str]) -> pd.DataFrame:
    rows = published.rows.sort_values("kind", kind="stable")  # Humans first.
    if isinstance(wanted, list):
        rows = rows[(rows["kind"] == "Human") | rows["model"].isin(wanted)]
    keys = columns.assign(key=columns["group"].where(columns["facet"] != "overall", columns["metric"]))
    keys = keys[keys["key"].isin(rows.columns)]
    cells = rows.merge(keys, "cross")
    blocks = {"Human": "Human, as published", "Published model": "Models, as published"}
    estimates = [row[row["key"]] for row in cells.to_dict("records")]
    return cells[list(columns)].assign(block=cells["kind"].map(blocks), row=cells["model"], estimate=estimates)


def _differences(standing: Standing, published: Published) -> str:
    """How the study's runs differ from the published ones. What holds for only some of them names those."""
    runs, holders = standing.whole.runs, dict[str, list[str]]()
    n = standing.whole.n_items
    for name, scored in runs.items():
        for difference in beside.listed(scored, n, published.items, published.frames, published.prompt):
            holders.setdefault(difference, []).append(name)
    parts = []
    for difference, names in holders.items():
        who = ", ".join(names) if len(names) <= 3 else count(len(names), "model")
        parts.append(difference if len(names) == len(runs) else f"{difference} ({who})")
    return f"How our runs differ from the published ones: {'; '.join(parts)}."


def ablation_cells(study: Study) -> pd.DataFrame:
    """The reference's score in each task, and below it each ablation's difference from that."""
    rows, notes = [], []
    for place, standing in enumerate(study.tasks()):
        contest = standing.whole
        of_task = study.ablations_in(contest)
        if of_task.empty:
            continue
        score = contest.overall(standing.scores).set_index("model").loc[str(study.reference)]
        task = f"{title(contest.name)} " if len(contest.benchmark.max_tokens) > 1 else ""
        column = {"span": contest.benchmark.title, "column": task + title(contest.metric), "place": place}
        column |= {"benchmark": contest.benchmark.name, "task": contest.name, "size": score["n"], "mark": ""}
        rows.append(column | {"block": "", "row": study.reference} | score[_VALUES].to_dict())
        for one in of_task.to_dict("records"):
            mark = ("↑" if one["difference"] > 0 else "↓") if one["p_holm"] < LEVEL else ""
            mark += doubts.DAGGER if one["unread_could_explain"] else ""
            cell = {"block": f"Difference from {study.reference}", "row": one["ablation"], "mark": mark}
            values = {name: one[name] for name in ("n", "ci_low", "ci_high", "difference", "p", "p_holm", "score")}
            rows.append(column | cell | values | {"set_apart": one["n"] != score["n"]})
            notes.append(str(one.get("caveat")).replace(SYNTHETIC, "").strip() if pd.notna(one.get("caveat")) else "")
    if not rows:
        return pd.DataFrame()
    cells, order = pd.DataFrame(rows), [study.reference, *study.changes]
    cells = cells.assign(order=cells["row"].map(order.index)).sort_values(["block", "order", "place"])
    if (cells["difference"].eq(0) & cells["p"].eq(1)).any():
        notes.append("Where no score changes, the interval allows for changes on videos that were not seen.")
    notes.append(doubts.DAGGER_NOTE if doubts.has_daggers(study.ablations) else "")
    return cells.drop(columns="order").assign(note=joined(notes)).reset_index(drop=True)
