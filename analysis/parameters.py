"""The parameters, in groups by what they govern. Each part of the package is handed only its own group.

Each is one field, with its description and its marks. The tables of docs/parameters.md are made from the fields.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo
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


def setting(
    default: Any, description: str, *, shown_as: str = "", changes_replies: bool = False, is_optional: bool = False
) -> Any:
    """A parameter's field. `shown_as` is the default in words, where its value says too little.

    One that `changes_replies` is refused for replies that exist already. One that `is_optional` is taken only by the
    benchmarks that list it in their `optional_parameters`.
    """
    marks: dict[str, Any] = {"shown_as": shown_as, "changes_replies": changes_replies, "is_optional": is_optional}
    return Field(default, description=description, json_schema_extra=marks)


def mark_of(field: FieldInfo, mark: str) -> Any:
    """What `setting` was given under that name."""
    return field.json_schema_extra.get(mark) if isinstance(field.json_schema_extra, dict) else None


class Group(BaseModel):
    """What every group has: the seed, the store, and checks with clear errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    seed: Annotated[Count, Field(lt=2**32)] = setting(0, "The seed of samples, option orders and resamples")
    runs_dir: Text | None = setting(None, "The [store](store.md)", shown_as="`runs/`")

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
            raise InputError(_in_words(error.errors()[0])) from None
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


class SplitParameters(Group):
    """Which part of a benchmark counts."""

    split: Text = setting(
        "all",
        "`val` or `test`: a [part by source video](training.md#validation-and-test-parts). A table's own `split` "
        "column wins",
    )
    val_share: Annotated[float, Field(gt=0, lt=1)] = setting(0.25, "The share of the source videos that are `val`")


class Parameters(SplitParameters):
    """Which questions are loaded, and where their videos are. A benchmark adds its own in a subclass."""

    data: Text | None = setting(
        None, "A folder in the release's layout, or `demo`", shown_as="`data/<benchmark>/`, else the Hub"
    )
    data_revision: Text | None = setting(None, "The data's revision on the Hub", shown_as="the latest")
    video_root: Text | None = setting(None, "Where the videos are", shown_as="with the data")
    limit: Positive | None = setting(
        None,
        "A seeded sample of about that many items, in whole clips, in proportion from each task, diagnostic, domain"
        " or source. Each part of a video is a clip, and a clip with over 24 questions is drawn question by "
        "question",
        shown_as="all",
    )
    given_perception: bool = setting(
        False,
        "Judge with the true perception answer in the prompt. That is our reading of the paper's condition",
        changes_replies=True,
        is_optional=True,
    )


class RunParameters(Group):
    """What a stored run is known by, whether its replies are asked for or imported."""

    model: Text = setting(
        "baseline:random",
        "A [model](models.md) or a stored run's name. With `predictions`, the name to store them under",
    )
    frames: Count | None = setting(
        None, "Frames per clip. 0 runs without video", shown_as="32; the demo 3", changes_replies=True
    )
    fps: Annotated[float, Field(gt=0, le=1000)] | None = setting(
        None, "Frames per second. With both, `frames` caps the rate", shown_as="EgoActionBench 2", changes_replies=True
    )
    repeats: Annotated[Positive, Field(le=1000)] = setting(
        1,
        "Samples per question, whose scores are [averaged](paper.md#ablations). For an import, the most rows that "
        "an item has",
        changes_replies=True,
    )
    tag: Text | None = setting(None, "Any word, to keep a run apart from an otherwise equal one", changes_replies=True)


class RequestParameters(Group):
    """How a server is treated, be it a model's, a judge's or a reader's."""

    concurrency: Annotated[Positive, Field(le=1024)] = setting(8, "Requests to a server at once")
    timeout: Annotated[float, Field(gt=0)] = setting(300, "Seconds for each try, from sending to the reply's last byte")
    retries: Count = setting(5, "Further tries of a request that failed")


