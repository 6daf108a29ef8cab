"""What a model is: a user's object as it is in memory, and the files on this disk that it or a served model names."""

import hashlib
import inspect
import re
import sys
import sysconfig
from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from analysis.core import public
from analysis.core.files import Cache, digest, sha256
from analysis.core.workspace import located, workspace

# Compiled code differs between versions of Python, so only fingerprints from one version are compared.
CODE = f"code {sys.implementation.cache_tag}"
_SECRET = re.compile(r"((\b|_)(api_?key|secret|password|(access|auth|api|hf)_token)|\btoken)$", re.I)
_INSTALLED = tuple(sysconfig.get_paths()[name] for name in ("stdlib", "purelib", "platlib"))
_PATH = re.compile(r"(?=.*[./-])(?=.*\w)[^\n*?\[]{1,400}")  # Not a bare word such as "data", which is mostly a key.
_NO_WEIGHTS = re.compile(r"\.(md|log|pyc|mp4|avi|mkv|mov|webm|jpe?g|png)$|tfevents|^optimizer\.", re.I)
_DEEPEST = 8
_SUMMED_AT_ONCE = 2**22  # Summing widens each number to 64 bits, which a full GPU has little room for.


def fingerprint(model: object) -> dict[str, str]:
    """A digest of all the user's code that `model` can reach, and one of each attribute and global that it has."""
    walk = _walked(model)
    return {name: digest(value)[:12] for name, value in (walk.values | {CODE: sorted(walk.code)}).items()}


def named_files(model: object, cache: Cache) -> dict[str, str]:
    """A checksum of each file or folder that the model's attributes, globals or code name, such as its weights."""
    checksums = {text: checksum_on_disk(text, cache) for text in sorted(_walked(model).texts)}
    return {f"file {public.name(text)}": checksum for text, checksum in checksums.items() if checksum}


def checksum_on_disk(name: str, cache: Cache) -> str | None:
    """Of the file or the model's folder that a name means on this disk. None if it means neither."""
    try:
        if (path := located(name)).is_file():
            return str(cache.measured(sha256, path))[:16]
        if not path.is_dir() or workspace().resolve().is_relative_to(path.resolve()):
            return None
        # Below a folder with a config there are only other checkpoints and logs. Without one, its parts may be there.
        patterns = ["[!.]*"] if any(path.glob("*config.json")) else ["[!.]*", "[!.]*/[!.]*"]
        files = [file for pattern in patterns for file in path.glob(pattern) if not _NO_WEIGHTS.search(file.name)]
        checksums = {
            file.relative_to(path).as_posix(): cache.measured(sha256, file) for file in files if file.is_file()
        }
        return digest(checksums)[:16] if checksums else None
    except (OSError, ValueError):  # A text that cannot be a path, or a file that is not ours to read.
        return None


def _walked(model: object) -> "_Walk":
    walk = _Walk(type(model).__module__)
    walk.summary(type(model))
    attributes = _attributes(model)
    walk.note({f"self.{name}": value for name, value in attributes.items()} | {"attributes": sorted(attributes)})
    return walk


