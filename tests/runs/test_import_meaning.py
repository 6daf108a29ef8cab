"""Which cell of a file is the reply, and which option that reply means."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.benchmarks.demos.drawing import save_json_lines
from tests.support import releases
from tests.support.notes import warnings_of


def imported(benchmark, path, name="m", **parameters):
    return analysis.evaluate(benchmark, name, data="own", predictions=path, n_boot=20, **parameters)


@pytest.fixture
def lens():
    """33 ActionLens questions."""
    return analysis.load("actionlens", data=releases.actionlens("own", scale=0.005)).items


@pytest.fixture
def exact():
    return analysis.load("exact", data=releases.exact("own", size=40)).items


def backwards(items):
    """Perfect replies to the options in reverse order."""
    return items[["item_id"]].assign(response=items["gold"].map(dict(zip("ABCD", "DCBA", strict=True))))


@pytest.mark.slow
@pytest.mark.parametrize("column", ["llm_answer", "Model Says", "x", "index", "question", ""])
def test_answer_beside_any_other_column_may_be_the_gold(lens, column):
    lens[["item_id"]].assign(answer=lens["gold"], **{column: "B"}).to_csv("p.csv", index=False)
    with pytest.raises(analysis.InputError, match="may be the gold answer. Type -p reply_column"):
        imported("actionlens", "p.csv")
    items = imported("actionlens", "p.csv", reply_column=column or "Unnamed: 2").items
    assert items["score"].tolist() == (lens["gold"] == "B").tolist()


def test_answer_alone_is_the_reply_and_a_perfect_one_is_doubted(lens):
    lens[["item_id", "diagnostic"]].assign(answer=lens["gold"]).to_csv("p.csv")
    scored = imported("actionlens", "p.csv")
    assert scored.items["score"].mean() == 1 and "check that the column `answer`" in str(warnings_of(scored))


def test_reply_column_overrules_the_names_and_must_be_there(lens):
    table = lens[["item_id"]].assign(response=lens["gold"], second_try="C")
    table.to_json("p.jsonl", orient="records", lines=True)
    table.drop(columns="response").to_excel("p.xlsx")
    assert set(imported("actionlens", "p.jsonl", reply_column="second_try").items["answer"]) == {"C"}
    assert set(imported("actionlens", "p.xlsx", reply_column="Second try").items["answer"]) == {"C"}
    with pytest.raises(analysis.InputError, match="no column second_tri. Did you mean second_try"):
        imported("actionlens", "p.jsonl", reply_column="second_tri")
    table.drop(columns="response").assign(error="").to_csv("p.csv")
    for path in ("p.xlsx", "p.csv"):
        with pytest.raises(analysis.InputError, match="-p reply_column"):
            imported("actionlens", path)


CELLS = {
    "options.csv": list,
    "choices.xlsx": tuple,
    "candidates.csv": np.array,
    "Options.csv": lambda texts: list(np.array(texts)),
    "options.jsonl": lambda texts: dict(reversed(list(zip("ABCD", texts, strict=True)))),
    "choices.csv": lambda texts: dict(zip("abcd", texts, strict=True)),
    "choices.parquet": lambda texts: {str(n): text for n, text in enumerate(texts)},
    "candidates.jsonl": lambda texts: [{"label": a, "text": b} for a, b in zip("ABCD", texts, strict=True)][::-1],
    "candidates.xlsx": lambda texts: [f"({label}) {text}" for label, text in zip("ABCD", texts, strict=True)],
    "options.xlsx": lambda texts: "\n".join(f"{label}. {text}" for label, text in zip("ABCD", texts, strict=True)),
}


def save(table, name):
    writers = {".csv": table.to_csv, ".xlsx": table.to_excel, ".parquet": table.to_parquet}
    writers.get(Path(name).suffix, lambda path: table.to_json(path, orient="records", lines=True))(name)
    return name


@pytest.mark.slow
def test_reordered_options_are_read_in_each_form(lens):
    scores = {}
    for name, cell in CELLS.items():
        table = backwards(lens).assign(**{Path(name).stem: [cell(texts[::-1]) for texts in lens["options"]]})
        scores[name] = imported("actionlens", save(table, name), replace=True).items["score"].mean()
    for names in (["option_a", "option_b", "option_c", "option_d"], ["a0", "a1", "a2", "a3"]):
        table = backwards(lens).join(pd.DataFrame([texts[::-1] for texts in lens["options"]], columns=names))
        scores[names[0]] = imported("actionlens", save(table, "p.csv"), replace=True).items["score"].mean()
    table = backwards(lens).assign(options=lens["options"], shuffled_options=lens["options"].str[::-1])
    scores["both"] = imported("actionlens", save(table, "p.csv"), replace=True).items["score"].mean()
    assert scores == dict.fromkeys(scores, 1)


def test_probabilities_by_option_are_no_options(lens):
    table = lens[["item_id"]].assign(response=lens["gold"], option_a=0.7, option_b=0.3)
    assert imported("actionlens", save(table, "p.csv")).items["score"].mean() == 1


def test_options_in_doubt_are_refused(lens):
    turned = lens["options"].str[::-1]
    for columns, message in (
        ({"options": turned.str.join(" | ")}, "row 2: the options in `options` cannot be read"),
        ({"options": turned.astype(str).str[:-9]}, "row 2: the options in `options` cannot be read"),
        ({"options": turned, "choices": lens["options"]}, "row 2: `options` and `choices` give different options"),
        ({"options": turned.mask(turned.index == 3)}, "row 5: other rows have reordered options"),
        ({"as_displayed": turned}, "the column `as_displayed` has the options in another order"),
        ({"perm": [[3, 2, 1, 0]] * len(lens)}, "the column `perm` has the options in another order"),
    ):
        with pytest.raises(analysis.InputError, match=message):
            imported("actionlens", save(backwards(lens).assign(**columns), "p.csv"))


def test_numbers_from_zero_are_refused_unless_the_options_are_numbered_so(exact):
    table, place = exact[["item_id", "options"]], exact["gold"].astype(int) - 1
    for replies in (place, place.map("The answer is Option {}.".format)):
        with pytest.raises(analysis.InputError, match="counted from 0, and the options are numbered from 1"):
            imported("exact", save(table.assign(response=replies), "p.csv"))
    table = table.assign(options=table["options"].map(lambda texts: dict(enumerate(texts))))
    with pytest.raises(analysis.InputError, match="counted from 1, and the options are numbered from 0"):
        imported("exact", save(table.assign(response=place + 1), "p.csv"))
    assert imported("exact", save(table.assign(response=place), "p.csv")).items["score"].mean() == 1


def test_a_number_saved_as_a_decimal_a_stray_zero_and_a_letter(exact):
    table, right = exact[["item_id", "options"]], exact["gold"].astype(float)
    items = imported("exact", save(table.assign(response=[None, 0, *right[2:]]), "p.csv")).items
    assert items["status"][:2].tolist() == ["empty", "unparsed"] and items["score"].sum() == 38
    letters = right.map(lambda number: f"Answer: {'ABCDE'[int(number) - 1]}")
    assert imported("exact", save(table.assign(response=letters), "p.csv"), "letters").items["score"].mean() == 1


def test_numbers_for_lettered_options_are_refused(lens):
    with pytest.raises(analysis.InputError, match="every reply is a number"):
        imported("actionlens", save(lens[["item_id"]].assign(response=lens["gold"].map("ABCD".index)), "p.csv"))


@pytest.mark.parametrize("closing", ['B"', '"B', "B"])
def test_stray_quotes_are_named_by_their_line(lens, closing):
    replies = ['"two\nlines"', "A", '"A', *"A" * 20, closing, *"A" * 9]
    lines = [f"{item_id},{reply}" for item_id, reply in zip(lens["item_id"], replies, strict=True)]
    Path("p.csv").write_text("\n".join(["item_id,response", *lines]))
    with pytest.raises(analysis.InputError, match=r"p.csv, .*line 5\b.* quote"):
        imported("actionlens", "p.csv")


@pytest.mark.filterwarnings("ignore:Cell contents too long")
def test_a_reply_that_filled_its_cell_is_cut_off(lens):
    replies = ["Answer: A? " + "hm " * 11_000, "Answer: A? " + "hm\r\n" * 9000, "x" * 32_766]
    save(lens[["item_id"]][:3].assign(response=replies), "p.xlsx")
    assert imported("actionlens", "p.xlsx").items["cut_off"][:3].eq(True).tolist() == [True, True, False]
    pd.read_excel("p.xlsx").to_csv("p.csv")
    assert imported("actionlens", "p.csv", "csv").items["cut_off"][0] is True


def test_one_key_with_two_replies_is_refused():
    Path("p.json").write_text('{"a": {"left_hand": []}, "a": {"right_hand": []}}')
    with pytest.raises(analysis.InputError, match="the key 'a' has two different values"):
        analysis.evaluate("egoactionbench", "m", data="demo", predictions="p.json")


def test_a_log_that_disagrees_with_the_data_is_marked(lens):
    table = lens[["item_id"]].assign(candidates=lens["options"], answer=lens["gold"], prediction=lens["gold"])
    table.loc[0, "answer"] = "A" if lens["gold"][0] != "A" else "B"
    save_json_lines(Path("p.jsonl"), json.loads(table.to_json(orient="records")))
    assert 1 in warnings_of(imported("actionlens", "p.jsonl")).values()


@pytest.mark.parametrize(("gold", "replies"), [("response", "prediction"), ("output", "predict")])
def test_a_column_that_is_always_right_beside_a_models_is_refused(lens, gold, replies):
    texts = [f"{row.gold}. {row.options['ABCD'.index(row.gold)]}" for row in lens.itertuples()]
    lens[["item_id"]].assign(**{gold: texts, replies: "A"}).to_csv("p.csv", index=False)
    with pytest.raises(analysis.InputError, match=f"`{gold}` may be the gold answer"):
        imported("actionlens", "p.csv")
    assert set(imported("actionlens", "p.csv", reply_column=replies).items["answer"]) == {"A"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "fields",
    [
        lambda shown: {"meta": {"options": shown}},
        lambda shown: {"opts": " | ".join(shown)},
        lambda shown: {f"op{letter}": text for letter, text in zip("abcd", shown, strict=False)},
    ],
)
def test_reordered_options_in_any_other_place_are_refused(lens, fields):
    def save(order):
        rows = [{"item_id": row.item_id, "response": "A"} | fields(row.options[::order]) for row in lens.itertuples()]
        save_json_lines(Path("p.jsonl"), rows)

    save(-1)
    with pytest.raises(analysis.InputError, match="in another order"):
        imported("actionlens", "p.jsonl")
    save(1)
    assert set(imported("actionlens", "p.jsonl").items["answer"]) == {"A"}
