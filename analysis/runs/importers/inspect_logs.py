"""Inspect AI's logs, `.eval` or `.json`, through Inspect's own reader."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from analysis.errors import InputError, brief, require
from analysis.runs.importers.row import Row, as_text

NAME = "Inspect AI"


def is_log(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict) and "version" in document


def rows(path: Path) -> list[Row]:
    require("inspect", f"Reading {path.name}", "inspect_ai")
    from inspect_ai.log import read_eval_log

    try:
        # In a thread of its own: the reader starts an event loop, and a notebook's kernel already runs one.
        with ThreadPoolExecutor(1) as pool:
            samples = pool.submit(read_eval_log, str(path.absolute()), resolve_attachments=True).result().samples or []
    except Exception as error:  # Its reader raises whatever zipfile, zstd or pydantic did.
        raise InputError(f"Inspect cannot read {path} ({brief(error)}). Export the log again.") from None
    return [
        Row(
            id=str(sample.id),
            response=as_text(sample.output.completion),
            error=sample.error.message if sample.error else sample.output.error,
            cut_off=any(choice.stop_reason == "max_tokens" for choice in sample.output.choices),
            question=sample.input if isinstance(sample.input, str) else "",
            labels=list(ascii_uppercase[: len(sample.choices or ())]),
            options=list(sample.choices or ()),
            gold=as_text(sample.target).strip() or None,
            logged_correct=next(
                ({"C": True, "I": False}.get(str(s.value)) for s in (sample.scores or {}).values()), None
            ),
            fields=sample.metadata or {},
            format=NAME,
            file=str(path),
            place=f"sample {sample.id}, epoch {sample.epoch}",
        )
        for sample in samples
    ]
