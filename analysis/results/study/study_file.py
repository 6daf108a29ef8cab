"""A study's file: papermill's own file of parameters. docs/paper.md explains each."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from analysis.core import public
from analysis.core.errors import InputError, suggest
from analysis.models.hosted.endpoint import public_address
from analysis.parameters import ModelParameters, Names, ReportParameters, Text

_WITH_DICTS = ("gen_args", "model_args")
_EXAMPLE = "models: {Ours-8B: {model: checkpoints/step-9000, group: Ours}}"


def _models(given: Any) -> Any:
    """Each printed name with its entry. A bare name is short for `{model: name}`."""
    if isinstance(given, str):
        given = [name.strip() for name in given.split(",") if name.strip()]
    if isinstance(given, list) and all(isinstance(name, str) for name in given):
        given = dict.fromkeys(given)
    if not isinstance(given, Mapping) or not given:
        raise InputError(f"models must give each name to print its model, as in {_EXAMPLE}.")
    entries = {}
    for name, entry in given.items():
        if not (entry is None or isinstance(entry, str | Mapping)):
            raise InputError(f"The model {name} is {entry!r}. Write it as in {_EXAMPLE}.")
        entries[str(name)] = {"model": entry} if isinstance(entry, str) else dict(entry or {})
    printed = Counter(map(_as_printed, entries))
    if alike := [repr(name) for name in entries if printed[_as_printed(name)] > 1 or not _as_printed(name)]:
        raise InputError(f"A reader could not tell these names of models apart: {', '.join(alike)}. Rename them.")
    return entries


def _as_printed(name: str) -> str:
    return unicodedata.normalize("NFC", "".join(filter(str.isprintable, " ".join(name.split()))))


def _ablations(given: Any) -> Any:
    if not (given is None or isinstance(given, Mapping)):
        raise InputError("ablations must give each parameter its values, as in ablations: {frames: [0, 1, 4]}.")
    return {str(name): values for name, values in (given or {}).items()}


def _benchmarks(given: Any) -> Any:
    if not (isinstance(given, str) or (isinstance(given, list) and all(isinstance(one, str) for one in given))):
        raise InputError("benchmarks must be a list of names or of tables' paths, as in benchmarks: [exact, fitaqa].")
    return given


class StudyParameters(ReportParameters):
    """`shared` holds the file's other names, which are parameters for every model."""

    benchmarks: Annotated[Names, BeforeValidator(_benchmarks)]
    models: Annotated[dict[str, dict[Any, Any]], BeforeValidator(_models)]
    reference: Text | None = None
    ablations: Annotated[dict[str, Any], BeforeValidator(_ablations)] = {}
    venue: Text = "paper"
    intervals: bool = False
    published: bool | Names = True
    dry_run: bool = False
    shared: dict[str, Any] = {}

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "StudyParameters":
        """The study that these values describe."""
        if values.get("benchmarks") is None or values.get("models") is None:
            raise InputError(
                "A study needs benchmarks and models. Set both, or write them in a file and run: papermill "
                f"notebooks/paper.ipynb out.ipynb -f study.yml. The names given are: {', '.join(values)}."
            )
        of_study = {name: values[name] for name in cls.model_fields.keys() - {"review", "shared"} if name in values}
        shared = {name: value for name, value in values.items() if name not in of_study and value is not None}
        if misspelt := get_close_matches("ablations", shared, cutoff=0.8):
            raise InputError(f"There is no parameter {misspelt[0]}. Did you mean ablations?")
        study = cls.taken_from(of_study | {"shared": shared})
        if study.reference and study.reference not in study.models:
            advice = suggest(study.reference, study.models)
            raise InputError(f"The reference {study.reference} is not among the names under models. {advice}")
        if study.ablations and not study.reference:
            raise InputError("The ablations are of the reference, and there is none. Add reference: NAME.")
        return study

    @property
    def groups(self) -> dict[str, str]:
        """Each model's row group, or "". The models of a group are adjacent, and otherwise keep the file's order."""
        groups = {name: str(entry.get("group") or "") for name, entry in self.models.items()}
        order = list(dict.fromkeys(groups.values()))
        return dict(sorted(groups.items(), key=lambda pair: order.index(pair[1])))


def ablation_changes(ablations: Mapping[str, Any], parameters: Collection[str]) -> dict[str, dict[str, Any]]:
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
