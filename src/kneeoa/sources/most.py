"""The Multicenter Osteoarthritis Study: wide tables of one row per person, and its image tree."""

import re
from pathlib import Path

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.sources.cells import categories, codes, flags, grades, numbers
from kneeoa.sources.copies import stem_of
from kneeoa.sources.knees import choose_images, one_row_per_knee
from kneeoa.sources.snapshot import Snapshot
from kneeoa.sources.textfiles import describe_columns, read_columns
from kneeoa.sources.variables import Findings, Mappings, Variable, require_mapped
from kneeoa.tables.schema import OARSI_COLUMNS, SIDES, Tables

EXPECTED = {
    "mostv01235xray": r"mostv\d+xray",
    "mostv0enroll": r"mostv0enroll",
    "mostoutcomes": r"mostoutcomes",
}
TABLE_STEMS = r"mostv\d+xray|mostv\denroll|mostoutcomes"
PERSON_FOLDER = r"(?i)(?:^|/)(M\d{4})(?:_[a-z]+)?/"
VIEW_FOLDER = r"(?i)(?:^|/)PA(\d*)/"
VISIT_MONTHS = {0: 0, 1: 15, 2: 30, 3: 60, 5: 84}
NOT_GRADES = [8, 9]
REPLACED = 8
USUAL_BEAM_ANGLE = 10
SEXES = {"1": "male", "0": "female", "male": "male", "female": "female"}
OARSI_CODES = ["jsm", "jsl", "osfm", "osfl", "ostm", "ostl"]


def _variables() -> dict[str, Variable]:
    variables = {
        "sex": Variable("sex", ("sex",)),
        "age_years": Variable("age in years", ("age",)),
        "bmi": Variable("body mass index", ("bmi",)),
        "race": Variable("race", ("race",)),
        "site": Variable("clinical site", ("site",)),
        "had_film": Variable("PA knee film taken", ("pa",)),
    }
    for side in SIDES:
        s = side[0]
        stems = {
            "kl": f"x{s}kl", "womac_pain": f"wopnk{s}", "had_injury": f"la{s}",
            "had_surgery": f"surg{s}", "replacement_visit": f"v99e{s}krindex",
        }  # fmt: skip
        stems |= {n: f"x{s}{code}" for n, code in zip(OARSI_COLUMNS, OARSI_CODES, strict=True)}
        for name, stem in stems.items():
            variables[f"{name}_{side}"] = Variable(f"{side} {name}".replace("_", " "), (stem,))
    return variables


VARIABLES = _variables()


def most_tables(snapshot: Snapshot, mappings: Mappings, findings: Findings) -> Tables:
    files = snapshot.files("tables")
    for name, pattern in EXPECTED.items():
        if not any(re.fullmatch(pattern, stem_of(path)) for path in files):
            findings.missing_tables[name] = "the MOST data sets at the NIA AgingResearchBiobank"
    given = mappings.visit_months or {}
    if wrong := [visit for visit in given if not re.fullmatch(r"[Vv]\d", visit)]:
        raise InputError(f"Expected visits such as V7 under `visit_months`; found {wrong[0]!r}.")
    months = VISIT_MONTHS | {int(visit[1]): month for visit, month in given.items()}
    rows = _long_rows(files, mappings, findings)
    rows["month"] = rows["visit"].map(months).astype("Float64")
    if unknown := sorted(set(rows.loc[rows["month"].isna(), "visit"])):
        findings.notes.append(
            f"Visits {', '.join(f'V{visit}' for visit in unknown)} were left out: give their "
            "months under `visit_months` in the variables file."
        )
    rows = rows[rows["month"].notna()]
    knees = pd.concat([_knee_rows(rows, side) for side in SIDES], ignore_index=True)
    graded = knees[knees[["kl", *OARSI_COLUMNS]].notna().any(axis=1)]
    clinical = ["age_years", "bmi", "womac_pain", "had_injury", "had_surgery"]
    tables = {
        "people": _people(rows, knees, findings),
        "visits": knees[knees[clinical].notna().any(axis=1)],
        "xray_readings": graded,
        "replacements": _replacements(knees, months),
        "images": _images(snapshot.manifest(), months),
    }
    return {name: frame.assign(source="most") for name, frame in tables.items()}


