"""What this study's cohort and splits must satisfy before anything is trained."""

from kneeoa.tables.schema import (
    COUNT,
    FLAG,
    KL,
    KNEE,
    KNEE_COLUMNS,
    NUMBER,
    PEOPLE,
    PERSON,
    PERSON_COLUMNS,
    VISITS,
    Column,
    Rule,
    Table,
    people_stay_whole,
)

PARTS = ["pairs", "pretrain", "pretrain_validation", "external"]

KNEES = Table(
    "knees",
    KNEE,
    "knee",
    KNEE_COLUMNS
    | {
        "part": Column("string", PARTS, is_required=True),
        "pair": Column("Int64"),
        "fold": Column("Int64"),
        "is_case": FLAG,
        "replacement_month": NUMBER,
        "kl": KL,
        "oarsi": FLAG,
        "has_unread_osteophytes": FLAG,
        "jsw_min_mm": NUMBER,
        "other_kl": KL,
        "other_oarsi": FLAG,
        "other_womac_pain": NUMBER,
    }
    | {name: PEOPLE.columns[name] for name in PEOPLE.columns if name not in PERSON}
    | {name: VISITS.columns[name] for name in VISITS.columns if name not in [*KNEE, "month"]},
    [people_stay_whole("part")],
)
PAIRS = Table(
    "pairs",
    PERSON,
    "person",
    KNEE_COLUMNS
    | {
        "pair": COUNT,
        "fold": COUNT,
        "is_case": Column("boolean", is_required=True),
        "kl": Column("Int8", range(5), is_required=True),
        "cases_in_pair": Column("Int8", [1]),
        "controls_in_pair": Column("Int8", [1]),
    },
    [
        Rule("each pair is in one fold", ["pair"], "fold"),
        Rule("each pair uses one side", ["pair"], "side"),
    ],
)
SPLITS = Table(
    "splits",
    ["outer", "inner", *PERSON],
    "person in a network's split",
    PERSON_COLUMNS
    | {
        "pair": COUNT,
        "outer": COUNT,
        "inner": COUNT,
        "role": Column("string", ["train", "validation", "test"], is_required=True),
    },
    [
        people_stay_whole("role", within=["outer", "inner"]),
        Rule("each pair is on one side of the split", ["outer", "inner", "pair"], "role"),
    ],
)
