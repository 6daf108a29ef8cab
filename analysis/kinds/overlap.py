"""How far a text's words overlap with its references'. ROUGE-L and CIDEr are pycocoevalcap's, and BLEU sacrebleu's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from sacrebleu.metrics import BLEU

from analysis.stats.sums import Metric
from analysis.stats.weighted import ratio

_ORDERS = range(1, 5)
_BLEU_COLUMNS = ("words", "reference_words", *(f"{part}_{n}grams" for part in ("matched", "all") for n in _ORDERS))
_ARTICLES = ("a", "an", "the")
_UNSPACED = r"[\u3040-\u30ff\u4e00-\u9fff]"  # Chinese and Japanese, in which each character counts as a word.


def corpus_bleu(*columns_and_weights: np.ndarray) -> np.ndarray:
    """BLEU-4 without smoothing, from the totals of each text's counts. It is no mean of the texts' own scores."""
    *columns, weights = columns_and_weights
    length, reference_length, *counts = np.array(columns) @ weights
    precisions = np.nan_to_num(ratio(np.array(counts[:4]), np.array(counts[4:])))
    brevity = np.nan_to_num(np.exp(np.minimum(0, 1 - ratio(reference_length, length))))
    return 100 * brevity * precisions.prod(0) ** (1 / 4)


METRICS = (
    Metric("exact_match", "exact_match"),
    Metric("token_f1", "token_f1"),
    Metric("rouge_l", "rouge_l"),
    Metric("bleu", corpus_bleu, columns=_BLEU_COLUMNS, unit="×100", bounds=(0, 100)),
    Metric("cider", "cider", unit="×100", bounds=(0, 1000)),
)


def overlaps(texts: Sequence[str], references: Sequence[Sequence[str]]) -> pd.DataFrame:
    """A row for each text, with the columns that METRICS name. CIDEr weighs a word by its rarity in `references`."""
    said = [" ".join(_words(text)) for text in texts]
    meant = [[" ".join(_words(one)) for one in several] for several in references]
    rouge, bleu, rows = Rouge(), BLEU(tokenize="none", force=True, effective_order=True), []
    for text, several, words, their_words in zip(texts, references, said, meant, strict=True):
        counts = bleu.sentence_score(words, their_words)
        rows.append(
            {
                "exact_match": exact_match(text, several),
                "token_f1": max(_f1(_answer_words(text), _answer_words(one)) for one in several),
                "rouge_l": rouge.calc_score([words], their_words) if words else 0.0,
            }
            | dict(zip(_BLEU_COLUMNS, [counts.sys_len, counts.ref_len, *counts.counts, *counts.totals], strict=True))
        )
    cider = np.zeros(len(rows))
    if any(map(any, meant)):  # The library fails where no reference has a word.
        cider = Cider().compute_score(dict(enumerate(meant)), {place: [words] for place, words in enumerate(said)})[1]
    return pd.DataFrame(rows).assign(cider=100 * cider)


def exact_match(text: str, references: Sequence[str]) -> float:
    """1 if a text is one of its references, apart from case, punctuation and articles. Else 0."""
    return float(_answer_words(text) in map(_answer_words, references))


def _words(text: str) -> list[str]:
    """In lower case and without punctuation. As in the Penn Treebank, "man's" is two words and "t-shirt" is one."""
    text = re.sub(_UNSPACED, r" \g<0> ", _folded(text))
    text = "".join(" " if _is_punctuation(one) and one not in "-'." else one for one in text)
    words = (word.strip("-'.") for word in re.sub(r"(?=n't\b|'(?:s|re|ve|ll|d|m)\b)", " ", text).split())
    return list(filter(None, words))


def _answer_words(text: str) -> list[str]:
    """As SQuAD compares answers. One that is nothing but an article or a sign, such as "A", is kept."""
    words = "".join(one for one in re.sub(_UNSPACED, r" \g<0> ", _folded(text)) if not _is_punctuation(one)).split()
    return [word for word in words if word not in _ARTICLES] or words or text.split()


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def _f1(said: list[str], meant: list[str]) -> float:
    return 2 * (Counter(said) & Counter(meant)).total() / (len(said) + len(meant))
