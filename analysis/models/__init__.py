"""From a `model` parameter to the back end that answers. Nothing here imports torch until a local model is loaded."""

from analysis.models import baselines, custom
from analysis.models.backend import Backend, Model
from analysis.models.hosted.backend import Hosted
from analysis.parameters import ModelParameters

# By the prefix of a model's name, as in `openai:NAME`. A name with none of these is a local model's.
BACKENDS: dict[str, type[Backend]] = {
    "baseline": baselines.Baseline,
    "openai": Hosted,
    "python": custom.Custom,
}


def backend_class(name: str) -> type[Backend] | None:
    """The back end that the prefix of a model's, a judge's or a reader's name stands for."""
    prefix, colon, _ = name.partition(":")
    return BACKENDS.get(prefix) if colon else None


def backend_for(parameters: ModelParameters, custom_model: Model | None) -> Backend:
    """The back end that `parameters.model` names, or one around the user's `custom_model`."""
    if custom_model is not None:
        return custom.Custom(parameters, model=custom_model)
    from analysis.models.local.backend import Local

    return (backend_class(parameters.model) or Local)(parameters)
