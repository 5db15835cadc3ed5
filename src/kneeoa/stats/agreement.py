"""Agreement between two sets of ordered grades."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike


def weighted_kappa(
    first: ArrayLike, second: ArrayLike, grades: int, power: int
) -> Callable[[np.ndarray], np.ndarray]:
    """Cohen's kappa as a statistic of weights: linear for `power` 1, quadratic for 2.

    Distances are between grades 0 to `grades` - 1, whether or not each one occurs.
    """
    a, b = np.asarray(first, dtype=int), np.asarray(second, dtype=int)
    penalty = np.abs(np.subtract.outer(np.arange(grades), np.arange(grades))) ** power
    is_a, is_b = np.eye(grades)[:, a], np.eye(grades)[:, b]

    def statistic(weights: np.ndarray) -> np.ndarray:
        by_chance = np.einsum("id,ij,jd->d", is_a @ weights, penalty, is_b @ weights)
        return 1 - penalty[a, b] @ weights * weights.sum(axis=0) / by_chance

    return statistic
