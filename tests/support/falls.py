"""A small workspace on real clips of falls, in ActionLens's layout, with the stored runs of two scripted models."""

import json
import shutil
import subprocess
from pathlib import Path

import av

import analysis
from tests.support import Recorder

SCRIPT = "<script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'> costs $1 or $2. Answer: B"
CLIPS = ["Subject1_Fall_13.mp4", "old.avi", "frames", "absent.mp4", "Subject1_ADL_10.mp4", "Subject1_ADL_16.mp4"]


def falls(shared):
    """The runs `careful` and `wild`. Item n is `D1/video_0000n_1_1`, or D2 from the fourth; A is always right.

    `careful` is wrong on items 0 and 1, and `wild` on 0 to 2 and on 4 and 5. Item 3 has no clip, and so fails.
    """
    real, folder = shared / "gmdcsa24" / "clips", Path("release")
    (folder / "dataset").mkdir(parents=True)
    (folder / "frames").mkdir()
    for name in (CLIPS[0], *CLIPS[4:]):
        shutil.copy(real / name, folder / name)
    source = real / "Subject2_Fall_12.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-c:v", "mpeg4", folder / "old.avi"], check=True)
    with av.open(source) as container:
        for number, frame in zip(range(5), container.decode(video=0), strict=False):
            frame.to_image().save(folder / "frames" / f"{number}.jpg")
    records = [
        {"segment_id": f"video_0000{number}_1_1", "video_path": clip, "question": f"What happens in scene {number}?"}
        | {"options": ["The person falls", "The person sits down", "The person reads"], "answer": "A"}
        for number, clip in enumerate(CLIPS)
    ]
    (folder / "dataset" / "1_questions.json").write_text(json.dumps(records[:3]))
    (folder / "dataset" / "2_questions.json").write_text(json.dumps(records[3:]))
    careful = Recorder(lambda prompt: "B" if "scene 0" in prompt or "scene 1" in prompt else "A")
    wild = Recorder(SCRIPT)
    careful.name, wild.name = "careful", "wild"
    return [analysis.evaluate("actionlens", model, data=folder, frames=4, n_boot=50) for model in (careful, wild)]
