"""Time to replacement, for each baseline knee whose follow-up is known."""

import pandas as pd

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.baseline import baseline_knees, strike_out
from kneeoa.cohorts.splits import assign_folds
from kneeoa.tables.schema import KNEE, Tables

RELEASED_FOLLOWUP_MONTHS = 108


def replacement_outcomes(tables: Tables, folds: int, seed: int) -> Attrition:
    """Knees with `is_event`, `months` to it or to censoring, a `fold` and a resampling `group`.

    Everyone with follow-up counts. Failing that it is the released pairs, which have `pair`, and
    whose `months` are null without their dates.
    """
    knees = baseline_knees(tables)
    if knees["last_contact_month"].notna().any() and knees["replacement_month"].notna().any():
        flow = Attrition(knees, "Knees in the snapshot")
        flow.remove(knees["before_baseline"], "Replaced before baseline")
        flow.remove(knees["is_replaced"] & knees["replacement_month"].isna(), "Undated replacement")
        months = knees["replacement_month"].fillna(knees["last_contact_month"])
        flow.remove(~(months > 0).fillna(False), "No follow-up")
        # A partial or unconfirmed replacement ends follow-up without being the event.
        is_other = knees["extent"].isin(["partial"]) | knees["is_confirmed"].isin([False])
        flow.rows = flow.rows.assign(
            months=months, is_event=knees["is_replaced"] & ~is_other, group=knees["person_id"]
        )
    else:
        pairs = tables["released_pairs"].merge(knees, on=KNEE, how="left")
        months = pairs["case_month"].where(pairs["is_case"], RELEASED_FOLLOWUP_MONTHS)
        pairs = pairs.assign(months=months, is_event=pairs["is_case"], group=pairs["pair"])
        flow = Attrition(pairs, "Knees of the released pairs")
    strike_out(flow, tables, "knee_frontal")
    if "fold" not in flow.rows or flow.rows["fold"].isna().any():
        flow.rows = flow.rows.assign(fold=assign_folds(flow.rows["group"], folds, seed))
    flow.rows = flow.rows.assign(group=pd.factorize(flow.rows["group"], sort=True)[0])
    return flow
