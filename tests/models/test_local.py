"""How a local model writes: thinking, sampling, memory and its window."""

import json
import os
import subprocess
import sys
from pathlib import Path
from string import ascii_lowercase
from typing import get_args, get_type_hints

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import analysis
from analysis.models.local import loading
from analysis.models.local.writing import Writer
from analysis.parameters import ModelParameters
from tests.support import tiny_models
from tests.support.engines import clip, engine_for, question

THOUGHT = [" A", *ascii_lowercase[:20]]


def run(model, **parameters):
    return analysis.evaluate("actionlens", model, **{"data": "demo", "limit": 5, "n_boot": 20} | parameters)


def edit(path, change):
    config = json.loads(Path(path).read_text())
    change(config)
    Path(path).write_text(json.dumps(config))


@pytest.mark.parametrize(
    ("family", "opening", "closing", "end"),
    [("qwen3_5", [], "</think>", "<|im_end|>"), ("gemma4", ["<|channel>"], "<channel|>", "<eos>")],
)
@pytest.mark.slow
def test_a_thinking_model_gets_room_and_its_answer_gives_the_probabilities(family, opening, closing, end, monkeypatch):
    thought = [*opening, *THOUGHT, closing]
    folder = tiny_models.save_reciter(family, [*thought, " B", end], rival=(closing, " C"))
    encodings, load = [], loading.load

    def counted(*arguments):
        loaded = load(*arguments)
        encodings.append(tiny_models.count_encodings(loaded.model))
        return loaded

    monkeypatch.setattr(loading, "load", counted)
    items = run(folder).items
    assert set(items["response"]) == {("".join(thought) + " B").strip()} and set(items["answer"]) == {"B"}
    assert items["probabilities"][0] == pytest.approx({"A": 0, "B": 0.75, "C": 0.25, "D": 0}, abs=1e-3)
    assert (items["usage"][1]["output"], items["usage"][1]["reasoning"]) == (len(thought) + 1, len(thought))
    assert len(encodings[0]) == 5  # Asking again does not encode again.
    cut = run(folder, max_tokens=1 + len(opening)).items
    assert all(text.endswith("A") for text in cut["response"]) and set(cut["status"]) == {"unparsed"}
    assert cut["probabilities"].isna().all()


@pytest.mark.slow
def test_a_model_that_only_repeats_itself_is_stopped():
    items = run(tiny_models.save_reciter("qwen3_vl", [*"wait,", " ", "w"]), diagnostic="D1", limit=1).items
    assert items["usage"][0]["output"] == 16 + 512 and items["status"][0] == "unparsed"


@pytest.mark.slow
def test_room_ends_at_the_window_and_a_prompt_past_it_is_said_aloud(capfd):
    folder = tiny_models.save_reciter("qwen3_5", [*THOUGHT, "</think>", " B", "<|im_end|>"])
    one = {"diagnostic": "D1", "limit": 1}
    prompt = run(folder, max_tokens=1, **one).items["usage"][0]["input"]
    edit("model/config.json", lambda config: config["text_config"].update(max_position_embeddings=prompt + 20))
    items = run(folder, **one).items
    assert items["usage"][0]["output"] == 16 + 20 and items["warning"].isna().all()
    assert "longer than the model's context" in run(folder, frames=8, **one).items["warning"][0]
    assert "longer than the model's context" in capfd.readouterr().err


def test_the_thinking_switch_and_the_system_prompt_reach_the_template():
    folder, asked = tiny_models.save("qwen3_5"), question("Who?", None)
    assert engine_for(folder).inputs.text(asked).endswith("assistant\n<think>\n")
    text = engine_for(folder, reasoning="off", system="Be brief.").inputs.text(asked)
    assert text.startswith("system: Be brief.\n") and text.endswith("<think>\n\n</think>\n\n")
    Path("model/chat_template.jinja").write_text("{{ messages[-1].content[-1].text }}<think>")
    for parameters, message in (({"reasoning": "off"}, "always reasons"), ({"system": "Be brief."}, "drops a system")):
        with pytest.raises(analysis.InputError, match=message):
            engine_for(folder, **parameters)


