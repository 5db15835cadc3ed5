"""Scaling and combining networks' logits, on knees that they never learnt from."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

# A few hundred knees tell networks apart only roughly, so shares are held near each other.
SHARE_SPREAD = 0.15


def best_temperature(logits: np.ndarray, kl: pd.Series) -> float:
    logits = logits.astype(float)
    return minimize_scalar(lambda t: _losses(logits / t, kl).mean(), bounds=(0.5, 4)).x


def best_shares(logits: np.ndarray, kl: pd.Series) -> np.ndarray:
    """Each network's weight, from logits by knee, grade and network. Their sum calibrates."""

    def cost(shares: np.ndarray) -> float:
        unevenness = np.sum((shares - shares.mean()) ** 2) / (2 * SHARE_SPREAD**2)
        return _losses(logits @ shares, kl).sum() + unevenness

    count = logits.shape[-1]
    return minimize(cost, np.full(count, 1 / count), bounds=[(0, 2)] * count).x


def _losses(logits: np.ndarray, kl: pd.Series) -> np.ndarray:
    return -log_softmax(logits, axis=1)[np.arange(len(kl)), kl.to_numpy(int)]