def _long_rows(files: list[Path], mappings: Mappings, findings: Findings) -> pd.DataFrame:
    """One row per person and visit. A column without a visit prefix belongs to its table's."""
    stems = {
        re.sub(r"^v\d(?!\d)", "", mappings.column(name) or variable.names[0]): name
        for name, variable in VARIABLES.items()
    }
    frames = []
    described: dict[str, str] = {}
    for path in files:
        columns = describe_columns(path)
        described |= columns
        if "mostid" not in columns:
            raise InputError(
                f"Expected a column MOSTID in the first line of {path.name}, and found "
                f"{len(columns)} columns without it. Use the file as it was downloaded."
            )
        own_visit = re.fullmatch(r"mostv(\d)enroll", stem_of(path))
        wanted = {}
        for column in columns:
            visit, stem = re.fullmatch(r"(?:v(\d)(?!\d))?(.*)", column).groups()  # type: ignore[union-attr]
            if stem in stems:
                wanted[column] = int(visit or (own_visit[1] if own_visit else 0)), stems[stem]
        cells = read_columns(path, ["mostid", *wanted])
        cells = cells[(cells != "").any(axis=1)]
        person = cells["mostid"].str.upper()
        if wrong := int((person.duplicated(keep=False) | (person == "")).sum()):
            raise InputError(
                f"Data check failed: {path.name}: one row per person: fails in {wrong} rows. "
                "Use the table as it was downloaded."
            )
        for visit in {visit for visit, _ in wanted.values()}:
            values = {
                name: codes(mappings.recode(name, cells[column]))
                for column, (its_visit, name) in wanted.items()
                if its_visit == visit
            }
            has_outcome = "yes" if stem_of(path) == "mostoutcomes" else None
            frames.append(
                pd.DataFrame(values).assign(person_id=person, visit=visit, has_outcome=has_outcome)
            )
    names = ["person_id", "has_outcome", *VARIABLES]
    found = {name for frame in frames for name in frame}
    require_mapped(mappings, found)
    for name in VARIABLES:
        if files and name not in found:
            findings.offer(name, VARIABLES[name], described)
    rows = pd.concat([pd.DataFrame({"visit": []}, dtype=int), *frames]).reindex(
        columns=["visit", *names]
    )
    return (
        rows.astype(dict.fromkeys(names, "string"))
        .groupby(["person_id", "visit"])
        .first()
        .reset_index()
    )


def _knee_rows(rows: pd.DataFrame, side: str) -> pd.DataFrame:
    is_baseline = rows["visit"] == 0
    knees = rows[["person_id", "month"]].assign(
        side=side,
        age_years=numbers(rows["age_years"]),
        bmi=numbers(rows["bmi"]),
        womac_pain=numbers(rows[f"womac_pain_{side}"]),
        had_injury=flags(rows[f"had_injury_{side}"].where(is_baseline)),
        had_surgery=flags(rows[f"had_surgery_{side}"].where(is_baseline)),
        replacement_visit=numbers(rows[f"replacement_visit_{side}"]),
        kl_code=grades(rows[f"kl_{side}"]),
        had_film=(grades(rows["had_film"]) == 1).fillna(False),
    )
    for name in ["kl", *OARSI_COLUMNS]:
        grade = grades(rows[f"{name}_{side}"])
        knees[name] = grade.mask(grade.isin(NOT_GRADES)) // 1  # KL 1.9 is not yet grade 2
    return knees


def _people(rows: pd.DataFrame, knees: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    ever = rows.groupby("person_id").first()
    was_seen = knees[["kl_code", "bmi", "womac_pain"]].notna().any(axis=1) | knees["had_film"]
    # Follow-up is known only with the outcomes, or everyone seen would pass for a control.
    has_outcome = ever["has_outcome"].notna()
    has_outcome &= not any(name.startswith("replacement") for name in findings.unmapped)
    last_seen = knees[was_seen].groupby("person_id")["month"].max().reindex(ever.index)
    return ever[["race", "site"]].assign(
        sex=categories(ever["sex"], SEXES), last_contact_month=last_seen.where(has_outcome)
    ).reset_index()  # fmt: skip


def _replacements(knees: pd.DataFrame, months: dict[int, int]) -> pd.DataFrame:
    """MOST gives a visit and no date, so `month` is the first known visit at or after it."""
    replaced = knees[(knees["replacement_visit"] > 0).fillna(False)]
    before_baseline = (replaced["kl_code"] == REPLACED).fillna(False)
    month = replaced["replacement_visit"].map(
        lambda index: min((m for visit, m in months.items() if visit >= index), default=None)
    )
    return replaced[["person_id", "side"]].assign(
        before_baseline=before_baseline, month=month.astype("Float64").mask(before_baseline)
    )


def manifest(series: pd.DataFrame, root: Path) -> pd.DataFrame:
    paths = f"{root.name}/" + series["path"]
    angle = paths.str.extract(VIEW_FOLDER)[0]
    return series[
        [
            "path", "paths", "size_bytes", "modality", "rows", "columns", "spacing_mm",
            "spacing_tag", "instance_uid", "fault",
        ]
    ].assign(
        image_id=series["path"],
        person_id=paths.str.extract(PERSON_FOLDER)[0].str.upper(),
        visit=paths.str.extract(r"(?i)(?:^|/)V(\d)/")[0].astype("Float64"),
        is_frontal=angle.notna(),
        beam_angle=angle.replace("", None).astype("Float64"),
    )  # fmt: skip


def _images(series: pd.DataFrame, months: dict[int, int]) -> pd.DataFrame:
    """One film per person and visit: the 10-degree view, or else the nearest angle taken."""
    series = series.assign(
        month=series["visit"].map(months).astype("Float64"),
        view=series["is_frontal"].map({True: "knee_frontal", False: "other"}).astype("string"),
        side=pd.Series("both", index=series.index, dtype="string"),
        content_id=series["instance_uid"].replace("", None),
        exclusion=series["fault"],
        angle_rank=(series["beam_angle"] - USUAL_BEAM_ANGLE).abs(),
    )
    return choose_images(one_row_per_knee(series), ["angle_rank"])
