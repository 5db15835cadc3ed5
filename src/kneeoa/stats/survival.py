"""Harrell's C-index and the time-dependent AUC, as statistics of bootstrap weights."""

from collections.abc import Callable

import numpy as np
from lifelines import KaplanMeierFitter
from numpy.typing import ArrayLike

from kneeoa.stats.discrimination import weighted_auc

Statistic = Callable[[np.ndarray], np.ndarray]


def weighted_concordance(times: ArrayLike, is_event: ArrayLike, risks: ArrayLike) -> Statistic:
    time, event, risk = (
        np.asarray(times, float),
        np.asarray(is_event, bool),
        np.asarray(risks, float),
    )
    # Someone censored on the day of another's event outlasted it.
    outlasts = (time > time[event, None]) | ((time == time[event, None]) & ~event)
    comparable = outlasts.astype(np.float32)
    concordant = comparable * (np.sign(risk[event, None] - risk).astype(np.float32) + 1) / 2

    def statistic(weights: np.ndarray) -> np.ndarray:
        pairs = [
            (weights[event] * (kind @ weights)).sum(axis=0) for kind in (concordant, comparable)
        ]
        return pairs[0] / pairs[1]

    return statistic


def time_dependent_auc(
    times: np.ndarray, is_event: np.ndarray, risks: np.ndarray, horizon: float
) -> Statistic:
    """Cases by the horizon against those still free, weighted for censoring (Uno et al. 2007)."""
    is_case = is_event & (times <= horizon)
    followed = KaplanMeierFitter().fit(times, ~is_event).survival_function_at_times(times - 1e-6)
    weight = np.where(is_case, 1 / followed.to_numpy().clip(1e-6), times > horizon)
    area = weighted_auc(is_case, risks)
    return lambda weights: area(weights * weight[:, None])
