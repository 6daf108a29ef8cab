"""A study's method in words, drawn from what the runs recorded."""

from analysis.benchmarks import prompts
from analysis.benchmarks.selection import selection_in_prose
from analysis.core import public
from analysis.core.notes import joined
from analysis.models.hosted.chat import OWN_TEMPERATURE
from analysis.report.latex import running_text
from analysis.report.words import count, listed, word
from analysis.results.scored import Scored
from analysis.results.study import Study
from analysis.runs import settings

_TOLD_IN_WORDS = {"data", "imported", "frames", "frame_size", "frame_order", "prompt", "max_tokens", "temperature"}
_TOLD_IN_WORDS |= {"repeats", "given_perception", "base_url", "decoder", "seed", "tag", "server_sampling"}
_IMPORTED = "were collected separately"


def paragraphs(study: Study) -> list[str]:
    """How the scores were made: the benchmarks, the responses, their scoring, and the statistics."""
    responses = (_of_replies(study) + _of_imported_frames(study)).strip()
    return list(filter(None, [_of_benchmarks(study), responses, _of_scoring(study), _of_statistics(study)]))


def cited(study: Study) -> str:
    """The same as a paragraph of LaTeX, in which each benchmark is cited."""
    first, *others = map(running_text, paragraphs(study))
    for runs in study.runs.values():
        benchmark = next(iter(runs.values())).benchmark
        if citation := benchmark.paper.citation:
            first = first.replace(f"{benchmark.title}, with", rf"{benchmark.title}~\cite{{{citation.key}}}, with", 1)
    return "\n".join([first, *others])


def _of_benchmarks(study: Study) -> str:
    comparison, each = study.comparison, []
    for name, tasks in comparison.ranking.query("not set_apart and not is_derived").groupby("benchmark", sort=False):
        runs, sizes = {model: held[0] for model, held in comparison.methods[str(name)].items()}, []
        benchmark = next(iter(runs.values())).benchmark
        for task, models in tasks.groupby("task", sort=False)["model"]:
            units = max((runs[model].tasks[str(task)].units for model in models), key=len)
            noun = f"{word(str(task))} item" if tasks["task"].nunique() > 1 else "item"
            videos = f" from {count(units['cluster'].nunique(), 'video')}" if benchmark.has_clusters else ""
            sizes.append(count(units["item_id"].nunique(), noun) + videos)
        stand_in = "a synthetic stand-in for " if comparison.synthetic else ""
        chosen = selection_in_prose(runs[tasks["model"].iloc[0]].selection)
        each.append(f"{count(len(runs), 'model')} on {stand_in}{benchmark.title}, with {listed(sizes)}{chosen}")
    return f"We evaluate {', and '.join(each)}."


def _of_replies(study: Study) -> str:
    """Each way in which responses were made is told once, with its models, and with its benchmarks unless it is all."""
    holders: dict[tuple[str, str], list[str]] = {}
    for model in study.parameters.groups:
        places: dict[str, list[str]] = {}
        for methods in study.comparison.methods.values():
            for scored in methods.get(model, [])[:1]:
                places.setdefault(_how_made(scored), []).append(scored.benchmark.title)
        for how, titles in places.items():
            holders.setdefault((how, f" on {listed(titles)}" if len(places) > 1 else ""), []).append(model)
    if list(holders) == [(_IMPORTED, "")]:  # There are no others to tell them from.
        return ""
    # The way that most models share is told last, and without their names.
    most = max(holders, key=lambda way: (not way[1], len(holders[way])))
    usual = [] if most[1] or len(holders[most]) < min(2, len(holders)) else [most]
    others = {way: models for way, models in holders.items() if way not in usual}
    sentences = [f"The responses of {listed(models)}{where} {how}." for (how, where), models in others.items()]
    return " ".join([*sentences, *(f"All {'other ' if sentences else ''}responses {how}." for how, _ in usual)])


def _of_imported_frames(study: Study) -> str:
    """An import's settings are known only as far as it states them."""
    holders: dict[str, dict[str, None]] = {}
    for methods in study.comparison.methods.values():
        for model, (scored, *_) in methods.items():
            if "imported" in scored.run.settings and "frames" in (told := settings.readable(scored.run)):
                where = f" on {scored.benchmark.title}" if len(study.runs) > 1 else ""
                holders.setdefault(_frames(told) + where, {})[model] = None
    each = [f"{frames} for {listed(list(models))}" for frames, models in holders.items()]
    return f" The input is {'; '.join(each)}." if each else ""


