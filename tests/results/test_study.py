"""From a study's file to its results section."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import yaml
from scipy.stats import spearmanr
from statsmodels.stats.multitest import multipletests

import analysis
from analysis.report import latex, score_tables, tables
from analysis.report.paper.macros import macros
from analysis.report.words import labels, number
from tests.judges.test_server import agreeing
from tests.support import ROOT, logs, releases
from tests.support.outputs import compile_tables, emphases, notes, shown


def study(**values):
    return {"benchmarks": ["actionlens"], "n_boot": 50} | values


def table_of(done, benchmark="actionlens"):
    return score_tables.table(score_tables.benchmark_cells(done, benchmark))


def store(name, replies):
    logs.lmms_eval(replies, "A" * len(replies))
    return analysis.evaluate("actionlens", name, predictions=logs.LMMS_EVAL, n_boot=20)


@pytest.mark.slow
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
    [row] = [line for line in table.split("\n") if line.startswith("Qwen3.5-27B &")]  # And not its published row too.
    right, sizes = (126, 175, 196, 191, 99, 787), (194, 250, 250, 250, 250, 1194)  # By the authors' audit.
    assert re.findall(r"(?:& |\{)(\d+\.\d)", row) == [f"{100 * k / n:.1f}" for k, n in zip(right, sizes, strict=True)]
    assert r"\newcommand{\scoreActionLensGPTFiveTwo}{66.0}" in numbers and "Human (subset)" in table
    assert set(pd.read_csv(folder / "pairs.csv")["model_a"]) == {"GPT-5.2"}
    assert all(words in (folder / "results.tex").read_text() for words in ("finds a leak", "within the noise", "@misc"))
    assert all("1,194 of 6,701 items" in part for part in (table, (folder / "tables/main.tex").read_text()))
    assert r"not significant (corrected \pActionLens" in (folder / "results.tex").read_text()


@pytest.mark.slow
def test_a_run_on_part_of_the_items_is_set_apart_and_holm_is_over_the_references_pairs():
    for name, wrong in (("ours", 10), ("near", 18), ("far", 30)):
        store(name, "B" * wrong + "A" * (60 - wrong))
    store("trial", "A" * 12)
    names = {"Ours-8B": "ours", "Ours 8B": "near", "Far": {"model": "far", "group": "Open"}, "Trial": "trial"}
    done = analysis.run_study(**study(models=names, reference="Ours-8B"))
    pairs = done.pairs.query("metric == 'accuracy'")
    assert pairs[["model_b", "n"]].to_numpy().tolist() == [["Ours 8B", 60], ["Far", 60]]
    assert pairs["p_holm"].tolist() == pytest.approx(multipletests(pairs["p"], method="holm")[1])
    table = table_of(done)
    rows = {"n": "60", "Ours-8B": "83.3", "Ours 8B": "70.0", "Far": "50.0", "Trial (n = 12)": "100.0"}
    assert shown(table).set_index("Model")["Avg."].head(5).to_dict() == rows
    assert [row[-1] for row in emphases(table)[:5]] == [[], ["b"], ["u"], [], []]
    commands = [macro.name for macro in macros(done).values()]
    assert len(set(commands)) == len(commands) and all(name.isascii() and name.isalpha() for name in commands)


@pytest.mark.slow
def test_a_significant_difference_that_unread_replies_could_explain_says_so_in_the_table_and_the_text():
    store("ours", "A" * 60)
    store("mute", "?" * 40 + "A" * 20)
    done = analysis.run_study(**study(models=["ours", "mute"], reference="ours"))
    table = table_of(done)
    assert shown(table).set_index("Model").at["mute", "Avg."] == "33.3†" and "†" in table.caption
    assert notes(done, "could_explain") == [(("ours",), {"names": "mute"})]


@pytest.mark.slow
def test_a_significant_gap_whose_interval_reaches_zero_is_an_objection():
    store("ours", "A" * 60)
    store("other", "B" * 30 + "A" * 30)
    done = analysis.run_study(**study(models=["ours", "other"], reference="ours"))
    assert not notes(done, "reaches_zero")
    done.comparison.differences["ci_low"] = 0.0  # The test is Student's and the interval is not, so this can be.
    assert notes(replace(done), "reaches_zero") == [(("ours",), {"names": "other"})]


def test_a_demo_study_that_takes_a_real_runs_name_is_told_so_and_how_to_go_on():
    store("ours", "AB")
    file = str(releases.predictions("demo.jsonl", analysis.load("actionlens", data="demo"), 0.5))
    given = {"models": {"ours": {"predictions": file}}, "data": "demo"}
    with pytest.raises(analysis.InputError, match="The stored real run ours .* -p runs_dir FOLDER"):
        analysis.run_study(**study(**given))
    assert analysis.run_study(**study(**given, runs_dir="trial")).comparison.synthetic


@pytest.mark.slow
def test_each_column_has_the_n_that_its_scores_count():
    data = analysis.load("fitaqa", data="demo")
    models = {f"m{k}": {"predictions": str(releases.predictions(f"{k}.jsonl", data, 0.5, k))} for k in range(3)}
    done = analysis.run_study(**study(benchmarks=["fitaqa"], models=models, data="demo"))
    table = table_of(done, "fitaqa")
    asked = data.items.query("task == 'judgement'")
    erroneous = (asked["gold"] != asked["correct_form_option"]).sum()
    sizes = shown(table).iloc[0][["Recall", "Spec.", "Prec.", "F1"]].astype(int).tolist()
    assert sizes == [erroneous, len(asked) - erroneous, len(asked), len(asked)] and 0 < erroneous < len(asked)


def test_one_score_prints_as_one_number_however_it_was_summed():
    assert number(100 * (23 / 80)) == number(28.75) == "28.8"


def test_a_log_that_lacks_one_reply_in_a_hundred_stays_in_the_table():
    folder = releases.actionlens("release", 0.02)
    rows = Path(releases.predictions("all.jsonl", analysis.load("actionlens", data=folder))).read_text().split("\n")
    Path("most.jsonl").write_text("\n".join(rows[1:]))
    models = {name: {"predictions": f"{name}.jsonl"} for name in ("all", "most")}
    scores = analysis.run_study(**study(models=models, data=str(folder))).metrics.query(
        "facet == 'overall' and metric == 'accuracy'"
    )
    n = len(list(filter(None, rows)))
    assert scores["estimate"].tolist() == pytest.approx([100, 100 * (n - 1) / n]) and not scores["set_apart"].any()


def questions(n):
    pd.DataFrame({"id": range(n), "question": "?", "A": "x", "B": "y", "answer": "A"}).to_csv("q.csv", index=False)


def log(name, replies, first=0):
    pd.DataFrame({"id": range(first, first + len(replies)), "response": list(replies)}).to_csv(name, index=False)
    return {"predictions": name}


def written(**values):
    """The folder that the paper notebook's first and last cells write."""
    report = analysis.open_report(analysis.run_study(n_boot=50, **values))
    report.finish()
    return report.folder


