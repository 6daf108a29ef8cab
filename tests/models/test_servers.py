"""What each server's ways lead to."""

import base64
import io
import json
import threading
import time
from functools import partial
from pathlib import Path

import av
import pytest

import analysis
from analysis.core.files import digest
from tests.support import ROOT, providers, read_json_lines
from tests.support.servers import ChatServer, changed, completion, failure, limit_of, logprobs, media_of, prompt_of


def run(server, benchmark="actionlens", model="openai:m", **parameters):
    defaults = {"data": "demo", "base_url": server.url, "limit": 5, "n_boot": 20, "retries": 0, "frame_size": 64}
    return analysis.evaluate(benchmark, model, **defaults | parameters)


def limits(server):
    return [limit_of(request) for request in server.requests]


@pytest.mark.slow
@pytest.mark.parametrize("provider", providers.ANSWERING)
def test_each_provider_ends_with_the_right_reply(server, provider):
    server.script = provider
    items = run(server).items
    assert items["answer"].tolist() == ["B"] * 5 and not items["cut_off"].any()
    gives_logprobs = provider.__name__.startswith(("five", "vllm", "sglang", "small"))
    assert [p and p["B"] for p in items["probabilities"]] == [0.75 if gives_logprobs else None] * 5
    asked = len(server.requests)
    run(server)
    assert len(server.requests) == asked


@pytest.mark.slow
@pytest.mark.parametrize("case", read_json_lines(ROOT / "tests/fixtures/servers.jsonl"))
def test_the_reported_choices(server, case):
    server.script = lambda request: (200, {"choices": [case["choice"]]}, {}) if len(server.requests) == 2 else "A"
    row = run(server, concurrency=1, missing="skip").items.iloc[1]
    assert (row["status"] if case["expected"] == "error" else row["answer"]) == case["expected"]
    assert case["choice"].get("error", {}).get("message", "") in str(row["error"])
    run(server)
    assert len(server.requests) == 5 + (case["expected"] == "error")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (completion("B", "abort"), "finish_reason abort"),
        (completion("B", "content_filter"), "content_filter"),
        (completion("B", None), "finish_reason none"),
        ((200, {"error": {"code": 502, "message": "upstream went away"}}, {}), "upstream went away"),
        ((200, {"choices": []}, {}), "not a chat completion"),
        (completion({"answer": "B"}), "not a chat completion"),
        (completion(2), "not a chat completion"),
        (completion([{"type": "text", "text": 2}]), "not a chat completion"),
        (completion(None, message={"refusal": ["no"]}), "not a chat completion"),
        ((200, b"<html>", {}), "not JSON"),
        (failure(403, "Your input was flagged by moderation"), "flagged by moderation"),
        (failure(400, "The image was stopped by our content management policy"), "content management"),
        (failure(429, "Rate limit: at most 2 images per request and max_tokens too high"), "Rate limit"),
        (failure(400, "maximum context length is 64 tokens and your request has 900 input tokens"), "-p frames"),
    ],
)
@pytest.mark.slow
def test_a_failure_of_one_question_fails_no_other_and_is_asked_again(server, reply, words):
    server.script = lambda request: reply if len(server.requests) == 1 else "A"
    items = run(server, concurrency=1, missing="skip").items
    assert items["status"].tolist() == ["error"] + ["answered"] * 4 and words in items["error"][0]
    assert set(run(server).items["status"]) == {"answered"} and len(server.requests) == 6


