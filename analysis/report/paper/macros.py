"""numbers.tex: a LaTeX command for each score, difference and p, so that a paper's sentences follow a new run."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

import pandas as pd

from analysis.core.files import digest
from analysis.core.notes import lines
from analysis.report.latex import running_text, tex
from analysis.report.score_tables import AVERAGE, KEYS, main_cells, paper_columns, reported_scores
from analysis.report.words import PERCENT, decimals, number, p_words, word
from analysis.results.comparison import Comparison
from analysis.results.study import Study
from analysis.stats.paired import LEVEL

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_HEADER = r"""% Every number of the study. This file is written anew with each run: \input it, and do not edit it.
% score, ci, sd: a score, its 95% interval, and its standard deviation over runs. n, videos: what the scores are over.
% diff, diffci, p: a paired difference, its interval, and its p after Holm's correction.
"""

Key = tuple[str, ...]  # The kind, the benchmark, the task, the metric, the facet, the group, and whose number it is.


@dataclass(frozen=True)
class Macro:
    """A number as a reader sees it, and the LaTeX command that stands for it."""

    name: str
    text: str
    meaning: str

    @property
    def command(self) -> str:
        """As it stands in a sentence."""
        return rf"\{self.name}{{}}"

    @property
    def definition(self) -> str:
        """Its line in numbers.tex."""
        value = rf"\ensuremath{{{self.text}}}" if re.search(r"[-+]\d|[<=]", self.text) else self.text
        return rf"\newcommand{{\{self.name}}}{{{value}}}  % {tex(self.meaning)}"


def macros(study: Study) -> dict[Key, Macro]:
    """A name is made of the printed names alone, so it stays the same from run to run."""
    comparison, found = study.comparison, dict[Key, Macro]()
    shown = pd.concat(paper_columns(comparison, name)[KEYS] for name in study.runs).query("facet != 'overall'")
    for table, names in ((comparison.scores, ["model"]), (comparison.differences, ["model_a", "model_b"])):
        # Without a reference, the pairs in every group would be thousands of commands.
        in_groups = table.merge(shown) if study.parameters.reference or "model" in table else None
        for row in pd.concat([table[table["facet"] == "overall"], in_groups]).to_dict("records"):
            found |= _of_row(row, [row[name] for name in names])
    for row in study.ablations.to_dict("records"):
        score = {"estimate": row["score"], "ci_low": row["score_low"], "ci_high": row["score_high"]}
        whose = [
            "Ablation",
            "" if row["model"] == study.parameters.ablated_models[0] else row["model"],
            row["ablation"],
        ]
        found |= _of_row(row, whose) | _of_row(row | score, whose)
    for row in study.gaps.to_dict("records"):
        found |= _of_row(row, ["Gap", f"{row['model_a']} minus {row['model_b']}", row["ablation"]])
    names = comparison.scores[[*KEYS, "title", "is_headline"]].drop_duplicates(KEYS)
    for row in reported_scores(study).merge(names).to_dict("records"):
        found |= _named(row, [row["model"]], {"score": row["text"]})
    for row in main_cells(study).query("benchmark.isna() and estimate.notna() and is_ranked").to_dict("records"):
        name = f"score{AVERAGE}{_letters(row['row'])}"
        found["score", AVERAGE, row["row"]] = Macro(name, number(row["estimate"]), f"{AVERAGE}, {row['row']}")
    for top in (
        comparison.ranking.query("not set_apart")
        .sort_values("n", ascending=False, kind="stable")
        .drop_duplicates("title")
        .to_dict("records")
    ):
        for kind, column in (("n", "n"), ("videos", "n_clusters")):
            found[kind, top["title"]] = Macro(
                kind + _letters(top["title"]), f"{top[column]:,}", f"{top['title']}: {kind}"
            )
    taken = Counter(macro.name for macro in found.values())
    return {key: _apart(macro, key) if taken[macro.name] > 1 else macro for key, macro in found.items()}


def _of_row(row: dict[Any, Any], whose: list[str]) -> dict[Key, Macro]:
    value = "estimate" if "estimate" in row else "difference"
    middle, low, high = (
        number(row[name], name == "difference", decimals(row, value)) for name in (value, "ci_low", "ci_high")
    )
    interval = "–" if pd.isna(row["ci_low"]) else f"[{low}, {high}]"
    if value == "estimate":
        texts = {"score": middle, "ci": interval}
        texts |= {"sd": number(row["run_sd"], digits=decimals(row))} if pd.notna(row["run_sd"]) else {}
    else:
        texts = {"diff": middle, "diffci": interval, "p": p_words(row["p_holm"]) or "–"}
    return _named(row, whose, texts)


def _named(row: dict[Any, Any], whose: list[str], texts: dict[str, str]) -> dict[Key, Macro]:
    words = [row["title"], " minus ".join(whose) if len(whose) == 2 else " ".join(whose)]
    if not row["is_headline"]:
        words.append(row["metric"])
    if row["facet"] != "overall":
        words += [row["facet"].removeprefix("meta_"), row["group"]]
    place = (*(row[name] for name in KEYS), *whose)
    return {
        (kind, *place): Macro(kind + "".join(map(_letters, words)), text.replace("–", "--"), ", ".join(words))
        for kind, text in texts.items()
    }


def _letters(text: str) -> str:
    """A command's name has only letters: "GPT-5.2" is GPTFiveTwo, and a letter of another script is its code."""
    plain = "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))
    words = []
    for part in re.findall(r"[A-Za-z]+|\+|[^\W_]", plain):
        if part.isascii() and part.isalpha():
            words.append(part[0].upper() + part[1:])
        elif part.isascii():
            words.append("Plus" if part == "+" else _DIGITS[int(part)])
        else:
            words.append("U" + "".join(ascii_uppercase[int(digit, 16)].lower() for digit in f"{ord(part):x}"))
    return "".join(words)


