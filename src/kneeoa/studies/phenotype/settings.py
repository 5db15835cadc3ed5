"""The `phenotype` section of params.yaml, and the study's models."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kneeoa.imaging.mri.grids import Grid
from kneeoa.runtime.params import Settings

TITLES = {"cartilage_meniscus": "Cartilage/meniscus", "subchondral_bone": "Subchondral bone"}
LABELS = {
    "source": "Source model, on the source",
    "unadapted": "Unadapted",
    "batch_norm": "Batch norm re-estimated",
    "adapted": "Adapted",
    "target_only": "Target only",
}
SOURCE, TARGET = "source", "target"


class CohortSettings(Settings):
    target_people: PositiveInt
    test_share: float = Field(gt=0, lt=1)
    tuning_share: float = Field(gt=0, lt=1)
    positive_share: float = Field(gt=0, lt=1)
    thin: Literal["training", "all"]


class Rules(Settings):
    bml_size: int = Field(ge=1, le=3)
    macerated_from: int = Field(ge=2, le=8)
    torn_from: int = Field(ge=1, le=8)
    needs_other_meniscus: bool
    cartilage_codes: list[float] = Field(min_length=1)
    needs_both_compartments: bool


class CropSettings(Grid):
    masks: Literal["auto", "supplied", "none"]
    max_excluded_share: float = Field(ge=0, le=1)


class ClassifierSettings(Settings):
    blocks: list[PositiveInt] = Field(min_length=1)
    growth: PositiveInt
    stem: PositiveInt
    focal_gamma: NonNegativeFloat
    tone_jitter: NonNegativeFloat
    encoder_rate_share: PositiveFloat
    anchor_weight: NonNegativeFloat
    discriminator_width: PositiveInt
    batch_norm: Literal["reestimated", "training"]
    target_folds: int | None = Field(ge=2)  # None leaves one person out


class EvaluationSettings(Settings):
    bootstrap_draws: int = Field(ge=100, le=1_000_000)
