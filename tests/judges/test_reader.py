"""The reader, against scripted servers."""

import json

import pandas as pd
import pytest

import analysis
from analysis.judges.reader import LABEL_OR_INTERVALS, prompt_for
from tests.support import headline
from tests.support.notes import noted
from tests.support.servers import ChatServer, failure, prompt_of

PROMPT = prompt_for(LABEL_OR_INTERVALS)
VAGUE = "Hmm, to my eye what comes right at the top of your list fits nicely."
REFUSAL = "I cannot see the video, sorry."


def case_of(request):
    return json.loads(prompt_of(request).removeprefix(PROMPT))


def verdict(answer, quote):
    return f"```json\n{json.dumps({'quote': quote, 'answer': answer})}\n```"


def careful(request):
    return verdict("A", "right at the top of your list") if case_of(request)["reply"] == VAGUE else "No answer."


def imported(replies, benchmark="actionlens", task="multiple_choice"):
    """Import `replies` for the first items of a task, and give the parameters that open just those."""
    items = analysis.load(benchmark, data="demo").items.query("task == @task")
    if task == "multiple_choice":
        items = items.query("gold == 'A'")
    pd.DataFrame({"item_id": items["item_id"][: len(replies)], "response": replies}).to_csv("p.csv", index=False)
    analysis.evaluate(benchmark, "m", data="demo", predictions="p.csv", n_boot=20)
    return {"benchmark": benchmark, "model": "m", "missing": "skip", "n_boot": 20, "retries": 0}


def read(server, opened, **more):
    return analysis.evaluate(**opened, reader="openai:r", reader_base_url=server.url, **more)


def answered(scored):
    return scored.items[scored.items["status"] != "missing"]


def test_only_unparsed_replies_are_read_and_the_score_is_given_both_ways(server):
    server.script = careful
    opened = imported(["A", "B", f"<think>It is B.</think>{VAGUE}", REFUSAL, " "])
    scored = read(server, opened)
    items = answered(scored)
    assert items["read_by"].fillna("").tolist() == ["rules", "rules", "reader", "", ""]
    assert items["status"].tolist() == ["answered"] * 3 + ["unparsed", "empty"]
    row = scored.breakdown(metric="accuracy").iloc[0]
    assert [row[name] for name in ("estimate", "without_reader", "if_right", "n_unread")] == [40, 20, 80, 2]
    assert noted(scored, "reader")[0]["n"] == 1
    assert [sorted(case_of(request)) for request in server.requests] == [
        ["options", "question", "reply"]
    ] * 3  # One is the control.
    assert not any("It is B" in prompt_of(request) or "base64" in json.dumps(request) for request in server.requests)
    assert headline(analysis.evaluate(**opened), "accuracy") == 20  # The stored replies are as they were.
    compared = analysis.compare("actionlens", "m", reader="openai:r", reader_base_url=server.url, n_boot=20)
    assert compared.metrics.iloc[0][["estimate", "without_reader"]].tolist() == [40, 20]


def test_readings_are_cached_by_reply_reader_and_server(server):
    server.script = careful
    opened = imported([VAGUE, REFUSAL])
    read(server, opened), read(server, opened)
    assert len(server.requests) == 3
    analysis.evaluate(**opened, reader="openai:other", reader_base_url=server.url)
    with ChatServer(careful) as elsewhere:
        read(elsewhere, opened)
    assert (len(server.requests), len(elsewhere.requests)) == (6, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        lambda request: verdict("A", ""),
        lambda request: verdict("A", "The person clearly does what option A says."),
        lambda request: verdict("A", case_of(request)["options"]["A"]),
        lambda request: verdict("A", case_of(request)["question"]),
        lambda request: verdict("A", case_of(request)["reply"]),
        lambda request: verdict("A", case_of(request)["reply"].split()[1]),
        lambda request: verdict("Z", case_of(request)["reply"]),
    ],
)
def test_a_reader_that_answers_the_question_itself_changes_nothing(server, script):
    server.script = script
    scored = read(server, imported([REFUSAL, "Option A can be ruled out.", "Either B or C, hard to say."]))
    assert set(answered(scored)["status"]) == {"unparsed"} and len(server.requests) == 3
    assert noted(scored, "readings_dropped") == [{"n": 3}]


def test_a_reader_that_quotes_whatever_is_there_fails_the_control(server):
    server.script = lambda request: verdict("A", case_of(request)["reply"])
    scored = read(
        server, imported(["Hmm.", "The clip is corrupted.", "Je ne peux pas voir la vidéo.", "Either A or B."])
    )
    assert set(answered(scored)["status"]) == {"unparsed"}
    assert noted(scored, "reader_answers") == [{"n": 4}]


def test_numbers_that_are_no_seconds_make_no_span(server):
    server.script = lambda request: verdict([[3, 5]], case_of(request)["reply"])
    opened = imported(
        ["Frames: [3, 5]", "The knee angle is 3-5°.", "He does 3 to 5 reps."], "fitaqa", "temporal_grounding"
    )
    assert set(answered(read(server, opened))["status"]) == {"unparsed"}


def test_a_reader_that_gives_bare_answers_or_fails_is_named(server):
    opened = imported([VAGUE, REFUSAL])
    with pytest.raises(analysis.InputError, match="reader openai:r gave no reply"):
        read(server, opened)
    server.script = lambda request: failure(500) if REFUSAL in prompt_of(request) else careful(request)
    with pytest.raises(analysis.InputError, match="reader openai:r failed on 1 of 2"):
        read(server, opened | {"missing": "wrong"})
    with pytest.raises(analysis.InputError, match="-p reader openai:NAME"):
        analysis.evaluate("actionlens", data="demo", reader="gpt")


@pytest.mark.slow
def test_a_readers_failure_counts_as_a_failure_and_is_asked_again(server):
    rows = [{"id": n, "question": f"Which {n}?", "a": "this", "b": "that", "answer": "A"} for n in range(200)]
    table = analysis.from_table(pd.DataFrame(rows))
    replies = pd.DataFrame({"id": range(200), "response": VAGUE})
    server.script = lambda request: failure(500) if "Which 7?" in prompt_of(request) else careful(request)
    given = {"predictions": replies, "reader": "openai:r", "reader_base_url": server.url, "retries": 0, "n_boot": 20}
    row = analysis.evaluate(table, "m", **given).breakdown().iloc[0]
    assert (row["estimate"], row["n_failed"], row["n_unread"], row["if_right"]) == (99.5, 1, 0, 100)
    server.script, asked = careful, len(server.requests)
    assert headline(analysis.evaluate(table, "m", **given), "accuracy") == 100 and len(server.requests) == asked + 1


def test_a_span_must_be_in_the_quote(server):
    reply = "Round about the 1 s mark he sags, and two seconds on he is straight again."
    opened = imported([reply, reply + " Sadly."], "fitaqa", "temporal_grounding")
    server.script = lambda request: verdict([[1, 9]] if "Sadly" in prompt_of(request) else [[1, 3]], reply)
    items = answered(read(server, opened))
    assert items["answer"].iloc[0] == [[1, 3]] and items["read_by"].fillna("").tolist() == ["reader", ""]
