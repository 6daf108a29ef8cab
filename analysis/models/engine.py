"""Greedy generation with a transformers model, encoding each clip once.

A clip's first question is asked afresh. Its key-value cache is then cut back to where the clip ends, and serves the
other questions. Not every architecture allows that, so it is tried once on the first question itself, and kept only
if that gives the same probabilities.
"""

import copy
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from os.path import commonprefix
from typing import Any

import torch
import transformers

from analysis import progress
from analysis.errors import InputError, brief
from analysis.models.backend import Answer, Question, normalised
from analysis.models.inputs import Inputs

GPU_BATCH = 8
_LABEL_STEPS = 32  # How far into a reply its label is looked for.


@dataclass
class _Prefix:
    """What a clip leaves for its other questions."""

    cache: Any
    ids: list[int]  # The tokens up to the clip's end.
    plain_ids: list[int]  # The same, while the clip is a placeholder.


class _FirstSteps:
    """A logits processor that changes nothing, and keeps the first steps. All steps would take gigabytes."""

    def __init__(self) -> None:
        self.logits: list[Any] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if len(self.logits) < _LABEL_STEPS:
            self.logits.append(scores.float().cpu())
        return scores


def best_device() -> tuple[str, Any]:
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    # On a CPU, bfloat16 is several times slower than float32.
    return ("mps", torch.float16) if torch.backends.mps.is_available() else ("cpu", torch.float32)


