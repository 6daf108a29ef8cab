"""From a study's file to its results section."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from analysis.report.paper.objections import objections
from analysis.results.study.parameters import StudyParameters
from scipy.stats import spearmanr
from statsmodels.stats.multitest import multipletests

import analysis
from analysis.report import latex, paper, tables
from analysis.report.paper import prose
from analysis.report.paper.macros import macros
from analysis.report.views import compare
from analysis.report.words import labels, number
from analysis.results.study import conduct, price
from tests.support import ROOT, logs, releases
from tests.support.outputs import compile_tables, emphases, shown


def study(**values):
    return StudyParameters.of({"benchmarks": ["actionlens"], "n_boot": 50} | values)


def store(name, replies):
    logs.lmms_eval(replies, "A" * len(replies))
    return analysis.evaluate("actionlens", name, predictions=logs.LMMS_EVAL, n_boot=20)


@pytest.mark.needs("pdflatex")
def test_the_example_compiles_with_the_known_scores_although_a_model_fails(shared):
    given = yaml.safe_load((ROOT / "reports/example/study.yml").read_text())
    Path("logs").symlink_to(shared / "actionlens-logs")
    Path("broken.jsonl").write_text('{"item_id": "?", "response": "A"}\n')
    given["models"]["通义 & Co_1"] = {"predictions": "broken.jsonl"}
    Path("study.yml").write_text(yaml.safe_dump(given | {"n_boot": 200, "intervals": True}, sort_keys=False))
    command = [sys.executable, "-m", "papermill", ROOT / "notebooks/paper.ipynb", "out.ipynb", "-f", "study.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode and "Co_1 on actionlens failed" in done.stderr.strip().split("\n")[-1]

    folder = Path("reports/paper")
    log = subprocess.run(["pdflatex", "-halt-on-error", "results"], cwd=folder, capture_output=True, input=b"").stdout
    assert (folder / "results.pdf").exists() and b"Overfull" not in log and b"too large" not in log
    table, numbers = (folder / "tables/actionlens.tex").read_text(), (folder / "numbers.tex").read_text()
    [row] = [line for line in table.split("\n") if line.startswith("Qwen3.5-27B &") and "textbf" in line]
    right, sizes = (126, 175, 196, 191, 99, 787), (194, 250, 250, 250, 250, 1194)  # By the authors' audit.
    assert re.findall(r"(?:& |\{)(\d+\.\d)", row) == [f"{100 * k / n:.1f}" for k, n in zip(right, sizes, strict=True)]
    assert r"\newcommand{\scoreActionLensGPTFiveTwo}{66.0}" in numbers and "Human (subset)" in table
    assert set(pd.read_csv(folder / "pairs.csv")["model_a"]) == {"GPT-5.2"}
    assert all(words in (folder / "results.tex").read_text() for words in ("finds a leak", "within the noise", "@misc"))
    text, subset = (folder / "results.tex").read_text(), "a subset of ActionLens: 1,194 of its 6,701 items"
    method, objected = text.partition("Findings.")[0], text.partition(r"\begin{itemize}")[2]
    assert all(subset in part for part in (method, objected, table, (folder / "tables/main.tex").read_text()))
    assert r"; corrected \pActionLens" in text


def test_a_run_on_part_of_the_items_is_set_apart_and_holm_is_over_the_references_pairs():
    for name, wrong in (("ours", 10), ("near", 18), ("far", 30)):
        store(name, "B" * wrong + "A" * (60 - wrong))
    store("trial", "A" * 12)
    names = {"Ours-8B": "ours", "Ours 8B": "near", "Far": {"model": "far", "group": "Open"}, "Trial": "trial"}
    done = conduct(study(models=names, reference="Ours-8B"))
    pairs = done.pairs.query("metric == 'accuracy'")
    assert pairs[["model_b", "n"]].to_numpy().tolist() == [["Ours 8B", 60], ["Far", 60]]
    assert pairs["p_holm"].tolist() == pytest.approx(multipletests(pairs["p"], method="holm")[1])
    table = paper.table(paper.score_cells(done, "actionlens"))
    rows = {"n": "60", "Ours-8B": "83.3", "Ours 8B": "70.0↓", "Far": "50.0↓", "Trial (n = 12)": "100.0"}
    assert shown(table).set_index("Model")["Avg."].to_dict() == rows and {
        n for n, row in enumerate(emphases(table)) if any(row)
    } == {1}
    commands = [macro.name for macro in macros(done).values()]
    assert len(set(commands)) == len(commands) and all(name.isascii() and name.isalpha() for name in commands)
    said = compare.findings(analysis.compare("actionlens", "ours,near,far", reference="near", n_boot=50))[0]
    assert "over its 2 pairs it is behind ours, and beats far" in said


def test_a_sure_difference_that_unread_replies_could_explain_says_so_in_the_table_and_the_text():
    store("ours", "A" * 60)
    store("mute", "?" * 40 + "A" * 20)
    done = conduct(study(models=["ours", "mute"], reference="ours"))
    table = paper.table(paper.score_cells(done, "actionlens"))
    assert shown(table).set_index("Model").at["mute", "Avg."] == "33.3↓†" and "†" in table.caption
    assert "could explain its difference from mute" in prose.findings(done)[0]


def test_a_sure_gap_whose_interval_reaches_zero_is_an_objection():
    store("ours", "A" * 60)
    store("other", "B" * 30 + "A" * 30)
    done = conduct(study(models=["ours", "other"], reference="ours"))
    assert not any("reaches zero" in sentence for sentence in objections(done))
    done.standings[0].tested.pairs["ci_low"] = 0.0  # The test is Student's and the interval is not, so this can be.
    assert any("reaches zero, between ours and other (+50.0 points, corrected p" in one for one in objections(done))


def test_a_demo_study_that_takes_a_real_runs_name_is_told_so_and_how_to_go_on():
    store("ours", "AB")
    file = str(releases.predictions("demo.jsonl", analysis.load("actionlens", data="demo"), 0.5))
    given = {"models": {"ours": {"predictions": file}}, "data": "demo"}
    with pytest.raises(analysis.InputError, match="The stored real run ours .* -p runs_dir FOLDER"):
        conduct(study(**given))
    assert conduct(study(**given, runs_dir="trial")).synthetic


def test_each_column_has_the_n_that_its_scores_count():
    data = analysis.load("fitaqa", data="demo")
    models = {f"m{k}": {"predictions": str(releases.predictions(f"{k}.jsonl", data, 0.5, k))} for k in range(3)}
    done = conduct(study(benchmarks=["fitaqa"], models=models, data="demo"))
    table = paper.table(pd.concat([paper.score_cells(done, "fitaqa"), paper.context_cells(done, "fitaqa")]))
    asked = data.items.query("task == 'judgement'")
    erroneous = (asked["gold"] != asked["correct_form_option"]).sum()
    sizes = shown(table).iloc[0][["Recall", "Spec.", "Prec.", "F1"]].astype(int).tolist()
    assert sizes == [erroneous, len(asked) - erroneous, len(asked), len(asked)] and 0 < erroneous < len(asked)
    assert "chosen for each column" in table.caption


def test_one_score_prints_as_one_number_however_it_was_summed():
    assert number(100 * (23 / 80)) == number(28.75) == "28.8"


def test_a_log_that_lacks_one_reply_in_a_hundred_stays_in_the_table():
    folder = releases.actionlens("release", 0.02)
    lines = Path(releases.predictions("all.jsonl", analysis.load("actionlens", data=folder))).read_text().split("\n")
    Path("most.jsonl").write_text("\n".join(lines[1:]))
    models = {name: {"predictions": f"{name}.jsonl"} for name in ("all", "most")}
    scores = conduct(study(models=models, data=str(folder))).metrics.query(
        "facet == 'overall' and metric == 'accuracy'"
    )
    n = len(list(filter(None, lines)))
    assert scores["estimate"].tolist() == pytest.approx([100, 100 * (n - 1) / n]) and not scores["set_apart"].any()


def test_a_table_whose_fullest_run_lacks_replies_says_so_wherever_it_is_read():
    pd.DataFrame({"id": range(20), "question": "?", "A": "x", "B": "y", "answer": "A"}).to_csv("q.csv", index=False)
    pd.DataFrame({"id": range(18), "response": list("A" * 9 + "B" * 9)}).to_csv("most.csv", index=False)
    pd.DataFrame({"id": range(4, 20), "response": "A"}).to_csv("fewer.csv", index=False)
    models = {name: {"predictions": f"{name}.csv"} for name in ("most", "fewer")}
    done = conduct(study(benchmarks=["q.csv"], models=models))
    table = paper.table(paper.score_cells(done, "q"))
    assert shown(table).iloc[:, :2].to_numpy().tolist() == [["n", "18"], ["most", "50.0"], ["fewer (n = 16)", "100.0"]]
    for text in (table.caption, " ".join(prose.method(done)), " ".join(objections(done))):
        assert "leave out 2 of the 20 items" in text and "accuracy is 45.0% for most" in text


def test_peoples_answers_come_in_the_order_of_their_names_and_all_count_for_a_duplicate():
    pd.DataFrame({"id": range(9), "question": "?", "A": "x", "B": "y", "answer": "A"}).to_csv("q.csv", index=False)

    def imported(name, answers):
        rows = [{"id": n, "rater": who, "response": said} for who, said in answers.items() for n in range(9)]
        return analysis.evaluate("q.csv", name, predictions=pd.DataFrame(rows), n_boot=20).items.iloc[0]

    assert imported("names", {"cy": "A", "ann": "B", "bob": "A"})["repeat_answers"] == ["B", "A", "A"]
    other = imported("numbers", {"r10": "A", "r2": "B", "r9": "B"})
    assert other["repeat_answers"] == ["B", "B", "A"] and "already stored" not in other["warning"]
    assert "already stored" in imported("again", {"a": "B", "b": "B", "c": "A"})["warning"]


def test_ablations_are_paired_differences_under_readable_names_and_a_dry_run_counts_them(server):
    server.script = lambda request: "A" if "image_url" in json.dumps(request) else "B"
    entry = {"model": "openai:m", "base_url": server.url, "frames": 2, "frame_size": 32}
    ablations = {"frames": [0, 2], "frame_order": "shuffled"}
    given = study(models={"Ours": entry}, reference="Ours", ablations=ablations, data="demo", limit=10)
    n = len(analysis.load("actionlens", data="demo", limit=10).items)
    assert f"{3 * n} requests are still to make, with {4 * n} images" in price(given) and not server.requests
    done = conduct(given)
    gold = done.runs["actionlens"]["Ours"].items["gold"]
    expected = {"No video": 100 * ((gold == "B").mean() - (gold == "A").mean()), "Shuffled frames": 0}
    assert done.ablations.set_index("ablation")["difference"].to_dict() == pytest.approx(expected)
    assert done.frame_curve["frames"].tolist() == [0, 2] and len(server.requests) == 3 * n


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"reference": "Fist"}, "Did you mean First"),
        ({"limt": 3}, "Did you mean limit"),
        ({"models": {"B": {"model": "baseline:B", "frams": 1}}}, "B: There is no parameter frams"),
        ({"models": {"B": "gtp"}}, "gtp is no model"),
        ({"models": {"B": {"predictions": "nowhere.csv"}}}, "no predictions at nowhere.csv"),
        ({"models": {"First ": "baseline:B"}}, "could not tell"),
        ({"reference": "First", "ablations": {"frame_order": ["shufled"]}}, "frame_order cannot be 'shufled'"),
        ({"ablations": {"frames": [0]}}, "Add reference"),
    ],
)
def test_a_mistake_is_named_before_any_work(mistake, words):
    models = {"First": "baseline:A"} | mistake.get("models", {})
    with pytest.raises(analysis.InputError, match=words):
        conduct(study(**mistake | {"models": models, "data": "demo"}))
    assert not list(Path().glob("runs/*/*/run.json"))


def test_leaving_one_video_out_agrees_with_doing_so():
    runs = {name: analysis.evaluate("actionlens", f"baseline:{name}", data="demo", n_boot=20) for name in "ABCD"}
    scores = pd.DataFrame({name: run.items["score"] for name, run in runs.items()})
    videos = runs["A"].items["cluster"]
    folds = pd.DataFrame([scores[videos != video].mean() for video in videos.unique()])
    row = analysis.compare("actionlens", runs, n_boot=50).contests[0].stability.iloc[0]
    assert row["largest_change"] == pytest.approx(100 * (folds - scores.mean()).abs().max(axis=None))
    assert row["rho_low"] == pytest.approx(min(spearmanr(fold, scores.mean())[0] for _, fold in folds.iterrows()))


@pytest.mark.needs("pdflatex")
def test_a_table_of_any_size_fits_and_long_names_stay_distinct():
    names = [f"{'W' * 40}{letter}{'M' * 40}" for letter in "通义"]
    table = pd.DataFrame(
        100.5, pd.Index([*names, *map(str, range(70))], name="Model"), [f"Group {n}" for n in range(30)]
    )
    Path("big.tex").write_text(latex.table(tables.as_styler(table), "Wide and long. " * 20, "big"))
    log = compile_tables([Path("big.tex")])
    assert "Overfull" not in log and "too large" not in log
    assert Path("big.tex").read_text().count("100.5") == table.size and len(set(labels(names))) == 2
