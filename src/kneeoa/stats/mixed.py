"""Linear and logistic models with a random intercept, by maximum likelihood.

With one grouping the likelihood needs only sums within groups, which makes these far quicker
than a general solver. Tests hold them against lme4.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import minimize, minimize_scalar
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp
from scipy.stats import chi2

from kneeoa.stats.regression import NotEstimable, wald_table

# Laplace's single point is badly biased when, as with KL, a person's outcome seldom changes.
QUADRATURE_POINTS = 25
MAX_GROUP_SD = 40


@dataclass(frozen=True)
class MixedFit:
    coefficients: np.ndarray
    standard_errors: np.ndarray
    group_sd: float
    log_likelihood: float


Fitter = Callable[[np.ndarray, np.ndarray, np.ndarray], MixedFit]


def fit_linear(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> MixedFit:
    """`x` includes the intercept, and `groups` counts from 0."""
    both, sizes = np.column_stack([x, y]), np.bincount(groups)
    if len(sizes) == len(y):
        raise NotEstimable("nobody has two observations")
    means = _summing(groups) @ both / sizes[:, None]
    within = (both - means[groups]).T @ (both - means[groups])

    def solve(ratio: float) -> tuple[float, np.ndarray, np.ndarray, float]:
        inflation = 1 + sizes * ratio**2
        products = within + (means.T * (sizes / inflation)) @ means
        slopes = np.linalg.solve(products[:-1, :-1], products[:-1, -1])
        variance = (products[-1, -1] - slopes @ products[:-1, -1]) / len(y)
        deviance = len(y) * (1 + np.log(2 * np.pi * variance)) + np.log(inflation).sum()
        return deviance, slopes, products[:-1, :-1], variance

    # The group's SD over the residual's is the tangent of this, so all of 0 to infinity is open.
    options = {"bounds": (0, np.pi / 2 - 1e-6), "options": {"xatol": 1e-10}}
    ratio = np.tan(minimize_scalar(lambda angle: solve(np.tan(angle))[0], **options).x)
    deviance, slopes, products, variance = solve(ratio)
    errors = np.sqrt(variance * np.diag(np.linalg.inv(products)))
    return MixedFit(slopes, errors, ratio * np.sqrt(variance), -deviance / 2)


def fit_logistic(
    x: np.ndarray, y: np.ndarray, groups: np.ndarray, points: int = QUADRATURE_POINTS
) -> MixedFit:
    """By adaptive Gauss-Hermite quadrature, as lme4's `nAGQ = points`."""
    # Orthogonal columns of one size keep the search well conditioned.
    basis, triangle = np.linalg.qr(x)
    cost = _LogisticCost(basis * np.sqrt(len(y)), y, groups, points)
    start = np.r_[np.zeros(x.shape[1]), 1]
    best = minimize(cost, start, jac=True, method="BFGS", options={"gtol": 1e-6, "maxiter": 200}).x
    value, slope = cost(best)
    curvature = np.array(
        [(cost(best + step)[1] - slope) / 1e-5 for step in 1e-5 * np.eye(len(best))]
    )
    curvature = (curvature + curvature.T) / 2
    if (
        abs(best[-1]) > MAX_GROUP_SD
        or np.abs(slope).max() > 1e-4
        or np.linalg.eigvalsh(curvature)[0] < 1e-9
    ):
        raise NotEstimable("the outcome hardly varies within people, or the factors separate it")
    best -= np.linalg.solve(curvature, slope)
    back = np.linalg.inv(triangle) * np.sqrt(len(y))
    covariance = back @ np.linalg.inv(curvature * len(y))[:-1, :-1] @ back.T
    return MixedFit(back @ best[:-1], np.sqrt(np.diag(covariance)), abs(best[-1]), -value * len(y))


