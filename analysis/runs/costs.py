"""What a stored run has cost, and a dry run: what a command would still ask, and about what that would cost."""

import math
from collections import Counter
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from statistics import mean

from analysis.benchmarks.dataset import Dataset
from analysis.core.files import Cache
from analysis.core.frontend import as_typed
from analysis.core.records import Item, Replies
from analysis.models.backend import Backend
from analysis.models.prices import Price, price_of
from analysis.parameters import AskingParameters
from analysis.runs.runner import Plan, by_video
from analysis.runs.store import Run
from analysis.video.clip import Sampling, VideoError
from analysis.video.reading import frame_count, read_clip, timeline_of
from analysis.video.timeline import Timeline

_CHARACTERS_A_TOKEN = 4
_PATCH = 28  # Pixels a side. Most open models spend a token on a patch of about this size.
# Tokens for a small frame, where a provider's way of counting is far from that. The first match counts.
_TOKENS_A_FRAME = {"gemini-3": 1120, "gemini": 258, "gpt-4o-mini": 8500, "gpt-4o": 255}
_SHORT_VERDICT = 60  # Tokens.
_ASSUMED_SECONDS = 30  # For a clip whose length nothing tells.


@dataclass(frozen=True, repr=False)
class Estimate:
    """What `evaluate` gives with `dry_run`. `price` is in US dollars, and None where no price is known."""

    model: str
    stored: int
    requests: int
    images: int
    input_tokens: int
    output_tokens: int
    price: float | None
    notes: tuple[str, ...]
    run: str  # The name that the run has, or would have.

    @classmethod
    def of_stored(cls, run: Run) -> "Estimate":
        """For a run that is opened by its name, and so asks nothing."""
        return cls(
            run.name, sum("response" in reply for reply in run.replies().values()), 0, 0, 0, 0, None, (), run.name
        )

    def __repr__(self) -> str:
        sentences = [
            f"Dry run of {self.model}: nothing was asked. {self.requests:,} requests are still to make, with "
            f"{self.images:,} images, and {self.stored:,} replies are stored. They would take about "
            f"{self.input_tokens:,} input tokens and {self.output_tokens:,} output tokens.",
            *self.notes,
        ]
        return " ".join(sentences)


