"""Training runs by method, seed and step: scoring their checkpoints on a part of a benchmark, and comparing methods."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

from analysis.benchmarks import BenchmarkLike
from analysis.benchmarks.spelling import one_spelling
from analysis.benchmarks.tabular import cells
from analysis.core import table_reader
from analysis.core.column_names import column_name
from analysis.core.errors import InputError, MissingInputError, some_of, suggest
from analysis.core.notes import Note, caveat, caveat_of, gathered, marked, unsaid
from analysis.core.workspace import located
from analysis.parameters import GROUPS
from analysis.results.accepted import defaults
from analysis.results.comparison import Comparison, compare
from analysis.results.evaluation import evaluate
from analysis.results.scored import Scored
from analysis.results.selecting import each_run
from analysis.stats.paired import merit

KEYS = ["method", "seed", "step"]
_NEEDS = "the columns method, seed and step, and model or predictions"
_OF_THE_COMPARISON = ("seed", "n_boot", "runs_dir", "out_dir")


@dataclass(frozen=True, repr=False)
class Training:
    """`checkpoints` has a row for each method, seed and step. Nothing is run until its score is asked for."""

    benchmark: BenchmarkLike
    checkpoints: pd.DataFrame
    metric: str | None
    reference: str | None
    parameters: dict[str, Any]

    def evaluate(self, checkpoint: Any, split: str) -> Scored:
        """A row of `checkpoints` on the part `val` or `test`. Only the replies that are not stored are asked for."""
        names = checkpoint.keys() & (defaults(*GROUPS).keys() - {"seed", "split"})
        own = {name: checkpoint[name] for name in names if cells.text(checkpoint[name])}
        return cast(Scored, evaluate(self.benchmark, **self.parameters | own, split=split))

    def scores(self, checkpoints: pd.DataFrame, split: str) -> pd.DataFrame:
        """`checkpoints` with each one's score on a part. In `merit`, higher is better whatever the metric.

        The score is that of the first task that has the `metric`, by default that task's first. Every row has the
        `caveat` on all checkpoints, since one that lacks replies changes which other one is the best.
        """
        rows, holders, notes = [], dict[frozenset[str], str](), {}
        for checkpoint in checkpoints.to_dict("records"):
            scored = self.evaluate(checkpoint, split)
            rows.append(scored.breakdown(metric=self.metric).head(1))
            holders.setdefault(frozenset(scored.items["item_id"]), scored.model)
            notes[scored.model] = scored.notes
        if len(holders) > 1:
            sizes = some_of([f"{model} on {len(ids):,}" for ids, model in holders.items()])
            raise InputError(
                f"The checkpoints are scored on different items of the {split} part: {sizes}. Complete their "
                "predictions, or type `-p missing wrong` to count the lacking ones as wrong."
            )
        found = pd.concat(rows).set_axis(checkpoints.index)
        names = ["task", "metric", "n", "n_clusters", "estimate", "ci_low", "ci_high", "unit"]
        table = checkpoints.assign(**found[names], merit=merit(found))
        part = "the validation part" if split == "val" else "the test part"
        said = [replace(note, where=part) if "of" in note.values else note for note in gathered(notes)]
        return marked(table, found["synthetic"].any(), caveat(map(self._for_both_parts, said)))

    def compare(self, selected: pd.DataFrame) -> Comparison:
        """The methods on the test part, each as the mean of its `selected` checkpoints, of which a seed has one."""
        if selected.duplicated(["method", "seed"]).any():
            raise InputError("Two checkpoints of one seed are not two runs. Select one for each method and seed.")
        methods: dict[str, dict[str, Scored]] = {}
        for row in selected.to_dict("records"):  # Seeds may share a checkpoint, such as the one that they start from.
            scored = self.evaluate(row, "test")
            methods.setdefault(row["method"], {})[scored.run.name] = scored
        models = {method: list(runs.values()) for method, runs in methods.items()}
        given = {name: value for name, value in self.parameters.items() if name in _OF_THE_COMPARISON}
        compared = compare(scored.benchmark, models, metric=self.metric, reference=self.reference, **given)
        # "Ours #2" would be taken for the seed 2.
        names = {label: one.model for label, one in each_run(models).items() if label not in models}
        notes = [replace(note, runs=tuple(names.get(run, run) for run in note.runs)) for note in compared.notes]
        notes = list(map(self._for_both_parts, notes))
        if of_validation := unsaid(caveat_of(selected), caveat(notes)):
            notes.append(Note("benchmark", {"text": of_validation}))
        return replace(compared, name="training", notes=notes)

    def _for_both_parts(self, note: Note) -> Note:
        """A report's caveats stand on the figures of both parts, so none may give the size of one."""
        scope = "trial_of_two_parts" if self.parameters.get("limit") else "two_parts"
        return replace(note, type=scope) if note.type == "scope" else note

    def __repr__(self) -> str:
        return f"<Training of {self.checkpoints['method'].nunique()} methods: {len(self.checkpoints)} checkpoints>"


