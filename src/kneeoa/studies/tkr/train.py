"""The `tkr_train` stage: each variant's networks, and their predictions for unseen knees."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from kneeoa.learning.activation import grad_cam
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import load_weights, save_network
from kneeoa.learning.settings import Backbone, Training
from kneeoa.learning.trainer import Job, fit_all, kept_epoch
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import write_json
from kneeoa.runtime.progress import console
from kneeoa.runtime.stage import Stage
from kneeoa.studies.tkr.network import DESIGNS, GRADES, Crops, KneeNetwork
from kneeoa.studies.tkr.settings import PRETRAINED, InputSettings, Variants
from kneeoa.tables.schema import KNEE, PERSON

ROLES = ("train", "validation", "test")
# The paper's three examples, as (grade, is_case), and a severe case.
EXAMPLES = [(0, False), (2, False), (2, True), (4, True)]


def run(stage: Stage) -> None:
    backbone, view = (
        stage.params("tkr.backbone", Backbone),
        stage.params("tkr.input", InputSettings),
    )
    usual, gentle = stage.params("tkr.train", Training), stage.params("tkr.finetune", Training)
    variants = [name for name, is_on in stage.params("tkr.variants", Variants) if is_on]
    prepared = stage.input("data/prepared/tkr")
    crops, external = Crops(prepared, "primary", view), Crops(prepared, "external", view)
    splits = pd.read_parquet(stage.input("data/cohorts/tkr") / "splits.parquet")
    folds = _folds(splits, crops.knees[crops.knees["part"] == "pairs"])
    record: dict[str, Any] = {
        key: stage.value(f"tkr.{key}") for key in ("backbone", "input", "train", "finetune")
    }
    grader: dict[str, torch.Tensor] = {}
    if PRETRAINED in variants:
        try:
            grader, record["grader"] = load_weights(
                stage.input("models/tkr_grader") / "grader.safetensors", "grader"
            )
        except NotRun as reason:
            console.print(f"{PRETRAINED}: not run. {reason}")
            record["grader_not_run"] = str(reason)
            variants.remove(PRETRAINED)
    if not variants:
        raise NotRun("Every network in `tkr.variants` is switched off.")

    def build(variant: str) -> KneeNetwork:
        network = KneeNetwork(DESIGNS[variant], backbone, view)
        if variant == PRETRAINED:
            network.load_state_dict(network.state_dict() | grader)
        return network

    jobs = {
        (variant, outer, inner): Job(
            f"{variant}-{outer}-{inner}",
            partial(build, variant),
            crops.examples(knees["train"]),
            crops.examples(knees["validation"]),
            gentle if variant == PRETRAINED else usual,
        )
        for variant in variants
        for (outer, inner), knees in folds.items()
    }
    models, out = stage.output("models/tkr"), stage.output("data/predictions/tkr")
    predictions, curves = [], []
    trained = fit_all(list(jobs.values()), stage.seed, stage.checkpoints(), "Training")
    for ((variant, outer, inner), job), (network, history) in zip(
        jobs.items(), trained, strict=True
    ):
        assert isinstance(network, KneeNetwork)
        which = {"variant": variant, "outer": outer, "inner": inner}
        kept = {"kept_epoch": kept_epoch(history, job.settings)}
        description = which | kept | record | {"simulated": stage.is_simulated}
        save_network(network, models / f"{job.name}.safetensors", "tkr", description)
        curves.append(pd.DataFrame(history).assign(**which, **kept))
        knees = folds[outer, inner]
        if (outer, inner) == min(folds):
            _save_maps(network, crops, knees["test"], out / f"maps-{variant}.npz")
        unseen = [(role, crops, knees[role]) for role in ("validation", "test")]
        for role, source, rows in [*unseen, ("external", external, external.knees)]:
            if len(rows):
                predictions.append(_predict(network, source, rows).assign(role=role, **which))
    pd.concat(predictions).to_parquet(out / "predictions.parquet", index=False)
    pd.concat(curves).to_parquet(out / "history.parquet", index=False)
    write_json(out / "settings.json", record)


def _folds(
    splits: pd.DataFrame, knees: pd.DataFrame
) -> dict[tuple[int, int], dict[str, pd.DataFrame]]:
    folds = {}
    for (outer, inner), split in splits.groupby(["outer", "inner"]):
        members = knees.merge(split, on=PERSON)
        roles = {role: members[members["role"] == role] for role in ROLES}
        if any(rows["is_case"].nunique() < 2 for rows in roles.values()):
            raise NotRun(
                f"{len(knees)} knees of the cohort have a usable image, which leaves a fold "
                "without both cases and controls."
            )
        folds[int(outer), int(inner)] = roles
    return folds


def _predict(network: KneeNetwork, crops: Crops, knees: pd.DataFrame) -> pd.DataFrame:
    logits = predict(network, crops.examples(knees))
    chances = {name: softmax(values.astype(float), axis=1) for name, values in logits.items()}
    grades = chances.get("kl", np.full((len(knees), GRADES), np.nan))
    return knees[KNEE].assign(
        p_tkr=chances["tkr"][:, 1], **{f"p_kl{grade}": grades[:, grade] for grade in range(GRADES)}
    )


def _save_maps(network: KneeNetwork, crops: Crops, test: pd.DataFrame, path: Path) -> None:
    """Grad-CAM of the first test knee of each kind: examples are not picked for looking good."""
    firsts = test.drop_duplicates(["kl", "is_case"]).sort_values(["kl", "is_case"])
    shown = firsts[[kind in EXAMPLES for kind in zip(firsts["kl"], firsts["is_case"], strict=True)]]
    shown = shown if len(shown) > 1 else firsts.head(len(EXAMPLES))
    images = network.crop(torch.from_numpy(crops.arrays["image"][shown["row"].to_numpy()]))
    with torch.no_grad():
        features = network.trunk(images)
        chances = network.heads(features)["tkr"].softmax(1)[:, 1]
    shape = (images.shape[1], images.shape[2])
    maps = grad_cam(features, lambda found: network.heads(found)["tkr"].diff(dim=1), shape)
    np.savez(
        path,
        images=images.numpy(),
        maps=maps,
        p_tkr=chances.numpy(),
        kl=shown["kl"].to_numpy(int),
        is_case=shown["is_case"].to_numpy(bool),
    )
