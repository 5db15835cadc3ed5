"""The `tkr_pretrain` stage: learn the KL grade from people outside the matched pairs."""

from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Backbone, Training
from kneeoa.learning.trainer import Job, fit, kept_epoch
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.stage import Stage
from kneeoa.studies.tkr.network import GRADER, Crops, KneeNetwork
from kneeoa.studies.tkr.settings import PRETRAINED, InputSettings

MIN_KNEES = 20


def run(stage: Stage) -> None:
    backbone, view = (
        stage.params("tkr.backbone", Backbone),
        stage.params("tkr.input", InputSettings),
    )
    settings = stage.params("tkr.pretrain", Training)
    crops = Crops(stage.input("data/prepared/tkr"), "primary", view)
    if not stage.is_on(f"tkr.variants.{PRETRAINED}"):
        raise NotRun(f"`tkr.variants.{PRETRAINED}` is false.")
    train, validation = (
        crops.examples(crops.knees[crops.knees["part"] == part])
        for part in ("pretrain", "pretrain_validation")
    )
    if len(train) < MIN_KNEES or not len(validation):
        raise NotRun(f"Only {len(train)} graded knees outside the cohort have an image.")
    job = Job("grader", lambda: KneeNetwork(GRADER, backbone, view), train, validation, settings)
    network, history = fit(job, stage.seed, stage.checkpoints())
    out = stage.output("models/tkr_grader")
    description = {
        "backbone": backbone.model_dump(),
        "input": view.model_dump(),
        "training": settings.model_dump(),
        "knees": len(train),
        "kept_epoch": kept_epoch(history, settings),
        "simulated": stage.is_simulated,
    }
    save_network(network, out / "grader.safetensors", "grader", description)
