"""Radiographic osteoarthritis. A rule is null where a missing grade could flip it."""

import pandas as pd

from kneeoa.tables.schema import BONE_SITES, COMPARTMENTS

OSTEOPHYTES = [f"osteophyte_{site}" for site in BONE_SITES]


def kl_rule(readings: pd.DataFrame) -> pd.Series:
    """Kellgren-Lawrence grade 2 or more."""
    return readings["kl"] >= 2


def has_unread_osteophytes(readings: pd.DataFrame) -> pd.Series:
    """A KL 0-1 knee whose narrowing was read and whose osteophytes were not.

    OAI read osteophytes only in people who reached KL 2 at some visit, so dropping these knees
    would select on the future.
    """
    is_narrowing_read = readings[[f"jsn_{part}" for part in COMPARTMENTS]].notna().all(axis=1)
    is_unread = readings[OSTEOPHYTES].isna().any(axis=1)
    return (readings["kl"] <= 1).fillna(False) & is_narrowing_read & is_unread


def oarsi_rule(readings: pd.DataFrame) -> pd.Series:
    """In either compartment: narrowing >= 2, osteophytes summing to >= 2, or 1 of each.

    Unread osteophytes count as 0 in KL 0-1 knees.
    """
    grades = readings[OSTEOPHYTES].astype("Int8")
    grades = grades.mask(
        grades.isna() & has_unread_osteophytes(readings).to_numpy(bool)[:, None], 0
    )

    def holds(missing_grade: int) -> pd.Series:
        met = pd.Series(False, index=readings.index)
        for part in COMPARTMENTS:
            narrowing = readings[f"jsn_{part}"].fillna(missing_grade)
            spurs = grades.filter(like=part).fillna(missing_grade).sum(axis=1)
            met |= (narrowing + spurs >= 2).astype(bool)
        return met

    at_least, at_most = holds(0), holds(3)
    return at_least.astype("boolean").where(at_least == at_most)
