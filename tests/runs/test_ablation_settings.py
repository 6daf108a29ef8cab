"""`frame_order`, `repeats` and `given_perception`."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import analysis
from tests.support import Recorder, headline, releases
from tests.support.notes import noted

SMALL = {"data": "demo", "n_boot": 20}


def shown(**parameters):
    """For each prompt, the frames' bytes; and the run."""
    model = Recorder("1")
    scored = analysis.evaluate("exact", model, frames=5, frame_size=64, **SMALL, **parameters)
    return {prompt: [frame.tobytes() for frame in frames] for frames, prompt in model.seen}, scored


@pytest.mark.slow
def test_frames_change_their_order_and_the_prompt_does_not_tell():
    forward, plain = shown(limit=6)
    assert shown(limit=6, frame_order="reversed")[0] == {prompt: frames[::-1] for prompt, frames in forward.items()}
    shuffled, scored = shown(limit=6, frame_order="shuffled")
    assert shuffled.keys() == forward.keys() and shuffled != forward
    assert all(sorted(frames) == sorted(forward[prompt]) for prompt, frames in shuffled.items())
    places = [reply["frame_places"] for reply in scored.run.history()]
    assert sorted(range(5)) not in places and len(set(map(tuple, places))) > 1
    more = shown(limit=12, frame_order="shuffled", runs_dir="other")[0]
    assert shuffled.keys() & more.keys() and all(more[p] == shuffled[p] for p in shuffled.keys() & more.keys())
    assert shown(limit=6, frame_order="forward", repeats=1)[1].run.name == plain.run.name != scored.run.name


@pytest.mark.slow
def test_repeats_are_averaged_within_an_item_and_resumed():
    turns = itertools.cycle("AAB")
    model = Recorder(lambda prompt: next(turns))
    scored = analysis.evaluate("actionlens", model, frames=0, repeats=3, **SMALL)
    gold = scored.items["gold"]
    assert scored.items["score"].tolist() == pytest.approx((2 * (gold == "A") + (gold == "B")) / 3)
    row = scored.breakdown(metric="accuracy").iloc[0]
    each = [100 * (gold == letter).mean() for letter in "AAB"]
    assert row[["n", "estimate", "repeat_sd"]].tolist() == pytest.approx([80, np.mean(each), np.std(each, ddof=1)])
    assert headline(scored, "agreement") == pytest.approx(100 / 3) and len(model.seen) == 240
    analysis.evaluate("actionlens", model, frames=0, repeats=3, **SMALL)
    assert len(model.seen) == 240


@pytest.mark.slow
def test_copies_of_a_reply_do_not_narrow_an_interval():
    once, often = (analysis.evaluate("fitaqa", "baseline:A", repeats=n, **SMALL).breakdown() for n in (1, 3))
    names = ["task", "metric", "group", "n", "estimate", "ci_low", "ci_high"]
    pd.testing.assert_frame_equal(often[names], once[names])


def test_a_server_is_asked_once_for_each_repeat_and_needs_a_temperature(server):
    given = {"base_url": server.url, "frames": 0, "limit": 4, "repeats": 2} | SMALL
    with pytest.raises(analysis.InputError, match="temperature"):
        analysis.evaluate("actionlens", "openai:m", **given)
    estimate = analysis.evaluate("actionlens", "openai:m", temperature=1, dry_run=True, **given)
    scored = analysis.evaluate("actionlens", "openai:m", temperature=1, **given)
    assert estimate.requests == len(scored.run.history()) == 2 * len(scored.items)


@pytest.mark.parametrize(("benchmark", "metric"), [("fitaqa", "miou"), ("egoactionbench", "Semantic")])
@pytest.mark.slow
def test_repeats_of_any_task_give_the_mean_of_their_runs(benchmark, metric):
    data, tables, alone = analysis.load(benchmark, data="demo"), [], []
    for seed in range(2):
        file = releases.predictions(f"{seed}.jsonl", data, 0.5, seed)
        alone.append(headline(analysis.evaluate(benchmark, predictions=file, **SMALL), metric))
        tables.append(pd.read_json(file, lines=True, dtype=str))
    both = analysis.evaluate(benchmark, "both", predictions=pd.concat(tables), repeats=2, **SMALL)
    row = both.breakdown(metric=metric).iloc[0]
    assert [row["estimate"], row["repeat_sd"]] == pytest.approx([np.mean(alone), np.std(alone, ddof=1)])


def test_several_peoples_answers_import_as_repeats_with_their_agreement():
    items = analysis.load("actionlens", data="demo").items.head(30)
    answers = np.random.default_rng(0).choice(list("AAB"), (30, 3))
    table = pd.DataFrame(answers, items["item_id"], ["Ann", "Bo", "Cy"]).melt(
        var_name="Rater", value_name="response", ignore_index=False
    )
    table.drop(columns="Rater").to_csv("bare.csv")
    with pytest.raises(analysis.InputError, match="`seed`, `repeat` or `rater`"):
        analysis.evaluate("actionlens", "people", predictions="bare.csv", **SMALL)
    table.to_csv("people.csv")
    scored = analysis.evaluate("actionlens", "people", predictions="people.csv", missing="skip", **SMALL)
    assert headline(scored, "accuracy") == pytest.approx(100 * (answers == items[["gold"]].to_numpy()).mean())
    kappa = fleiss_kappa(aggregate_raters(answers)[0])
    assert noted(scored, "repeat_agreement")[0]["kappa"] == pytest.approx(kappa)


def test_given_perception_tells_the_pairs_true_answer_and_says_so():
    plain, told = Recorder(), Recorder()
    given = {"frames": 0, "tasks": "judgement"} | SMALL
    before = analysis.evaluate("fitaqa", plain, **given)
    scored = analysis.evaluate("fitaqa", told, given_perception=True, **given)
    seeing = analysis.load("fitaqa", data="demo", tasks="perception").items
    truths = sorted(row.options[row.labels.index(row.gold)] for row in seeing.itertuples())
    assert sorted(re.search('" is: (.*)', prompt)[1] for _, prompt in told.seen) == truths
    assert not any("true answer" in prompt for _, prompt in plain.seen) and "our reading" not in before.caveat
    assert "our reading" in analysis.evaluate("fitaqa", scored.run.name, n_boot=20).caveat
    assert json.loads(Path(scored.run.folder, "run.json").read_text())["settings"]["given_perception"]
    with pytest.raises(analysis.InputError, match="takes no parameter given_perception"):
        analysis.evaluate("exact", given_perception=True, **SMALL)
