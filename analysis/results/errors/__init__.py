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
from analysis.benchmarks.spelling import known_spelling
from analysis.core import progress
from analysis.core.errors import InputError, some_of
from analysis.core.notes import Note, caveat, gathered, marked
from analysis.judges.asking import backend_of
from analysis.parameters import CompareParameters, ErrorParameters, Parameters
from analysis.results.comparison import Models
from analysis.results.errors import automatic, labels, shares, slices, tagger, tags
from analysis.results.review import BY_A_MODEL, Review, replaced, usual_path, usual_reviewer
from analysis.results.review_file import editing
from analysis.results.scored import Scored
from analysis.results.selecting import each_run, names_of, select_runs
from analysis.runs.costs import Estimate


@dataclass(frozen=True, repr=False)
class Errors:
    """Each model is taken on all of its own items. docs/errors.md explains the tables.

    `runs` has the scored runs by name, `parameters` the settings, and `categories` each given category's meaning.
    """

    runs: dict[str, Scored]
    parameters: ErrorParameters
    categories: dict[str, str]
    _notes: list[Note]

    @cached_property
    def notes(self) -> list[Note]:
        """What a reader must know, such as whose tags the shares rest on."""
        of_tags: dict[str, list[Note]] = {label: [] for label in self.runs}
        for row in self._coverage.to_dict("records"):
            notes, by = of_tags[row["model"]], self.model_tags.loc[self.model_tags["model"] == row["model"], "by"]
            theirs, counted = (table[table["model"] == row["model"]] for table in (self.tags, self._sampled))
            notes += [Note("not_a_sample")] if row["which"] == tags.NO_SAMPLE else []
            notes += Note.counted("beside_the_sample", row["reviewed"] - counted["item_id"].nunique())
            if len(theirs):
                notes += Note.counted(
                    "tags_on_replaced", len(replaced(self.runs[row["model"]].run) & {*theirs["item_id"]})
                )
            if len(by):
                name = by.iloc[0][len(BY_A_MODEL) :].strip()
                is_corrected = tags.source_of(counted["cluster"], has_tagger=True) == tags.CORRECTED
                notes.append(Note("corrected_tags" if is_corrected else "model_labelled", {"by": f"tagged by {name}"}))
                notes += Note.counted("untagged", row["wrong"] - row["model_labelled"], of=row["wrong"])
        unknown = sorted(set(self.tags["category"]) - {*self.model_tags["category"], *self.categories, *tagger.OTHER})
        unlike = [Note("unlike_categories", {"names": some_of(unknown)})] if unknown and len(self.model_tags) else []
        return [*self._notes, *gathered(of_tags), *unlike]

    @property
    def benchmark(self) -> Benchmark:
        """The benchmark that the runs are of."""
        return next(iter(self.runs.values())).benchmark

    @property
    def meanings(self) -> dict[str, str]:
        """What each kind of error that occurs here means."""
        held = set(self.units["kind"].dropna())
        return {name: text for name, text in automatic.meanings(self.runs).items() if name in held}

    @property
    def caveat(self) -> str:
        """What every figure and table must say."""
        return caveat(self.notes)

    @cached_property
    def facets(self) -> list[str]:
        """The columns of `items` and `tags` that are facets."""
        return list(dict.fromkeys(name for one in self.runs.values() for name in automatic.item_facets(one).values()))

    @cached_property
    def positions(self) -> pd.DataFrame:
        """For each model, task and label, how much more often it is picked than without a bias, in points."""
        return self._marked(self._positions)

    @cached_property
    def _positions(self) -> pd.DataFrame:
        return automatic.positions(self.runs, self.parameters)

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row for each model and item that counts, with `wrong` and the kinds of error that any benchmark has.

        `sample_rank` is a wrong answer's place in the viewer's random sample, from 1.
        """
        return automatic.items(self.runs, self._positions, self.parameters.seed)

    @property
    def general_kinds(self) -> pd.DataFrame:
        """Each of those kinds as a percentage of a model's wrong answers. An answer may be of several."""
        return self._marked(automatic.general_kinds(self.items, self._positions, self.parameters))

    @cached_property
    def roles(self) -> pd.DataFrame:
        """Each role as a percentage of a model's wrong picks in a `group`, beside its `chance`: the trap rate."""
        return self._marked(automatic.roles(self.runs, self.parameters))

    @cached_property
    def units(self) -> pd.DataFrame:
        """A row for each model and unit of a task, with `wrong` and the benchmark's own `kind` of error."""
        return automatic.units(self.runs)

    @cached_property
    def _reviews(self) -> dict[str, Review]:
        """As the file is now, since the viewer or the tagger may have written to it after the runs were scored."""
        files = {
            name: Review.named(name, self.benchmark.name) for name in {one.scoring.review for one in self.runs.values()}
        }
        return {
            label: files[one.scoring.review].for_run(one.run).on(one.reviewed.before["item_id"])
            for label, one in self.runs.items()
        }

    @cached_property
    def tags(self) -> pd.DataFrame:
        """People's tags on wrong answers, with `category` and `by`. An answer with k has k rows of `weight` 1/k."""
        return tags.on_wrong_answers({label: review.tags() for label, review in self._reviews.items()}, self.items)

    @cached_property
    def _sampled(self) -> pd.DataFrame:
        return tags.sampled(self.tags, self.items)

    @cached_property
    def model_tags(self) -> pd.DataFrame:
        """The same for the `tagger`, or else for the model in the review file that has tagged the most."""
        found = {label: review.tags(of_models=True) for label, review in self._reviews.items()}
        counts = pd.concat(found.values())["by"].value_counts()
        signed = tagger.signature(self.parameters) if self.parameters.tagger else next(iter(counts.index), "")
        by = known_spelling(signed, counts.index)
        return tags.on_wrong_answers({label: table[table["by"] == by] for label, table in found.items()}, self.items)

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
        """The rows of taxonomy.csv: each category as a percentage of a model's wrong answers.

        `labelled_by` says whose tags that rests on. `tagger_share` is the share before people's correction, and
        `more_tags` about how many more of people's tags would halve the interval.
        """
        return self.taxonomy_by()

    def taxonomy_by(self, *facets: str) -> pd.DataFrame:
        """The same in each group of these columns of `items`."""
        wrong = self.items[self.items["wrong"]].reset_index(drop=True)
        return self._marked(tags.taxonomy(wrong, self._sampled, self.model_tags, facets, self.parameters))

    @property
    def taxonomy_differences(self) -> pd.DataFrame:
        """For each two models, the difference in each category's share. No unchecked share meets a checked one."""
        wrong = self.items[self.items["wrong"]]
        return self._marked(tags.differences(wrong, self._sampled, self.model_tags, self.parameters))

    @property
    def tagger_agreement(self) -> pd.DataFrame:
        """For each model, how often the tagger gives people's category, and Cohen's kappa."""
        return self._marked(tags.tagger_agreement(tags.confusions(self._sampled, self.model_tags), self.parameters))

    @property
    def confusions(self) -> pd.DataFrame:
        """How many answers have each category from people (the rows) and from the tagger (the columns)."""
        both = tags.confusions(self._sampled, self.model_tags)
        names = sorted({*both["people"], *both["tagger"]})
        counts = both.groupby(["people", "tagger"])["weight"].sum().unstack(fill_value=0)
        return counts.reindex(index=names, columns=names, fill_value=0)

    @property
    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.csv: each model's headline scores."""
        return pd.concat([one.breakdown().assign(model=label) for label, one in self.runs.items()], ignore_index=True)

    @property
    def coverage(self) -> pd.DataFrame:
        """For each model, how many wrong answers people have tagged, and whether they are the viewer's sample."""
        return self._marked(self._coverage)

    @property
    def _coverage(self) -> pd.DataFrame:
        return tags.coverage(self.items, self.tags, self.model_tags)

    @property
    def agreement(self) -> pd.DataFrame:
        """Cohen's kappa for each two people who tagged the same replies."""
        items = pd.concat(one.reviewed.before[["item_id", "cluster"]] for one in self.runs.values())
        clusters = items.drop_duplicates("item_id").set_index("item_id")["cluster"]
        return self._marked(tags.agreement(self._reviews, clusters, self.parameters))

    @cached_property
    def slices(self) -> pd.DataFrame:
        """For each model and task, the groups of one or two facets with the most significant excess of errors."""
        return self._marked(slices.worst(self.units, self.parameters))

    @cached_property
    def label_errors(self) -> pd.DataFrame:
        """The items whose gold answer is in doubt, as rows of a review file that exclude them."""
        return labels.suspects(self.runs, self.items)

    @property
    def reviewer(self) -> str:
        """Whose tags the viewer writes, and the figure of examples shows."""
        return self.parameters.reviewer or usual_reviewer(self.review_file)

    @property
    def review_file(self) -> Path:
        """Where tags are read from, and accepted rows go."""
        return next(iter(self.runs.values())).reviewed.review.path or usual_path(self.benchmark.name)

    def accept(self, item_ids: Iterable[str] | str) -> None:
        """Add these items' rows of `label_errors` to the review file. Run the notebook again to see their effect."""
        excluded = {name for review in self._reviews.values() for name in review.excluded()}
        wanted = set([item_ids] if isinstance(item_ids, str) else item_ids) - excluded  # As when it runs again.
        if unknown := sorted(wanted - set(self.label_errors["item_id"])):
            raise InputError(f"{some_of(unknown)} is not among the likely label errors. Exclude it in the viewer.")
        if not wanted:
            return
        is_synthetic = next(iter(self.runs.values())).data.synthetic
        with editing(self.review_file) as sheet:
            for _, row in self.label_errors[self.label_errors["item_id"].isin(wanted)].iterrows():
                if not any(cells.get("exclude") == "yes" for _, cells in sheet.records(row["item_id"])):
                    sheet.put(None, **row.to_dict(), by=self.reviewer, synthetic="yes" if is_synthetic else "")
        progress.say(f"{self.review_file} now excludes {some_of(sorted(wanted))}. Run the notebook again.")

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        for scored in self.runs.values():
            scored.check_unedited()
        return marked(table, next(iter(self.runs.values())).data.synthetic, self.caveat)

    def __repr__(self) -> str:
        return f"<Errors of {', '.join(self.runs)} on {self.benchmark.title}>"


