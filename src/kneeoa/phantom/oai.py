"""A simulated OAI download, with the real one's layout and quirks."""

from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.phantom.films import Scanner, write_film
from kneeoa.phantom.mri import SECOND_VISIT, moaks_table, scanned_knees, write_scans
from kneeoa.phantom.people import SITES, observe, simulate_knees

FIRST_ID = 1_000_001  # real identifiers start with 9
VISITS = {0: 0, 1: 12, 3: 24, 5: 36, 6: 48, 8: 72, 10: 96, 11: 108}
SCANNER = Scanner((0.8, 1.0), gamma=1.0, blur_mm=0.4, noise=0.015, bits=12, monochrome1_share=0.1)
MISSING = ".: Missing Form/Incomplete Workbook"
RACES = {
    "white": "1: White or Caucasian",
    "black": "2: Black or African American",
    "asian": "3: Asian",
}
YES_NO = {True: "1: Yes", False: "0: No"}


def write_oai(
    root: Path, people: int, rng: np.random.Generator, mri_people: int = 0
) -> pd.DataFrame:
    """Write the download, and return the truth about each knee at baseline."""
    knees = simulate_knees([str(FIRST_ID + i) for i in range(people)], 108, rng)
    seen = {visit: observe(knees, month, rng) for visit, month in VISITS.items()}
    tables = root / "OAI Complete Data_ASCII"
    tables.mkdir(parents=True)
    everyone = pd.Index(knees["person_id"].unique(), name="ID")
    _write(tables / "Enrollees.txt", _enrollees(knees))
    _write(tables / "OUTCOMES99.txt", _outcomes(knees))
    # OAI read osteophytes only in people who reached KL 2 at some visit.
    readings = pd.concat(seen.values())
    fully_read = readings.loc[readings["kl"] >= 2, "person_id"]
    for visit, rows in seen.items():
        _write(tables / f"AllClinical{visit:02}.txt", _clinical(rows, visit).reindex(everyone))
        if visit <= 6:
            _write(tables / f"kxr_sq_bu{visit:02}.txt", _readings(rows, visit, fully_read, rng))
    _write(tables / "kXR_QJSW_Duryea00.txt", _joint_space(seen[0]))
    boxes = ["file_path,pred_bbox"]
    for number, (person, pair) in enumerate(seen[0].groupby("person_id")):
        series = _series(str(person), 0)
        path = f"0.{'C.2' if number % 2 else 'E.1'}/{person}/20050314/{series}/001"
        tags = {
            "PatientID": str(person),
            "AccessionNumber": f"0166{series}",
            "SeriesDescription": "Bilateral PA Fixed Flexion Knee",
        }
        box = write_film(root / "00m" / path, pair.to_dict("records"), SCANNER, tags, rng)
        boxes.append(f"{path},{box}")
    (root / "knee_boxes.csv").write_text("\n".join(boxes) + "\n")
    if mri_people:
        scanned = scanned_knees(seen, mri_people)
        moaks = _reading_keys(scanned).join(moaks_table(scanned))
        _write(tables / "kMRI_SQ_MOAKS_BICL00.txt", moaks.set_index("ID"))
        write_scans(root, scanned, seen[SECOND_VISIT], rng)
    return seen[0]


def _series(person: str, visit: int) -> str:
    return f"0{visit:02}{person[-5:]}"


def _write(path: Path, table: pd.DataFrame) -> None:
    table.to_csv(path, sep="|", lineterminator="\r\n", float_format="%g", na_rep=" ")


def _by_person(knees: pd.DataFrame, side: str = "right") -> pd.DataFrame:
    return knees[knees["side"] == side].set_index("person_id").rename_axis("ID")


def _enrollees(knees: pd.DataFrame) -> pd.DataFrame:
    people = _by_person(knees)
    return pd.DataFrame(
        {
            "VERSION": "25",
            "P02HISP": "0: No",
            "P02RACE": people["race"].map(RACES),
            "P02SEX": people["is_female"].map({True: "2: Female", False: "1: Male"}),
            "V00SITE": people["site"],
        }
    )


