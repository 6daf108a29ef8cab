"""Questions on parts of one long video."""

from pathlib import Path

import pandas as pd

import analysis
from analysis.video.timeline import Timeline
from tests.support import Recorder, clips


def test_a_videos_parts_share_one_pass_over_the_file(monkeypatch):
    passes, of = [], Timeline.of
    monkeypatch.setattr(Timeline, "of", lambda path: passes.append(path.name) or of(path))
    videos = [clips.write(Path(name), 200).name for name in ("a.mp4", "b.mkv")]
    table = pd.DataFrame([{"video": video, "start": n, "end": n + 1} for n in range(8) for video in videos])
    benchmark = analysis.from_table(table.assign(question="Q?", A="x", B="y", answer="A"), name="t", video_root=".")
    assert analysis.evaluate(benchmark, Recorder(), frames=2, dry_run=True).images == 32 and len(passes) <= 3
    passes.clear()
    analysis.evaluate(benchmark, model := Recorder(), frames=2)
    shown = [[clips.index_of(frame) for frame in frames] for frames, _ in model.seen]
    assert passes == videos and shown == 2 * [[25 * n, 25 * n + 24] for n in range(8)]
