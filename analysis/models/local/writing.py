"""One call of `generate`, from tensors to answers."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
import transformers

from analysis.core.errors import InputError
from analysis.models.backend import Answer, Question
from analysis.models.generation import Generation
from analysis.models.local.inputs import Inputs
from analysis.models.local.loading import Loaded
from analysis.models.probabilities import Step, label_probabilities
from analysis.models.token_limits import has_reasoned


class _LabelWatch:
    """A logits processor that changes nothing, and keeps a few tokens' probabilities. All would take gigabytes."""

    def __init__(self, token_ids: list[int]) -> None:
        self.token_ids = token_ids
        self.steps: list[Any] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        self.steps.append(scores.float().softmax(-1)[:, self.token_ids])
        return scores


def _refuse_overflow(input_ids: Any, scores: Any) -> Any:
    """A logits processor that changes nothing. Left alone, `generate` would write token 0 up to any limit."""
    if not scores.amax(-1).isfinite().all():
        raise ValueError(
            "the model's logits are NaN or infinite; type `-p model_args dtype=bfloat16` or `dtype=float32`, and if "
            "that does not help, check the checkpoint's weights"
        )
    return scores


class Writer:
    """Makes a loaded model write as `generation` says, and in no other way."""

    def __init__(self, loaded: Loaded, inputs: Inputs, generation: Generation) -> None:
        self.model, self.inputs, self.generation = loaded.model, inputs, generation
        self.tokenizer = inputs.tokenizer
        self.opening_mark, self.closing_mark = loaded.family.reasoning_marks
        precision = str(self.model.dtype).removeprefix("torch.")
        self.made_with = f"{loaded.device} {precision} (transformers {transformers.__version__})"
        self.window: int | None = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        self.warnings = loaded.warnings
        # transformers 5 renamed the argument along the way.
        self.cache_name = "cache" if "cache" in inspect.signature(self.model.forward).parameters else "past_key_values"
        # Reasoning must stay apart from the answer, even where its marks are special tokens.
        special = {index: str(token) for index, token in self.tokenizer.added_tokens_decoder.items() if token.special}
        self.hidden = {index for index, token in special.items() if token not in loaded.family.reasoning_marks}
        self.arguments = self._arguments()

    def _arguments(self) -> dict[str, Any]:
        """What every call gets. Of the checkpoint's generation_config.json only the special tokens stay."""
        given = self.model.generation_config
        stops = given.eos_token_id if isinstance(given.eos_token_id, list) else [given.eos_token_id]
        self.model.generation_config = transformers.GenerationConfig(
            bos_token_id=given.bos_token_id, decoder_start_token_id=given.decoder_start_token_id
        )
        arguments = {
            "do_sample": False,
            "eos_token_id": sorted({*stops, self.tokenizer.eos_token_id} - {None}),
            "pad_token_id": self.tokenizer.pad_token_id,
        }
        if self.generation.temperature:
            arguments |= {"do_sample": True, "temperature": self.generation.temperature, "top_k": 0}
        gen_args = {name: value for name, value in self.generation.gen_args.items() if name != "chat_template_kwargs"}
        if unknown := sorted(gen_args.keys() - transformers.GenerationConfig().to_dict().keys()):
            raise InputError(f"generate takes no argument {', '.join(unknown)}. Correct `-p gen_args`.")
        if gen_args.get("do_sample") and not self.generation.temperature:
            raise InputError("do_sample needs a temperature above 0. Type `-p temperature 0.7`, for example.")
        if gen_args.get("num_return_sequences", 1) != 1:
            raise InputError("A run holds one reply a question. Take num_return_sequences out of `-p gen_args`.")
        if "stop_strings" in gen_args:
            gen_args["tokenizer"] = self.tokenizer
        return arguments | gen_args

    def read(self, tensors: Mapping[str, Any]) -> tuple[Any, Any]:
        """Let the model read a prompt and write nothing: its cache, and the log-probabilities of its next token."""
        # Through `generate`, since that is where a model works out the positions of a clip's tokens.
        output = self._generate(tensors, max_new_tokens=1, output_logits=True, pad_token_id=self.tokenizer.pad_token_id)
        return getattr(output, self.cache_name), output.logits[0][0].float().log_softmax(-1)

    def answers(self, questions: Sequence[Question], tensors: Mapping[str, Any]) -> list[Answer]:
        """An answer for each row of `tensors`, within its question's limit and the model's window."""
        lengths = tensors["attention_mask"].sum(1).tolist()
        limits = [self._limit(question, length) for question, length in zip(questions, lengths, strict=True)]
        labels = self._label_tokens({label for question in questions for label in question.item["labels"]})
        watch = _LabelWatch(list(labels))
        with torch.random.fork_rng(enabled=bool(self.generation.temperature)):
            if self.generation.temperature:  # Seeded by the question, so that resuming a run changes no reply.
                torch.manual_seed(self.generation.seed_for(questions[0].item))
            output = self._generate(tensors, watch, **self.arguments, max_new_tokens=max(limits))
        start = 1 if self.model.config.is_encoder_decoder else tensors["input_ids"].shape[1]
        watched = torch.stack(watch.steps, 1).tolist()
        answers = []
        for row, question in enumerate(questions):
            tokens = output.sequences[row, start:].tolist()[: limits[row]]
            answer = self._answer(tokens, limits[row], lengths[row])
            if labels and len(watched) == len(questions):  # A beam search has more rows, which change places.
                steps = self._steps(tokens, watched[row], labels)
                answer = replace(answer, probabilities=label_probabilities(answer, steps, question.item))
            answers.append(answer)
        return answers

    def _limit(self, question: Question, prompt_length: int) -> int:
        if self.window is None:
            return question.limit
        return max(question.max_tokens, min(question.limit, self.window - prompt_length))

    def _generate(self, tensors: Mapping[str, Any], *watches: _LabelWatch, **arguments: Any) -> Any:
        moved = {name: self._moved(value) for name, value in tensors.items()}
        arguments["logits_processor"] = transformers.LogitsProcessorList([_refuse_overflow, *watches])
        with torch.inference_mode():
            return self.model.generate(**moved, **arguments | {"use_cache": True, "return_dict_in_generate": True})

    def _moved(self, value: Any) -> Any:
        if not torch.is_tensor(value) or self.model.device.type == "meta":  # Offloaded layers fetch their own inputs.
            return value
        # One number a clip, such as `second_per_grid_ts`, gives positions, and half precision would round those.
        is_pixels = value.is_floating_point() and value.ndim > 1
        return value.to(self.model.device, self.model.dtype if is_pixels else None)

    def _answer(self, tokens: list[int], limit: int, prompt_length: int) -> Answer:
        stops = torch.tensor(self.arguments["eos_token_id"]).flatten().tolist()
        end = next((place for place, token in enumerate(tokens) if token in stops), None)
        tokens, cut_off = tokens[:end], end is None and len(tokens) >= limit
        text = self._text(tokens).strip()
        has_opened = self.inputs.opens_reasoning or self.opening_mark in text
        in_reasoning = cut_off and has_opened and self.closing_mark not in text
        answer = Answer(text, cut_off=cut_off or None, in_reasoning=in_reasoning or None, made_with=self.made_with)
        usage = {"input": prompt_length, "output": len(tokens)}
        if in_reasoning or has_reasoned(answer):
            after = text.rpartition(self.closing_mark)[2] if self.closing_mark in text else ""
            usage["reasoning"] = max(0, len(tokens) - len(self.tokenizer.encode(after, add_special_tokens=False)))
        warnings = list(self.warnings)
        if self.window and prompt_length > self.window:
            warnings.append(
                f"the prompt is longer than the model's context of {self.window:,} tokens, so the reply may be "
                "nonsense (lower `-p frames` or `-p frame_size`)"
            )
        if self.generation.reasoning == "off" and usage.get("reasoning"):
            warnings.append("the model reasoned although reasoning is off")
        return replace(answer, usage=usage, limit=limit if cut_off else None, warning="; ".join(warnings) or None)

    def _text(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode([token for token in tokens if token not in self.hidden]))

    def _label_tokens(self, labels: set[str]) -> dict[int, str]:
        """The tokens that spell a label, with or without a space before it. Empty if a label has no such token."""
        found = {}
        for label in labels:
            for spelling in (label, f" {label}"):
                if len(ids := self.tokenizer.encode(spelling, add_special_tokens=False)) == 1:
                    found[ids[0]] = label
        return found if set(found.values()) == labels else {}

    def _steps(self, tokens: list[int], watched: list[list[float]], labels: dict[int, str]) -> list[Step]:
        """Each label token as a step with its probabilities, and the text between two of them as one without."""
        steps, spelled = [], ""
        for place, token in enumerate(tokens):
            if token in labels:
                mass = dict.fromkeys(labels.values(), 0.0)
                for label, probability in zip(labels.values(), watched[place], strict=True):
                    mass[label] += probability
                before, through = self._text(tokens[:place]), self._text(tokens[: place + 1])
                steps += [Step(before[len(spelled) :], {}), Step(through[len(before) :], mass)]
                spelled = through
        return [*steps, Step(self._text(tokens)[len(spelled) :], {})]
