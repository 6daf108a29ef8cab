"""numbers.tex: a LaTeX command for each score, difference and p, so that a paper's sentences follow a new run."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

import pandas as pd

from analysis.core.files import digest
from analysis.core.notes import SYNTHETIC
from analysis.report.latex import tex
from analysis.report.paper.columns import KEYS, columns_of
from analysis.report.words import number, p_words
from analysis.results.contest import Contest
from analysis.results.study import Study

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_HEADER = r"""% Every number of the study. This file is written anew with each run: \input it, and do not edit it.
% score, ci: a score in percent and its 95% interval. n, videos: what the scores are over.
% diff, diffci, p: a paired difference in points, its interval, and its p after Holm's correction.
"""

Key = tuple[str, ...]  # The kind, the benchmark, the task, the metric, the facet, the group, and whose number it is.


@dataclass(frozen=True)
class Macro:
    """A number as a reader sees it, and the LaTeX command that stands for it."""

    name: str
    text: str
    meaning: str

    @property
    def definition(self) -> str:
        """Its line in numbers.tex."""
        value = rf"\ensuremath{{{self.text}}}" if re.search(r"[-+]\d|[<=]", self.text) else self.text
        return rf"\newcommand{{\{self.name}}}{{{value}}}  % {tex(self.meaning)}"


def macros(study: Study) -> dict[Key, Macro]:
    """A name is made of the printed names alone, so it stays the same from run to run."""
    found: dict[Key, Macro] = {}
    for standing in study.standings:
        contest = standing.whole
        shown = columns_of(study, contest.benchmark.name)[KEYS]
        for table in (standing.scores, standing.tested.pairs):
            overall = table[table["facet"] == "overall"]
            # Without a reference, the pairs in every group would be thousands of commands.
            in_groups = table[table["facet"] != "overall"].merge(shown) if study.reference or "model" in table else None
            for row in pd.concat([overall, in_groups]).to_dict("records"):
                found |= _of_row(row, contest, [row[name] for name in ("model", "model_a", "model_b") if name in row])
        for row in study.ablations_in(contest).to_dict("records"):
            row |= {"facet": "overall", "group": "all"}
            score = {"estimate": row["score"], "ci_low": row["score_low"], "ci_high": row["score_high"]}
            found |= _of_row(row, contest, ["Ablation", row["ablation"], ""])
            found |= _of_row({name: row[name] for name in KEYS} | score, contest, ["Ablation", row["ablation"], ""])
        top = contest.ranking.iloc[0]
        for kind, column in (("n", "n"), ("videos", "n_clusters")):
            found[kind, contest.benchmark.name, contest.name] = Macro(
                kind + _letters(contest.title), f"{top[column]:,}", f"{contest.title}: {kind}"
            )
    taken = Counter(macro.name for macro in found.values())
    return {key: _apart(macro, key) if taken[macro.name] > 1 else macro for key, macro in found.items()}


def _of_row(row: dict[Any, Any], contest: Contest, whose: list[str]) -> dict[Key, Macro]:
    interval = "–" if pd.isna(row["ci_low"]) else f"[{number(row['ci_low'])}, {number(row['ci_high'])}]"
    if "estimate" in row:
        texts = {"score": number(row["estimate"]), "ci": interval}
    else:
        texts = {"diff": number(row["difference"], signed=True), "diffci": interval, "p": p_words(row["p_holm"]) or "–"}
    words = [contest.title, " minus ".join(whose) if len(whose) == 2 else " ".join(whose)]
    if row["metric"] != contest.metric:
        words.append(row["metric"])
    if row["facet"] != "overall":
        words += [row["facet"].removeprefix("meta_"), row["group"]]
    place = (contest.benchmark.name, *(row[name] for name in KEYS), *whose)
    return {
        (kind, *place): Macro(kind + "".join(map(_letters, words)), text.replace("–", "--"), ", ".join(words))
        for kind, text in texts.items()
    }


def _letters(text: str) -> str:
    """A command's name has only letters: "GPT-5.2" is GPTFiveTwo, and a letter of another script is its code."""
    plain = "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))
    words = []
    for word in re.findall(r"[A-Za-z]+|\+|[^\W_]", plain):
        if word.isascii() and word.isalpha():
            words.append(word[0].upper() + word[1:])
        elif word.isascii():
            words.append("Plus" if word == "+" else _DIGITS[int(word)])
        else:
            words.append("U" + "".join(ascii_uppercase[int(digit, 16)].lower() for digit in f"{ord(word):x}"))
    return "".join(words)


def _apart(macro: Macro, key: Key) -> Macro:
    """Names such as "Ours-8B" and "Ours 8B" have the same letters. Neither keeps the plain name."""
    return replace(macro, name=macro.name + "".join(ascii_uppercase[int(digit, 16)] for digit in digest(key)[:6]))


def numbers_tex(study: Study, found: dict[Key, Macro]) -> str:
    """The file's text."""
    warning = f"% {SYNTHETIC}\n" if study.synthetic else ""
    return _HEADER + warning + "".join(f"{macro.definition}\n" for macro in found.values())