class ModelParameters(RunParameters, RequestParameters):
    """How the model is loaded, and how it samples."""

    dry_run: bool = setting(
        False, "[Estimate](models.md#what-a-run-will-cost) the requests, tokens and price, and ask nothing"
    )
    temperature: Annotated[float, BeforeValidator(_no_switch), Field(ge=0, le=100)] = setting(
        0, "The temperature of sampling", changes_replies=True
    )
    system: Text | None = setting(None, "A system prompt, as text or a file", changes_replies=True)
    reasoning: Annotated[Effort | None, BeforeValidator(_off)] = setting(
        None,
        "`off`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`",
        shown_as="the model's own",
        changes_replies=True,
    )
    gen_args: Arguments = setting(
        None, "More for `generate` or the request's body, as `a=1,b=2`, JSON or a dict", changes_replies=True
    )
    model_args: Arguments = setting(
        None,
        "The same for loading a local model: `revision`, `dtype`, `trust_remote_code`, `base`, `processor` and so on",
        changes_replies=True,
    )
    batch_size: Positive | None = setting(
        None,
        "Questions at once, for a local model. Off a CUDA GPU, several clips share a batch only if you set it",
        shown_as="8",
    )
    base_url: Text | None = setting(
        None, "The server of an `openai:` model", shown_as="`OPENAI_BASE_URL`", changes_replies=True
    )
    api_key_env: Text | None = setting(
        None,
        "The name of the environment variable that holds the model's [key](models.md#keys)",
        shown_as="by the server's host",
    )
    video_input: Literal["images", "video"] = setting(
        "images", "Or `video`, for a server that takes a clip with its timing", changes_replies=True
    )
    check_tokens: bool = setting(
        True,
        "Stop where the server's count of tokens shows that it [lost frames](models.md#what-a-server-is-sent)",
        changes_replies=True,
    )


class AskingParameters(Parameters, RunParameters, RequestParameters):
    """What a model is shown, and on which machines it is asked."""

    frame_size: Count = setting(
        448, "The longest side of a frame in pixels; 0 keeps the video's own", changes_replies=True
    )
    frame_order: Literal["forward", "reversed", "shuffled"] = setting(
        "forward",
        "Or `reversed` or `shuffled`, [with the stated times left as they are](paper.md#ablations)",
        changes_replies=True,
    )
    decoder: Literal["av", "decord"] = setting("av", "Or `decord`", changes_replies=True)
    prompt: Text | None = setting(None, "A template file", shown_as="the benchmark's", changes_replies=True)
    max_tokens: Positive | None = setting(
        None,
        "The longest reply. Unless you set it, it is [raised](models.md#thinking-and-sampling) for a reply that "
        "needs more",
        shown_as="16; ExAct 32; grounding 128; EgoActionBench 4096",
        changes_replies=True,
    )
    rotate: bool = setting(
        False, "Also ask each question with its options in every circular order", changes_replies=True, is_optional=True
    )
    allow_mismatch: bool = setting(
        False, "Show short clips whose checksum is wrong", changes_replies=True, is_optional=True
    )
    gpus: Annotated[Positive, Field(le=64)] = setting(1, "Copies of a local model, one on each GPU")
    scheduler: Text | None = setting(None, "A Dask scheduler's address")


class ImportParameters(RunParameters):
    """Which predictions are imported, and how they are read."""

    predictions: Text | None = setting(None, "A file, folder or pattern to [import](importing.md)")
    reply_column: Text | None = setting(
        None, "The column of an imported table that holds the replies", shown_as="found by its name"
    )
    reply_is: Literal["letter", "text", "index0", "index1", "percent", "seconds"] | None = setting(
        None,
        "For imported replies that are numbers: `index0` or `index1` for places counted from 0 or 1, or `text`. For "
        "times: [`percent`](real-releases.md#times-in-hundredths-of-the-clip) of the clip, or `seconds`",
    )
    replace: bool = setting(False, "Import over a stored run of that name. The old run is set aside, not deleted")
    option_order: Literal["seed"] | None = setting(
        None, "`seed`: imported replies saw this workspace's order for this seed", is_optional=True
    )


class ReportParameters(Group):
    """Which review counts, how many resamples an interval takes, and where the report goes."""

    review: Annotated[Text | None, BeforeValidator(_off)] = setting(
        None,
        "A [review file](errors.md) with exclusions, corrected readings and further columns, or `off`",
        shown_as="`reviews/<benchmark>.csv`, if it exists",
    )
    n_boot: Annotated[Count, Field(ge=20, le=1_000_000)] = setting(10_000, "The number of resamples")
    out_dir: Text | None = setting(None, "The report's folder", shown_as="`reports/<benchmark>/<run>/`")


