"""Inspect AI's logs, `.eval` or `.json`, through Inspect's own reader."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from analysis.core.errors import InputError, brief, require
from analysis.core.row import Row, as_text
from analysis.runs.importers.base import Importer, Log, LogFile
from analysis.runs.importers.repeated import as_repeats

NAME = "Inspect AI"


class InspectLog(Importer):
    """A file is one evaluation."""

    name = NAME
    suffixes = (".eval", ".json")

    def read_file(self, file: LogFile) -> Log | None:
        """The samples of an archive, or of a JSON document with Inspect's keys."""
        document = file.contents.document
        is_archive = file.contents.kind == "workbook" and file.path.suffix.lower() == ".eval"
        is_json = isinstance(document, dict) and isinstance(document.get("eval"), dict) and "version" in document
        return Log(_rows(file.path)) if is_archive or is_json else None


def _rows(path: Path) -> list[Row]:
    """A row a sample. Its epochs are repeats of one question."""
    require("inspect", f"Reading {path.name}", "inspect_ai")
    from inspect_ai.log import read_eval_log

    form = "eval" if path.suffix.lower() == ".eval" else "json"
    try:
        # In a thread of its own: the reader starts an event loop, and a notebook's kernel already runs one.
        with ThreadPoolExecutor(1) as pool:
            log = pool.submit(read_eval_log, str(path.absolute()), resolve_attachments=True, format=form).result()
    except Exception as error:  # Its reader raises whatever zipfile, zstd or pydantic did.
        raise InputError(f"Inspect cannot read {path} ({brief(error)}). Export the log again.") from None
    epochs: dict[str, list[Row]] = {}
    for sample in sorted(log.samples or [], key=lambda sample: sample.epoch):
        epochs.setdefault(str(sample.id), []).append(_row(sample))
    return [as_repeats(samples) for samples in epochs.values()]


def _row(sample: Any) -> Row:
    text, stops = as_text(sample.output.completion), {choice.stop_reason for choice in sample.output.choices}
    error = sample.error.message if sample.error else sample.output.error
    if "model_length" in stops:  # The prompt did not fit, and the output is the server's complaint.
        error = error or text or "the prompt is longer than the model's context"
    if "content_filter" in stops:
        error = error or "a content filter ended the reply"
    return Row(
        id=str(sample.id),
        response=text,
        error=error,
        cut_off="max_tokens" in stops,
        question=sample.input if isinstance(sample.input, str) else _last_user_text(sample.input),
        labels=list(ascii_uppercase[: len(sample.choices or ())]),
        options=list(sample.choices or ()),
        gold=as_text(sample.target).strip() or None,
        logged_correct=next(({"C": True, "I": False}.get(str(s.value)) for s in (sample.scores or {}).values()), None),
        fields=sample.metadata or {},
        place=f"sample {sample.id}, epoch {sample.epoch}",
    )


def _last_user_text(messages: list[Any]) -> str:
    return next((message.text.strip() for message in reversed(messages) if message.role == "user"), "")
