"""A study's tables as they go into a paper: typed rows, marks, ablations of several models, and the venues' rules."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis import InputError, score_tables
from analysis.report import latex
from analysis.report.paper import method, objections
from tests.support import papermill, releases
from tests.support.outputs import emphases, notes, shown


@pytest.fixture(autouse=True)
def files():
    """Two benchmarks of 100 questions. In the log N.csv, the first N replies are right."""
    for name in ("one", "two"):
        rows = {"id": range(100), "question": "?", "A": "x", "B": "y", "answer": "A", "sport": ["golf", "judo"] * 50}
        pd.DataFrame(rows).to_csv(f"{name}.csv", index=False)
    for right in (20, 22, 50, 60, 70, 79, 80):
        pd.DataFrame({"id": range(100), "response": list("A" * right + "B" * (100 - right))}).to_csv(f"{right}.csv")


STUDY = """
benchmarks: [one.csv, two.csv]
reference: Ours
n_boot: 50
models:
  Ours: {predictions: {one: [70.csv, 80.csv], two: [60.csv, 80.csv]}, columns: {Size: 8B}, frames: 8}
  Base: {predictions: {one: 20.csv}, scores: {one: 99.9, two: 30.25}, cite: "a:1", columns: {Size: 72B}, frames: 8}
  Theirs: {scores: {one: {Accuracy: 90.10, golf: 88}, two: 50}, cite: their_key}
captions: {main: "100% ours & theirs.", one: {latex: '$T=8$.'}, one-groups: Mine.}
"""


def run(text=STUDY, **more):
    Path("study.yml").write_text(text)
    return analysis.run_study(study="study.yml", **more)


@pytest.mark.slow
def test_typed_rows_keep_their_digits_take_part_in_bold_and_are_never_tested():
    study = run()
    table = score_tables.table(score_tables.main_cells(study))
    assert shown(table).head(4).to_numpy().tolist() == [
        ["n", "", "100", "100", ""],
        ["Ours", "8B", "75.0 ± 7.1", "70.0 ± 14.1", "72.5"],
        ["Base", "72B", "20.0", "30.25‡", "25.1‡"],
        ["Theirs‡", "–", "90.10", "50", "70.0"],
    ]
    assert [row[2:] for row in emphases(table)[1:4]] == [[["u"], ["b"], ["b"]], [[], [], []], [["b"], ["u"], ["u"]]]
    assert study.pairs[["model_a", "model_b", "benchmark"]].to_numpy().tolist() == [["Ours", "Base", "one"]]
    text = latex.table(table, "", "main")
    assert r"Base~\cite{a:1}" in text and r"\cite{their_key}" in text and text.count(r"\color[gray]") == 1
    by_sport = shown(score_tables.table(score_tables.benchmark_cells(study, "one"))).set_index("Model")
    assert by_sport.loc["Theirs‡", ["Accuracy", "golf", "judo"]].tolist() == ["90.10", "88", "–"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("  Theirs:", "  Base:", "Base stands twice, in lines 7 and 8"),
        ("golf: 88", "gulf: 88", "Sport golf, Sport judo"),
        ("two: 50", "two: 0.5", "in percent"),
        ("two: 50", "three: 50", "three"),
        ("two: 50", "two: high", "Write a number"),
        ("reference: Ours", "reference: Theirs", "cannot be tested"),
        ("their_key", r'"a}\\input{b"', "key of your .bib"),
        ("{main:", "{mian:", "Did you mean main"),
        ("n_boot: 50", "n_boot: [50", "not valid YAML"),
    ],
)
def test_a_mistake_in_the_file_is_named(old, new, words):
    with pytest.raises(InputError, match=words):
        run(STUDY.replace(old, new))


def test_lower_is_better_where_the_metric_says_so():
    pd.DataFrame({"id": range(4), "question": "?", "answer": [1, 2, 3, 4]}).to_csv("n.csv", index=False)
    pd.DataFrame({"id": range(4), "response": [2, 3, 4, 5]}).to_csv("off.csv", index=False)
    models = {"Ours": {"predictions": "off.csv"}, "Near": {"scores": {"mae": 0.5}}, "Far": {"scores": {"MAE": 3}}}
    study = analysis.run_study(benchmarks=["n.csv"], task="number", models=models, n_boot=20)
    table = score_tables.table(score_tables.benchmark_cells(study, "n"))
    column = list(shown(table)).index("MAE (answer units) ↓")
    assert [row[column] for row in emphases(table)[1:4]] == [["u"], ["b"], []]


@pytest.mark.slow
def test_a_published_model_that_was_run_again_stands_once_and_the_others_keep_their_digits():
    models = {"gemini 2.5 pro": "baseline:1", "LLaVA-Video-72B": {"scores": 41.6}}
    study = analysis.run_study(benchmarks=["exact"], data="demo", models=models, n_boot=20)
    table = shown(score_tables.table(score_tables.benchmark_cells(study, "exact"))).set_index("Model")["Overall"]
    assert not {"Gemini 2.5 Pro", "LLaVA-Video-72B"} & set(table.index)
    assert table[["LLaVA-Video-72B‡", "Human Non-Expert", "GPT-4o"]].tolist() == ["41.6", "61.86", "44.70"]


ABLATED = """
benchmarks: [one.csv]
reference: Ours
n_boot: 50
models: {Ours: {predictions: 80.csv, frames: 8}, Base: {predictions: 60.csv, frames: 8}, Near: {predictions: 79.csv}}
ablate: [Base, Ours]
ablations:
  No video: {Ours: {predictions: 22.csv, frames: 0}, Base: {predictions: 20.csv, frames: 0}}
  Two frames: {predictions: 70.csv, frames: 2}
