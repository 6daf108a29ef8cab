"""A gap between two groups, with and without a confounder held fixed."""

import numpy as np
import pandas as pd

from analysis.stats.bootstrap import FEWEST_CLUSTERS


def gap(units: pd.DataFrame, treated: pd.Series, within: str | None = None) -> dict[str, float]:
    """The mean `score` of treated units minus the others', in points, from a linear probability model.

    With `within`, that column's values get fixed effects, so only values that hold both groups inform the gap. Errors
    are cluster-robust, with Student's t. What the data cannot support is NaN.
    """
    from statsmodels.regression.linear_model import OLS  # Slow to import, and only one notebook needs it.

    strata = units[within] if within else pd.Series("all", index=units.index)
    mixed = treated.groupby(strata).transform("nunique") == 2
    units, treated, strata = units[mixed], treated[mixed], strata[mixed]
    result = dict.fromkeys(("difference", "ci_low", "ci_high", "p"), np.nan)
    if len(units):
        design = np.column_stack([treated, pd.get_dummies(strata)]).astype(float)
        model = OLS(units["score"].to_numpy(float), design)
        result["difference"] = 100 * model.fit().params[0]
        if units.groupby(treated)["cluster"].nunique().min() >= FEWEST_CLUSTERS and len(units) > design.shape[1]:
            fit = model.fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(units["cluster"])[0]}, use_t=True)
            if fit.cov_params()[0, 0] > 1e-18:
                low, high = 100 * fit.conf_int()[0]
                result |= {"ci_low": max(low, -100), "ci_high": min(high, 100), "p": fit.pvalues[0]}
    return {"n": len(units), "n_clusters": units["cluster"].nunique()} | result
