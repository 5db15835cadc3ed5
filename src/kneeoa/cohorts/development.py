"""The one split of a snapshot's people that the shared networks and the shape study all obey."""

import pandas as pd
from pydantic import Field

from kneeoa.cohorts.splits import hold_out
from kneeoa.runtime.params import Settings
from kneeoa.tables.schema import PERSON, Tables

TRAIN, TUNING, TEST = "train", "tuning", "test"


class SplitSettings(Settings):
    tuning_share: float = Field(gt=0, lt=1)
    test_share: float = Field(ge=0, lt=1)


def development_split(tables: Tables, settings: SplitSettings, seed: int) -> pd.DataFrame:
    """Each person's `part`: train, tuning (to choose epochs on), or the name of a test set.

    Where the snapshot has its own split, every part of it but `train` is a test set, and
    `test_share` is not used.
    """
    people = tables["people"][PERSON]
    own = tables["xray_readings"].groupby(PERSON)["split"].first().str.lower()
    part = people.join(own, on=PERSON)["split"].replace({"training": TRAIN, TUNING: "own_tuning"})
    if part.isna().all() and settings.test_share:
        part = part.mask(hold_out(people["person_id"], settings.test_share, seed), TEST)
    part = part.fillna(TRAIN)
    is_tuning = hold_out(people.loc[part == TRAIN, "person_id"], settings.tuning_share, seed + 1)
    return people.assign(part=part.mask(is_tuning.reindex(part.index, fill_value=False), TUNING))
