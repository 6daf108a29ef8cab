"""Blind probes: how far the options' text alone gives the answer away.

Each takes the questions' option lists and gives every option a merit. The pick is the option with the most.
For Q questions, the merits are a list of Q arrays, each with one number an option.
"""

import re
from collections.abc import Sequence

import numpy as np

Options = Sequence[Sequence[str]]
FOLDS = 5


def credit(merits: Sequence[np.ndarray], gold: Sequence[int]) -> np.ndarray:
    """(Q,) each question's score, given the right option's place. Options tied for first place share the point."""
    tops = [merit >= merit.max() - 1e-9 for merit in merits]
    return np.array([top[place] / top.sum() for top, place in zip(tops, gold, strict=True)])


def longest(options: Options) -> list[np.ndarray]:
    """An option's length in characters."""
    return [np.array([len(text) for text in texts], float) for texts in options]


def central(options: Options) -> list[np.ndarray]:
    """An option's mean Jaccard likeness to the others, on words and word pairs."""
    merits = []
    for texts in options:
        sets = [set(_grams(text)) for text in texts]
        likeness = np.array([[len(a & b) / max(len(a | b), 1) for b in sets] for a in sets])
        merits.append((likeness.sum(1) - likeness.diagonal()) / max(len(sets) - 1, 1))
    return merits


def learned(
    options: Options, gold: Sequence[int], clusters: Sequence[str], kinds: Sequence[str], seed: int
) -> list[np.ndarray]:
    """Logistic regression on an option's n-grams and the two rules, never trained on the cluster that it scores.

    Each kind of question gets weights of its own beside the shared ones, since a shortcut often holds for one only.
    """
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_predict

    sizes = [len(texts) for texts in options]
    # Listing the words uses no gold answer, so it may see all folds.
    words = CountVectorizer(analyzer=lambda text: ["", *_grams(text)], binary=True)
    rules = [np.concatenate([_within_question(merit) for merit in rule(options)]) for rule in (central, longest)]
    shared = sparse.hstack([words.fit_transform([text for texts in options for text in texts]), *rules]).tocsr()
    kind = np.repeat(kinds, sizes)
    features = sparse.hstack([shared, *(shared.multiply((kind == one)[:, None]) for one in np.unique(kind))]).tocsr()
    features.eliminate_zeros()
    is_gold = np.concatenate([np.arange(size) == place for size, place in zip(sizes, gold, strict=True)])
    folds = GroupKFold(min(FOLDS, len(set(clusters))), shuffle=True, random_state=seed)
    model = LogisticRegression(solver="liblinear", random_state=seed)
    merits = cross_val_predict(
        model, features, is_gold, groups=np.repeat(clusters, sizes), cv=folds, method="decision_function"
    )
    return np.split(merits, np.cumsum(sizes)[:-1])


def _within_question(merit: np.ndarray) -> np.ndarray:
    """(options, 2): the merit standardised among the question's options, and the share of first place."""
    top = merit >= merit.max() - 1e-9
    return np.column_stack([(merit - merit.mean()) / (merit.std() + 1e-6), top / top.sum()])


def _grams(text: str) -> list[str]:
    words = re.findall(r"\w+", text.lower())
    return words + [f"{a} {b}" for a, b in zip(words, words[1:], strict=False)]
