"""The `tkr_prepare` stage: a crop of every knee in the cohort that has a usable baseline film."""

from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.imaging.crops import CropSettings
from kneeoa.imaging.prepare import prepare_knees
from kneeoa.plots.gallery import grey, thumbnail, write_gallery
from kneeoa.runtime.files import write_json
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.tables.schema import KNEE

KEPT = [*KNEE, "part", "kl", "is_case", "row", "framing", "spacing_tag", "sha256", "exclusion"]


def run(stage: Stage) -> None:
    settings = stage.params("tkr.prepare", CropSettings)
    knees = pd.read_parquet(stage.input("data/cohorts/tkr") / "knees.parquet")
    located, out = stage.input("data/located"), stage.output("data/prepared/tkr")
    is_external = knees["part"] == "external"
    for role, wanted in (("primary", knees[~is_external]), ("external", knees[is_external])):
        snapshot = snapshot_for(stage, role)
        chosen = wanted.merge(pd.read_parquet(located / f"{role}.parquet"), on=KNEE, how="left")
        prepared = prepare_knees(chosen, snapshot, settings, out / f"{role}.npy", "tkr")
        prepared[KEPT].to_parquet(out / f"{role}.parquet", index=False)
        if len(usable := prepared[prepared["exclusion"].isna()]):
            _show(out / role, snapshot.name, usable, Shard(out / f"{role}.npy"))
    write_json(out / "settings.json", settings.model_dump())


def _show(folder: Path, name: str, knees: pd.DataFrame, crops: Shard) -> None:
    """A crop that missed its joint looks least like the others."""
    step = max(1, crops.shape[2] // 32)
    small = np.array([crops[row, ::step, ::step].ravel() for row in knees.index], np.float32)
    small -= small.mean(axis=1, keepdims=True)
    small /= np.linalg.norm(small, axis=1, keepdims=True) + 1e-6
    usual = small.mean(axis=0) / np.linalg.norm(small.mean(axis=0))
    title, measure = f"Knee replacement: crops of {name}", "Correlation with the mean crop"
    write_gallery(folder, title, measure, knees, small @ usual, lambda r: thumbnail(grey(crops[r])))
