"""Researchers' own checkpoints, and which of them a stored run belongs to."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import peft
import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

import analysis
from tests.support import demo_copy, tiny_models
from tests.support.servers import HubServer

PROCESSOR_FILES = ("processor_config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def run(model, **parameters):
    return analysis.evaluate("actionlens", model, data="demo", limit=5, max_tokens=6, n_boot=20, **parameters)


def replies(model, **parameters):
    return run(model, **parameters).items["response"].tolist()


def rewrite(path, change):
    save_file(change(load_file(path)), path, metadata={"format": "pt"})


@pytest.fixture
def lora():
    """An adapter, and beside it the same weights merged by peft."""
    base = hf.AutoModelForImageTextToText.from_pretrained(tiny_models.save("qwen2_5_vl", "base"))
    config = peft.LoraConfig(target_modules=["q_proj", "v_proj"], lora_alpha=32, init_lora_weights=False)
    tuned = peft.get_peft_model(base, config)
    tuned.save_pretrained("lora")
    shutil.copytree("base", "merged")
    tuned.merge_and_unload().save_pretrained("merged")


@pytest.mark.slow
def test_a_lora_folder_answers_as_its_merged_weights_do(lora):
    assert replies("lora") == replies("merged") != replies("base")
    assert hf.logging.is_progress_bar_enabled()  # Loading leaves the user's switch as it was.
    name = run("lora").run.name
    tiny_models.save("qwen2_5_vl", "base", seed=1)
    assert run("lora").run.name != name
    Path("base").rename("moved")
    with pytest.raises(analysis.InputError, match="-p model_args base=NAME"):
        run("lora")
    assert None not in replies("lora", model_args="base=moved")


def test_an_adapter_whose_weights_do_not_fit_is_refused(lora):
    rewrite("lora/adapter_model.safetensors", lambda held: {k.replace("layers", "blocks"): v for k, v in held.items()})
    with pytest.raises(analysis.InputError, match="8 weights are missing"):
        run("lora")


@pytest.mark.slow
def test_a_folder_with_no_processor_files():
    whole = replies(tiny_models.save("qwen3_vl", "base"))
    for folder in ("bare", "base/checkpoint-500"):
        shutil.copytree("base", folder, ignore=shutil.ignore_patterns(*PROCESSOR_FILES))
    assert replies("base/checkpoint-500") == whole
    with pytest.raises(analysis.InputError, match="-p model_args processor=NAME"):
        run("bare")
    assert replies("bare", model_args="processor=base") == whole
    config = Path("bare/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"_name_or_path": "base"}))
    assert replies("bare") == whole


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda held: {f"module.x.{name}": value for name, value in held.items()}, "are missing"),
        (
            lambda held: {name: value for name, value in held.items() if "projector" not in name},
            "4 weights are missing",
        ),
        (lambda held: {name: value[:8] if "lm_head" in name else value for name, value in held.items()}, "shape"),
    ],
)
def test_missing_or_mismatched_weights_are_refused(change, message):
    folder = tiny_models.save("llava")
    rewrite("model/model.safetensors", change)
    with pytest.raises(analysis.InputError, match=message):
        run(folder)
    assert analysis.list_runs().empty


@pytest.mark.slow
def test_model_args():
    folder = tiny_models.save("llava")
    plain, half = run(folder), run(folder, model_args="dtype=bfloat16,attn_implementation=eager")
    assert [scored.items["made_with"][0].split()[1] for scored in (plain, half)] == ["float32", "bfloat16"]
    assert run(folder, model_args='{"trust_remote_code": true}').run.name == plain.run.name
    for model_args, message in (
        ("colour=red", "Correct colour"),
        ("revision=v2", "is a folder"),
        ("token=x", "HF_TOKEN"),
    ):
        with pytest.raises(analysis.InputError, match=message):
            run(folder, model_args=model_args)
    config = Path("model/config.json")
    own_code = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    config.write_text(json.dumps(json.loads(config.read_text()) | own_code))
    with pytest.raises(analysis.InputError, match="-p model_args trust_remote_code=true"):
        run(folder)


@pytest.mark.slow
def test_a_few_bytes_retrained_in_place_make_another_run():
    folder = tiny_models.save("smolvlm")
    weights = Path("model/model.safetensors")
    original, first = weights.read_bytes(), run(folder)
    assert len(original) // 64 > 2**16 + 100  # So the run's name, which samples the file, cannot see this place.
    place = 2**16 + 64
    weights.write_bytes(original[:place] + torch.ones(4).numpy().tobytes() + original[place + 16 :])
    second = run(folder)
    assert second.run.settings == first.run.settings and second.run.name != first.run.name
    assert run(folder).run.name == second.run.name
    weights.write_bytes(original)
    assert run(folder).run.name == first.run.name


def on_hub(hub, script):
    """What a script prints in a process whose Hub is `hub`. `commit(folder)` waits for the test to commit it."""
    env = os.environ | {"HF_ENDPOINT": hub.address, "HF_HOME": str(Path("hf").absolute())}
    start = "import analysis\ndef commit(): print('commit', flush=True); input()\n"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", start + script], env=env, **pipes) as process:
        for line in process.stdout:
            yield line.strip()
            if line.strip() == "commit":
                print(file=process.stdin, flush=True)
    assert process.returncode == 0


def names_over_commits(folder, call, pin, changes):
    """The run's name at first, after each change is committed, and pinned to the first commit."""
    script = (
        f"def name(**more): print({call}.run.name)\nname()\n" + "commit(); name()\n" * len(changes) + f"name({pin})"
    )
    names, changes = [], iter(changes)
    with HubServer(folder) as hub:
        for line in on_hub(hub, script):
            if line == "commit":
                next(changes)()
                hub.commit(folder)
            else:
                names.append(line)
    return names


@pytest.mark.slow
def test_only_a_commit_that_changes_the_weights_starts_a_new_run():
    folder = tiny_models.save("llava")
    call = "analysis.evaluate('actionlens', 'a/b', data='demo', limit=5, max_tokens=2, **more)"
    changes = [lambda: Path("model/README.md").write_text("A card"), lambda: tiny_models.save("llava", seed=1)]
    first, new_card, new_weights, pinned = names_over_commits(
        folder, call, f"model_args='revision={HubServer.COMMIT}'", changes
    )
    assert first == new_card == pinned != new_weights


@pytest.mark.slow
def test_only_a_commit_that_changes_the_annotations_starts_a_new_run(server):
    folder = demo_copy("actionlens")
    path = folder / "dataset/5_gaze_detection.json"
    call = f"analysis.evaluate('actionlens', 'openai:m', base_url='{server.url}', limit=5, **more)"
    changes = [
        lambda: (folder / "README.md").write_text("A card"),
        lambda: path.write_text(path.read_text().replace("whom", "who")),
    ]
    first, new_card, corrected, pinned = names_over_commits(
        folder, call, f"data_revision='{HubServer.COMMIT}'", changes
    )
    assert first == new_card == pinned != corrected and len(server.requests) == 10
