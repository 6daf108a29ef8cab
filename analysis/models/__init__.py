"""From a `model` parameter to the back end that answers. Nothing here imports torch until a local model is loaded."""

from analysis.models.backend import Backend, Model
from analysis.parameters import Parameters


def backend_for(parameters: Parameters, own: Model | None = None) -> Backend:
    from analysis.models import baselines, custom, local

    kind = parameters.model.partition(":")[0]
    if own is not None or kind == "python":
        return custom.Custom(own or custom.imported(parameters.model))
    if kind == "baseline":
        return baselines.Baseline(parameters.model, parameters.seed)
    if kind == "openai":
        from analysis.models.hosted import Hosted

        return Hosted(parameters)
    return local.Local(parameters.model, parameters.batch_size)