@pytest.mark.slow
def test_a_run_has_one_score_in_its_report_in_compare_and_in_a_study():
    questions(100)
    models = {"whole": log("whole.csv", "A" * 70 + "B" * 30), "lacking": log("lacking.csv", "A" * 68 + "B" * 22)}
    models["people"] = log("people.csv", "A" * 9 + "B")
    expected = {"whole": (70, 100), "lacking": (68, 100), "people": (90, 10)}
    alone = pd.concat(
        analysis.evaluate("q.csv", name, **entry, n_boot=50).breakdown() for name, entry in models.items()
    )
    compared, done = (
        analysis.compare("q.csv", n_boot=50),
        analysis.run_study(**study(benchmarks=["q.csv"], models=models)),
    )
    for table in (alone, compared.metrics, done.metrics):
        table = table.set_index("model").loc[list(expected)]
        assert table[["estimate", "n"]].to_numpy().round(9).tolist() == [list(pair) for pair in expected.values()]
        assert table["ci_low"].tolist() == pytest.approx(alone["ci_low"].tolist())
    for result in (compared, done):
        assert notes(result, "no_reply") == [(("lacking",), {"n": 10, "of": 100})]
        assert notes(result, "set_apart") == [(("people",), {"n": 10, "of": 100})]
        assert result.pairs[["difference", "n"]].abs().to_numpy().tolist() == [[pytest.approx(2), 100]]
    rows = [["n", "100"], ["whole", "70.0"], ["lacking", "68.0≈"], ["people (n = 10)", "90.0"]]
    assert shown(table_of(done, "q")).iloc[:4, :2].to_numpy().tolist() == rows
    numbers = (written(benchmarks=["q.csv"], models=models) / "numbers.tex").read_text()
    assert r"\newcommand{\scoreQLacking}{68.0}" in numbers
    for text in (table_of(done, "q").caption, numbers, done._repr_html_()):
        assert "lacking (10 of 100)" in text


