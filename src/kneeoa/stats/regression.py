"""Conditional logistic regression for matched pairs."""

import warnings

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from statsmodels.discrete.discrete_model import Logit


class NotEstimable(Exception):
    """The data give no finite estimate. The message says why."""


def pair_differences(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Case minus control, for each `pair` that has every column in both members."""
    values = rows.set_index("pair")[columns].astype("Float64")
    is_case = rows["is_case"].to_numpy(bool)
    return (values[is_case] - values[~is_case]).dropna().astype(float)


def conditional_logit(differences: pd.DataFrame) -> pd.DataFrame:
    """`coefficient`, `standard_error` and Wald `p` for each column of `pair_differences`.

    With one case and one control to a stratum, the exact conditional likelihood is that of a
    logistic model of the differences with no intercept.
    """
    x = differences.to_numpy()
    if not len(x) or np.linalg.matrix_rank(x) < x.shape[1]:
        raise NotEstimable("a factor does not vary within pairs, or follows from the others")
    scale = np.abs(x).max(axis=0)
    x = x / scale
    # A direction that no pair contradicts lets the likelihood rise without end.
    if -linprog(-x.sum(axis=0), A_ub=-x, b_ub=np.zeros(len(x)), bounds=(-1, 1)).fun > 1e-6:
        raise NotEstimable("the factors separate cases from controls, so an odds ratio is infinite")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit = Logit(np.ones(len(x)), x).fit(disp=False, maxiter=200, tol=1e-12)
    if not fit.mle_retvals["converged"]:
        raise NotEstimable("the fit did not converge")
    return pd.DataFrame(
        {"coefficient": fit.params / scale, "standard_error": fit.bse / scale, "p": fit.pvalues},
        index=differences.columns,
    )
