"""Where models agree, where they differ, and which items all of them get wrong."""

from collections import Counter

import pandas as pd
from matplotlib.figure import Figure

from analysis.kinds.choice import right_answers
from analysis.report import plots
from analysis.report.views.compare import each
from analysis.results.comparison import Comparison
from analysis.results.contest import Contest


def all_wrong(comparison: Comparison) -> pd.DataFrame:
    """Candidates for label errors: those on which the models also agree with each other come first."""
    found = [pd.DataFrame()]
    for contest in filter(_has_rivals, comparison.contests):
        wrong = contest.answers("picked")[(contest.answers("score") == 0).all(axis=1)].dropna(how="all")
        votes = [Counter(row.dropna()).most_common(1)[0] for _, row in wrong.iterrows()]
        items = next(iter(contest.runs.values())).items
        table = pd.DataFrame(votes, wrong.index, ["most picked", "models"])
        table.insert(0, "labelled right", right_answers(items))
        table.insert(0, "question", items.set_index("item_id")["question"])
        found.append(table.sort_values("models", ascending=False, kind="stable").reset_index(names="item_id"))
    return pd.concat(found, ignore_index=True)


def _has_rivals(contest: Contest) -> bool:
    return contest.has_options and len(contest.runs) > 1


# Released calls. The notebooks of earlier versions make them; today's do the same in their cells.


@each
def same_answer(contest: Contest) -> Figure | None:
    """How often each two models pick the same option."""
    if not _has_rivals(contest):
        return None
    picks = contest.answers("picked")
    same = pd.DataFrame({model: 100 * picks.drop(columns=model).eq(picks[model], axis=0).mean() for model in picks})
    note = f"Questions on which two models pick the same option (%); n = {len(picks):,}."
    return plots.matrix(same.loc[picks.columns], note=note)


@each
def models_right(contest: Contest) -> Figure | None:
    """The questions, counted by how many models get them right."""
    if not _has_rivals(contest):
        return None
    right = contest.answers("score").sum(axis=1).round().astype(int)
    return plots.histogram(right, "Models that are right", "Questions")