@pytest.mark.slow
def test_a_trial_of_a_study_goes_beside_the_whole_one():
    questions(100)
    given = {"benchmarks": ["q.csv"], "models": {"a": log("a.csv", "A" * 70 + "B" * 30), "b": log("b.csv", "AB" * 50)}}
    whole = written(**given)
    before = (whole / "numbers.tex").read_text()
    trial = written(**given, limit=20)
    assert (whole.name, trial.name) == ("paper", "paper-limit_20") and (whole / "numbers.tex").read_text() == before
    assert r"{\nQ}{100}" in before and r"{\nQ}{20}" in (trial / "numbers.tex").read_text()


@pytest.mark.parametrize(("is_own", "limit"), [(False, None), (False, 12), (True, None)])
@pytest.mark.slow
def test_a_study_is_rebuilt_from_its_runs_alone(is_own, limit):
    if is_own:
        questions(30)
        Path("inputs").mkdir()
        given = {"benchmarks": [str(Path("q.csv").rename("inputs/q.csv"))]}
        ours, other = log("inputs/1.csv", "AB" * 15), log("inputs/2.csv", "ABB" * 10)
    else:
        folders = {"actionlens": releases.actionlens("inputs/one", 0.01), "exact": releases.exact("inputs/two", 30)}
        given = {"benchmarks": list(folders), "data": {name: str(folder) for name, folder in folders.items()}}
        data = analysis.load("actionlens", data=folders["actionlens"])
        ours, other = ({"predictions": str(releases.predictions(f"inputs/{n}.jsonl", data, 0.6, n))} for n in (1, 2))
    given |= {"models": {"Ours": ours, "Guess": "baseline:random"}, "reference": "Ours", "limit": limit}
    given["ablations"] = {"w/o RL": other}

    def files():
        folder = written(**given)
        return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}

    before = files()
    for name in ("inputs", "reports"):
        shutil.rmtree(name)
    assert files() == before and b"AblationWORL}" in before["numbers.tex"]
    with pytest.raises(analysis.InputError, match="inputs"):  # Another experiment is not taken for the stored one.
        written(**given | {"models": {"Ours": {"predictions": "inputs/new.jsonl"}}})


@pytest.mark.slow
def test_an_ablation_may_be_a_file_of_predictions():
    questions(40)
    ablations = {"w/o RL": log("less.csv", "A" * 20 + "B" * 20)}
    for entry, score in ((log("ours.csv", "A" * 30 + "B" * 10), 75), ({"model": "baseline:A", "frames": 0}, 100)):
        done = analysis.run_study(
            **study(benchmarks=["q.csv"], models={"Ours": entry}, reference="Ours", ablations=ablations)
        )
        assert done.ablations[["ablation", "score", "difference"]].to_numpy().tolist() == [["w/o RL", 50, 50 - score]]


