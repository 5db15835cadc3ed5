"""Splitting the scans that have a mask, by person, to train and test a segmenter."""

import pandas as pd

from kneeoa.cohorts.development import TEST, TRAIN, TUNING
from kneeoa.cohorts.splits import assign_folds

SHARES = {TRAIN: 0.65, TUNING: 0.2, TEST: 0.15}  # the T2 paper's counts
MIN_PEOPLE = 6


def segmenter_parts(scans: pd.DataFrame, seed: int) -> pd.Series:
    """The part of each scan whose person has a `mask` on any scan, and otherwise null."""
    people = scans.loc[scans["mask"].notna(), "person_id"].drop_duplicates()
    place = (assign_folds(people, max(1, len(people)), seed) - 0.5) / max(1, len(people))
    parts = pd.cut(place, [0, *pd.Series(SHARES).cumsum()], labels=list(SHARES))
    return scans["person_id"].map(dict(zip(people, parts, strict=True))).astype("string")
