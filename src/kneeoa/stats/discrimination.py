"""The area under the ROC curve, DeLong's test and operating points."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import norm, rankdata


def _split(is_case: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    values = np.asarray(scores, dtype=float)
    if not np.isfinite(values).all():
        raise ValueError("Scores must be finite; leave out, and count, the rows that have none.")
    return np.asarray(is_case, dtype=bool), values


def weighted_auc(is_case: ArrayLike, scores: ArrayLike) -> Callable[[np.ndarray], np.ndarray]:
    """The AUC as a statistic of weights. The scores are sorted once, not once per draw."""
    positive, values = _split(is_case, scores)
    cases, controls = np.flatnonzero(positive), np.flatnonzero(~positive)
    controls = controls[np.argsort(values[controls])]
    below = np.searchsorted(values[controls], values[cases], "left")
    below_or_tied = np.searchsorted(values[controls], values[cases], "right")

    def statistic(weights: np.ndarray) -> np.ndarray:
        running = np.zeros((len(controls) + 1, weights.shape[1]), weights.dtype)
        np.cumsum(weights[controls], axis=0, out=running[1:])
        of_cases = weights[cases]
        wins = np.einsum("ij,ij->j", of_cases, running[below] + running[below_or_tied])
        return wins / (2 * of_cases.sum(axis=0) * running[-1])

    return statistic


def auc_difference(
    is_case: ArrayLike, first: ArrayLike, second: ArrayLike
) -> Callable[[np.ndarray], np.ndarray]:
    a, b = weighted_auc(is_case, first), weighted_auc(is_case, second)
    return lambda weights: a(weights) - b(weights)


def weighted_average_precision(
    is_case: ArrayLike, scores: ArrayLike
) -> Callable[[np.ndarray], np.ndarray]:
    positive, values = _split(is_case, scores)
    order = np.argsort(-values)
    last_of_ties = np.searchsorted(-values[order], -values[order], "right") - 1

    def statistic(weights: np.ndarray) -> np.ndarray:
        of_cases = (weights * positive[:, None])[order]
        precision = of_cases.cumsum(axis=0) / weights[order].cumsum(axis=0).clip(1)
        return (of_cases * precision[last_of_ties]).sum(axis=0) / of_cases.sum(axis=0)

    return statistic


def auc(is_case: ArrayLike, scores: ArrayLike) -> float:
    """NaN when there are no cases or no controls."""
    with np.errstate(invalid="ignore"):
        return float(weighted_auc(is_case, scores)(np.ones((np.size(scores), 1)))[0])


def delong_p(is_case: ArrayLike, first: ArrayLike, second: ArrayLike) -> float:
    """Two-sided P for equal AUCs of two scores on the same rows (DeLong et al. 1988)."""
    placements = []
    for scores in (first, second):
        positive, values = _split(is_case, scores)
        ranks = rankdata(values)
        of_cases = (ranks[positive] - rankdata(values[positive])) / (~positive).sum()
        of_controls = (ranks[~positive] - rankdata(values[~positive])) / positive.sum()
        placements.append((of_cases, of_controls))
    gaps = [a - b for a, b in zip(*placements, strict=True)]
    if min(map(len, gaps)) < 2:
        return float("nan")
    difference, variance = gaps[0].mean(), sum(gap.var(ddof=1) / len(gap) for gap in gaps)
    if variance == 0:
        return 1.0 if difference == 0 else float("nan")
    return float(2 * norm.sf(abs(difference) / np.sqrt(variance)))


def youden_threshold(is_case: ArrayLike, scores: ArrayLike) -> float:
    """The cut, midway between two scores, that maximises sensitivity plus specificity."""
    positive, values = _split(is_case, scores)
    levels = np.unique(values)
    cuts = np.concatenate([levels[:1], (levels[:-1] + levels[1:]) / 2])
    missed, cleared = (
        np.searchsorted(np.sort(values[group]), cuts) / group.sum()
        for group in (positive, ~positive)
    )
    return float(cuts[np.argmax(cleared - missed)])