def analyse_errors(benchmark: BenchmarkLike, models: Models = None, **parameters: Any) -> Errors | Estimate:
    """The errors of a benchmark's runs. It takes the errors notebook's parameters, and `models` as `compare` does.

    With a `tagger`, that model first tags the wrong answers. With `dry_run` this gives an estimate instead.
    """
    names = {"benchmark": name_of(benchmark), "models": names_of(models)}
    given = ErrorParameters.checked(parameters | names)
    if given.benchmark == "all":
        raise InputError("Errors are analysed for one benchmark at a time. Give `-p benchmark` its name.")
    if given.tagger:
        backend_of("tagger", given)
    elif idle := given.changed("tagger_base_url", "frames", "dry_run"):
        raise InputError(f"{idle[0]} is for a tagger. Add `-p tagger openai:NAME`, or leave out `-p {idle[0]}`.")
    by_benchmark, notes = select_runs(benchmark, models, CompareParameters.taken_from(parameters | names))
    [runs] = map(each_run, by_benchmark.values())
    known = {item_id for scored in runs.values() for item_id in scored.reviewed.before["item_id"]}
    if unknown := [item_id for item_id in given.examples or () if item_id not in known]:
        raise InputError(f"No run has the item {some_of(unknown)}. Correct `-p examples`.")
    notes += gathered({label: scored.notes for label, scored in runs.items()})
    if repeated := [label for label, scored in runs.items() if "repeat_scores" in scored.items]:
        notes.append(Note("first_reply_only", runs=tuple(repeated)))
    runs = _with_videos(runs, given.video_root)
    first = next(iter(runs.values()))
    review = first.reviewed.review.path
    categories = tagger.read_categories(given.categories, review or usual_path(first.benchmark.name))
    if given.tagger:
        if review is None:
            raise InputError("The tagger's rows go into the review file. Leave out `-p review off`.")
        if given.dry_run:
            return tagger.price(runs, categories, given)
        notes += tagger.tag_errors(runs, categories, review, given)
    return Errors(runs, given, categories, notes)


def _with_videos(runs: Mapping[str, Scored], video_root: str | None) -> dict[str, Scored]:
    root = dataset.video_root(next(iter(runs.values())).benchmark, Parameters(video_root=video_root))
    return {
        label: replace(one, data=replace(one.data, video_root=root or one.data.video_root))
        for label, one in runs.items()
    }