class _Walk:
    """Follows a model's attributes, and the names that its functions use, through all of the user's code."""

    def __init__(self, home: str) -> None:
        self.home = home  # The model's own module counts as the user's, even where it is installed.
        self.code: set[str] = set()
        self.values: dict[str, Any] = {}
        self.texts: set[str] = set()  # Those that could be paths.
        self._seen: dict[int, object] = {}

    def note(self, named: Mapping[str, Any]) -> None:
        """Record each value under its name, unless the name says that it is a secret."""
        for name, value in named.items():
            if not _SECRET.search(name):
                self.values[name] = self.summary(value)
                if isinstance(value, str) and value.isidentifier():  # Held by name, even a bare word may be a path.
                    self.texts.add(value)

    def summary(self, value: Any, depth: int = 0) -> Any:
        """A value as JSON. Of an object from another library, only its kind is known, and its weights if it has any."""
        # Deep down, texts are data and not settings.
        if isinstance(value, PurePath) or (isinstance(value, str) and depth < 3 and _PATH.fullmatch(value)):
            self.texts.add(str(value))
        if value is None or isinstance(
            value, bool | int | float | str | bytes | PurePath | Enum | np.generic | re.Pattern
        ):
            return repr(value)
        if depth > _DEEPEST:
            return type(value).__name__
        inner = partial(self.summary, depth=depth + 1)
        if isinstance(value, Mapping):
            return {str(inner(key)): inner(part) for key, part in value.items() if not _SECRET.search(str(key))}
        if isinstance(value, list | tuple | deque) or (isinstance(value, np.ndarray) and value.dtype == object):
            return [inner(part) for part in value]
        if isinstance(value, set | frozenset):
            return sorted(str(inner(part)) for part in value)
        if isinstance(value, np.ndarray):
            return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, pd.DataFrame | pd.Series):
            return value.to_csv()
        if isinstance(value, partial):
            return inner([value.func, value.args, value.keywords])
        if isinstance(value, FunctionType | type | ModuleType):
            self._visit(value)
            return getattr(value, "__qualname__", value.__name__)
        if isinstance(value, staticmethod | classmethod) or inspect.ismethod(value):
            return inner(value.__func__)
        if isinstance(value, property):
            return inner(value.fget)
        if inspect.isroutine(value) and hasattr(value, "__wrapped__"):  # As under functools.cache.
            return inner(value.__wrapped__)
        kind = inner(type(value))
        if weights := _weights(value):
            return [kind, weights]
        if (
            isinstance(value, Namespace | SimpleNamespace | BaseModel)
            or is_dataclass(value)
            or self._is_users(type(value).__module__)
        ):
            return [kind, inner(_attributes(value))]
        return kind

    def _is_users(self, module: str | None) -> bool:
        if module in (self.home, "__main__"):
            return True
        file = getattr(sys.modules.get(module or ""), "__file__", None)
        return bool(file) and not str(file).startswith(_INSTALLED) and str(module).partition(".")[0] != "analysis"

    def _visit(self, thing: FunctionType | type | ModuleType) -> None:
        if id(thing) in self._seen or isinstance(thing, ModuleType):
            return
        self._seen[id(thing)] = thing
        if isinstance(thing, type):
            for base in (base for base in thing.__mro__ if self._is_users(base.__module__)):
                members = {name: value for name, value in vars(base).items() if callable(value) or name[:2] != "__"}
                self.note({f"{base.__qualname__}.{name}": value for name, value in members.items()})
        elif self._is_users(thing.__module__):
            self._visit_function(inspect.unwrap(thing))

    def _visit_function(self, function: FunctionType) -> None:
        blocks = list(_blocks(function.__code__))
        for block in blocks:
            constants = [self.summary(value) for value in block.co_consts if not isinstance(value, CodeType)]
            self.code.add(digest([block.co_qualname, block.co_code.hex(), block.co_names, constants]))
        self.code.add(digest([function.__qualname__, self.summary([function.__defaults__, function.__kwdefaults__])]))
        names = {name for block in blocks for name in block.co_names}
        used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                used[name] = cell.cell_contents
        for name, value in list(used.items()):
            if isinstance(value, ModuleType) and self._is_users(value.__name__):
                used |= {f"{name}.{part}": vars(value)[part] for part in names & vars(value).keys()}
        self.note({f"{function.__qualname__}: {name}": value for name, value in sorted(used.items())})


def _blocks(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def _attributes(thing: object) -> dict[str, Any]:
    slots = [name for base in type(thing).__mro__ for name in vars(base).get("__slots__", ())]
    held = {name: getattr(thing, name) for name in slots if name[:2] != "__" and hasattr(thing, name)}
    return held | dict(getattr(thing, "__dict__", {}))


def _weights(value: Any) -> list[str] | None:
    """Each tensor's sum, which any step of training changes."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor | torch.nn.Module):
        return None
    tensors = value.parameters() if isinstance(value, torch.nn.Module) else [value]
    as_integers = {1: torch.uint8, 2: torch.int16, 4: torch.int32}  # A sum of floats depends on the number of threads.
    sums = []
    for tensor in tensors:
        with suppress(RuntimeError):  # A tensor that is sparse, or is not in memory.
            bits = tensor.detach().contiguous().flatten().view(as_integers.get(tensor.element_size(), torch.int32))
            sums.append(str(sum(int(part.sum()) for part in bits.split(_SUMMED_AT_ONCE))))
    return sums
