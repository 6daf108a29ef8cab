import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import analysis
from analysis.models.backend import Question
from analysis.models.engine import Engine
from analysis.video.clip import Clip
from tests.support import SMALL_MODEL, tiny_models

PROMPTS = [
    "What moves?",
    "Which of the two people in the clip is it that jumps first?",
    "Who?",
    "Is it dark, or light?",
]
ITEM = {"labels": ["A", "B"]}


def clip(seed, count=2):
    pixels = np.random.default_rng(seed).integers(0, 255, (count, 56, 84, 3), dtype=np.uint8)
    return Clip([Image.fromarray(frame) for frame in pixels], [0.5 * n for n in range(count)], count / 2)


def count_encodings(engine):
    tower = next(
        module
        for name, module in engine.model.named_modules()
        if name.endswith(("vision_model", "visual", "vision_tower"))
    )
    calls = []
    tower.register_forward_hook(lambda *_: calls.append(1))
    return calls


@pytest.mark.parametrize("architecture", [tiny_models.smolvlm, tiny_models.qwen2_vl, tiny_models.llava])
def test_sharing_a_clip_and_batching_change_no_answer(architecture):
    folder = tiny_models.save(architecture, "model")
    shared = [clip(0), clip(1)]
    questions = [Question(ITEM, prompt, one, 6) for one in shared for prompt in PROMPTS]
    questions += [Question(ITEM, prompt, clip(2 + n), 6) for n, prompt in enumerate(PROMPTS)]
    engine = Engine(folder, None, 1)
    assert engine.inputs.takes_video == (architecture is not tiny_models.llava)
    afresh = [answer for question in questions for answer in engine.ask([question])]
    assert not any(answer.error for answer in afresh) and len({answer.text for answer in afresh}) > 6

    for batch_size, encodings in ((1, 2 + 4), (4, 2 + 1)):
        engine = Engine(folder, None, batch_size)
        calls = count_encodings(engine)
        assert list(engine.ask(questions)) == afresh
        assert (engine.shares_prefix, len(calls)) == (True, encodings)
    odd = [Question(ITEM, "Who?", one, 3) for one in (None, clip(0, 1), clip(0, 3))]
    assert list(engine.ask(odd)) == [
        answer for question in odd for answer in engine.ask([question]) if not answer.error
    ]


def test_a_cache_that_gives_other_answers_is_not_used(monkeypatch):
    engine, one = Engine(tiny_models.save(tiny_models.smolvlm, "model"), None, 1), clip(0)
    questions = [Question(ITEM, prompt, one, 6) for prompt in PROMPTS]
    afresh = [answer for question in questions for answer in engine.ask([question])]
    prefix = engine._prefix

    def spoilt(*arguments):
        found = prefix(*arguments)
        found.cache.layers[0].values = found.cache.layers[0].values * 0
        return found

    monkeypatch.setattr(engine, "_prefix", spoilt)
    assert list(engine.ask(questions)) == afresh and engine.shares_prefix is False


def test_the_small_real_model_gives_the_same_probabilities_with_a_shared_clip():
    engine, one = Engine(SMALL_MODEL, None, 1), Clip([Image.new("RGB", (128, 128), "red")], [0], 1)
    text = "What colour is this?\nA. {}\nB. {}\nAnswer with the option letter only."
    questions = [Question(ITEM, text.format(*colours), one, 4) for colours in (("red", "blue"), ("green", "red"))]
    together, [afresh] = list(engine.ask(questions)), engine.ask(questions[1:])
    assert engine.shares_prefix and together[1].text == afresh.text
    assert together[1].probabilities == pytest.approx(afresh.probabilities, abs=1e-4)
    assert all(max(answer.probabilities, key=answer.probabilities.get) in answer.text for answer in together)


def test_a_checkpoint_overwritten_in_place_is_another_run():
    names = set()
    for seed in (0, 0, 1):
        folder = tiny_models.save(tiny_models.llava, "model", seed)
        names.add(analysis.evaluate("actionlens", folder, data="demo", limit=5, max_tokens=2).run.name)
    assert len(names) == 2


def test_nothing_imports_torch_until_a_local_model_runs():
    script = (
        "import sys, analysis.notebook; analysis.evaluate('fitaqa', data='demo'); assert 'torch' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ)
    assert done.returncode == 0, done.stderr


def test_a_missing_extra_names_its_install_command(monkeypatch):
    folder = tiny_models.save(tiny_models.llava, "model")
    monkeypatch.setattr("analysis.errors.find_spec", lambda name: None)
    with pytest.raises(analysis.InputError, match=r"pip install '.\[local\]'"):
        analysis.evaluate("actionlens", folder, data="demo")
    with pytest.raises(analysis.InputError, match=r"pip install '.\[cluster\]'"):
        analysis.evaluate("actionlens", data="demo", scheduler="tcp://127.0.0.1:1")
