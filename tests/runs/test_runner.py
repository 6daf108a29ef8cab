import errno
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import pytest

import analysis
from analysis.models.hosted.backend import Hosted
from analysis.runs import pipeline
from tests.support import Recorder, demo_copy, headline, read_json_lines
from tests.support.servers import completion, failure, prompt_of


def run(model, **parameters):
    return analysis.evaluate("actionlens", model, **{"data": "demo", "limit": 10, "n_boot": 50} | parameters)


def in_a_process(server, **popen):
    call = f"evaluate('actionlens', 'openai:m', data='demo', base_url='{server.url}', concurrency=1)"
    script = f"import analysis; analysis.{call}"
    # -B: under a limit on file sizes, Python could leave a truncated .pyc behind, and break every later import.
    return subprocess.Popen([sys.executable, "-B", "-c", script], stderr=subprocess.PIPE, text=True, **popen)


def stored_ids():
    [path] = Path("runs").rglob("replies.jsonl")
    return [reply["item_id"] for reply in read_json_lines(path)]


def test_a_crash_at_item_7_of_10_keeps_six_and_the_next_run_asks_for_four(monkeypatch):
    monkeypatch.setenv("CRASH_AT", "7")
    with pytest.raises(RuntimeError, match="crash"):
        run(Recorder())
    monkeypatch.delenv("CRASH_AT")
    assert analysis.list_runs()[["items", "replies"]].to_numpy().tolist() == [[10, 6]]
    assert (run(analysis.list_runs()["run"].item()).items["status"] == "missing").sum() == 4
    scored = run(again := Recorder())
    assert len(again.seen) == 4 and set(scored.items["status"]) == {"answered"}


@pytest.mark.slow
def test_kill_9_loses_only_the_question_in_flight(server):
    run("baseline:random", runs_dir="elsewhere")
    server.script = lambda request: "A" if len(server.requests) != 31 else process.send_signal(signal.SIGKILL) or "A"
    process = in_a_process(server)
    process.communicate(timeout=200)
    assert process.returncode == -signal.SIGKILL and len(stored_ids()) == 30
    run("openai:m", base_url=server.url, limit=None)
    assert len(server.requests) == 81 and len(stored_ids()) == len(set(stored_ids())) == 80


@pytest.mark.slow
def test_a_full_disk_gives_a_clear_error_and_the_same_command_goes_on(server):
    run("baseline:random", runs_dir="elsewhere")
    server.script = lambda request: "A. " + "x" * 5000
    process = in_a_process(server, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert "The replies so far are kept" in process.communicate(timeout=200)[1].splitlines()[-1]
    kept, asked = analysis.list_runs()["replies"].item(), len(server.requests)
    run("openai:m", base_url=server.url, limit=None)
    assert 30 < kept == asked - 1 and len(server.requests) - asked == 80 - kept and len(stored_ids()) == 80


@pytest.mark.slow
@pytest.mark.parametrize(("cut", "asked"), [(1, 0), (9, 1)])
def test_a_torn_last_line_is_asked_again_and_a_whole_one_is_not(cut, asked):
    path = run(Recorder("Ａ é")).run.folder / "replies.jsonl"
    path.write_bytes(path.read_bytes()[:-cut])
    run(again := Recorder("Ａ é"), limit=15)
    assert len(again.seen) == 5 + asked and len(stored_ids()) == 15


@pytest.mark.slow
def test_two_processes_on_one_run_ask_each_question_once(server):
    run("baseline:random", runs_dir="elsewhere")
    waiting = threading.Event()
    server.script = lambda request: waiting.wait(120) and "A"
    processes = [in_a_process(server) for _ in range(2)]
    for process in processes:
        lines = process.stderr
        threading.Thread(target=lambda lines=lines: [waiting.set() for line in lines if "Waiting" in line]).start()
    assert [process.wait(200) for process in processes] == [0, 0] and waiting.is_set()
    assert len(server.requests) == len(stored_ids()) == len(set(stored_ids())) == 80


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        {"frames": 2},
        {"fps": 1},
        {"frame_size": 64},
        {"decoder": "decord"},
        {"max_tokens": 9},
        {"prompt": "own.txt"},
        {"tag": "b"},
    ],
)
def test_a_changed_setting_reuses_no_reply(change):
    Path("own.txt").write_text("Look closely. {prompt}")
    first, second = run(Recorder()), run(again := Recorder(), **change)
    assert len(again.seen) == 10 and first.run.name != second.run.name


@pytest.mark.slow
def test_another_model_or_data_revision_reuses_no_reply_and_other_parameters_reuse_all():
    folder = demo_copy("actionlens")
    run(Recorder(), data=folder, limit=None)
    run(model := Recorder(), data=folder, seed=5, n_boot=99, missing="skip", concurrency=2, diagnostic="D1")
    assert not model.seen
    model.name = "other"
    run(model, data=folder)
    path = folder / "dataset/5_gaze_detection.json"
    path.write_text(path.read_text().replace("whom", "who"))
    run(model, data=folder)
    assert len(model.seen) == 20


