"""How a run differs from the published ones, which no score may stand beside without saying."""

from analysis.benchmarks import prompts
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.paper import Published
from analysis.core.notes import Note
from analysis.runs.store import Run


def differences(run: Run, data: Dataset, n: int, published: Published) -> list[Note]:
    """A note for each way in which a run that is scored on `n` items differs."""
    size, frames = published.items, published.frames
    settings = run.settings
    found = ["synthetic questions"] if data.synthetic else []
    if n != size:
        found.append(f"{n:,} items against {size:,}")
    shown = f"{settings['fps']:g} a second" if "fps" in settings else settings.get("frames")
    if "imported" in settings:
        if shown and str(shown) != frames:
            found.append(f"{shown} frames against {frames}")
        found.append(f"imported, so the prompt {'is' if shown else 'and frames are'} not checked")
    elif "prompt" not in settings:
        found.append("a baseline, which sees no video")
    else:
        if str(shown) != frames:
            found.append(f"frames: {shown} against {frames}")
        if settings.get("frame_size"):
            found.append(f"frames at most {settings['frame_size']} px")
        found.append(
            published.prompt if prompts.name(data.benchmark, settings["prompt"]) == "default" else "a custom prompt"
        )
    changed = ("frame_order", "temperature", "repeats", "reasoning")
    found += [f"{name.replace('_', ' ')}: {settings[name]}" for name in changed if name in settings]
    if "system" in settings:
        found.append("a system prompt")
    return [Note("unlike_published", {"text": text}) for text in (*found, "our parser") if text]
