"""The user's own model, from Python."""

import importlib.util
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from analysis.core.errors import InputError, MissingInputError, brief
from analysis.core.files import Cache, digest, sha256
from analysis.core.workspace import workspace
from analysis.models.backend import Answer, Backend, Model, Question
from analysis.models.fingerprint import CODE, fingerprint, named_files
from analysis.parameters import ModelParameters

_as_imported: dict[str, str] = {}  # The checksum that each model's file had when it was imported.
# By a model's name, an attribute and the value that answering left it with: the value that it had at first.
_before: dict[tuple[str, str, str], str | None] = {}


def imported(model: str) -> Model:
    """The object that `python:module:name` names. The workspace's root is searched, as it is under papermill."""
    if str(workspace()) not in sys.path:
        sys.path.append(str(workspace()))
    name = model.removeprefix("python:")
    try:
        _import_afresh(name.partition(":")[0] if ":" in name else name.rpartition(".")[0])
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise MissingInputError(
            f"Cannot import {model} ({brief(error)}). Type `-p model python:MODULE:OBJECT`."
        ) from None
    return checked(found() if inspect.isclass(found) else found)


def _import_afresh(name: str) -> None:
    """A live kernel keeps a module as it first was. One that has been edited since is read again."""
    importlib.invalidate_caches()
    module = importlib.import_module(name)
    if module.__file__ and name != "__main__":
        checksum = sha256(Path(module.__file__))
        if _as_imported.setdefault(module.__file__, checksum) != checksum:
            # Python's own cache misses an edit that keeps the size, within the same second.
            Path(importlib.util.cache_from_source(module.__file__)).unlink(missing_ok=True)
            importlib.reload(module)
            _as_imported[module.__file__] = checksum


def checked(model: object) -> Model:
    """`model`, if it has what a model needs."""
    if not isinstance(model, Model):
        raise InputError(
            f"{model!r} is not a model. Give a name as text (under papermill, -r model NAME), or an object with a "
            "`name` and a method generate(frames, prompt)."
        )
    return model


class Custom(Backend):
    """The back end around an object of the user's that has `name` and `generate`."""

    runs_here = True
    can_judge = False

    def __init__(self, parameters: ModelParameters, *, model: Model | None = None) -> None:
        super().__init__(parameters)
        self.model = model = imported(parameters.model) if model is None else model
        self.identity = {"revision": model.name}
        with suppress(OSError, TypeError):  # An edited `generate` is another model, where its source can be had.
            self.identity["revision"] += "@" + digest(inspect.getsource(model.generate))[:12]

    def evidence(self, cache: Cache) -> dict[str, str]:
        """As the model was before it ever answered: what it changed about itself is state, such as a counter."""
        self._now = fingerprint(self.model)
        original = {name: _before.get((self.model.name, name, now), now) for name, now in self._now.items()}
        self._original = {name: value for name, value in original.items() if value is not None}
        self._files = named_files(self.model, cache)
        return self._original | self._files

    def written_files(self, cache: Cache) -> list[str]:
        return [name for name, now in named_files(self.model, cache).items() if now != self._files.get(name)]

    def close(self) -> None:
        """Note what answering has changed in the model, so that the next run does not take it for another model."""
        for name, now in fingerprint(self.model).items():
            if now != self._now.get(name):
                _before[self.model.name, name, now] = self._original.get(name)

    def recognises(self, setting: str, value: Any, agreed: Mapping[str, str]) -> bool:
        # The source on disk may differ from what it was, and from what runs. The code in memory decides.
        return setting == "revision" and CODE in agreed and self.model.name in (value, str(value).rpartition("@")[0])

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