def test_a_passing_failure_inside_a_200_is_retried(server):
    busy = (200, {"error": {"code": 429, "message": "busy"}}, {})
    server.script = lambda request: busy if len(server.requests) == 1 else "A"
    assert set(run(server, retries=1).items["status"]) == {"answered"} and len(server.requests) == 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "parameters", "message"),
    [
        (failure(402, "Insufficient credits"), {}, "credit .* is spent .*Insufficient credits"),
        ((200, {"error": {"code": 402, "message": "Top up"}}, {}), {}, "is spent .*Top up"),
        (failure(403, "Country not supported"), {}, "does not let this key use m .*Country"),
        (failure(404, "This model is only supported in v1/responses"), {}, "only on the Responses API.*-p predictions"),
        (failure(400, "At most 2 image(s) may be provided in one prompt."), {}, "3 images.*-p frames 2 "),
        (failure(500, "too many images in the message, max allowed is 1"), {}, "-p frames 1 "),
        (failure(400, "Invalid value: 'video_url'."), {"video_input": "video"}, "Leave out -p video_input"),
        (failure(400, "'temperature' does not support 0.5"), {"temperature": 0.5}, "Change -p temperature"),
        (failure(400, "Unsupported value: 'reasoning_effort'"), {"reasoning": "off"}, "Change -p reasoning"),
        (failure(400, "Unknown parameter: 'top_k'"), {"gen_args": "top_k=5"}, "top_k=5.*Change -p gen_args"),
    ],
)
def test_a_failure_of_every_question_stops_the_run_at_once(server, reply, parameters, message):
    server.script = lambda request: reply
    with pytest.raises(analysis.InputError, match=message):
        run(server, limit=80, concurrency=2, **parameters)
    assert len(server.requests) <= 2


@pytest.mark.slow
def test_a_server_that_dies_ends_the_run_with_an_error_and_loses_nothing(server):
    server.script = lambda request: "A" if len(server.requests) <= 50 else failure(503, "no upstream")
    with pytest.raises(analysis.InputError, match="stopped answering .*no upstream"):
        run(server, limit=80, concurrency=1)
    assert (analysis.list_runs()["replies"].item(), len(server.requests)) == (50, 60)
    server.script = lambda request: "A" if len(server.requests) <= 65 else failure(500, "broken")
    with pytest.raises(analysis.InputError, match="broken.*10 requests failed in a row"):
        run(server, limit=80, concurrency=1, tag="again")
    assert len(server.requests) == 75


@pytest.mark.slow
@pytest.mark.parametrize("message", providers.WINDOW_MESSAGES)
def test_the_limit_rises_within_the_window(server, message):
    server.script = partial(providers.small_window, message=message)
    if "does not fit" in message:  # With no numbers to go by, the limit is halved: 2048, then 1024.
        server.script = lambda request: failure(400, message) if limit_of(request) > 1024 else providers.gemini(request)
    assert set(run(server, concurrency=1).items["answer"]) == {"B"}
    assert limits(server)[:4] == [16, 512, 2048, 1024 if "does not fit" in message else 1014]


def test_hidden_reasoning_is_counted_for_every_try(server):
    server.script = providers.gemini
    usage = run(server, concurrency=1).items["usage"]
    assert limits(server) == [16, 512] + [2048] * 5
    assert usage[0] == {"input": 30, "output": 16 + 512 + 702, "reasoning": 14 + 510 + 700}
    assert usage[1] == {"input": 10, "output": 702, "reasoning": 700}


def test_a_lone_letter_that_was_cut_off_is_asked_again(server):
    server.script = lambda request: "B" if limit_of(request) > 16 else completion("A", "length")
    assert set(run(server).items["answer"]) == {"B"}
    assert set(run(server, max_tokens=1).items["answer"]) == {"A"}  # Where that is all that was asked for, it counts.


def test_room_is_remembered_where_only_an_error_showed_the_reasoning(server):
    server.script = providers.out_of_tokens_as_400
    run(server, concurrency=1)
    assert limits(server) == [16, 512] + [2048] * 5


def test_thinking_step_by_step_gets_room_and_the_probability_is_that_of_the_answer(server):
    steps = logprobs("Option", (" B", {" B": 0.1, " A": 0.9}), " looks fine.\nAnswer:", (" B", {" B": 0.8, " C": 0.2}))
    whole = completion("Option B looks fine.\nAnswer: B", logprobs=steps)
    server.script = lambda request: whole if limit_of(request) > 16 else completion("Step 1: option A is", "length")
    items = run(server, concurrency=1).items
    assert limits(server) == [16, 512] * 3 + [512] * 2
    assert [(p["B"], p["C"]) for p in items["probabilities"]] == [(0.8, 0.2)] * 5


