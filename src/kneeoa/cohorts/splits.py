"""Splits that keep a person, or a matched pair, whole."""

import numpy as np
import pandas as pd


def assign_folds(groups: pd.Series, folds: int, seed: int) -> pd.Series:
    """Folds 1 to `folds`, of equal numbers of groups to within one, whatever the row order."""
    codes, names = pd.factorize(groups, sort=True)
    fold_of_group = np.random.default_rng(seed).permutation(len(names)) % folds + 1
    return pd.Series(fold_of_group[codes], index=groups.index)


def hold_out(groups: pd.Series, share: float, seed: int) -> pd.Series:
    """True for the rows of a random `share` of the groups, and of at least one."""
    count = max(1, groups.nunique())
    return assign_folds(groups, count, seed) <= max(1, round(share * count))


def nested_splits(groups: pd.Series, folds: pd.Series, inner_folds: int) -> pd.DataFrame:
    """Each group's `role` in each network of a nested cross-validation.

    The outer fold is the test set. Each of the next `inner_folds` folds, in turn, is the
    validation set, and the rest train.
    """
    members = pd.DataFrame({"group": groups, "fold": folds}).drop_duplicates()
    labels = sorted(members["fold"].unique())
    splits = []
    for position, outer in enumerate(labels):
        for inner in range(1, inner_folds + 1):
            roles = {outer: "test", labels[(position + inner) % len(labels)]: "validation"}
            role = members["fold"].map(roles).fillna("train")
            splits.append(members[["group"]].assign(outer=outer, inner=inner, role=role))
    return pd.concat(splits, ignore_index=True)
