"""Setting a model's private reasoning aside. Every task reads its reply through `final_text`."""

import re

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reason|reasoning|analysis|reflection|scratchpad|inner_monologue)"

# What opens the reasoning, and what closes it.
_MARKERS = (
    (rf"<\|?{_NAME}\|?>", rf"<\|?/{_NAME}\|?>"),  # <think>, <seed:think>, <|think|>
    (r"\[think(?:ing)?\]", rf"\[/{_NAME}\]"),  # Mistral
    (rf"◁{_NAME}▷", rf"◁/{_NAME}▷"),  # Kimi
    (r"<\|channel>", r"<channel\|>"),  # Gemma 4
    (r"<unused94>", r"<unused95>"),  # MedGemma
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final(?: ?<\|constrain\|> ?\w{1,12})?\s?<\|message\|>"),
    (rf"<\|?(?:begin|start)_(?:of_)?{_NAME}\|?>", rf"<\|?end_(?:of_)?{_NAME}\|?>"),  # OpenThinker, Command
)
_OPEN = re.compile("|".join(opening for opening, _ in _MARKERS), re.I)
_CLOSE = re.compile("|".join(closing for _, closing in _MARKERS), re.I)

# Markers in plain words count only where the reply starts with the opening one.
_WORDED_MARKERS = (
    (re.compile(r"analysis(?=[A-Z])|analysis.*assistantfinal", re.S), "assistantfinal"),  # Harmony without its tokens
    (re.compile(r"Thinking\.\.\.\n"), "...done thinking."),  # Ollama's command line
    (re.compile(r"Here is my thought process:"), "Here is my response:"),  # Granite
    (re.compile(r"Here are my reasoning steps:"), "[BEGIN FINAL RESPONSE]"),  # Apriel
    (re.compile(r"```(?:think|thinking|thought|reasoning)\n"), "\n```"),
)
_END_OF_TURN = re.compile(r"<\|(?:return|end|im_end|eot_id|endoftext)\|>|<end_of_turn>|<turn\|>")


def final_text(reply: str) -> str:
    """The part of `reply` that is not reasoning: always one unaltered slice of it.

    >>> final_text("<think>Maybe A.</think>B")
    'B'
    >>> final_text("The prompt opened the reasoning.</think>B")
    'B'
    >>> final_text("B<reasoning>Not A.</reasoning>")
    'B'
    >>> final_text("<think>Maybe A, but")
    ''
    """
    text = _after_worded_marker(reply)
    openings, closings = list(_OPEN.finditer(text)), list(_CLOSE.finditer(text))
    start = closings[-1].end() if closings else 0
    end = next((opening.start() for opening in openings if opening.start() >= start), len(text))
    answer = _END_OF_TURN.split(text[start:end])[0]
    if not answer.strip() and openings and closings and openings[0].start() < closings[0].start():
        before = text[: openings[0].start()]
        return "" if "<|start|>" in before else before
    return answer


def _after_worded_marker(reply: str) -> str:
    text = reply.lstrip()
    for opening, closing in _WORDED_MARKERS:
        if opening.match(text):
            return text.partition(closing)[2]
    return reply
