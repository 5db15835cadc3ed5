"""The cluster bootstrap, as weights: how often each draw took each row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# Small enough for a block of weights to stay in the processor's cache.
CELLS_PER_BLOCK = 100_000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def from_columns(cls, row: Any, name: str) -> "Estimate":
        return cls(*(float(row[name + end]) for end in ("", "_low", "_high")))

    def as_columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True)
class Bootstrap:
    """Resamples whole clusters: pairs or people. Every statistic sees the same draws."""

    clusters: ArrayLike
    draws: int
    seed: int

    def replicates(self, statistic: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`statistic` maps weights (rows by draws) to one value per draw."""
        names, cluster_of_row = np.unique(self.clusters, return_inverse=True)
        count, rng = len(names), np.random.default_rng(self.seed)
        block = max(8, CELLS_PER_BLOCK // len(cluster_of_row))
        values = []
        for start in range(0, self.draws, block):
            size = min(block, self.draws - start)
            taken = rng.integers(count, size=(count, size)) * size + np.arange(size)
            times = np.bincount(taken.ravel(), minlength=count * size).astype(np.float32)
            with np.errstate(invalid="ignore", divide="ignore"):
                values.append(statistic(times.reshape(count, size)[cluster_of_row]))
        return np.concatenate(values)

    def interval(self, statistic: Callable[[np.ndarray], np.ndarray]) -> Estimate:
        """The statistic and its 95% percentile interval, over the draws in which it is defined."""
        with np.errstate(invalid="ignore", divide="ignore"):
            value = float(statistic(np.ones((np.size(self.clusters), 1)))[0])
        if np.isnan(value):
            return Estimate(value, value, value)
        low, high = np.nanpercentile(self.replicates(statistic), [2.5, 97.5]).tolist()
        return Estimate(value, low, high)


def weighted_mean(values: ArrayLike, among: ArrayLike = True) -> Callable[[np.ndarray], np.ndarray]:
    """The mean of `values` in the rows `among`, as a statistic of weights."""
    numbers = np.asarray(values, dtype=float)
    is_counted = np.broadcast_to(among, numbers.shape).astype(float)
    return lambda weights: (numbers * is_counted) @ weights / (is_counted @ weights)


def weighted_median(values: ArrayLike) -> Callable[[np.ndarray], np.ndarray]:
    numbers = np.asarray(values, dtype=float)
    order = np.argsort(numbers)

    def statistic(weights: np.ndarray) -> np.ndarray:
        running = weights[order].cumsum(axis=0)
        middles = (running >= running[-1] / 2).argmax(0), (running > running[-1] / 2).argmax(0)
        return numbers[order][np.array(middles)].mean(axis=0)

    return statistic
