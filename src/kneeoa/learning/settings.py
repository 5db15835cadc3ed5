"""Parameters that every network shares."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kneeoa.runtime.params import Settings


class Training(Settings):
    epochs: PositiveInt
    batch_size: int = Field(ge=2)  # batch norm needs two examples
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    optimiser: Literal["adamw", "sgd", "momentum"]
    schedule: Literal["constant", "cosine", "step", "inverse"]
    keep_epoch: Literal["best_loss", "best_accuracy", "last"]
    patience: PositiveInt | None = None  # epochs without a lower validation loss before stopping
    momentum: float = Field(0.9, ge=0, lt=1)  # also Adam's first beta
    epsilon: PositiveFloat = 1e-8


class Backbone(Settings):
    name: str
    stages: int = Field(ge=1, le=4)
    imagenet: bool
