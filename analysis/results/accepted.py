"""Which parameters `evaluate` takes for a benchmark, sorted into their groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from analysis import benchmarks
from analysis.benchmarks.base import Benchmark
from analysis.benchmarks.dataset import Dataset
from analysis.benchmarks.tabular import OF_A_TABLE
from analysis.core import arguments
from analysis.core.errors import InputError
from analysis.parameters import (
    GROUPS,
    OPTIONAL,
    AskingParameters,
    Group,
    ImportParameters,
    ModelParameters,
    Parameters,
    ScoringParameters,
    check_names,
)

# lmms-eval's users write these among `gen_args`. Here they are parameters of their own.
_FROM_GEN_ARGS = dict.fromkeys(("max_tokens", "max_new_tokens", "max_completion_tokens"), "max_tokens")
_FROM_GEN_ARGS["temperature"] = "temperature"


@dataclass(frozen=True)
class EvaluationParameters:
    """What `evaluate` takes."""

    data: Parameters
    model: ModelParameters
    asking: AskingParameters
    importing: ImportParameters
    scoring: ScoringParameters
    chosen: Dataset | None = None  # The items that the user gave in place of a benchmark.

    @classmethod
    def checked(cls, benchmark: Benchmark, values: Mapping[str, Any]) -> "EvaluationParameters":
        """The groups, from the values that a user gave for this benchmark."""
        values = {name: value for name, value in values.items() if name not in OF_A_TABLE}
        values = _with_gen_args_lifted(without_foreign(benchmark, values))
        check_names(values, defaults_of(benchmark))
        return cls(
            benchmark.data_parameters.taken_from(values),
            ModelParameters.taken_from(values),
            AskingParameters.taken_from(values),
            ImportParameters.taken_from(values),
            ScoringParameters.taken_from(values),
        )

    def changed(self, *names: str) -> list[str]:
        """Those of `names` that are not at their default."""
        groups = (self.data, self.model, self.asking, self.importing, self.scoring)
        return [name for name in names if any(group.changed(name) for group in groups)]


def defaults(*groups: type[Group]) -> dict[str, Any]:
    """The default of each parameter in these groups."""
    return {name: field.default for group in groups for name, field in group.model_fields.items()}


def defaults_of(benchmark: Benchmark) -> dict[str, Any]:
    """The parameters that `evaluate` takes for a benchmark, with their defaults."""
    unused = set(OPTIONAL) - set(benchmark.optional_parameters)
    every = defaults(benchmark.data_parameters, *GROUPS)
    return {name: default for name, default in every.items() if name not in unused}


def foreign_to(benchmark: Benchmark) -> dict[str, Any]:
    """The parameters that only other benchmarks take, with their defaults."""
    others = [other.data_parameters for other in benchmarks.all_benchmarks().values()]
    taken = defaults_of(benchmark)
    return {name: default for name, default in defaults(*others, *GROUPS).items() if name not in taken}


def without_foreign(benchmark: Benchmark, values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` without other benchmarks' parameters, which may be given only at their defaults."""
    foreign = foreign_to(benchmark)
    if refused := [name for name in values if name in foreign and not _is_default(values[name], foreign[name])]:
        why = ": its options' order is fixed" if "rotate" in refused and benchmark.has_options else ""
        advice = " and ".join(f"`-p {name}`" for name in refused)
        raise InputError(f"{benchmark.title} takes no parameter {' or '.join(refused)}{why}. Leave out {advice}.")
    return {name: value for name, value in values.items() if name not in foreign}


def _is_default(value: Any, default: Any) -> bool:
    return str(value).lower() == str(default).lower()  # papermill passes `false` on as text.


def _with_gen_args_lifted(values: dict[str, Any]) -> dict[str, Any]:
    try:
        gen_args = arguments.parse(values.get("gen_args")) or {}
    except ValueError:
        return values  # The field's own check names the fault.
    usual = defaults(*GROUPS)
    for alias in sorted(gen_args.keys() & _FROM_GEN_ARGS.keys()):
        name, value = _FROM_GEN_ARGS[alias], gen_args.pop(alias)
        if values.get(name) not in (usual[name], None, value):
            raise InputError(f"{name} is {values[name]}, and gen_args has {alias}={value}. Keep one of the two.")
        values = values | {name: value}
    return values | {"gen_args": gen_args}