def load_training(
    benchmark: BenchmarkLike, runs: Any, metric: str | None = None, reference: str | None = None, **parameters: Any
) -> Training:
    """A table of training runs, to be scored on a benchmark. See docs/training.md.

    `runs` is a file, a DataFrame or a list of dicts, with `method`, `seed`, `step`, and `model` or `predictions`. A
    further column that is named after a parameter, such as `base_url`, sets it for that row. The other `parameters` go
    to `evaluate`.
    """
    for name in ("model", "predictions", "split", "dry_run"):
        if parameters.pop(name, None) not in (None, False):
            raise InputError(f"The table of runs and its two parts are all that is asked. Leave out `-p {name}`.")
    checkpoints = _checkpoints(runs)
    if reference is not None and reference not in set(checkpoints["method"]):
        raise InputError(f"The reference {reference} is no method. {suggest(reference, set(checkpoints['method']))}")
    return Training(benchmark, checkpoints, metric, reference, parameters)


def _checkpoints(runs: Any) -> pd.DataFrame:
    """Every mistake in the table is named before any model runs."""
    origin, folder = "The table of runs", Path()
    if isinstance(runs, str | os.PathLike):
        if not (path := located(os.fspath(runs))).is_file():
            raise MissingInputError(f"There is no file {runs}. Give `-p runs` a table with {_NEEDS}.")
        contents = table_reader.read(path, table_reader.Header(lambda names: "method" in names, "runs", is_typed=True))
        placed = table_reader.numbered(contents.document) if isinstance(contents.document, list) else contents.records
        origin, folder = str(runs), path.parent
    else:
        placed = table_reader.from_memory(runs if table_reader.is_in_memory(runs) else pd.DataFrame(runs))
    records = {place: {column_name(name): cells.text(cell) for name, cell in row.items()} for place, row in placed}
    table = pd.DataFrame.from_dict(records, "index").fillna("")
    if not {*KEYS} <= set(table) or not {"model", "predictions"} & set(table):
        raise InputError(f"{origin} needs {_NEEDS}. Give `-p runs` such a table.")

    table = table.reindex(columns=dict.fromkeys([*KEYS, "model", "predictions", *table]).keys(), fill_value="")
    table["method"], table["seed"] = one_spelling(table["method"]), cells.names(table["seed"].tolist())
    table["step"] = pd.to_numeric(
        table["step"].str.replace("[,_ \xa0\u202f](?=[0-9]{3}(?![0-9]))", "", regex=True), errors="coerce"
    )
    table["predictions"] = [_found(name, folder) for name in table["predictions"]]
    faults = {
        "the method or the seed is empty": table[["method", "seed"]].eq("").any(axis=1),
        "the step is no number": table["step"].isna(),
        "there is neither a model nor predictions": table[["model", "predictions"]].eq("").all(axis=1),
        "there are no predictions at that path": table["predictions"].isna(),
        "that method, seed and step stand twice": table.duplicated(KEYS),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{origin}, {rows.idxmax()}: {fault}. Fix or remove that row.")

    # A column of models beside predictions names the architecture as often as the checkpoint.
    names = [f"{method}-seed{seed}-step{step:.12g}" for method, seed, step in table[KEYS].to_numpy()]
    table["model"] = table["model"].where(table["predictions"] == "", names)
    return table.reset_index(drop=True)


def _found(predictions: str, folder: Path) -> str | None:
    """A path as anywhere else, or one from the table's own folder."""
    if not predictions:
        return ""
    places = (located(predictions), folder / predictions)
    return next((str(path) for path in places if path.exists() or "*" in predictions), None)
