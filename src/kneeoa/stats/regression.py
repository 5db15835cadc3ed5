"""Logistic regression, plain and for matched pairs."""

import warnings

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.stats import norm
from statsmodels.discrete.discrete_model import Logit
from statsmodels.stats.multitest import multipletests


class NotEstimable(Exception):
    """The data give no finite estimate. The message says why."""


def pair_differences(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Case minus control, for each `pair` that has every column in both members."""
    values = rows.set_index("pair")[columns].astype("Float64")
    is_case = rows["is_case"].to_numpy(bool)
    return (values[is_case] - values[~is_case]).dropna().astype(float)


def conditional_logit(differences: pd.DataFrame) -> pd.DataFrame:
    """`logit` of `pair_differences`.

    With one case and one control to a stratum, the exact conditional likelihood is that of a
    logistic model of the differences with no intercept.
    """
    return logit(differences, np.ones(len(differences)))


def logit(factors: pd.DataFrame, is_case: np.ndarray) -> pd.DataFrame:
    """The `wald_table` of a logistic model. An intercept is one of the `factors`, if wanted."""
    x = factors.to_numpy(float)
    if not len(x) or np.linalg.matrix_rank(x) < x.shape[1]:
        raise NotEstimable("a factor does not vary, or follows from the others")
    scale = np.abs(x).max(axis=0)
    x = x / scale
    # A direction that no row contradicts lets the likelihood rise without end.
    signed = np.where(is_case[:, None], x, -x)
    if -linprog(-signed.sum(axis=0), -signed, np.zeros(len(x)), bounds=(-1, 1)).fun > 1e-6:
        raise NotEstimable("the factors separate cases from controls, so an odds ratio is infinite")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit = Logit(is_case.astype(float), x).fit(disp=False, maxiter=200, tol=1e-12)
    if not fit.mle_retvals["converged"]:
        raise NotEstimable("the fit did not converge")
    return wald_table(fit.params / scale, fit.bse / scale, factors.columns)


def wald_table(slopes: np.ndarray, errors: np.ndarray, names: pd.Index) -> pd.DataFrame:
    margin = norm.ppf(0.975) * errors
    columns = {
        "coefficient": slopes,
        "coefficient_low": slopes - margin,
        "coefficient_high": slopes + margin,
        "standard_error": errors,
        "p": 2 * norm.sf(np.abs(slopes / errors)),
    }
    return pd.DataFrame(columns, names)


def as_odds_ratios(fit: pd.DataFrame) -> pd.DataFrame:
    ratios = {f"odds_ratio{end}": np.exp(fit[f"coefficient{end}"]) for end in ("", "_low", "_high")}
    return pd.DataFrame(ratios).assign(p=fit["p"])


def variance_inflation(factors: pd.DataFrame) -> pd.Series:
    return pd.Series(np.diag(np.linalg.pinv(factors.astype(float).corr())), factors.columns)


def holm(p_values: pd.Series) -> pd.Series:
    tested = p_values.dropna()
    adjusted = multipletests(tested, method="holm")[1] if len(tested) else []
    return pd.Series(adjusted, tested.index, dtype=float)