class _LogisticCost:
    """Minus the mean log-likelihood of the slopes and then the SD, with its exact gradient."""

    def __init__(self, x: np.ndarray, y: np.ndarray, groups: np.ndarray, points: int) -> None:
        self.x, self.y, self.groups, self.sum = x, y, groups, _summing(groups)
        self.nodes, weights = hermegauss(points)
        self.log_weights = np.log(weights / weights.sum()) + self.nodes**2 / 2
        self.modes = np.zeros(groups.max() + 1)

    def _find_modes(self, fixed: np.ndarray, sd: float) -> np.ndarray:
        """Newton's method, kept inside a bracket. Returns the probabilities at the modes."""
        bound = abs(sd) * np.bincount(self.groups) + np.abs(self.modes) + 1
        low, high = -bound, bound
        for _ in range(200):
            p = expit(fixed + sd * self.modes[self.groups])
            slope = sd * (self.sum @ (self.y - p)) - self.modes
            step = slope / (1 + sd**2 * (self.sum @ (p * (1 - p))))
            if np.abs(step).max() < 1e-10:
                break
            low, high = np.where(slope > 0, self.modes, low), np.where(slope > 0, high, self.modes)
            is_safe = np.abs(step) <= np.maximum((high - low) / 2, 1e-6)
            self.modes = np.where(is_safe, self.modes + step, (low + high) / 2)
        return p

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        fixed, sd, groups = self.x @ parameters[:-1], parameters[-1], self.groups
        p = self._find_modes(fixed, sd)
        weight, skew, modes = p * (1 - p), p * (1 - p) * (1 - 2 * p), self.modes
        total_weight, total_skew = self.sum @ weight, self.sum @ skew
        precision = 1 + sd**2 * total_weight
        u = modes[:, None] + self.nodes / np.sqrt(precision)[:, None]
        logit = fixed[:, None] + sd * u[groups]
        small = np.exp(-np.abs(logit))
        terms = self.y[:, None] * logit - np.maximum(logit, 0) - np.log1p(small)
        joint = self.sum @ terms - u**2 / 2 + self.log_weights
        marginal = logsumexp(joint, axis=1)
        posterior = np.exp(joint - marginal[:, None])
        residual = self.y[:, None] - np.where(logit > 0, 1, small) / (1 + small)
        total_residual = self.sum @ residual
        # The nodes follow the mode and the precision, which both move with the parameters.
        pull = posterior * (sd * total_residual - u)
        by_precision = -(pull @ self.nodes / np.sqrt(precision) + 1) / (2 * precision)
        by_mode = (pull.sum(axis=1) + by_precision * sd**3 * total_skew) / precision
        by_row = np.einsum("ij,ij->i", posterior[groups], residual)
        by_row += by_precision[groups] * sd**2 * skew - by_mode[groups] * sd * weight
        by_sd = (
            (posterior * u * total_residual).sum()
            + by_precision @ (sd**2 * total_skew * modes + 2 * sd * total_weight)
            + by_mode @ (self.sum @ (self.y - p) - sd * modes * total_weight)
        )
        value = (marginal - np.log(precision) / 2).sum()
        return -value / len(self.y), -np.r_[by_row @ self.x, by_sd] / len(self.y)


def _summing(groups: np.ndarray) -> csr_array:
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def mixed_model(
    fit: Fitter,
    x: pd.DataFrame,
    y: pd.Series,
    people: pd.Series,
    terms: Mapping[str, Sequence[str]],
) -> pd.DataFrame:
    """Each column's estimate and Wald interval, and the likelihood-ratio `p` of its term."""
    x = x.astype(float).assign(intercept=1.0)
    if len(x) <= 2 * x.shape[1] or np.linalg.matrix_rank(x) < x.shape[1] or y.nunique() < 2:
        raise NotEstimable("there are too few rows, or a factor or the outcome does not vary")
    outcome, groups = y.to_numpy(float), pd.factorize(people)[0]
    whole = fit(x.to_numpy(), outcome, groups)
    table = wald_table(whole.coefficients, whole.standard_errors, x.columns).assign(p=np.nan)
    for columns in terms.values():
        without = fit(x.drop(columns=columns).to_numpy(), outcome, groups)
        gain = 2 * (whole.log_likelihood - without.log_likelihood)
        table.loc[columns, "p"] = chi2.sf(gain, len(columns))
    return table.drop(index="intercept").assign(person_sd=whole.group_sd)
