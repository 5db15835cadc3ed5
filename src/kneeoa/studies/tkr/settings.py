"""The `tkr` section of params.yaml."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from kneeoa.runtime.params import Settings


class CohortSettings(Settings):
    pairs: Literal["matched", "released"]
    horizon_months: PositiveInt
    age_tolerance_years: NonNegativeFloat
    bmi_tolerance_share: NonNegativeFloat
    outer_folds: int = Field(ge=3)
    inner_folds: PositiveInt
    pretraining_validation_share: float = Field(gt=0, lt=1)
    external_horizon_months: PositiveInt
    external_partial_replacements: Literal["count", "exclude"]

    @model_validator(mode="after")
    def _has_enough_folds(self) -> Self:
        if self.inner_folds >= self.outer_folds:
            raise ValueError(f"inner_folds must be below outer_folds ({self.outer_folds})")
        return self


class InputSettings(Settings):
    """What the network sees of a prepared crop."""

    rows: PositiveInt
    columns: PositiveInt
    contrast_jitter: float = Field(ge=0, lt=1)


class EvaluationSettings(Settings):
    bootstrap_draws: int = Field(ge=100, le=1_000_000)
    bootstrap_unit: Literal["pair", "knee"]
    threshold: Literal["youden"] | float
    zombie_lr_positive: float = Field(gt=1)
    zombie_lr_negative: PositiveFloat = Field(lt=1)


class Variants(Settings):
    dl_tl_mt: bool
    dl_tl: bool
    dl: bool
    dl_kl_mt: bool


PRETRAINED = "dl_kl_mt"