def estimate(data: Dataset, backend: Backend, parameters: AskingParameters) -> Estimate:
    """Count what a run lacks. No model is loaded or asked, and no clip is downloaded."""
    with closing(Cache(parameters.store)) as cache:
        plan = Plan.make(data, backend, parameters, cache)
        replies, _ = plan.held()
        pending = plan.pending(replies)
    frames = [pair for video, parts in by_video(pending).items() for pair in _frames(plan, video, parts)]
    asked = [(item, count) for items, count in frames if count is not None for item in items]
    measured, frame_tokens = _measured(replies, data), _frame_tokens(plan)

    def usage(item: Item, count: int) -> dict[str, int]:
        if known := measured.get(item["task"]):
            scale = count / known["frames"] if known["frames"] else 1
            return {"input": round(known["input"] * scale), "output": round(known["output"])}
        question = plan.asker.question(item, None)
        text = len(question.prompt) + len(backend.identity.get("system", ""))
        return {"input": count * frame_tokens + text // _CHARACTERS_A_TOKEN, "output": question.max_tokens}

    usages = [usage(item, count) for item, count in asked] if backend.needs_video else []
    price = price_of(parameters.model, backend.identity.get("base_url"), usages)
    notes = [_price_note(price)]
    if usages and all(item["task"] in measured for item, _ in asked):
        notes.append("The tokens are scaled from this run's stored replies.")
    elif usages:
        notes.append(
            "The tokens are a rough count, with each reply at its limit and no reasoning, which can add thousands a "
            "request. After a run with `-p limit 20`, a dry run uses the tokens that it really took."
        )
    if unshown := sum(count is None for _, count in frames):
        notes.append(f"{unshown:,} clips are missing or cannot be read, and their questions are not counted.")
    return Estimate(
        parameters.model,
        sum("response" in reply for reply in replies.values()),
        len(asked),
        sum(count for _, count in asked),
        sum(usage["input"] for usage in usages),
        sum(usage["output"] for usage in usages),
        price.dollars if price else None,
        tuple(map(as_typed, notes)),
        plan.run.name,
    )


def estimate_prompts(backend: Backend, prompts: list[tuple[str, int]], stored: int) -> Estimate:
    """For a tagger: each prompt's text and its number of frames, which are taken to be of the usual size."""
    model = backend.parameters.model
    frame = _tokens_of_a_frame(model, 448, 252)
    usages = [{"input": n * frame + len(text) // _CHARACTERS_A_TOKEN, "output": _SHORT_VERDICT} for text, n in prompts]
    price = price_of(model, backend.identity.get("base_url"), usages)
    read, written = (sum(usage[name] for usage in usages) for name in ("input", "output"))
    notes = (_price_note(price), "The tokens are a rough count with no reasoning, which can add thousands a request.")
    images = sum(n for _, n in prompts)
    return Estimate(model, stored, len(prompts), images, read, written, price.dollars if price else None, notes, "")


def _price_note(price: Price | None) -> str:
    return f"That is {price}." if price else "No price is known for this model."


def _frames(plan: Plan, video: str, parts: list[list[Item]]) -> list[tuple[list[Item], int | None]]:
    """The questions on each part of a video, with its number of frames."""
    path = None if plan.videos is None else plan.videos["path"].get(video)
    timeline = timeline_of(path) if path else None
    return [(items, _frame_count(plan, items[0], timeline)) for items in parts]


def _frame_count(plan: Plan, item: Item, timeline: Timeline | None) -> int | None:
    """How many frames a clip would show, or None if it cannot be shown."""
    sampling = plan.asker.sampling
    if sampling is None or plan.videos is None:
        return 0
    if path := plan.videos["path"].get(item.get("video")):
        return frame_count(path, sampling.of(item), timeline) or None
    if plan.data.release is None:
        return None
    at_rate = math.ceil(sampling.fps * item.get("duration", _ASSUMED_SECONDS)) if sampling.fps else None
    return min(count for count in (sampling.frames, at_rate) if count is not None)


def _frame_tokens(plan: Plan) -> int:
    sampling = plan.asker.sampling
    if sampling is None or plan.videos is None:
        return 0
    width, height = sampling.fit(1280, 720)
    for path in plan.videos["path"].dropna().head(1):
        with suppress(VideoError):
            width, height = read_clip(path, Sampling(frames=1, size=sampling.size)).frames[0].size
    return _tokens_of_a_frame(plan.parameters.model, width, height)


def _tokens_of_a_frame(model: str, width: int, height: int) -> int:
    fixed = next((tokens for name, tokens in _TOKENS_A_FRAME.items() if name in model.lower()), None)
    return fixed or math.ceil(width / _PATCH) * math.ceil(height / _PATCH)


def _measured(replies: Replies, data: Dataset) -> Mapping[str, Mapping[str, float]]:
    """By task, the mean tokens and frames of the stored replies."""
    task_of = dict(zip(data.items["item_id"], data.items["task"], strict=True))
    rows: dict[str, list[dict[str, int]]] = {}
    for (item_id, _), reply in replies.items():
        if item_id in task_of and "response" in reply and reply.get("usage"):
            rows.setdefault(task_of[item_id], []).append(reply["usage"] | {"frames": len(reply.get("times", ()))})
    names = ("input", "output", "frames")
    return {task: {name: mean(row[name] for row in held) for name in names} for task, held in rows.items()}


@dataclass(frozen=True)
class Spending:
    """`tokens` has `input` and `output`, and where known `cached` and `reasoning`, which are parts of those."""

    tokens: dict[str, int]
    price: Price | None

    @classmethod
    def of(cls, run: Run, item_ids: set[str] | None = None) -> "Spending":
        """Over every request of the run, or those for these items. Failed and repeated ones are paid for too."""
        replies = [reply for reply in run.history() if item_ids is None or reply["item_id"] in item_ids]
        usages = [reply["usage"] for reply in replies if reply.get("usage")]
        tokens: Counter[str] = Counter()
        for usage in usages:
            tokens.update(usage)
        price = price_of(run.model, run.settings.get("base_url"), usages) if usages else None
        return cls(dict(+tokens), price)

    def __str__(self) -> str:
        given, written, reasoning = (self.tokens.get(name, 0) for name in ("input", "output", "reasoning"))
        words = f"{given:,} input tokens and {written:,} output tokens"
        if reasoning:
            words += f", {reasoning:,} of them reasoning"
        return f"{words}, which is {self.price}" if self.price else f"{words}; no price is known for this model"
