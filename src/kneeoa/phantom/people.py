"""Simulated people. Nearly everything about a knee follows from its hidden `severity`."""

import numpy as np
import pandas as pd

from kneeoa.phantom.lesions import moaks_scores
from kneeoa.tables.schema import DAYS_PER_MONTH, SIDES

KL_CUTS = [-0.35, 0.15, 0.8, 1.5]  # severity is about standard normal
JSN_CUTS_MM = [1.2, 2.4, 3.7]
OSTEOPHYTE_CUTS_MM = [1.5, 3.5, 5.5]
HEALTHY_WIDTH_MM = 5.2
# Log hazard of replacement per unit of severity. The rate is well above OAI's, so that a few
# hundred people give enough pairs.
LOG_HAZARD_PER_SEVERITY = 1.4
YEARLY_HAZARD_AT_ZERO = 0.009
SEVERITY_PER_YEAR = 0.06
SITES = ["femur_medial", "femur_lateral", "tibia_medial", "tibia_lateral"]


def simulate_knees(ids: list[str], followup_months: int, rng: np.random.Generator) -> pd.DataFrame:
    """One row per knee, with the person's columns repeated."""
    n = len(ids)
    people = pd.DataFrame(
        {
            "person_id": ids,
            "is_female": rng.random(n) < 0.58,
            "race": rng.choice(["white", "black", "asian"], n, p=[0.83, 0.15, 0.02]),
            "site": rng.choice(list("ABCDE"), n),
            "age_years": rng.normal(62, 7, n).clip(45, 79).astype(int),
            "bmi": rng.normal(29, 4, n).clip(18, 48).round(1),
            "has_family_replacement": rng.random(n) < 0.15,
            "has_heberden_nodes": rng.random(n) < 0.2,
            "leaves_at_month": np.where(rng.random(n) < 0.12, rng.uniform(12, 100, n), np.inf),
            "shared": rng.normal(size=n),
        }
    )
    knees = people.merge(pd.DataFrame({"side": SIDES}), how="cross")
    n = len(knees)
    knees["had_injury"] = rng.random(n) < 0.25
    knees["severity"] = (
        0.65 * knees.pop("shared")
        + 0.7 * rng.normal(size=n)
        + 0.02 * (knees["age_years"] - 62)
        + 0.04 * (knees["bmi"] - 29)
        + 0.3 * (knees["had_injury"] - 0.25)
    )
    hazard = YEARLY_HAZARD_AT_ZERO * np.exp(LOG_HAZARD_PER_SEVERITY * knees["severity"])
    months = rng.exponential(12 / hazard)
    is_seen = months <= np.minimum(knees["leaves_at_month"], followup_months)
    knees["replaced_before_baseline"] = rng.random(n) < 0.006
    is_seen &= ~knees["replaced_before_baseline"]
    knees["replacement_days"] = np.where(is_seen, np.ceil(months * DAYS_PER_MONTH), np.nan)
    knees["is_partial"] = is_seen & (rng.random(n) < 0.05)
    knees["is_unconfirmed"] = is_seen & (rng.random(n) < 0.03)
    knees["is_lateral_disease"] = rng.random(n) < 0.2
    return knees.join(moaks_scores(knees, rng.spawn(1)[0]))


def observe(knees: pd.DataFrame, month: int, rng: np.random.Generator) -> pd.DataFrame:
    """The anatomy, readings and symptoms of the people who attend at `month`."""
    seen = knees[knees["leaves_at_month"] >= month].copy()
    n = len(seen)
    severity = seen["severity"] + SEVERITY_PER_YEAR * month / 12
    seen["age_years"] += month // 12
    seen["has_implant"] = seen["replaced_before_baseline"] | (
        seen["replacement_days"] <= month * DAYS_PER_MONTH
    )
    seen["kl"] = np.digitize(severity + rng.normal(0, 0.2, n), KL_CUTS)
    narrowing = 1.1 * np.logaddexp(0, 2.2 * severity - 0.3)
    for part, is_worn in (
        ("medial", ~seen["is_lateral_disease"]),
        ("lateral", seen["is_lateral_disease"]),
    ):
        width = HEALTHY_WIDTH_MM - narrowing * np.where(is_worn, 1, 0.15) + rng.normal(0, 0.25, n)
        seen[f"jsw_{part}_mm"] = width.clip(lower=0).round(2)
        seen[f"jsn_{part}"] = 3 - np.digitize(seen[f"jsw_{part}_mm"], JSN_CUTS_MM)
    for site in SITES:
        size = (2.6 * severity + 0.6 + rng.normal(0, 0.6, n)).clip(0, 8)
        seen[f"osteophyte_{site}_mm"] = size
        seen[f"osteophyte_{site}"] = np.digitize(size, OSTEOPHYTE_CUTS_MM)
    pain = seen["pain_from_lesions"] + 0.8 * severity - 0.5 + rng.normal(0, 1.5, n)
    seen["womac_pain"] = pain.clip(0, 20).round()
    seen["koos_pain"] = (97 - 4.3 * seen["womac_pain"] + rng.normal(0, 4, n)).clip(0, 100).round(1)
    worst = seen.groupby("person_id")["womac_pain"].transform("max")
    mood = pd.Series(rng.normal(0, 12, n), seen.index).groupby(seen["person_id"]).transform("first")
    seen["koos_qol"] = (86 - 4.5 * worst + mood).clip(0, 100).round(1)
    return seen
