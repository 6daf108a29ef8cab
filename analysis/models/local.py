"""A Hugging Face id or model folder: which weights it means, known without loading them."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from analysis.errors import InputError, require
from analysis.models.backend import Answer, Backend, Question

_BLOCK, _BLOCKS = 2**16, 64
_WAYS = "a Hugging Face id, a model folder, openai:NAME, baseline:random or a stored run's name (see `analysis runs`)"


class Local(Backend):
    engine: Any = None

    def __init__(self, model: str, batch_size: int | None) -> None:
        folder = Path(model).expanduser()
        self.wanted_batch_size, self.batch_size = batch_size, batch_size or 1
        if folder.is_dir():
            if not (folder / "config.json").exists():
                raise InputError(f"The folder {model} has no config.json. Give -p model {_WAYS}.")
            self.source, self.commit = str(folder.absolute()), None
        elif "/" in model:
            self.source, self.commit = model, _commit(model)
        else:
            raise InputError(f"There is no model or stored run {model}. Give -p model {_WAYS}.")
        self.identity = {"revision": self.commit or _fingerprint(folder)}

    def load(self) -> None:
        require("local", "A local model", "torch", "torchvision", "transformers")
        from analysis.models.engine import Engine

        self.engine = Engine(self.source, self.commit, self.wanted_batch_size)
        self.batch_size = self.engine.batch_size

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        yield from self.engine.ask(questions)


def _commit(model: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "config.json")).parent.name
    except Exception as error:  # The client's errors differ by version and by transport.
        raise InputError(
            f"The model {model} is no folder here, and the Hub does not give it ({type(error).__name__}). Check the "
            f"spelling, the network and `hf auth login`; -p model takes {_WAYS}."
        ) from None


def _fingerprint(folder: Path) -> str:
    """Changes when a checkpoint is overwritten in place. Large files are sampled, so 100 GB take a moment."""
    fingerprint = hashlib.sha256()
    for path in sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")):
        if path.suffix in (".json", ".jinja", ".safetensors", ".bin", ".model", ".txt"):
            size = path.stat().st_size
            fingerprint.update(f"{path.name}:{size}".encode())
            with path.open("rb") as file:
                for offset in range(0, size, max(_BLOCK, size // _BLOCKS)):
                    file.seek(offset)
                    fingerprint.update(file.read(_BLOCK))
    return fingerprint.hexdigest()[:16]
