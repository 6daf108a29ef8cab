"""Each family of local models, against plain transformers."""

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from transformers.video_utils import VideoMetadata

from analysis.models.local.families import FAMILIES
from analysis.video.clip import Clip
from tests.support import SMALL_MODEL, tiny_models
from tests.support.engines import clip, engine_for, question

PROMPTS = [
    "What moves?",
    "Which of the two people in the clip is it that jumps first?",
    "Who?",
    "Is it dark, or light?",
]
VOUCHED_FOR = [name for name, family in FAMILIES.items() if family.shares_clips]
SHARING = [*VOUCHED_FOR, "qwen2_5_vl"]
AS_IMAGES = ("gemma3", "llava", "vipllava")


def plainly(family, folder, about, prompt):
    """The tensors, reply and first log-probabilities by the model card's recipe, with none of our code."""
    options = {}
    if family == "internvl":  # The same weights, with the video config that they were trained for.
        folder = tiny_models.save(family, "fixed", as_released=False)
    if family == "smolvlm":
        options = {"size": {"longest_edge": 64}}
    if family in AS_IMAGES:
        media = [{"type": "image", "image": frame} for frame in about.frames]
    else:
        media = [{"type": "video", "video": np.stack(about.frames)}]
        facts = VideoMetadata(total_num_frames=180, fps=30, duration=6.0, frames_indices=[0, 45, 90, 135])
        options |= {"video_metadata": [facts], "do_sample_frames": False}
    processor = hf.AutoProcessor.from_pretrained(folder)
    model = hf.AutoModelForImageTextToText.from_pretrained(folder)
    messages = [{"role": "user", "content": [*media, {"type": "text", "text": prompt}]}]
    tensors = processor.apply_chat_template(
        messages,
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        processor_kwargs=options,
    )
    output = model.generate(
        **tensors, max_new_tokens=6, do_sample=False, output_logits=True, return_dict_in_generate=True
    )
    reply = processor.decode(output.sequences[0, tensors["input_ids"].shape[1] :], skip_special_tokens=True)
    return tensors, reply.strip(), output.logits[0][0].log_softmax(-1)


@pytest.mark.parametrize("family", [*SHARING, "vipllava"])
@pytest.mark.slow
def test_tensors_and_replies_are_those_of_plain_transformers(family):
    folder, about = tiny_models.save(family), clip(0)
    engine, asked = engine_for(folder), question(PROMPTS[1], about)
    tensors, reply, first_step = plainly(family, folder, about, asked.prompt)
    ours = engine.inputs.tensors([asked])
    assert ours.keys() == tensors.keys() and any("pixel_values" in name for name in ours)
    for name, value in tensors.items():
        torch.testing.assert_close(torch.as_tensor(ours[name]), torch.as_tensor(value), msg=name)
    [_, answer] = engine.ask([question(PROMPTS[0], about), asked])
    assert engine.shares_clips and answer.text == reply
    continued = engine.writer.read(engine._continued([asked], engine._prefix(question(PROMPTS[0], about))))[1]
    assert (continued - first_step).abs().max() < 1e-3
    # The comparison can fail: the frames move these numbers.
    assert (plainly(family, folder, clip(1), asked.prompt)[2] - first_step).abs().max() > 1e-2


@pytest.mark.parametrize("family", SHARING)
@pytest.mark.slow
def test_a_clip_is_encoded_once_and_neither_sharing_nor_batching_changes_a_reply(family):
    folder = tiny_models.save(family)
    questions = [question(prompt, about) for about in (clip(0), clip(1)) for prompt in PROMPTS]
    questions += [question(prompt, clip(2 + n)) for n, prompt in enumerate(PROMPTS)]
    # Text alone, a single frame and an odd number of frames, which no batch can hold together.
    odd = [question("Who?", about, 3) for about in (None, clip(0, 1), clip(0, 3))]
    engine = engine_for(folder)
    engine.shares_clips = False
    afresh = [(answer.error, answer.text, answer.usage) for answer in engine.ask(questions + odd)]
    assert not any(error for error, _, _ in afresh) and len({text for _, text, _ in afresh}) > 2

    for batch_size, encodings in ((1, 2 + 4), (4, 2 + 1)):
        engine = engine_for(folder, batch_size=batch_size)
        calls = tiny_models.count_encodings(engine.writer.model)
        answers = list(engine.ask(questions))
        assert len(calls) == encodings + (0 if family in VOUCHED_FOR else 2)  # The first clip is tried both ways.
        assert [(answer.error, answer.text, answer.usage) for answer in [*answers, *engine.ask(odd)]] == afresh