def _how_made(scored: Scored) -> str:
    held, told = scored.run.settings, settings.readable(scored.run)
    if "imported" in held:
        averaged = ", and an item's responses are averaged" if "repeats" in scored.outcome.provenance else ""
        return _IMPORTED + averaged
    if "prompt" not in held:
        return "come from a rule that sees no video"
    parts = [_frames(told) + (f" of at most {held['frame_size']} px" if held.get("frame_size") else "")]
    if "frame_order" in held:
        parts[0] += f" in {held['frame_order']} order"
    is_default = prompts.name(scored.benchmark, held["prompt"]) == "default"
    parts.append("the default prompt" if is_default else "a custom prompt")
    not_applied = settings.not_applied(scored.run)
    if "temperature" in not_applied:
        parts.append(OWN_TEMPERATURE)
    elif "temperature" in held:
        parts.append(f"a temperature of {held['temperature']:g}")
    elif "token_limit" in scored.run.about.get("evidence", {}):
        parts.append("greedy decoding")
    if "reasoning" in not_applied:
        effort = told.pop("reasoning")
        parts.append(
            "reasoning that could not be turned off" if effort == "off" else "no sign of the reasoning asked for"
        )
    if "repeats" in held:
        parts.append(f"{held['repeats']} samples per question, whose scores are averaged")
    if held.get("given_perception"):
        parts.append("the true perception answer in the judgement prompt")
    others = {name: value for name, value in told.items() if name not in _TOLD_IN_WORDS and "revision" not in name}
    by = f" by {listed(names)}" if (names := settings.answered_by(scored.run)) else ""
    return f"were generated{by} with " + listed(
        [*parts, *(f"{word(name)} = {value}" for name, value in others.items())]
    )


def _frames(told: dict[str, str]) -> str:
    frames = told["frames"]
    if frames.isdigit():
        return count(int(frames), "frame") if int(frames) else "no video"
    return frames.replace(" a second", f" {'frame' if frames.startswith('1 ') else 'frames'} per second")


def _of_scoring(study: Study) -> str:
    sentences = ["A response from which no answer can be extracted counts as wrong."]
    for scored in study.comparison.every_run:
        scoring = scored.scoring
        if "judge" in scored.outcome.provenance:
            unnamed = {"embedded": "word matching", "logged": "the verdicts that were logged with them"}
            judge = unnamed.get(scoring.judge, f"{_model_name(scoring.judge)} as a judge")
            sentences.append(f"Free-text responses are scored by {judge}.")
        if any(note.type == "median_for_unread" for note in scored.notes):
            sentences.append("In correlations and errors, it counts as the median of the true values.")
        if "reader" in scored.outcome.provenance:
            sentences.append(f"Where rules find no answer, {_model_name(scoring.reader or '')} extracts it.")
    return joined(sentences)


def _model_name(given: str) -> str:
    return public.name(given).removeprefix("openai:")


def _of_statistics(study: Study) -> str:
    given, comparison = study.parameters, study.comparison
    titles = dict.fromkeys(run.benchmark.title for run in comparison.every_run if not run.benchmark.has_clusters)
    exception = f" (of single items on {listed(list(titles))})" if titles else ""
    family = f"the comparisons with {given.reference}" if given.reference else "all pairs of models"
    sentences = [
        f"We report 95% confidence intervals from {given.n_boot:,} bootstrap resamples of whole videos{exception}.",
        f"Models are compared by paired tests with cluster-robust standard errors, Holm-corrected over {family}.",
    ]
    n_runs = comparison.scores.groupby("model", sort=False)["n_runs"].max()
    if len(several := n_runs[n_runs > 1]):
        each = [f"{n} runs for {listed(list(models))}" for n, models in several.index.groupby(several).items()]
        sentences.append(
            f"We report the mean of {listed(each)}. For these, intervals and tests add the variance between runs to "
            "that between videos, with Welch–Satterthwaite degrees of freedom."
        )
    if len(several) < len(n_runs):
        subject = "Every other model" if len(several) else "Each model"
        sentences.append(
            f"{subject} is a single run, so its comparisons concern that checkpoint and not its training method."
        )
    return " ".join(sentences)
