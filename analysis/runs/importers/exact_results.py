"""The result files of ExAct's official scripts."""

from pathlib import PurePosixPath

from analysis.core import options
from analysis.core.row import Record, Row, as_reply, as_text, as_verdict
from analysis.runs.importers import plain
from analysis.runs.importers.base import Importer

NAME = "ExAct results"
WRONG_QUESTION = "the script asked the wrong question"


class ExActResults(Importer):
    """A record is one clip."""

    name = NAME
    takes_reply_column = True

    def recognises(self, record: Record) -> bool:
        """Whether this is one of the scripts' rows, with a reply or an error."""
        has_outcome = "model_response" in record or ("error" in record and plain.reply_column(record) is None)
        return has_outcome and {"video_name", "video_id", "is_correct"} <= record.keys()

    def row(self, record: Record) -> Row:
        """One clip's prediction. The rows may have passed through pandas, and hold their lists as text."""
        item_id, video = as_text(record["video_id"]).strip(), as_text(record["video_name"]).strip()
        response, error = as_reply(record.get("model_response")), as_text(record.get("error")).strip() or None
        if response.startswith("Generation error:"):
            error = response
        if PurePosixPath(video).name.removesuffix(".mp4") != item_id:
            error = f"{WRONG_QUESTION}: it showed {video} with the options of {item_id}"
        texts = options.of_record(record)[1]
        order = [int(place) for place in options.structure(record.get("original_indices")) or ()]
        if order and sorted(order) != list(range(len(texts))):
            raise ValueError("`original_indices` does not give each of `shuffled_options` a place from 0. Fix that row")
        return Row(
            id=item_id,
            response=response,
            error=error,
            labels=[str(number) for number in range(1, len(texts) + 1)],
            options=texts,
            gold=str(order.index(0) + 1) if order else record.get("groundtruth"),
            logged_answer=as_reply(record.get("selected_option")) or None,
            logged_correct=as_verdict(record["is_correct"]),
            fields=record,
        )
