"""The baseline view of the canonical tables, which every radiograph study starts from."""

import pandas as pd

from kneeoa.tables.schema import KNEE, PERSON, SIDES, Tables


def baseline_knees(tables: Tables) -> pd.DataFrame:
    """Both knees of everyone, with the person's, the baseline visit's and the outcome's columns."""
    knees = tables["people"].merge(pd.DataFrame({"side": pd.array(SIDES, "string")}), how="cross")
    for name in ("visits", "xray_readings"):
        at_baseline = tables[name][tables[name]["month"] == 0].drop(columns="month")
        knees = knees.merge(at_baseline, on=KNEE, how="left", validate="one_to_one")
    events = tables["replacements"].rename(columns={"month": "replacement_month"})
    knees = knees.merge(events, on=KNEE, how="left", validate="one_to_one")
    knees["is_replaced"] = knees["before_baseline"].notna()
    knees["before_baseline"] = knees["before_baseline"].fillna(False)
    # A sheet may give these on one knee's row only.
    for name in ("age_years", "bmi"):
        knees[name] = knees.groupby(PERSON)[name].transform("first")
    return knees


def baseline_films(images: pd.DataFrame) -> pd.DataFrame:
    """Each knee's chosen film or, when it has none, an unusable one that says why."""
    films = images[(images["view"] == "knee_frontal") & (images["month"] == 0).fillna(False)]
    return films.sort_values("exclusion", na_position="first", kind="stable").drop_duplicates(KNEE)


def is_among(rows: pd.DataFrame, people: pd.DataFrame) -> pd.Series:
    keys = pd.MultiIndex.from_frame(rows[PERSON])
    return pd.Series(keys.isin(list(people[PERSON].itertuples(index=False))), rows.index)