class ScoringParameters(ReportParameters, RequestParameters):
    """What turns stored replies into numbers."""

    missing: Literal["wrong", "skip"] | None = setting(
        None,
        "Items whose status is `missing` or `error` count as `wrong`, or `skip` leaves them out. Unless you set it,"
        " an import that lacks over half of the items is scored on its own items",
        shown_as="wrong",
    )
    judge: Text = setting(
        "embedded",
        "Or `openai:NAME`. [Free text](free-text.md) has none by default, and takes `logged` for an import's verdicts",
        is_optional=True,
    )
    judge_prompt: Text | None = setting(
        None, "A file with [another prompt](free-text.md#the-judge) for the judge of free text", is_optional=True
    )
    judge_base_url: Text | None = setting(None, "The judge's server", shown_as="`OPENAI_BASE_URL`")
    reader: Text | None = setting(
        None,
        "An `openai:` model that [reads](metrics.md#a-reader-for-the-rest) the replies which the rules leave unparsed",
    )
    reader_base_url: Text | None = setting(None, "The reader's server", shown_as="`OPENAI_BASE_URL`")


class RunsParameters(Group):
    """Which stored runs a notebook looks at."""

    benchmark: Text = setting(..., "A name or a table's path. For `compare`, also `all`")
    models: Names | None = setting(None, "Models or run names, separated by commas", shown_as="all stored runs")


class CompareParameters(RunsParameters, SplitParameters, ScoringParameters):
    """What `compare` takes."""

    metric: Text | None = setting(None, "The metric that ranks the models", shown_as="each task's first")
    reference: Text | None = setting(
        None, "Test only this model against each other one, and correct over those pairs alone"
    )


class ErrorParameters(RunsParameters, SplitParameters, ScoringParameters):
    """What the errors notebook takes."""

    examples: Names | None = setting(
        None,
        "The ids of the items for the figure of examples, separated by commas",
        shown_as="three wrong answers, drawn by the seed",
    )
    video_root: Text | None = setting(None, "Where the videos are", shown_as="where each run found them")
    reviewer: Text | None = setting(None, "Whose tags the viewer writes", shown_as="the login name")
    tagger: Text | None = setting(None, "An `openai:` model that [tags the wrong answers](errors.md#a-model-tags)")
    tagger_base_url: Text | None = setting(None, "The tagger's server", shown_as="`OPENAI_BASE_URL`")
    categories: Text | list[Any] | dict[Any, Any] | None = setting(
        None, "A file of categories with their meanings", shown_as="`reviews/<benchmark>-categories.csv`, if it exists"
    )
    frames: Count = setting(0, "Frames per clip to show the tagger")
    dry_run: bool = setting(False, "Estimate the tagger's requests, tokens and price, and ask nothing")


class AuditParameters(RunsParameters, ReportParameters):
    """What `audit` takes, beside the parameters that choose a part of a benchmark's release."""

    data: Text | None = setting(None, "The release whose questions are audited, or `demo`")
    predictions: Text | None = setting(None, "A log that carries its questions, in place of `data`")
    video_root: Text | None = setting(None, "Where the videos are, to check the clips", shown_as="with the data")


GROUPS = (Parameters, ModelParameters, AskingParameters, ImportParameters, ScoringParameters)  # Those of `evaluate`.
_FIELDS = {name: field for group in GROUPS for name, field in group.model_fields.items()}

CHANGE_REPLIES = tuple(name for name, field in _FIELDS.items() if mark_of(field, "changes_replies"))
OPTIONAL = tuple(name for name, field in _FIELDS.items() if mark_of(field, "is_optional"))
# An import may state how its replies were made, as with `frames`. It can take none of the others.
ONLY_FOR_ASKING = tuple(name for name in CHANGE_REPLIES if name not in ImportParameters.model_fields)
ONLY_FOR_IMPORTS = tuple(name for name in ImportParameters.model_fields if name not in RunParameters.model_fields)
