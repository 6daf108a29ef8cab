import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import analysis
from tests.support import SHARED
from tests.support.servers import ChatServer

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skip, before any work, unless these programs are installed")


def pytest_collection_modifyitems(items):
    """The slow folders come first, so that neither worker is left with a long test while the other has finished."""
    slow = ["notebooks", "report", "models"]
    items.sort(key=lambda item: slow.index(item.path.parent.name) if item.path.parent.name in slow else len(slow))


def pytest_runtest_setup(item):
    programs = [program for marker in item.iter_markers("needs") for program in marker.args]
    if absent := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"not installed: {', '.join(absent)}")


@pytest.fixture(autouse=True)
def workspace(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in an empty workspace. All share one generated demo, which none may change."""
    base = tmp_path_factory.getbasetemp()
    demo = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    demo.mkdir(exist_ok=True)
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "demo").symlink_to(demo)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in [name for name in os.environ if name.endswith("_API_KEY") or name == "OPENAI_BASE_URL"]:
        monkeypatch.delenv(name)
    return tmp_path


@pytest.fixture
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the outside data in ../shared/data is absent")
    return SHARED / "data"


@pytest.fixture
def real_runs(shared):
    names = {"gemini": "gemini-3-flash-preview", "gpt": "gpt-5.2", "qwen": "Qwen__Qwen3.5-27B"}
    logs = shared / "actionlens-logs"
    return {name: analysis.evaluate("actionlens", name, predictions=logs / folder) for name, folder in names.items()}


@pytest.fixture
def server(monkeypatch):
    # It speaks plain HTTP. Each new client would still read this bundle of certificates, in a fifth of a second.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with ChatServer() as running:
        yield running