def _clinical(knees: pd.DataFrame, visit: int) -> pd.DataFrame:
    people, prefix = _by_person(knees), f"V{visit:02}"
    columns = {f"{prefix}AGE": people["age_years"], f"{prefix}KOOSQOL": people["koos_qol"]}
    if visit != 11:
        columns[f"{prefix if visit else 'P01'}BMI"] = people["bmi"]
    for side in ("right", "left"):
        knee, letter = _by_person(knees, side), side[0].upper()
        columns[f"{prefix}WOMKP{letter}"] = knee["womac_pain"]
        columns[f"{prefix}KOOSKP{letter}"] = knee["koos_pain"]
        if visit == 0:
            columns[f"P01INJ{letter}"] = knee["had_injury"].map(YES_NO)
            columns[f"P01KSURG{letter}"] = knee["replaced_before_baseline"].map(YES_NO)
    if visit == 0:
        columns["P01FAMKR"] = people["has_family_replacement"].map(YES_NO)
        columns["P02JBMPCV"] = people["has_heberden_nodes"].map(
            {True: "3: Both", False: "0: Neither"}
        )
    return pd.DataFrame(columns)


def _outcomes(knees: pd.DataFrame) -> pd.DataFrame:
    last = _by_person(knees)["leaves_at_month"].map(
        lambda leaves: max(visit for visit, month in VISITS.items() if month <= leaves)
    )
    columns = {"version": "8", "V99RNTCNT": last}
    for side in ("right", "left"):
        knee, prefix = _by_person(knees, side), f"V99E{side[0].upper()}K"
        days = knee["replacement_days"]
        dates = pd.Timestamp("2005-03-14") + pd.to_timedelta(days, unit="D")
        columns |= {
            f"{prefix}DATE": dates.dt.strftime("%m/%d/%y"),
            f"{prefix}DAYS": days,
            f"{prefix}RPCF": (3 - 2 * knee["is_unconfirmed"]).where(days.notna()),
            f"{prefix}TLPR": (1 + knee["is_partial"]).where(days.notna()),
            f"{prefix}BLRP": knee["replaced_before_baseline"].map({True: 1}),
        }
    return pd.DataFrame(columns).rename_axis("id")


def _reading_keys(knees: pd.DataFrame) -> pd.DataFrame:
    side = knees["side"].map({"right": "1: Right", "left": "2: Left"})
    return pd.DataFrame({"ID": knees["person_id"], "SIDE": side})


def _readings(
    knees: pd.DataFrame, visit: int, fully_read: pd.Series, rng: np.random.Generator
) -> pd.DataFrame:
    prefix = f"V{visit:02}"

    def labelled(grades: pd.Series, is_read: pd.Series | bool = True) -> pd.Series:
        return grades.map("{0}: {0}".format).where(~knees["has_implant"] & is_read, MISSING)

    table = _reading_keys(knees).assign(READPRJ=15, VERSION="0.8")
    table[f"{prefix}BARCDBU"] = [f"0166{_series(person, visit)}" for person in knees["person_id"]]
    table[f"{prefix}XRKL"] = labelled(knees["kl"])
    for part in ("medial", "lateral"):
        table[f"{prefix}XRJS{part[0].upper()}"] = knees[f"jsn_{part}"].mask(knees["has_implant"])
    for site, code in zip(SITES, ("FM", "FL", "TM", "TL"), strict=True):
        is_read = knees["person_id"].isin(fully_read)
        table[f"{prefix}XROS{code}"] = labelled(knees[f"osteophyte_{site}"], is_read)
    if visit in (0, 6):  # project 37 read the healthier knees again, and sometimes disagreed
        again = table.assign(READPRJ=37)
        again[f"{prefix}XRKL"] = labelled(knees["kl"] + (rng.random(len(knees)) < 0.05))
        table = pd.concat([again[knees["kl"] < 2], table])
    return table.set_index("ID").sort_index(kind="stable")


def _joint_space(knees: pd.DataFrame) -> pd.DataFrame:
    table = _reading_keys(knees).assign(readprj=16, V00MCMJSW=knees["jsw_medial_mm"])
    return table[~knees["has_implant"]].set_index("ID")
