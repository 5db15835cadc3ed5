"""The `t2_segment` stage: put each mask on its T2 series, and train the segmenter."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.cohorts.baseline import chosen_scans
from kneeoa.cohorts.development import TEST, TRAIN, TUNING
from kneeoa.imagefiles.masks import COMPARTMENTS
from kneeoa.imaging.mri.structures import in_every_mask
from kneeoa.imaging.reading import Work, read_knees
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples
from kneeoa.learning.trainer import Job, fit, kept_epoch
from kneeoa.networks.segmenter import KIND, Segmenter, SegmenterDesign
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import hash_file
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import Snapshot, snapshot_for
from kneeoa.studies.t2 import masks
from kneeoa.tables.schema import KNEE_VISIT


def run(stage: Stage) -> None:
    design = stage.params("t2.segmenter", SegmenterDesign)
    settings, seed = stage.params("t2.train", Training), stage.seed
    scans = pd.read_parquet(stage.input("data/cohorts/t2") / "scans.parquet").dropna(subset="mask")
    images = pd.read_parquet(stage.input("data/tables") / "primary" / "images.parquet")
    snapshot, out = snapshot_for(stage, "primary"), stage.output("data/prepared/t2")
    if not (names := in_every_mask(COMPARTMENTS, scans["structures"])):
        raise NotRun("No cartilage compartment is in every mask.")
    scans["mask_file"] = [str((snapshot.folder / name).resolve()) for name in scans["mask"]]
    recipe = [names, snapshot.digest, hash_file(Path(masks.__file__)), design.grid().model_dump()]
    scans = _read_dess(scans.reset_index(drop=True), images, snapshot, recipe, stage.checkpoints())
    arrays = {
        name: Shard.create(stage.checkpoints() / f"{name}.npy", (len(scans), *design.size), dtype)
        for name, dtype in (("image", np.float16), ("labels", np.uint8))
    }
    measures = np.full((len(scans), len(names) + 1), np.nan)

    def keep(found: masks.Labelled, rows: list[int]) -> None:
        arrays["image"][rows], arrays["labels"][rows] = found.image, found.labels
        measures[rows] = *found.volumes_mm3, found.moved_mm
        if scans.loc[rows[0], "part"] == TEST:
            np.savez_compressed(out / f"{rows[0]}.npz", labels=found.native)

    make = partial(masks.on_t2, names=names, grid=design.grid())
    work = Work("Carrying masks", make, recipe, ["mask_file", "mask_view"])
    scans = read_knees(scans, snapshot, work, keep)
    scans[[*names, "moved_mm"]] = measures
    kept = [*KNEE_VISIT, "part", "row", "mask_view", "moved_mm", *names, "sha256", "exclusion"]
    scans[kept].to_parquet(out / "masked.parquet", index=False)
    usable = scans[scans["exclusion"].isna()]
    train, tuning = (usable.index[usable["part"].isin([p])].to_numpy() for p in (TRAIN, TUNING))
    if len(train) < 2 or not len(tuning):
        reasons = scans["exclusion"].value_counts().to_dict()
        raise NotRun(f"Only {len(usable)} of {len(scans)} masks are usable: {reasons}.")
    build = partial(Segmenter, design, names)
    job = Job("segmenter", build, Examples(arrays, train), Examples(arrays, tuning), settings)
    network, history = fit(job, seed, stage.checkpoints())
    assert isinstance(network, Segmenter)
    description = network.description() | {
        "train": settings.model_dump(),
        "scans": len(train),
        "kept_epoch": kept_epoch(history, settings),
        "simulated": stage.is_simulated,
    }
    save_network(network, stage.output("models/t2") / "segmenter.safetensors", KIND, description)


def _read_dess(
    scans: pd.DataFrame, images: pd.DataFrame, snapshot: Snapshot, recipe: list, folder: Path
) -> pd.DataFrame:
    """Put each DESS mask on its own series, and point `mask_file` at the two together."""
    wanted = scans[scans["mask_view"].isin(["dess"])]
    dess = wanted[[*KNEE_VISIT, "mask_file"]].merge(chosen_scans(images, "dess"), how="left")
    files = [folder.resolve() / f"drawn-{row}.npz" for row in wanted.index]

    def keep(packed: bytes, rows: list[int]) -> None:
        files[rows[0]].write_bytes(packed)

    work = Work("Placing masks", partial(masks.on_dess, names=recipe[0]), recipe, ["mask_file"])
    faults = ("DESS: " + read_knees(dess, snapshot, work, keep)["exclusion"]).set_axis(wanted.index)
    scans.loc[wanted.index, "mask_file"] = list(map(str, files))
    return scans.assign(exclusion=scans["exclusion"].fillna(faults))
