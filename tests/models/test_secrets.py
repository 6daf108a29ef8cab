"""Keys go only to their own servers, and what is shared holds no secret and no author's folder."""

import json
import shutil
from pathlib import Path

import httpx
import pandas as pd
import pytest

import analysis
from tests.support import Recorder, demo_copy
from tests.support.servers import ChatServer, changed, completion, failure

SECRET = "hunter2-0123456789"
VARIABLES = ("OPENAI", "GEMINI", "ANTHROPIC", "OPENROUTER", "MISTRAL", "AZURE_OPENAI", "MY")


def run(model="openai:m", **parameters):
    return analysis.evaluate(
        "actionlens", model, **{"data": "demo", "limit": 5, "n_boot": 20, "retries": 0} | parameters
    )


def shared_files(scored):
    """All that a user would pass on: the store and a report."""
    analysis.open_report(scored, "report").finish()
    return b"".join(path.read_bytes() for top in ("runs", "report") for path in Path(top).rglob("*") if path.is_file())


@pytest.fixture
def sent(monkeypatch):
    """The headers of each request, which reaches no network."""
    headers = []

    async def send(client, request, **options):
        headers.append(request.headers)
        return httpx.Response(200, json=completion("A")[1], request=request)

    monkeypatch.setattr(httpx.AsyncClient, "send", send)
    for name in VARIABLES:
        monkeypatch.setenv(f"{name}_API_KEY", f"key-of-{name}")
    monkeypatch.setenv("OPENAI_ORG_ID", "key-of-OPENAI")
    return headers


@pytest.mark.slow
@pytest.mark.parametrize(
    ("base_url", "in_environment", "owner"),
    [
        (None, None, "OPENAI"),
        ("https://eu.api.openai.com/v1", "http://127.0.0.1:1/v1", "OPENAI"),
        ("https://generativelanguage.googleapis.com/v1beta/openai", None, "GEMINI"),
        ("https://api.anthropic.com/v1", None, "ANTHROPIC"),
        ("https://openrouter.ai/api/v1", None, "OPENROUTER"),
        ("https://API.mistral.ai/v1", None, "MISTRAL"),
        ("https://lab.openai.azure.com/openai/deployments/d?api-version=2024-10-21", None, "AZURE_OPENAI"),
        (None, "http://127.0.0.1:1/v1", "OPENAI"),
        ("http://127.0.0.1:1/other/v1", "http://127.0.0.1:1/v1", "OPENAI"),
        ("http://127.0.0.1:2/v1", "http://127.0.0.1:1/v1", None),
        ("http://127.0.0.1:1/v1?api-version=2024-10-21", None, None),
        ("https://api.openai.com.example/v1", None, None),
        ("https://notopenrouter.ai.example/api.openai.com/v1", None, None),
    ],
)
def test_each_key_goes_only_to_its_own_host(sent, monkeypatch, base_url, in_environment, owner):
    if in_environment:
        monkeypatch.setenv("OPENAI_BASE_URL", in_environment)
    run(base_url=base_url, frames=0)
    keys = {value.rpartition(" ")[2] for headers in sent for value in headers.values() if "key-of" in value}
    assert len(sent) == 5 and keys == ({f"key-of-{owner}"} if owner else set())


def test_a_model_and_its_reader_each_get_their_own_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    monkeypatch.setenv("MY_KEY", "my-own-key")
    server.script = lambda request: "Hm."
    with ChatServer(lambda request: "no answer") as reader:
        read = {"reader": "openai:r", "reader_base_url": reader.url}
        first = run(base_url=server.url, api_key_env="MY_KEY", **read)
        assert (server.keys, reader.keys) == ({"Bearer my-own-key"}, {None})
        monkeypatch.setenv("READER_API_KEY", "readers-key")
        assert run(base_url=server.url, limit=10, **read).run.name == first.run.name
        assert reader.keys == {None, "Bearer readers-key"}


def test_a_missing_or_refused_key_names_its_variable(server, monkeypatch):
    server.script = lambda request: failure(401)
    monkeypatch.setenv("MY_KEY", SECRET)
    for parameters, words in (
        ({}, "-p api_key_env NAME"),
        ({"api_key_env": "MY_KEY"}, "Set MY_KEY"),
        ({"api_key_env": "NO_SUCH_KEY"}, "NO_SUCH_KEY"),
        ({"api_key_env": SECRET}, "not the key"),
    ):
        with pytest.raises(analysis.InputError, match=words) as raised:
            run(base_url=server.url, **parameters)
        assert SECRET not in str(raised.value)


def test_a_known_provider_is_not_asked_without_its_key(sent, monkeypatch):
    monkeypatch.delenv("MISTRAL_API_KEY")
    with pytest.raises(analysis.InputError, match="Set MISTRAL_API_KEY"):
        run(base_url="https://api.mistral.ai/v1")
    assert not sent


