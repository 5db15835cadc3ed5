"""The `shape` section of params.yaml, and the study's models."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from kneeoa.imaging.windows import WindowSettings
from kneeoa.learning.settings import Backbone
from kneeoa.runtime.params import Settings

LABELS = {
    "no_skill": "No skill",
    "min_jsw": "Minimum JSW",
    "fixed_jsw": "Fixed JSW",
    "lbp": "Local binary patterns",
    "js2": "JS2",
    "js2_relative": "JS2 over tibial width",
    "texture": "Texture",
    "fusion": "Fusion",
    "fusion_margins": "Fusion, four margins (ours)",
    "joint": "Whole joint",
    "joint_js2": "Whole joint + JS2",
}
EXTERNAL = "external"


class PrepareSettings(Settings):
    landmarks: Literal["network", "supplied"]
    distances: Literal["mm", "tibial_width"]
    patch: Literal["medial_margin", "tibial"]
    min_confidence: float = Field(ge=0, le=1)
    windows: WindowSettings
    joint_columns: int = Field(ge=32)
    joint_rows: int = Field(ge=32)


class NetworkSettings(Settings):
    backbone: Backbone
    whitening_floor: PositiveFloat | None
    distance_noise: NonNegativeFloat
    standardise_patches: bool
    scale_test_patches: Literal["crop", "resize"]
    choose_epoch_on: Literal["held_out", "external"]
    margins: bool
    whole_joint: bool


class EvaluationSettings(Settings):
    bootstrap_draws: int = Field(ge=100, le=1_000_000)
