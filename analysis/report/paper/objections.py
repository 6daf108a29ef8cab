"""What a reviewer would object to in a study."""

from itertools import combinations

import pandas as pd

from analysis.benchmarks.paper import paper_of
from analysis.core.errors import some_of
from analysis.results.estimates import COUNT_COLUMNS
from analysis.report.words import count, number, p_words, word
from analysis.results.breakdown import break_down
from analysis.results.contest import counted_items
from analysis.core.notes import SYNTHETIC
from analysis.results.reviewing import headline_scores
from analysis.results.scored import Scored
from analysis.results.study import Study
from analysis.results.study.standings import Standing
from analysis.runs import settings
from analysis.stats.paired import LEVEL
from analysis.stats.stability import LEAVE_ONE_OUT
from analysis.stats.sums import ENOUGH_CLUSTERS

_MANY = 0.01  # Of a run's items.
_NAMED = 6


def objections(study: Study) -> list[str]:
    """Each weakness of the comparison, as a sentence that names the models and the numbers."""
    sentences = [SYNTHETIC] if study.synthetic else []
    sentences += [*study.failures, *study.notes]
    for name, runs in study.runs.items():
        subject = study.tasks(name)[0].whole.benchmark.title
        found = [*_unequal_settings(runs), *_twins(runs), *_leaks(study.leaks[name])]
        found += [f"For {model}: {said}" for model, one in runs.items() for said in settings.surprises(one.run)]
        found += dict.fromkeys(one.outcome.caveat for one in runs.values() if one.outcome.caveat)
        if absent := [model for model in study.parameters.models if model not in runs]:
            found.append(f"There is no result for {', '.join(absent)}.")
        sentences += [*part_of_release(study, name), *(f"{subject}: {sentence}" for sentence in found)]
        for standing in study.tasks(name):
            found = [*_coverage(standing), *_unread(standing), *_noise(standing, study.reference), *_weak(standing)]
            sentences += [f"{standing.whole.title}: {sentence}" for sentence in found]
    return sentences


def _unequal_settings(runs: dict[str, Scored]) -> list[str]:
    stored = {name: scored.run for name, scored in runs.items()}
    shown = dict(zip(stored, settings.shown(list(stored.values())), strict=True))
    pairs = list(combinations(stored.values(), 2))
    sentences = []
    for setting in sorted({name for a, b in pairs for name in settings.known_to_differ(a, b)} - {"tag", "base_url"}):
        holders: dict[str, list[str]] = {}
        for name, run in stored.items():
            if settings.states(run, setting):
                holders.setdefault(shown[name].get(setting, "the default"), []).append(name)
        values = "; ".join(f"{value} for {some_of(names, _NAMED)}" for value, names in holders.items())
        sentences.append(f"The settings are unequal in {word(setting)}: {values}.")
    if imported := [name for name, run in stored.items() if "imported" in run.settings]:
        sentences.append(f"Equal settings cannot be checked for the imported runs: {some_of(imported, _NAMED)}.")
    return sentences