@pytest.mark.slow
def test_a_clear_answer_or_a_users_limit_is_not_asked_again(server):
    server.script = lambda request: completion("The answer is B because the", "length")
    assert set(run(server).items["answer"]) == {"B"} and limits(server) == [16] * 5
    server.script = lambda request: (
        completion("1. **Analyze the video:**", "length") if limit_of(request) == 32 else "2"
    )
    fixed = run(server, "exact", max_tokens=32)
    assert set(fixed.items["status"]) == {"unparsed"} and max(limits(server)) == 32
    # 32 is also ExAct's own limit. The two runs share no reply, and each is found again.
    assert set(run(server, "exact").items["answer"]) == {"2"}
    assert run(server, "exact", gen_args="max_new_tokens=32").run.name == fixed.run.name


def test_a_model_that_repeats_itself_is_stopped_and_not_asked_again(server):
    server.script = lambda request: completion("Let me look again. " * (limit_of(request) // 5), "length")
    items = run(server, concurrency=1).items
    run(server)
    assert limits(server) == [16, 512] * 5 and set(items["status"]) == {"unparsed"} and items["cut_off"].all()


@pytest.mark.slow
def test_a_cut_off_list_of_actions_is_asked_again(server):
    actions = [{"start": n / 10, "end": n / 10 + 0.1, "caption": "hold the cup"} for n in range(200)]
    whole = json.dumps({"left_hand": actions, "right_hand": [], "both_hands": []}, indent=4)
    server.script = lambda request: whole if limit_of(request) > 4096 else completion(whole[:16000], "length")
    items = run(server, "egoactionbench", limit=1).items
    assert set(items["response"]) == {whole} and set(limits(server)) == {4096, 8192}


def test_a_stump_from_an_earlier_version_is_asked_again(server):
    path = run(server).run.folder / "replies.jsonl"
    stored = read_json_lines(path)
    stored[0] |= {"response": "Option A says that", "cut_off": True}
    stored[1] |= {"response": "The answer is C because", "cut_off": True}
    path.write_text("".join(json.dumps(reply) + "\n" for reply in stored))
    assert sorted(run(server).items["answer"]) == list("AAAAC") and len(server.requests) == 6


@pytest.mark.slow
def test_the_settings_reach_the_request_and_each_makes_a_separate_run(server):
    Path("system.txt").write_text("You are a coach.\n", encoding="utf-8-sig")
    gen_args = 'top_p=0.9,chat_template_kwargs={"enable_thinking": false}'
    settings = {"temperature": 0.7, "system": "system.txt", "reasoning": "low", "gen_args": gen_args}
    scored = run(server, **settings)
    request = server.requests[0]
    assert request["messages"][0] == {"role": "system", "content": "You are a coach."}
    wanted = {"temperature": 0.7, "reasoning_effort": "low", "top_p": 0.9}
    assert request.items() >= wanted.items() and request["chat_template_kwargs"] == {"enable_thinking": False}
    assert run(server, **settings | {"system": "You are a coach."}).run.name == scored.run.name
    names = {run(server, **{name: value}).run.name for name, value in settings.items()}
    as_video = run(server, video_input="video", check_tokens=False)
    assert len(names | {scored.run.name, run(server).run.name, as_video.run.name}) == 7
    with pytest.raises(analysis.InputError, match="no file sytsem.txt"):
        run(server, system="sytsem.txt")


def test_two_models_behind_one_name_never_mix(server):
    server.script = lambda request: changed(completion("A"), model="m-05" if len(server.requests) <= 5 else "m-08")
    assert set(run(server).items["answered_by"]) == {"m-05"}
    with pytest.raises(analysis.InputError, match="now answers with m-08, and this run's replies are from m-05"):
        run(server, limit=10)
    assert analysis.list_runs()["replies"].item() == 5
    assert set(run(server, tag="august").items["answered_by"]) == {"m-08"}


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["", "/chat/completions"])
def test_azure(server, monkeypatch, ending):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-secret")
    server.script = providers.azure
    url = f"{server.address}/openai/deployments/d{ending}?api-version=2024-10-21"
    assert set(run(server, base_url=url, frames=2, api_key_env="AZURE_OPENAI_API_KEY").items["answer"]) == {"B"}
    assert server.paths == {"/openai/deployments/d/chat/completions?api-version=2024-10-21"}
    assert server.azure_keys == {"azure-secret"}
    with pytest.raises(analysis.InputError, match="-p frames 2 "):
        run(server, "egoactionbench", base_url=url)


def test_a_key_that_a_reply_echoes_is_not_stored(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "plain-secret")
    server.script = lambda request: completion("A. plain-secret", message={"reasoning": "Bearer plain-secret"})
    assert set(run(server, api_key_env="OPENAI_API_KEY").items["response"]) == {"A. [key]"}
    assert not any(b"plain-secret" in path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())


def test_a_video_has_the_frames_at_their_times(server):
    server.script = providers.counting
    items = run(server, video_input="video", frames=4, concurrency=1).items
    [part] = media_of(server.requests[0])
    kind, _, content = part["video_url"]["url"].partition(",")
    with av.open(io.BytesIO(base64.b64decode(content))) as video:
        rate, times = video.streams.video[0].average_rate, [frame.time for frame in video.decode(video=0)]
    assert kind == "data:video/mp4;base64" and times == pytest.approx(items["times"][0], abs=0.12)
    assert float(3 / rate) == pytest.approx(items["times"][0][3], abs=0.01)


@pytest.mark.slow
def test_a_clips_first_question_is_answered_before_its_others_are_sent():
    done, early, lock = set(), [], threading.Lock()

    def script(request):
        clip = digest(media_of(request))
        with lock:
            early.extend([] if clip in done else [clip])
        time.sleep(0.05)
        done.add(clip)
        return "A"

    with ChatServer(script) as server:
        items = run(server, "fitaqa", limit=40, concurrency=8, frame_size=448).items
    assert len(early) <= items["video"].nunique() < len(server.requests) == len(items) and server.most_flying > 1


def test_a_dry_run_asks_nothing_and_counts_what_is_left(server):
    dry = partial(run, server, model="openai:gpt-4o", dry_run=True, limit=10, frames=4)
    first = dry()
    assert (first.requests, first.images, first.stored) == (10, 40, 0) and not server.requests
    assert analysis.list_runs().empty and 40 * 255 < first.input_tokens < 40 * 255 + 10 * 200
    run(server, model="openai:gpt-4o", frames=4)
    rest = dry()
    assert (rest.requests, rest.images, rest.input_tokens, rest.output_tokens) == (5, 20, 50, 10)
    assert rest.price == pytest.approx((50 * 2.5 + 10 * 10) / 1e6)  # OpenAI lists $2.50 and $10 a million.
    assert dry(model="openai:mine").price is None and len(server.requests) == 5
    assert "5 requests are still to make" in repr(rest)


def test_vllm_is_told_to_keep_every_frame_beside_the_users_own_arguments(server):
    server.script = providers.counting
    run(server, video_input="video", gen_args={"mm_processor_kwargs": {"max_pixels": 200_704}})
    assert server.requests[0]["media_io_kwargs"] == {"video": {"video_backend": "opencv", "num_frames": -1}}
    assert server.requests[0]["mm_processor_kwargs"] == {"do_sample_frames": False, "max_pixels": 200_704}
    run(server)
    assert "media_io_kwargs" not in server.requests[-1]


@pytest.mark.parametrize("field", ["seed", "media_io_kwargs", "prompt_cache_options"])
def test_a_field_of_ours_that_the_server_does_not_know_is_dropped(server, field):
    server.script = lambda request: (
        failure(400, f'Unknown name "{field}": Cannot find field.') if field in request else providers.counting(request)
    )
    assert set(run(server, model="openai:gpt-5.6", video_input="video", concurrency=1).items["answer"]) == {"B"}
    assert len(server.requests) == 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "parameters"),
    [
        (partial(providers.counting, per_part=0), {"video_input": "video"}),
        (partial(providers.counting, per_part=0), {}),
        (lambda request: changed(completion("B"), usage={"prompt_tokens": 4}), {"video_input": "video"}),
        (partial(providers.counting, per_part=600, window=4096), {}),
    ],
)
def test_a_clip_that_does_not_reach_the_model_stops_the_run_and_no_reply_is_kept(server, script, parameters):
    server.script = script
    with pytest.raises(analysis.InputError, match="dropped the clip|cuts prompts to 4,096"):
        run(server, frames=8, frame_size=448, **parameters)
    assert analysis.list_runs().empty
    assert len(run(server, frames=8, frame_size=448, check_tokens=False, **parameters).items) == 5
    with pytest.raises(analysis.InputError):  # The unchecked replies are not taken for checked ones.
        run(server, frames=8, frame_size=448, **parameters)


