"""A study's sentences: the method, drawn from what the runs recorded, and what was found."""

from dataclasses import dataclass
from typing import Any

from analysis.benchmarks import prompts
from analysis.benchmarks.paper import paper_of
from analysis.core import public
from analysis.core.notes import joined
from analysis.models.hosted.chat import OWN_TEMPERATURE
from analysis.report.latex import running_text
from analysis.report.paper.macros import Key, Macro, macros
from analysis.report.paper.objections import lacking_replies, part_of_release
from analysis.report.words import count, word
from analysis.results.contest import Contest
from analysis.results.scored import Scored
from analysis.results.study import Study
from analysis.results.study.standings import Standing
from analysis.runs import settings
from analysis.stats.paired import LEVEL

_TOLD_IN_WORDS = {"data", "imported", "frames", "frame_size", "frame_order", "prompt", "max_tokens", "temperature"}
_TOLD_IN_WORDS |= {"repeats", "given_perception", "base_url", "decoder", "seed", "tag", "server_sampling"}


@dataclass(frozen=True)
class Sentence:
    """A template with a {} for each value. In LaTeX a value that is a Macro is written as its command."""

    template: str
    values: tuple[Any, ...]

    def __str__(self) -> str:
        return self.template.format(*(one.text if isinstance(one, Macro) else one for one in self.values))

    @property
    def latex(self) -> str:
        """With numbers that follow numbers.tex."""
        values = (rf"\{one.name}{{}}" if isinstance(one, Macro) else running_text(str(one)) for one in self.values)
        return self.template.replace("%", r"\%").format(*values)


def findings(study: Study) -> list[str]:
    """For each task, the reference's score or else the highest, and how sure its place is."""
    found = macros(study)
    return [" ".join(map(str, outcome(study, standing, found))) for standing in study.tasks()]


def outcome(study: Study, standing: Standing, found: dict[Key, Macro]) -> list[Sentence]:
    """The sentences on one task."""
    contest = standing.tested
    subject = study.reference if study.reference in contest.runs else contest.leader
    place = (contest.benchmark.name, contest.name, contest.metric, "overall", "all")
    score, interval = (found[kind, *place, str(subject)] for kind in ("score", "ci"))
    is_bare = interval.text == "--"
    verb = "scores" if subject == study.reference or len(contest.runs) == 1 else "has the highest score,"
    template = "On {}, {} {} {}% in {}" + ("." if is_bare else " (95% interval {}).")
    sentences = [Sentence(template, (contest.title, subject, verb, score, word(contest.metric), interval))]

    pairs = contest.overall(contest.pairs)
    pairs = pairs[(pairs["model_a"] == subject) | (pairs["model_b"] == subject)].dropna(subset="p_holm")
    if pairs.empty:
        return sentences
    lead = pairs["difference"].where(pairs["model_a"] == subject, -pairs["difference"])
    is_sure, nearest = pairs["p_holm"] < LEVEL, pairs.loc[lead.idxmin()]
    counts = {"surely ahead of": is_sure & (lead > 0), "surely behind": is_sure & (lead < 0)}
    counts["not distinguishable from"] = ~is_sure
    others = pairs["model_b"].where(pairs["model_a"] == subject, pairs["model_a"])
    verdicts = [f"{words} {_named(list(others[rows]))}" for words, rows in counts.items() if rows.any()]
    opening = "It" if contest is standing.whole else f"On its {contest.ranking['n'].max():,} items, it"
    sentences.append(Sentence("{} is {}.", (opening, ", and ".join(verdicts))))
    if len(doubted := others[is_sure & pairs["unread_could_explain"]]):
        template = "Unread, cut-off or failed replies could explain its difference from {}."
        sentences.append(Sentence(template, (_named(list(doubted)),)))
    first, second = nearest["model_a"], nearest["model_b"]
    numbers = (found[kind, *place, first, second] for kind in ("diff", "diffci", "p"))
    template = "Against the strongest other model, {} minus {} is {} points (95% interval {}; corrected {})."
    return [*sentences, Sentence(template, (first, second, *numbers))]


def method(study: Study) -> list[str]:
    """How the scores were made: a text for each benchmark, then one on the replies, and one on the statistics."""
    return [*(_of_benchmark(study, name) for name in study.runs), _of_replies(study), _of_statistics(study)]


def cited_method(study: Study) -> str:
    """The same as a paragraph of LaTeX, in which each benchmark is cited."""
    parts = [running_text(text) for text in method(study)]
    for place, name in enumerate(study.runs):
        benchmark = study.tasks(name)[0].whole.benchmark
        if citation := paper_of(benchmark).citation:
            parts[place] = parts[place].replace(benchmark.title, rf"{benchmark.title}~\cite{{{citation.key}}}", 1)
    return "\n".join(parts)


def _of_benchmark(study: Study, name: str) -> str:
    contests, runs = [one.whole for one in study.tasks(name)], study.runs[name]
    versions = dict.fromkeys(settings.readable(one.run).get("data", "") for one in runs.values())
    synthetic = "a synthetic stand-in for " if study.synthetic else ""
    sentences = [
        f"We evaluate {count(len(runs), 'model')} on {synthetic}{contests[0].benchmark.title}: "
        f"{_listed([_size(contest, len(contests)) for contest in contests])} (data version {', '.join(versions)})."
    ]
    sentences += part_of_release(study, name)
    sentences += [sentence for standing in study.tasks(name) for sentence in lacking_replies(standing)]
    if apart := list(dict.fromkeys(part.leader for one in study.tasks(name) for part in one.parts)):
        sentences.append(f"Only part of the items was run for {_listed(apart)}.")
    return joined([*sentences, *(sentence for scored in runs.values() for sentence in _how_scored(scored))])


