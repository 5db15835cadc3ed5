"""The `t2` section of params.yaml."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kneeoa.runtime.params import Settings

SHORT = {
    "lateral_femoral": "LF", "medial_femoral": "MF", "lateral_tibial": "LT", "medial_tibial": "MT",
    "patellar": "PAT",
}  # fmt: skip
HORIZONS = (24, 48)


class CohortSettings(Settings):
    index_scan: Literal["before_onset", "baseline"]
    replacement_months: PositiveInt
    age_tolerance_years: NonNegativeFloat
    bmi_tolerance: NonNegativeFloat


class FitSettings(Settings):
    model: Literal["auto", "epg", "exponential"]
    max_ms: PositiveFloat
    low_count_percentile: float = Field(ge=0, le=100)
    max_excluded_share: float = Field(ge=0, le=1)


class EvaluationSettings(Settings):
    folds: int = Field(ge=2)
    trees: PositiveInt
    tune: bool
    matched_analysis: Literal["conditional", "ordinary"]
    bootstrap_draws: int = Field(ge=100, le=1_000_000)
