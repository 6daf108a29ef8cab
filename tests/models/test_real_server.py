"""The small real model behind `transformers serve`, a real OpenAI-compatible server."""

import json
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

import analysis
from tests.support import SMALL_MODEL
from tests.support.servers import free_port


@pytest.fixture
def model():
    """The small model's folder, with the splitting of each frame into 13 tiles turned off."""
    snapshot, folder = Path(snapshot_download(SMALL_MODEL, ignore_patterns="onnx/*")), Path("model").absolute()
    folder.mkdir()
    for path in snapshot.iterdir():
        if path.name == "preprocessor_config.json":
            untiled = {"do_image_splitting": False, "size": {"longest_edge": 512}}
            (folder / path.name).write_text(json.dumps(json.loads(path.read_text()) | untiled))
        else:
            (folder / path.name).symlink_to(path)
    return folder


@pytest.fixture
def base_url(model):
    port = free_port()
    command = ["transformers", "serve", model, *f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()]
    with Path("server.log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            for _ in range(1500):
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                assert process.poll() is None, Path("server.log").read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


@pytest.mark.slow
def test_a_real_transformers_server(model, base_url):
    settings = {"base_url": base_url, "data": "demo", "diagnostic": "D2", "limit": 2, "frames": 2, "n_boot": 20}
    scored = analysis.evaluate("actionlens", f"openai:{model}", concurrency=1, **settings)
    assert scored.items["status"].tolist() == ["answered"] * 2
    with pytest.raises(analysis.InputError, match="does not serve other"):
        analysis.evaluate("actionlens", "openai:other", **settings)
