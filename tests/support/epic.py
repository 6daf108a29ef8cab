"""The embedded judge against EPIC-KITCHENS-100's verb and noun classes."""

import random

import pandas as pd
from sklearn.metrics import cohen_kappa_score

from analysis.judges.captions import derive
from analysis.judges.embedded import verdict


def agreement(path, size=2000):
    """On `size` pairs of one class and as many of two, drawn from the distinct narrations with one noun."""
    segments = pd.read_csv(path)
    rows = segments[~segments["all_nouns"].str.contains(",")].drop_duplicates("narration").to_dict("records")
    results = []
    for place, (field, word) in enumerate((("Verb", "verb"), ("Objects", "noun"))):
        # The second, harder, set has only pairs whose verbs or nouns are themselves other words.
        for pairs, wording in (("narrations differ", "narration"), ("the word differs", word)):
            draw, truth, said = random.Random(0), [], []
            for same in (True, False):
                while len(truth) < size * (2 - same):
                    a = draw.choice(rows)
                    others = [b for b in draw.sample(rows, 400) if (a[f"{word}_class"] == b[f"{word}_class"]) == same]
                    if b := next((b for b in others if _head(a[wording]) != _head(b[wording])), None):
                        truth.append(same)
                        said.append(verdict(derive(a["narration"]), b["narration"])[place] >= 0.5)
            agreed = sum(t == s for t, s in zip(truth, said, strict=True)) / len(truth)
            results.append((field, pairs, len(truth), 100 * agreed, cohen_kappa_score(truth, said)))
    return pd.DataFrame(results, columns=["field", "pairs", "n", "agreement", "kappa"])


def _head(text):
    """`pick` of the verb `pick-up`, `board` of the noun `board:cutting`, or a whole narration."""
    return text if " " in text else text.replace(":", "-").partition("-")[0]
