"""From questions to a transformers model's tensors."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, get_args

import numpy as np
from transformers.video_utils import VideoMetadata

from analysis.core.errors import InputError, brief
from analysis.models.backend import Question
from analysis.models.generation import Generation
from analysis.models.local.families import Family
from analysis.parameters import Effort
from analysis.video.clip import Clip


class Inputs:
    """One model's chat template and processor."""

    def __init__(self, processor: Any, family: Family, generation: Generation) -> None:
        self.processor, self.tokenizer, self.generation = processor, processor.tokenizer, generation
        self.tokenizer.padding_side = "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.opening_mark = family.reasoning_marks[0]
        self.switches = dict(generation.gen_args.get("chat_template_kwargs", {}))
        self.system: Any = [{"type": "text", "text": generation.system}]
        if generation.system and not self._shows_system():
            self.system = generation.system  # Some templates take only a string, and would print the list.
        try:
            plain = self._template([], "?")
            shows_video = "video_processor" in processor.get_attributes() and self._template(["video"], "?") != plain
        except Exception as error:  # A template raises what it likes.
            raise InputError(
                f"The model's chat template fails ({brief(error)}). Leave out `-p system` if it takes none, or type "
                "`-p model_args processor=NAME` with a model whose template works."
            ) from None
        if generation.system and not self._shows_system():
            raise InputError("The model's chat template drops a system prompt. Put that text in `-p prompt` instead.")
        if generation.reasoning:
            self._set_reasoning(generation.reasoning)
        self.takes_video = shows_video and family.takes_video
        self.opens_reasoning = self._probe().rstrip().endswith(self.opening_mark)

    def _shows_system(self) -> bool:
        prompt = self._probe()
        is_printed_list = isinstance(self.system, list) and str(self.system) in prompt
        return str(self.generation.system).strip() in prompt and not is_printed_list

    def _set_reasoning(self, level: str) -> None:
        if (switches := self._switches_for(level)) is None:
            levels = [other for other in get_args(Effort) if self._switches_for(other) is not None]
            takes = f"It takes: {', '.join(levels)}" if levels else "This model always reasons, and has no switch"
            raise InputError(
                f"The model's chat template cannot apply `-p reasoning {level}`. {takes}. Leave out `-p reasoning` "
                "for the model's own default."
            )
        if any(self.switches.get(name, value) != value for name, value in switches.items()):
            raise InputError("`-p reasoning` and the chat_template_kwargs in `-p gen_args` disagree. Leave out one.")
        self.switches |= switches

    def _switches_for(self, level: str) -> dict[str, Any] | None:
        """The template's variables for a level of reasoning, or None if the template would not apply that level."""
        source = str(self.processor.chat_template)
        has_switch = "enable_thinking" in source and len({self._probe(enable_thinking=on) for on in (True, False)}) > 1
        switches: dict[str, Any] = {"enable_thinking": level != "off"} if has_switch else {}
        if "reasoning_effort" in source and not (has_switch and level == "off"):
            effort = switches["reasoning_effort"] = "none" if level == "off" else level
            prompt = self._probe(**switches)
            # Some templates fail on a level that they lack. Others fall back on their default, which they name.
            is_default = prompt == self._probe(**switches | {"reasoning_effort": "unknown"})
            words = re.findall(r"\w+", prompt.replace((self.generation.system or "").strip(), "").lower())
            if not prompt or (is_default and effort not in words):
                return None
        elif level != "off" and not (has_switch and level == "high"):  # A switch alone sets no limit on thinking.
            return None
        return None if level == "off" and self._probe(**switches).rstrip().endswith(self.opening_mark) else switches

    def _probe(self, **switches: Any) -> str:
        """The prompt for a question with no clip, or nothing if the template fails."""
        with suppress(Exception):  # A template raises what it likes.
            return self._template([], "?", **switches)
        return ""

    def _template(self, kinds: list[str], prompt: str, **switches: Any) -> str:
        content = [*({"type": kind} for kind in kinds), {"type": "text", "text": prompt}]
        messages = self.generation.messages(content, self.system)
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
