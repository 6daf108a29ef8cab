"""A user's own columns, selections and metrics. Expected values come from pandas and statsmodels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import analysis
from analysis.stats.regression import effect
from tests.support import releases
from tests.support.outputs import notes


def simulated(benchmark, name="m", skill=0.6):
    file = releases.predictions(f"{name}.jsonl", analysis.load(benchmark, data="demo"), skill)
    return analysis.evaluate(benchmark, name, data="demo", predictions=file, n_boot=200)


def estimates(table):
    return table.set_index("group")["estimate"].to_dict()


def means(items, by, column="score"):
    return pytest.approx({str(group): 100 * rows[column].mean() for group, rows in items.groupby(by)})


@pytest.mark.slow
@pytest.mark.parametrize("benchmark, facet", [("actionlens", "diagnostic"), ("exact", "domain")])
def test_a_facet_that_is_recoded_in_place_after_a_breakdown_gives_its_new_groups(benchmark, facet):
    scored = simulated(benchmark)
    scored.metrics()
    items = scored.items
    items[facet] = np.where(items[facet] == items[facet].iloc[0], "first", "others")
    assert estimates(scored.breakdown(facet)) == means(items, facet)
    items.loc[:9, facet] = "ten"
    assert estimates(scored.breakdown(facet)) == means(items, facet)


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        "items.loc[items.score == 0, 'score'] = 1.0",
        "items['gold'] = items['answer']",
        "items['answer'] = items['gold']",
        "items.loc[0, 'response'] = 'None of these'",
        "items.at[0, 'options'].reverse()",
        "items.drop(items.index[:5], inplace=True)",
        "items['cluster'] = 'one video'",
    ],
)
def test_an_edit_in_place_that_the_metrics_cannot_follow_is_refused_at_every_door(edit):
    scored = simulated("actionlens")
    scored.metrics()
    compared = analysis.compare("actionlens", [scored], n_boot=20)
    exec(edit, {"items": scored.items})
    for door in (
        scored.breakdown,
        scored.metrics,
        scored.units,
        scored.assign,
        lambda: scored.where(diagnostic="D2"),
        lambda: analysis.compare("actionlens", [scored]),
        lambda: analysis.open_report(scored, "out"),
        lambda: analysis.open_report(compared, "out"),
    ):
        with pytest.raises(analysis.InputError, match="in place"):
            door()


@pytest.mark.slow
@pytest.mark.parametrize("benchmark", ["actionlens", "fitaqa"])
def test_another_order_another_type_or_a_new_column_is_no_edit(benchmark):
    scored = simulated(benchmark)
    before = scored.breakdown()["estimate"].tolist()
    scored.items.sort_values("score", inplace=True, ignore_index=True)
    scored.items["cluster"] = scored.items["cluster"].astype("category")
    scored.items["mine"] = 1
    assert scored.breakdown()["estimate"].tolist() == before


def test_values_from_a_merge_are_refused_where_their_row_numbers_would_put_them_on_other_items():
    ours, theirs = simulated("actionlens").where(score=1), simulated("actionlens", "other", 0.3)
    merged = ours.items[["item_id"]].merge(theirs.items[["item_id", "score"]])
    with pytest.raises(analysis.InputError, match="wrong items.*set_index"):
        ours.assign(other=merged["score"])
    for values in (merged.set_index("item_id")["score"], theirs.items["score"]):
        assert ours.assign(other=values).items["other"].tolist() == merged["score"].tolist()


def test_a_whole_column_is_refused_by_where_if_it_could_be_meant_row_by_row():
    scored = simulated("actionlens")
    items = scored.items
    with pytest.raises(analysis.InputError, match="row by row"):
        scored.where(answer=items["gold"])
    assert len(scored.where(answer=items["gold"].drop_duplicates()).items) == items["answer"].isin(items["gold"]).sum()
    backwards = pd.Series(items["item_id"].tolist()[::-1])
    assert len(scored.where(item_id=backwards, cluster=items["cluster"]).items) == len(items)


def test_metrics_come_in_the_order_asked_for_whichever_were_worked_out_before():
    scored, names = simulated("fitaqa"), ["false_alarm_rate", "accuracy", "miss_rate"]
    fresh = scored.assign().breakdown("source", task="perception", metric=names)
    scored.breakdown("source", task="perception", metric=["miss_rate", "accuracy"])
    table = scored.breakdown("source", task="perception", metric=names)
    assert table["metric"].unique().tolist() == names
    pd.testing.assert_frame_equal(table, fresh)


def test_a_new_or_recoded_column_is_a_facet_and_leaves_the_run_and_its_scores_as_they_were():
    scored = simulated("actionlens")
    before = scored.metrics()
    mine = scored.assign(
        is_long=lambda items: items["question"].str.len() > 50, diagnostic=lambda i: i.diagnostic < "D3"
    )
    for facet in ("is_long", "diagnostic"):
        assert estimates(mine.breakdown(facet)) == means(mine.items, facet)
    assert mine.breakdown().equals(scored.breakdown()) and scored.metrics().equals(before)
    assert "is_long" not in scored.items and "is_long" in mine.units()


@pytest.mark.parametrize("name", ["hit", "positive", "group", "n", "metric", "model", "chance", "estimate", "caveat"])
@pytest.mark.slow
def test_a_column_may_have_a_name_that_the_package_uses_inside(name):
    scored = simulated("fitaqa")
    mine = scored.assign(**{name: scored.items["exercise"]})
    assert estimates(mine.breakdown(name, task="judgement")) == estimates(
        scored.breakdown("exercise", task="judgement")
    )


def test_values_by_item_id_follow_their_items_in_any_order():
    scored = simulated("actionlens")
    by_id = scored.items.set_index("item_id")["gold"].iloc[::-1]
    for values in (by_id, by_id.to_dict()):
        assert scored.assign(mine=values).items["mine"].tolist() == scored.items["gold"].tolist()


@pytest.mark.parametrize("benchmark", ["exact", "fitaqa", "actionlens", "egoactionbench"])
@pytest.mark.slow
def test_every_column_of_the_items_is_a_facet(benchmark):
    scored = analysis.evaluate(benchmark, data="demo", n_boot=20, limit=12)
    for column in scored.items:
        assert scored.breakdown(column).empty == scored.items[column].explode().isna().all(), column


def test_a_breakdown_by_the_answer_has_the_chance_of_those_questions():
    scored = simulated("actionlens")
    table, items = scored.breakdown("answer"), scored.items.assign(even=1 / scored.items["labels"].str.len())
    assert estimates(table) == means(items, "answer")
    assert table.set_index("group")["chance"].to_dict() == means(items, "answer", "even")


def test_an_own_metric_is_the_mean_of_the_known_values_with_the_interval_of_a_built_in_one():
    scored = simulated("actionlens")
    mine = scored.assign(right=lambda i: i.score == 1, half=lambda i: (i.score / 2).where(i.diagnostic != "D1"))
    numbers = ["n", "n_clusters", "estimate", "ci_low", "ci_high"]
    pd.testing.assert_frame_equal(mine.breakdown(metric="right")[numbers], scored.breakdown(metric="accuracy")[numbers])
    assert estimates(mine.breakdown("diagnostic", metric="half")) == means(
        mine.items.dropna(subset="half"), "diagnostic", "half"
    )


def test_an_own_metric_counts_a_grounding_question_once_and_a_pair_not_again():
    scored = simulated("fitaqa")
    table = scored.assign(good=lambda items: items.score > 0.5).breakdown(metric="good")
    assert table.set_index("task")["n"].to_dict() == scored.items["task"].value_counts().to_dict()


def test_a_new_cluster_is_what_is_resampled():
    scored = simulated("actionlens").assign(cluster=lambda items: items["diagnostic"])
    assert scored.breakdown()["n_clusters"].tolist() == [5, 5]


@pytest.mark.slow
def test_units_are_what_a_metric_is_the_mean_over():
    fit, ego = simulated("fitaqa"), simulated("egoactionbench")
    for scored, task, column, metric in (
        (fit, "perception", "score", "accuracy"),
        (fit, "paired", "score", "both_correct"),
        (fit, "temporal_grounding", "iou", "miou"),
        (ego, "dense_captioning", "tiou", "m_tIoU"),
    ):
        row, units = scored.breakdown(task=task, metric=metric).iloc[0], scored.units(task)
        assert (len(units), 100 * units[column].mean()) == (row["n"], pytest.approx(row["estimate"]))
    assert len(ego.units()) == ego.items["gold"].str.len().sum()


def test_where_takes_numbers_series_arrays_and_none():
    scored = simulated("actionlens")
    items = scored.items
    wrong = items.loc[items["score"] == 0, "item_id"]
    for values in (
        {"score": 0},
        {"score": [0.0]},
        {"item_id": wrong},
        {"item_id": wrong.to_numpy()},
        {"item_id": set(wrong)},
    ):
        assert scored.where(**values).items["item_id"].tolist() == wrong.tolist()
    assert len(scored.where(answer=None).items) == items["answer"].isna().sum() > 0
    assert f"{len(wrong)} of 80 items, with item_id in {len(wrong)} values" in scored.where(item_id=wrong).caveat


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.assign(score=1), "score cannot be assigned"),
        (lambda s: s.assign(accuracy=1), "accuracy cannot be assigned"),
        (lambda s: s.assign(x=[1, 2]), "2 values for 80 items"),
        (lambda s: s.assign(x=pd.Series({"other": 1})), "matches no item"),
        (lambda s: s.assign(x=7).breakdown(metric="x"), "runs from 7 to 7"),
        (lambda s: s.breakdown(metric="diagnostic"), 'write breakdown."diagnostic"'),
        (lambda s: analysis.compare("exact", [s]), "is no run of exact"),
        (lambda s: analysis.compare("actionlens", [s, s.assign(x=1)]), "stands twice"),
        (lambda s: analysis.compare("actionlens", {"a": s, "b": s.assign(x=1)}, metric="x"), "a has no column x"),
        (lambda s: analysis.compare("actionlens", [s], missing="skip"), "scored already"),
        (lambda s: analysis.compare("actionlens", {"a": s, "b": s.assign(cluster="one")}), "different source videos"),
    ],
)
def test_what_would_give_a_wrong_number_is_refused(call, message):
    with pytest.raises(analysis.InputError, match=message):
        call(analysis.evaluate("actionlens", data="demo", n_boot=20))


@pytest.mark.slow
def test_a_paired_test_on_an_own_metric_agrees_with_a_cluster_robust_regression(real_runs):
    runs = [real_runs[name].assign(picks_b=lambda items: items["answer"] == "B") for name in ("gpt", "gemini")]
    [pair] = analysis.compare("actionlens", runs, metric="picks_b").pairs.to_dict("records")
    first, second = (run.items.set_index("item_id") for run in runs)
    gaps = first.assign(gap=100.0 * first["picks_b"] - 100.0 * second["picks_b"])
    fit = smf.ols("gap ~ 1", gaps).fit(
        cov_type="cluster", cov_kwds={"groups": gaps["cluster"].factorize()[0]}, use_t=True
    )
    assert (pair["metric"], pair["difference"]) == ("picks_b", pytest.approx(fit.params.iloc[0]))
    assert pair["p"] == pytest.approx(fit.pvalues.iloc[0], rel=0.1)
    assert [pair["ci_low"], pair["ci_high"]] == pytest.approx(fit.conf_int().iloc[0].tolist(), abs=0.3)


@pytest.mark.slow
def test_filtered_and_assigned_runs_are_compared_on_their_items_and_by_their_columns(real_runs):
    gpt, qwen = (real_runs[name].assign(is_d2=lambda items: items["diagnostic"] == "D2") for name in ("gpt", "qwen"))
    right = {run.model: run.items.query("is_d2")["score"].sum() for run in (gpt, qwen)}
    gap = pytest.approx(100 * (right["gpt"] - right["qwen"]) / 250)
    by_facet = analysis.compare("actionlens", [gpt, qwen], n_boot=50).pairs_by_facet
    assert by_facet.query("facet == 'is_d2' and group == 'True'")["difference"].item() == gap
    pair = analysis.compare("actionlens", [gpt.where(diagnostic="D2"), "qwen"], n_boot=50).pairs.iloc[0]
    assert (pair["n"], pair["difference"]) == (250, gap) and "diagnostic=D2" in pair["caveat"]


def test_an_effect_is_the_formulas_coefficient_with_the_interval_of_refits_without_each_video():
    rng = np.random.default_rng(0)
    video = np.repeat(np.arange(200), 4)
    table = pd.DataFrame({"video": video, "kind": video % 3, "is_ge": 1.0 * (rng.random(800) < 0.3 + video % 3 / 5)})
    table["score"] = 1.0 * (rng.random(800) < 0.3 + 0.1 * table["is_ge"] + table["kind"] / 6)
    table.loc[0, "score"] = np.nan
    fit = smf.ols("score ~ is_ge + C(kind)", table).fit()
    found = effect(fit, "is_ge", table["video"])
    x, y, kept = fit.model.exog, fit.model.endog, video[1:]
    refits = [np.linalg.lstsq(x[kept != one], y[kept != one])[0][-1] for one in range(200)]
    assert (found["n"], found["difference"]) == (799, pytest.approx(100 * fit.params["is_ge"]))
    assert found["ci_high"] - found["difference"] == pytest.approx(
        100 * 1.975 * np.sqrt(199 * np.var(refits)), rel=0.04
    )


@pytest.mark.slow
def test_a_metric_with_gaps_is_compared_where_every_run_has_a_value(real_runs):
    def on(name, *diagnostics):
        return real_runs[name].assign(ok=lambda items: items["score"].where(items["diagnostic"].isin(diagnostics)))

    compared = analysis.compare("actionlens", [on("gpt", "D2", "D3"), on("qwen", "D2", "D5")], metric="ok", n_boot=50)
    # The authors' audit gives 190 and 175 of the 250 questions of D2.
    assert compared.pairs[["n", "difference"]].iloc[0].tolist() == [250, pytest.approx(6.0)]
    assert notes(compared, "shared_items") == [((), {"n": 250, "of": 1194})]


@pytest.mark.slow
def test_a_table_of_a_selection_does_not_quote_the_whole_runs_upper_bound(real_runs):
    report = analysis.open_report(real_runs["gemini"], "out")
    for name, scored in (("whole", real_runs["gemini"]), ("part", real_runs["gemini"].where(diagnostic="D1"))):
        report.add(scored.published()[0].drop(columns=["ci_low", "ci_high"]), name)
    report.finish()
    whole, part = (Path(f"out/tables/{name}.tex").read_text() for name in ("whole", "part"))
    assert "2.0 points" in whole and "2.0 points" not in part and "diagnostic=D1" in part


def test_where_takes_a_condition_in_any_usual_form():
    scored = analysis.evaluate("actionlens", "baseline:A", data="demo", n_boot=20)
    mask = scored.items["gold"] == "B"
    by_id = mask.set_axis(scored.items["item_id"])[::-1]
    for condition in (mask, mask[::-1], mask.to_numpy(), by_id, lambda items: items["gold"] == "B"):
        assert scored.where(condition).items["item_id"].tolist() == scored.items["item_id"][mask].tolist()
    assert len(scored.where(diagnostic="D1").where(mask).items) == mask[:16].sum()
    for condition in (mask[:5], scored.items["score"], mask & False):
        with pytest.raises(analysis.InputError, match="condition"):
            scored.where(condition)
