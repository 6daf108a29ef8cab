"""The parameters, in groups by what they govern. Each part of the package is handed only its own group.

A name may stand in several groups, as `seed` does. docs/parameters.md explains each.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from analysis.core import arguments
from analysis.core.errors import InputError, suggest
from analysis.core.frontend import is_live_notebook
from analysis.core.workspace import located, workspace


def _text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _names(value: Any) -> Any:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


def _no_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _off(value: Any) -> Any:
    return "off" if value is False else value  # YAML reads a bare `off` as false.


Text = Annotated[str, BeforeValidator(_text), Field(min_length=1)]
Names = Annotated[list[str], BeforeValidator(_names), Field(min_length=1)]
Count = Annotated[int, BeforeValidator(_no_switch), Field(ge=0)]
Positive = Annotated[Count, Field(gt=0)]
Effort = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
Arguments = Annotated[dict[str, Any] | None, BeforeValidator(arguments.parse)]


class ParameterError(InputError):
    """A bad value for the parameter `name`."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class Group(BaseModel):
    """What every group has: the seed, the store, and checks with clear errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    seed: Annotated[Count, Field(lt=2**32)] = 0
    runs_dir: Text | None = None

    @property
    def store(self) -> Path:
        """The folder of the stored runs."""
        return located(self.runs_dir, is_output=True) if self.runs_dir else workspace() / "runs"

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """The group with these values. A name that is not in it is an error."""
        check_names(values, cls.model_fields)
        return cls.taken_from(values)

    @classmethod
    def taken_from(cls, values: Mapping[str, Any]) -> Self:
        """The group with those of `values` that belong to it."""
        try:
            group = cls(**{name: value for name, value in values.items() if name in cls.model_fields})
        except ValidationError as error:
            fault = error.errors()[0]
            raise ParameterError(_in_words(fault), str(fault["loc"][0])) from None
        for name in ("runs_dir", "out_dir"):
            folder = located(getattr(group, name, None) or ".", is_output=True)
            if any(path.is_file() for path in (folder, *folder.parents)):
                raise InputError(f"{name} {folder} is a file, or inside one. Give `-p {name}` a folder.")
        return group

    def changed(self, *names: str) -> list[str]:
        """Those of `names` that are in this group, and not at their default."""
        fields = type(self).model_fields
        return [name for name in names if name in fields and getattr(self, name) != fields[name].default]


def check_names(given: Iterable[str], known: Iterable[str]) -> None:
    """Refuse the names that are not known, each with the nearest one that is."""
    known = set(known)
    if unknown := sorted(set(given) - known):
        raise InputError(" ".join(f"There is no parameter {name}. {suggest(name, known)}" for name in unknown))


def _in_words(fault: ErrorDetails) -> str:
    name, value = str(fault["loc"][0]), fault["input"]
    if name in ("gen_args", "model_args", "api_key_env"):  # Not quoted: it may hold a key.
        return f"{name}: {fault['msg'].removeprefix('Value error, ')}."
    shown = repr(value) if isinstance(value, str | int | float | None) else f"a {type(value).__name__}"
    if fault["type"] in ("bool_parsing", "bool_type"):
        return f"{name} cannot be {shown}. Type `-p {name} true` or `-p {name} false`."
    if fault["type"] not in ("string_type", "list_type"):
        return f"{name} cannot be {shown}. {fault['msg']}: give `-p {name}` such a value."
    if not isinstance(value, int | float | None):
        return f"{name} must be text, and is {shown}."
    if is_live_notebook():
        return f"{name} must be text, and is {shown}. Put it in quotes: `-r {name} {value}`."
    return (
        f"{name} must be text, and arrived as {shown}: -p turns 1.10, 007 and None into Python values. "
        f"Type `-r {name} VALUE` to keep it as written."
    )


class DataParameters(Group):
    """Which questions are loaded, and where their videos are. A benchmark adds its own in a subclass."""

    data: Text | None = None
    data_revision: Text | None = None
    video_root: Text | None = None
    limit: Positive | None = None


class RequestParameters(Group):
    """How a server is treated, be it a model's, a judge's or a reader's."""

    concurrency: Annotated[Positive, Field(le=1024)] = 8
    timeout: Annotated[float, Field(gt=0)] = 300
    retries: Count = 5


class ModelParameters(RequestParameters):
    """Which model answers, and how it is loaded and samples."""

    model: Text = "baseline:random"
    base_url: Text | None = None
    api_key_env: Text | None = None
    temperature: Annotated[float, BeforeValidator(_no_switch), Field(ge=0, le=100)] = 0
    system: Text | None = None
    reasoning: Annotated[Effort | None, BeforeValidator(_off)] = None
    gen_args: Arguments = None
    model_args: Arguments = None
    video_input: Literal["images", "video"] = "images"
    check_tokens: bool = True
    batch_size: Positive | None = None
    frames: Count | None = None
    dry_run: bool = False


class RunParameters(Group):
    """What a stored run is known by, whether its replies are asked for or imported."""

    model: Text = "baseline:random"
    frames: Count | None = None
    fps: Annotated[float, Field(gt=0, le=1000)] | None = None
    tag: Text | None = None
    repeats: Annotated[Positive, Field(le=1000)] = 1


class AskingParameters(RunParameters, RequestParameters):
    """What a model is shown, and on which machines it is asked."""

    frame_size: Count = 448
    decoder: Literal["av", "decord"] = "av"
    prompt: Text | None = None
    max_tokens: Positive | None = None
    frame_order: Literal["forward", "reversed", "shuffled"] = "forward"
    given_perception: bool = False
    rotate: bool = False
    allow_mismatch: bool = False
    scheduler: Text | None = None
    gpus: Annotated[Positive, Field(le=64)] = 1


class ImportParameters(RunParameters):
    """Which predictions are imported, and how they are read."""

    predictions: Text | None = None
    reply_column: Text | None = None
    reply_is: Literal["letter", "text", "index0", "index1"] | None = None
    replace: bool = False
    option_order: Literal["seed"] | None = None


class ReportParameters(Group):
    """Which review counts, how many resamples an interval takes, and where the report goes."""

    review: Annotated[Text | None, BeforeValidator(_off)] = None
    n_boot: Annotated[Count, Field(ge=20, le=1_000_000)] = 10_000
    out_dir: Text | None = None


class ScoringParameters(ReportParameters, RequestParameters):
    """What turns stored replies into numbers."""

    missing: Literal["wrong", "skip"] | None = None
    judge: Text = "embedded"
    judge_base_url: Text | None = None
    judge_prompt: Text | None = None
    reader: Text | None = None
    reader_base_url: Text | None = None
