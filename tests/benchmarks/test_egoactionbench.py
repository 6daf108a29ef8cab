"""The protocol's steps, each pinned by a case worked out by hand."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

import analysis
from analysis import diagnostics
from analysis.benchmarks.demos.drawing import save_json_lines
from analysis.report.views import egoactionbench_paper as paper
from tests.support import Recorder, releases
from tests.support.episodes import CUT, act, columns, episode
from tests.support.notes import noted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gold", "predicted", "content"),
    [("left", "left", 100), ("left", "right", 100), ("left", "both", 0), ("both", "left", 0), ("both", "both", 100)],
)
def test_1_which_hands_are_admitted(gold, predicted, content):
    found = columns(episode([act(0, 2, hand=gold)], [act(0, 2, hand=predicted)]))
    assert (found["Content"], found["Hand"]) == (content, 100 * (gold == predicted))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gold", "predicted", "tiou"),
    [
        ((0, 2), (2, 4), 0),
        ((4, 5), (0, 10), 10),
        ((0, 2), (1, 5), 20),
        ((0, 2), (1.01, 5), 0),
        ((0.1, 0.7), (0.4, 1.3), 25),
    ],
)
def test_2_eligibility_is_over_the_shorter_length_and_tiou_is_uncropped(gold, predicted, tiou):
    assert columns(episode([act(*gold)], [act(*predicted)]))["m_tIoU"] == pytest.approx(tiou)


def test_3_to_5_content_and_semantic_are_over_the_required_fields():
    items = [{"value": "onion"}, {"value": "board"}, {"value": "table", "required": False}]
    facet = {"verb": {"value": "cut"}, "objects": {"items": items}, "tools": {"items": [{"value": "knife"}]}}
    facet["motion"] = {"value": "press", "required": False}
    found = columns(episode([act(0, 2) | {"facet": facet}], [act(0, 2, "slice the onion", "right")]))
    expected = {"Verb": 100, "Objects": 50, "Tools": 0, "Hand": 0, "Content": 50, "Semantic": 37.5, "Motion": np.nan}
    assert {name: found[name] for name in expected} == pytest.approx(expected, nan_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        (act(2, 9, hand="right"), act(2, 6, "cut the pear")),  # Content before hand and tIoU.
        (act(2, 9), act(2, 6, hand="right")),  # Then the hand, before tIoU.
        (act(2, 7), act(0, 6)),  # Then tIoU, before the start.
        (act(1, 6), act(2, 7)),  # Then the earlier start, at a tIoU of 0.8 each.
        (act(2, 4), act(2, 10)),  # Then the earlier end, at 0.5 each.
    ],
)
def test_4_selection_and_its_ties(winner, loser):
    for order in (1, -1):
        marked = [winner | {"caption": winner["caption"] + " again"}, loser][::order]
        assert episode([act(2, 6)], marked).units()["predicted"].item().endswith("again")


def test_4_content_of_zero_is_never_selected():
    assert set(columns(episode([act(0, 2)], [act(0, 2, "open the door")])).dropna()) == {0}


def test_4_to_8_one_prediction_serves_two_actions_and_counts_once_in_f1():
    gold = [act(0, 2), act(2, 4, CUT + " with the knife"), act(8, 9, "hold the cup")]
    found = columns(episode(gold, [act(0, 4), act(20, 21), {"hand": "left", "start": 5, "end": 1, "caption": CUT}]))
    # Semantic: 4/4, 4/5 (no tool), and 0. tIoU: 0.5, 0.5 and 0. One match among 3 predictions and 3 actions.
    expected = {
        "Semantic": 60,
        "m_tIoU": 100 / 3,
        "F1": 100 / 3,
        "Temporal": 100 / 3,
        "EgoActionScore": (100 / 3 + 60) / 2,
    }
    expected |= {
        "Hand": 200 / 3,
        "Verb": 200 / 3,
        "Objects": 200 / 3,
        "Motion": 200 / 3,
        "Tools": 0,
        "Content": 175 / 3,
    }
    assert found.to_dict() == pytest.approx(expected)


def test_7_the_matching_is_maximum_and_not_greedy():
    # The first prediction suits the first action best, but only it can serve the second.
    assert columns(episode([act(0, 4), act(3, 5)], [act(0, 4.2), act(0, 1)]))["F1"] == 100


def test_7_f1_is_pooled_and_agrees_with_hopcroft_karp():
    draw, episodes, replies, matches, sizes = random.Random(0), [], [], 0, 0
    for number in range(40):
        gold, predicted = (
            [act(s := draw.randrange(12), s + draw.randint(1, 5)) for _ in range(draw.randint(1, 8))] for _ in "ab"
        )
        eligible = [
            [
                2 * (min(a["end"], b["end"]) - max(a["start"], b["start"]))
                >= min(a["end"] - a["start"], b["end"] - b["start"])
                for b in predicted
            ]
            for a in gold
        ]
        matches += (maximum_bipartite_matching(csr_array(np.array(eligible, int))) >= 0).sum()
        sizes += len(gold) + len(predicted)
        episodes.append({"video_id": number, "duration": 20, "gt": gold})
        replies.append({"video_id": number} | releases.by_hand(predicted))
    save_json_lines(Path("own/annotations.jsonl"), episodes)
    save_json_lines(Path("replies.jsonl"), replies)
    scored = analysis.evaluate("egoactionbench", "m", data="own", predictions="replies.jsonl", n_boot=100)
    assert columns(scored)["F1"] == pytest.approx(200 * matches / sizes)


def test_9_duration_bins_hold_their_lower_bound():
    gold = [act(0, 0.49), act(0.64, 1.14), act(2, 3), act(3, 5), act(5, 10)]
    table = episode(gold, gold[1:]).breakdown("duration_bin", metric="Content")
    assert table["group"].tolist() == ["under 0.5 s", "0.5–1 s", "1–2 s", "2–5 s", "5 s or more"]
    assert (table["n"].tolist(), table["estimate"].tolist()) == ([1] * 5, [0, 100, 100, 100, 100])


def test_the_three_thresholds():
    scored = episode([act(0, 10), act(20, 30), act(40, 50)], [act(6, 16), act(24, 34), act(42, 52)])
    table = scored.breakdown("threshold", metric="Content")
    assert dict(table[["group", "estimate"]].to_numpy()) == pytest.approx({"0.3": 100, "0.5": 200 / 3, "0.7": 100 / 3})


def test_every_action_has_one_outcome_and_the_losses_add_up():
    cases = [
        ("missed", [act(0, 2)], []),
        ("merged", [act(10, 12), act(12, 14)], [act(10, 14)]),
        ("fragmented", [act(20, 26)], [act(20, 23), act(23, 26)]),
        ("wrong hand", [act(30, 32)], [act(30, 32, hand="right")]),
        ("wrong verb or object", [act(40, 42), act(44, 46)], [act(40, 42, "cut the pear"), act(44, 46, "open a door")]),
        ("loose boundaries", [act(50, 52)], [act(50, 55)]),
        ("right", [act(60, 62)], [act(60, 62.2), act(70, 71), act(9, 8)]),
    ]
    scored = episode([a for _, gold, _ in cases for a in gold], [a for *_, predicted in cases for a in predicted])
    assert scored.units()["outcome"].tolist() == [name for name, gold, _ in cases for _ in gold]
    losses = diagnostics.lost_points(scored).set_index("outcome")
    assert losses.loc[["surplus prediction", "invalid prediction"], "n"].tolist() == [3, 1]
    assert losses["lost"].sum() == pytest.approx(100 - columns(scored)["EgoActionScore"])
    assert scored.tasks["dense_captioning"].units.query("outcome == 'invalid prediction'")["fault"].tolist() == [
        "end not after start"
    ]


def test_the_real_episode_scores_100_and_copies_lower_only_f1(shared):
    gold = json.loads((shared / "egoactionbench-episode.json").read_text())["actions"]
    scored = episode(gold, gold)
    assert columns(scored).tolist() == pytest.approx([100] * 11)
    assert noted(scored, "derived_fields") == [{"n": 11}]
    doubled = columns(episode(gold, gold * 2))
    assert doubled[doubled < 99.999].to_dict() == pytest.approx(
        {"F1": 200 / 3, "Temporal": 250 / 3, "EgoActionScore": 275 / 3}
    )


def test_a_cut_off_reply_is_scored_and_counted():
    scored = episode([act(0, 2), act(3, 5)], json.dumps(releases.by_hand([act(0, 2), act(3, 5)]))[:90])
    assert columns(scored)["Content"] == 50 and noted(scored, "cut_off") == [{"n": 1}]


@pytest.mark.parametrize("reply", ["I cannot see the video.", "", '{"left_hand": []}'])
def test_a_reply_without_actions_scores_zero(reply):
    assert set(columns(episode([act(0, 2)], reply)).dropna()) == {0}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{broken", "not valid JSON"),
        ("[1]", ""),
        ({"video_id": "b", "gt": []}, "'duration' is missing"),
        ({"video_id": "a", "duration": 1, "gt": []}, "repeated"),
        ({"video_id": "b", "duration": 1, "gt": [act(2, 1)]}, "start < end"),
        ({"video_id": "b", "duration": 1, "gt": [act(0, "x")]}, "'x'"),
        ({"video_id": "b", "duration": 1, "gt": [act(0, 1, hand="foot")]}, "needs a hand"),
        ({"video_id": "b", "duration": 1, "gt": [act(0, 1) | {"facet": {"verb": {"lemma": "cut"}}}]}, "does not know"),
        (
            {"video_id": "b", "duration": 1, "gt": [act(0, 1) | {"facet": {"verb": {"value": "a", "status": "n/a"}}}]},
            "does not know",
        ),
    ],
)
def test_a_broken_annotation_is_refused_with_its_line(line, cause):
    Path("own").mkdir()
    good = json.dumps({"video_id": "a", "duration": 2, "gt": [act(0, 1)]})
    Path("own/annotations.jsonl").write_text(f"{good}\n\n{line if isinstance(line, str) else json.dumps(line)}\n")
    with pytest.raises(analysis.InputError, match=f"line 3: .*{cause}"):
        analysis.load("egoactionbench", data="own")


@pytest.mark.slow
@pytest.mark.parametrize(
    "facet",
    [
        {"verb": {"lemma": "open"}},
        {"verb": {"value": "open", "state": "skipped"}},
        {"verb": {"value": "open", "counts": False}},
        {"verb": "open", "tools": "inapplicable"},
        {"action": "open"},
        ["open"],
    ],
)
def test_a_facet_of_unknown_shape_is_refused_with_a_way_on(facet):
    gold = [act(0, 2) | {"facet": facet}, act(3, 5) | {"facet": {"verb": {"value": "cut"}}}]
    Path("own").mkdir()
    Path("own/annotations.jsonl").write_text(json.dumps({"video_id": "a", "duration": 5, "gt": gold}))
    Path("p.jsonl").write_text(json.dumps({"id": "a", "response": releases.by_hand(gold)}))
    with pytest.raises(analysis.InputError, match="line 1: .* -p derive_fields true"):
        analysis.evaluate("egoactionbench", "m", data="own", predictions="p.jsonl")
    analysis.evaluate("egoactionbench", "m", data="own", predictions="p.jsonl", derive_fields=True)
    scored = analysis.evaluate("egoactionbench", "m")
    assert scored.items["score"].tolist() == [1]
    assert noted(scored, "unread_facets") == [{"n": 1}] and not noted(scored, "derived_fields")


@pytest.mark.slow
def test_the_prompt_gives_the_duration_and_a_readable_example_and_no_frame_times():
    prompts = []
    for frames in (2, 3):
        model = Recorder(lambda prompt: prompt)
        items = analysis.evaluate("egoactionbench", model, data="demo", limit=3, frames=frames).items
        prompts.append(sorted(prompt for _, prompt in model.seen))
        assert [action.fault for action in items["actions"][0]] == [""] * 3
    assert prompts[0] == prompts[1] and f"{items['duration'][0]:.2f}" in items["response"][0]


def test_both_identities_hold_on_every_published_row():
    table = paper.results()
    assert len(table) == 23
    for mean, parts in {"Temporal": ["m_tIoU", "F1"], "EgoActionScore": ["Temporal", "Semantic"]}.items():
        assert (table[mean] - table[parts].mean(axis=1)).abs().max() <= 0.05 + 1e-9  # They are rounded to one decimal.


def test_the_published_tables_are_the_cards(shared):
    card = json.loads((shared.parent / "benchmarks/cards/egoactionbench.json").read_text())
    ours = paper.results().set_index("model").drop(columns="group").to_dict("index")
    flora = [37.8, 18.6, 46.9, 32.8, 51.2, 41.4, 37.3, 59.0, 41.3, 42.9]  # In the paper's Table 3, and not on the site.
    assert list(ours.pop("Flora").values()) == flora
    assert ours == {row["displayName"]: row["scores"] for row in card["overall"]}
    assert paper.by_duration().to_numpy().tolist() == [
        [r["displayName"], r["metric"], *r["values"]] for r in card["duration"]
    ]
