"""A study's ablations: which parameters each changes, and the name that it is printed under."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from analysis.core import public
from analysis.core.errors import InputError
from analysis.core.parameters import ModelParameters
from analysis.models.hosted.endpoint import public_address

_WITH_DICTS = ("gen_args", "model_args")


def changes(ablations: Mapping[str, Any], parameters: Collection[str]) -> dict[str, dict[str, Any]]:
    """Each ablation's changes, by its printed name.

    `frames: [0, 4]` is an ablation for each value. `Sampled: {temperature: 1, repeats: 3}` is one with its own name.
    """
    found: dict[str, dict[str, Any]] = {}
    for key, given in ablations.items():
        if isinstance(given, Mapping) and key not in parameters:
            named = [(key, dict(given))]
        else:
            named = [(_in_words(key, value), {key: value}) for value in (given if isinstance(given, list) else [given])]
        if not named or not named[0][1]:
            raise InputError(f"The ablation {key} changes nothing. Give it values, as in frames: [0, 1, 4].")
        for name, change in named:
            if found.setdefault(name, change) != change:
                raise InputError(f"Two ablations would be printed as {name}. Name each, as in NAME: {{{key}: VALUE}}.")
    return found


def _in_words(name: str, value: Any) -> str:
    match name, value:
        case "frames", 0:
            return "No video"
        case "frames", int():
            return "1 frame" if value == 1 else f"{value} frames"
        case "fps", int() | float():
            return f"{value:g} {'frame' if value == 1 else 'frames'} a second"
        case "frame_size", int():
            return f"Frames of {value} px" if value else "Frames at full size"
        case "frame_order", str():
            return f"{value.capitalize()} frames"
        case "repeats", int():
            return f"Mean of {value} samples"
        case "given_perception", True:
            return "Given the true perception answer"
        case "reasoning", False:  # YAML reads a bare `off` as false.
            return "Reasoning: off"
        case "prompt", str():
            return f"Prompt: {Path(value).stem}"
        case _, Mapping() if name in _WITH_DICTS:
            return ", ".join(f"{key} = {one}" for key, one in public.arguments(value).items())
        case _, str() if name in _WITH_DICTS:
            return _in_words(name, getattr(ModelParameters.checked({name: value}), name))
        case "base_url" | "judge_base_url" | "reader_base_url", str():
            value = public_address(value)
        case _, str():
            value = public.name(value)
    shown = {"True": "on", "False": "off", "None": "default"}.get(str(value), str(value))
    return f"{name.replace('_', ' ').capitalize()}: {shown if len(shown) <= 60 else shown[:59] + '…'}"
