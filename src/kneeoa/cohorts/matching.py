"""One-to-one matching without reuse."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

Distance = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]


def match(
    cases: pd.DataFrame, controls: pd.DataFrame, exact: list[str], distance: Distance, seed: int
) -> pd.Series:
    """The index of each matched case's control.

    Among people who agree on `exact`, it finds the most pairs possible, then the least total
    `distance` (cases by controls; infinite where a pair is not allowed). The seed breaks ties.
    """
    pools = dict(iter(controls.sample(frac=1, random_state=seed).groupby(exact)))
    partners = {}
    for stratum, group in cases.sample(frac=1, random_state=seed).groupby(exact):
        if stratum not in pools:
            continue
        costs = distance(group, pools[stratum])
        is_allowed = np.isfinite(costs)
        forbidden = 1 + len(group) * costs[is_allowed].max(initial=0)
        rows, columns = linear_sum_assignment(np.where(is_allowed, costs, forbidden))
        for row, column in zip(rows, columns, strict=True):
            if is_allowed[row, column]:
                partners[group.index[row]] = pools[stratum].index[column]
    return pd.Series(partners, dtype=controls.index.dtype).sort_index()
