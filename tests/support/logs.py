"""Small logs that carry their own ActionLens questions."""

from pathlib import Path

from analysis.benchmarks.demos.drawing import save_json_lines

LMMS_EVAL = Path("logs/20260101_000000_samples_d2_actor.jsonl")


def lmms_eval(replies, golds, first=0):
    """Write LMMS_EVAL, with a question a reply and each on a video of its own. Returns its rows."""
    rows = [
        {
            "doc_id": number,
            "input": "Who?\nA. red\nB. blue\nC. both",
            "target": gold,
            "filtered_resps": reply,
            "accuracy": {"segment_id": f"video_{number:05d}_900_0001"},
        }
        for number, (reply, gold) in enumerate(zip(replies, golds, strict=True), first)
    ]
    save_json_lines(LMMS_EVAL, rows)
    return rows