@pytest.mark.parametrize("form", ["http://:{}@127.0.0.1:1/v1", "http://{}@127.0.0.1:1", "http://127.0.0.1:1/v1#{}"])
def test_an_address_with_a_key_in_it_is_refused_and_not_quoted(form):
    with pytest.raises(analysis.InputError, match="no key in it") as raised:
        run(base_url=form.format(SECRET))
    assert SECRET not in str(raised.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    "gen_args",
    [
        {"extra_headers": {"Authorization": f"Bearer {SECRET}"}},
        {"aws_secret_access_key": SECRET},
        {"extra_body": {"anything": [{"at": SECRET}]}},
    ],
)
def test_only_harmless_settings_are_written_and_the_others_still_tell_runs_apart(server, gen_args):
    server.script = lambda request: failure(500, f"Cannot take {request}"[-300:]) if len(server.requests) == 1 else "A"
    given = {"base_url": f"{server.address}/{SECRET}/v1", "gen_args": gen_args | {"top_p": 0.9, "stop": ["END"]}}
    scored = run(**given, missing="skip", frames=0)
    assert server.requests[0].items() >= gen_args.items() and SECRET.encode() not in shared_files(scored)
    assert scored.run.settings["gen_args"].items() >= {"top_p": 0.9, "stop": ["END"]}.items()
    assert run(**given, frames=0).run.name == scored.run.name and len(server.requests) == 6
    other = json.loads(json.dumps(given).replace(SECRET, "another"))
    assert len({scored.run.name, *(run(**given | {name: other[name]}, frames=0).run.name for name in given)}) == 3


def test_a_run_that_was_stored_with_its_secrets_resumes_and_loses_them(server, workspace):
    model, given = f"openai:{workspace}/weights", {"base_url": server.url, "gen_args": {"aws_key": SECRET}}
    folder = run(model, **given).run.folder
    about = json.loads((folder / "run.json").read_text())
    about["model"], about["settings"]["gen_args"] = model, given["gen_args"]
    about["data"]["video_root"] = str(workspace / about["data"]["video_root"])
    (folder / "run.json").write_text(json.dumps(about))
    folder = folder.rename(
        folder.with_name(model.replace("/", "__").replace(":", "_")[:100][-60:].lstrip("._") + "-0123abcd")
    )
    analysis.open_report(run(folder.name, data=None), "opened").finish()
    assert SECRET not in Path("opened/provenance.json").read_text()
    assert run(model, **given).run.folder == folder and len(server.requests) == 5
    assert SECRET not in (stored := (folder / "run.json").read_text()) and str(workspace) not in stored


@pytest.mark.slow
@pytest.mark.parametrize("is_inside", [True, False])
def test_no_absolute_path_is_shared_and_a_moved_workspace_finds_its_videos(server, workspace, monkeypatch, is_inside):
    home = workspace / "ann"
    (home / "project").mkdir(parents=True)
    data = demo_copy("actionlens").rename(home / "project/release" if is_inside else home / "release")
    monkeypatch.chdir(home / "project")
    Path("notebooks").mkdir()
    Path("notebooks/compare.ipynb").touch()
    server.script = lambda request: changed(completion("A"), model=f"{request['model']}@main")
    model = f"openai:{home}/sft/checkpoint-500"
    scored = run(model, base_url=server.url, data=data)
    assert (
        b"/ann" not in shared_files(scored) and "_ann" not in scored.run.name and "sft/checkpoint-500" in scored.model
    )
    assert len(analysis.compare("actionlens", [model], n_boot=20).metrics)

    monkeypatch.chdir(shutil.move(home / "project", workspace / "moved"))
    assert set(run(scored.run.name, data=None).data.videos()["state"]) == {"found"}


def test_new_weights_behind_a_served_name_get_no_old_reply(server):
    weights = Path("checkpoints/last/model.safetensors")
    weights.parent.mkdir(parents=True)
    server.script = lambda request: weights.read_text()
    answers = []
    for letter in "ABBA":
        weights.write_text(letter)
        answers += set(run("openai:checkpoints/last", base_url=server.url).items["answer"])
    assert answers == list("ABBA") and len(server.requests) == 10


class FromFile(Recorder):
    def __init__(self, weights):
        super().__init__()
        self.weights, self.log = weights, "calls.txt"

    def generate(self, frames, prompt):
        with Path(self.log).open("a") as log:
            log.write("asked\n")
        path = Path(self.weights)
        return (path / "weights.pt" if path.is_dir() else path).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("named", ["last/weights.pt", Path("last/weights.pt"), "last"])
def test_a_users_model_is_asked_again_when_a_file_that_it_names_changes_but_not_for_its_own_log(named):
    Path("last").mkdir()
    answers = []
    for letter, limit in (("A", 5), ("A", 10), ("A", 10), ("B", 5)):
        Path("last/weights.pt").write_text(letter)
        answers += set(run(FromFile(named), limit=limit).items["answer"])
    assert answers == list("AAAB") and Path("calls.txt").read_text().count("asked") == 15


def test_a_tables_absolute_video_paths_are_not_stored(tmp_path_factory):
    outside = tmp_path_factory.mktemp("private")
    rows = [
        {"question": f"Q{n}?", "A": "x", "B": "y", "answer": "A", "video": f"{outside}/{n % 2}/a.mp4"} for n in range(4)
    ]
    pd.DataFrame(rows).to_csv("q.csv", index=False)
    scored = analysis.evaluate("q.csv", "baseline:longest", n_boot=20)
    assert list(scored.items["cluster"]) == ["0/a.mp4", "1/a.mp4"] * 2
    assert str(outside) not in (scored.run.folder / "items.jsonl").read_text()
