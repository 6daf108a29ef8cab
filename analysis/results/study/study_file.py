"""A study's file, as we or papermill read it. docs/paper.md explains each name in it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
import yaml
from pydantic import BeforeValidator

from analysis.benchmarks.names import name_of
from analysis.core import jsonfiles, public
from analysis.core.errors import InputError, suggest
from analysis.core.workspace import located
from analysis.models.hosted.endpoint import public_address
from analysis.parameters import ModelParameters, Names, ReportParameters, Text

_WITH_DICTS = ("gen_args", "model_args")
_EXAMPLE = "models: {Ours-8B: {model: checkpoints/step-9000, group: Ours}}"


OF_THE_ROW = ("group", "cite", "columns", "scores")  # In a model's entry: what is printed, and is no parameter.


class _Typed(float):
    """A number that knows how it was typed, since 44.70 has one more digit than 44.7."""

    text: str


class _Loader(yaml.SafeLoader):
    """YAML itself keeps the last of two values for one key, and says nothing."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if (name := str(key.value)) in lines:
                raise InputError(
                    f"{name} stands twice, in lines {lines[name]} and {key.start_mark.line + 1}. Keep one."
                )
            lines[name] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)

    def construct_typed(self, node: Any) -> _Typed:
        number = _Typed(self.construct_yaml_float(node))
        number.text = node.value
        return number


_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_typed)


def _read(file: Any) -> dict[str, Any]:
    text = jsonfiles.read_text(located(str(file)))
    try:
        values = yaml.load(text, _Loader)
    except InputError as error:
        raise InputError(f"In {file}, {error}") from None
    except yaml.YAMLError as error:
        cause = str(error).replace('in "<unicode string>", ', "in ")
        raise InputError(f"{file} is not valid YAML. Fix this: {cause}") from None
    if not isinstance(values, dict):
        raise InputError(f"{file} is no study. It needs benchmarks: and models:, as in docs/paper.md.")
    return {str(name): value for name, value in values.items()}


def _as_typed(value: Any) -> str:
    return value.text if isinstance(value, _Typed) else str(value).strip()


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
        _check_row(str(name), entries[str(name)])
    printed = Counter(map(_as_printed, entries))
    if alike := [repr(name) for name in entries if printed[_as_printed(name)] > 1 or not _as_printed(name)]:
        raise InputError(f"A reader could not tell these names of models apart: {', '.join(alike)}. Rename them.")
    return entries


def _check_row(name: str, entry: dict[str, Any]) -> None:
    if not isinstance(entry.get("columns") or {}, Mapping):
        raise InputError(f"The columns of {name} must give each heading its text, as in columns: {{Size: 8B}}.")
    if not re.fullmatch(r"([\w:./+-]+(,[\w:./+-]+)*)?", citation_of(entry), re.ASCII):
        raise InputError(f"The cite of {name} must be a key of your .bib file, as in cite: zhang2024video.")


