"""Who develops osteoarthritis after a scan, who has a knee replaced, and who does neither."""

from functools import partial

import numpy as np
import pandas as pd

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.baseline import is_among
from kneeoa.cohorts.matching import match
from kneeoa.studies.t2.settings import HORIZONS, CohortSettings
from kneeoa.tables.schema import KNEE, PERSON, Tables

FACTORS = ["sex", "age_years", "bmi", "kl"]


def incidence_cohort(
    scans: pd.DataFrame, tables: Tables, horizon: int, settings: CohortSettings, seed: int
) -> Attrition:
    """One scan a person, with KL 0 or 1, and `is_case` if KL 2 or more follows at the horizon."""
    readings = tables["xray_readings"].dropna(subset="kl")
    onset = readings[readings["kl"] >= 2].groupby(KNEE)["month"].min().rename("onset")
    last = readings.groupby(KNEE)["month"].max().rename("last_reading")
    scans = scans.join(onset, on=KNEE).join(last, on=KNEE)
    wait, is_case = scans["onset"] - scans["month"], scans["onset"].notna()
    flow = Attrition(scans.assign(is_case=is_case), "T2 scans")
    flow.remove(scans[FACTORS].isna().any(axis=1), "No KL grade, sex, age or BMI at the scan")
    flow.remove((wait <= 0).fillna(False), "KL 2 or more by the scan")
    if settings.index_scan == "baseline":
        flow.remove(scans["month"] != 0, "Not the baseline scan")
        is_timely = (wait <= horizon) & (wait > max([0, *(h for h in HORIZONS if h < horizon)]))
    else:
        is_timely = wait == horizon
    flow.remove(is_case & ~is_timely.fillna(False), f"KL 2 or more, but not at {horizon} months")
    is_replaced = is_among(scans, tables["replacements"], KNEE)
    flow.remove(~is_case & is_replaced, "Replaced without a reading of KL 2")
    is_followed = (scans["last_reading"] >= scans["month"] + horizon).fillna(False)
    flow.remove(~is_case & ~is_followed, f"KL 0 or 1, but not read {horizon} months later")
    flow.remove(_is_later_scan(flow.rows, seed), "Another scan of the same person")
    return flow


def _is_later_scan(scans: pd.DataFrame, seed: int) -> pd.Series:
    """Each person keeps a case if there is one, and then the earliest scan."""
    shuffled = scans.sample(frac=1, random_state=seed)
    order = shuffled.sort_values(["is_case", "month"], ascending=[False, True], kind="stable")
    return order.duplicated(PERSON)


def replacement_pairs(
    scans: pd.DataFrame, tables: Tables, settings: CohortSettings, seed: int
) -> Attrition:
    """A case's earliest scan within the window, and a control's from the same visit."""
    window, events = settings.replacement_months, tables["replacements"]
    # A source that does not record extent or confirmation is not held to them.
    is_doubtful = events["extent"].isin(["partial"]) | events["is_confirmed"].isin([False])
    surgery = events[~is_doubtful].set_index(KNEE)["month"].rename("surgery")
    wait = scans.join(surgery, on=KNEE)["surgery"] - scans["month"]
    is_case = ((wait > 0) & (wait <= window)).fillna(False).astype(bool)
    flow = Attrition(scans.assign(is_case=is_case), "T2 scans")
    flow.remove(scans[FACTORS].isna().any(axis=1), "No KL grade, sex, age or BMI at the scan")
    flow.remove(~is_case & is_among(scans, events), "Person has some other replacement")
    is_followed = (scans["last_contact_month"] >= scans["month"] + window).fillna(False)
    flow.remove(~is_case & ~is_followed, f"Not replaced, and not followed for {window} months")
    flow.remove(is_case & _is_later_scan(flow.rows, seed), "Another scan of the same case")
    pair = pd.Series(pd.NA, flow.rows.index, "Int64")
    for _, visit in flow.rows.groupby("month"):
        free = visit[~visit["is_case"] & ~is_among(visit, flow.rows[pair.notna()])]
        controls = free.sample(frac=1, random_state=seed).drop_duplicates(PERSON)
        distance = partial(_distance, settings=settings)
        partners = match(visit[visit["is_case"]], controls, ["sex", "kl"], distance, seed)
        numbers = pair.nunique() + 1 + np.arange(len(partners))
        pair.loc[partners.index], pair.loc[partners.to_numpy()] = numbers, numbers
    flow.rows = flow.rows.assign(pair=pair)
    flow.remove(flow.rows["is_case"] & pair.isna(), "Case with no matching control")
    flow.remove(pair.isna(), "Control not needed")
    return flow


def _distance(cases: pd.DataFrame, controls: pd.DataFrame, settings: CohortSettings) -> np.ndarray:
    age, bmi = (
        np.abs(cases[name].to_numpy(float)[:, None] - controls[name].to_numpy(float))
        for name in ("age_years", "bmi")
    )
    is_allowed = (age <= settings.age_tolerance_years) & (bmi <= settings.bmi_tolerance + 1e-9)
    return np.where(is_allowed, age / 5 + bmi / 3, np.inf)
