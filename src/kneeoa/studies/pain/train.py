"""The `pain_train` stage: the network and the learners of every outer fold, and the maps."""

import hashlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from kneeoa.cohorts.splits import hold_out
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples
from kneeoa.learning.trainer import Job, fit_all
from kneeoa.plots.gallery import thumbnail, with_heat, write_gallery
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import read_json, write_json
from kneeoa.runtime.parallel import parallel_map
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.studies.pain.learners import Fold, Task, fit_fold, outer_folds, score_tasks
from kneeoa.studies.pain.network import SliceNetwork
from kneeoa.studies.pain.settings import BASELINE, SCORE_SETS, ModelSettings

VALIDATION_SHARE = 0.15
MIN_OF_TWO_CLASSES = 10


def run(stage: Stage) -> None:
    settings, seed = stage.params("pain.models", ModelSettings), stage.seed
    training, prepared = stage.params("pain.train", Training), stage.input("data/prepared/pain")
    listed, slices = pd.read_parquet(prepared / "knees.parquet"), Shard(prepared / "slices.npy")
    knees, out = listed[listed["exclusion"].isna()], stage.output("data/predictions/pain")
    if (knees["pain_class"].value_counts() >= MIN_OF_TWO_CLASSES).sum() < 2:
        raise NotRun(f"It needs two classes of pain with {MIN_OF_TWO_CLASSES} usable scans each.")
    y, rows = knees["pain_class"].to_numpy(int), knees.index.to_numpy()
    arrays: dict = {"slices": slices, "pain_class": listed["pain_class"].to_numpy(np.int64)}
    folds, build = outer_folds(y, settings, seed), partial(SliceNetwork, settings.widths)
    tasks = score_tasks(knees, BASELINE | SCORE_SETS, folds, settings, seed)
    pixels = np.array([_flattened(slices[row], settings.flattened_pixels) for row in rows])
    tasks += [Task("pixels", fold, pixels, y, settings, seed, {}) for fold in folds]

    def job(fold: Fold) -> Job:
        is_validation = hold_out(pd.Series(fold.train), VALIDATION_SHARE, seed).to_numpy()
        parts = (
            Examples(arrays, rows[fold.train[is_validation == flag]]) for flag in (False, True)
        )
        return Job(
            f"network-{fold.repeat}-{fold.number}", build, next(parts), next(parts), training
        )

    jobs = list(map(job, folds))
    scorers: dict[int, SliceNetwork] = {}
    trained = fit_all(jobs, seed, stage.checkpoints(), "Training networks")
    for fold, done, (network, _) in zip(folds, jobs, trained, strict=True):
        assert isinstance(network, SliceNetwork)
        features = predict(network, Examples({"slices": slices}, rows))["features"]
        tasks.append(Task("network_features", fold, features, y, settings, seed, {}))
        description = {"widths": settings.widths, "simulated": stage.is_simulated}
        save_network(
            network, stage.output("models/pain") / f"{done.name}.safetensors", "pain", description
        )
        if fold.repeat == 1:
            scorers |= dict.fromkeys(rows[fold.test].tolist(), network)
    predictions, permuted = zip(
        *parallel_map(fit_fold, tasks, "Fitting learners", is_heavy=True), strict=True
    )
    for name, tables in (("predictions", predictions), ("permuted", permuted)):
        table = pd.concat(table for table in tables if len(table))
        table.assign(row=rows[table["row"]]).to_parquet(out / f"{name}.parquet", index=False)
    _write_maps(out, knees, slices, scorers, settings, seed)
    used = {"models": settings.model_dump(), "train": training.model_dump()}
    write_json(out / "settings.json", used | {"prepare": read_json(prepared / "settings.json")})


def _flattened(slices: np.ndarray, size: int) -> np.ndarray:
    return functional.adaptive_avg_pool2d(torch.from_numpy(slices).float(), size).numpy().ravel()


def _write_maps(
    out: Path,
    knees: pd.DataFrame,
    slices: Shard,
    scorers: dict[int, SliceNetwork],
    settings: ModelSettings,
    seed: int,
) -> None:
    """Each person's map from the network that held them out, and some from an untrained one."""
    torch.manual_seed(seed)
    untrained, rng = SliceNetwork(settings.widths), np.random.default_rng(seed)
    controls = rng.permutation(sorted(scorers))[: round(settings.control_share * len(scorers))]
    wanted = [(row, False) for row in sorted(scorers)] + [(row, True) for row in controls.tolist()]
    maps, items = Shard.create(out / "maps.npy", (len(wanted), *slices.shape[1:]), np.uint8), []
    for place, (row, is_control) in enumerate(wanted):
        maps[place] = heat = (untrained if is_control else scorers[row]).activation(slices[row])
        digest = hashlib.sha256(slices[row].tobytes() + heat.tobytes()).hexdigest()
        on_leg = float((heat * (slices[row] > 0.1)).sum() / max(1, heat.sum()))
        items.append({"map": digest, "row": row, "is_control": is_control, "on_leg": on_leg})
    table = pd.DataFrame(items)
    table.to_parquet(out / "maps.parquet", index=False)
    shown = table[~table["is_control"]].join(knees.drop(columns="row"), on="row")

    def draw(place: int) -> np.ndarray:
        return with_heat(np.hstack(list(slices[shown["row"][place]])), np.hstack(list(maps[place])))

    title, measure = "Pain: activation maps", "Share of the map that lies on tissue"
    write_gallery(
        out, title, measure, shown, shown["on_leg"], lambda p: thumbnail(draw(p), height=140)
    )
