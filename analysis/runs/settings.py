"""How two runs' settings differ, in words that a reader can use."""

import json
import re
from collections import Counter
from itertools import combinations
from typing import Any

from analysis.benchmarks import prompts
from analysis.core import public
from analysis.core.files import digest
from analysis.core.notes import Note
from analysis.models.backend import Answer
from analysis.models.hosted.chat import OWN_TEMPERATURE
from analysis.models.token_limits import has_reasoned
from analysis.runs import definitions, identity
from analysis.runs.store import Run

_OF_VIDEO = {"frame_size", "decoder", "allow_mismatch", "video_input", "server_sampling", "frame_order"}
_OF_EVERY_RUN = {"data", "tag", "rotate", "given_perception"}
_OF_ONE_BACK_END = {"revision", "base_revision", "processor_revision", "base_url"}
_ALWAYS_WHOLE = {"tag", "base_url"}
_LONGEST = 32  # Characters of a value.


def readable(run: Run) -> dict[str, str]:
    """A run's settings as short texts. Values that differ give texts that differ."""
    settings = run.settings
    if "prompt" in settings:
        settings["prompt"] = prompts.name(definitions.outline_of(run), settings["prompt"])
        settings["max_tokens"] = "/".join(map(str, dict.fromkeys(settings["max_tokens"].values())))
    if fps := settings.pop("fps", None):
        settings["frames"] = f"{fps:g} a second" + (f", at most {settings['frames']}" if "frames" in settings else "")
    if "data" in settings:
        settings["data"] = identity.annotations(settings["data"])
    for name in settings.keys() & {"revision", "base_revision", "processor_revision", "data", "imported"}:
        settings[name] = re.sub(r"\b([0-9a-f]{12})[0-9a-f]+\b", r"\1", settings[name])
    return {name: str(value) if name in _ALWAYS_WHOLE else _brief(value) for name, value in settings.items()}


def shown(runs: list[Run]) -> list[dict[str, str]]:
    """`readable` for each run, with a prompt's name in place of its checksum. Namesakes that differ are numbered."""
    tables = [readable(run) for run in runs]
    names: dict[str, str] = {}
    for run, table in zip(runs, tables, strict=True):
        if table.get("prompt", "default") != "default":
            names.setdefault(table["prompt"], prompt_name(run))
    for table in tables:
        if name := names.get(table.get("prompt", "")):
            namesakes = [checksum for checksum in names if names[checksum] == name]
            table["prompt"] = f"{name} #{namesakes.index(table['prompt']) + 1}" if len(namesakes) > 1 else name
    return tables


def prompt_name(run: Run) -> str:
    """The file of a run's own prompt. A run that does not record it goes by the first words that the prompt adds."""
    if "prompt_file" in run.about:
        return str(run.about["prompt_file"])
    task, text = next(iter(run.settings["prompt"].items()))
    usual = prompts.templates(definitions.outline_of(run), None, with_video=run.settings.get("frames") != 0)[task]
    words = re.sub(r"\{\w+\}", "", text.replace(usual, " ")).split()
    return f"“{' '.join(words[:5])}{'…' if len(words) > 5 else ''}”"


def not_applied(run: Run) -> list[str]:
    """Those of `temperature` and `reasoning` of which the replies show that the model did not go by them."""
    replies = [reply for reply in run.replies().values() if "response" in reply]
    names = ["temperature"] if any(OWN_TEMPERATURE in (reply.get("made_with") or "") for reply in replies) else []
    if replies and (effort := run.settings.get("reasoning")):
        answers = (Answer(r["response"], reasoning=r.get("reasoning"), usage=r.get("usage")) for r in replies)
        reasoned = any(map(has_reasoned, answers))
        if effort != "minimal" and reasoned == (effort == "off"):
            names.append("reasoning")
    return names


def answered_by(run: Run) -> list[str]:
    """The models that the server named in its replies."""
    return sorted(map(public.name, {reply["answered_by"] for reply in run.history() if "answered_by" in reply}))


