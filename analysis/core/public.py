"""What runs and reports may say of their settings. They are shared, so they hold no secret and no author's folder.

Only what is known to be harmless is written out. The rest becomes a digest, which still tells two values apart.
Applying any of these functions to its own result changes nothing.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from analysis.core.files import digest
from analysis.core.workspace import workspace

# The arguments whose values are harmless though they are text or a large number, or that hold further arguments.
_HARMLESS = frozenset(
    """
    seed stop stop_strings stop_token_ids eos_token_id min_pixels max_pixels size longest_edge shortest_edge
    reasoning reasoning_effort effort thinking thinking_config thinking_level budget_tokens type verbosity service_tier
    extra_body google chat_template_kwargs mm_processor_kwargs media_io_kwargs video video_backend media_resolution
    provider order only ignore quantizations sort response_format guided_choice cache_implementation
    dtype torch_dtype attn_implementation quantization_config quant_method bnb_4bit_quant_type bnb_4bit_compute_dtype
    """.split()  # noqa: SIM905
)
_LARGEST_HARMLESS = 99_999  # A longer number could be an account's.
_CHECKPOINT = re.compile(r"(checkpoint|global_step|step|epoch|iter)[-_]?\d+|last|best|final")


def masked(value: Any) -> str:
    """A digest in the place of a value."""
    is_masked = isinstance(value, str) and re.fullmatch(r"sha256-[0-9a-f]{12}", value)
    return value if is_masked else f"sha256-{digest(value)[:12]}"


def arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """`gen_args` or `model_args`, as they may be written.

    >>> arguments({"top_p": 0.9, "dtype": "float16", "extra_headers": {"X-Key": "secret"}})["extra_headers"][:7]
    'sha256-'
    """
    return {name: _argument(name, value) for name, value in given.items()}


def _argument(name: str, value: Any) -> Any:
    if value is None or (isinstance(value, int | float) and abs(value) <= _LARGEST_HARMLESS):
        return value
    if name not in _HARMLESS:
        return masked(value)
    if isinstance(value, list | tuple):
        return [_argument(name, part) for part in value]
    return arguments(value) if isinstance(value, Mapping) else value


def hidden_texts(value: Any, name: str = "extra_body") -> Iterator[str]:
    """The texts among some arguments that `arguments` does not write out. A server's complaint may quote them."""
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from hidden_texts(part, key if name in _HARMLESS else name)
    elif isinstance(value, list | tuple):
        for part in value:
            yield from hidden_texts(part, name)
    elif isinstance(value, str) and name not in _HARMLESS:
        yield from (value, *value.split()[1:])  # As in "Bearer KEY".


def name(given: str | os.PathLike[str]) -> str:
    """A model's name or a file's path, as it may be written. Only an absolute path changes.

    One in the workspace becomes relative to it. Of any other the end is kept, with a digest of the rest:
    /home/ann/sft/checkpoint-500 becomes something like sft/checkpoint-500@3fa9c1.
    """
    text = os.fspath(given)
    kind = prefix[0] if (prefix := re.match(r"[\w-]{2,}:(?!//)", text)) else ""  # Neither a drive nor an address.
    if not (path := Path(text.removeprefix(kind))).is_absolute():
        return text
    if relative := _in_workspace(path):
        return kind + relative
    end = f"{path.parent.name}/{path.name}" if _CHECKPOINT.fullmatch(path.name) else path.name
    return f"{kind}{end}@{digest(str(path.parent))[:6]}"


def path(given: Path) -> str:
    """A path from the workspace's root that leads to `given`, also after the workspace has moved.

    What lies outside is reached through a link in data/.links/, so that its own path stays on this machine.
    """
    if relative := _in_workspace(given):
        return relative
    target = given.resolve()
    link = Path("data", ".links", f"{target.name}-{digest(str(target))[:6]}")
    with suppress(OSError):  # It is there already. Or it cannot be made, and the user must give the path again.
        (workspace() / link).parent.mkdir(parents=True, exist_ok=True)
        (workspace() / link).symlink_to(target, target.is_dir())
    return link.as_posix()


def _in_workspace(path: Path) -> str | None:
    root = workspace()
    for spelled in (path.absolute(), path.resolve()):
        if spelled.is_relative_to(root):
            return spelled.relative_to(root).as_posix()
    return None
