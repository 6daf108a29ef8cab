"""Intervals and tests for the mean of several runs, such as a method's training seeds.

The variance is the cluster-robust one over videos, plus each side's variance between runs over their number (Welch).
The degrees of freedom are Satterthwaite's. Resampling the runs would not do: two or three understate their own spread.
"""

import numpy as np
import pandas as pd
import scipy


def widened(table: pd.DataFrame, value: str, *sides: pd.DataFrame) -> pd.DataFrame:
    """`table` with the spread between runs counted in its `se`, `ci_low`, `ci_high`, and `p` if it has one.

    It has the scores or differences `value`, with their `se` and `degrees_of_freedom` over videos. Each side has
    `n_runs` and `run_sd` for each row. A row whose sides have one run each stays as it is.
    """
    variances = np.array(
        [table["se"] ** 2, *((side["run_sd"] ** 2 / side["n_runs"]).fillna(0) for side in sides)], float
    )
    freedoms = np.array([table["degrees_of_freedom"], *((side["n_runs"] - 1).clip(lower=1) for side in sides)], float)
    has_spread = (variances[1:].sum(0) > 1e-18) & table["ci_low"].notna().to_numpy()
    rows, variances, freedoms = table[has_spread], variances[:, has_spread], freedoms[:, has_spread]

    se = np.sqrt(variances.sum(0))
    freedom = se**4 / (variances**2 / freedoms).sum(0)
    half = scipy.special.stdtrit(freedom, 0.975) * se
    found = {
        "se": se,
        "ci_low": np.minimum(rows["ci_low"], rows[value] - half),
        "ci_high": np.maximum(rows["ci_high"], rows[value] + half),
    }
    if "p" in rows:
        found["p"] = np.maximum(rows["p"], 2 * scipy.special.stdtr(freedom, -rows[value].abs() / se))
    else:
        found["method"] = "welch"
    return pd.concat([table[~has_spread], rows.assign(**found)]).loc[table.index]
