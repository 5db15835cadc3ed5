"""The `shape_train` stage: fit every model, then score each test set once."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from kneeoa.cohorts.development import TRAIN, TUNING
from kneeoa.imaging.crops import USUAL_TIBIA_MM
from kneeoa.imaging.joint import js2, plateau
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples, Network
from kneeoa.learning.trainer import Job, fit, kept_epoch, predict
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import read_json, write_json
from kneeoa.runtime.progress import progress
from kneeoa.runtime.stage import Stage
from kneeoa.stats.discrimination import auc
from kneeoa.studies.shape.baselines import baseline_features, fit_baseline
from kneeoa.studies.shape.networks import DESIGNS, ShapeNetwork
from kneeoa.studies.shape.settings import EXTERNAL, NetworkSettings
from kneeoa.tables.schema import KNEE

NOISE_MM = (0, 0.5, 1, 2, 3, 4, 5)
NOISY_MODELS = ("min_jsw", "fixed_jsw", "js2", "fusion")
PERMUTATIONS = 3


def run(stage: Stage) -> None:
    settings, seed = stage.params("shape.networks", NetworkSettings), stage.seed
    small, large = (
        stage.params("shape.train", Training),
        stage.params("shape.train_joint", Training),
    )
    folder = stage.input("data/prepared/shape")
    knees, unit = (
        pd.read_parquet(folder / "knees.parquet"),
        read_json(folder / "settings.json")["unit"],
    )
    usable = knees[knees["exclusion"].isna()]
    rows = {
        str(part): members.index.to_numpy()
        for part, members in usable.groupby("part")
        if members["has_oa"].nunique() == 2
    }
    test_sets = sorted(set(rows) - {TRAIN, TUNING}, key=lambda name: (name != EXTERNAL, name))
    chooser = TUNING if settings.choose_epoch_on == "held_out" else EXTERNAL
    if not test_sets or not {TRAIN, chooser} <= set(rows):
        raise NotRun(
            f"It needs imaged knees with and without OA in {TRAIN}, {chooser} and a test set, and "
            f"has them in: {', '.join(rows) or 'none'}."
        )
    arrays = _arrays(folder, knees)
    is_on = {
        "js2_relative": unit == "mm",
        "fusion_margins": settings.margins,
        "joint": settings.whole_joint,
        "joint_js2": settings.whole_joint,
    }

    def examples(model: str, chosen: np.ndarray) -> Examples:
        return Examples({name: arrays[name] for name in [*DESIGNS[model].inputs, "has_oa"]}, chosen)

    jobs = [
        Job(
            model,
            partial(ShapeNetwork, design, settings, arrays, rows[TRAIN]),
            examples(model, rows[TRAIN]),
            examples(model, rows[chooser]),
            large if design.joint else small,
        )
        for model, design in DESIGNS.items()
        if is_on.get(model, True)
    ]
    scorers: dict[str, Callable[[dict[str, np.ndarray], np.ndarray], np.ndarray]] = {}
    facts: dict[str, dict[str, int]] = {}
    for model, features in baseline_features(knees, arrays["patch"]).items():
        arrays[model] = features
        fitted = fit_baseline(features[rows[TRAIN]], arrays["has_oa"][rows[TRAIN]])
        scorers[model] = partial(
            lambda m, f, a, chosen: f.predict_proba(a[m][chosen])[:, 1], model, fitted
        )
        facts[model] = {"parameters": features.shape[1] + 1}
    used = {key: stage.value(f"shape.{key}") for key in ("networks", "train", "train_joint")}
    with progress("Training", sum(job.steps for job in jobs)) as advance:
        for job in jobs:
            network, history = fit(job, seed, stage.checkpoints(), advance)
            scorers[job.name] = partial(_score, network, DESIGNS[job.name].inputs)
            facts[job.name] = {
                "parameters": sum(weights.numel() for weights in network.parameters()),
                "kept_epoch": kept_epoch(history, job.settings),
            }
            description = used | {"model": job.name, "unit": unit, "simulated": stage.is_simulated}
            save_network(
                network,
                stage.output("models/shape") / f"{job.name}.safetensors",
                "shape",
                description,
            )

    out, rng = stage.output("data/predictions/shape"), np.random.default_rng(seed)
    scored = np.concatenate([chosen for part, chosen in rows.items() if part != TRAIN])
    scores = {model: score(arrays, scored) for model, score in scorers.items()}
    knees.loc[scored, [*KNEE, "part", "has_oa"]].assign(**scores).to_parquet(
        out / "predictions.parquet", index=False
    )
    main = rows[test_sets[0]]

    def auc_with(model: str, **changed: np.ndarray) -> float:
        return auc(arrays["has_oa"][main], scorers[model](arrays | changed, main))

    per_mm = 1 if unit == "mm" else 1 / USUAL_TIBIA_MM
    pd.DataFrame(_noise_sweep(arrays, auc_with, per_mm, rng)).to_parquet(out / "noise.parquet")
    np.save(out / "importance.npy", _importance(arrays["js2"], main, auc_with, rng))
    write_json(out / "settings.json", used | {"models": facts, "test_sets": test_sets})


def _arrays(folder: Path, knees: pd.DataFrame) -> dict[str, np.ndarray]:
    points = np.load(folder / "points.npy")
    distances = js2(points).astype(np.float32)
    return {
        name: np.load(folder / f"{name}.npy", mmap_mode="r")
        for name in ("patch", "margins", "joint")
    } | {
        "js2": distances,
        "js2_relative": distances / np.abs(plateau(points)[1]).astype(np.float32)[:, None],
        "has_oa": knees["has_oa"].to_numpy(np.float32),
    }


def _score(
    network: Network, inputs: list[str], arrays: dict[str, np.ndarray], rows: np.ndarray
) -> np.ndarray:
    found = predict(network, Examples({name: arrays[name] for name in inputs}, rows))
    return expit(found["logit"].astype(float))


def _noise_sweep(
    arrays: dict[str, np.ndarray],
    auc_with: Callable[..., float],
    per_mm: float,
    rng: np.random.Generator,
) -> Iterator[dict[str, object]]:
    """Independent Gaussian noise on each distance of the test knees. Nothing is retrained."""
    for noise in NOISE_MM:
        noisy = {
            name: (arrays[name] + rng.normal(0, noise * per_mm, arrays[name].shape)).astype(
                np.float32
            )
            for name in ("min_jsw", "fixed_jsw", "js2")
        }
        for model in NOISY_MODELS:
            yield {"model": model, "noise_mm": noise, "auc": auc_with(model, **noisy)}


def _importance(
    distances: np.ndarray,
    rows: np.ndarray,
    auc_with: Callable[..., float],
    rng: np.random.Generator,
) -> np.ndarray:
    """How far the JS2 network's AUC falls when one distance is shuffled among the test knees."""
    shuffled, falls, whole = distances.copy(), np.zeros(distances.shape[1]), auc_with("js2")
    for feature in range(distances.shape[1]):
        for _ in range(PERMUTATIONS):
            shuffled[rows, feature] = rng.permutation(distances[rows, feature])
            falls[feature] += (whole - auc_with("js2", js2=shuffled)) / PERMUTATIONS
        shuffled[:, feature] = distances[:, feature]
    return falls
