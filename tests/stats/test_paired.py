import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from analysis.kinds.choice import ACCURACY
from analysis.stats import paired
from analysis.stats.paired import scores_and_pairs
from analysis.stats.sums import Metric, cluster_index, tally
from tests.support.simulation import clustered, gap


def difference(a, b, by=(), n_boot=2000):
    return scores_and_pairs({"a": a, "b": b}, [ACCURACY], by, 0, n_boot)[1]


@pytest.mark.slow
def test_equal_models_are_told_apart_one_time_in_twenty():
    rng = np.random.default_rng(0)
    sizes = [rng.integers(5, 35, 64) for _ in range(2000)]
    a, b = (pd.concat([clustered(rng, 64, size).assign(study=n) for n, size in enumerate(sizes)]) for _ in "ab")
    pairs = difference(a, b, ["study"])
    assert len(pairs) == 2000
    assert 0.03 <= (pairs["p"] < 0.05).mean() <= 0.07
    assert 0.03 <= ((pairs["ci_low"] > 0) | (pairs["ci_high"] < 0)).mean() <= 0.07


def test_p_agrees_with_a_cluster_robust_regression():
    rng = np.random.default_rng(1)
    a, b = (clustered(rng, 50, np.full(50, 12)) for _ in "ab")
    fit = sm.OLS(a["score"] - b["score"], np.ones(600)).fit(
        cov_type="cluster", cov_kwds={"groups": a["cluster"]}, use_t=True
    )
    [row] = difference(a, b).to_dict("records")
    assert [row["difference"], row["se"], row["p"]] == pytest.approx(
        [100 * fit.params.item(), 100 * fit.bse.item(), fit.pvalues.item()]
    )


def test_identical_runs_get_p_of_one_and_an_interval_with_width():
    units = clustered(np.random.default_rng(2), 40, np.full(40, 5))
    [row] = difference(units, units).to_dict("records")
    assert (row["difference"], row["p"]) == (0, 1)
    _, exact = proportion_confint(0, 40, method="beta")  # Clopper and Pearson's bound after 0 of 40.
    assert row["ci_high"] == pytest.approx(100 * exact) == -row["ci_low"]


def test_four_differing_clusters_cannot_be_significant():
    a = pd.DataFrame({"cluster": range(200), "score": 1.0})
    assert difference(a, a.assign(score=1.0 * (a["cluster"] >= 4)))["p"].item() == pytest.approx(
        stats.binomtest(4, 4).pvalue
    )


def test_holm_by_hand():
    p = pd.Series([0.04, 0.001, np.nan, 0.03, 0.5, 0.03])
    # Five tests were made. In order they are multiplied by 5, 4, 3, 2 and 1, and none may fall below an earlier one.
    assert paired.holm(p).tolist() == pytest.approx([0.12, 0.005, np.nan, 0.12, 0.5, 0.12], nan_ok=True)


def test_a_rank_is_open_as_far_as_the_tests_leave_it():
    rows = [("a", "b", 3, 0.2), ("a", "c", 9, 0.01), ("b", "c", 6, 0.06), ("d", "a", -20, 0), ("d", "b", -17, 0)]
    pairs = pd.DataFrame([*rows, ("c", "d", 11, np.nan)], columns=["model_a", "model_b", "difference", "p_holm"])
    ranks = paired.rank_intervals(pd.Series(list("abcd")), pairs.assign(lower_is_better=False))
    assert np.transpose(ranks).tolist() == [[1, 2], [1, 3], [2, 4], [3, 4]]


def test_copies_of_one_answer_have_their_count_as_design_effect():
    units = pd.DataFrame({"cluster": np.repeat(range(10), 7), "score": np.repeat([0, 1] * 5, 7)})
    sums = [tally(table, [ACCURACY], (), cluster_index(table)) for table in (units, units.assign(cluster=range(70)))]
    assert paired.design_effect(*sums) == pytest.approx([7])
    assert paired.detectable(1) == pytest.approx(1.96 + 0.8416, abs=1e-3)


def test_a_gap_that_comes_from_the_mix_vanishes_when_adjusted():
    # Easy questions are 80% right and mostly GE; hard ones 20% right and mostly TIPS. So GE has 68%, and TIPS 32%.
    cells = [("easy", True, 40, 0.8), ("easy", False, 10, 0.8), ("hard", True, 10, 0.2), ("hard", False, 40, 0.2)]
    rows = [(kind, ge, float(n < size * right)) for kind, ge, size, right in cells for n in range(size)]
    units = pd.DataFrame(rows, columns=["activity", "ge", "score"]).assign(cluster=np.arange(100) // 2)
    raw, adjusted = (gap(units, units["ge"], by) for by in (None, "activity"))
    assert [raw["difference"], adjusted["difference"]] == pytest.approx([36, 0], abs=1e-9)
    assert adjusted["ci_low"] < 0 < raw["ci_low"]
    alone = gap(units.assign(cluster=range(100)), units["ge"])
    assert raw["ci_high"] - raw["ci_low"] > 1.3 * (alone["ci_high"] - alone["ci_low"])
    assert np.isnan(gap(units, units["activity"] == "easy", "activity")["difference"])


@pytest.mark.parametrize("within", [None, "activity"])
def test_with_many_takes_a_gap_agrees_with_a_cluster_robust_regression(within):
    rng = np.random.default_rng(4)
    units = clustered(rng, 400).eval("activity = cluster % 5")
    ge = pd.Series(rng.random(len(units)) < 0.2 + 0.1 * units["activity"])
    design = np.column_stack([ge, pd.get_dummies(units["activity"]) if within else np.ones(len(ge))]).astype(float)
    fit = sm.OLS(units["score"].to_numpy(), design).fit(cov_type="cluster", cov_kwds={"groups": units["cluster"]})
    found = gap(units, ge, within)
    assert found["difference"] == pytest.approx(100 * fit.params[0])
    assert [found["ci_low"], found["ci_high"]] == pytest.approx(100 * fit.conf_int()[0], abs=0.2)


def test_a_macro_difference_over_single_questions_is_a_paired_t_test():
    rng = np.random.default_rng(5)
    a, b = (clustered(rng, 120, np.ones(120, int)).eval("question = cluster") for _ in "ab")
    [row] = scores_and_pairs({"a": a, "b": b}, [Metric("macro", "score", over="question")], (), 0, 500)[1].to_dict(
        "records"
    )
    test = stats.ttest_rel(a["score"], b["score"])
    assert row["p"] == pytest.approx(test.pvalue)
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(100 * np.array(test.confidence_interval()), abs=1e-4)
