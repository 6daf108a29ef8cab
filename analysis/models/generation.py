"""How a model is asked to write: the settings that local and served models share."""

import os
from dataclasses import dataclass, field
from typing import Any

from analysis.core import jsonfiles
from analysis.core.errors import InputError, MissingInputError
from analysis.core.files import digest
from analysis.core.records import Item
from analysis.core.workspace import located
from analysis.parameters import ModelParameters

_TEXT_FILES = (".txt", ".md", ".prompt")


@dataclass(frozen=True)
class Generation:
    """The parameters of these names, with a system prompt's file read."""

    temperature: float = 0
    system: str | None = None
    reasoning: str | None = None
    gen_args: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    @classmethod
    def of(cls, parameters: ModelParameters) -> "Generation":
        """The settings that `parameters` give."""
        system = _system_prompt(parameters.system) if parameters.system else None
        return cls(parameters.temperature, system, parameters.reasoning, parameters.gen_args or {}, parameters.seed)

    def identity(self) -> dict[str, Any]:
        """Those that are not at their default. The seed counts only for a model that samples."""
        settings = {name: value for name, value in vars(self).items() if value and name != "seed"}
        if self.temperature:
            settings["seed"] = self.seed
        return settings

    def seed_for(self, item: Item) -> int:
        """A seed of its own for each question and repeat. One seed for all would give every reply the same draws."""
        return int(digest([self.seed, item.get("item_id")])[:8], 16) + item.get("repeat", 0)

    def messages(self, content: Any, system_content: Any) -> list[dict[str, Any]]:
        """A chat of one turn, after the system prompt if there is one."""
        user = {"role": "user", "content": content}
        return [{"role": "system", "content": system_content}, user] if self.system else [user]


def _system_prompt(given: str) -> str:
    # os.path, since Path.is_file raises for a text that is too long to be a name.
    if os.path.isfile(path := located(given)):  # noqa: PTH113
        if not (text := jsonfiles.read_text(path).strip()):
            raise InputError(
                f"The system prompt's file {given} is empty. Write the prompt there, or leave out `-p system`."
            )
        return text
    one_word = len(given.split()) == 1
    if given.lower().endswith(_TEXT_FILES) or (one_word and given.isascii() and "/" in given):
        raise MissingInputError(
            f"There is no file {given} for the system prompt. Correct `-p system`, or give the text itself."
        )
    return given
