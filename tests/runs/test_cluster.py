import os
import signal
from collections import Counter
from pathlib import Path

import pytest
from distributed import LocalCluster

import analysis
from analysis.files import digest
from analysis.models import baselines
from analysis.models.backend import Answer, Backend
from tests.support import ROOT
from tests.support.servers import free_port


class Mortal(Backend):
    """It notes each load, and its worker dies once in mid-run."""

    identity = {}

    def __init__(self, folder):
        self.folder, self.asked = folder, 0

    def load(self):
        with (self.folder / "loads").open("a") as file:
            print(os.getpid(), file=file)

    def ask(self, questions):
        for question in questions:
            self.asked += 1
            if self.asked == 10 and not (self.folder / "died").exists():
                (self.folder / "died").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            yield Answer(f"{digest(question.prompt)} {len(question.clip.frames)}", made_with=str(os.getpid()))


def test_two_workers_share_the_clips_and_a_lost_one_loses_nothing(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setattr(baselines, "Baseline", lambda *_: Mortal(workspace))
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        spread = analysis.evaluate("fitaqa", data="demo", scheduler=cluster.scheduler_address)
    loads = Counter(Path("loads").read_text().split())
    assert Path("died").exists() and set(loads.values()) == {1} and spread.items["made_with"].nunique() >= 2
    alone = analysis.evaluate("fitaqa", data="demo", runs_dir="alone")
    assert spread.items["response"].tolist() == alone.items["response"].tolist()
    assert len((spread.run.folder / "replies.jsonl").read_text().splitlines()) == 156


def test_no_scheduler_at_the_address():
    with pytest.raises(analysis.InputError, match="No Dask scheduler"):
        analysis.evaluate("fitaqa", data="demo", scheduler=f"tcp://127.0.0.1:{free_port()}")
