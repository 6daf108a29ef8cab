"""How two runs' settings differ, in words that a reader can use."""

from analysis import benchmarks
from analysis.benchmarks import prompts
from analysis.runs.store import Run

_OF_VIDEO = {"frame_size", "decoder", "allow_mismatch"}
_NAMES_ONLY = {"imported", "tag"}  # They tell runs apart, and say nothing where a real setting differs too.


def readable(run: Run) -> dict[str, str]:
    settings = run.settings
    if "prompt" in settings:
        settings["prompt"] = prompts.name(benchmarks.get(run.about["benchmark"]), settings["prompt"])
        settings["max_tokens"] = "/".join(map(str, dict.fromkeys(settings["max_tokens"].values())))
    if fps := settings.pop("fps", None):
        settings["frames"] = f"{fps:g} a second" + (f", at most {settings['frames']}" if "frames" in settings else "")
    for name in settings.keys() & {"revision", "data", "imported"}:
        settings[name] = "@".join(part[:12] for part in settings[name].split("@"))
    return {name: str(value) for name, value in settings.items()}


def differing(a: Run, b: Run) -> list[str]:
    first, second = readable(a), readable(b)
    names = {name for name in first | second if first.get(name) != second.get(name)}
    if "0" in (first.get("frames"), second.get("frames")):
        names -= _OF_VIDEO
    return sorted(names - _NAMES_ONLY or names & {"tag"} or names)


def labels(runs: list[Run]) -> list[str]:
    """Each run's model, and where a model has several runs, the settings that tell them apart."""
    names = []
    for run in runs:
        keys = sorted({key for other in runs if other.model == run.model for key in differing(run, other)})
        own = readable(run)
        detail = ", ".join(f"{key}={own[key]}" for key in keys if key in own)
        names.append(f"{run.model} ({detail})" if detail else run.model)
    return [name if names.count(name) == 1 else run.name for name, run in zip(names, runs, strict=True)]
