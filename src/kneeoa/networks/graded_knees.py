"""The windows, landmarks and grades that the grader's networks learn from."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from kneeoa.cohorts.baseline import baseline_knees, is_among, is_struck_out
from kneeoa.cohorts.development import TRAIN, TUNING, SplitSettings, development_split
from kneeoa.imaging.windows import WindowSettings, prepare_windows
from kneeoa.learning.predict import predict
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples
from kneeoa.learning.trainer import Job
from kneeoa.networks.calibration import best_temperature
from kneeoa.networks.measuring import find_all_contours
from kneeoa.networks.stored import model_file
from kneeoa.networks.strip import StripDesign, StripNetwork, strips, training_strips
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.params import Settings
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.tables.schema import KNEE, PERSON, read_tables

MIN_KNEES = 20


class GraderSettings(Settings):
    weights: str
    folds: int = Field(ge=2)
    windows: WindowSettings
    design: StripDesign
    train: Training
    refit: Training

    @field_validator("design")
    @classmethod
    def _is_whole(cls, design: StripDesign) -> StripDesign:
        if design.gap:
            raise ValueError("pictures show this network's strip, so only `ensemble` has a gap")
        return design


@dataclass(frozen=True)
class GradedKnees:
    knees: pd.DataFrame  # those with an image, indexed by their row of the arrays
    arrays: dict[str, Any]

    def graded(self, part: str) -> pd.DataFrame:
        return self.knees[self.knees["part"].isin([part]) & self.knees["kl"].notna()]

    def job(self, name: str, design: StripDesign, settings: Training, unseen: pd.DataFrame) -> Job:
        """Learn from the training people who are not among `unseen`."""
        train, tuning = (k[~is_among(k, unseen)] for k in map(self.graded, (TRAIN, TUNING)))
        if len(train) < MIN_KNEES or tuning.empty:
            raise NotRun(f"Only {len(train)} graded training knees have a usable radiograph.")
        varied = partial(training_strips, design=design)
        build = partial(StripNetwork, design, True)
        examples = replace(self._plain(train, design), compose=varied)
        return Job(name, build, examples, self._plain(tuning, design), settings)

    def outputs(self, network: StripNetwork, knees: pd.DataFrame) -> dict[str, np.ndarray]:
        return predict(network, self._plain(knees, network.design))

    def calibrate(self, network: StripNetwork) -> None:
        tuning = self.graded(TUNING)
        logits = self.outputs(network, tuning)["logits"]
        network.temperature.fill_(best_temperature(logits, tuning["kl"]))

    def _plain(self, knees: pd.DataFrame, design: StripDesign) -> Examples:
        return Examples(self.arrays, knees.index.to_numpy(), partial(strips, design=design))


def read_graded_knees(stage: Stage, settings: WindowSettings) -> GradedKnees:
    splits, snapshot = stage.params("splits", SplitSettings), snapshot_for(stage, "primary")
    tables = read_tables(stage.input("data/tables") / "primary")
    films = pd.read_parquet(stage.input("data/located") / "primary.parquet")
    knees = baseline_knees(tables)[[*KNEE, "kl"]].merge(films, on=KNEE)
    knees = knees[~is_struck_out(knees, tables, "knee_frontal")]
    knees = knees.merge(development_split(tables, splits, stage.seed), on=PERSON)
    windows = prepare_windows(knees, snapshot, settings, stage.checkpoints(), "grader")
    arrays = {
        "window": windows.pixels,
        "points": find_all_contours(windows, model_file(stage.input("models/landmarks"))).points,
        "kl": windows.listed["kl"].fillna(-1).to_numpy(np.int64),
    }
    return GradedKnees(windows.knees, arrays)
