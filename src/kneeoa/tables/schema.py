"""The canonical tables: one vocabulary for every source. docs/tables.md is the dictionary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

PERSON = ["source", "person_id"]
KNEE = [*PERSON, "side"]
KNEE_VISIT = [*KNEE, "month"]
SIDES = ["left", "right"]
DAYS_PER_MONTH = 365.25 / 12
POINTS, TIBIAL_POINTS = 30, 17

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Column:
    dtype: str
    allowed: Sequence[Any] | None = None
    between: tuple[float, float] | None = None
    is_required: bool = False


@dataclass(frozen=True)
class Rule:
    """All rows that share `key` must share one value of `column`."""

    name: str
    key: list[str]
    column: str


def people_stay_whole(column: str, within: Sequence[str] = ()) -> Rule:
    """Nobody has two values of the split `column`, in any one split that `within` names."""
    return Rule("each person is on one side of the split", [*within, *PERSON], column)


@dataclass(frozen=True)
class Table:
    name: str
    key: list[str]
    row_is: str
    columns: dict[str, Column]
    rules: Sequence[Rule] = ()

    def arrange(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Every column of the table, in order, with the rows sorted by key."""
        arranged = frame.reindex(columns=list(self.columns))
        return arranged.sort_values(self.key, kind="stable", ignore_index=True)

    def cast(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.astype({name: column.dtype for name, column in self.columns.items()})


TEXT = Column("string")
FLAG = Column("boolean")
NUMBER = Column("Float64")
KL = Column("Int8", range(5))
GRADE = Column("Int8", range(4))
PRESENT = Column("Int8", range(3))  # cysts are 0 or 1, but a 2 occurs in OAI's follow-up
COUNT = Column("Int64", is_required=True)
PERSON_COLUMNS = dict.fromkeys(PERSON, Column("string", is_required=True))
KNEE_COLUMNS = PERSON_COLUMNS | {"side": Column("string", SIDES, is_required=True)}
MONTH = Column("Int16", range(601), is_required=True)
KNEE_VISIT_COLUMNS = KNEE_COLUMNS | {"month": MONTH}


def measure(low: float, high: float) -> Column:
    return Column("Float64", between=(low, high))


COMPARTMENTS = ["medial", "lateral"]
BONE_SITES = [f"{bone}_{part}" for bone in ("femur", "tibia") for part in COMPARTMENTS]
OARSI_COLUMNS = [f"jsn_{part}" for part in COMPARTMENTS] + [f"osteophyte_{s}" for s in BONE_SITES]
MOAKS_REGIONS = [f"patella_{part}" for part in COMPARTMENTS] + [
    f"{site}_{depth}" for site in BONE_SITES for depth in ("anterior", "central", "posterior")
]
MOAKS_OSTEOPHYTE_SITES = [
    "patella_superior", "patella_inferior", "tibia_medial", "tibia_lateral",
    *(region for region in MOAKS_REGIONS if not region.startswith("tibia")),
]  # fmt: skip
MENISCUS_PARTS = [f"{m}_{part}" for m in COMPARTMENTS for part in ("anterior", "body", "posterior")]
EXTRUSIONS = ["medial_medial", "medial_anterior", "lateral_lateral", "lateral_anterior"]
SCAN_VIEWS = ["dess", "iw_tse", "t2_map"]
VIEWS = ["knee_frontal", *SCAN_VIEWS, "other_mri", "other"]
PHENOTYPE_NAMES = ["cartilage_meniscus", "subchondral_bone"]
# Values of `spacing_tag` for a spacing that the table knows and the file does not.
FROM_SHEET, FROM_KNEE = "sheet", "knee width"
FRAMINGS = ["crop", "one_knee", "two_knees"]

PEOPLE = Table(
    "people",
    PERSON,
    "person",
    PERSON_COLUMNS
    | {
        "sex": Column("string", ["female", "male"]),
        "race": TEXT,
        "is_hispanic": FLAG,
        "site": TEXT,
        "has_family_replacement": FLAG,
        "has_heberden_nodes": FLAG,
        "last_contact_month": measure(0, 600),
    },
)
VISITS = Table(
    "visits",
    KNEE_VISIT,
    "knee and month",
    KNEE_VISIT_COLUMNS
    | {
        "age_years": measure(0, 120),
        "bmi": measure(10, 100),
        "womac_pain": measure(0, 20),
        "koos_pain": measure(0, 100),
        "koos_qol": measure(0, 100),
        "had_injury": FLAG,
        "had_surgery": FLAG,
    },
)
XRAY_READINGS = Table(
    "xray_readings",
    KNEE_VISIT,
    "knee and month",
    KNEE_VISIT_COLUMNS
    | {"kl": KL}
    | dict.fromkeys(OARSI_COLUMNS, GRADE)
    | {f"sclerosis_{site}": GRADE for site in BONE_SITES}
    | {f"cyst_{site}": PRESENT for site in BONE_SITES}
    | {f"attrition_{part}": GRADE for part in COMPARTMENTS}
    | {f"chondrocalcinosis_{part}": PRESENT for part in COMPARTMENTS}
    | {"jsw_min_mm": measure(0, 20), "project": TEXT, "barcode": TEXT, "split": TEXT},
    [people_stay_whole("split")],
)
MOAKS = Table(
    "moaks",
    KNEE_VISIT,
    "knee and month",
    KNEE_VISIT_COLUMNS
    | {f"cartilage_area_{region}": GRADE for region in MOAKS_REGIONS}
    | {f"cartilage_full_{region}": GRADE for region in MOAKS_REGIONS}
    | {f"bml_size_{region}": GRADE for region in [*MOAKS_REGIONS, "subspinous"]}
    | {f"meniscus_{part}": Column("Int8", range(9)) for part in MENISCUS_PARTS}
    | {f"extrusion_{part}": GRADE for part in EXTRUSIONS}
    | {f"osteophyte_{site}": GRADE for site in MOAKS_OSTEOPHYTE_SITES}
    | {"effusion": GRADE, "hoffa_synovitis": GRADE, "popliteal_cyst": GRADE, "project": TEXT},
)
REPLACEMENTS = Table(
    "replacements",
    KNEE,
    "knee",
    KNEE_COLUMNS
    | {
        "before_baseline": Column("boolean", is_required=True),
        "days": measure(0, 20_000),
        "month": measure(0, 660),
        "extent": Column("string", ["total", "partial"]),
        "is_confirmed": FLAG,
    },
)
# An image that cannot be tied to a knee is kept, with its reason, so the keys may be null here.
IMAGES = Table(
    "images",
    ["image_id", "side"],
    "image and knee",
    {
        "source": Column("string", is_required=True),
        "person_id": TEXT,
        "side": Column("string", SIDES),
        "month": Column("Int16", range(601)),
        "image_id": Column("string", is_required=True),
        "view": Column("string", VIEWS, is_required=True),
        "framing": Column("string", FRAMINGS),
        "centre_x": measure(0, 1),
        "centre_y": measure(0, 1),
        "rows": Column("Int32"),
        "columns": Column("Int32"),
        "spacing_mm": NUMBER,
        "spacing_tag": TEXT,
        "barcode": TEXT,
        "quality": TEXT,
        "path": TEXT,
        "size_bytes": Column("Int64"),
        "exclusion": TEXT,
    },
)
LANDMARKS = Table(
    "landmarks",
    [*KNEE_VISIT, "point"],
    "knee, month and point",
    KNEE_VISIT_COLUMNS
    | {"point": Column("Int8", range(POINTS), is_required=True)}
    | dict.fromkeys(["x", "y"], Column("Float64", is_required=True))
    | {"is_placed": Column("boolean", is_required=True)},
)
RELEASED_PAIRS = Table(
    "released_pairs",
    PERSON,
    "person",
    KNEE_COLUMNS
    | {"pair": COUNT, "is_case": Column("boolean", is_required=True), "fold": Column("Int64")}
    | {"case_month": measure(0, 660)},
    [Rule("each pair is in one fold", ["pair"], "fold")],
)
PHENOTYPES = Table(
    "phenotypes",
    KNEE_VISIT,
    "knee and month",
    KNEE_VISIT_COLUMNS | dict.fromkeys(PHENOTYPE_NAMES, FLAG),
)
MASKS = Table(
    "masks",
    [*KNEE_VISIT, "view"],
    "knee, month and view",
    KNEE_VISIT_COLUMNS
    | {"view": Column("string", SCAN_VIEWS, is_required=True)}
    | dict.fromkeys(["mask", "structures"], Column("string", is_required=True)),
)
EXCLUSIONS = Table(
    "exclusions",
    [*KNEE, "view"],
    "knee and view",
    KNEE_COLUMNS | {"view": Column("string", VIEWS, is_required=True)},
)

CANONICAL = {
    table.name: table
    for table in (
        PEOPLE,
        VISITS,
        XRAY_READINGS,
        MOAKS,
        REPLACEMENTS,
        IMAGES,
        LANDMARKS,
        RELEASED_PAIRS,
        PHENOTYPES,
        MASKS,
        EXCLUSIONS,
    )
}


def write_tables(tables: Tables, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in tables.items():
        frame.to_parquet(folder / f"{name}.parquet", index=False)


def read_tables(folder: Path) -> Tables:
    return {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}