def test_a_prompt_that_fills_a_usual_window_by_chance_is_answered(server):
    def script(request):
        extra = prompt_of(request).count(" and and")
        return changed(completion("B"), usage={"prompt_tokens": 4096 + extra})

    server.script = script
    assert set(run(server, concurrency=1).items["answer"]) == {"B"} and len(server.requests) == 6


@pytest.mark.slow
def test_gpt_5_6_caches_a_clip_that_has_further_questions_and_is_charged_for_the_writing(server):
    seen = set()

    def script(request):
        clip, details = digest(media_of(request)), {}
        if "prompt_cache_breakpoint" in media_of(request)[-1]:
            details = {"cached_tokens" if clip in seen else "cache_write_tokens": 8000}
        seen.add(clip)
        return changed(completion("A"), usage={"prompt_tokens": 8000, "prompt_tokens_details": details})

    server.script = script
    scored = run(server, "fitaqa", "openai:gpt-5.6", limit=20)
    questions = scored.items["video"].value_counts()
    alone, shared, further = (questions == 1).sum(), (questions > 1).sum(), (questions - 1).sum()
    assert alone and shared and {request["prompt_cache_options"]["mode"] for request in server.requests} == {"explicit"}
    # OpenAI lists $5 a million, 1.25 times that for writing to the cache, and a tenth for reading.
    assert scored.spending.price.dollars == pytest.approx(0.04 * (alone + 1.25 * shared + 0.1 * further))
    run(server, "fitaqa", "openai:gpt-4o")
    assert "prompt_cache" not in json.dumps(server.requests[-1])