@pytest.mark.slow
@pytest.mark.parametrize("family", ["vipllava", "qwen3_5"])
def test_a_cache_that_gives_other_answers_is_not_used(family, monkeypatch):
    folder, about = tiny_models.save(family), clip(0)
    questions = [question(prompt, about) for prompt in PROMPTS]
    right = [answer.text for answer in engine_for(folder).ask(questions)]
    engine = engine_for(folder)
    prefix = engine._prefix

    def spoilt(*arguments):
        found = prefix(*arguments)
        found.cache.layers[-1].values = found.cache.layers[-1].values * 0
        return found

    monkeypatch.setattr(engine, "_prefix", spoilt)
    assert [answer.text for answer in engine.ask(questions)] == right and engine.shares_clips is False


@pytest.mark.slow
@pytest.mark.parametrize("family", SHARING)
def test_a_long_clip_gives_the_same_probabilities_when_it_is_shared(family):
    engine = engine_for(tiny_models.save(family))
    about = Clip(clip(0, 6).frames, [0, 20, 40, 60, 80, 100], 120)
    shared = list(engine.ask([question(prompt, about, 1) for prompt in PROMPTS[:2]]))[1]
    assert engine.shares_clips
    asked = question(PROMPTS[1], about, 1)
    afresh = engine.writer.read(engine.inputs.tensors([asked]))[1]
    continued = engine.writer.read(engine._continued([asked], engine._prefix(asked)))[1]
    assert shared.error is None and (afresh - continued).abs().max() < 1e-3


def test_a_fault_in_the_positions_after_a_long_clip_is_found_on_a_short_one(monkeypatch):
    right = hf.Qwen2_5_VLModel.get_rope_index

    def faulty(self, *arguments, **named):
        """As before transformers 5.27: the text after a clip follows its width, however long the clip lasts."""
        positions, _ = right(self, *arguments, **named)
        if len(of_clip := named["mm_token_type_ids"][0].nonzero()):
            end = of_clip.max() + 1
            positions[:, :, end:] -= positions[0, 0, end] - positions[2, 0, :end].max() - 1
        return positions, positions.max().reshape(1, 1) + 1 - positions.shape[-1]

    monkeypatch.setattr(hf.Qwen2_5_VLModel, "get_rope_index", faulty)
    engine, short = engine_for(tiny_models.save("qwen2_5_vl")), Clip(clip(0).frames, [0, 0.1, 0.2, 0.3], 0.4)
    assert engine._agrees(question(PROMPTS[0], short))
    assert all(answer.error is None for answer in engine.ask([question(prompt, short) for prompt in PROMPTS]))
    assert engine.shares_clips is False


def test_half_precision_does_not_round_a_clips_times(monkeypatch):
    seen, right = [], hf.Qwen2_5_VLModel.get_rope_index

    def watched(self, *arguments, **named):
        seen.append(named["second_per_grid_ts"].item())
        return right(self, *arguments, **named)

    monkeypatch.setattr(hf.Qwen2_5_VLModel, "get_rope_index", watched)
    engine = engine_for(tiny_models.save("qwen2_5_vl"), model_args="dtype=bfloat16", batch_size=2)
    [answer] = engine.ask([question("Who?", Clip(clip(0).frames, [0, 50, 100, 150], 200.6))])
    assert answer.error is None and seen == [pytest.approx(100.3)]  # Two of four frames. bfloat16 has 100.5.


@pytest.mark.slow
def test_the_small_real_model_gives_the_same_probabilities_with_a_shared_clip():
    engine, red = engine_for(SMALL_MODEL), Clip([Image.new("RGB", (128, 128), "red")], [0], 1)
    text = "What colour is this?\nA. {}\nB. {}\nAnswer with the option letter only."
    questions = [question(text.format(*colours), red, 4) for colours in (("red", "blue"), ("green", "red"))]
    together = list(engine.ask(questions))
    assert engine.shares_clips
    engine.shares_clips = False
    [afresh] = engine.ask(questions[1:])
    assert together[1].text == afresh.text
    assert together[1].probabilities == pytest.approx(afresh.probabilities, abs=1e-4)
    assert all(max(answer.probabilities, key=answer.probabilities.get) in answer.text for answer in together)
