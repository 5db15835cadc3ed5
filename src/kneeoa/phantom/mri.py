"""The MRI part of the simulated OAI download: MOAKS readings, scans, and some masks."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import SimpleITK as sitk

from kneeoa.imagefiles.volumes import as_image
from kneeoa.phantom.lesions import cartilage_t2
from kneeoa.phantom.scans import scan_knee
from kneeoa.phantom.series import write_series
from kneeoa.runtime.parallel import parallel_map
from kneeoa.tables.schema import MOAKS_REGIONS

DESCRIPTIONS = {"dess": "SAG_3D_DESS", "iw_tse": "SAG_IW_TSE", "t2_map": "SAG_T2_MAP"}
CODES = {"bml_size": "MBMS", "meniscus": "MMT", "extrusion": "MMX", "osteophyte": "MOS"}
SINGLE_CODES = {
    "effusion": "MEFFWK", "hoffa_synovitis": "MSYIC", "popliteal_cyst": "MPOPCYS",
    "bml_size_subspinous": "MBMSSS",
}  # fmt: skip
MASKED_PEOPLE = 40
SECOND_VISIT, SECOND_MONTH = 3, 24


def scanned_knees(seen: dict[int, pd.DataFrame], people: int) -> pd.DataFrame:
    """One knee a person, mostly the right. Those who fall ill come first, so that few suffice."""
    readings = pd.concat(rows for visit, rows in seen.items() if visit <= 6)
    knees = seen[0][~seen[0]["has_implant"]]
    is_left = knees["person_id"].str.endswith(("3", "8"))
    knees = knees[knees["side"] == np.where(is_left, "left", "right")]
    is_incident = (knees["kl"] < 2) & (readings.groupby(level=0)["kl"].max()[knees.index] >= 2)
    is_ill = is_incident | (knees["replacement_days"] < 1826)
    first = knees[is_ill].head(people // 3)
    return pd.concat([first, knees.drop(first.index)]).head(people).sort_index()


def moaks_table(knees: pd.DataFrame) -> pd.DataFrame:
    columns: dict[str, Any] = {"READPRJ": "22"}
    for name in knees.filter(like="moaks_").columns.str.removeprefix("moaks_"):
        family = next((family for family in CODES if name.startswith(family)), "")
        if code := SINGLE_CODES.get(name) or (
            family and CODES[family] + _initials(name[len(family) :])
        ):
            columns[f"V00{code}"] = knees[f"moaks_{name}"]
    for region in MOAKS_REGIONS:
        area, full = (knees[f"moaks_cartilage_{part}_{region}"] for part in ("area", "full"))
        columns[f"V00MCM{_initials(region)}"] = area + full / 10
    return pd.DataFrame(columns)


def _initials(words: str) -> str:
    return "".join(word[0] for word in words.strip("_").split("_")).upper()


def write_scans(
    root: Path, knees: pd.DataFrame, later: pd.DataFrame, rng: np.random.Generator
) -> None:
    """All three series at baseline, and for half of the knees a T2 series two years on."""
    again = later[later.index.isin(knees.index[::2]) & ~later["has_implant"]]
    visits = pd.concat([knees.assign(month=0), again.assign(month=SECOND_MONTH)], ignore_index=True)
    visits = visits.join(cartilage_t2(visits, rng))
    visits["has_masks"] = visits.index.isin(rng.permutation(len(knees))[:MASKED_PEOPLE])
    visits["seed"] = rng.integers(2**32, size=len(visits))
    (root / "masks").mkdir()
    jobs = [(root.resolve(), visit) for visit in visits.to_dict("records")]
    truth = pd.DataFrame(parallel_map(_write_visit, jobs, "Simulating scans"))
    keys = visits[["person_id", "side", "month"]]
    keys.join(truth).to_parquet(root / "truth-t2.parquet", index=False)
    masked = keys[visits["has_masks"]].rename(columns={"person_id": "person"})
    sheet = pd.concat(
        masked.assign(mask=masked["person"] + f"_{view}.nii.gz", view=view, labels="six")
        for view in ("dess", "iw_tse")
    )
    sheet.to_csv(root / "masks" / "masks.csv", index=False)


def _write_visit(job: tuple[Path, dict[str, Any]]) -> dict[str, float]:
    root, knee = job
    person, month, rng = knee["person_id"], knee["month"], np.random.default_rng(knee["seed"])
    offset, visit = rng.uniform(-3, 3, 3), SECOND_VISIT if month else 0
    for number, view in enumerate(["t2_map"] if month else DESCRIPTIONS):
        scan, series = scan_knee(knee, view, offset, rng), f"1{visit}{number}{person[-5:]}"
        tags = {
            "PatientID": person,
            "AccessionNumber": f"0166{series}",
            "SeriesDescription": f"{DESCRIPTIONS[view]}_{knee['side'].upper()}",
        }
        folder = root / f"{month:02}m/{visit}.C.2/{person}/{2005 + month // 12}0321/{series}"
        write_series(folder, scan, tags, is_archive=person.endswith("1"))
        if knee["has_masks"] and view != "t2_map":
            path = root / "masks" / f"{person}_{view}.nii.gz"
            sitk.WriteImage(as_image(scan.labels, scan.affine), path)
    return scan.true_t2_ms
