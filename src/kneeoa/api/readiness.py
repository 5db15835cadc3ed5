"""Which studies a snapshot has the data for, what the others lack, and where to get it."""

from dataclasses import dataclass

from kneeoa.tables.schema import Tables

# For each kind of data, where it comes from in OAI, in MOST and in a collection.
BIOBANK = "at the NIA AgingResearchBiobank"
SOURCES = {
    "baseline knee radiographs": (
        "OAI's screening image package, not the baseline one", f"the V0 films {BIOBANK}",
        "frontal knee films with a person and side in the sheet",
    ),
    "KL grades": ("kXR_SQ_BU00", f"mostv01235xray {BIOBANK}", "`kl` in the sheet"),
    "sex, age and BMI": (
        "Enrollees and AllClinical00", f"mostv0enroll {BIOBANK}",
        "`sex`, `age` and `bmi` in the sheet",
    ),
    "replacements and follow-up": (
        "Outcomes99; in an NDA package, map `last_contact`", f"mostoutcomes {BIOBANK}",
        "`replacement_month` and `last_contact_month` in the sheet",
    ),
    "pain scores": ("AllClinical00", f"mostv0enroll {BIOBANK}", "`womac_pain` in the sheet"),
    "MOAKS": ("kMRI_SQ_MOAKS_BICL00", "OAI only", "OAI only"),
    "T2 series": ("SAG_T2_MAP in the MRI packages", "OAI only", "series with `view` t2_map"),
    "masks on T2 or DESS": ("OAI-ZIB or iMorphics, with --annotations", "OAI only", "a masks.csv"),
    "DESS series": ("SAG_3D_DESS, baseline package", "OAI only", "series with `view` dess"),
    "IW-TSE series": ("SAG_IW_TSE, baseline package", "OAI only", "series with `view` iw_tse"),
}  # fmt: skip
KINDS = ("oai", "most", "collection")
FILMS = ["baseline knee radiographs", "KL grades"]
MATCHING = ["sex, age and BMI", "replacements and follow-up"]
NEEDS = {
    "tkr": FILMS + MATCHING,
    "t2": ["T2 series", "masks on T2 or DESS", "KL grades", *MATCHING],
    "shape": FILMS,
    "phenotype": ["DESS series", "MOAKS"],
    "pain": ["IW-TSE series", "MOAKS", "KL grades", "pain scores"],
}


@dataclass(frozen=True)
class Readiness:
    study: str
    lacks: dict[str, str]  # to where it can be had
    can_be_external_test: bool


def assess(tables: Tables, kind: str) -> list[Readiness]:
    people, visits = tables["people"], tables["visits"]
    images = tables["images"][tables["images"]["exclusion"].isna()]
    films = images[(images["view"] == "knee_frontal") & images["month"].isin([0])]
    has = {
        "baseline knee radiographs": len(films) > 0,
        "KL grades": tables["xray_readings"]["kl"].notna().any(),
        "sex, age and BMI": people["sex"].notna().any()
        and visits[["age_years", "bmi"]].notna().any().all(),
        "replacements and follow-up": people["last_contact_month"].notna().any()
        and tables["replacements"]["month"].notna().any(),
        "pain scores": visits["womac_pain"].notna().any(),
        "MOAKS": len(tables["moaks"]) > 0,
        "T2 series": (images["view"] == "t2_map").any(),
        "masks on T2 or DESS": tables["masks"]["view"].isin(["t2_map", "dess"]).any(),
        "DESS series": (images["view"] == "dess").any(),
        "IW-TSE series": (images["view"] == "iw_tse").any(),
    }
    needs = NEEDS | ({"tkr": FILMS} if len(tables["released_pairs"]) else {})
    return [
        Readiness(
            study,
            {what: SOURCES[what][KINDS.index(kind)] for what in wanted if not has[what]},
            FILMS[0] in wanted and all(has[what] for what in FILMS),
        )
        for study, wanted in needs.items()
    ]
