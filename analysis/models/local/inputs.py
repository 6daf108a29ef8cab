"""From questions to a transformers model's tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers.video_utils import VideoMetadata

from analysis.core.errors import InputError, brief
from analysis.models.backend import Question
from analysis.models.generation import Generation
from analysis.models.local.families import Family
from analysis.video.clip import Clip


class Inputs:
    """One model's chat template and processor."""

    def __init__(self, processor: Any, family: Family, generation: Generation) -> None:
        self.processor, self.tokenizer, self.generation = processor, processor.tokenizer, generation
        self.tokenizer.padding_side = "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.switches = dict(generation.gen_args.get("chat_template_kwargs", {}))
        if generation.reasoning:
            self.switches.setdefault("enable_thinking", generation.reasoning != "off")
        try:
            prompt = self._template([], "?")
            shows_video = "video_processor" in processor.get_attributes() and self._template(["video"], "?") != prompt
        except Exception as error:  # A template raises what it likes.
            raise InputError(
                f"The model's chat template fails ({brief(error)}). Leave out `-p system` if it takes none, or type "
                "`-p model_args processor=NAME` with a model whose template works."
            ) from None
        self.takes_video = shows_video and family.takes_video
        self.opens_reasoning = prompt.rstrip().endswith(family.reasoning_marks[0])
        if generation.system and generation.system.strip() not in prompt:
            raise InputError("The model's chat template drops a system prompt. Put that text in `-p prompt` instead.")
        if generation.reasoning == "off" and self.opens_reasoning:
            raise InputError("This model always reasons: its chat template has no switch. Leave out `-p reasoning`.")

    def has_thinking_switch(self) -> bool:
        """Whether `enable_thinking` changes the prompt."""
        return self._template([], "?", enable_thinking=True) != self._template([], "?", enable_thinking=False)

    def _template(self, kinds: list[str], prompt: str, **switches: Any) -> str:
        content = [*({"type": kind} for kind in kinds), {"type": "text", "text": prompt}]
        messages = self.generation.messages(content, [{"type": "text", "text": self.generation.system}])
        switches = self.switches | switches
        return str(self.processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False, **switches))

    def _as_video(self, clip: Clip) -> bool:
        return self.takes_video and len(clip.frames) > 1

    def text(self, question: Question) -> str:
        """The whole prompt, while the clip is still a placeholder."""
        clip = question.clip
        if clip is None:
            return self._template([], question.prompt)
        kinds = ["video"] if self._as_video(clip) else ["image"] * len(clip.frames)
        return self._template(kinds, question.prompt)

    def _adds_start(self, text: str) -> bool:
        """Some chat templates write the start token themselves, and it must not come twice."""
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))

    def plain_ids(self, question: Question) -> list[int]:
        """The tokens while the clip is still a placeholder."""
        text = self.text(question)
        return list(self.tokenizer(text, add_special_tokens=self._adds_start(text))["input_ids"])

    def tensors(self, questions: Sequence[Question]) -> Any:
        """The arguments of `generate` for a batch, padded on the left."""
        texts = [self.text(question) for question in questions]
        clips = [question.clip for question in questions if question.clip]
        if len({question.clip and self._as_video(question.clip) for question in questions}) > 1:
            raise ValueError("a batch cannot mix videos, single frames and text alone")
        media: dict[str, Any] = {}
        if clips and self._as_video(clips[0]):
            media = {
                "videos": [[np.stack([np.asarray(frame) for frame in clip.frames])] for clip in clips],
                "video_metadata": [_metadata(clip) for clip in clips],
                "do_sample_frames": False,
            }
        elif clips:
            media = {"images": [clip.frames for clip in clips]}
        special = self._adds_start(texts[0])
        return self.processor(text=texts, **media, padding=True, add_special_tokens=special, return_tensors="pt")


def _metadata(clip: Clip) -> Any:
    """Processors work times out as index / fps. Counting in milliseconds gives them the true ones at any frame rate."""
    return VideoMetadata(
        total_num_frames=round(clip.duration * 1000),
        fps=1000,
        duration=clip.duration,
        frames_indices=[round(time * 1000) for time in clip.times],
    )
