"""One EgoActionBench episode, scored through the public path."""

import tempfile
from pathlib import Path

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.kinds.captions import matching
from tests.support.releases import by_hand

CUT = "cut the onion"

COLUMNS = [metric.name for metric in (*matching.HEADLINE, matching.CONTENT)]


def act(start, end, caption=CUT, hand="left"):
    return {"hand": hand, "start": start, "end": end, "caption": caption}


def episode(gold, predicted, **parameters):
    folder = Path(tempfile.mkdtemp(dir="."))
    save_json_lines(folder / "annotations.jsonl", [{"video_id": "e", "duration": 80, "gt": gold}])
    reply = predicted if isinstance(predicted, str) else by_hand(predicted)
    save_json_lines(folder / "replies.jsonl", [{"video_id": "e", "response": reply}])
    return analysis.evaluate(
        "egoactionbench", folder.name, data=folder, predictions=folder / "replies.jsonl", n_boot=20, **parameters
    )


def columns(scored):
    return scored.breakdown(metric=COLUMNS).set_index("metric")["estimate"]