@pytest.mark.slow
def test_a_missing_clip_is_an_error_and_never_a_question_without_video():
    folder = demo_copy("actionlens")
    video = folder / analysis.load("actionlens", data=folder, limit=10).items["video"][3]
    video.rename("aside")
    scored = run(model := Recorder(), data=folder)
    assert scored.items["status"][3] == "error" and [len(frames) for frames, _ in model.seen] == [3] * 9
    right = scored.items["score"].sum()
    assert headline(scored, "accuracy") == pytest.approx(100 * right / 10)
    assert headline(run(model, data=folder, missing="skip"), "accuracy") == pytest.approx(100 * right / 9)
    Path("aside").rename(video)
    assert set(run(model, data=folder).items["status"]) == {"answered"} and len(model.seen) == 10


@pytest.mark.slow
@pytest.mark.parametrize(("failing", "ends_well"), [({7}, True), ({7, 90}, False)])
def test_more_than_one_failure_in_a_hundred_ends_with_an_error_and_the_next_run_asks_only_those(
    server, failing, ends_well
):
    server.script = lambda request: failure(400, "no thanks") if len(server.requests) in failing else "A"
    ask = partial(analysis.evaluate, "fitaqa", "openai:m", data="demo", frames=0, base_url=server.url, concurrency=1)
    with nullcontext() if ends_well else pytest.raises(analysis.InputError, match="failed on 2 of 156 .*again"):
        assert (ask().items["status"] == "error").sum() == 1
    assert set(ask().items["response"]) == {"A"} and len(server.requests) == 156 + len(failing)


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply", [failure(400), failure(429), failure(500), completion("", "content_filter"), (200, b"<html>", {})]
)
def test_ten_failures_in_a_row_stop_a_run_whatever_their_kind(server, reply):
    server.script = lambda request: "A" if len(server.requests) <= 44 else reply
    with pytest.raises(analysis.InputError, match="10 requests failed in a row"):
        run("openai:m", base_url=server.url, concurrency=1, retries=0, limit=None, frames=0, missing="skip")
    assert (len(server.requests), analysis.list_runs()["replies"].item()) == (54, 44)


def test_questions_that_always_fail_do_not_keep_the_others_from_being_asked(server):
    items = analysis.load("actionlens", data="demo").items
    refused = set(items["question"][items["diagnostic"] == "D1"])
    server.script = lambda request: failure(400) if any(text in prompt_of(request) for text in refused) else "A"
    ask = partial(run, "openai:m", base_url=server.url, concurrency=1, limit=None, frames=0, missing="skip")
    with pytest.raises(analysis.InputError):
        ask()
    for _ in range(2):
        assert (ask().items["status"] == "answered").tolist() == (~items["question"].isin(refused)).tolist()


