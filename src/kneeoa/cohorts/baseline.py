"""The baseline view of the canonical tables, which every radiograph study starts from."""

import pandas as pd

from kneeoa.cohorts.attrition import Attrition
from kneeoa.tables.schema import KNEE, KNEE_VISIT, PERSON, SIDES, Tables

STRUCK_OUT = "Listed in the exclusion file"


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


def is_among(rows: pd.DataFrame, others: pd.DataFrame, key: list[str] = PERSON) -> pd.Series:
    known = set(others[key].itertuples(index=False, name=None))
    found = [row in known for row in rows[key].itertuples(index=False, name=None)]
    return pd.Series(found, rows.index, dtype=bool)


def is_struck_out(knees: pd.DataFrame, tables: Tables, view: str) -> pd.Series:
    listed = tables["exclusions"]
    return is_among(knees, listed[listed["view"].isin([view])], KNEE)


def strike_out(flow: Attrition, tables: Tables, view: str) -> None:
    """Apply the user's exclusion file. The step appears only when there is one."""
    if len(tables["exclusions"]):
        flow.remove(is_struck_out(flow.rows, tables, view), STRUCK_OUT)


def chosen_scans(images: pd.DataFrame, view: str) -> pd.DataFrame:
    """Each knee and visit's chosen series or, failing that, an unusable one that says why."""
    scans = images[images["view"].isin([view])].dropna(subset=KNEE_VISIT)
    scans = scans.sort_values("exclusion", na_position="first", kind="stable")
    return scans.drop_duplicates(KNEE_VISIT).sort_values(KNEE_VISIT, ignore_index=True)
