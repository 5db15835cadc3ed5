import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from kneeoa.cohorts.splits import assign_folds, hold_out, nested_splits


@given(st.lists(st.integers(0, 40), min_size=1), st.integers(2, 7), st.integers(0, 99))
def test_groups_stay_whole_whatever_the_row_order(groups, count, seed):
    groups = pd.Series(groups)
    folds = assign_folds(groups, count, seed)
    assert (folds.groupby(groups).nunique() == 1).all()
    assert folds.equals(assign_folds(groups[::-1], count, seed)[::-1])
    assert (hold_out(groups, 0.2, seed).groupby(groups).nunique() == 1).all()


def test_the_papers_design_gives_42_networks_of_260_52_and_52_pairs():
    pairs = pd.Series(range(364)).repeat(2).reset_index(drop=True)
    splits = nested_splits(pairs, assign_folds(pairs, 7, 0), inner_folds=6)
    sizes = splits.groupby(["outer", "inner"])["role"].value_counts().unstack()
    assert sizes[["train", "validation", "test"]].values.tolist() == [[260, 52, 52]] * 42
    validated = splits[splits["role"] == "validation"]
    assert (validated.groupby("outer")["group"].nunique() == 312).all()