def _of_replies(study: Study) -> str:
    """Each way in which replies were made is told once, with its models, and with its benchmarks unless it is all."""
    holders: dict[tuple[str, str], list[str]] = {}
    for model in study.parameters.groups:
        places: dict[str, list[str]] = {}
        for runs in study.runs.values():
            if model in runs:
                places.setdefault(_how_made(runs[model]), []).append(runs[model].benchmark.title)
        for how, titles in places.items():
            holders.setdefault((how, f" on {_listed(titles)}" if len(places) > 1 else ""), []).append(model)
    if len(holders) == 1:
        return f"All replies {next(iter(holders))[0]}."
    return " ".join(f"The replies of {_listed(models)}{where} {how}." for (how, where), models in holders.items())


def _size(contest: Contest, n_tasks: int) -> str:
    units = contest.task.units
    items = count(contest.n_items, f"{word(contest.name)} item" if n_tasks > 1 else "item")
    return (
        f"{items} from {count(units['cluster'].nunique(), 'source video')}" if contest.benchmark.has_clusters else items
    )


def _how_made(scored: Scored) -> str:
    held, told = scored.run.settings, settings.readable(scored.run)
    if "imported" in held:
        formats = _listed(scored.run.about.get("import", {}).get("formats") or ["unknown"])
        frames = f"they state {_frames(told)}" if "frames" in told else "their frames are not recorded"
        averaged = "; an item's repeats are averaged" if "repeats" in scored.outcome.provenance else ""
        return f"were imported from files (format: {formats}), and {frames}{averaged}"
    if "prompt" not in held:
        return "are a baseline's, which sees no video"
    parts = [_frames(told) + (f" of at most {held['frame_size']} px" if held.get("frame_size") else "")]
    if "frame_order" in held:
        parts[0] += f" in {held['frame_order']} order"
    is_default = prompts.name(scored.benchmark, held["prompt"]) == "default"
    parts.append("our default prompt" if is_default else f"the prompt {settings.prompt_name(scored.run)}")
    not_applied = settings.not_applied(scored.run)
    if "temperature" in not_applied:
        parts.append(OWN_TEMPERATURE)
    elif "temperature" in held:
        parts.append(f"a temperature of {held['temperature']:g}")
    elif "token_limit" in scored.run.about.get("evidence", {}):
        parts.append("a temperature of 0")
    if "reasoning" in not_applied:
        effort = told.pop("reasoning")
        parts.append(
            "reasoning that could not be turned off" if effort == "off" else "no sign of the reasoning asked for"
        )
    if "repeats" in held:
        parts.append(f"{held['repeats']} samples a question, whose scores are averaged")
    if held.get("given_perception"):
        parts.append("the true perception answer in the judgement prompt")
    others = {name: value for name, value in told.items() if name not in _TOLD_IN_WORDS and "revision" not in name}
    by = f" by {_listed(names)}" if (names := settings.answered_by(scored.run)) else ""
    return f"were made{by} with " + _listed([*parts, *(f"{word(name)} = {value}" for name, value in others.items())])


def _frames(told: dict[str, str]) -> str:
    frames = told["frames"]
    if frames.isdigit():
        return count(int(frames), "frame") if int(frames) else "no video"
    return frames.replace(" a second", " frames a second")


def _how_scored(scored: Scored) -> list[str]:
    scoring, sentences = scored.scoring, []
    if "judge" in scored.benchmark.optional_parameters:
        judge = (
            "a judge that matches words" if scoring.judge == "embedded" else f"the judge {public.name(scoring.judge)}"
        )
        sentences.append(f"Captions are scored by {judge}.")
    if "reader" in scored.outcome.provenance:
        sentences.append(f"Replies that our rules could not read were read by {public.name(scoring.reader or '')}.")
    if scoring.missing == "skip":
        sentences.append("Items whose request failed are left out.")
    return [*sentences, scored.reviewed.caveat] if scored.reviewed.caveat else sentences


def _of_statistics(study: Study) -> str:
    given = study.parameters
    unclustered = dict.fromkeys(
        one.whole.benchmark.title for one in study.tasks() if not one.whole.benchmark.has_clusters
    )
    exception = f" ({_listed(list(unclustered))} names no videos, so there of single items)" if unclustered else ""
    family = f"the pairs with {study.reference} only" if study.reference else "all pairs of models"
    return (
        "A reply from which no answer can be read counts as wrong. Intervals are 95% intervals from "
        f"{given.n_boot:,} bootstrap resamples of whole source videos{exception}, with seed {given.seed}, and are "
        "widened where videos are few. Differences are paired on the same items and tested with cluster-robust "
        f"standard errors. Holm's correction is over {family}, within each task and metric, and within a facet over "
        "all its groups as well. We call a difference sure if the corrected p is below 0.05."
    )


def _named(models: list[str]) -> str:
    return _listed(models) if len(models) <= 3 else count(len(models), "other model")


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
