import json
import os
import time
from pathlib import Path

import analysis
from analysis.benchmarks import prompts
from analysis.models.backend import Question
from analysis.video.clip import Sampling
from analysis.video.reading import read_clip
from tests.speed import alone, result, seconds
from tests.speed.decoding import footage
from tests.support import SMALL_MODEL, demo_copy, releases
from tests.support.servers import ChatServer

FRAMES = 8


def _release_with_13_questions_on_5_clips():
    import pandas as pd

    folder = demo_copy("fitaqa")
    [path] = folder.glob("data/multiple_choice/*.parquet")
    clips = [rows for _, rows in pd.read_parquet(path).query("dataset != 'UCF101'").groupby("video_name")]
    pd.concat([rows.head(n) for rows, n in zip(clips, (2, 4, 2, 3, 2), strict=False)]).to_parquet(path)
    next(folder.glob("data/temporal_grounding/*.parquet")).unlink()
    return folder


def local():
    import transformers

    from tests.support.engines import engine_for

    folder = _release_with_13_questions_on_5_clips()
    data = analysis.load("fitaqa", data=folder)
    template, items = prompts.templates(data.benchmark, None, True)["perception"], data.items.to_dict("records")

    def question(item, clip=None):
        clip = clip or read_clip(data.video_root / item["video"], Sampling(FRAMES))
        return Question(item, prompts.render(template, data.benchmark.option_line, item, clip), clip, 16)

    first, engine = question(items[2]), engine_for(SMALL_MODEL)
    moments = [time.perf_counter()]
    moments += [time.perf_counter() for _ in engine.ask([question(item, first.clip) for item in items[2:6]])]
    afresh, further = moments[1] - moments[0], (moments[4] - moments[1]) / 3
    result("A further question on a clip", f"afresh {afresh:.1f} s, further {further:.2f} s", afresh / further, 10)

    def plain_loop():
        model = transformers.AutoModelForImageTextToText.from_pretrained(SMALL_MODEL, dtype="float32")
        inputs = engine.inputs
        for item in items:
            tensors = inputs.tensors([question(item)])
            tokens = model.generate(**tensors, max_new_tokens=16, do_sample=False)[0, tensors["input_ids"].shape[1] :]
            plain.append(inputs.tokenizer.decode(tokens, skip_special_tokens=True).strip())

    plain, runs = [], []
    theirs = seconds(plain_loop)
    ours = seconds(lambda: runs.append(analysis.evaluate("fitaqa", SMALL_MODEL, data=folder, frames=FRAMES)))
    same = sum(runs[0].items["response"] == plain)
    result(
        "A run at 2.6 questions a clip",
        f"ours {ours:.0f} s, plain loop {theirs:.0f} s, {same} of 13 replies equal",
        theirs / ours,
        2.2,
    )


def encodings():
    from tests.support import tiny_models
    from tests.support.engines import clip, engine_for, question

    for family in ("qwen3_5", "gemma3", "gemma4"):
        engine = engine_for(tiny_models.save(family, family))
        calls = tiny_models.count_encodings(engine.writer.model)
        list(engine.ask([question(f"Question {n}?", about) for about in map(clip, range(5)) for n in range(4)]))
        result(f"Runs of {family}'s vision tower a clip", "20 questions on 5 clips", len(calls) / 5, 1, at_most=True)


def _release_with_clips(name, scale, clip):
    folder = releases.actionlens(name, scale)
    for path in folder.glob("dataset/*.json"):
        for record in json.loads(path.read_text()):
            (folder / record["video_path"]).parent.mkdir(parents=True, exist_ok=True)
            os.link(clip, folder / record["video_path"])
    return folder


def hosted():
    folder = _release_with_clips("release", 480 / 6701, footage(Path("clip.mp4"), 640, 512, 1))
    arrivals = []
    with ChatServer(lambda request: arrivals.append(time.perf_counter()) or time.sleep(1) or "A", keep=False) as server:
        settings = f"data='{folder}', base_url='{server.url}', concurrency=16, frames={FRAMES}"
        whole, _ = alone(
            "import analysis.results.evaluation", f"analysis.evaluate('actionlens', 'openai:m', {settings})"
        )
    rate = len(arrivals) / (arrivals[-1] + 1 - arrivals[0])
    detail = (
        f"{rate:.1f} replies a second over {len(arrivals)} clips; {len(arrivals) / whole:.1f} with loading and scoring"
    )
    result("Share of the ideal rate at concurrency 16", detail, rate / 16, 0.85)


def memory():
    clip, peaks = footage(Path("clip.mp4"), 640, 512, 1), []
    with ChatServer(keep=False) as server:
        for clips in (220, 2200):
            folder = _release_with_clips(f"release{clips}", clips / 6701, clip)
            settings = f"data='{folder}', base_url='{server.url}', frames={FRAMES}"
            peaks.append(alone("import analysis", f"analysis.evaluate('actionlens', 'openai:m', {settings})")[1])
    result(
        "Peak memory at ten times the clips",
        f"{peaks[0]:.0f} MB at 220, {peaks[1]:.0f} MB at 2,200",
        peaks[1] / peaks[0],
        1.2,
        True,
    )
