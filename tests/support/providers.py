"""Scripts for a ChatServer that behave as providers are reported to. Each model's answer is B."""

from tests.support.servers import changed, completion, failure, limit_of, logprobs, media_of, prompt_of

THOUGHT = "Option A says that the knees cave in, so let me look. " + " ".join(
    f"Frame {n} is level." for n in range(150)
)
THOUGHT_TOKENS = 700
SURE_OF_B = ("B", {"B": 0.75, "A": 0.25})


def counting(request, per_part=300, window=10**6):
    """It counts the prompt's tokens, as real servers do. With no tokens for a part, it has dropped the clip."""
    tokens = len(prompt_of(request)) // 4 + per_part * len(media_of(request))
    return changed(completion("B"), usage={"prompt_tokens": min(tokens, window), "completion_tokens": 1})


def gpt_5(request):
    if "logprobs" in request:
        return failure(403, "You are not allowed to request logprobs from this model")
    if "max_tokens" in request:
        return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in request:
        return failure(400, "Unsupported value: 'temperature' does not support 0. Only the default (1) is supported.")
    return out_of_tokens_as_400(request)


def five_logprobs(request):
    if request.get("top_logprobs", 0) > 5:
        return failure(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    return completion("B", logprobs=logprobs(SURE_OF_B) if "logprobs" in request else None)


def out_of_tokens_as_400(request):
    if limit_of(request) < THOUGHT_TOKENS:
        return failure(400, "Could not finish the message because max_tokens or model output limit was reached.")
    return completion("B")


def gemini(request):
    """Its thinking shows only in the total."""
    thought = min(limit_of(request) - 2, THOUGHT_TOKENS)
    reply = completion("B") if thought == THOUGHT_TOKENS else completion("Option A", "length")
    return changed(reply, usage={"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12 + thought})


def vllm_without_a_parser(request):
    if limit_of(request) < THOUGHT_TOKENS:
        return completion(THOUGHT[: 4 * limit_of(request)], "length")
    steps = logprobs(
        "Option", (" A", {" A": 0.99, " B": 0.01}), THOUGHT[8:], "</think>", "\n\n", SURE_OF_B, "<|im_end|>"
    )
    return completion(f"{THOUGHT}</think>\n\nB", logprobs=steps)


def vllm_with_a_parser(request, field="reasoning"):
    if limit_of(request) < THOUGHT_TOKENS:
        return completion(None, "length", {field: THOUGHT[: 4 * limit_of(request)]})
    steps = logprobs(
        "Option", (" A", {" A": 0.99, " B": 0.01}), " or", (" B", {" B": 0.5, " A": 0.5}), "?\n", SURE_OF_B
    )
    return completion("B", message={field: "Option A or B?"}, logprobs=steps)


def sglang(request):
    return vllm_with_a_parser(request, "reasoning_content")


WINDOW_MESSAGES = [
    "This model's maximum context length is 1024 tokens. However, you requested {total} tokens (10 in the messages, "
    "{limit} in the completion).",
    "'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum context length is 1024 tokens "
    "and your request has 10 input tokens ({limit} > 1024 - 10).",
    "This model's maximum context length is 1024 tokens. However, you requested {limit} output tokens and your prompt "
    "contains at least 1 input tokens, for a total of at least 1025 tokens.",
    "Requested token count exceeds the model's maximum context length of 1024 tokens. You requested a total of {total} "
    "tokens: 10 tokens from the input messages and {limit} tokens for the completion.",
    "max_tokens is too large: {limit}. This model supports at most 1014 completion tokens.",
    "The request does not fit the context window.",
]


def small_window(request, message=WINDOW_MESSAGES[0]):
    if (limit := limit_of(request)) > 1014:
        return failure(400, message.format(limit=limit, total=limit + 10))
    return vllm_without_a_parser(request)


def mistral(request):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Not A."}]}
    return completion([thinking, {"type": "text", "text": "B"}])


def azure(request):
    if len(media_of(request)) > 2:
        return failure(400, "Exceeded maximum number of images (2) allowed in the request.")
    return "B"


ANSWERING = [
    gpt_5,
    five_logprobs,
    out_of_tokens_as_400,
    gemini,
    vllm_without_a_parser,
    vllm_with_a_parser,
    sglang,
    small_window,
    mistral,
]
