"""lmms-eval's `--log_samples` files, versions 0.2 to 0.7."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from analysis.core import jsonfiles
from analysis.core.column_names import id_column
from analysis.core.errors import InputError
from analysis.core.row import Record, Row, as_text, as_verdict, split_prompt
from analysis.runs.importers.base import Importer, Log, LogFile
from analysis.runs.importers.repeated import as_repeats

NAME = "lmms-eval"
_FAILED = "[LMMS_EVAL_REQUEST_FAILED"
_FRAME_COUNTS = (
    "max_num_frames",
    "max_frames_num",
    "max_frame_num",
    "max_frames",
    "nframes",
    "num_frames",
    "frames_num",
)


class LmmsEval(Importer):
    """A record is one logged sample. The model and its frames are in a file of their own."""

    name = NAME

    def recognises(self, record: Record) -> bool:
        """Whether this is a logged sample."""
        return record.get("doc_id", "") != "" and ("filtered_resps" in record or "resps" in record)

    def row(self, record: Record) -> Row:
        """One sample's prediction, with its question where the prompt or the `doc` has it."""
        # `doc_id` is a position, and `doc_hash` the same in every row. From 0.4 on only the metric's dict has the id.
        doc = record["doc"] if isinstance(record.get("doc"), dict) else {}
        metrics = [
            _fields_of(name, value)
            for name, value in record.items()
            if isinstance(value, dict) and name not in ("doc", "arguments", "token_counts")
        ]
        metrics.sort(key=lambda fields: list(fields) == ["id"])  # A bare key is the last resort for an id.
        ids = [as_text(part[name]) for part in (doc, *metrics) if (name := id_column(part))]
        merged = {name: value for part in metrics for name, value in part.items()}
        question, labels, options = split_prompt(as_text(record.get("input")))
        if not options and isinstance(doc.get("options"), list):
            question, labels, options = split_prompt("\n".join(map(str, [doc.get("question", ""), *doc["options"]])))
        verdicts = [merged.get(name) for name in ("correct", "is_correct", "score")] + [record.get("exact_match")]
        picks = ("predicted", "pred", "pred_answer", "parsed_pred")
        row = Row(
            id=ids[0] if ids else "",
            position=record["doc_id"],
            question=question,
            labels=labels,
            options=options,
            gold=as_text(record.get("target")).strip() or None,
            logged_answer=next((as_text(merged[name]) for name in picks if name in merged), None),
            logged_correct=next((verdict for verdict in map(as_verdict, verdicts) if verdict is not None), None),
            fields=merged | doc,
        )
        replies = _replies(record, labels)
        counts = [
            count.get("output_tokens") for count in _leaves(record.get("token_counts")) if isinstance(count, dict)
        ]
        counts = counts if len(counts) == len(replies) else [None] * len(replies)
        return as_repeats(
            [
                replace(row, response=text, output_tokens=n, error=text if text.lstrip().startswith(_FAILED) else None)
                for text, n in zip(replies, counts, strict=True)
            ]
        )

    def read_file(self, file: LogFile) -> Log | None:
        """A `<date>_results.json`."""
        document = file.contents.document
        is_summary = isinstance(document, dict) and isinstance(document.get("results"), dict) and "logs" not in document
        return Log(summaries=[_summary(document)]) if is_summary else None


def _fields_of(metric: str, held: dict[str, Any]) -> dict[str, Any]:
    """What a metric's dict says about the question. Some have one entry, whose key names the question."""
    key = next(iter(held), "")
    if len(held) == 1 and key.count(">>>") == 2:  # Grounding: the video, the sentence and the right interval.
        return dict(zip(("video", "question"), key.split(">>>"), strict=False))
    return {"id": key} if len(held) == 1 and metric == "submission" and not id_column(held) else held


def _leaves(value: Any) -> list[Any]:
    return [leaf for part in value for leaf in _leaves(part)] if isinstance(value, list) else [value]


def _replies(record: Record, labels: list[str]) -> list[str]:
    """A sample's reply, or one for each repeat. A likelihood task's reply is the option with the lowest loss."""
    raw = record.get("resps") or record.get("filtered_resps")  # `resps` is the text before filters.
    leaves = _leaves(raw)
    flags = [str(flag) for flag in leaves[1::2]]
    if (
        flags
        and len(leaves) == 2 * len(flags)
        and set(flags) <= {"True", "False"}
        and str(leaves[0]) not in ("True", "False")
    ):
        losses = [abs(float(loss)) for loss in leaves[::2]]  # Some models give the log likelihood, which is negative.
        labels = labels or list(ascii_uppercase[: len(losses)])
        if len(losses) < 2 or len(losses) != len(labels):
            raise ValueError("its likelihoods are not one for each option, so they pick none. Import a task that does")
        is_clear = losses.count(min(losses)) == 1 and all(loss == loss for loss in losses)
        return [labels[losses.index(min(losses))] if is_clear else as_text(raw)]
    # The rounds of a dialogue are several texts too, but the filters keep all of those.
    are_repeats = len(leaves) > 1 and len(_leaves(record.get("filtered_resps"))) == 1
    return list(map(as_text, leaves)) if are_repeats and all(isinstance(one, str) for one in leaves) else [as_text(raw)]


def mark_cut_off(rows: list[Row]) -> None:
    """Mark those replies of one file that took as many tokens as the `<date>_results.json` beside it allowed."""
    counted = [one for row in rows for one in (row, *row.repeats) if one.output_tokens]
    if not counted:
        return
    path, limit = Path(rows[0].file), None
    summary = path.with_name(f"{path.name.partition('samples_')[0]}results.json")
    with suppress(InputError, OSError, LookupError, TypeError, AttributeError):  # It need not be there, or say that.
        document = jsonfiles.parse(jsonfiles.read_text(summary), summary)
        limit = document["configs"][task_of(rows[0])]["generation_kwargs"]["max_new_tokens"]
    for row in counted:
        row.cut_off = as_text(row.output_tokens) == as_text(limit)


def task_of(row: Row) -> str:
    """The task that a row is from, by the name of its file. It is "" for a row from another tool."""
    if row.format != NAME:
        return ""
    stem = Path(row.file).stem
    if "samples_" not in stem:  # Up to 0.2.2, the file is named after the task alone.
        return stem if row.file.endswith(".json") else "task"
    return re.sub(r"_\d{4}-?\d\d-?\d\d[T_][\d_.:-]+$", "", stem.partition("samples_")[2])


def _summary(document: Record) -> dict[str, Any]:
    """The model, frames and fps in a `<date>_results.json`. Its other arguments may hold a key, and are not kept."""
    config = document.get("config") or document.get("model_configs") or {}
    # The arguments are a dict, or a text such as `fps=2,nframes=8`.
    numbers = dict(re.findall(r"""(\w+)['"]?\s*[=:]\s*['"]?(\d+(?:\.\d+)?)""", str(config.get("model_args"))))
    found = {
        "model": document.get("model_name") or config.get("model"),
        "frames": next((int(float(numbers[name])) for name in _FRAME_COUNTS if name in numbers), None),
        "fps": float(numbers.get("fps", 0)) or None,
    }
    return {name: value for name, value in found.items() if value is not None}
