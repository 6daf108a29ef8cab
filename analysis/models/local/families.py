"""What is particular to each family of models, by the `model_type` in its config.json."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch


def _one_tile_a_frame(processor: Any) -> None:
    """SmolVLM would blow each frame up and cut it into 13 or more tiles."""
    for name in {"image_processor", "video_processor"} & set(processor.get_attributes()):
        part = getattr(processor, name)
        part.do_image_splitting = False
        part.size = type(part.size)(**dict(part.max_image_size))


def _one_frame_at_a_time(model: Any) -> None:
    """On a CPU, SmolVLM's tower is faster frame by frame: a whole clip's activations are too large to be reused."""
    if model.device.type != "cpu":
        return
    tower = model.model.vision_model
    whole = tower.forward

    def by_frame(pixel_values: Any, patch_attention_mask: Any, **more: Any) -> Any:
        frames = zip(pixel_values.split(1), patch_attention_mask.split(1), strict=True)
        outputs = [whole(frame, mask, **more) for frame, mask in frames]
        return type(outputs[0])(last_hidden_state=torch.cat([output.last_hidden_state for output in outputs]))

    tower.forward = by_frame
    # The embeddings come out transposed, and every layer would copy them back.
    tower.embeddings.register_forward_hook(lambda module, arguments, output: output.contiguous())


def _video_as_images(processor: Any) -> None:
    """InternVL3.5's video config has another size and other colours than its tower. Its image config is right."""
    for name in ("size", "image_mean", "image_std"):
        setattr(processor.video_processor, name, getattr(processor.image_processor, name))


@dataclass(frozen=True)
class Family:
    """The defaults are what is safe for a family that we have never met."""

    # Whether a clip goes in as one video with its times, if the chat template has a place for one; or as images.
    takes_video: bool = True
    # Whether the tests have shown that a clip's cache serves further questions. If not, the first clip must show it.
    shares_clips: bool = False
    # Whether padding may lie between a clip and a question, as a batch needs. A sliding window counts it as tokens, and
    # linear attention forgets a little over each one.
    pads_inside: bool = False
    overflows_float16: bool = False
    mend_processor: Callable[[Any], None] | None = None
    tune_model: Callable[[Any], None] | None = None
    reasoning_marks: tuple[str, str] = ("<think>", "</think>")


_VIDEO = Family(shares_clips=True, pads_inside=True)
_LINEAR_ATTENTION = Family(shares_clips=True)

FAMILIES = {
    "qwen2_vl": _VIDEO,
    "qwen2_5_vl": Family(pads_inside=True),  # Its positions count seconds, and transformers has changed how.
    "qwen3_vl": _VIDEO,
    "qwen3_vl_moe": _VIDEO,
    "qwen3_5": _LINEAR_ATTENTION,
    "qwen3_5_moe": _LINEAR_ATTENTION,
    "internvl": replace(_VIDEO, mend_processor=_video_as_images),
    "llava": Family(takes_video=False, shares_clips=True, pads_inside=True),
    "llava_onevision": _VIDEO,
    "llava_next_video": _VIDEO,
    "gemma3": Family(takes_video=False, shares_clips=True, overflows_float16=True),
    "gemma4": Family(shares_clips=True, reasoning_marks=("<|channel>", "<channel|>")),
    "gemma4_unified": Family(reasoning_marks=("<|channel>", "<channel|>")),
    "glm4v": _VIDEO,
    "glm4v_moe": _VIDEO,
    "glm46v": _VIDEO,
    "smolvlm": replace(_VIDEO, mend_processor=_one_tile_a_frame, tune_model=_one_frame_at_a_time),
    "idefics3": Family(takes_video=False, mend_processor=_one_tile_a_frame),
}
