"""Each kind of answer with a model of one's own, and in a comparison, a study, a report, the viewer and the errors."""

from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.report import score_tables
from tests.support.outputs import shown


class Counter:
    """It knows the count of every other question, and says 40 to the rest."""

    name = "counter"

    def generate(self, frames, prompt):
        number = int(prompt.split()[1].rstrip("?"))
        return f"{40 if number % 2 else number} times"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "answer", "metric", "errors"),
    [
        ("number", "{}", "within_one", {"too high": 6}),
        ("free_text", "{} times", "exact_match", {"wrong answer": 6}),
    ],
)
def test_a_kind_works_wherever_choices_do(task, answer, metric, errors):
    rows = [{"id": n, "question": f"Clip {n}?", "answer": answer.format(n), "side": "ab"[n // 6]} for n in range(12)]
    pd.DataFrame(rows).to_csv("reps.csv", index=False)
    own = analysis.evaluate("reps.csv", Counter(), task=task, frames=0, n_boot=50)
    constant = analysis.evaluate("reps.csv", "baseline:constant", n_boot=50)
    assert own.breakdown(metric=metric)["estimate"].item() == 50

    compared = analysis.compare("reps", n_boot=50)
    assert compared.ranking["model"].tolist() == ["counter", "baseline:constant"]
    for name, result in {"own": own, "constant": constant, "compared": compared}.items():
        report = analysis.open_report(result, name)
        report.findings()
        report.finish()
        assert "nan" not in Path(name, "report.html").read_text().split("<script")[0].split()
    assert pd.read_csv("own/items.csv").set_index("item_id").loc[3, "gold"] in (3, '["3 times"]')

    models = {"Ours": own.run.name, "Constant": constant.run.name}
    study = analysis.run_study(benchmarks=["reps.csv"], task=task, models=models, n_boot=50)
    assert "50.0" in shown(score_tables.table(score_tables.benchmark_cells(study, "reps"))).to_numpy()

    units = analysis.analyse_errors("reps", [own, constant], n_boot=50).units.query("model == 'counter' and wrong")
    assert units["kind"].astype(str).value_counts().to_dict() == errors
    assert "40 times" in str(analysis.show("3", own, constant))
    assert analysis.browse(own, constant).page["count"] == 12