ASKS = "{{ messages[-1].content[-1].text }}"
SWITCHED = "{% if enable_thinking is false %}[off]{% else %}EFFORT<think>{% endif %}"
STRICT = (
    "{% set effort = reasoning_effort | default(LEVELS[-1]) %}"
    "{% if effort not in LEVELS %}{{ raise_exception('no such effort') }}{% endif %}[{{ effort }}]"
)
TEMPLATES = {  # What each level adds to the prompt. Any other level is refused.
    "no switch": (ASKS, {"off": ""}),
    "always thinks": (ASKS + "<think>", {}),
    "a switch alone": (ASKS + SWITCHED.replace("EFFORT", "[on]"), {"off": "[off]", "high": "[on]<think>"}),
    "as Qwen3.8": (
        ASKS + SWITCHED.replace("EFFORT", STRICT.replace("LEVELS", "['low', 'medium', 'xhigh']")),
        {"off": "[off]", "low": "[low]<think>", "medium": "[medium]<think>", "xhigh": "[xhigh]<think>"},
    ),
    "as GLM-5.3-Flash": (
        ASKS + "[{{ reasoning_effort if reasoning_effort in ['low', 'high'] else 'Max' }}]<think>",
        {"low": "[low]<think>", "high": "[high]<think>", "max": "[Max]<think>"},
    ),
    "off is an effort": (ASKS + STRICT.replace("LEVELS", "['none', 'high']"), {"off": "[none]", "high": "[high]"}),
}


@pytest.mark.parametrize("kind", TEMPLATES)
@pytest.mark.slow
def test_a_level_of_reasoning_is_applied_or_refused(kind):
    template, added = TEMPLATES[kind]
    folder = tiny_models.save("qwen3_5")
    Path("model/chat_template.jinja").write_text(template)
    for level in get_args(get_args(get_type_hints(ModelParameters)["reasoning"])[0]):
        if level in added:
            assert engine_for(folder, reasoning=level).inputs.text(question("Who?", None)) == "Who?" + added[level]
        else:
            with pytest.raises(analysis.InputError, match=f"cannot apply.*{level}.*{', '.join(added)}"):
                run(folder, reasoning=level, frames=0)
    assert analysis.list_runs().empty


def test_gen_args_cannot_undo_a_level_of_reasoning():
    with pytest.raises(analysis.InputError, match="disagree"):
        run(
            tiny_models.save("qwen3_5"), reasoning="high", gen_args={"chat_template_kwargs": {"enable_thinking": False}}
        )


@pytest.mark.parametrize("written", ["messages[0].content | trim", "'' + messages[0].content"])
@pytest.mark.parametrize("system", ["Be brief.", "Be brief.\nDon't guess."])
def test_a_template_that_wants_the_system_prompt_as_a_string_gets_one(written, system):
    folder = tiny_models.save("gemma4")
    Path("model/chat_template.jinja").write_text(f"{{{{ {written} }}}}|{ASKS}")
    assert engine_for(folder, system=system).inputs.text(question("Who?", None)) == f"{system}|Who?"


@pytest.mark.slow
def test_a_system_prompt_reaches_the_model_in_a_whole_run():
    folder = tiny_models.save("gemma4")
    plain, prompted = (run(folder, limit=2, frames=2, max_tokens=4, system=system).items for system in (None, "Hi."))
    assert prompted["error"].isna().all() and prompted["usage"][0]["input"] > plain["usage"][0]["input"]


@pytest.mark.slow
def test_greedy_means_greedy_and_sampling_follows_the_seed():
    folder = tiny_models.save("qwen2_5_vl")

    def replies(**parameters):
        questions = [question(prompt, clip(0), 24) for prompt in ("Who?", "What?", "Where?")]
        return [answer.text for answer in engine_for(folder, **parameters).ask(questions)]

    greedy = replies()
    wishes = {"do_sample": True, "temperature": 2.0, "repetition_penalty": 3.0, "no_repeat_ngram_size": 1}
    edit("model/generation_config.json", lambda config: config.update(wishes))
    assert replies() == greedy != replies(gen_args="repetition_penalty=3.0")
    assert greedy != replies(temperature=1) == replies(temperature=1) != replies(temperature=1, seed=1)
    assert None not in replies(gen_args={"num_beams": 2})
    with pytest.raises(analysis.InputError, match="no argument top_q"):
        replies(gen_args="top_q=1")


