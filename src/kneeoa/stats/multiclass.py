"""AUCs for several classes, as statistics of bootstrap weights."""

from collections.abc import Callable

import numpy as np

from kneeoa.stats.discrimination import weighted_auc

Statistic = Callable[[np.ndarray], np.ndarray]


def weighted_macro_auc(classes: np.ndarray, scores: np.ndarray) -> Statistic:
    """The mean of each present class against the rest. No skill gives a half."""
    each = [weighted_auc(classes == level, scores[:, level]) for level in np.unique(classes)]
    return lambda weights: np.mean([area(weights) for area in each], axis=0)


def weighted_micro_auc(classes: np.ndarray, scores: np.ndarray) -> Statistic:
    """Every class's scores pooled. It rewards merely knowing which classes are common."""
    levels = scores.shape[1]
    area = weighted_auc((classes[:, None] == np.arange(levels)).ravel(), scores.ravel())
    return lambda weights: area(weights.repeat(levels, axis=0))


def macro_auc(classes: np.ndarray, scores: np.ndarray) -> float:
    return float(weighted_macro_auc(classes, scores)(np.ones((len(classes), 1)))[0])
