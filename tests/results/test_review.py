"""The review file, through evaluate, compare and audit."""

from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis import InputError
from analysis.core.notes import lines
from tests.support import Recorder, headline
from tests.support.outputs import notes

QUICK = {"n_boot": 50}


def write_review(text, benchmark="actionlens"):
    path = Path("reviews") / f"{benchmark}.csv"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.fixture
def always_a():
    """A stored run on the demo, as a function that scores it anew; and an item that it gets right and one wrong."""
    first = analysis.evaluate("actionlens", Recorder("A"), data="demo", frames=0, **QUICK)
    right, wrong = (first.items[first.items["score"] == score].iloc[0] for score in (1, 0))
    return (lambda **more: analysis.evaluate("actionlens", first.run.name, **QUICK, **more)), right, wrong


@pytest.mark.slow
def test_excluding_d1_from_the_real_gpt_run_gives_674_of_1000_everywhere(shared):
    log = shared / "actionlens-logs" / "gpt-5.2"
    whole = analysis.evaluate("actionlens", "gpt", predictions=log, **QUICK)
    stored = (whole.run.folder / "replies.jsonl").read_bytes()
    write_review("item_id,exclude\n" + "".join(f"{name},yes\n" for name in whole.where(diagnostic="D1").items.item_id))

    scored = analysis.evaluate("actionlens", "gpt", **QUICK)
    compared = analysis.compare("actionlens", **QUICK)
    audited = analysis.audit("actionlens", predictions=log, **QUICK)
    assert (scored.items["score"].sum(), len(scored.items), len(audited.items)) == (674, 1000, 1000)
    for table in (scored.metrics(), compared.metrics):
        assert table.iloc[0][["n", "estimate"]].tolist() == [1000, pytest.approx(67.4)]
    assert (audited.runs["n"] * audited.runs["estimate"] / 100).sum() == pytest.approx(674)
    for table in (scored.metrics(), compared.metrics, audited.metrics):
        assert all("194 of 1,194" in caveat for caveat in table["caveat"]) and "D1" not in set(table["group"])
    for result in (scored, compared, audited):
        assert any("66.0" in values["scores"] for _, values in notes(result, "without_review"))
    assert headline(analysis.evaluate("actionlens", "gpt", review="off", **QUICK), "accuracy") == 100 * 788 / 1194
    assert (whole.run.folder / "replies.jsonl").read_bytes() == stored


@pytest.mark.slow
def test_a_corrected_reading_counts_for_the_model_that_it_names(always_a):
    again, right, wrong = always_a
    before = again().items["score"].sum()
    other = analysis.evaluate("actionlens", "baseline:longest", data="demo", **QUICK)
    write_review(f"item_id,model,answer\n{wrong.item_id},recorder,{wrong.gold.lower()}\n{right.item_id},recorder,A\n")
    scored = again()
    row = scored.items.set_index("item_id").loc[wrong.item_id]
    assert row[["response", "answer", "read_by", "score"]].tolist() == ["A", wrong.gold, "review", 1]
    assert scored.items["score"].sum() == before + 1 and notes(scored, "corrected_readings") == [((), {"n": 1})]
    assert analysis.evaluate("actionlens", other.run.name, **QUICK).metrics().equals(other.metrics())

    write_review(f"item_id,model,answer\n{right.item_id},recorder,unparsed\n")
    assert again().items["score"].sum() == before - 1 and again().breakdown()["n_unread"].iloc[0] == 1


@pytest.mark.slow
def test_an_item_that_is_excluded_for_one_model_leaves_the_pairs_and_no_other_score(always_a):
    again, right, _ = always_a
    analysis.evaluate("actionlens", "baseline:longest", data="demo", **QUICK)
    analysis.evaluate("actionlens", "baseline:random", data="demo", **QUICK)
    whole = len(again().items)
    write_review(f"item_id,model,exclude\n{right.item_id},recorder,yes\n")
    compared = analysis.compare("actionlens", **QUICK)
    assert sorted(compared.ranking["n"]) == [whole - 1, whole, whole] and set(compared.pairs["n"]) == {whole - 1}


@pytest.mark.slow
def test_fitaqa_takes_corrected_intervals_and_loses_the_pair_of_an_excluded_question():
    whole = analysis.evaluate("fitaqa", Recorder("?"), data="demo", frames=0, **QUICK)
    seen, timed = (whole.where(task=task).items.iloc[0] for task in ("perception", "temporal_grounding"))
    write_review(
        f'item_id,model,exclude,answer\n{seen.item_id},,x,\n{timed.item_id},recorder,,"{timed.gold}"', "fitaqa"
    )
    scored = analysis.evaluate("fitaqa", whole.run.name, **QUICK)
    assert len(scored.units("paired")) == len(whole.units("paired")) - 1
    assert scored.items.set_index("item_id")["score"].loc[lambda score: score > 0].to_dict() == {timed.item_id: 1}


