"""The `pain` section of params.yaml, the pain classes and the feature sets."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from kneeoa.runtime.params import Settings
from kneeoa.tables.schema import MOAKS, OARSI_COLUMNS, XRAY_READINGS

CLASSES = ["none", "mild", "moderate", "severe"]
CHANCES = [f"p_{name}" for name in CLASSES]
SLICES = (0.2, 0.4, 0.6, 0.8)  # of the stack, from medial to lateral


def _moaks(*starts: str) -> list[str]:
    return [f"moaks_{name}" for name in MOAKS.columns if name.startswith(starts)]


FAMILIES = {
    "cartilage": _moaks("cartilage"),
    "bml": _moaks("bml"),
    "meniscus": _moaks("meniscus", "extrusion"),
    "osteophytes": _moaks("osteophyte"),
    "effusion_synovitis": _moaks("effusion", "hoffa"),
    "popliteal_cyst": _moaks("popliteal"),
}
RADIOGRAPH = [name for name, c in XRAY_READINGS.columns.items() if c.dtype == "Int8"]
SCORE_SETS = {
    "radiograph": RADIOGRAPH,
    "oarsi": OARSI_COLUMNS,
    "kl": ["kl"],
    "moaks": [column for columns in FAMILIES.values() for column in columns],
    **{name: columns for name, columns in FAMILIES.items() if name != "popliteal_cyst"},
}
BASELINE = {"age_sex_bmi": ["age_years", "is_male", "bmi"]}
LABELS = {
    "no_skill": "No skill",
    "age_sex_bmi": "Age, sex and BMI",
    "radiograph": "All radiograph scores",
    "oarsi": "OARSI grades",
    "kl": "KL alone",
    "moaks": "All MOAKS",
    "cartilage": "Cartilage loss",
    "bml": "Bone marrow lesions",
    "meniscus": "Meniscal damage",
    "osteophytes": "Osteophytes",
    "effusion_synovitis": "Effusion and synovitis",
    "pixels": "MR pixels",
    "network_features": "Network features",
}
LESIONS = {name: LABELS.get(name, "Popliteal cyst") for name in FAMILIES}
EXCLUSIONS = {"inadequate": "Map inadequate", "not_single": "No single lesion"}


class CohortSettings(Settings):
    moaks_project: str | None
    min_kl: int = Field(ge=0, le=4)
    class_starts: list[PositiveInt] = Field(min_length=3, max_length=3)


class PrepareSettings(Settings):
    pixels: int = Field(ge=16, multiple_of=8)
    width_mm: PositiveFloat
    fence_iqr: PositiveFloat
    max_excluded_share: float = Field(ge=0, le=1)


class ModelSettings(Settings):
    protocol: Literal["nested", "published"]
    outer_folds: int = Field(ge=2)
    inner_folds: int = Field(ge=2)
    repeats: PositiveInt
    trees: PositiveInt
    neighbours: PositiveInt
    flattened_pixels: PositiveInt
    widths: list[PositiveInt] = Field(min_length=5, max_length=5)
    control_share: float = Field(ge=0, le=1)


class EvaluationSettings(Settings):
    bootstrap_draws: int = Field(ge=100, le=1_000_000)
