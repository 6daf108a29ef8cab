"""What several tests and the benchmarks share: generated releases, indexed clips, and loopback servers."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from analysis.benchmarks import demos

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
SMALL_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


def read_json_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").split("\n") if line]


def demo_copy(benchmark):
    """A copy of a demo release that a test may change."""
    return Path(shutil.copytree(demos.folder(benchmark), f"own-{benchmark}"))


def papermill(notebook, *, env=None, **parameters):
    """Run a notebook as a user does, from the command line."""
    command = [sys.executable, "-m", "papermill", ROOT / "notebooks" / f"{notebook}.ipynb", "out.ipynb"]
    command += [word for name, value in parameters.items() for word in ("-p", name, str(value))]
    return subprocess.run([*command, "--no-progress-bar"], capture_output=True, text=True, env=env, timeout=900)


def headline(scored, metric, task=None):
    return scored.breakdown(task=task, metric=metric)["estimate"].item()


class Recorder:
    """A model of the user's own that keeps what it is shown."""

    name = "recorder"

    def __init__(self, reply="A"):
        self.reply, self.seen = reply, []

    def generate(self, frames, prompt):
        if len(self.seen) + 1 == int(os.environ.get("CRASH_AT", 0)):
            raise RuntimeError("crash")
        self.seen.append((frames, prompt))
        return self.reply(prompt) if callable(self.reply) else self.reply
