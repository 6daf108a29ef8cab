import json
import time

import pytest

import analysis
from analysis.judges.caption_judge import PROMPT
from tests.support.episodes import act, columns, episode
from tests.support.notes import noted
from tests.support.servers import ChatServer, completion, failure, free_port, prompt_of

# One call in 101 is about the pear, and two actions hang on it.
_ONIONS = [act(n / 2, n / 2 + 0.4, f"cut onion {n}", ("left", "right")[n % 2]) for n in range(100)]
PREDICTED = [*_ONIONS, act(60, 61, "cut the pear"), act(70, 71, "cut the pear", "right")]
GOLD = [*_ONIONS, act(60, 62), act(70, 72, hand="right")]


def case_of(request):
    return json.loads(prompt_of(request).removeprefix(PROMPT))


def agreeing(request, evidence=None):
    case = case_of(request)
    entry = {"match": True, "evidence": case["predicted"].upper() if evidence is None else evidence}
    verdict = {name: [entry] * len(values) for name, values in case["required"].items()}
    return f"<think>{{}}</think>```json\n{json.dumps(verdict)}\n```"


def judged(server, gold, predicted, judge="openai:judge", **parameters):
    return episode(gold, predicted, judge=judge, judge_base_url=server.url, retries=0, **parameters)


@pytest.mark.slow
def test_each_distinct_pair_is_asked_once_concurrently_and_cached_by_judge_and_prompt(server, monkeypatch):
    server.script = lambda request: time.sleep(0.1) or agreeing(request)
    gold = [act(n, n + 1) for n in range(12)]
    predicted = [act(n, n + 1, f"caption {n % 6}") for n in range(12)]
    scored = judged(server, gold, predicted, concurrency=3)
    assert (len(server.requests), server.most_flying, server.requests[0]["temperature"]) == (6, 3, 0)
    assert columns(scored)["EgoActionScore"] == 100 and not scored.caveat
    judged(server, gold, predicted)
    assert len(server.requests) == 6
    judged(server, gold, predicted, judge="openai:other")
    monkeypatch.setattr("analysis.judges.caption_judge.PROMPT", PROMPT + " ")
    judged(server, gold, predicted)
    assert len(server.requests) == 18


@pytest.mark.parametrize("evidence", ["words that are not there", "", "ut"])
def test_a_match_without_evidence_earns_nothing(server, evidence):
    server.script = lambda request: agreeing(request, evidence)
    scored = judged(server, [act(0, 1)], [act(0, 1)])
    assert columns(scored)["Content"] == 0 and noted(scored, "invented_evidence") == [{"n": 3}]


@pytest.mark.parametrize(
    "bad",
    [
        failure(500),
        completion(None),
        "not JSON",
        '{"verb": []}',
        '{"verb": [{"match": "maybe"}]}',
        (200, b"<html>", {}),
    ],
)
@pytest.mark.slow
def test_a_failed_call_is_counted_left_out_and_asked_again(server, bad):
    server.script = lambda request: bad if "pear" in case_of(request)["predicted"] else agreeing(request)
    scored = judged(server, GOLD, PREDICTED)
    rows = scored.breakdown(metric=["Semantic", "m_tIoU", "F1"]).set_index("metric").loc[["Semantic", "m_tIoU", "F1"]]
    # 100 actions are judged, and all 102 predictions count. The two others have a tIoU of 0.5, whatever the verdict.
    assert rows["estimate"].tolist() == pytest.approx([100, 100, 100 * 200 / 202])
    assert rows["if_right"].tolist() == pytest.approx([100, 100 * 101 / 102, 100])
    assert (
        set(rows["n"]),
        set(rows["n_failed"]),
        (scored.tasks["dense_captioning"].units["outcome"] == "not judged").sum(),
    ) == ({100}, {2}, 2)
    server.script = agreeing
    again = judged(server, GOLD, PREDICTED).breakdown(metric="F1")
    assert again[["n", "n_failed", "estimate"]].to_numpy().tolist() == [[102, 0, 100]] and len(server.requests) == 102


@pytest.mark.slow
def test_a_failed_call_counts_in_its_own_groups_and_marks_a_comparison(server):
    server.script = lambda request: failure(500) if "pear" in case_of(request)["predicted"] else agreeing(request)
    scored = judged(server, GOLD, PREDICTED)
    for facet, failed in (("hand", [1, 1]), ("threshold", [2, 2, 2])):
        assert scored.breakdown(facet, metric="F1")["n_failed"].tolist() == failed
    given = {"judge": "openai:judge", "judge_base_url": server.url, "retries": 0, "n_boot": 20}
    runs = [scored.run.name, judged(server, GOLD, GOLD).run.name]
    for metric in ("F1", "score"):
        table = analysis.compare("egoactionbench", runs, metric=metric, **given).metrics
        assert table.groupby("model")["n_failed"].first().to_dict() == {runs[0]: 2, runs[1]: 0}
    pairs = analysis.compare("egoactionbench", runs, metric="F1", **given).pairs
    assert pairs["unread_could_explain"].iloc[0]


def test_a_judge_that_never_works_stops_the_report(server):
    for reply, message in (
        (failure(500), "gave no reply"),
        (failure(401), "401.*JUDGE_API_KEY"),
        (failure(404), "-p judge"),
    ):
        server.script = lambda request, reply=reply: reply
        with pytest.raises(analysis.InputError, match=message):
            judged(server, [act(0, 1)], [act(0, 1)])
    with pytest.raises(analysis.InputError, match="judge_base_url"):
        episode([act(0, 1)], [act(0, 1)], judge="openai:j", judge_base_url=f"http://127.0.0.1:{free_port()}", retries=0)


def test_only_the_papers_judge_stands_beside_the_paper(server):
    server.script = agreeing
    assert judged(server, [act(0, 1)], [act(0, 1)]).published()[0].empty
    assert len(judged(server, [act(0, 1)], [act(0, 1)], judge="openai:Qwen/Qwen3-32B").published()[0]) == 1 + 23


def test_the_same_judge_name_on_another_server_is_asked_again(server):
    server.script = agreeing
    assert columns(judged(server, [act(0, 1)], [act(0, 1)]))["Content"] == 100
    with ChatServer(lambda request: agreeing(request, "words that are not there")) as other:
        assert columns(judged(other, [act(0, 1)], [act(0, 1)]))["Content"] == 0


def test_a_judge_that_fails_partway_gives_no_score(server):
    server.script = lambda request: agreeing(request) if len(server.requests) <= 20 else failure(500)
    gold, predicted = [act(n, n + 1) for n in range(50)], [act(n, n + 1, f"cut pear {n}") for n in range(50)]
    with pytest.raises(analysis.InputError, match="10 requests failed in a row.*again"):
        judged(server, gold, predicted, concurrency=1)
    server.script, asked = agreeing, len(server.requests)
    assert columns(judged(server, gold, predicted))["EgoActionScore"] == 100 and len(server.requests) == asked + 30
