"""Each simulated knee's MOAKS scores and cartilage T2, with their planted effects."""

import numpy as np
import pandas as pd

from kneeoa.tables.schema import (
    COMPARTMENTS,
    EXTRUSIONS,
    MENISCUS_PARTS,
    MOAKS_OSTEOPHYTE_SITES,
    MOAKS_REGIONS,
)

# WOMAC points for each grade. No other lesion adds pain of its own.
PAIN_PER_EFFUSION, PAIN_PER_BML = 1.5, 1.1
T2_MS = {
    "lateral_femoral": 36, "medial_femoral": 39, "lateral_tibial": 29, "medial_tibial": 31,
    "patellar": 33,
}  # fmt: skip
T2_PER_YEAR, T2_PER_BMI, T2_PER_MALE, T2_PER_SEVERITY = 0.15, 0.05, -0.5, 2.0
BML_SITES = [f"{bone}_{part}_central" for bone in ("femur", "tibia") for part in COMPARTMENTS]
MACERATED, TORN = 6, 3


def moaks_scores(knees: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    n, severity = len(knees), knees["severity"].to_numpy()

    def graded(latent: np.ndarray, cuts: tuple = (0.3, 1.1, 1.9), noise: float = 0.8) -> np.ndarray:
        return np.digitize(latent + rng.normal(0, noise, n), cuts)

    wear = 0.6 * severity + 0.8 * rng.normal(size=n)
    scores = {"effusion": graded(0.3 * severity, (-0.4, 0.4, 1.1), 1)}
    scores["hoffa_synovitis"] = graded(0.4 * scores["effusion"] - 0.5)
    scores["popliteal_cyst"] = (rng.random(n) < 0.15).astype(int)
    largest, site = graded(0.3 * severity, (-0.5, 0, 0.5), 1), rng.choice(BML_SITES, n)
    for region in [*MOAKS_REGIONS, "subspinous"]:
        scores[f"bml_size_{region}"] = np.where(site == region, largest, 0)
    for region in MOAKS_REGIONS:
        is_loaded = region.endswith("central")
        area = graded(wear, (-0.3, 0.3, 1.5), 0.2) if is_loaded else graded(0.5 * wear - 0.3)
        scores[f"cartilage_area_{region}"] = area
        scores[f"cartilage_full_{region}"] = np.where(area > 1, area - 1, 0)
    is_lateral = knees["is_lateral_disease"].to_numpy()
    worst, other = graded(wear, (-0.3, 0.45), 0.1), graded(wear, (0.1,), 0.1)
    for part in MENISCUS_PARTS:
        damage = np.where(is_lateral == part.startswith("lateral"), worst, other)
        scores[f"meniscus_{part}"] = np.take(
            [0, TORN, MACERATED], damage * ("anterior" not in part)
        )
    scores |= {f"extrusion_{part}": graded(0.5 * wear) for part in EXTRUSIONS}
    scores |= {f"osteophyte_{place}": graded(0.7 * severity) for place in MOAKS_OSTEOPHYTE_SITES}
    frame = pd.DataFrame(scores, knees.index).add_prefix("moaks_")
    frame["pain_from_lesions"] = PAIN_PER_EFFUSION * scores["effusion"] + PAIN_PER_BML * largest
    return frame.assign(own_t2_ms=rng.normal(0, 1.2, n))


def cartilage_t2(seen: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The patella's T2 does not follow the disease, as in the paper."""
    shared = (
        seen["own_t2_ms"]
        + T2_PER_YEAR * (seen["age_years"] - 62)
        + T2_PER_BMI * (seen["bmi"] - 29)
        + T2_PER_MALE * ~seen["is_female"]
    )
    disease = T2_PER_SEVERITY * seen["severity"]
    return pd.DataFrame(
        {
            f"t2_{name}": usual
            + shared
            + disease * (name != "patellar")
            + rng.normal(0, 1, len(seen))
            for name, usual in T2_MS.items()
        }
    )
