"""Who is a case, who is a control, and who is neither."""

import numpy as np
import pandas as pd

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.baseline import STRUCK_OUT, is_among
from kneeoa.cohorts.matching import match
from kneeoa.studies.tkr.settings import CohortSettings
from kneeoa.tables.schema import PERSON, SIDES


def matched_pairs(
    knees: pd.DataFrame, settings: CohortSettings, seed: int
) -> tuple[pd.DataFrame, Attrition]:
    """Cases supply the knee replaced first; their controls supply the same side."""
    horizon = settings.horizon_months
    knees = knees.assign(is_event=(knees["replacement_month"] <= horizon).fillna(False))

    def in_either_knee(condition: pd.Series) -> pd.Series:
        return condition.fillna(False).groupby([knees[name] for name in PERSON]).transform("any")

    # The shuffle picks the side when both were replaced on one day, without regard to grade.
    first = knees.sample(frac=1, random_state=seed).sort_values("replacement_month", kind="stable")
    people = first.drop_duplicates(PERSON).sort_index()
    is_case = people["is_event"]
    flow = Attrition(people, "People in the snapshot")
    flow.remove(in_either_knee(knees["before_baseline"]), "Knee replaced before baseline")
    if "is_struck_out" in knees and knees["is_struck_out"].any():
        flow.remove(in_either_knee(knees["is_struck_out"]), STRUCK_OUT)
    is_partial = knees["is_event"] & knees["extent"].isin(["partial"])
    flow.remove(in_either_knee(is_partial), f"Partial replacement by month {horizon}")
    is_undated = knees["is_replaced"] & knees["replacement_month"].isna()
    flow.remove(in_either_knee(is_undated), "Replacement with no date")
    is_sure = pd.Series(True, people.index)
    for name, wanted in (("is_confirmed", True), ("extent", "total")):
        # A source that records neither for anyone cannot be held to it.
        if knees[name].notna().any():
            is_sure &= people[name].isin([wanted])
    flow.remove(is_case & ~is_sure, "First replacement not confirmed as total")
    is_followed = (people["last_contact_month"] >= horizon).fillna(False)
    flow.remove(~is_case & ~is_followed, f"No replacement, and not followed to month {horizon}")
    exact = ["sex", "race"] if knees["race"].notna().any() else ["sex"]
    lacks = people[[*exact, "age_years", "bmi"]].isna().any(axis=1)
    flow.remove(lacks, f"Missing {', '.join(exact)}, age or BMI")
    is_graded = knees.assign(graded=knees["kl"].notna()).pivot(
        index=PERSON, columns="side", values="graded"
    )
    people = people.join(is_graded, on=PERSON)
    is_ungraded = (is_case & people["kl"].isna()) | ~people[SIDES].any(axis=1)
    flow.remove(is_ungraded, "No baseline KL grade for the knee")

    eligible = people.loc[flow.rows.index]
    cases, controls = eligible[eligible["is_event"]], eligible[~eligible["is_event"]]
    partners = match(cases, controls, exact, lambda a, b: _distance(a, b, settings), seed)
    flow.remove(is_case & ~people.index.isin(partners.index), "Case with no matching control")
    flow.remove(~is_case & ~people.index.isin(partners), "Control not needed")
    pair, side = np.arange(1, len(partners) + 1), people.loc[partners.index, "side"].array
    members = [
        people.loc[rows, PERSON].assign(side=side, pair=pair, is_case=rows is partners.index)
        for rows in (partners.index, pd.Index(partners))
    ]
    return pd.concat(members, ignore_index=True), flow


def _distance(cases: pd.DataFrame, controls: pd.DataFrame, settings: CohortSettings) -> np.ndarray:
    """Relative BMI difference plus a hundredth per year of age, inside both tolerances."""
    age, bmi = (cases[name].to_numpy(float)[:, None] for name in ("age_years", "bmi"))
    age_gap = np.abs(np.floor(age) - np.floor(controls["age_years"].to_numpy(float)))
    bmi_gap = np.abs(bmi - controls["bmi"].to_numpy(float)) / bmi
    has_side = controls[cases["side"].tolist()].to_numpy(bool).T
    is_allowed = has_side & (age_gap <= settings.age_tolerance_years)
    is_allowed &= bmi_gap <= settings.bmi_tolerance_share + 1e-9
    return np.where(is_allowed, bmi_gap + age_gap / 100, np.inf)


def external_knees(
    knees: pd.DataFrame, training_people: pd.DataFrame, settings: CohortSettings
) -> Attrition:
    """Unmatched knees. `is_case` is null where the outcome is unknown and only KL can be tested."""
    horizon = settings.external_horizon_months
    is_event = (knees["replacement_month"] <= horizon).fillna(False)
    is_spared = ~knees["is_replaced"] | (knees["replacement_month"] > horizon).fillna(False)
    is_control = is_spared & (knees["last_contact_month"] >= horizon).fillna(False)
    knees = knees.assign(is_case=is_event.astype("boolean").where(is_event | is_control))
    flow = Attrition(knees, "Knees in the external snapshot")
    flow.remove(is_among(knees, training_people), "Person is also in the primary snapshot")
    flow.remove(knees["before_baseline"], "Replaced before baseline")
    if settings.external_partial_replacements == "exclude":
        flow.remove(is_event & knees["extent"].isin(["partial"]), "Partial replacement")
    flow.remove(knees["is_case"].isna() & knees["kl"].isna(), "Neither an outcome nor a KL grade")
    return flow
