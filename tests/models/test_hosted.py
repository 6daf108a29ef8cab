import base64
import io
import math
import time
from itertools import count
from pathlib import Path

import pytest
from PIL import Image

import analysis
from analysis import diagnostics
from analysis.core.files import digest
from tests.support import read_json_lines
from tests.support.servers import completion, failure, free_port, prompt_of

KEY = "sk-test-0123456789abcdef"


def run(server, limit=5, **parameters):
    defaults = {"data": "demo", "base_url": server.url, "limit": limit, "n_boot": 50}
    return analysis.evaluate("actionlens", "openai:m", **defaults | parameters)


def test_a_request_holds_the_frames_and_the_prompt(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    scored = run(server, frames=4, frame_size=128, base_url=None)
    *images, text = server.requests[0]["messages"][0]["content"]
    sizes = [
        Image.open(io.BytesIO(base64.b64decode(part["image_url"]["url"].partition(",")[2]))).size for part in images
    ]
    assert sizes == [(128, 96)] * 4 and text["text"].endswith("Answer with the option letter only.")
    assert (server.requests[0]["temperature"], server.requests[0]["max_tokens"], server.keys) == (
        0,
        16,
        {f"Bearer {KEY}"},
    )
    assert scored.items["usage"][0] == {"input": 10, "output": 2, "reasoning": 0}
    assert scored.items["probabilities"].isna().all() and diagnostics.calibration(scored).empty


@pytest.mark.slow
def test_concurrency_is_bounded_and_changes_no_stored_row(server):
    server.script = lambda request: time.sleep(0.15 * (limit > 1)) or "ABC"[int(digest(request), 16) % 3]
    rows = {}
    for limit in (1, 16):
        folder = run(server, 60, concurrency=limit, runs_dir=f"runs{limit}").run.folder
        rows[limit] = sorted((folder / "replies.jsonl").read_text().splitlines())
        assert min(limit, 4) <= server.most_flying <= limit
    assert rows[1] == rows[16] and len(rows[1]) == 60


@pytest.mark.slow
def test_retry_after_is_honoured(server):
    moments = []
    server.script = lambda request: (
        moments.append(time.monotonic()) or ("A" if moments[1:] else failure(429, Retry_After=2))
    )
    assert set(run(server, concurrency=1).items["status"]) == {"answered"}
    assert moments[1] - moments[0] >= 2 and len(moments) == 6


@pytest.mark.slow
def test_odd_replies_and_a_second_run_that_asks_only_for_the_failed(server):
    turn = count()
    script = [
        lambda: completion(None),
        lambda: completion(None, message={"refusal": "I can't help with that."}),
        lambda: completion("The answer is B because", "length"),
        lambda: time.sleep(2) or "A",
        lambda: failure(500),
    ]
    server.script = lambda request: script[next(turn)]()
    items = run(server, concurrency=1, timeout=1, retries=0, missing="skip").items
    assert items["status"].tolist() == ["empty", "unparsed", "answered", "error", "error"]
    assert items["cut_off"].eq(True).tolist() == [False, False, True, False, False] and "Timeout" in items["error"][3]
    server.script = lambda request: "A"
    assert run(server).items["status"].tolist()[3:] == ["answered"] * 2 and len(server.requests) == 7


def reasoning_model(request):
    if "max_tokens" in request:
        return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    for name in {"temperature", "logprobs"} & request.keys():
        return failure(400, f"Unsupported value: '{name}'")
    return (
        completion("C", reasoning=900)
        if request["max_completion_tokens"] > 900
        else completion(None, "length", reasoning=16)
    )


def test_a_reasoning_model_gets_its_own_parameters_and_room_to_think(server):
    server.script = reasoning_model
    items = run(server, concurrency=1).items
    assert set(items["answer"]) == {"C"} and set(items["made_with"]) == {"the server's own temperature"}
    assert len(server.requests) == 5 + 3 + 2  # What it refuses, and the room that it needs, are learnt once.
    with pytest.raises(analysis.InputError, match="raise -p max_tokens"):
        run(server, max_tokens=20)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(401, f"Incorrect API key provided: {KEY}"), "refused the key"),
        (failure(400, "API key not valid."), "refused the key"),
        (failure(404, f"The model `m` does not exist for {KEY}"), "does not serve m"),
        (failure(429, "insufficient_quota", X_Should_Retry="false"), "quota"),
    ],
)
def test_a_wrong_key_or_model_stops_at_once(server, monkeypatch, reply, message):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script = lambda request: reply
    with pytest.raises(analysis.InputError, match=message) as raised:
        run(server, 80, concurrency=2, api_key_env="OPENAI_API_KEY")
    assert len(server.requests) <= 2 and KEY not in str(raised.value) and analysis.list_runs().empty


def test_a_server_that_fails_every_request_is_given_up(server):
    server.script = lambda request: failure(400, "the stars are wrong")
    with pytest.raises(analysis.InputError, match="the stars are wrong"):
        run(server, 80, concurrency=1)
    assert len(server.requests) == 10
    with pytest.raises(analysis.InputError, match="the stars are wrong"):
        run(server, 80, concurrency=1)
    assert analysis.list_runs().empty


def test_a_key_quoted_in_an_error_is_not_stored(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "plain-secret")
    server.script = lambda request: failure(500, "bad plain-secret") if "faces" in prompt_of(request) else "A"
    assert (
        "[key]" in run(server, retries=0, api_key_env="OPENAI_API_KEY", missing="skip").items["error"].dropna().item()
    )
    assert not any(b"plain-secret" in path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())


def test_an_unreachable_or_malformed_address(server):
    with pytest.raises(analysis.InputError, match="Cannot reach"):
        run(server, base_url=f"http://127.0.0.1:{free_port()}/v1", retries=0)
    with pytest.raises(analysis.InputError, match="no key in it") as raised:
        run(server, base_url=f"{server.url}?key=secret")
    assert "secret" not in str(raised.value)


def test_option_probabilities_and_calibration(server):
    top = [{"token": token, "logprob": math.log(p)} for token, p in (("A", 0.5), (" A", 0.1), ("B", 0.2), ("The", 0.2))]
    steps = [{"token": "**", "logprob": 0, "top_logprobs": []}, {"token": "A", "logprob": 0, "top_logprobs": top}]
    steps.append(steps[0])
    server.script = lambda request: completion("**A**", logprobs={"content": steps})
    scored = run(server, 40)
    stored = read_json_lines(scored.run.folder / "replies.jsonl")[0]["probabilities"]
    assert (stored["A"], stored["B"], stored["C"]) == (0.75, 0.25, 0)
    [row] = diagnostics.calibration(scored).to_dict("records")
    assert [row["confidence"], row["estimate"]] == pytest.approx([75, 100 * (scored.items["gold"] == "A").mean()])
