import numpy as np
import pandas as pd


def clustered(rng, clusters, sizes=None):
    """Answers with a true accuracy of 60%, in clusters of unequal size and difficulty."""
    sizes = rng.integers(5, 35, clusters) if sizes is None else sizes
    skill = np.repeat(rng.beta(6, 4, clusters), sizes)
    return pd.DataFrame({"cluster": np.repeat(range(clusters), sizes), "score": 1.0 * (rng.random(len(skill)) < skill)})