@pytest.mark.slow
def test_a_further_column_is_a_facet_everywhere(always_a):
    again, right, wrong = always_a
    write_review(f'item_id,light,question\n{right.item_id},dark,\n{wrong.item_id},bright,"{wrong.question}"\n')
    for table in (again().metrics(), analysis.compare("actionlens", **QUICK).metrics):
        rows = table[(table["facet"] == "light") & (table["metric"] == "accuracy")]
        assert dict(zip(rows["group"], rows["estimate"], strict=True)) == {"bright": 0, "dark": 100}
    assert "light" in set(analysis.audit("actionlens", data="demo", **QUICK).metrics["facet"])
    assert "review" not in again().caveat


@pytest.mark.parametrize(
    "form",
    [
        "\ufeffItem ID;Exclude;Note\r\n{0};TRUE;a, b\r\n;;\r\n",
        "My review\n\nitem_id\texclude\n {0} \t1.0\n",
        'note, item_id, exclude\n"two\nlines", {0}, Yes\n, {0},\nnote, item_id, exclude\n, {0}, y',
    ],
)
def test_a_file_as_people_save_it(always_a, form):
    again, right, _ = always_a
    assert again(review=write_review(form.format(right.item_id), "other")).reviewed.excluded == {right.item_id}


def test_unknown_ids_and_models_and_harmless_conflicts_are_named(always_a, capfd):
    again, right, wrong = always_a
    rows = [f"{wrong.item_id},,blur,dark", f"{wrong.item_id},,hands,bright", "D9/none,,,", f"{right.item_id},gtp,,"]
    write_review("\n".join(["item_id,model,category,light", *rows]))
    said = " ".join(lines(again(diagnostic=wrong.diagnostic).notes))
    assert "1 id that is unknown among these items: D9/none." in said and "names gtp" in said
    assert all(f"conflict on {name} for {wrong.item_id} (rows 2 and 3)" in said for name in ("category", "light"))
    assert "D9/none" in capfd.readouterr().err


def test_a_file_that_leaves_a_score_open_is_refused(always_a):
    again, right, _ = always_a
    faults = {
        "item_id,exclude\n{0},yes\n{0},no": r"conflict on exclude for .* \(rows 2 and 3\)",
        "item_id,model,answer\n{0},,B\n{0},recorder,C": r"conflict on answer for .* \(rows 2 and 3\)",
        "item_id,exclude\n{0},blurry": "row 2: exclude is 'blurry'. Write yes or no",
        "item_id,answer\n{0},Z": "row 2: 'Z' is no answer to .*one of A, B",
        "item_id,gold\n{0},B": "has a column gold, which the scores use",
        "id,exclude\n{0},yes": "has no column item_id",
        "item_id,exclude\n,yes": "row 2: there is no item_id",
        'item_id,note,exclude\n{0},"open,\n{0},,yes': "row 2: a quote opens a cell",
        "item_id,note\n{0},a,b": "row 2 has more cells than the header",
    }
    for text, message in faults.items():
        write_review(text.format(right.item_id))
        with pytest.raises(InputError, match=message):
            again()
    with pytest.raises(InputError, match="There is no review file absent.csv"):
        again(review="absent.csv")
    pd.DataFrame({"item_id": again(review=False).items["item_id"], "exclude": True}).to_csv("all.csv", index=False)
    with pytest.raises(InputError, match="excludes every item"):
        again(review="all.csv")


def test_compare_refuses_a_run_that_was_scored_before_its_review_changed(always_a):
    score, right, _ = always_a
    old = score()
    write_review(f"item_id,category\n{right.item_id},timing\n")
    assert analysis.compare("actionlens", [old], **QUICK).metrics["n"][0] == 80
    write_review(f"item_id,exclude\n{right.item_id},yes\n")
    with pytest.raises(InputError, match="Evaluate again"):
        analysis.compare("actionlens", [old], **QUICK)
    assert analysis.compare("actionlens", [score()], **QUICK).metrics["n"][0] == 79


@pytest.mark.parametrize("header", ["excluded", "Exclude?"])
def test_a_header_that_is_nearly_exclude_is_refused(always_a, header):
    score, right, _ = always_a
    write_review(f"item_id,{header}\n{right.item_id},yes\n")
    with pytest.raises(InputError, match="Call it exclude"):
        score()


def test_an_id_is_found_after_a_spreadsheet_took_its_zeros_and_its_tag_reaches_the_page():
    rows = [{"id": f"00{n}", "question": f"{n}?", "options": ["x", "y"], "answer": "B"} for n in (1, 2, 3)]
    write_review("item_id,exclude,category\n1,yes,\n2,,timing\n", "table")
    scored = analysis.evaluate(analysis.from_table(pd.DataFrame(rows)), "baseline:A", **QUICK)
    assert scored.items["item_id"].tolist() == ["002", "003"] and not scored.reviewed.warnings
    [listing] = analysis.open_report(scored, "out").listings
    assert listing.table["Reviewed as"].dropna().tolist() == [("timing",)]
