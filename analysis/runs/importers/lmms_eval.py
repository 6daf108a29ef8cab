"""lmms-eval's `--log_samples` files, versions 0.2 to 0.7."""

import re
from pathlib import Path
from typing import Any

from analysis.core.column_names import id_column
from analysis.core.row import Record, Row, as_text, as_verdict, split_prompt
from analysis.runs.importers.base import Importer, Log, LogFile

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
            value for name, value in record.items() if isinstance(value, dict) and name not in ("doc", "arguments")
        ]
        ids = [as_text(part[name]) for part in (doc, *metrics) if (name := id_column(part))]
        merged = {name: value for part in metrics for name, value in part.items()}
        question, labels, options = split_prompt(as_text(record.get("input")))
        if not options and isinstance(doc.get("options"), list):
            question, labels, options = split_prompt("\n".join(map(str, [doc.get("question", ""), *doc["options"]])))
        verdicts = [merged.get(name) for name in ("correct", "is_correct", "score")] + [record.get("exact_match")]
        response = as_text(record.get("resps") or record.get("filtered_resps"))  # `resps` is the text before filters.
        return Row(
            id=ids[0] if ids else "",
            position=record["doc_id"],
            response=response,
            error=response if response.lstrip().startswith(_FAILED) else None,
            question=question,
            labels=labels,
            options=options,
            gold=as_text(record.get("target")).strip() or None,
            logged_answer=next(
                (as_text(merged[name]) for name in ("predicted", "pred", "pred_answer") if name in merged), None
            ),
            logged_correct=next((verdict for verdict in map(as_verdict, verdicts) if verdict is not None), None),
            fields=merged | doc,
        )

    def read_file(self, file: LogFile) -> Log | None:
        """A `<date>_results.json`."""
        document = file.contents.document
        is_summary = isinstance(document, dict) and isinstance(document.get("results"), dict) and "logs" not in document
        return Log(summaries=[_summary(document)]) if is_summary else None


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
