"""The columns of a benchmark's table."""

from dataclasses import replace

import pandas as pd

from analysis.benchmarks.paper import Column, paper_of
from analysis.report.words import title
from analysis.results.contest import Contest
from analysis.results.study import Study

KEYS = ["task", "metric", "facet", "group"]


def columns_of(study: Study, benchmark: str) -> pd.DataFrame:
    """A row for each column: the KEYS that pick its scores, its `span` and `column` as headings, and its `place`.

    `is_headline` marks the one that ranks the models in each task, and `size` is the column's n.
    """
    contests = {one.whole.name: one.whole for one in study.tasks(benchmark)}
    wanted = paper_of(next(iter(contests.values())).benchmark).columns
    rows = []
    for column in wanted or [column for contest in contests.values() for column in _usual(contest, len(contests))]:
        if (contest := contests.get(column.task)) is None:
            continue
        sizes = _sizes(contest, column)
        for group in dict.fromkeys([*(known for known in column.groups if known in sizes), *sizes.index]):
            rows.append(
                {"task": column.task, "metric": column.metric, "facet": column.facet, "group": group}
                | {"span": column.span, "column": column.heading or column.groups.get(group, group)}
                | {"is_headline": (column.facet, column.metric) == ("overall", contest.metric), "size": sizes[group]}
            )
    return pd.DataFrame(rows).reset_index(names="place")


def _sizes(contest: Contest, column: Column) -> pd.Series:
    """The column's n in each group. Where that depends on the model, as precision's does, it is the task's n."""
    scores = contest.scores[contest.scores["facet"] == column.facet]
    of_task, own = (
        scores[scores["metric"] == name].groupby("group", sort=False)["n"] for name in (contest.metric, column.metric)
    )
    sizes = of_task.max()
    sizes.update(own.max()[own.nunique() == 1])
    return sizes


def _usual(contest: Contest, n_tasks: int) -> list[Column]:
    """For a benchmark of the user's own: the headline metrics, and then the first of them in each facet's groups."""
    columns = [Column(contest.name, metric.name, title(metric.name), "Overall") for metric in contest.task.headline]
    for facet in contest.scores["facet"].unique()[1:]:  # The first is "overall".
        columns.append(Column(contest.name, contest.metric, span=title(facet), facet=facet))
    if n_tasks > 1:
        return [replace(column, span=f"{title(contest.name)}: {column.span}") for column in columns]
    return columns
