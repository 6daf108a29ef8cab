"""A run with its scores: the object that notebooks ask for breakdowns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.benchmarks.base import Benchmark, Outcome
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.selection import matches, selection_in_prose, selection_in_words
from analysis.core import public
from analysis.core.display import Displayed
from analysis.core.errors import InputError, suggest
from analysis.core.notes import MARK_COLUMNS, Note, caveat, joined, lines, marked
from analysis.kinds.task import Task
from analysis.parameters import ScoringParameters
from analysis.results import columns
from analysis.results.estimates import DOUBT_COLUMNS, estimate
from analysis.results.review import Reviewed
from analysis.results.run_notes import differences, notes_of
from analysis.runs import settings
from analysis.runs.costs import Spending
from analysis.runs.store import Run

STATUSES = ("answered", "unparsed", "empty", "error", "missing")
METRIC_COLUMNS = ["model", "task", "metric", "facet", "group", "n", "n_clusters", "estimate", "ci_low", "ci_high"]
_SHARED_TEXT = pd.StringDtype("python", na_value=float("nan"))


@dataclass(frozen=True, repr=False)
class Scored(Displayed):
    """`items` has a row for each question, with `response`, `answer`, `status` and `score`.

    `run.name` is the name of the stored run. `benchmark.title`, `benchmark.long_names` (of its groups) and
    `benchmark.published(name)` (a table from its paper) describe the benchmark.
    """

    run: Run
    data: Dataset
    items: pd.DataFrame
    outcome: Outcome
    scoring: ScoringParameters
    spending: Spending
    reviewed: Reviewed
    scope: str = ""  # How many of the data's items these are, unless they are all.
    selection: str = ""  # How the user chose them, as in `limit=20`.
    assigned: tuple[str, ...] = ()  # The columns that the user has added or recoded.
    _as_scored: columns.AsScored | None = None  # `replace` hands it on, so that a copy does not hide an edit.

    def __post_init__(self) -> None:
        if self._as_scored is None or self._as_scored.items is not self.items:
            as_scored = columns.AsScored.of(
                self.items, self.outcome.tasks.values(), bool(self.benchmark.tasks_with_durations)
            )
            object.__setattr__(self, "_as_scored", as_scored)

    def check_unedited(self) -> None:
        """Refuse to go on if what the scores came from was changed in `items`, since they would not follow."""
        if self._as_scored and (edited := self._as_scored.edited()):
            raise InputError(
                f"In `.items` of {self.model}, {' and '.join(edited)} changed in place, and the scores cannot follow. "
                "Open the run again. Then use where(...) for fewer rows, assign(my_score=...) for another score, or "
                "assign(cluster=...). Correct a reading in the review file, and a right answer in the table or with "
                "`data`."
            )

    @property
    def benchmark(self) -> Benchmark:
        """The benchmark that the items are from."""
        return self.data.benchmark

    @property
    def model(self) -> str:
        """The model's name, or the name of the import."""
        return self.run.model

    @property
    def facets(self) -> list[str]:
        """The benchmark's and the review's facets that have a value here. Any column of `items` can be one too."""
        names = dict.fromkeys([*self.benchmark.facets, *self.benchmark.facets_of(self.items), *self.reviewed.facets])
        tasks = self.tasks.values()
        return [name for name in names if any(task.has(name) for task in tasks)]

    @property
    def tasks(self) -> dict[str, Task]:
        """The tasks that have any item here."""
        self.check_unedited()
        items = self.items.set_index("item_id", drop=False)  # Anew, since a user may add a column in place.
        return {name: replace(task, items=items) for name, task in self.outcome.tasks.items() if len(task.units)}

    def where(self, condition: Any = None, /, **values: Any) -> "Scored":
        """The same run on the items with these values, as in `where(exercise="squat", score=0)`.

        A list or a Series stands for any of its values. A `condition` is a boolean for each item, or a function of
        `items` that gives those, as in `where(scored.items["duration"] > 10)`.
        """
        self.check_unedited()
        items = self.items[matches(self.items, values, condition)]
        tasks = {name: task.on(set(items["item_id"])) for name, task in self.tasks.items()}
        scope = f"{len(items):,} of {self.data.size or len(self.items):,} items"
        selection = "; ".join(filter(None, [self.selection, selection_in_words(values, condition)]))
        return replace(self, items=items, outcome=replace(self.outcome, tasks=tasks), scope=scope, selection=selection)

    def assign(self, **values: Any) -> "Scored":
        """The same run with new or recoded columns, as in `assign(is_long=lambda items: items.duration > 10)`.

        As in pandas, a value is a function of `items`, a Series, a list or a constant. A Series or a dict may also
        be indexed by item id. A new `cluster` changes what the intervals resample.
        """
        items = columns.assigned(self.items, values, {name for task in self.tasks.values() for name in task.metrics})
        tasks = self.tasks
        if "cluster" in values:
            clusters = items.set_index("item_id")["cluster"].astype(str)
            for name, task in tasks.items():
                tasks[name] = task.changed(lambda units: units.assign(cluster=units["item_id"].map(clusters)))
        names = tuple(dict.fromkeys([*self.assigned, *values]))
        return replace(self, items=items, outcome=replace(self.outcome, tasks=tasks), assigned=names)

    def units(self, task: str | None = None) -> pd.DataFrame:
        """The table that a task's metrics are over: its questions, pairs, gold intervals or actions.

        `task` may be left out where there is only one. A task that this run does not hold gives no rows.
        """
        tasks = self._tasks_named(task)
        if len(tasks) > 1:
            raise InputError(f"This run has several tasks. Name one of {', '.join(tasks)}, as in units(task).")
        if not tasks:
            return self.items.head(0)
        [chosen] = tasks.values()
        counted = chosen.headline[0].counted
        units = chosen.units if counted == "one" else chosen.units[chosen.units[counted] > 0]
        from_items = [str(name) for name in self.items if name not in units or name in self.assigned]
        values = chosen.items[from_items]
        if len(units) > len(values):  # Arrow would copy a long reply for each of its units, where Python shares it.
            values = values.astype({name: _SHARED_TEXT for name, kind in values.dtypes.items() if kind == "str"})
        values = values.reindex(units["item_id"]).reset_index(drop=True)
        return units.reset_index(drop=True).assign(**dict(values.items()))

    def breakdown(
        self, *facets: str, task: str | None = None, metric: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Scores with 95% intervals, for each group of `facets`, or overall.

        A facet is any column of `items` or of a task's units. A metric is one of the benchmark's, or a column of
        `items` with booleans or values from 0 to 1. The default is each task's first headline metric; overall, all
        its headline metrics. A task that this run does not hold gives no rows.

        `chance` and `constant` are what a random answer and the best constant one would score. `if_right` is the
        score if the replies counted in `n_unread`, `n_cut_off` and `n_failed` had all been right.
        """
        tasks = self._tasks_named(task)
        wanted = [metric] if isinstance(metric, str) else list(metric or ())
        facets = tuple(self.benchmark.column_for(facet) if isinstance(facet, str) else facet for facet in facets)
        self._check_facets(facets)
        known = {name for one in tasks.values() for name in one.metrics}
        for name in wanted if tasks else ():
            columns.check_metric(name, self.items, known)
        parts, of_items = [], [name for name in wanted if name not in known]
        for name, one in tasks.items():
            if not all(map(one.has, facets)):
                continue
            default = [headline.name for headline in (one.headline[:1] if facets else one.headline)]
            if metrics := [metric for metric in wanted or default if metric in one.metrics]:
                parts.append(self._estimates(name, one, metrics, facets))
            # A derived task has another task's items, whose mean would only stand twice.
            if of_items and (name not in self.benchmark.derived_tasks or task == name):
                parts.append(self._means(name, one, of_items, facets))
        names = [*self._columns, *(facet for facet in facets if facet not in (*self._columns, *MARK_COLUMNS))]
        table = pd.concat(parts, ignore_index=True).reindex(columns=names) if parts else pd.DataFrame(columns=names)
        return marked(table, self.data.synthetic, self.caveat)

    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.csv: every metric overall, and all but the macro means by each of `facets`."""
        tasks, facets = self.tasks, self.facets
        parts = [self._estimates(name, task, list(task.metrics), ()) for name, task in tasks.items()]
        for name, task in tasks.items():
            plain = [metric.name for metric in task.metrics.values() if not metric.over]
            for facet in filter(task.has, facets):
                parts += [self._estimates(name, task, plain, (facet,))] if plain else []
        table = pd.concat([part for part in parts if len(part)], ignore_index=True).reindex(columns=self._columns)
        return marked(table, self.data.synthetic, self.caveat)

    @cached_property
    def notes(self) -> list[Note]:
        """What a reader must know about this run, as records with a type and values."""
        scope = f"{self.scope}, with {self.selection}" if self.selection else self.scope
        values = {"scope": scope, "size": self.scope, "how": selection_in_prose(self.selection)}
        notes = [*self.data.notes, *([Note("scope", values)] if scope else [])]
        if len(before := self.reviewed.before) < (size := self.benchmark.paper.size) and not (
            scope or self.data.synthetic
        ):
            notes += Note.counted("subset", len(before), of=size)
        if self.spending.tokens:
            notes.append(Note("spending", {"words": str(self.spending)}))
        of_items = notes_of(self.items, self.run, self.benchmark, self.outcome.provenance, self.scoring)
        return [*notes, *self.outcome.notes, *self.reviewed.notes, *of_items]

    @property
    def caveat(self) -> str:
        """What every figure and table of this run must say."""
        return caveat(self.notes)

    @property
    def provenance(self) -> dict[str, Any]:
        """What provenance.json says of this run."""
        run, items, spent = self.run, self.items, self.spending
        not_applied = settings.not_applied(run)
        return {
            "benchmark": self.benchmark.name,
            "model": run.model,
            "run": run.name,
            "data": {
                "origin": self.data.origin,
                "version": self.data.version,
                "items": len(items),
                "scope": f"{self.scope} ({self.selection})" if self.selection else self.scope,
            },
            "prompt": run.settings.get("prompt"),
            "frames": run.settings.get("frames"),
            "settings": {name: value for name, value in run.settings.items() if name not in ("prompt", *not_applied)},
            "requested_but_not_applied": {name: run.settings.get(name, 0) for name in not_applied},
            "import": run.about.get("import"),
            "made_with": sorted(items["made_with"].dropna().unique()),
            "answered_by": sorted(map(public.name, items["answered_by"].dropna().unique())),
            "asked": run.about.get("asked"),
            "evidence": run.about.get("evidence"),
            "tokens": spent.tokens,
            "cost_usd": spent.price.dollars if spent.price else None,
            **self.outcome.provenance,
        }

    def published(self) -> tuple[pd.DataFrame, str]:
        """This run's score and the published ones, with a column for each group; and how the runs differ, in words.

        `kind` is This run, Human or Published model. Where no published score may stand beside this run's, the table
        is empty and the words say why.
        """
        found = self.benchmark.published_beside(self.items, self.scoring.judge)
        if isinstance(found, str):
            return pd.DataFrame(), found
        own = self.breakdown().head(1).assign(kind="This run")
        facets = [column.facet for column in self.benchmark.paper.columns if column.facet != "overall"]
        groups = {row["group"]: row["estimate"] for facet in facets for row in self.breakdown(facet).to_dict("records")}
        rows = found.rows.rename(columns={own["metric"].item(): "estimate"})
        table = pd.concat([own.assign(**groups), rows], ignore_index=True)
        names = ["model", "kind", *(group for group in groups if group in rows), "estimate", "ci_low", "ci_high"]
        n = int(self.items["score"].notna().sum())
        return marked(table[names], self.data.synthetic, self.caveat), joined(
            [found.note, *lines(differences(self.run, self.data, n, found))]
        )

    def has_predictions(self, task: str) -> bool:
        """Whether any item of a task has a reply, or a request that failed. A derived task needs both of its own."""
        if task not in self.tasks:
            return False
        held = self.items[self.items["status"] != "missing"]
        if task in self.benchmark.derived_tasks:
            return bool(held["pair"].dropna().duplicated().any())
        return bool(held["item_id"].isin(self.tasks[task].units["item_id"]).any())

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        return lines(self.notes), self.breakdown()

    def __repr__(self) -> str:
        return f"<{self.model} on {self.data.title}: {len(self.items):,} items>"

    @property
    def _columns(self) -> list[str]:
        names = [*METRIC_COLUMNS, "method", "chance", "constant", "constant_answer", *DOUBT_COLUMNS]
        if "repeats" in self.outcome.provenance:
            names.append("repeat_sd")
        return [*names, *(["without_reader"] if "reader" in self.outcome.provenance else []), "unit", "lower_is_better"]

    def _tasks_named(self, task: str | None) -> dict[str, Task]:
        known = {*self.benchmark.max_tokens, *self.benchmark.derived_tasks}
        if task is not None and task not in known:
            raise InputError(f"There is no task {task}. {suggest(task, known)}")
        return {name: one for name, one in self.tasks.items() if task in (None, name)}

    def _check_facets(self, facets: Sequence[str]) -> None:
        if not all(isinstance(facet, str) for facet in facets) or len(set(facets)) < len(facets):
            raise InputError('Give different columns, each by its name, as in breakdown("a", "b"), and not a list.')
        of_units = {str(name) for task in self.outcome.tasks.values() for name in task.units}
        known = {*self.benchmark.facets, *map(str, self.items)}
        if unknown := [facet for facet in facets if facet not in known | of_units]:
            raise InputError(" ".join(f"There is no facet {facet}. {suggest(facet, known)}" for facet in unknown))

    def _estimates(self, name: str, task: Task, metrics: Sequence[str], facets: Sequence[str]) -> pd.DataFrame:
        chosen = [task.metrics[metric] for metric in metrics]
        return estimate({self.model: task}, chosen, facets, self.scoring.seed, self.scoring.n_boot)[0].assign(task=name)

    def _means(self, name: str, task: Task, of_items: list[str], facets: tuple[str, ...]) -> pd.DataFrame:
        if finer := [facet for facet in facets if facet not in self.items]:
            raise InputError(f"{of_items[0]} has one value an item, and {finer[0]} has several. Leave one out.")
        return self._estimates(name, task.mean_of(*of_items), of_items, facets).loc[lambda table: table["n"] > 0]