@pytest.mark.slow
def test_egoactionbenchs_published_rows_stand_beside_runs_with_its_judge(server):
    server.script = agreeing
    judge = {"judge": "openai:Qwen3-32B", "judge_base_url": server.url}
    done = analysis.run_study(
        **study(benchmarks=["egoactionbench"], models=["baseline:random"], data="demo", limit=2, **judge)
    )
    published = done.runs["egoactionbench"]["baseline:random"].benchmark.published().set_index("model")
    table = shown(table_of(done, "egoactionbench")).set_index("Model")
    assert table.loc[published.index, "EgoActionScore"].astype(float).tolist() == published["EgoActionScore"].tolist()


def test_peoples_answers_come_in_the_order_of_their_names_and_all_count_for_a_duplicate():
    pd.DataFrame({"id": range(9), "question": "?", "A": "x", "B": "y", "answer": "A"}).to_csv("q.csv", index=False)

    def imported(name, answers):
        rows = [{"id": n, "rater": who, "response": said} for who, said in answers.items() for n in range(9)]
        return analysis.evaluate("q.csv", name, predictions=pd.DataFrame(rows), n_boot=20).items.iloc[0]

    assert imported("names", {"cy": "A", "ann": "B", "bob": "A"})["repeat_answers"] == ["B", "A", "A"]
    other = imported("numbers", {"r10": "A", "r2": "B", "r9": "B"})
    assert other["repeat_answers"] == ["B", "B", "A"] and "already stored" not in other["warning"]
    assert "already stored" in imported("again", {"a": "B", "b": "B", "c": "A"})["warning"]


@pytest.mark.slow
def test_ablations_are_paired_differences_under_readable_names_and_a_dry_run_counts_them(server):
    server.script = lambda request: "A" if "image_url" in json.dumps(request) else "B"
    entry = {"model": "openai:m", "base_url": server.url, "frames": 2, "frame_size": 32}
    ablations = {"frames": [0, 2], "frame_order": "shuffled"}
    given = study(models={"Ours": entry}, reference="Ours", ablations=ablations, data="demo", limit=10)
    n = len(analysis.load("actionlens", data="demo", limit=10).items)
    assert (
        f"{3 * n} requests are still to make, with {4 * n} images" in analysis.run_study(**given, dry_run=True)
        and not server.requests
    )
    done = analysis.run_study(**given)
    gold = done.runs["actionlens"]["Ours"].items["gold"]
    expected = {"No video": 100 * ((gold == "B").mean() - (gold == "A").mean()), "Shuffled frames": 0}
    assert done.ablations.set_index("ablation")["difference"].to_dict() == pytest.approx(expected)
    assert done.curves("frames")["frames"].tolist() == [0, 2] and len(server.requests) == 3 * n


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
        analysis.run_study(**study(**mistake | {"models": models, "data": "demo"}))
    assert not list(Path().glob("runs/*/*/run.json"))


@pytest.mark.slow
def test_leaving_one_video_out_agrees_with_doing_so():
    runs = {name: analysis.evaluate("actionlens", f"baseline:{name}", data="demo", n_boot=20) for name in "ABCD"}
    scores = pd.DataFrame({name: run.items["score"] for name, run in runs.items()})
    videos = runs["A"].items["cluster"]
    folds = pd.DataFrame([scores[videos != video].mean() for video in videos.unique()])
    row = analysis.compare("actionlens", runs, n_boot=50).stability.iloc[0]
    assert row["largest_change"] == pytest.approx(100 * (folds - scores.mean()).abs().max(axis=None))
    assert row["rho_low"] == pytest.approx(min(spearmanr(fold, scores.mean())[0] for _, fold in folds.iterrows()))


@pytest.mark.slow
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