def surprises(run: Run) -> list[Note]:
    """Each way in which the replies were not made as the run's name and settings say."""
    notes = [Note("answered_by", {"name": name}) for name in answered_by(run) if name != run.model.partition(":")[2]]
    if (effort := run.settings.get("reasoning", "off")) != "off" and "reasoning" in not_applied(run):
        notes.append(Note("no_reasoning", {"effort": effort}))
    made_with = Counter(reply["made_with"] for reply in run.replies().values() if "made_with" in reply)
    if len(made_with) > 1:
        notes.append(
            Note("made_unalike", {"ways": ", ".join(f"{n:,} with {way}" for way, n in made_with.most_common())})
        )
    return notes


def _brief(value: Any) -> str:
    """One short line. Where that drops anything, a hash of the whole value follows."""
    if isinstance(value, dict):
        text = " ".join(f"{name}={json.dumps(value[name], sort_keys=True)}" for name in sorted(value))
    else:
        text = str(value)
    line = " ".join(text.split())
    return text if line == text and len(text) <= _LONGEST else f"{line[: _LONGEST - 8].rstrip()}…{digest(value)[:6]}"


def differing(a: Run, b: Run) -> list[str]:
    """The settings in which two runs differ. One that has no effect on either of them does not count."""
    first, second = readable(a), readable(b)
    names = {name for name in first | second if first.get(name) != second.get(name)} - {"imported"}
    if "0" in (first.get("frames"), second.get("frames")):
        names -= _OF_VIDEO
    if "seed" not in first or "seed" not in second:  # A run states its seed only where that changes its replies.
        names -= {"seed"}
    if "frames" in names and "imported" in first and "imported" in second and _tag_words(a) == _tag_words(b):
        names -= {"tag"}
    if a.model == b.model:  # Finer facts may tell apart what the settings do not.
        for fact in identity.conflicting(a.about.get("evidence", {}), b.about.get("evidence", {})):
            names.add("max_tokens" if fact == "token_limit" else "revision")
    return sorted(names)


def _tag_words(run: Run) -> list[str]:
    """The words of a tag, without those that repeat the frame count. An import needs a tag to get a folder: `f8`."""
    words = re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", run.settings.get("tag", "").casefold())
    counts = [f"{run.settings[name]:g}" for name in ("frames", "fps") if name in run.settings]
    if not set(counts) & set(words):
        return words
    return [word for word in words if word not in (*counts, "f", "n", "frame", "frames", "nframes", "fps")]


def known_to_differ(a: Run, b: Run) -> list[str]:
    """`differing`, for runs of any two models, without what one of them does not have or does not state."""
    names = [name for name in differing(a, b) if states(a, name) and states(b, name)]
    # Other models have other weights, of course.
    return [name for name in names if name != "revision" or a.model == b.model]


def unequal(runs: list[Run]) -> list[str]:
    """The settings in which any two of these runs are known to differ."""
    return sorted({name for a, b in combinations(runs, 2) for name in known_to_differ(a, b)})


def states(run: Run, name: str) -> bool:
    """Whether a run's value of a setting is known. A model that was asked here leaves out those at their defaults."""
    was_asked = "prompt" in run.settings and name not in (*_OF_ONE_BACK_END, "seed")
    return was_asked or name in _OF_EVERY_RUN or name in readable(run)


def labels(runs: list[Run], without: str = "") -> list[str]:
    """Each run's model, and where a model has several runs, the settings that tell them apart.

    With `without`, runs that differ only in that setting get the same label.
    """
    names = []
    for run, values in zip(runs, shown(runs), strict=True):
        keys = sorted({key for other in runs if other.model == run.model for key in differing(run, other)} - {without})
        detail = ", ".join(f"{key}={values[key]}" for key in keys if key in values)
        names.append(f"{run.model} ({detail})" if detail else run.model)
    if without:
        return names
    return [name if names.count(name) == 1 else run.name for name, run in zip(names, runs, strict=True)]