class Engine:
    def __init__(self, source: str, commit: str | None, batch_size: int | None) -> None:
        device, dtype = best_device()
        transformers.logging.disable_progress_bar()
        try:
            self.inputs = Inputs(transformers.AutoProcessor.from_pretrained(source, revision=commit))
            self.model = transformers.AutoModelForImageTextToText.from_pretrained(
                source, revision=commit, dtype=dtype, device_map="auto" if device == "cuda" else device
            ).eval()
        except (OSError, ValueError, ImportError, AttributeError) as error:
            raise InputError(
                f"Cannot load {source} as an image-text-to-text model ({brief(error)}). Choose one that transformers "
                "supports, or serve it and type -p model openai:NAME."
            ) from None
        self.made_with = f"{device} {str(dtype).removeprefix('torch.')}"
        self.batch_size = batch_size or (GPU_BATCH if device == "cuda" else 1)
        self.tolerance = 1e-3 if dtype == torch.float32 else 0.25  # On log-probabilities.
        self.shares_prefix: bool | None = None  # Not known until it has been tried.
        # transformers 5 renamed the argument along the way.
        forward = inspect.signature(self.model.forward).parameters
        self.cache_name = "cache" if "cache" in forward else "past_key_values"
        stops = self.model.generation_config.eos_token_id
        self.stops = {*(stops if isinstance(stops, list) else [stops]), self.inputs.tokenizer.eos_token_id} - {None}

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        alone: list[Question] = []  # Questions that share no clip are batched across clips.
        for clip, group in groupby(questions, key=lambda question: question.clip):
            own = list(group)
            if clip is None or len(own) == 1 or self.shares_prefix is False:
                alone += own
            else:
                yield from self._batched(alone, None)
                yield from self._about_one_clip(own)
                alone = []
        yield from self._batched(alone, None)

    def _about_one_clip(self, questions: list[Question]) -> Iterator[Answer]:
        first, *others = questions
        try:
            tensors = self.inputs.tensors([first])
            [answer], output, logits = self._generate([first], tensors)
        except (RuntimeError, ValueError):
            yield from self._batched(questions, None)
            return
        yield answer
        try:
            prefix = self._prefix(first, tensors["input_ids"][0].tolist(), getattr(output, self.cache_name))
            if self.shares_prefix is None:
                self.shares_prefix = self._agrees(first, others[0], prefix, logits)
        except Exception:  # Whatever this architecture's cache objects to, asking afresh still works.
            prefix, self.shares_prefix = None, bool(self.shares_prefix)
        if not self.shares_prefix:
            progress.say("This model cannot reuse an encoded clip, so each question encodes it again.")
        yield from self._batched(others, prefix if self.shares_prefix else None)

    def _prefix(self, question: Question, ids: list[int], cache: Any) -> _Prefix:
        plain = self.inputs.plain_ids(question)
        # What both spellings end with is text after the clip. The prompt's own tokens bound it, since a placeholder
        # can be the very token that it expands to.
        blank = self.inputs.plain_ids(Question(question.item, "", question.clip, 1))
        after = min(len(commonprefix([ids[::-1], plain[::-1]])), len(plain) - len(commonprefix([plain, blank])))
        cache.crop(len(ids) - after - cache.get_seq_length())
        return _Prefix(cache, ids[:-after], plain[:-after])

    def _agrees(self, asked: Question, other: Question, prefix: _Prefix, fresh: Any) -> bool:
        # With a neighbour of another length when batching, so that the padding is tried too.
        trial = [Question(q.item, q.prompt, q.clip, 1) for q in (asked, other)][: self.batch_size]
        if len(trial) > 1:
            trial[1] = Question(other.item, f"{asked.prompt}\n{other.prompt}", other.clip, 1)
        again = self._generate(trial, self._continued(trial, prefix))[2]
        likely = fresh[0].topk(5).indices
        return bool((fresh[0].log_softmax(-1) - again[0].log_softmax(-1))[likely].abs().max() < self.tolerance)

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
        cache = copy.deepcopy(prefix.cache)
        if len(questions) > 1:
            cache.batch_repeat_interleave(len(questions))
        return {"input_ids": torch.tensor(ids), "attention_mask": torch.tensor(mask), self.cache_name: cache}

    def _batched(self, questions: Sequence[Question], prefix: _Prefix | None) -> Iterator[Answer]:
        for start in range(0, len(questions), self.batch_size):
            batch = questions[start : start + self.batch_size]
            try:
                answers = self._generate(
                    batch, self._continued(batch, prefix) if prefix else self.inputs.tensors(batch)
                )[0]
            except (RuntimeError, ValueError) as error:
                answers = [Answer(error=brief(error))] if len(batch) == 1 and not prefix else []
            # A batch may fail for memory, or for clips of unlike shapes: each question then gets its own chance.
            yield from answers or (answer for question in batch for answer in self._batched([question], None))

    def _generate(self, questions: Sequence[Question], tensors: Any) -> tuple[list[Answer], Any, Any]:
        """The answers, the model's whole output, and the (batch, vocabulary) logits of the first step."""
        moved = {name: self._moved(value) for name, value in tensors.items()}
        steps, longest = _FirstSteps(), max(question.max_tokens for question in questions)
        with torch.inference_mode():
            output = self.model.generate(
                **moved,
                max_new_tokens=longest,
                do_sample=False,
                num_beams=1,
                use_cache=True,
                eos_token_id=sorted(self.stops),
                pad_token_id=self.inputs.tokenizer.pad_token_id,
                logits_processor=transformers.LogitsProcessorList([steps]),
                return_dict_in_generate=True,
            )
        given = 1 if self.model.config.is_encoder_decoder else moved["input_ids"].shape[1]
        answers = []
        for row, question in enumerate(questions):
            tokens = output.sequences[row, given:].tolist()[: question.max_tokens]
            end = next((place for place, token in enumerate(tokens) if token in self.stops), None)
            text = self.inputs.tokenizer.decode(tokens[:end], skip_special_tokens=True).strip()
            probabilities = self._probabilities(question.item["labels"], tokens[:end], [s[row] for s in steps.logits])
            usage = {"input": int(moved["attention_mask"][row].sum()), "output": len(tokens[:end])}
            answers.append(Answer(text, None, end is None or None, probabilities, usage, self.made_with))
        return answers, output, steps.logits[0]

    def _moved(self, value: Any) -> Any:
        if not torch.is_tensor(value):
            return value
        return value.to(self.model.device, self.model.dtype if value.is_floating_point() else None)

    def _probabilities(self, labels: Sequence[str], tokens: list[int], logits: list[Any]) -> dict[str, float] | None:
        """Each label's probability at the step where the reply gives one, with or without a space before it."""
        encode = self.inputs.tokenizer.encode
        spellings = {
            label: [encode(text, add_special_tokens=False) for text in (label, f" {label}")] for label in labels
        }
        ids = {label: list({tokens[0] for tokens in found if len(tokens) == 1}) for label, found in spellings.items()}
        for token, step in zip(tokens, logits, strict=False):
            if all(ids.values()) and any(token in own for own in ids.values()):
                p = step.softmax(-1)
                return normalised({label: float(p[own].sum()) for label, own in ids.items()})
        return None
