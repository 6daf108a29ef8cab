"""The result files of ExAct's official scripts."""

from pathlib import PurePosixPath

from analysis.runs.importers.row import Record, Row, as_text, as_verdict

NAME = "ExAct results"
WRONG_QUESTION = "the script asked the wrong question"


def recognises(record: Record) -> bool:
    return {"video_name", "video_id", "is_correct"} <= record.keys()


def row(record: Record) -> Row:
    item_id, video = as_text(record["video_id"]), as_text(record["video_name"])
    response, error = as_text(record.get("model_response")), as_text(record.get("error")) or None
    if response.startswith("Generation error:"):
        error = response
    if PurePosixPath(video).name.removesuffix(".mp4") != item_id:
        error = f"{WRONG_QUESTION}: it showed {video} with the options of {item_id}"
    options = [as_text(option) for option in record.get("shuffled_options") or ()]
    order = record.get("original_indices") or ()
    return Row(
        id=item_id,
        response=response,
        error=error,
        labels=[str(number) for number in range(1, len(options) + 1)],
        options=options,
        gold=str(list(order).index(0) + 1) if order else record.get("groundtruth"),
        logged_answer=as_text(record.get("selected_option")) or None,
        logged_correct=as_verdict(record["is_correct"]),
        fields=record,
    )
