"""The errors of one or several runs on a benchmark, as tidy tables, and the estimates that are made from those."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.benchmarks import BenchmarkLike, dataset
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.names import name_of
from analysis.core import progress
from analysis.core.errors import InputError, some_of
from analysis.core.notes import Note, caveat, gathered, marked
from analysis.parameters import CompareParameters, ErrorParameters, Parameters
from analysis.results.comparison import Models
from analysis.results.errors import labels, shares, slices, tables, tags
from analysis.results.review import usual_path
from analysis.results.review_edits import add_rows
from analysis.results.scored import Scored
from analysis.results.selecting import each_run, names_of, select_runs


@dataclass(frozen=True, repr=False)
class Errors:
    """Each model is taken on all of its own items. docs/errors.md explains the tables.

    `runs` has the scored runs by name, and `parameters` the settings.
    """

    runs: dict[str, Scored]
    parameters: ErrorParameters
    notes: list[Note]

    @property
    def benchmark(self) -> Benchmark:
        """The benchmark that the runs are of."""
        return next(iter(self.runs.values())).benchmark

    @property
    def meanings(self) -> dict[str, str]:
        """What each kind of error that occurs here means."""
        held = set(self.units["kind"].dropna())
        return {name: text for name, text in tables.meanings(self.runs).items() if name in held}

    @property
    def caveat(self) -> str:
        """What every figure and table must say."""
        return caveat(self.notes)

    @cached_property
    def facets(self) -> list[str]:
        """The columns of `items` and `tags` that are facets."""
        return list(dict.fromkeys(name for one in self.runs.values() for name in tables.item_facets(one).values()))

    @cached_property
    def positions(self) -> pd.DataFrame:
        """For each model, task and label, how much more often it is picked than right, in points."""
        return self._marked(tables.positions(self.runs, self.parameters))

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row for each model and item that counts, with `wrong` and the kinds of error that any benchmark has."""
        return tables.items(self.runs, self.positions)

    @cached_property
    def units(self) -> pd.DataFrame:
        """A row for each model and unit of a task, with `wrong` and the benchmark's own `kind` of error."""
        return tables.units(self.runs)

    @cached_property
    def tags(self) -> pd.DataFrame:
        """The reviewed wrong answers, with `category` and `by`. An answer with k tags has k rows of `weight` 1/k."""
        return tags.on_wrong_answers(self.runs, self.items)

    def shares(self, table: pd.DataFrame, what: str | Sequence[str], by: str | Sequence[str] = ()) -> pd.DataFrame:
        """Percentages of each model's rows of `table`, with 95% intervals, in each group of the columns `by`.

        `what` is a column, for the share of each of its values; or a list of columns of booleans, for the share of
        each under `kind`. `count` is the share's numerator, and `n` its denominator.
        """
        return self._marked(shares.of(table, what, [by] if isinstance(by, str) else list(by), self.parameters))

    def differences(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        """For each two models, the difference in the share of each value. Holm's correction is over them all."""
        return self._marked(shares.differences(table, column, self.parameters))

    @cached_property
    def taxonomy(self) -> pd.DataFrame:
        """The rows of taxonomy.csv: each category as a percentage of a model's reviewed wrong answers."""
        table = self.shares(self.tags, "category")
        first = ["model", "category", "n", "n_clusters", "estimate", "ci_low", "ci_high"]
        return table[[*first, *table.columns.drop(first)]]

    @property
    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.csv: each model's headline scores."""
        return pd.concat([one.breakdown().assign(model=label) for label, one in self.runs.items()], ignore_index=True)

    @property
    def coverage(self) -> pd.DataFrame:
        """For each model, how many wrong answers have a category, and whether they are the viewer's random sample."""
        return self._marked(tags.coverage(self.items, self.tags, self.parameters.seed))

    @property
    def agreement(self) -> pd.DataFrame:
        """Cohen's kappa for each two people who tagged the same replies."""
        return self._marked(tags.agreement(self.runs, self.parameters))

    @cached_property
    def slices(self) -> pd.DataFrame:
        """For each model and task, the groups of one or two facets with the most significant excess of errors."""
        return self._marked(slices.worst(self.units, self.parameters))

    @cached_property
    def label_errors(self) -> pd.DataFrame:
        """The items whose gold answer is in doubt, as rows of a review file that exclude them."""
        return labels.suspects(self.runs, self.items)

    @property
    def review_file(self) -> Path:
        """Where tags are read from, and accepted rows go."""
        return next(iter(self.runs.values())).reviewed.review.path or usual_path(self.benchmark.name)

    def accept(self, item_ids: Iterable[str] | str) -> None:
        """Add these items' rows of `label_errors` to the review file. Run the notebook again to see their effect."""
        wanted = [item_ids] if isinstance(item_ids, str) else list(item_ids)
        if unknown := sorted(set(wanted) - set(self.label_errors["item_id"])):
            raise InputError(f"{some_of(unknown)} is not among the likely label errors. Exclude it in the viewer.")
        if wanted:
            rows = self.label_errors[self.label_errors["item_id"].isin(wanted)]
            is_synthetic = next(iter(self.runs.values())).data.synthetic
            added = add_rows(self.review_file, rows.assign(synthetic="yes" if is_synthetic else ""))
            progress.say(f"Added {added:,} of {len(rows):,} rows to {self.review_file}. Run the notebook again.")

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        for scored in self.runs.values():
            scored.check_unedited()
        return marked(table, next(iter(self.runs.values())).data.synthetic, self.caveat)

    def __repr__(self) -> str:
        return f"<Errors of {', '.join(self.runs)} on {self.benchmark.title}>"


def analyse_errors(benchmark: BenchmarkLike, models: Models = None, **parameters: Any) -> Errors:
    """The errors of a benchmark's runs. It takes the errors notebook's parameters, and `models` as `compare` does."""
    names = {"benchmark": name_of(benchmark), "models": names_of(models)}
    given = ErrorParameters.checked(parameters | names)
    if given.benchmark == "all":
        raise InputError("Errors are analysed for one benchmark at a time. Give `-p benchmark` its name.")
    by_benchmark, notes = select_runs(benchmark, models, CompareParameters.taken_from(parameters | names))
    [runs] = map(each_run, by_benchmark.values())
    known = {item_id for scored in runs.values() for item_id in scored.items["item_id"]}
    if unknown := [item_id for item_id in given.examples or () if item_id not in known]:
        raise InputError(f"No run has the item {some_of(unknown)}, or the review excludes it. Correct `-p examples`.")
    notes += gathered({label: scored.notes for label, scored in runs.items()})
    if repeated := [label for label, scored in runs.items() if "repeat_scores" in scored.items]:
        notes.append(Note("first_reply_only", runs=tuple(repeated)))
    return Errors(_with_videos(runs, given.video_root), given, notes)


def _with_videos(runs: Mapping[str, Scored], video_root: str | None) -> dict[str, Scored]:
    root = dataset.video_root(next(iter(runs.values())).benchmark, Parameters(video_root=video_root))
    return {
        label: replace(one, data=replace(one.data, video_root=root or one.data.video_root))
        for label, one in runs.items()
    }
