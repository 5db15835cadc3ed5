"""The `phenotype_prepare` stage: a segmenter for each domain that has masks, and every crop."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.cohorts.development import TEST, TRAIN, TUNING
from kneeoa.cohorts.masked import MIN_PEOPLE
from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.masks import SIX, Mask
from kneeoa.imagefiles.volumes import Volume
from kneeoa.imaging.mri.grids import Grid
from kneeoa.imaging.mri.placing import labels_on
from kneeoa.imaging.mri.structures import dice, in_every_mask
from kneeoa.imaging.reading import Row, Work, read_knees, refuse_too_many
from kneeoa.learning.devices import gpus
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples
from kneeoa.learning.trainer import Job, fit_all
from kneeoa.networks.segmenter import KIND, Segmenter, SegmenterDesign, cached_segmenter
from kneeoa.plots.gallery import SLICE_PIXELS, fullest_slice, thumbnail, with_labels, write_gallery
from kneeoa.runtime.files import hash_file, write_json
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import Snapshot, snapshot_for
from kneeoa.studies.phenotype.cropping import crop
from kneeoa.studies.phenotype.settings import CropSettings


@dataclass
class _Domain:
    name: str
    scans: pd.DataFrame
    snapshot: Snapshot
    structures: list[str]
    segmenter: Path | None = None


def run(stage: Stage) -> None:
    settings = stage.params("phenotype.crop", CropSettings)
    design = stage.params("phenotype.segmenter", SegmenterDesign)
    training, seed = stage.params("phenotype.train_segmenter", Training), stage.seed
    snapshots = {role: snapshot_for(stage, role) for role in ("primary", "target")}
    scans = pd.read_parquet(stage.input("data/cohorts/phenotype") / "scans.parquet")
    out, domains = stage.output("data/prepared/phenotype"), []
    for name, rows in scans.groupby("domain"):
        snapshot = snapshots[rows["role"].iloc[0]]
        files = f"{snapshot.folder.resolve()}/" + rows["mask"]
        if settings.masks == "none":
            files[:] = None
        structures = in_every_mask(SIX, rows.loc[files.notna(), "structures"])
        domains.append(_Domain(name, rows.assign(mask_file=files), snapshot, structures))
    if settings.masks == "auto":
        _train_segmenters(stage, domains, design, training, seed)
    # Crops placed in two ways would differ between the domains for no reason but that.
    uses_masks = settings.masks == "supplied" or all(
        domain.segmenter or domain.scans["mask_file"].notna().all() for domain in domains
    )
    crops = Shard.create(out / "crops.npy", (len(scans), *settings.size))
    done = [_crop_all(stage, domain, settings, uses_masks, crops) for domain in domains]
    listed, overlaps = zip(*done, strict=True)
    pd.concat(listed).sort_index().to_parquet(out / "scans.parquet", index=False)
    pd.concat(overlaps).to_parquet(out / "dice.parquet", index=False)
    used = {
        "crop": settings.model_dump(),
        "uses_masks": uses_masks,
        "structures": {domain.name: domain.structures for domain in domains},
        "segmenters": [domain.name for domain in domains if domain.segmenter],
    }
    write_json(out / "settings.json", used)


def _train_segmenters(
    stage: Stage, domains: list[_Domain], design: SegmenterDesign, training: Training, seed: int
) -> None:
    able = [
        domain
        for domain in domains
        if domain.structures
        and domain.scans.dropna(subset="mask_file")["person_id"].nunique() >= MIN_PEOPLE
    ]
    jobs = [job for domain in able if (job := _job(stage, domain, design, training))]
    trained = fit_all(jobs, seed, stage.checkpoints(), "Training segmenters")
    for job, (network, _) in zip(jobs, trained, strict=True):
        assert isinstance(network, Segmenter)
        path = stage.output("models/phenotype_segmenters").resolve() / f"{job.name}.safetensors"
        save_network(network, path, KIND, network.description() | {"simulated": stage.is_simulated})
        next(domain for domain in able if domain.name == job.name).segmenter = path


def _job(stage: Stage, domain: _Domain, design: SegmenterDesign, training: Training) -> Job | None:
    scans = domain.scans[
        domain.scans["mask_file"].notna() & ~domain.scans["segmenter_part"].isin([TEST])
    ]
    arrays = {
        name: Shard.create(
            stage.checkpoints() / f"{domain.name}-{name}.npy", (len(scans), *design.size), dtype
        )
        for name, dtype in (("image", np.float16), ("labels", np.uint8))
    }

    def keep(found: tuple[np.ndarray, np.ndarray], rows: list[int]) -> None:
        arrays["image"][rows], arrays["labels"][rows] = found

    make = partial(_example, grid=design.grid(), names=domain.structures)
    recipe = [
        design.model_dump(),
        domain.structures,
        domain.snapshot.digest,
        stage.identity["code"],
    ]
    scans = read_knees(
        scans, domain.snapshot, Work("Placing masks", make, recipe, ["mask_file"]), keep
    )
    parts = scans.loc[scans["exclusion"].isna(), "segmenter_part"]
    train, tuning = (Examples(arrays, parts.index[parts == p].to_numpy()) for p in (TRAIN, TUNING))
    build = partial(Segmenter, design, domain.structures)
    return (
        Job(domain.name, build, train, tuning, training) if len(train) > 1 and len(tuning) else None
    )


def _supplied(scan: Volume, knee: Row, names: list[str]) -> np.ndarray:
    return labels_on(scan, Mask.load(Path(knee["mask_file"])), names, knee["view"] == "dess")


def _example(
    scan: Volume, knees: list[Row], grid: Grid, names: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    labels = scan.medial_first(_supplied(scan, knees[0], names))
    return grid.view(scan).astype(np.float16), grid.sample_labels(labels, scan.spacing_mm)


def _crop_all(
    stage: Stage, domain: _Domain, settings: CropSettings, uses_masks: bool, crops: Shard
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The domain's scans with any new exclusion, and the Dice of its segmenter's test scans."""
    is_tested = domain.scans["mask_file"].notna() & domain.scans["segmenter_part"].isin([TEST])
    wanted = domain.scans.assign(is_tested=is_tested)[domain.scans["part"].notna() | is_tested]
    shape = (len(wanted), 2, SLICE_PIXELS, SLICE_PIXELS)
    pictures = Shard.create(stage.checkpoints() / "pictures.npy", shape, np.uint8)
    overlaps: list[tuple[str, float]] = []
    filled = np.zeros(len(wanted))

    def keep(found: tuple[np.ndarray, np.ndarray, np.ndarray | None], rows: list[int]) -> None:
        crops[wanted.index[rows]], pictures[rows] = found[0], fullest_slice(*found[:2])
        filled[rows] = np.mean(found[1] > 0) if uses_masks else np.mean(found[0] > 0)
        if found[2] is not None:
            overlaps.extend(zip(domain.structures, found[2].tolist(), strict=True))

    make = partial(
        _crop_one,
        settings=settings,
        names=domain.structures,
        segmenter=domain.segmenter,
        uses_masks=uses_masks,
    )
    weights = domain.segmenter and hash_file(domain.segmenter)
    recipe = [
        settings.model_dump(),
        domain.structures,
        weights,
        uses_masks,
        domain.snapshot.digest,
        stage.identity["code"],
    ]
    options = {"is_heavy": True, "gpus": gpus()} if domain.segmenter else {}
    work = Work(f"Cropping the {domain.name}", make, recipe, ["mask_file", "is_tested"], options)
    scans = read_knees(wanted, domain.snapshot, work, keep)
    refuse_too_many(scans, settings.max_excluded_share, f"phenotype-{domain.name}")
    usable = scans[scans["exclusion"].isna()]
    write_gallery(
        stage.output("data/prepared/phenotype") / domain.name,
        f"Phenotypes: crops of the {domain.name}",
        f"Share of the crop that is {'labelled' if uses_masks else 'bright'}, %",
        usable,
        100 * filled[usable.index],
        lambda row: thumbnail(with_labels(*pictures[row])),
    )
    scans = scans.assign(row=wanted.index).set_axis(wanted.index).drop(columns="mask_file")
    table = pd.DataFrame(overlaps, columns=["structure", "dice"]).assign(domain=domain.name)
    return scans.dropna(subset="part"), table.astype({"structure": "string", "dice": float})


def _crop_one(
    scan: Volume,
    knees: list[Row],
    settings: CropSettings,
    names: list[str],
    segmenter: Path | None,
    uses_masks: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    labels = overlap = None
    if pd.notna(knees[0]["mask_file"]):
        labels = _supplied(scan, knees[0], names)
        if segmenter and knees[0]["is_tested"]:
            overlap = dice(cached_segmenter(segmenter).segment(scan), labels, len(names))
    elif uses_masks and segmenter:
        labels = cached_segmenter(segmenter).segment(scan)
    elif uses_masks:
        raise BadImage("no supplied mask", "list one in masks.csv")
    image, inside = crop(scan, settings, labels if uses_masks else None, names)
    return image.astype(np.float16), inside, overlap
