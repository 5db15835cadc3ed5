"""How much the fitted models rely on each distance, and how they bear noise.

`auc_with(model, **arrays)` is a model's test AUC when those inputs are replaced.
"""

from collections.abc import Callable, Iterator

import numpy as np

NOISE_MM = (0, 0.5, 1, 2, 3, 4, 5)
NOISY_MODELS = ("min_jsw", "fixed_jsw", "js2", "fusion")
PERMUTATIONS = 3


def noise_sweep(
    arrays: dict[str, np.ndarray],
    auc_with: Callable[..., float],
    per_mm: float,
    rng: np.random.Generator,
) -> Iterator[dict[str, object]]:
    """Independent Gaussian noise on each distance of the test knees. Nothing is retrained."""
    for noise in NOISE_MM:
        noisy = {
            name: (arrays[name] + rng.normal(0, noise * per_mm, arrays[name].shape)).astype(
                np.float32
            )
            for name in ("min_jsw", "fixed_jsw", "js2")
        }
        for model in NOISY_MODELS:
            yield {"model": model, "noise_mm": noise, "auc": auc_with(model, **noisy)}


def importance(
    distances: np.ndarray,
    rows: np.ndarray,
    auc_with: Callable[..., float],
    rng: np.random.Generator,
) -> np.ndarray:
    """How far the JS2 network's AUC falls when one distance is shuffled among the test knees."""
    shuffled, falls, whole = distances.copy(), np.zeros(distances.shape[1]), auc_with("js2")
    for feature in range(distances.shape[1]):
        for _ in range(PERMUTATIONS):
            shuffled[rows, feature] = rng.permutation(distances[rows, feature])
            falls[feature] += (whole - auc_with("js2", js2=shuffled)) / PERMUTATIONS
        shuffled[:, feature] = distances[:, feature]
    return falls