"""


@pytest.mark.slow
def test_each_ablated_model_has_its_differences_and_the_gap_is_tested_under_each_ablation():
    study = run(ABLATED)
    assert shown(score_tables.table(score_tables.ablation_cells(study))).to_numpy().tolist() == [
        ["n", "100", ""],
        *(["Default", "80.0", "–"], ["No video", "22.0", "−58.0*"], ["Two frames", "70.0", "−10.0*"]),
        *(["Default", "60.0", "–"], ["No video", "20.0", "−40.0*"]),
        *(["Default", "–", "+20.0*"], ["No video", "–", "+2.0"]),
    ]
    assert study.gaps["p_holm"][0] == study.pairs.set_index("model_b").at["Base", "p_holm"]
    curves = study.curves("frames").round().groupby("model")[["frames", "estimate"]]
    assert {model: curve.to_numpy().tolist() for model, curve in curves} == {
        "Ours": [[0, 22], [2, 70], [8, 80]],
        "Base": [[0, 20], [8, 60]],
    }
    main = shown(score_tables.table(score_tables.main_cells(study)))
    assert main["Accuracy"][1:4].tolist() == ["80.0", "60.0", "79.0≈"]


@pytest.mark.slow
def test_an_ablations_unread_and_missing_replies_are_told_under_its_models_name():
    pd.DataFrame({"id": range(90), "response": ["A"] * 60 + ["I cannot tell."] * 30}).to_csv("poor.csv")
    models = {"Ours": {"predictions": "80.csv"}, "Base": {"predictions": "70.csv"}}
    ablations = {"Small": {"Ours": {"predictions": "60.csv"}, "Base": {"predictions": "poor.csv"}}}
    study = analysis.run_study(benchmarks=["one.csv"], models=models, ablate=list(models), ablations=ablations)
    assert notes(study, "unread") == [(("Base / Small",), {"n": 30, "of": 100})]
    assert "unread" in {note.type for note in objections(study)}
    assert "Base / Small (10 of 100)" in score_tables.table(score_tables.ablation_cells(study)).caption


@pytest.mark.slow
def test_every_seed_of_every_model_gets_the_ablation_and_tokens_are_columns(server):
    entry = {"base_url": server.url, "fps": 2, "frame_size": 32}
    models = {"Ours": entry | {"model": ["openai:a", "openai:b"]}, "Base": entry | {"model": "openai:gpt-4o"}}
    given = {"benchmarks": ["actionlens"], "data": "demo", "limit": 5, "n_boot": 20}
    study = analysis.run_study(**given, models=models, ablate=["Ours", "Base"], ablations={"fps": [1]})
    n = len(study.runs["actionlens"]["Base"].items)
    assert len(server.requests) == 3 * 2 * n and study.gaps["ablation"].tolist() == ["Default", "1 frame per second"]
    assert sorted(map(tuple, study.curves("fps")[["model", "fps", "n_runs"]].to_numpy())) == [
        *(("Base", 1, 1), ("Base", 2, 1), ("Ours", 1, 2), ("Ours", 2, 2))
    ]
    base = study.metrics.set_index("model").loc["Base"].iloc[0]
    usages = study.runs["actionlens"]["Base"].items["usage"]
    assert base["input_tokens"] == sum(usage["input"] for usage in usages) and base["cost_usd"] > 0


@pytest.mark.slow
def test_a_paper_says_what_its_reader_needs_and_the_rest_goes_to_its_authors():
    data = analysis.load("exact", data=releases.exact("release", 60))
    models = {"Ours": {"predictions": str(releases.predictions("ours.jsonl", data, 0.8))}, "Guess": "baseline:1"}
    study = analysis.run_study(benchmarks=["exact"], data="release", models=models, limit=30, n_boot=20)
    caption = score_tables.table(score_tables.benchmark_cells(study, "exact")).caption
    text = " ".join([caption, *method.paragraphs(study)])
    assert text.count(" of 60 items") == 1 and "that checkpoint" in text
    assert not re.search(rf"limit|our parser|{data.version[:8]}", text)
    assert not {"scope", "unstable_leader", "spending"} & {note.type for note in objections(study)}


@pytest.mark.slow
@pytest.mark.needs("pdflatex")
def test_aaais_rules_hold_in_every_table_and_figure():
    Path("study.yml").write_text(STUDY + "venue: cvpr\nablations: {w/o RL: {predictions: {one: 50.csv}}}\n")
    done = papermill("paper", study="study.yml", venue="aaai", intervals="true")
    assert done.returncode == 0 and "unknown parameter" not in done.stderr, done.stderr[-2000:]
    folder = Path("reports/paper")
    log = subprocess.run(["pdflatex", "-halt-on-error", "results"], cwd=folder, capture_output=True, input=b"").stdout
    assert (folder / "results.pdf").exists() and b"Overfull" not in log
    for path in (folder / "tables").glob("*.tex"):
        text = path.read_text()
        assert text.index(r"\end{tabular}") < text.index(r"\caption")
        assert set(re.findall(r"\\fontsize\{(\d+)", text)) == {"9"}
    figures = {path.stem: path.read_bytes() for path in (folder / "figures").glob("*.pdf")}
    assert {"one-groups", "two-groups", "one-differences", "scores-by-size"} == set(figures)
    assert not any(b"/BaseFont" in data for data in figures.values())
    assert r"\caption{100{\%} ours {\&} theirs. " in (folder / "tables/main.tex").read_text()
    section, numbers = ((folder / name).read_text() for name in ("section.tex", "numbers.tex"))
    assert r"\caption{$T=8$. Best in bold" in (folder / "tables/one.tex").read_text() and "{Mine. Error bars" in section
    assert "figure*" not in section and re.findall(r"tables/(\w+)", section) == ["main", "one", "two", "ablations"]
    assert r"{\scoreAverageOurs}{72.5}" in numbers and r"{\sdOneOurs}{7.1}" in numbers
