"""Simulated studies whose truth is known. The tests run a few, and `make bench` runs a grid of them."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.special import expit

import analysis
from analysis.kinds.base import ACCURACY
from analysis.kinds.task import Task
from analysis.parameters import ReportParameters
from analysis.results.errors import tags
from analysis.results.estimates import estimate
from analysis.stats import regression
from analysis.stats.paired import scores_and_pairs
from analysis.stats.sums import Metric
from tests.support import releases

TRUE_SHARES = pd.Series({"a": 50.0, "b": 26.0, "c": 19.0, "d": 5.0})


def clustered(rng, clusters, sizes=None):
    """Answers with a true accuracy of 60%, in clusters of unequal size and difficulty."""
    sizes = rng.integers(5, 35, clusters) if sizes is None else sizes
    skill = np.repeat(rng.beta(6, 4, clusters), sizes)
    return pd.DataFrame({"cluster": np.repeat(range(clusters), sizes), "score": 1.0 * (rng.random(len(skill)) < skill)})


def answers(rng, cluster, accuracy, correlation):
    """A score for each entry of `cluster`, with this true accuracy and this correlation within a cluster."""
    if not correlation:
        return 1.0 * (rng.random(len(cluster)) < accuracy)
    strength = 1 / correlation - 1
    skill = rng.beta(accuracy * strength, (1 - accuracy) * strength, cluster.max() + 1)
    return 1.0 * (rng.random(len(cluster)) < skill[cluster])


def coverage(studies, clusters, accuracy, correlation, size=19):
    """The percentage of studies whose interval holds the true accuracy. Clusters have about `size` answers."""
    rng, covered = np.random.default_rng(0), []
    for batch in np.array_split(range(studies), 1 + studies // 250):
        # Each study of a batch is a group; they share cluster names, and so resamples, but not data.
        sizes = rng.integers(1 + size // 4, 1 + size * 7 // 4, len(batch) * clusters)
        cluster = np.repeat(range(len(sizes)), sizes)
        score = answers(rng, cluster, accuracy, correlation)
        units = pd.DataFrame({"study": cluster // clusters, "cluster": cluster % clusters, "score": score})
        table = scores_and_pairs({"m": units}, [ACCURACY], ["study"], int(batch[0]), 1000)[0]
        covered += list((table["ci_low"] <= 100 * accuracy) & (100 * accuracy <= table["ci_high"]))
    return 100 * np.mean(covered)


def fitaqa_questions(limit=None, skewed=False):
    """The clusters and questions of FitAQA's perception task, as `limit` leaves them.

    `skewed` makes a few questions common and leaves many that are asked once.
    """
    folder = Path("fitaqa") if Path("fitaqa").exists() else releases.fitaqa("fitaqa")
    items = analysis.load("fitaqa", data=folder, limit=limit).items.query("task == 'perception'")
    question = np.random.default_rng(0).zipf(1.25, len(items)) % 900 if skewed else items["question"]
    return pd.DataFrame({"cluster": pd.factorize(items["cluster"])[0], "question": pd.factorize(question)[0]})


def macro_rates(studies, units, correlation):
    """Two equal models' question-macro accuracy: the percentages of p < 0.05, intervals without 0, and coverage."""
    rng, found = np.random.default_rng(0), []
    cluster, question = units["cluster"].to_numpy(), units["question"].to_numpy()
    for batch in np.array_split(range(studies), 1 + studies * cluster.max() * question.max() // 2_000_000):
        many = pd.concat([units.assign(study=study) for study in batch], ignore_index=True)
        models = {
            name: many.assign(score=np.concatenate([answers(rng, cluster, 0.6, correlation) for _ in batch]))
            for name in "ab"
        }
        scores, pairs = scores_and_pairs(models, [Metric("macro", "score", over="question")], ["study"], 0, 200)
        covered = ((scores["ci_low"] <= 60) & (scores["ci_high"] >= 60))[: len(batch)]
        found.append(np.column_stack([pairs["p"] < 0.05, (pairs["ci_low"] > 0) | (pairs["ci_high"] < 0), covered]))
    return 100 * np.concatenate(found).mean(0)


def gap_rejections(studies, ge_takes, accuracy, correlation, within=None, size=6):
    """The percentage of studies with p < 0.05 where GE, on `ge_takes` of 60 takes, is truly as hard as TIPS."""
    rng, rejected = np.random.default_rng(0), []
    for _ in range(studies):
        take = np.repeat(range(60), rng.integers(1, 2 * size, 60))
        units = pd.DataFrame(
            {"cluster": take, "activity": take % 4, "score": answers(rng, take, accuracy, correlation)}
        )
        rejected.append(gap(units, units["cluster"] < ge_takes, within)["p"] < 0.05)
    return 100 * np.mean(rejected)


def gap(units, treated, within=None):
    """The difference that being `treated` makes to `score`, as the ExAct notebook takes it."""
    formula = "score ~ treated" + (f" + C({within})" if within else "")
    fit = smf.ols(formula, units.assign(treated=treated.astype(float))).fit()
    return regression.effect(fit, "treated", units["cluster"])


def seeds_test(first, second, cluster):
    """The scores and the difference of two methods, each a list of its runs' scores on the same items."""

    def task(scores, **more):
        units = pd.DataFrame({"item_id": np.arange(len(cluster)), "cluster": cluster, "score": scores})
        return Task(units, [ACCURACY], **more)

    tasks = {name: task(np.mean(runs, 0), runs=list(map(task, runs))) for name, runs in (("a", first), ("b", second))}
    scores, differences = estimate(tasks, [ACCURACY], (), 0, 20, [("a", "b")])
    return scores, differences.iloc[0]


def seed_rates(studies, seeds, seed_sd, gain=0.0, videos=100, size=10):
    """How often two methods are told apart, and how often the first one's interval holds its true score of 50%.

    In logits, videos and questions vary by 0.7 and 1 for every run alike, and a seed's skill by `seed_sd`.
    """
    rng, found, covered = np.random.default_rng(0), 0, 0
    cluster = np.repeat(np.arange(videos), size)
    for _ in range(studies):
        ease = rng.normal(0, 0.7, videos)[cluster] + rng.normal(0, 1, len(cluster))
        skills = rng.normal([[0], [gain]], seed_sd, (2, seeds))
        first, second = 1.0 * (rng.random((2, seeds, len(cluster))) < expit(ease + skills[..., None]))
        scores, difference = seeds_test(first, second, cluster)
        found += difference["p"] < 0.05
        covered += scores["ci_low"].iloc[0] <= 50 <= scores["ci_high"].iloc[0]
    return 100 * found / studies, 100 * covered / studies


def bert_seeds(folder, name):
    """Each of ten seeds' scores, and the items' clusters."""
    table = pd.read_csv(folder / "bert-seeds" / f"{name}.csv")
    gold, cluster = ("gold_entailed", "id") if name == "hans" else ("gold", "premise_group")
    return table.filter(like="seed").eq(table[gold], axis=0).to_numpy(float).T, table[cluster].to_numpy()


def splits(seeds):
    """Every way to take two groups of so many out of ten seeds."""
    groups = list(map(list, combinations(range(10), seeds)))
    return [(a, b) for a, b in combinations(groups, 2) if not set(a) & set(b)]


def tagged_errors(rng, wrong_share, n_wrong=1500, n_checked=100, videos=150):
    """Wrong answers, people's tags on a sample, and a tagger's on all, whose mistakes lean to one category.

    Each video has its own mix of the categories, whose true shares are TRUE_SHARES.
    """
    cluster = rng.integers(videos, size=n_wrong)
    mixes = rng.dirichlet(10 * TRUE_SHARES.to_numpy() / 100, videos)
    truth = (rng.random(n_wrong)[:, None] > mixes.cumsum(1)[cluster]).sum(1)
    mistake = np.where((truth != 2) & (rng.random(n_wrong) < 0.8), 2, (truth + rng.integers(1, 4, n_wrong)) % 4)
    said = np.where(rng.random(n_wrong) < wrong_share, mistake, truth)
    wrong = pd.DataFrame({"model": "m", "item_id": np.arange(n_wrong), "cluster": cluster, "weight": 1.0})
    people = wrong.assign(category=TRUE_SHARES.index[truth]).sample(n_checked, random_state=rng)
    return wrong, people, wrong.assign(category=TRUE_SHARES.index[said])


def tagger_rates(studies, wrong_share):
    """Each category's coverage, and the intervals' mean width beside that from people's tags alone."""
    rng, given, covered, widths = np.random.default_rng(0), ReportParameters(n_boot=500), [], []
    for _ in range(studies):
        wrong, people, tagger = tagged_errors(rng, wrong_share)
        both, alone = (
            tags.taxonomy(wrong, people, theirs, (), given).set_index("category") for theirs in (tagger, tagger.head(0))
        )
        covered.append(both["ci_low"].le(TRUE_SHARES) & both["ci_high"].ge(TRUE_SHARES))
        widths.append([(table["ci_high"] - table["ci_low"]).mean() for table in (both, alone)])
    return 100 * pd.DataFrame(covered).mean(), *np.mean(widths, 0)
