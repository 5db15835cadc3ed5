"""The `grader` stage: more networks beside the first, calibrated together, and tested."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field, field_validator
from scipy.special import softmax

from kneeoa.cohorts.development import TRAIN, TUNING
from kneeoa.learning.settings import Training
from kneeoa.learning.trainer import fit_all
from kneeoa.networks.adopt import adopt
from kneeoa.networks.calibration import best_shares
from kneeoa.networks.graded_knees import GraderSettings, read_graded_knees
from kneeoa.networks.grader import CHANCES, Grader, load_grader, save_grader
from kneeoa.networks.grader_scores import report_grading
from kneeoa.networks.stored import model_file
from kneeoa.networks.strip import StripDesign
from kneeoa.result import Result
from kneeoa.runtime.params import Settings
from kneeoa.runtime.stage import Stage
from kneeoa.tables.schema import KNEE


class Member(Settings):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")  # it seeds the network and names its curve
    design: StripDesign
    train: Training


class EnsembleSettings(Settings):
    networks: list[Member]

    @field_validator("networks")
    @classmethod
    def _are_distinct(cls, networks: list[Member]) -> list[Member]:
        if len({member.name for member in networks}) < len(networks):
            raise ValueError("each network needs a name of its own")
        return networks


def run(stage: Stage) -> None:
    settings, result = stage.params("grader", GraderSettings), Result("grader", "The KL grader")
    members = stage.params("ensemble", EnsembleSettings).networks
    stage.input("data/tables")  # an adopted grader is still part of a simulated run
    if adopt(stage, result, settings.weights):
        return
    first, facts = load_grader(model_file(stage.input("models/prognosis")))
    data = read_graded_knees(stage, settings.windows)
    jobs = [data.job(m.name, m.design, m.train, data.knees.iloc[:0]) for m in members]
    added: list[Any] = [net for net, _ in fit_all(jobs, stage.seed, stage.checkpoints(), "Graders")]
    for network in added:
        data.calibrate(network)
    grader = Grader([*first.networks, *added])

    tested = data.knees[(data.knees["part"] != TRAIN) & data.knees["kl"].notna()]
    logits = np.stack([data.outputs(net, tested)["logits"] for net in grader.networks], -1)
    is_tuning = tested["part"].isin([TUNING]).to_numpy()
    shares = best_shares(logits[is_tuning], tested["kl"][is_tuning])
    grader.shares.copy_(torch.from_numpy(shares))
    save_grader(grader, model_file(stage.output("models/grader")), facts)
    chances = softmax(logits @ shares, axis=1)
    graded = tested[[*KNEE, "part", "kl"]].join(pd.DataFrame(chances, tested.index, CHANCES))
    graded.to_parquet(stage.output("data/predictions/grader") / "grades.parquet", index=False)
    epochs = [settings.train.epochs, *(member.train.epochs for member in members)]
    trained = list(zip((net.design for net in grader.networks), epochs, shares, strict=True))
    report_grading(stage, result, graded, trained, facts["knees"])