def test_a_batch_size_that_ran_out_of_memory_is_not_tried_again(monkeypatch, capfd):
    sizes, answers = [], Writer.answers

    def small_gpu(self, questions, tensors):
        sizes.append(len(questions))
        if len(questions) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return answers(self, questions, tensors)

    monkeypatch.setattr(Writer, "answers", small_gpu)
    items = run(tiny_models.save("llava"), batch_size=8, limit=20, max_tokens=2).items
    assert sizes == [8, 4] + [2] * 10 and items["error"].isna().all()
    assert "A batch of 4 ran out of memory" in capfd.readouterr().err


@pytest.mark.slow
def test_offloading_is_said_aloud(capfd):
    folder = tiny_models.save("llava")
    whole = run(folder, max_tokens=4).items["response"].tolist()
    assert "offloaded" not in capfd.readouterr().err
    model_args = 'device_map=auto,max_memory={"cpu": "160KB"},offload_folder=offload'
    assert run(folder, max_tokens=4, model_args=model_args, tag="b").items["response"].tolist() == whole
    assert "offloaded to the CPU and the disk" in capfd.readouterr().err
    assert "offloaded to the CPU," in loading.placement_note({"0", "cpu"})
    assert "spread over 2 GPUs" in loading.placement_note({"0", "1"})


def test_a_gpu_that_only_emulates_bfloat16_gets_float16(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    assert loading.best_device() == ("cuda", torch.float16)


@pytest.mark.parametrize(("family", "precision"), [("gemma3", "bfloat16"), ("llava", "float16")])
def test_a_family_that_overflows_float16_does_not_get_it(family, precision, monkeypatch):
    monkeypatch.setattr(loading, "best_device", lambda: ("cpu", torch.float16))
    items = run(tiny_models.save(family), diagnostic="D1", limit=1, max_tokens=1).items
    assert items["made_with"][0] == f"cpu {precision} (transformers {transformers.__version__})"


@pytest.mark.slow
@pytest.mark.parametrize("temperature", [0, 1])
def test_logits_that_overflow_are_a_failure_with_a_way_out(temperature):
    folder = tiny_models.save("llava")
    weights = load_file("model/model.safetensors")
    large = {name: tensor * 1e5 if "down_proj" in name else tensor for name, tensor in weights.items()}
    save_file(large, "model/model.safetensors", {"format": "pt"})
    with pytest.raises(analysis.InputError, match="NaN.*dtype=bfloat16"):
        run(folder, model_args="dtype=float16", temperature=temperature)
    assert analysis.list_runs().empty
    assert run(folder, model_args="dtype=bfloat16", max_tokens=2).items["error"].isna().all()


def test_a_transformers_that_is_too_old_is_refused(monkeypatch):
    folder = tiny_models.save("qwen2_5_vl")
    monkeypatch.setattr(loading.transformers, "__version__", "5.26.1")
    with pytest.raises(analysis.InputError, match="5.26.1 is too old"):
        run(folder)


@pytest.mark.slow
def test_nothing_imports_torch_until_a_local_model_runs():
    script = "import sys, analysis.notebook; analysis.evaluate('fitaqa', data='demo'); "
    script += f"analysis.evaluate('fitaqa', {tiny_models.save('llava')!r}, data='demo', dry_run=True); "
    script += "assert 'torch' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ)
    assert done.returncode == 0, done.stderr


def test_a_missing_extra_names_its_install_command(monkeypatch):
    folder = tiny_models.save("llava")
    monkeypatch.setattr("analysis.core.errors.find_spec", lambda name: None)
    with pytest.raises(analysis.InputError, match=r"pip install '.\[local\]'"):
        run(folder)
    with pytest.raises(analysis.InputError, match=r"pip install '.\[cluster\]'"):
        analysis.evaluate("actionlens", data="demo", scheduler="tcp://127.0.0.1:1")
