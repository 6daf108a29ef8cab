"""What the unread, cut-off and failed replies could add. The expected values are worked by hand."""

import json

import pandas as pd
import pytest

import analysis
from analysis.report import score_tables, tables
from tests.support import Recorder
from tests.support.episodes import act, episode
from tests.support.outputs import notes, shown
from tests.support.servers import completion, failure

COUNTS = ["estimate", "n_unread", "n_cut_off", "n_failed", "if_right"]


@pytest.mark.slow
def test_each_kind_is_counted_in_its_group(server):
    items = analysis.load("actionlens", data="demo", limit=10).items
    wrong = "B" if items["gold"][4] == "A" else "A"
    script = ["Hmm.", "", completion("Let me look at", "length"), failure(500)]
    script += [completion(f"The answer is {wrong} because", "length"), *items["gold"][5:]]
    server.script = lambda request: script[len(server.requests) - 1]
    served = {"base_url": server.url, "concurrency": 1, "retries": 0, "max_tokens": 8}
    with pytest.raises(analysis.InputError):  # One request in ten has failed.
        analysis.evaluate("actionlens", "openai:m", data="demo", limit=10, n_boot=20, **served)
    scored = analysis.evaluate("actionlens", analysis.list_runs()["run"].item(), data="demo", limit=10, n_boot=20)
    # The fifth reply was cut off after a clear, wrong answer, so nothing hangs on it.
    assert scored.breakdown(metric="accuracy")[COUNTS].to_numpy().tolist() == [[50, 2, 1, 1, 90]]
    assert items["diagnostic"].tolist() == [f"D{n // 2 + 1}" for n in range(10)]
    assert scored.breakdown("diagnostic")[COUNTS].to_numpy().tolist()[:4] == [
        [0, 2, 0, 0, 100],
        [0, 0, 1, 1, 100],
        [50, 0, 0, 0, 50],
        [100, 0, 0, 0, 100],
    ]
    assert scored.where(diagnostic="D2").breakdown(metric="accuracy")[COUNTS].to_numpy().tolist() == [[0, 0, 1, 1, 100]]
    assert shown(scored.breakdown(metric="accuracy")).iloc[0, -4:].tolist() == ["2", "1", "1", "90.0"]


def test_a_model_that_never_answers_could_score_100_on_every_task():
    scored = analysis.evaluate("fitaqa", Recorder("Hmm."), data="demo", frames=0, n_boot=20)
    table, sizes = scored.breakdown(), scored.items["task"].value_counts()
    assert set(table["if_right"]) == {100} and set(table["estimate"].dropna()) == {0}
    counts = table.groupby("task")["n_unread"].first()
    assert counts.drop("paired").to_dict() == sizes.to_dict() and counts["paired"] == 2 * sizes["judgement"]


def test_a_cut_off_list_of_actions_is_counted():
    whole = json.dumps({"left_hand": [{"start": 0, "end": 1, "caption": "cut the onion with a knife"}, {"start": 2}]})
    scored = episode([act(0, 1), act(2, 3)], whole[:-8])
    row = scored.breakdown(metric="m_tIoU").iloc[0]
    assert (row["n_cut_off"], row["if_right"]) == (1, 100) and row["estimate"] <= 50


def store(name, right, unread, **parameters):
    items = analysis.load("actionlens", data="demo").items
    replies = [*items["gold"][:right], *["Hmm."] * unread]
    replies += ["B" if gold == "A" else "A" for gold in items["gold"][len(replies) :]]
    pd.DataFrame({"item_id": items["item_id"], "response": replies}).to_csv("p.csv", index=False)
    analysis.evaluate("actionlens", name, data="demo", predictions="p.csv", n_boot=20, **parameters)


@pytest.mark.slow
@pytest.mark.parametrize(("unread", "flagged"), [(19, False), (20, True)])
def test_a_difference_or_an_ablation_that_they_could_explain_is_flagged(unread, flagged):
    store("m", 60, 5, frames=8, tag="8")
    store("m", 40, unread, frames=2, tag="2")
    compared = analysis.compare("actionlens", n_boot=200)
    pair = compared.pairs.query("metric == 'accuracy'").iloc[0]
    assert abs(pair["difference"]) == 25 and pair["unread_could_explain"] == flagged
    overall = compared.metrics.query("metric == 'accuracy' and facet == 'overall'")
    assert sorted(overall["if_right"]) == pytest.approx([100 * (40 + unread) / 80, 100 * 65 / 80])
    assert bool(notes(compared, "could_explain")) == flagged
    assert ("†" in tables.html(tables.as_styler(compared.ablations))) == flagged
    assert shown(compared.summary)["Unread"].tolist() == ["5", str(unread)] and "Cut off" not in shown(compared.summary)
    assert f"{100 * unread / 80:.1f} points" in score_tables.table(score_tables.main_cells(compared)).caption
