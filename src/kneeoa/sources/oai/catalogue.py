"""OAI's tables and variables, under their original and their NDA names."""

from dataclasses import dataclass

from kneeoa.sources.variables import Variable
from kneeoa.tables.schema import (
    BONE_SITES,
    COMPARTMENTS,
    EXTRUSIONS,
    MENISCUS_PARTS,
    MOAKS_OSTEOPHYTE_SITES,
    MOAKS_REGIONS,
    SIDES,
)

VISIT_MONTHS = dict(enumerate([0, 12, 18, 24, 30, 36, 48, 60, 72, 84, 96, 108, 120, 168, 192]))
SIDE_CODES = {"1": "right", "2": "left", "right": "right", "left": "left"}


@dataclass(frozen=True)
class Topic:
    """Tables that hold one kind of row. Patterns match a whole file stem, in lower case."""

    original: str
    nda: str
    variables: dict[str, Variable]
    required: tuple[str, ...] = ()  # without these a table's rows would be misread
    optional: tuple[str, ...] = ()  # not worth asking the user to map


def named(meaning: str, *names: str) -> Variable:
    return Variable(meaning, names)


def initials(words: str) -> str:
    return "".join(word[0] for word in words.split("_"))


def _clinical() -> dict[str, Variable]:
    variables = {
        "sex": named("sex", "sex", "gender"),
        "race": named("race", "race"),
        "is_hispanic": named("Hispanic ethnicity", "hisp", "ethnicity"),
        "site": named("clinical site", "site"),
        "age_years": named("age in years", "age", "ageyears"),
        "age_months": named("age in months", "interview_age"),
        "bmi": named("body mass index", "bmi"),
        "koos_qol": named("KOOS quality of life", "koosqol", "koos_qol"),
        "has_family_replacement": named("parent or sibling had a knee replacement", "famkr"),
        "finger_bumps": named("hard bumps on finger joints: which hand", "jbmpcv"),
    }
    for side in SIDES:
        s = side[0]
        variables |= {
            f"womac_pain_{side}": named(f"{side} WOMAC pain", f"womkp{s}", f"womac_pain_{side}"),
            f"koos_pain_{side}": named(f"{side} KOOS pain", f"kooskp{s}", f"koos_{s}kpain"),
            f"had_injury_{side}": named(f"{side} knee ever injured", f"inj{s}"),
            f"had_surgery_{side}": named(f"{side} knee ever had surgery", f"ksurg{s}"),
        }
    return variables


def _outcomes() -> dict[str, Variable]:
    parts = {
        "before_baseline": ("blrp", "seen on the baseline film"),
        "date": ("date", "date"),
        "days": ("days", "days from enrolment"),
        "extent": ("tlpr", "total or partial"),
        "confirmed": ("rpcf", "adjudication status"),
    }
    return {"last_contact": named("most recent (last) contact visit", "rntcnt")} | {
        f"replacement_{part}_{side}": named(
            f"{side} knee replacement: {meaning}", f"e{side[0]}k{code}", f"{side[0]}k{code}"
        )
        for side in SIDES
        for part, (code, meaning) in parts.items()
    }


def _xray() -> dict[str, Variable]:
    families = [
        ("jsn", "js", COMPARTMENTS), ("osteophyte", "os", BONE_SITES),
        ("sclerosis", "sc", BONE_SITES), ("cyst", "cy", BONE_SITES),
        ("attrition", "att", COMPARTMENTS), ("chondrocalcinosis", "ch", COMPARTMENTS),
    ]  # fmt: skip
    return {"kl": named("Kellgren-Lawrence grade", "xrkl")} | {
        f"{family}_{site}": named(f"{family} {site}".replace("_", " "), f"xr{code}{initials(site)}")
        for family, code, sites in families
        for site in sites
    }


