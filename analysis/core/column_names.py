"""The usual names of users' columns, for each role that a column can have. Each list is in order of preference."""

import re
import unicodedata
from typing import Any

# In a table of questions.
USUAL = {
    "id": ("item_id", "id", "question_id", "qid", "uid", "index"),
    "question": ("question", "query", "question_text", "sentence", "prompt"),
    "options": ("options", "choices", "candidates"),
    "answer": (
        *("answer", "gold", "correct_answer", "correct_option", "ground_truth", "gt", "target", "label"),
        *("correct_choice", "ground_truth_answer", "relevant_windows"),
        *("answers", "references", "reference"),
    ),
    "video": (
        *("video", "video_path", "video_file", "video_name", "clip", "clip_path", "file_name", "filename"),
        *("videoid", "video_id", "vid"),
    ),
    "cluster": ("cluster", "source_video"),
    "start": ("start", "start_time", "start_sec"),
    "end": ("end", "end_time", "end_sec"),
}
# In predictions. There `id` may be the prediction's own, and a video may stand for its one question.
ID_COLUMNS = ("item_id", "question_id", "segment_id", "id", "video_id", "custom_id", "index", "qid")
# Beside another of these, `answer` is the gold one.
REPLY_COLUMNS = ("response", "model_response", "prediction", "output", "pred_relevant_windows", "answer")
OPTION_COLUMNS = ("shuffled_options", *USUAL["options"])


def column_name(name: object) -> str:
    """`Item ID` and `item_id` are one name."""
    return re.sub(r"[\s_-]+", "_", composed(str(name)).strip().lower())


def composed(value: Any) -> Any:
    """A text, or a list of texts, in Unicode's NFC: macOS writes é as two characters. Any other value stays."""
    if isinstance(value, list):
        return list(map(composed, value))
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def id_column(record: Any) -> str | None:
    """The name under which a prediction holds its id."""
    return next((name for name in ID_COLUMNS if name in record), None)