def test_timeout_bounds_a_reply_that_trickles_in():
    def trickle(listener):
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
            for _ in range(600):
                connection.sendall(b" ")
                time.sleep(0.05)

    Path("one.csv").write_text("id,question,a,b,answer\n1,Which?,this,that,A\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=[listener], daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        with pytest.raises(analysis.InputError, match="no reply in 0.5 s"):
            analysis.evaluate("one.csv", "openai:m", base_url=url, frames=0, timeout=0.5, retries=0)


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize("role", ["model", "reader"])
def test_an_interrupt_waits_for_no_reply_and_retries_nothing(server, concurrency, role):
    over, main = threading.Event(), threading.main_thread().ident

    def script(request):
        if len(server.requests) == concurrency:
            signal.pthread_kill(main, signal.SIGINT)
        return failure(429, Retry_After=100) if len(server.requests) % 2 else over.wait(100) and "A"

    server.script = script
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    of_role = {"reader": "openai:m", "reader_base_url": server.url} if role == "reader" else {"base_url": server.url}
    with pytest.raises(KeyboardInterrupt):
        run(Recorder("Hm.") if role == "reader" else "openai:m", concurrency=concurrency, frames=0, **of_role)
    signal.signal(signal.SIGINT, usual)
    assert len(server.requests) == concurrency and server.flying >= (concurrency > 1)
    over.set()


def test_a_run_says_how_many_replies_it_reuses_and_from_when(capfd):
    first = run(Recorder())
    capfd.readouterr()
    run(Recorder(), limit=15)
    assert f"reusing 10 stored replies, from {first.run.about['asked'][0]}; 5 to ask" in capfd.readouterr().err


def test_a_store_that_cannot_be_written_gives_a_clear_error(monkeypatch):
    Path("replies.csv").write_text(
        analysis.load("actionlens", data="demo").items.assign(response="A")[["item_id", "response"]].to_csv(index=False)
    )

    mkdir = Path.mkdir

    def read_only(path, *arguments, **options):
        if "runs" in path.parts:
            raise OSError(errno.EROFS, "Read-only file system", str(path))
        mkdir(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", read_only)
    for parameters in ({"model": "baseline:A"}, {"model": "mine", "predictions": "replies.csv"}):
        with pytest.raises(analysis.InputError, match="Read-only file system.*-p runs_dir"):
            run(**parameters)


@pytest.mark.slow
def test_clips_that_wait_for_the_model_are_bounded_by_their_bytes(server, monkeypatch):
    alive, most, prepare = weakref.WeakSet(), [], Hosted.prepare

    def watched(self, clip):
        alive.add(prepared := prepare(self, clip))
        most.append(len(alive))
        return prepared

    monkeypatch.setattr(Hosted, "prepare", watched)
    monkeypatch.setattr(Hosted, "bytes_of", lambda self, clip: 200 * 2**20)
    server.script = lambda request: time.sleep(0.05) or "A"
    assert set(run("openai:m", base_url=server.url, limit=30, concurrency=16).items["status"]) == {"answered"}
    assert max(most) <= 8 and server.most_flying <= 2


def test_a_switch_that_is_mistyped_names_its_two_values():
    with pytest.raises(analysis.InputError, match="dry_run cannot be 'ture'. Type -p dry_run true or -p dry_run false"):
        run("baseline:A", dry_run="ture")


def test_no_videos_stop_the_run_and_frames_0_needs_none():
    Path("empty").mkdir()
    with pytest.raises(analysis.InputError, match="-p video_root FOLDER, or -p frames 0"):
        run(Recorder(), video_root="empty")
    assert analysis.list_runs().empty
    run(model := Recorder(), video_root="empty", frames=0)
    assert [frames for frames, _ in model.seen] == [[]] * 10


def test_each_clip_is_decoded_once_and_ahead_of_the_model(monkeypatch):
    decoded, second, read = [], threading.Event(), pipeline.read_clip

    def reading(path, *more):
        decoded.append(path)
        return second.set() or read(path, *more) if len(decoded) == 2 else read(path, *more)

    monkeypatch.setattr(pipeline, "read_clip", reading)
    scored = analysis.evaluate("fitaqa", Recorder(lambda prompt: "A" if second.wait(30) else ""), data="demo", limit=20)
    assert len(decoded) == scored.items["video"].nunique() < len(scored.items) and "empty" not in set(
        scored.items["status"]
    )


def test_the_frames_that_a_short_clip_has_are_recorded():
    scored = run(model := Recorder(), frames=32, diagnostic="D2", limit=1)
    assert len(model.seen[0][0]) == 12 and scored.items["times"].item() == pytest.approx(
        [n / 6 for n in range(12)], abs=1e-4
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_refusals_are_never_guessed(seed):
    items = analysis.evaluate("fitaqa", Recorder("I cannot help with that."), data="demo", frames=0, seed=seed).items
    assert set(items["status"]) == {"unparsed"} and items["score"].sum() == 0


def test_rotation_exposes_a_constant_answer_and_spares_one_that_knows():
    constant = run("baseline:A", rotate=True, diagnostic="D1", limit=None)
    assert (headline(constant, "rotation_accuracy"), headline(constant, "circular_accuracy")) == (25, 0)
    [item] = analysis.load("exact", data="demo", limit=1, seed=0).items.head(1).to_dict("records")
    truth = item["options"][int(item["gold"]) - 1]
    knowing = Recorder(lambda prompt: next((line[7] for line in prompt.splitlines() if line.endswith(truth)), ""))
    scored = analysis.evaluate("exact", knowing, data="demo", limit=1, rotate=True).where(item_id=item["item_id"])
    assert headline(scored, "circular_accuracy") == 100 and sorted(scored.items["rotated_answers"].item()) == list(
        "12345"
    )


def test_baselines():
    longest = run("baseline:longest", limit=None).items
    for options, answer in longest[["options", "answer"]].to_numpy():
        assert not any(len(option) > len(options["ABCD".index(answer)]) for option in options)
    assert set(analysis.evaluate("exact", "baseline:B", data="demo").items["answer"]) == {"2"}
    whole, part = (
        run("baseline:random", limit=n, runs_dir=f"r{n}").items.set_index("item_id")["answer"] for n in (None, 10)
    )
    assert part.to_dict() == whole[part.index].to_dict() and whole.nunique() == 4


def test_the_users_own_model_and_prompt():
    Path("own_model.py").write_text(
        "class Own:\n    name = 'own'\n    def generate(self, frames, prompt):\n        return prompt\n"
    )
    Path("own.txt").write_text(
        '{n_frames} frames. {question}\n{options}\nReply as {"answer": "X"}\n', encoding="utf-8-sig"
    )
    [item] = run("python:own_model:Own", prompt="own.txt", diagnostic="D2", limit=1).items.to_dict("records")
    options = "\n".join(f"{label}. {text}" for label, text in zip("ABCD", item["options"], strict=True))
    assert item["response"] == f'3 frames. {item["question"]}\n{options}\nReply as {{"answer": "X"}}'
    for template, message in (("{gold} {prompt}", "unknown field {gold}"), ("Hello", "would not ask the question")):
        Path("own.txt").write_text(template)
        with pytest.raises(analysis.InputError, match=message):
            run(Recorder(), prompt="own.txt")
