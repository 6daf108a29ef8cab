"""Where models agree, where they differ, and which items all of them get wrong."""

from collections import Counter

import pandas as pd

from analysis.metrics.choice import right_answers
from analysis.report import plots
from analysis.report.theme import PaperFigure
from analysis.report.views.compare import each
from analysis.results.comparison import Comparison
from analysis.results.contest import Contest


def _answers(contest: Contest) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """Items by models: the scores, and the options picked, as text. None unless there are options and rivals."""
    shared, scores, picks = contest.task.units["item_id"].unique(), {}, {}
    for model in contest.ranking["model"]:
        items = contest.runs[model].items.set_index("item_id").loc[shared]
        rows = zip(items["labels"], items["options"], items["answer"], strict=True)
        picks[model] = [dict(zip(labels, options, strict=False)).get(str(answer)) for labels, options, answer in rows]
        scores[model] = items["score"]
    has_options = items["labels"].map(len).all() and contest.name in contest.benchmark.max_tokens
    return (pd.DataFrame(scores), pd.DataFrame(picks, shared)) if has_options and len(scores) > 1 else None


@each
def same_answer(contest: Contest) -> PaperFigure | None:
    """How often each two models pick the same option."""
    if (answers := _answers(contest)) is None:
        return None
    picks = answers[1]
    codes = pd.DataFrame(pd.factorize(picks.to_numpy().ravel())[0].reshape(picks.shape), columns=picks.columns)
    same = pd.DataFrame({model: 100 * (codes.eq(codes[model], axis=0) & (codes >= 0)).mean() for model in codes})
    same = same.mask([[a == b for a in same] for b in same])
    note = f"Questions on which two models pick the same option (%); n = {len(picks):,}."
    return plots.matrix(same, same.map("{:.0f}".format), note, cmap="viridis", vmin=0, vmax=100)


@each
def models_right(contest: Contest) -> PaperFigure | None:
    """The questions, counted by how many models get them right."""
    if (answers := _answers(contest)) is None:
        return None
    scores = answers[0]
    right = pd.Categorical(scores.sum(axis=1).round().astype(int), range(scores.shape[1] + 1))
    unit = f"Questions (n = {len(scores):,})"
    return plots.counts(pd.DataFrame({"models_that_are_right": right}), "models_that_are_right", unit=unit)


def all_wrong(comparison: Comparison) -> pd.DataFrame:
    """Candidates for label errors: those on which the models also agree with each other come first."""
    found = [pd.DataFrame()]
    for contest in comparison.contests:
        scores, picks = _answers(contest) or (None, None)
        if scores is not None and picks is not None:
            wrong = picks[(scores == 0).all(axis=1)].dropna(how="all")
            votes = [Counter(row.dropna()).most_common(1)[0] for _, row in wrong.iterrows()]
            items = next(iter(contest.runs.values())).items
            table = pd.DataFrame(votes, wrong.index, ["most picked", "models"])
            table.insert(0, "labelled right", right_answers(items))
            table.insert(0, "question", items.set_index("item_id")["question"])
            found.append(table.sort_values("models", ascending=False, kind="stable").reset_index(names="item_id"))
    return pd.concat(found, ignore_index=True)