def _apart(macro: Macro, key: Key) -> Macro:
    """Names such as "Ours-8B" and "Ours 8B" have the same letters. Neither keeps the plain name."""
    return replace(macro, name=macro.name + "".join(ascii_uppercase[int(digit, 16)] for digit in digest(key)[:6]))


def numbers_tex(study: Study, found: dict[Key, Macro]) -> str:
    """The file's text, which opens with the notes on its scores."""
    notes = [note for note in study.comparison.notes if note.type == "set_apart" or note.is_caveat]
    comments = "".join(f"% {tex(line)}\n" for line in lines(notes))
    return _HEADER + comments + "".join(f"{macro.definition}\n" for macro in found.values())


def findings(comparison: Comparison, found: dict[Key, Macro]) -> list[str]:
    """For each task, the score of the reference or else the leader, and its gap to the best other model, in LaTeX."""
    sentences, leads = [], comparison.leads()
    for task, ranking in comparison.ranking.query("not is_derived").groupby("title", sort=False):
        of_reference = ranking[ranking["model"] == comparison.parameters.reference]
        row = (of_reference if len(of_reference) else ranking).iloc[0]
        model, place, unit = row["model"], tuple(row[KEYS]), r"\%" if row["unit"] == PERCENT else ""
        score, interval = (found[kind, *place, model].command for kind in ("score", "ci"))
        opening = running_text(f"On {task}, the {word(row['metric'])} of {model} is")
        sentence = f"{opening} {score}{unit}" + ("." if pd.isna(row["ci_low"]) else rf" (95\% CI {interval}).")
        nearest = leads[(leads["title"] == task) & (leads["model_a"] == model)].head(1)
        for other, p_holm in nearest.dropna(subset=["ci_low", "p_holm"])[["model_b", "p_holm"]].to_numpy():
            pair = (model, other) if ("diff", *place, model, other) in found else (other, model)
            gap, interval, p = (found[kind, *place, *pair].command for kind in ("diff", "diffci", "p"))
            whose = running_text(f"The difference between {pair[0]} and {pair[1]} is")
            verdict = "significant" if p_holm < LEVEL else "not significant"
            sentence += rf" {whose} {gap}{' points' if unit else ''} (95\% CI {interval}), which is {verdict}"
            sentence += f" (corrected {p})."
        sentences.append(sentence)
    return sentences
