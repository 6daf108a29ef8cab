"""Loading a checkpoint whole, or not at all."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from transformers import AutoModelForImageTextToText, AutoProcessor

from analysis.core import progress
from analysis.core.errors import InputError, brief, require
from analysis.models.local.checkpoints import Checkpoint
from analysis.models.local.families import FAMILIES, Family

_OLDEST_TRANSFORMERS = (5, 27)  # Before it, Qwen2.5-VL gives wrong positions to the text after a long clip.


@dataclass(frozen=True)
class Loaded:
    """A model that is ready to generate. `warnings` go with each of its replies."""

    model: Any
    processor: Any
    family: Family
    device: str
    warnings: list[str]


def best_device() -> tuple[str, Any]:
    """The device to run on, and the precision that is fast there."""
    if torch.cuda.is_available():
        # A T4 or V100 only emulates bfloat16.
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    # On a CPU, bfloat16 is several times slower than float32.
    return ("mps", torch.float16) if torch.backends.mps.is_available() else ("cpu", torch.float32)


def load(checkpoint: Checkpoint, load_args: Mapping[str, Any]) -> Loaded:
    """`load_args` go to `from_pretrained`, over our own choices."""
    if tuple(map(int, transformers.__version__.split(".")[:2])) < _OLDEST_TRANSFORMERS:
        raise InputError(
            f"transformers {transformers.__version__} is too old, and gives some models wrong replies. Run: pip "
            "install --upgrade transformers"
        )
    family = FAMILIES.get(checkpoint.weights.json("config.json").get("model_type", ""), Family())
    device, dtype = best_device()
    if dtype == torch.float16 and family.overflows_float16:
        dtype = torch.bfloat16  # Slower on such a device, and no larger.
    # Left unset, trust_remote_code makes transformers ask on the terminal.
    arguments = {"dtype": dtype, "device_map": "auto" if device == "cuda" else device, "trust_remote_code": False}
    arguments |= {"dtype" if name == "torch_dtype" else name: value for name, value in load_args.items()}
    try:
        with progress.without_bars(transformers):
            processor = _processor(checkpoint, arguments["trust_remote_code"])
            model, warnings = _model(checkpoint, arguments)
    except InputError:
        raise
    except Exception as error:  # Each library on the way has errors of its own.
        raise InputError(
            f"Cannot load {checkpoint.named.name} ({brief(error)}). {_way_out(error, load_args)}"
        ) from None
    if family.mend_processor:
        family.mend_processor(processor)
    if family.tune_model:
        family.tune_model(model)
    places = {str(place) for place in getattr(model, "hf_device_map", {}).values()}
    if note := placement_note(places):
        progress.say(note)
    return Loaded(model.eval(), processor, family, model.device.type if len(places) < 2 else device, warnings)


def placement_note(places: set[str]) -> str | None:
    """What to tell the user about the devices that a model was put on, if anything."""
    gpus = places - {"cpu", "disk"}
    if "disk" in places or (gpus and "cpu" in places):
        where = " and ".join(name for place, name in (("cpu", "the CPU"), ("disk", "the disk")) if place in places)
        return (
            f"The model does not fit, and part of it is offloaded to {where}, which is many times slower. Give it more "
            "GPU memory, or choose a smaller or quantised model."
        )
    if len(gpus) > 1:
        return f"The model is spread over {len(gpus)} GPUs, which take turns. If it fits on one, `-p gpus` is faster."
    return None


def _processor(checkpoint: Checkpoint, trusted: bool) -> Any:
    source, named = checkpoint.processor, checkpoint.named
    processor = AutoProcessor.from_pretrained(source.name, revision=source.commit, trust_remote_code=trusted)
    if not isinstance(processor, transformers.ProcessorMixin):
        raise ValueError(f"{source.name} has no processor for images and text")
    # The checkpoint's own tokenizer comes first, since training may have added tokens to it.
    if source != named and named.file("tokenizer.json") and named.file("tokenizer_config.json"):
        processor.tokenizer = transformers.AutoTokenizer.from_pretrained(
            named.name, revision=named.commit, trust_remote_code=trusted
        )
    return processor


def _model(checkpoint: Checkpoint, arguments: dict[str, Any]) -> tuple[Any, list[str]]:
    weights, named = checkpoint.weights, checkpoint.named
    # Mismatched sizes are let through here only to be named below.
    checked = {"revision": weights.commit, "output_loading_info": True, "ignore_mismatched_sizes": True}
    model, found = AutoModelForImageTextToText.from_pretrained(weights.name, **arguments | checked)
    _refuse(weights.name, "missing", found["missing_keys"])
    _refuse(weights.name, "of another shape", [key for key, *_ in found["mismatched_keys"]])
    warnings = []
    if unused := sorted(found["unexpected_keys"]):
        warnings.append(f"{len(unused):,} of the checkpoint's weights have no place in the model, such as {unused[0]}")
    if named != weights:
        require("local", "An adapter", "peft")
        found = model.load_adapter(named.name, adapter_kwargs={"revision": named.commit}, ignore_mismatched_sizes=True)
        _refuse(named.name, "missing", found.missing_keys)
        _refuse(named.name, "of another shape", [key for key, *_ in found.mismatched_keys])
        _refuse(named.name, f"without a place in {weights.name}", found.unexpected_keys)
    return model, warnings


def _refuse(name: str, fault: str, keys: Collection[str]) -> None:
    if keys:
        raise InputError(
            f"{name} does not fit its config: {len(keys):,} weights are {fault}, such as {min(keys)}. The model would "
            "run on random or partial weights. Save it again with save_pretrained, or give an adapter its own base."
        )


def _way_out(error: Exception, load_args: Mapping[str, Any]) -> str:
    if "trust_remote_code" in str(error):
        return "It brings code of its own. If you trust that code, type `-p model_args trust_remote_code=true`."
    if blamed := [name for name, value in load_args.items() if name in str(error) or str(value) in str(error)]:
        return f"Correct {blamed[0]} in `-p model_args`, or take it out."
    return (
        "Check that its files are whole and that transformers supports it as an image-text-to-text model, or serve it "
        "and type `-p model openai:NAME`."
    )
