"""A model's performance by sex, race, age and site, with small cells suppressed."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from kneeoa.stats.bootstrap import Bootstrap
from kneeoa.tables.schema import PERSON, Tables

MIN_PEOPLE = 11
AGE_BANDS = {"under 55": 55, "55 to 64": 65, "65 to 74": 75, "75 and over": np.inf}
FACTORS = ["sex", "race", "age", "site"]
DRAWS = 1000


def demographics(tables: Tables) -> pd.DataFrame:
    visits = tables["visits"]
    age = visits[visits["month"] == 0].groupby(PERSON)["age_years"].first().astype(float)
    bands = pd.cut(age, [0, *AGE_BANDS.values()], right=False, labels=list(AGE_BANDS))
    return tables["people"].join(bands.astype("string").rename("age"), on=PERSON)[PERSON + FACTORS]


def by_subgroup(
    rows: pd.DataFrame,
    people: pd.DataFrame,
    outcome: str,
    statistic: Callable[[pd.DataFrame], Callable[[np.ndarray], np.ndarray]],
    seed: int,
) -> pd.DataFrame:
    """`statistic(rows)` in each subgroup. Only those with enough people and outcomes are shown."""
    rows = rows.drop(columns=FACTORS, errors="ignore").merge(people, on=PERSON)
    found = []
    for factor in FACTORS:
        groups = dict(iter(rows.groupby(factor)))
        sizes = pd.Series({name: g["person_id"].nunique() for name, g in groups.items()}, dtype=int)
        is_hidden = sizes < MIN_PEOPLE
        if is_hidden.sum() == 1:  # one hidden count would follow from the total
            is_hidden[sizes.nsmallest(2).index] = True
        for name, group in groups.items():
            row = {"factor": factor, "subgroup": name, "note": "suppressed"}
            if not is_hidden[name]:
                row["people"] = sizes[name]
            commonest = group[outcome].value_counts().iloc[0]
            if sizes[name] >= MIN_PEOPLE and min(commonest, len(group) - commonest) >= MIN_PEOPLE:
                bootstrap = Bootstrap(pd.factorize(group["person_id"])[0], DRAWS, seed)
                row |= bootstrap.interval(statistic(group)).as_columns("value") | {"note": ""}
            found.append(row)
    columns = ["factor", "subgroup", "people", "value", "value_low", "value_high", "note"]
    return pd.DataFrame(found, columns=columns)
