"""Asking a loaded model, with each clip encoded once.

The model reads the prompt up to the clip's end. Each question then goes on from a copy of that cache. A copy works for
every kind of cache, while linear attention and a sliding window cannot be cut back.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from os.path import commonprefix
from typing import Any

import torch

from analysis.core import progress
from analysis.core.errors import brief
from analysis.models.backend import Answer, Question
from analysis.models.generation import Generation
from analysis.models.local.inputs import Inputs
from analysis.models.local.loading import Loaded
from analysis.models.local.writing import Writer
from analysis.models.token_limits import TokenLimits
from analysis.video.clip import Clip

BATCH = 8
_BY_TOKEN = ("input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids")


@dataclass
class _Prefix:
    """What a clip leaves for its questions."""

    cache: Any
    ids: list[int]  # The tokens up to the clip's end.
    plain_ids: list[int]  # The same, while the clip is a placeholder.


def _slowed(question: Question) -> Question:
    """With a minute between its frames. A short clip would hide a fault in positions that count seconds."""
    assert question.clip
    count = len(question.clip.frames)
    return replace(question, clip=Clip(question.clip.frames, [60.0 * place for place in range(count)], 60.0 * count))


class Engine:
    """Decides which questions go together, and what they share."""

    def __init__(self, loaded: Loaded, generation: Generation, batch_size: int | None) -> None:
        self.family = loaded.family
        self.inputs = Inputs(loaded.processor, loaded.family, generation)
        self.writer = Writer(loaded, self.inputs, generation)
        self.room = TokenLimits()
        self.batch_size = batch_size or BATCH
        # Off a GPU, a batch of clips is no faster, while a batch of short questions on one clip is.
        self.batches_clips = batch_size is not None or loaded.device == "cuda"
        self.tolerance = 1e-3 if loaded.model.dtype == torch.float32 else 0.25  # On log-probabilities.
        self.shares_clips: bool | None = None  # Not known until it has been tried.
        if generation.gen_args.get("num_beams", 1) > 1 or "cache_implementation" in generation.gen_args:
            self.shares_clips = False  # `generate` then makes a cache of its own.

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        """An answer for each question, in order. The questions of a clip are adjacent."""
        alone: list[Question] = []  # Questions that share no clip are batched across clips.
        for clip, group in groupby(questions, key=lambda question: question.clip):
            of_clip = list(group)
            if clip is None or self.shares_clips is False or (len(of_clip) == 1 and self._batch_size_for(None) > 1):
                alone += of_clip
            else:
                yield from self._batched(alone, None)
                yield from self._batched(of_clip, self._shared(of_clip[0]))
                alone = []
        yield from self._batched(alone, None)

    def _shared(self, question: Question) -> _Prefix | None:
        """The prefix of a question's clip, or None where its questions must be asked afresh."""
        try:
            if self.shares_clips is None:
                # Where the tests vouch for the clip's part, a text alone shows that this transformers can go on.
                text_alone = replace(question, clip=None, prompt="What does the person do?")
                self.shares_clips = self._agrees(text_alone if self.family.shares_clips else _slowed(question))
                if not self.shares_clips:
                    progress.say("This model cannot reuse an encoded clip, so each question encodes it again.")
            return self._prefix(question) if self.shares_clips else None
        except (RuntimeError, ValueError):  # Asking afresh either works, or gives each question the cause.
            return None

    def _agrees(self, question: Question) -> bool:
        """Whether going on from a prefix gives the probabilities that reading the whole prompt gives."""
        afresh = self.writer.read(self.inputs.tensors([question]))[1]
        try:
            continued = self.writer.read(self._continued([question], self._prefix(question)))[1]
        except Exception:  # Whatever this architecture's cache objects to.
            return False
        return bool((afresh - continued)[afresh.topk(5).indices].abs().max() < self.tolerance)

    def _prefix(self, question: Question) -> _Prefix:
        tensors, plain = dict(self.inputs.tensors([question])), self.inputs.plain_ids(question)
        ids = tensors["input_ids"][0].tolist()
        # What both spellings end with is text after the clip. The prompt's own tokens bound it, since a placeholder
        # can be the very token that it expands to.
        blank = self.inputs.plain_ids(replace(question, prompt=""))
        after = min(len(commonprefix([ids[::-1], plain[::-1]])), len(plain) - len(commonprefix([plain, blank])))
        if not 0 < after < len(ids):
            raise ValueError("the prompt has no part before the question, or none after the clip")
        tensors |= {name: tensors[name][:, :-after] for name in _BY_TOKEN if name in tensors}
        return _Prefix(self.writer.read(tensors)[0], ids[:-after], plain[:-after])

    def _continued(self, questions: Sequence[Question], prefix: _Prefix) -> dict[str, Any]:
        """Inputs that go on from `prefix`, with any padding between the clip and the question."""
        plains = [self.inputs.plain_ids(question) for question in questions]
        if any(plain[: len(prefix.plain_ids)] != prefix.plain_ids for plain in plains):
            raise ValueError("the prompt's tokens run into the clip's")
        tails = [plain[len(prefix.plain_ids) :] for plain in plains]
        gaps = [max(map(len, tails)) - len(tail) for tail in tails]
        pad = self.inputs.tokenizer.pad_token_id
        ids = [prefix.ids + [pad] * gap + tail for gap, tail in zip(gaps, tails, strict=True)]
        mask = [[1] * len(prefix.ids) + [0] * gap + [1] * len(tail) for gap, tail in zip(gaps, tails, strict=True)]
        with torch.inference_mode():
            cache = copy.deepcopy(prefix.cache)
            if len(questions) > 1:
                cache.batch_repeat_interleave(len(questions))
        return {"input_ids": torch.tensor(ids), "attention_mask": torch.tensor(mask), self.writer.cache_name: cache}

    def _batch_size_for(self, prefix: _Prefix | None) -> int:
        may_batch = self.family.pads_inside if prefix else self.batches_clips
        return self.batch_size if may_batch else 1

    def _batched(self, questions: Sequence[Question], prefix: _Prefix | None) -> Iterator[Answer]:
        while questions:
            size = self._batch_size_for(prefix)
            batch, questions = questions[:size], questions[size:]
            yield from self.room.answers(batch, partial(self._once, prefix=prefix))

    def _once(self, batch: list[Question], prefix: _Prefix | None) -> list[Answer]:
        """One try of each question. A batch that fails is split, so that one question cannot fail the others."""
        if len(batch) <= self.batch_size:
            try:
                tensors = self._continued(batch, prefix) if prefix else self.inputs.tensors(batch)
                return self.writer.answers(batch, tensors)
            except (RuntimeError, ValueError) as error:
                cause = brief(error)
            is_memory = "out of memory" in cause.lower() or "can't allocate memory" in cause
            if len(batch) == 1 and is_memory:
                return [Answer(error=f"out of memory; lower `-p frames` or `-p frame_size` ({cause})")]
            if len(batch) == 1:
                return self._once(batch, None) if prefix else [Answer(error=cause)]
            if is_memory:
                self.batch_size = len(batch) // 2
                progress.say(f"A batch of {len(batch)} ran out of memory. Going on with {self.batch_size} at a time.")
        half = len(batch) // 2
        return self._once(batch[:half], prefix) + self._once(batch[half:], prefix)
