"""OAI's people, visits and replacements."""

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.sources.cells import categories, codes, flags, grades, numbers
from kneeoa.sources.oai.catalogue import OUTCOMES, VISIT_MONTHS
from kneeoa.sources.variables import Findings
from kneeoa.tables.schema import DAYS_PER_MONTH, SIDES

UNREPORTED = {"unknown or not reported": None, "not reported": None, "nr": None, "refused": None}
SEXES = UNREPORTED | {
    "1": "male", "2": "female", "m": "male", "f": "female", "male": "male", "female": "female",
}  # fmt: skip
RACES = UNREPORTED | {
    "0": "other", "1": "white", "2": "black", "3": "asian", "white": "white",
    "white or caucasian": "white", "black": "black", "black or african american": "black",
    "asian": "asian", "other": "other", "other non-white": "other", "more than one race": "other",
    "american indian/alaska native": "other", "hawaiian or pacific islander": "other",
}  # fmt: skip
HISPANIC = UNREPORTED | {
    "1": True, "yes": True, "hispanic": True, "hispanic or latino": True, "0": False, "no": False,
    "non-hispanic": False, "not hispanic": False, "not hispanic or latino": False,
}  # fmt: skip
BOTH_HANDS, CONFIRMED = 3, 3


def one_row_per_visit(rows: pd.DataFrame) -> pd.DataFrame:
    """Merge a topic's tables, taking each value from the first table that has it."""
    key = ["table", "person_id", "month"]
    values = rows.drop(columns=[*key, "is_nda"]).apply(codes).astype("string")
    is_repeated = rows.duplicated(key, keep=False)
    if is_repeated.any():
        # NDA may spread one visit over several rows, which is harmless while they agree.
        kinds = values.drop(columns="age_months", errors="ignore")[is_repeated]
        kinds = kinds.groupby([rows[name] for name in key]).transform("nunique")
        wrong = rows[is_repeated][(kinds > 1).any(axis=1) | ~rows["is_nda"][is_repeated]]
        if len(wrong):
            raise InputError(
                f"Data check failed: {', '.join(wrong['table'].unique())}: one row per person and "
                f"visit: fails in {len(wrong)} rows. Use the table as it was downloaded."
            )
    return values.groupby([rows["person_id"], rows["month"]]).first().reset_index()


def people(clinical: pd.DataFrame, outcomes: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    ever = clinical.groupby("person_id").first()
    baseline = clinical[clinical["month"] == 0].set_index("person_id")
    return pd.DataFrame(
        {
            "sex": categories(ever["sex"], SEXES),
            "race": categories(ever["race"], RACES),
            "is_hispanic": categories(ever["is_hispanic"], HISPANIC),
            "site": ever["site"],
            "has_family_replacement": flags(baseline["has_family_replacement"]),
            "has_heberden_nodes": grades(baseline["finger_bumps"]) == BOTH_HANDS,
            "last_contact_month": _last_contact(outcomes, findings),
        }
    ).rename_axis("person_id").reset_index()  # fmt: skip


def _last_contact(outcomes: pd.DataFrame, findings: Findings) -> pd.Series:
    cells = outcomes.set_index("person_id")["last_contact"]
    visits = grades(cells.str.replace(r"^[Vv]", "", regex=True))
    if unknown := sorted(set(visits.dropna()) - set(VISIT_MONTHS) - {97}):
        raise InputError(
            f"Expected a visit code from 0 to {max(VISIT_MONTHS)} in `last_contact`, and found "
            f"{unknown[0]:g}. Say which code it means under `values` in the variables file."
        )
    # Without the replacement columns everyone followed up would pass for a control.
    needed = [name for name in OUTCOMES if "_days_" in name or "_before_baseline_" in name]
    if lacking := [name for name in needed if name in findings.unmapped]:
        findings.notes.append(f"Follow-up is left empty until {', '.join(lacking)} is mapped.")
        visits[:] = None
    return visits.map(VISIT_MONTHS).astype("Float64")


def visits(clinical: pd.DataFrame) -> pd.DataFrame:
    """One row per knee and attended visit. OAI's tables list absent people too, with no values."""
    is_baseline = clinical["month"] == 0
    knees = pd.concat(
        pd.DataFrame(
            {
                "age_years": numbers(clinical["age_years"]),
                "bmi": numbers(clinical["bmi"]),
                "womac_pain": numbers(clinical[f"womac_pain_{side}"]),
                "koos_pain": numbers(clinical[f"koos_pain_{side}"]),
                "koos_qol": numbers(clinical["koos_qol"]),
                # Later visits ask about the past year, which is another question.
                "had_injury": flags(clinical[f"had_injury_{side}"].where(is_baseline)),
                "had_surgery": flags(clinical[f"had_surgery_{side}"].where(is_baseline)),
                "side": side,
            }
        )
        for side in SIDES
    )
    attended = knees.drop(columns="side").notna().any(axis=1).groupby(level=0).any()
    knees = knees.join(clinical[["person_id", "month"]])
    knees = knees.join((numbers(clinical["age_months"]) // 12).rename("nda_age"))
    knees = knees[attended[knees.index].to_numpy()].reset_index(drop=True)
    return knees.assign(age_years=knees["age_years"].fillna(knees["nda_age"]))


def replacements(outcomes: pd.DataFrame) -> pd.DataFrame:
    """One row per replaced knee, whether or not the replacement was total or confirmed."""
    knees = []
    for side in SIDES:

        def part(name: str, side: str = side) -> pd.Series:
            return outcomes[f"replacement_{name}_{side}"]

        days, status = numbers(part("days")), grades(part("confirmed"))
        knee = pd.DataFrame(
            {
                "person_id": outcomes["person_id"],
                "side": side,
                # Blank for four people in five, where it means that none is known.
                "before_baseline": flags(part("before_baseline")).fillna(False),
                "days": days,
                "month": days / DAYS_PER_MONTH,
                "extent": categories(part("extent"), {"1": "total", "2": "partial"}),
                "is_confirmed": status == CONFIRMED,
            }
        )
        is_reported = days.notna() | part("date").notna() | knee["extent"].notna()
        knees.append(knee[knee["before_baseline"] | is_reported | (status > 0).fillna(False)])
    return pd.concat(knees, ignore_index=True)
