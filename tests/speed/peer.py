"""Our notebook beside lmms-eval on the same clips and questions, each as a whole process."""

import json
import os
import site
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import pandas as pd
from huggingface_hub import snapshot_download
from PIL import Image

from tests.speed import result
from tests.support import ROOT, SMALL_MODEL
from tests.support.servers import ChatServer, completion

PAIRS = [1, 1, 2, 1, 1]  # 2.4 questions a clip, as in FitAQA.
CONCURRENCY, LATENCY = 16, 0.5

TASK_CODE = """
def visual(doc): return [VIDEOS + "/" + doc["video_name"]]
def text(doc, lmms_eval_specific_kwargs=None):
    options = "".join(f"\\n{option['label']}. {option['text']}" for option in doc["options"])
    return doc["question"] + options + "\\nAnswer with the option letter only."
def messages(doc, lmms_eval_specific_kwargs=None):
    content = [{"type": "video", "url": visual(doc)[0]}, {"type": "text", "text": text(doc)}]
    return [{"role": "user", "content": content}]
def results(doc, replies): return {"acc": float(replies[0].strip()[:1] == doc["gold"])}
"""
TASK = """
task: same
dataset_path: json
dataset_kwargs: {data_files: {test: task/rows.jsonl}}
test_split: test
output_type: generate_until
doc_to_visual: !function utils.visual
doc_to_text: !function utils.text
doc_to_messages: !function utils.messages
doc_to_target: gold
process_results: !function utils.results
generation_kwargs: {max_new_tokens: 16, temperature: 0}
metric_list: [{metric: acc, aggregation: mean, higher_is_better: true}]
"""
# lmms-eval's wrapper picks a class that cannot generate, forces bfloat16, which is slow on a CPU, and leaves the frames
# to the processor. This fixes the first, and gives it our precision and our four frames.
FAIR_LOCAL = """
import decord, numpy as np
from lmms_eval.models.chat import huggingface
from transformers.video_utils import VideoMetadata
huggingface.AutoModel = huggingface.AutoModelForImageTextToText
made = huggingface.Huggingface.__init__
def init(self, *arguments, **named):
    made(self, *arguments, **named)
    self._model.float()
    call = type(self.processor).__call__
    def fair(processor, text, videos, images=None, audios=None, **rest):
        reader = decord.VideoReader(videos[0])
        at = np.linspace(0, len(reader) - 1, 4).astype(int).tolist()
        about = VideoMetadata(total_num_frames=len(reader), fps=30, duration=6.0, frames_indices=at)
        frames = [[reader.get_batch(at).asnumpy()]]
        return call(processor, text=text, videos=frames, video_metadata=[about], do_sample_frames=False, **rest)
    type(self.processor).__call__ = fair
huggingface.Huggingface.__init__ = init
"""


def _peer_python():
    """lmms-eval needs an older PyAV, so it has an environment of its own, which borrows the rest from ours."""
    folder = Path(os.environ.get("LMMS_EVAL_VENV", ROOT / ".venv-lmms-eval"))
    if not (folder / "bin" / "lmms-eval").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        (next(folder.glob("lib/*/site-packages")) / "ours.pth").write_text(site.getsitepackages()[0])
        subprocess.run([folder / "bin" / "pip", "install", "-q", "lmms-eval==0.7.3", "filelock<3.21"], check=True)
    return folder / "bin" / "python"


def _clip():
    """Six seconds of 720p, panning over a texture."""
    noise = np.random.default_rng(0).integers(0, 255, (90, 200, 3), dtype=np.uint8)
    texture = np.asarray(Image.fromarray(noise).resize((1600, 720), Image.BICUBIC))
    with av.open("clip.mp4", "w") as out:
        stream = out.add_stream("libx264", 30, width=1280, height=720, pix_fmt="yuv420p")
        for x in range(180):
            out.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(texture[:, x : x + 1280]), "rgb24")))
        out.mux(stream.encode())
    return Path("clip.mp4").read_bytes()


