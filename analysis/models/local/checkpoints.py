"""Which files a model's name means, and whether they have changed, known without loading them."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.core import jsonfiles, progress
from analysis.core.errors import InputError, MissingInputError, brief
from analysis.core.files import Cache, digest, sha256
from analysis.core.workspace import located

WAYS = "a Hugging Face id, a model folder, openai:NAME, baseline:random or a stored run's name (see `analysis runs`)"
_ADAPTER = "adapter_config.json"
_SAMPLED = (".json", ".jinja", ".safetensors", ".bin", ".model", ".txt")
_OF_THE_MODEL = (*_SAMPLED, ".py", ".tiktoken")
_BLOCK, _BLOCKS = 2**16, 64


@dataclass(frozen=True)
class Source:
    """A folder, or a repository on the Hub at one commit."""

    name: str
    commit: str | None = None

    @classmethod
    def find(cls, name: str, revision: str | None, marks: tuple[str, ...]) -> "Source":
        """The source that holds one of the files `marks`. Raises LookupError, with the reason, if there is none."""
        if (folder := located(name)).is_dir():
            if not any((folder / mark).is_file() for mark in marks):
                raise LookupError(f"the folder {name} has no {marks[0]}")
            return cls(str(folder.absolute()))
        if "/" not in name:
            raise LookupError(f"there is no model or stored run {name}")
        causes = []
        for mark in marks:
            try:
                return cls(name, _latest_commit(name, mark, revision))
            except Exception as error:  # The client's errors differ by version and by transport.
                causes.append(type(error).__name__)
        at = f" at the revision {revision}" if revision else ""
        raise LookupError(
            f"{name} is no folder here, and the Hub does not give it{at} ({causes[0]}); check the spelling, the "
            "network and `hf auth login`"
        )

    def file(self, name: str) -> Path | None:
        """One of its files, if it has that one."""
        if self.commit is None:
            return path if (path := Path(self.name, name)).is_file() else None
        from huggingface_hub import _CACHED_NO_EXIST, hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError

        if try_to_load_from_cache(self.name, name, revision=self.commit) is _CACHED_NO_EXIST:
            return None  # A commit never gains a file, so the Hub need not be asked again.
        with suppress(EntryNotFoundError):
            return Path(hf_hub_download(self.name, name, revision=self.commit))
        return None

    def json(self, name: str) -> dict[str, Any]:
        """One of its configs, or nothing."""
        path = self.file(name)
        return dict(jsonfiles.parse(jsonfiles.read_text(path), path)) if path else {}

    def _files(self, suffixes: tuple[str, ...]) -> list[Path]:
        paths = Path(self.name).iterdir()
        return sorted(path for path in paths if path.is_file() and path.suffix in suffixes and path.name[0] != ".")

    def revision(self) -> str:
        """The commit, or a sample of a folder's bytes. Stored runs are named after it, so it can never change."""
        if self.commit:
            return self.commit
        sample = hashlib.sha256()
        for path in self._files(_SAMPLED):
            size = path.stat().st_size
            sample.update(f"{path.name}:{size}".encode())
            with path.open("rb") as file:
                for offset in range(0, size, max(_BLOCK, size // _BLOCKS)):
                    file.seek(offset)
                    sample.update(file.read(_BLOCK))
        return sample.hexdigest()[:16]

    def checksum(self, cache: Cache) -> str:
        """Of every byte of a folder's model files."""
        return digest({path.name: cache.measured(sha256, path) for path in self._files(_OF_THE_MODEL)})[:16]

    def is_same_at(self, commit: str) -> bool:
        """Whether another commit has the same weights, configs and code. A new model card changes none of them."""
        from huggingface_hub import list_repo_tree

        def model_files(revision: str | None) -> dict[str, Any]:
            entries = list_repo_tree(self.name, revision=revision)
            return {
                entry.path: getattr(entry, "blob_id", None) for entry in entries if entry.path.endswith(_OF_THE_MODEL)
            }

        try:
            files = model_files(self.commit)
            return bool(files) and files == model_files(commit)
        except Exception as error:  # The client's errors differ by version and by transport.
            progress.say(
                f"The Hub cannot tell whether {self.name} has changed since a stored run ({brief(error)}), so this "
                f"is a separate run. To go on with the stored one, type `-p model_args revision={commit}`."
            )
            return False


def _latest_commit(repository: str, file: str, revision: str | None) -> str:
    """The commit that a revision stands for, by the Hub or, with no network, by the cache. It must hold `file`."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import HfHubHTTPError

    if not isinstance(try_to_load_from_cache(repository, file, revision=revision), str):
        # With no network, a download would retry for 23 seconds a file. This asks once, and raises if nothing answers.
        # A Hub that does answer, if only to say that it is busy, is left to the download and its retries.
        with suppress(HfHubHTTPError):
            get_hf_file_metadata(hf_hub_url(repository, file, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT)
    return Path(hf_hub_download(repository, file, revision=revision)).parent.name


@dataclass(frozen=True)
class Checkpoint:
    """Where a model's parts come from. All three are one source for a whole model."""

    named: Source  # What the user named: a whole model, or an adapter such as a LoRA.
    weights: Source
    processor: Source

    @classmethod
    def find(cls, model: str, model_args: dict[str, Any]) -> "Checkpoint":
        """The checkpoint that `model` names. `model_args` may give its `revision`, `base` and `processor`."""
        try:
            named = Source.find(model, model_args.get("revision"), ("config.json", _ADAPTER))
        except LookupError as error:
            raise MissingInputError(f"Cannot find the model: {error}. Give `-p model` {WAYS}.") from None
        if named.commit is None and "revision" in model_args:
            raise InputError(f"{model} is a folder, which has no revisions. Take revision out of `-p model_args`.")
        weights = _base(named, model_args.get("base")) if named.file(_ADAPTER) else named
        if weights is named and "base" in model_args:
            raise InputError(f"{model} is a whole model and needs no base. For its processor, write processor=NAME.")
        return cls(named, weights, _processor(named, weights, model_args.get("processor")))

    def sources(self) -> dict[str, Source]:
        """Each distinct source, under the name of the setting that holds its revision."""
        sources = {"revision": self.named}
        for setting, source in (("base_revision", self.weights), ("processor_revision", self.processor)):
            if source not in sources.values():
                sources[setting] = source
        return sources


def _base(adapter: Source, given: str | None) -> Source:
    config = adapter.json(_ADAPTER)
    name = given or config.get("base_model_name_or_path") or "(none named)"
    try:
        return Source.find(name, None if given else config.get("revision"), ("config.json",))
    except LookupError as error:
        raise MissingInputError(
            f"{adapter.name} is an adapter, and its base model is not at hand: {error}. Type "
            "`-p model_args base=NAME`, with the model that it was trained from."
        ) from None


def _processor(named: Source, weights: Source, given: str | None) -> Source:
    """The nearest whole processor: the checkpoint's own, its base's, or that of the training run's folder."""
    marks = ("preprocessor_config.json", "processor_config.json")

    def is_whole(source: Source) -> bool:
        return any(source.file(mark) for mark in marks) and source.file("tokenizer_config.json") is not None

    if given:
        try:
            return Source.find(given, None, marks)
        except LookupError as error:
            raise InputError(f"Cannot find the processor: {error}. Correct processor in `-p model_args`.") from None
    nearby = [named, weights]
    if named.commit is None and Path(named.name).name.startswith("checkpoint-"):  # As Trainer saves them.
        nearby.append(Source(str(Path(named.name).parent)))
    if found := next(filter(is_whole, nearby), None):
        return found
    with suppress(LookupError):
        trained_from = Source.find(weights.json("config.json").get("_name_or_path") or "?", None, marks)
        if is_whole(trained_from):
            return trained_from
    raise InputError(
        f"{named.name} has no processor files, and does not name a model that has them. Type "
        "`-p model_args processor=NAME`, with the model that it was trained from."
    )