def _moaks() -> dict[str, Variable]:
    def score(meaning: str, place: str, *names: str) -> Variable:
        return named(f"{meaning} {place}".replace("_", " "), *names)

    variables = {}
    for region in MOAKS_REGIONS:
        code = initials(region)  # NDA reverses it: FMC is cmf
        variables[f"cartilage_{region}"] = score(
            "cartilage", region, f"mcm{code}", f"m_cm_{code[::-1]}"
        )
        variables[f"bml_size_{region}"] = score("BML size", region, f"mbms{code}")
    variables["bml_size_subspinous"] = score("BML size", "subspinous", "mbmsss")
    for part in MENISCUS_PARTS:
        code = initials(part)
        nda = f"m_{code[0]}m{ {'a': 'ah', 'b': 'body', 'p': 'ph'}[code[1]] }_morph"
        variables[f"meniscus_{part}"] = score("meniscus morphology", part, f"mmt{code}", nda)
    for part in EXTRUSIONS:
        variables[f"extrusion_{part}"] = score("meniscus extrusion", part, f"mmx{initials(part)}")
    for site in MOAKS_OSTEOPHYTE_SITES:
        code = initials(site)
        variables[f"osteophyte_{site}"] = score("osteophyte", site, f"mos{code}", f"m_os_{code}")
    return variables | {
        "effusion": named("effusion synovitis", "meffwk", "m_eff_wk"),
        "hoffa_synovitis": named("Hoffa synovitis", "msyic", "m_syic"),
        "popliteal_cyst": named("popliteal cyst", "mpopcys", "m_popcys"),
    }


SIDE = {"side": named("side", "side")}
READING = SIDE | {"project": named("reading project", "readprj")}
XRAY_SCORES, MOAKS_SCORES, OUTCOMES = _xray(), _moaks(), _outcomes()
TOPICS = {
    "clinical": Topic(
        r"enrollees|(?:allclinical|subjectchar)(\d\d)",
        r"oai_(?:enrollee|oarisk|koos_womac)01|enrollee01",
        _clinical(),
        optional=("age_months",),
    ),
    "outcomes": Topic(r"outcomes(99)", r"oai_outcome01", OUTCOMES),
    "xray": Topic(
        r"kxr_sq_bu(\d\d)",
        r"oai_kxrsemiquant01",
        READING | XRAY_SCORES | {"barcode": named("barcode", "barcdbu", "barcode")},
        required=("side",),
    ),
    "jsw": Topic(
        r"kxr_qjsw_duryea(\d\d)",
        r"oai_kxrquantjsw01",
        SIDE
        | {
            "jsw_min_mm": named("medial minimum joint space width", "mcmjsw"),
            "jsw_barcode": named("barcode", "barcdjd", "barcode"),
        },
        required=("side",),
        optional=("jsw_barcode",),
    ),
    "moaks": Topic(
        r"kmri_sq_moaks_bicl(\d\d)",
        r"oai_kmrisemiquant01",
        READING | MOAKS_SCORES,
        required=("side",),
    ),
    "series": Topic(
        r"(?:xray|mri)(\d\d)",
        r"oai_(?:xr|mri)meta01|image03",
        {
            "series_barcode": named("barcode", "xrbarcd", "mrbarcd", "barcode", "accession_number"),
            "series_file": named("image file", "image_file"),
            "series_type": named("exam type", "examtp", "mexamtp", "examtype", "image_description"),
            "quality": named("quality control result", "accept", "qcreslt"),
        },
        optional=("series_barcode", "series_file", "series_type", "quality"),
    ),
}
VARIABLES = {name: variable for t in TOPICS.values() for name, variable in t.variables.items()}
CONTENTS = r"contents(?:\.\w+)?"
TABLE_STEMS = "|".join([*(f"{t.original}|{t.nda}" for t in TOPICS.values()), CONTENTS])
# Each image package brings its own copy of these, so several may differ.
REPEATED_STEMS = rf"image03|enrollee01|{CONTENTS}"

# A pattern for the tables that a whole download has, and where to get them.
EXPECTED = {
    "Enrollees": (r"enrollees|(?:oai_)?enrollee01", "General, or NDA's oai_enrollee01"),
    "AllClinical00": (
        r"allclinical00|oai_koos_womac01",
        "AllClinical, or NDA's oai_koos_womac01 and oai_oarisk01",
    ),
    "Outcomes99": (r"outcomes99|oai_outcome01", "General, or NDA's oai_outcome01"),
    "kXR_SQ_BU00": (
        r"kxr_sq_bu00|oai_kxrsemiquant01",
        "X-Ray Image Assessments, or NDA's oai_kxrsemiquant01",
    ),
    "kXR_QJSW_Duryea00": (
        r"kxr_qjsw_duryea00|oai_kxrquantjsw01",
        "X-Ray Image Assessments, or NDA's oai_kxrquantjsw01",
    ),
    "kMRI_SQ_MOAKS_BICL00": (
        r"kmri_sq_moaks_bicl00|oai_kmrisemiquant01",
        "MR Image Assessment, or NDA's oai_kmrisemiquant01",
    ),
}
