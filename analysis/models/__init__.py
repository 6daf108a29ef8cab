"""From a `model` parameter to the back end that answers. Nothing here imports torch until a local model is loaded."""

from analysis.core.errors import InputError
from analysis.core.parameters import ModelParameters
from analysis.models.backend import Backend, Model

_OF_GENERATION = ("temperature", "system", "reasoning", "gen_args")


def backend_for(parameters: ModelParameters, custom_model: Model | None) -> Backend:
    """The back end that `parameters.model` names, or one around the user's `custom_model`."""
    from analysis.models import baselines, custom

    kind = parameters.model.partition(":")[0]
    if custom_model is not None or kind == "python":
        _refuse(parameters, (*_OF_GENERATION, "model_args"), "your own model, which gets only frames and a prompt")
        return custom.Custom(custom_model or custom.imported(parameters.model))
    if kind == "baseline":
        return baselines.Baseline(parameters.model, parameters.seed)
    if kind == "openai":
        from analysis.models.hosted.backend import Hosted

        _refuse(parameters, ("model_args",), "a server, which loads its own model (gen_args adds to a request)")
        return Hosted(parameters)
    from analysis.models.local.backend import Local

    return Local(parameters)


def _refuse(parameters: ModelParameters, names: tuple[str, ...], subject: str) -> None:
    if given := parameters.changed(*names):
        raise InputError(f"{' and '.join(given)} cannot reach {subject}. Leave out `-p {given[0]}`.")