@pytest.mark.slow
def test_the_wait_that_gemini_gives_in_the_body_is_kept(server):
    busy = [{"error": {"code": 429, "message": "Quota exceeded", "details": [{"retryDelay": "1.5s"}]}}]
    moments = []
    server.script = lambda request: moments.append(time.monotonic()) or ("A" if moments[1:] else (429, busy, {}))
    assert set(run(server, retries=1, concurrency=1).items["status"]) == {"answered"} and moments[1] - moments[0] >= 1.5


@pytest.mark.slow
def test_each_sample_has_a_seed_of_its_own_which_follows_from_ours(server):
    seeds = []
    for store, seed in (("a", 7), ("b", 7), ("c", 8)):
        run(server, limit=None, frames=0, diagnostic="D2", temperature=1, repeats=2, seed=seed, runs_dir=store)
        seeds.append({request["seed"] for request in server.requests})
        assert len(seeds[-1]) == len(server.requests)
        server.requests.clear()
    assert seeds[0] == seeds[1] and not seeds[0] & seeds[2]


@pytest.mark.parametrize("effort", ["minimal", "xhigh", "max"])
def test_every_effort_reaches_the_server(server, effort):
    run(server, reasoning=effort)
    assert server.requests[0]["reasoning_effort"] == effort


@pytest.mark.slow
def test_the_paper_says_what_was_applied_and_who_answered(server, capfd):
    def script(request):
        reply = completion("A", reasoning=1 if request["model"] == "thinker" else 0)
        return changed(
            reply, model=f"{request['model']}-rerouted", provider=["North", "South"][len(server.requests) % 2]
        )

    server.script = script
    models = {
        "Claude": {"model": "openai:claude", "reasoning": "high"},
        "Gemini": {"model": "openai:gemini-3.6-flash", "temperature": 0.7},
        "Thinker": {"model": "openai:thinker", "reasoning": "low"},
    }
    study = {"benchmarks": ["actionlens"], "models": models, "data": "demo", "limit": 5, "n_boot": 20}
    report = analysis.open_report(analysis.run_study(**study, base_url=server.url, concurrency=1))
    report.finish()
    text, provenance = ((report.folder / name).read_text() for name in ("results.tex", "provenance.json"))
    assert "reasoning = low" in text and "reasoning = high" not in text
    assert text.count("temperature of 0.7") == text.count("no temperature of 0.7")
    assert "claude-rerouted" in text and "claude-rerouted" in capfd.readouterr().err
    runs = json.loads(provenance)["runs"]
    assert [run["requested_but_not_applied"] for run in runs] == [{"reasoning": "high"}, {"temperature": 0.7}, {}]
    assert runs[0]["made_with"] == ["provider North", "provider South"]
