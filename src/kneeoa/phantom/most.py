"""A simulated MOST download, from a scanner with coarser, harder and noisier images."""

from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.phantom.films import Scanner, write_film
from kneeoa.phantom.people import SITES, observe, simulate_knees
from kneeoa.tables.schema import DAYS_PER_MONTH

FIRST_ID = 9001  # past the real identifiers
MAX_PEOPLE = 999
VISITS = {0: 0, 2: 30, 3: 60, 5: 84}
SCANNER = Scanner((1.1,), gamma=1.7, blur_mm=0.7, noise=0.03, bits=14, monochrome1_share=1.0)
REPLACED = 8


def write_most(root: Path, people: int, rng: np.random.Generator) -> pd.DataFrame:
    """Write the download, and return the truth about each knee at baseline."""
    knees = simulate_knees([f"M{FIRST_ID + i}" for i in range(people)], 84, rng)
    seen = {visit: observe(knees, month, rng) for visit, month in VISITS.items()}
    readings, outcomes = {}, {}
    enrolment: dict[str, object] = {}
    for side in ("right", "left"):
        letter = side[0].upper()
        for visit, rows in seen.items():
            knee, prefix = rows[rows["side"] == side].set_index("person_id"), f"V{visit}X{letter}"
            scores = {"KL": "kl", "JSM": "jsn_medial", "JSL": "jsn_lateral"}
            for code, site in zip(("FM", "FL", "TM", "TL"), SITES, strict=True):
                scores[f"OS{code}"] = f"osteophyte_{site}"
            for code, name in scores.items():
                readings[prefix + code] = knee[name].mask(knee["has_implant"], REPLACED)
        knee = seen[0][seen[0]["side"] == side].set_index("person_id")
        enrolment |= {
            "AGE": knee["age_years"],
            "SEX": 1 - knee["is_female"],
            "V0BMI": knee["bmi"],
            "V0PA": 1,
            f"V0LA{letter}": knee["had_injury"].astype(int),
            f"V0SURG{letter}": knee["replaced_before_baseline"].astype(int),
            f"V0WOPNK{letter}": knee["womac_pain"],
        }
        months = knee["replacement_days"] / DAYS_PER_MONTH
        first_seen = pd.cut(months, [0, 30, 60, 85], labels=[2, 3, 5]).astype(float).fillna(0)
        outcomes[f"V99E{letter}KRINDEX"] = first_seen.mask(knee["replaced_before_baseline"], 1)
    root.mkdir(parents=True)
    tables = {"MOSTV01235XRAY": readings, "mostv0enroll": enrolment, "mostoutcomes": outcomes}
    for name, columns in tables.items():
        table = pd.DataFrame(columns).rename_axis("MOSTID")
        table.to_csv(root / f"{name}.txt", sep="\t", float_format="%g", lineterminator="\n")
    boxes = ["file_path,pred_bbox"]
    for number, (person, pair) in enumerate(seen[0].groupby("person_id")):
        angles = [["PA10"], ["PA10"], ["PA05"], ["PA10", "PA15"], ["PA15"]][number % 5]
        for film, angle in enumerate(angles, 1):
            path = f"{person}_ABCD/V0/{19000 + number}/{angle}/{19000 + number}{film}"
            tags = {"PatientID": str(person)}
            box = write_film(root / "images" / path, pair.to_dict("records"), SCANNER, tags, rng)
            boxes.append(f"{path},{box}")
    (root / "knee_boxes.csv").write_text("\n".join(boxes) + "\n")
    return seen[0]