def citation_of(entry: Mapping[str, Any]) -> str:
    """The keys for a model's `\\cite`, or ""."""
    keys = entry.get("cite") or []
    return ",".join(key.strip() for one in (keys if isinstance(keys, list) else [keys]) for key in str(one).split(","))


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
    ablate: Names | None = None
    captions: dict[str, Text | dict[Literal["latex"], Text]] = {}
    venue: Text = "paper"
    intervals: bool = False
    published: bool | Names = True
    dry_run: bool = False
    shared: dict[str, Any] = {}

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "StudyParameters":
        """The study that these values describe. They take the place of those in the file `study`, unless None."""
        in_file = _read(values["study"]) if values.get("study") is not None else {}
        values = in_file | {name: value for name, value in values.items() if value is not None and name != "study"}
        if values.get("benchmarks") is None or values.get("models") is None:
            raise InputError(
                "A study needs benchmarks and models. Set both, or write them in a file and run: papermill "
                f"notebooks/paper.ipynb out.ipynb -p study study.yml. The names given are: {', '.join(values)}."
            )
        of_study = {
            name: values[name]
            for name in cls.model_fields.keys() - {"review", "shared"}
            if values.get(name) is not None
        }
        shared = {name: value for name, value in values.items() if name not in of_study and value is not None}
        if misspelt := get_close_matches("ablations", shared, cutoff=0.8):
            raise InputError(f"There is no parameter {misspelt[0]}. Did you mean ablations?")
        study = cls.taken_from(of_study | {"shared": shared})
        for name in filter(None, [study.reference, *study.ablated_models]):
            if name not in study.models:
                raise InputError(f"{name} is not among the names under models. {suggest(name, study.models)}")
            if not study.is_run(name):
                raise InputError(f"{name} has only typed scores, and so cannot be tested. Give it a model.")
        if study.ablations and not study.ablated_models:
            raise InputError("The ablations are of the reference, and there is none. Add reference: NAME.")
        if study.ablate and not study.ablations:
            raise InputError("ablate names the models for the ablations, and there are none. Add ablations.")
        study.typed_scores()
        return study

    def is_run(self, name: str) -> bool:
        """Whether a model has any replies, and not only scores from its paper."""
        return "scores" not in self.models[name] or bool(self.models[name].keys() & {"model", "predictions"})

    @property
    def ablated_models(self) -> list[str]:
        """The models that the ablations apply to. The gaps are of the first, which is the reference if it is one."""
        names = self.ablate or ([self.reference] if self.reference else [])
        return sorted(dict.fromkeys(names), key=lambda name: name != self.reference)

    @property
    def columns(self) -> pd.DataFrame:
        """The further `columns`, as text, with a row for each model."""
        rows = [
            {
                str(heading): _as_typed(cell)
                for heading, cell in (entry.get("columns") or {}).items()
                if cell is not None
            }
            for entry in self.models.values()
        ]
        return pd.DataFrame(rows, list(self.models), dtype=object)

    def typed_scores(self) -> pd.DataFrame:
        """`model`, `benchmark`, `heading` and `text` for each score from another paper. A bare one has no heading."""
        names, rows = [name_of(given) for given in self.benchmarks], []
        for model, entry in self.models.items():
            scores = entry.get("scores")
            is_by_benchmark = isinstance(scores, Mapping) and any(name_of(str(key)) in names for key in scores)
            if scores is not None and not is_by_benchmark and len(names) > 1:
                raise InputError(f"Say which benchmark {model}'s scores are on, as in scores: {{{names[0]}: 41.6}}.")
            for key, held in (scores if scores and is_by_benchmark else {names[0]: scores}).items():
                if (benchmark := name_of(str(key))) not in names:
                    raise InputError(
                        f"{model} has scores on {key}, which is no benchmark here. {suggest(benchmark, names)}"
                    )
                for heading, score in (held if isinstance(held, Mapping) else {"": held}).items():
                    if (text := _as_typed(score)) in ("None", "", "-", "–"):
                        continue
                    if not re.fullmatch(r"-?\d*\.?\d+ ?%?", text):
                        raise InputError(f"{model} has the score {text!r} on {key}. Write a number, such as 41.6.")
                    rows.append((model, benchmark, str(heading), text))
        return pd.DataFrame(rows, columns=["model", "benchmark", "heading", "text"])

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


def change_for(model: str, change: dict[str, Any], ablated: list[str]) -> dict[str, Any]:
    """What an ablation changes in one of the `ablated` models. Other replies or weights stand for the first alone."""
    if change.keys() <= set(ablated):  # As in `No video: {Ours: {predictions: A}, Base: {predictions: B}}`.
        if not isinstance(own := change.get(model, {}), Mapping):
            raise InputError(f"Write what changes in {model} as in {model}: {{predictions: FILE}}.")
        return dict(own)
    return {} if model != ablated[0] and change.keys() & {"model", "predictions"} else change


def _in_words(name: str, value: Any) -> str:
    match name, value:
        case "frames", 0:
            return "No video"
        case "frames", int():
            return "1 frame" if value == 1 else f"{value} frames"
        case "fps", int() | float():
            return f"{value:g} {'frame' if value == 1 else 'frames'} per second"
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
