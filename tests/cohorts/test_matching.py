from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kneeoa.cohorts.matching import match


def distance(cases, controls):
    gaps = np.abs(cases["x"].to_numpy()[:, None] - controls["x"].to_numpy())
    return np.where(gaps < 0.25, gaps, np.inf)


@given(st.integers(0, 10**6))
def test_it_finds_the_most_pairs_and_then_the_closest(seed):
    rng = np.random.default_rng(seed)
    people = pd.DataFrame({"sex": rng.integers(2, size=9), "x": rng.random(9)})
    cases, controls = people[:4], people[4:]
    costs = distance(cases, controls)
    costs[cases["sex"].to_numpy()[:, None] != controls["sex"].to_numpy()] = np.inf

    def quality(gaps):
        return -np.isfinite(gaps).sum(), gaps[np.isfinite(gaps)].sum()

    best = min(quality(costs[range(4), order]) for order in permutations(range(5), 4))
    partners = match(cases, controls, ["sex"], distance, seed)
    assert partners.is_unique
    assert quality(costs[partners.index.astype(int), partners.to_numpy() - 4]) == pytest.approx(
        best
    )
