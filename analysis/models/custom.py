"""The user's own model, from Python."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pkgutil import resolve_name

from analysis.errors import InputError, brief
from analysis.files import digest, workspace
from analysis.models.backend import Answer, Backend, Model, Question


def imported(model: str) -> Model:
    """The object that `python:module:name` names. The workspace's root is searched, as it is under papermill."""
    if str(workspace()) not in sys.path:
        sys.path.append(str(workspace()))
    try:
        found = resolve_name(model.removeprefix("python:"))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {model} ({brief(error)}). Type -p model python:MODULE:OBJECT.") from None
    return checked(found() if inspect.isclass(found) else found)


def checked(model: object) -> Model:
    if not isinstance(model, Model):
        raise InputError(
            f"{model!r} is not a model. Give a name as text (under papermill, -r model NAME), or an object with a "
            "`name` and a method generate(frames, prompt)."
        )
    return model


class Custom(Backend):
    def __init__(self, model: Model) -> None:
        self.model = model
        self.identity = {"revision": model.name}
        with suppress(OSError, TypeError):  # An edited `generate` is another model, where its source can be had.
            self.identity["revision"] += "@" + digest(inspect.getsource(model.generate))[:12]

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        for question in questions:
            # Copies: a model that draws on its frames must not change what the next question sees.
            frames = [frame.copy() for frame in question.clip.frames] if question.clip else []
            text = self.model.generate(frames, question.prompt)
            if not isinstance(text, str):
                raise InputError(
                    f"{self.model.name}.generate returned {type(text).__name__}. Return the reply as text."
                )
            yield Answer(text)