def _lay_out(clips):
    """The same questions as a FitAQA release and as an lmms-eval task. Returns their number."""
    videos, content, rows = Path("set/videos/Kinetics-700").absolute(), _clip(), []
    for folder in (videos, Path("set/data/multiple_choice"), Path("task")):
        folder.mkdir(parents=True)
    for clip in range(clips):
        (videos / f"{clip}.mp4").write_bytes(content)
        video = {"dataset": "Kinetics-700", "video_name": f"{clip}.mp4", "action_name": "Squat"}
        video |= {"form_error": ["Insufficient Range of Motion"], "gold": "B", "correct_form_option": "A"}
        for pair in range(PAIRS[clip % 5]):
            for task, texts in (
                ("perception", ["Deep", "Shallow", "No bend"]),
                ("judgement", ["Correct", "Incorrect"]),
            ):
                options = [{"label": label, "text": text} for label, text in zip("ABC", texts, strict=False)]
                asked = {"question": f"How deep is squat {pair} of set {clip}?", "options": options}
                rows.append({"question_id": f"{task}_{clip * 10 + pair:06d}", "task": task} | video | asked)
    pd.DataFrame(rows).to_parquet("set/data/multiple_choice/test-00000-of-00001.parquet")
    Path("task/rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("task/utils.py").write_text(f"VIDEOS = {str(videos)!r}{TASK_CODE}")
    Path("task/same.yaml").write_text(TASK)
    return len(rows)


def _timed(command, url="http://127.0.0.1:1/v1"):
    env = os.environ | {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": url, "OPENAI_API_BASE": url}
    env |= {"WANDB_MODE": "disabled", "HF_HUB_OFFLINE": "1", "HF_DATASETS_CACHE": "cache"}
    env |= {"LMMS_IMAGE_ENCODE_FORMAT": "JPEG", "PATH": f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"}
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)
    # lmms-eval exits with 0 after an error, so its table must be there too.
    assert done.returncode == 0 and ("papermill" in command or "|same" in done.stdout), done.stdout + done.stderr
    return time.perf_counter() - start


def _theirs(model, model_args, before=""):
    command = [_peer_python(), "-c", f"{before}\nfrom lmms_eval.__main__ import cli_evaluate\ncli_evaluate()"]
    command += ["--model", model, "--model_args", model_args, "--tasks", "same", "--include_path", "task"]
    return [*command, "--batch_size", 1, "--output_path", "peer"]


def _ours(**parameters):
    parameters |= {"data": "set", "tasks": "perception,judgement"}
    words = [word for name, value in parameters.items() for word in ("-p", name, value)]
    return ["papermill", ROOT / "notebooks/fitaqa.ipynb", "out.ipynb", *words]


def peer_local():
    count = _lay_out(5)
    snapshot_download(SMALL_MODEL, ignore_patterns="onnx/*")
    theirs = _timed(_theirs("huggingface", f"pretrained={SMALL_MODEL},device=cpu,device_map=cpu", FAIR_LOCAL))
    ours = _timed(_ours(model=SMALL_MODEL, frames=4))
    result(
        "A local run beside lmms-eval", f"{count} questions: {ours:.1f} s against {theirs:.1f} s", theirs / ours, 2.0
    )


class _SlowServer(ChatServer):
    """It notes when each request comes, and parses none: that would take time from the client on the same cores."""

    def respond(self, handler, body):
        self.requests.append(time.perf_counter())
        time.sleep(LATENCY)
        return completion("B")


def _our_hosted_run(runs_dir):
    """Seconds in all, seconds to the first request, and the share of the time after it that the server is busy."""
    with _SlowServer() as server:
        start = time.perf_counter()
        took = _timed(_ours(model="openai:m", frames=8, concurrency=CONCURRENCY, runs_dir=runs_dir), server.url)
    first, last = min(server.requests), max(server.requests)
    return took, first - start, len(server.requests) * LATENCY / CONCURRENCY / (last + LATENCY - first)


def peer_hosted():
    """Ours is short enough for a slow minute of the machine to decide it, so it runs before and after theirs."""
    count = _lay_out(80)
    runs = [_our_hosted_run(f"before-{turn}") for turn in range(3)]
    with _SlowServer() as server:
        model_args = f"model_version=m,base_url={server.url},num_concurrent={CONCURRENCY},max_frames_num=8"
        theirs = _timed(_theirs("openai", model_args), server.url)
    runs += [_our_hosted_run(f"after-{turn}") for turn in range(2)]
    ours, first, busy = np.median(runs, axis=0)
    detail = f"{count} questions: {ours:.1f} s against {theirs:.1f} s"
    detail += f"; our first request at {first:.1f} s, and then the server is {busy:.0%} busy"
    result("A hosted run beside lmms-eval", detail, theirs / ours, 5)
