"""A study's method in words, drawn from what the runs recorded."""

from analysis.benchmarks import prompts
from analysis.core import public
from analysis.core.notes import joined, lines
from analysis.models.hosted.chat import OWN_TEMPERATURE
from analysis.report.latex import running_text
from analysis.report.words import count, word
from analysis.results.scored import Scored
from analysis.results.study import Study
from analysis.runs import settings

_TOLD_IN_WORDS = {"data", "imported", "frames", "frame_size", "frame_order", "prompt", "max_tokens", "temperature"}
_TOLD_IN_WORDS |= {"repeats", "given_perception", "base_url", "decoder", "seed", "tag", "server_sampling"}


def paragraphs(study: Study) -> list[str]:
    """How the scores were made: a text for each benchmark, then one on the replies, and one on the statistics."""
    return [*(_of_benchmark(study, name) for name in study.runs), _of_replies(study), _of_statistics(study)]


def cited(study: Study) -> str:
    """The same as a paragraph of LaTeX, in which each benchmark is cited."""
    parts = [running_text(text) for text in paragraphs(study)]
    for place, name in enumerate(study.runs):
        benchmark = next(iter(study.runs[name].values())).benchmark
        if citation := benchmark.paper.citation:
            parts[place] = parts[place].replace(benchmark.title, rf"{benchmark.title}~\cite{{{citation.key}}}", 1)
    return "\n".join(parts)


def _of_benchmark(study: Study, name: str) -> str:
    comparison, runs = study.comparison, study.runs[name]
    benchmark = next(iter(runs.values())).benchmark
    tasks = comparison.ranking.loc[lambda rows: (rows["benchmark"] == name) & ~rows["set_apart"] & ~rows["is_derived"]]
    sizes = []
    for task, models in tasks.groupby("task", sort=False)["model"]:
        units = max((runs[model].tasks[str(task)].units for model in models), key=len)
        items = count(units["item_id"].nunique(), f"{word(str(task))} item" if tasks["task"].nunique() > 1 else "item")
        sizes.append(
            f"{items} from {count(units['cluster'].nunique(), 'source video')}" if benchmark.has_clusters else items
        )
    versions = dict.fromkeys(settings.readable(scored.run).get("data", "") for scored in runs.values())
    subject = f"a synthetic stand-in for {benchmark.title}" if comparison.synthetic else benchmark.title
    opening = f"We evaluate {count(len(runs), 'model')} on {subject}: {_listed(sizes)}"
    notes = [note for note in comparison.notes_on(name) if note.is_caveat or note.type in ("subset", "set_apart")]
    scoring = [sentence for scored in runs.values() for sentence in _how_scored(scored)]
    qualified = lines(note for note in notes if note.type != "synthetic")
    return joined([f"{opening} (data version {', '.join(versions)}).", *qualified, *scoring])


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
    if "judge" in scored.outcome.provenance:
        unnamed = {"embedded": "a judge that matches words", "logged": "the verdicts that came with them"}
        judge = unnamed.get(scoring.judge, f"the judge {public.name(scoring.judge)}")
        sentences.append(f"Replies in free text are scored by {judge}.")
    if any(note.type == "median_for_unread" for note in scored.notes):
        sentences.append("In correlations and errors, an item with no number counts as the median right answer.")
    if "reader" in scored.outcome.provenance:
        sentences.append(f"Replies that our rules could not read were read by {public.name(scoring.reader or '')}.")
    return sentences


def _of_statistics(study: Study) -> str:
    given = study.parameters
    unclustered = dict.fromkeys(
        run.benchmark.title for run in study.comparison.every_run if not run.benchmark.has_clusters
    )
    exception = f" ({_listed(list(unclustered))} names no videos, so there of single items)" if unclustered else ""
    family = f"the pairs with {given.reference} only" if given.reference else "all pairs of models"
    return (
        "A reply from which no answer can be read counts as wrong. Intervals are 95% intervals from "
        f"{given.n_boot:,} bootstrap resamples of whole source videos{exception}, with seed {given.seed}, and are "
        "widened where videos are few. Differences are paired on the same items and tested with cluster-robust "
        f"standard errors. Holm's correction is over {family}, within each task and metric, and within a facet over "
        "all its groups as well. We call a difference significant if the corrected p is below 0.05."
    )


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
