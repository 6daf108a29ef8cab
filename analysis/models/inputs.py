"""From questions to a transformers model's tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers.video_utils import VideoMetadata

from analysis.models.backend import Question
from analysis.video.clip import Clip


class Inputs:
    def __init__(self, processor: Any) -> None:
        self.processor, self.tokenizer = processor, processor.tokenizer
        self.tokenizer.padding_side = "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        video = getattr(processor, "video_processor", None)
        self.takes_video = video is not None and self._template([{"type": "video"}], "") != self._template([], "")
        # SmolVLM and its kin would blow each frame up and cut it into 13 or more tiles.
        for part in (getattr(processor, "image_processor", None), video):
            if part is not None and getattr(part, "max_image_size", None):
                part.do_image_splitting, part.size = False, type(part.size)(**dict(part.max_image_size))

    def _template(self, media: list[dict[str, str]], prompt: str) -> str:
        message = {"role": "user", "content": [*media, {"type": "text", "text": prompt}]}
        return str(self.processor.apply_chat_template([message], add_generation_prompt=True, tokenize=False))

    def _as_video(self, clip: Clip) -> bool:
        return self.takes_video and len(clip.frames) > 1

    def text(self, question: Question) -> str:
        clip = question.clip
        kinds = [] if clip is None else ["video"] if self._as_video(clip) else ["image"] * len(clip.frames)
        return self._template([{"type": kind} for kind in kinds], question.prompt)

    def _adds_start(self, text: str) -> bool:
        """Some chat templates write the start token themselves, and it must not come twice."""
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))

    def plain_ids(self, question: Question) -> list[int]:
        """The tokens while the clip is still a placeholder."""
        text = self.text(question)
        return list(self.tokenizer(text, add_special_tokens=self._adds_start(text))["input_ids"])

    def tensors(self, questions: Sequence[Question]) -> Any:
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
