"""The back end for a model that runs in this process."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from analysis.core.errors import require
from analysis.core.files import Cache
from analysis.models.backend import Answer, Backend, Question
from analysis.models.generation import Generation
from analysis.models.local.checkpoints import Checkpoint
from analysis.parameters import ModelParameters

_OF_THE_CHECKPOINT = ("revision", "base", "processor")
# These say where a model is put or whether it may load, and not what it answers.
_OF_THE_MACHINE = ("device_map", "max_memory", "offload_folder", "trust_remote_code", "cache_dir", "local_files_only")


class Local(Backend):
    """A checkpoint that transformers runs. It holds no weights until `load`."""

    runs_here = has_token_limit = True
    refuses = ()
    engine: Any = None

    def __init__(self, parameters: ModelParameters) -> None:
        super().__init__(parameters)
        model_args = parameters.model_args or {}
        self.checkpoint = Checkpoint.find(parameters.model, model_args)
        self.load_args = {name: value for name, value in model_args.items() if name not in _OF_THE_CHECKPOINT}
        self.generation = Generation.of(parameters)
        self.wanted_batch_size = parameters.batch_size
        self.identity = {setting: source.revision() for setting, source in self.checkpoint.sources().items()}
        self.identity |= self.generation.identity()
        if telling := {name: value for name, value in self.load_args.items() if name not in _OF_THE_MACHINE}:
            self.identity["model_args"] = telling

    def evidence(self, cache: Cache) -> dict[str, str]:
        folders = {setting: source for setting, source in self.checkpoint.sources().items() if source.commit is None}
        return {f"{setting}_sha256": source.checksum(cache) for setting, source in folders.items()}

    def recognises(self, setting: str, value: Any, agreed: Mapping[str, str]) -> bool:
        source = self.checkpoint.sources().get(setting)
        is_commit = isinstance(value, str) and len(value) == 40
        return source is not None and source.commit is not None and is_commit and source.is_same_at(value)

    def load(self) -> None:
        require("local", "A local model", "torch", "torchvision", "transformers")
        from analysis.models.local.engine import Engine
        from analysis.models.local.loading import load

        self.engine = Engine(load(self.checkpoint, self.load_args), self.generation, self.wanted_batch_size)
        self.batch_size = self.engine.batch_size if self.engine.batches_clips else 1

    def ask(self, questions: Sequence[Question]) -> Iterator[Answer]:
        yield from self.engine.ask(questions)
