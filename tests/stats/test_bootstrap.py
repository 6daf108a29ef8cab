import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from analysis.kinds.choice import ACCURACY
from analysis.stats import bootstrap
from analysis.stats.paired import scores_and_pairs
from analysis.stats.sums import Metric, Ratio, cluster_index, tally
from tests.support.simulation import clustered


def estimate(units, metric=ACCURACY, by=(), seed=0, n_boot=10_000):
    return scores_and_pairs({"m": units}, [metric], by, seed, n_boot)[0]


def scipy_interval(sums, statistic):
    result = stats.bootstrap(
        (np.arange(len(sums)),), lambda rows: statistic(sums[rows].sum(0)), vectorized=False, method="percentile", rng=1
    )
    return 100 * np.array(result.confidence_interval)


def test_accuracy_agrees_with_scipy():
    units = clustered(np.random.default_rng(0), 64)
    sums = units.groupby("cluster")["score"].agg(["sum", "size"]).to_numpy()
    [row] = estimate(units).to_dict("records")
    assert (row["method"], row["n"], row["n_clusters"]) == ("percentile", len(units), 64)
    assert row["estimate"] == pytest.approx(100 * units["score"].mean())
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(scipy_interval(sums, lambda s: s[0] / s[1]), abs=0.3)


def test_a_macro_mean_is_recomputed_in_each_draw():
    rng = np.random.default_rng(1)
    units = clustered(rng, 80)
    units["kind"] = rng.random(len(units)) < 0.1
    sums = units.pivot_table("score", "cluster", "kind", ["sum", "count"], fill_value=0).to_numpy()
    [row] = estimate(units, Metric("macro", "score", over="kind")).to_dict("records")
    assert row["estimate"] == pytest.approx(100 * units.groupby("kind")["score"].mean().mean())
    expected = scipy_interval(sums, lambda s: (s[0] / s[2] + s[1] / s[3]) / 2)
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(expected, abs=0.4)


def test_percentiles_agree_with_numpy():
    rng = np.random.default_rng(0)
    plain = rng.normal(size=(4, 10_000))
    gaps = np.where(rng.random(plain.shape) < [[0.001], [0.02], [0.04], [0.5]], np.nan, plain)
    mostly_equal = [plain * (rng.random(plain.shape) < share) for share in (0, 0.02, 0.048, 0.05, 0.052, 0.1)]
    draws = np.vstack([plain, np.sort(plain), -np.sort(plain), gaps, *mostly_equal])
    expected = np.nanpercentile(draws, [2.5, 97.5], axis=1)
    assert np.array(bootstrap.percentiles(draws)) == pytest.approx(expected, rel=1e-12, abs=1e-15)


@pytest.mark.parametrize("n_groups", [2, 60])
def test_each_draw_is_the_mean_of_the_clusters_that_it_drew(n_groups):
    units = clustered(np.random.default_rng(2), 300)
    clusters = cluster_index(units)
    places = clusters.get_indexer(units["cluster"])
    units["kind"] = places % n_groups
    sums = tally(units, [ACCURACY], ["kind"], clusters)
    draws, weights = bootstrap.resample(sums, 0, 3000), bootstrap.resampling_weights(300, 3000, 0)
    for draw in (0, 1500, 2999):
        drawn = units.loc[units.index.repeat(weights[places, draw])]
        expected = drawn.groupby("kind")["score"].mean().reindex(sums.table["group"].astype(int))
        assert draws[:, draw] == pytest.approx(expected.to_numpy(), nan_ok=True)


@pytest.mark.parametrize(("clusters", "lowest", "highest"), [(64, 0.93, 0.97), (8, 0.93, 1)])
@pytest.mark.slow
def test_intervals_cover_the_truth(clusters, lowest, highest):
    rng = np.random.default_rng(2)
    # Each simulated study is a group; they share cluster names, and so resamples, but not data.
    studies = pd.concat([clustered(rng, clusters).assign(study=study) for study in range(2000)])
    table = estimate(studies, by=["study"], n_boot=2000)
    assert len(table) == 2000
    assert lowest <= ((table["ci_low"] <= 60) & (table["ci_high"] >= 60)).mean() <= highest


@pytest.mark.parametrize("score", [0, 1])
def test_all_right_or_all_wrong_counts_each_cluster_once(score):
    [row] = estimate(pd.DataFrame({"cluster": np.repeat(range(40), 10), "score": score})).to_dict("records")
    wilson = proportion_confint(40 * score, 40, 2 * stats.norm.sf(stats.t.ppf(0.975, 39)), "wilson")
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(100 * np.array(wilson), abs=1e-6)


def test_two_clusters_get_no_interval():
    [row] = estimate(pd.DataFrame({"cluster": [0, 0, 1, 1], "score": [1, 0, 1, 1]})).to_dict("records")
    assert (row["estimate"], row["method"]) == (75, "none") and np.isnan([row["ci_low"], row["ci_high"]]).all()


def test_the_seed_decides_the_draws_and_the_order_of_rows_does_not():
    units = clustered(np.random.default_rng(3), 50)
    pd.testing.assert_frame_equal(estimate(units), estimate(units.sample(frac=1, random_state=0)))
    assert estimate(units)["ci_low"].item() != estimate(units, seed=1)["ci_low"].item()


def test_a_unit_counts_under_each_of_its_labels():
    units = pd.DataFrame({"cluster": [0, 1, 2], "score": [1, 0, 1], "label": [["a", "b"], ["b"], None]})
    assert estimate(units, by=["label"])[["group", "n", "estimate"]].to_numpy().tolist() == [
        ["a", 1, 100],
        ["b", 2, 50],
    ]


def test_a_mean_of_ratios_is_undefined_without_one_of_them():
    units = pd.DataFrame({"cluster": range(5), "score": 1.0, "never": 0.0})
    assert estimate(units, Metric("both", (Ratio("score"), Ratio("never", "never"))))["estimate"].isna().all()