def _twins(runs: dict[str, Scored]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, scored in runs.items():
        names.setdefault(scored.run.name, []).append(name)
    return [f"{' and '.join(same)} are one and the same run." for same in names.values() if len(same) > 1]


def _leaks(leaks: pd.DataFrame) -> list[str]:
    if leaks.empty:
        return []
    worst = leaks.sort_values("difference", ascending=False, kind="stable").drop_duplicates(["task", "facet", "group"])
    places = []
    for row in worst.sort_values("facet", key=lambda facets: facets != "overall", kind="stable").to_dict("records"):
        group = "overall" if row["facet"] == "overall" else f"on {row['group']}"
        task = "" if row["task"] == "multiple_choice" else f" in {word(row['task'])}"
        places.append(f"by {number(row['difference'])} points {group}{task}")
    gains = f"With no video, the options' text alone beats chance {some_of(places, _NAMED)}."
    return [f"The audit finds a leak. {gains} The audit notebook names the probes and the questions."]


def part_of_release(study: Study, name: str) -> list[str]:
    """A sentence if even the fullest run on a benchmark is on fewer items than its release has, as on a subset."""
    benchmark = study.tasks(name)[0].whole.benchmark
    held, size = max(len(one.reviewed.before) for one in study.runs[name].values()), paper_of(benchmark).size
    if study.synthetic or held >= size:
        return []
    return [f"The runs are on a subset of {benchmark.title}: {held:,} of its {size:,} items."]


def lacking_replies(standing: Standing) -> list[str]:
    """A sentence if the runs that form a table lack replies, which their own reports count as wrong."""
    whole, scores, sizes = standing.whole, [], []
    for name, scored in whole.runs.items():
        task = scored.tasks[whole.name]
        size = task.units["item_id"].nunique()
        if lacking := size - len(counted_items(scored, whole.name)):
            sizes.append((lacking, size))
            [score] = headline_scores({whole.name: task})
            scores.append(f"{number(score['estimate'])}% for {name}")
    if not scores:
        return []
    lacking, size = max(sizes)
    return [
        f"The scores leave out {lacking:,} of the {size:,} items of {whole.title}, whose replies are missing. With "
        f"those counted as wrong, {word(whole.metric)} is {some_of(scores, _NAMED)}."
    ]


def _coverage(standing: Standing) -> list[str]:
    whole, sentences = standing.whole, lacking_replies(standing)
    if scopes := dict.fromkeys(scored.scope for scored in whole.runs.values() if scored.scope):
        sentences.append(f"The scores cover only {next(iter(scopes))}.")
    if parts := [f"{part.leader} (on {part.n_items:,})" for part in standing.parts]:
        sentences.append(f"Set apart, since not on the same {whole.n_items:,} items: {', '.join(parts)}.")
    if (videos := whole.task.units["cluster"].nunique()) < ENOUGH_CLUSTERS:
        sentences.append(f"The items are from only {count(videos, 'source video')}, so the intervals are wide.")
    return sentences


def _unread(standing: Standing) -> list[str]:
    sentences, contest = [], standing.tested
    scores = standing.whole.overall(standing.scores)
    doubtful = scores[COUNT_COLUMNS].sum(axis=1)
    sizes = {name: one.n_items for one in (standing.whole, *standing.parts) for name in one.runs}
    many = scores.assign(doubtful=doubtful)[doubtful > _MANY * scores["model"].map(sizes)]
    if listed := [
        f"{row['model']} has {row['doubtful']:,} (its score of {number(row['estimate'])}% would be "
        f"{number(row['if_right'])}% if they were right)"
        for row in many.sort_values("doubtful", ascending=False, kind="stable").to_dict("records")
    ]:
        sentences.append(f"Many replies are unread, cut off or failed, and count as wrong: {some_of(listed, _NAMED)}.")
    pairs = contest.leader_first(contest.overall(contest.pairs))
    pairs = pairs[pairs["unread_could_explain"] & (pairs["p_holm"] < LEVEL)]
    if leads := [f"{a} over {b}" for a, b in zip(pairs["model_a"], pairs["model_b"], strict=True)]:
        sentences.append(f"Unread, cut-off or failed replies could explain the lead of {some_of(leads, _NAMED)}.")
    return sentences


def _noise(standing: Standing, reference: str | None) -> list[str]:
    contest, sentences = standing.tested, []
    subject = reference if reference in contest.runs else contest.leader
    pairs = contest.with_first(str(subject), contest.overall(contest.pairs))
    is_sure, reaches_zero = pairs["p_holm"] < LEVEL, (pairs["ci_low"] <= 0) & (pairs["ci_high"] >= 0)
    if unsure := _gaps(pairs[~is_sure]):
        sentences.append(f"The gap is within the noise between {subject} and {unsure}.")
    if narrow := _gaps(pairs[is_sure & reaches_zero]):
        sentences.append(f"The test finds a gap, but its interval reaches zero, between {subject} and {narrow}.")
    if reference and reference not in contest.runs:
        sentences.append(f"No difference is tested, since the reference {reference} has no result here.")
    checks = standing.whole.stability
    if len(checks) and (kept := checks.set_index("check")["leader_kept"].get(LEAVE_ONE_OUT, 100)) < 100:
        leader = standing.whole.leader
        sentences.append(f"With one video left out, {leader} keeps its first place in only {number(kept)}% of cases.")
    return sentences


def _gaps(pairs: pd.DataFrame) -> str:
    named = []
    for row in pairs.to_dict("records"):
        test = f"corrected {p_words(row['p_holm'])}" if pd.notna(row["p_holm"]) else "no test"
        named.append(f"{row['model_b']} ({number(row['difference'], signed=True)} points, {test})")
    return some_of(named, _NAMED) if named else ""


def _weak(standing: Standing) -> list[str]:
    """A leader that does no better than an answer which needs no model."""
    contest = standing.whole
    top = contest.ranking.iloc[0]
    task = contest.runs[contest.leader].tasks[contest.name].on(set(contest.task.units["item_id"]))
    usual = break_down(task, task.headline[:1], [], seed=0, n_boot=20).iloc[0]
    if not usual["constant"] >= top["ci_low"]:
        return []
    return [
        f"The best {word(contest.metric)}, {number(top['estimate'])}% by {contest.leader}, is not surely above the "
        f"{number(usual['constant'])}% of the constant answer “{usual['constant_answer']}”."
    ]
