import os
import signal
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import analysis
from analysis.core.files import digest
from analysis.models import BACKENDS
from analysis.models.backend import Answer, Backend
from analysis.runs.cluster import worker_environments
from tests.support import ROOT
from tests.support.servers import failure, free_port

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}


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


@pytest.mark.slow
def test_two_workers_share_the_clips_and_a_lost_one_loses_nothing(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setitem(BACKENDS, "baseline", lambda *_: Mortal(workspace))
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        spread = analysis.evaluate("fitaqa", data="demo", scheduler=cluster.scheduler_address)
    loads = Counter(Path("loads").read_text().split())
    assert Path("died").exists() and set(loads.values()) == {1} and spread.items["made_with"].nunique() >= 2
    alone = analysis.evaluate("fitaqa", data="demo", runs_dir="alone")
    assert spread.items["response"].tolist() == alone.items["response"].tolist()
    assert len((spread.run.folder / "replies.jsonl").read_text().splitlines()) == 156


def test_no_scheduler_at_the_address(monkeypatch):
    monkeypatch.setattr("distributed.Client", lambda address, **options: Client(address, **options | {"timeout": 0.2}))
    with pytest.raises(analysis.InputError, match="No Dask scheduler"):
        analysis.evaluate("fitaqa", data="demo", scheduler=f"tcp://127.0.0.1:{free_port()}")


@pytest.mark.slow
def test_replies_that_were_received_before_a_refused_key_are_stored(server):
    turn = count()
    server.script = lambda request: failure(401) if next(turn) == 20 else "A"
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, processes=False, protocol="tcp", **LOOPBACK) as cluster,
        pytest.raises(analysis.InputError, match="HTTP 401"),
    ):
        analysis.evaluate("fitaqa", "openai:m", data="demo", base_url=server.url, scheduler=cluster.scheduler_address)
    assert 20 <= analysis.list_runs()["replies"].item() == len(server.requests) - 1 < 100


def test_each_worker_sees_one_of_the_gpus_that_the_job_may_use(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6,7")
    assert [environment["CUDA_VISIBLE_DEVICES"] for environment in worker_environments(2)] == ["4", "6"]
    with pytest.raises(analysis.InputError, match="Type -p gpus 3"):
        worker_environments(4)


@pytest.mark.slow
def test_a_cluster_whose_workers_are_all_gone_ends_the_run_and_keeps_its_replies(server):
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **LOOPBACK) as cluster:

        def script(request):
            if len(server.requests) == 20:
                cluster.scale(0)
            return "A"

        server.script = script
        parameters = {"base_url": server.url, "scheduler": cluster.scheduler_address, "timeout": 1}
        with pytest.raises(analysis.InputError, match="no worker for 1 s"):
            analysis.evaluate("actionlens", "openai:m", data="demo", **parameters)
    assert 15 < analysis.list_runs()["replies"].item() < 80
