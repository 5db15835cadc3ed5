"""The `shape_train` stage: fit every model, then score each test set once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.pipeline import Pipeline

from kneeoa.cohorts.development import TRAIN, TUNING
from kneeoa.imaging.crops import USUAL_TIBIA_MM
from kneeoa.imaging.joint import js2, plateau
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples, Network
from kneeoa.learning.trainer import Job, fit_all, kept_epoch
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import read_json, write_json
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.stats.discrimination import auc
from kneeoa.studies.shape.baselines import baseline_features, fit_baseline
from kneeoa.studies.shape.networks import DESIGNS, ShapeNetwork
from kneeoa.studies.shape.sensitivity import importance, noise_sweep
from kneeoa.studies.shape.settings import EXTERNAL, NetworkSettings
from kneeoa.tables.schema import KNEE

Arrays = dict[str, Any]


def run(stage: Stage) -> None:
    settings, seed = stage.params("shape.networks", NetworkSettings), stage.seed
    small = stage.params("shape.train", Training)
    large = stage.params("shape.train_joint", Training)
    folder = stage.input("data/prepared/shape")
    knees = pd.read_parquet(folder / "knees.parquet")
    unit = read_json(folder / "settings.json")["unit"]
    chooser = TUNING if settings.choose_epoch_on == "held_out" else EXTERNAL
    rows, test_sets = _parts(knees, chooser)
    arrays = _arrays(folder, knees)

    def job_for(model: str) -> Job:
        design = DESIGNS[model]
        inputs = {name: arrays[name] for name in [*design.inputs, "has_oa"]}
        build = partial(ShapeNetwork, design, settings, arrays, rows[TRAIN])
        train, validation = Examples(inputs, rows[TRAIN]), Examples(inputs, rows[chooser])
        return Job(model, build, train, validation, large if design.joint else small)

    scorers: dict[str, Callable[[Arrays, np.ndarray], np.ndarray]] = {}
    facts: dict[str, dict[str, int]] = {}
    for model, features in baseline_features(knees, arrays["patch"]).items():
        arrays[model] = features
        fitted = fit_baseline(features[rows[TRAIN]], arrays["has_oa"][rows[TRAIN]])
        scorers[model] = partial(_score_baseline, fitted, model)
        facts[model] = {"parameters": features.shape[1] + 1}
    used = {key: stage.value(f"shape.{key}") for key in ("networks", "train", "train_joint")}
    jobs, models = list(map(job_for, _networks(settings, unit))), stage.output("models/shape")
    trained = fit_all(jobs, seed, stage.checkpoints(), "Training")
    for job, (network, history) in zip(jobs, trained, strict=True):
        scorers[job.name] = partial(_score_network, network, DESIGNS[job.name].inputs)
        facts[job.name] = {
            "parameters": sum(weights.numel() for weights in network.parameters()),
            "kept_epoch": kept_epoch(history, job.settings),
        }
        description = used | {"model": job.name, "unit": unit, "simulated": stage.is_simulated}
        save_network(network, models / f"{job.name}.safetensors", "shape", description)

    out, rng = stage.output("data/predictions/shape"), np.random.default_rng(seed)
    scored = np.concatenate([chosen for part, chosen in rows.items() if part != TRAIN])
    scores = {model: score(arrays, scored) for model, score in scorers.items()}
    predictions = knees.loc[scored, [*KNEE, "part", "has_oa"]].assign(**scores)
    predictions.to_parquet(out / "predictions.parquet", index=False)
    main = rows[test_sets[0]]

    def auc_with(model: str, **changed: np.ndarray) -> float:
        return auc(arrays["has_oa"][main], scorers[model](arrays | changed, main))

    per_mm = 1 if unit == "mm" else 1 / USUAL_TIBIA_MM
    pd.DataFrame(noise_sweep(arrays, auc_with, per_mm, rng)).to_parquet(out / "noise.parquet")
    np.save(out / "importance.npy", importance(arrays["js2"], main, auc_with, rng))
    write_json(out / "settings.json", used | {"models": facts, "test_sets": test_sets})


def _parts(knees: pd.DataFrame, chooser: str) -> tuple[Arrays, list[str]]:
    """The usable rows of each part that has both classes, and the test sets, external first."""
    rows = {
        str(part): members.index.to_numpy()
        for part, members in knees[knees["exclusion"].isna()].groupby("part")
        if members["has_oa"].nunique() == 2
    }
    test_sets = sorted(set(rows) - {TRAIN, TUNING}, key=lambda name: (name != EXTERNAL, name))
    if not test_sets or not {TRAIN, chooser} <= set(rows):
        raise NotRun(
            f"It needs imaged knees with and without OA in {TRAIN}, {chooser} and a test set, and "
            f"has them in: {', '.join(rows) or 'none'}."
        )
    return rows, test_sets


def _networks(settings: NetworkSettings, unit: str) -> list[str]:
    is_on = {
        "js2_relative": unit == "mm",
        "fusion_margins": settings.margins,
        "joint": settings.whole_joint,
        "joint_js2": settings.whole_joint,
    }
    return [model for model in DESIGNS if is_on.get(model, True)]


def _arrays(folder: Path, knees: pd.DataFrame) -> Arrays:
    points = np.load(folder / "points.npy")
    distances = js2(points).astype(np.float32)
    arrays: Arrays = {name: Shard(folder / f"{name}.npy") for name in ("patch", "margins", "joint")}
    return arrays | {
        "js2": distances,
        "js2_relative": distances / np.abs(plateau(points)[1]).astype(np.float32)[:, None],
        "has_oa": knees["has_oa"].to_numpy(np.float32),
    }


def _score_network(
    network: Network, inputs: list[str], arrays: Arrays, rows: np.ndarray
) -> np.ndarray:
    found = predict(network, Examples({name: arrays[name] for name in inputs}, rows), 64)
    return expit(found["logit"].astype(float))


def _score_baseline(model: Pipeline, name: str, arrays: Arrays, rows: np.ndarray) -> np.ndarray:
    return model.predict_proba(arrays[name][rows])[:, 1]
