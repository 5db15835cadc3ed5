"""The `t2_measure` stage: segment every scan and fit T2 in its cartilage, one scan at a time."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.cohorts.development import TEST, TRAIN
from kneeoa.imagefiles.volumes import Volume
from kneeoa.imaging.mri.structures import dice
from kneeoa.imaging.reading import Row, Work, exclude, read_knees, refuse_too_many
from kneeoa.imaging.t2.maps import map_t2
from kneeoa.imaging.t2.summary import summarise
from kneeoa.learning.devices import gpus
from kneeoa.networks.segmenter import cached_segmenter, load_segmenter
from kneeoa.plots.gallery import SLICE_PIXELS, fullest_slice, thumbnail, with_labels, write_gallery
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import write_json
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.studies.t2.settings import FitSettings
from kneeoa.tables.schema import KNEE_VISIT

OVERLAYS = 3


def run(stage: Stage) -> None:
    settings, snapshot = stage.params("t2.fit", FitSettings), snapshot_for(stage, "primary")
    scans = pd.read_parquet(stage.input("data/cohorts/t2") / "scans.parquet")
    prepared, out = stage.input("data/prepared/t2"), stage.output("data/predictions/t2")
    weights = (stage.input("models/t2") / "segmenter.safetensors").resolve()
    description = load_segmenter(weights)[1]
    masked = pd.read_parquet(prepared / "masked.parquet")
    usable = masked[masked["exclusion"].isna()]
    tested = usable[usable["part"] == TEST]
    manual = [str((prepared / f"{row}.npz").resolve()) for row in tested["row"]]
    scans = scans.merge(tested[KNEE_VISIT].assign(manual=pd.array(manual, "string")), how="left")
    shape = (len(scans), 3, SLICE_PIXELS, SLICE_PIXELS)
    pictures = Shard.create(stage.checkpoints() / "pictures.npy", shape, np.uint8)
    found: list[Row] = []

    def keep(product: tuple[list[Row], np.ndarray], rows: list[int]) -> None:
        found.extend(compartment | {"row": rows[0]} for compartment in product[0])
        pictures[rows] = product[1]

    inputs = {path: stage.identity["inputs"][path] for path in ("models/t2", "data/prepared/t2")}
    recipe = [inputs, settings.model, settings.max_ms, stage.identity["code"]]
    make = partial(measure_scan, weights=weights, settings=settings)
    work = Work("Measuring T2", make, recipe, ["manual"], {"is_heavy": True, "gpus": gpus()})
    scans = read_knees(scans, snapshot, work, keep)
    if not found:
        raise NotRun(f"No T2 scan is usable: {scans['exclusion'].value_counts().to_dict()}.")
    measures = pd.DataFrame(found)
    # The two models differ by a sixth, so a cohort must not mix them.
    model, of_scan = measures["model"].mode()[0], measures.groupby("row")["model"].first()
    exclude(scans, scans["row"].isin(of_scan.index[of_scan != model]), f"unfit for {model}")
    refuse_too_many(scans, settings.max_excluded_share, f"t2-{snapshot.name}")
    measures = measures[measures["row"].isin(scans.index[scans["exclusion"].isna()])]
    volumes = usable.loc[usable["part"] == TRAIN, description["structures"]]
    least = volumes.quantile(settings.low_count_percentile / 100)
    measures["is_low_count"] = measures["volume_mm3"] < measures["compartment"].map(least)
    measures.to_parquet(out / "compartments.parquet", index=False)
    scans.drop(columns="manual").to_parquet(out / "scans.parquet", index=False)
    shown = scans.index[scans["manual"].notna() & scans["exclusion"].isna()][:OVERLAYS]
    np.save(out / "overlays.npy", pictures[shown.to_numpy()])
    used = {
        "fit": settings.model_dump() | {"model": model},
        "segmenter": description["design"],
        "masks": masked["exclusion"].fillna("usable").value_counts().to_dict(),
        "carried_masks": int(usable["mask_view"].isin(["dess"]).sum()),
    }
    write_json(out / "settings.json", description | used)
    share = measures["volume_mm3"] / measures["compartment"].map(volumes.median())
    smallest = share.groupby(measures["row"]).min()
    write_gallery(
        out,
        "Cartilage T2: masks",
        "Smallest compartment, as a share of the usual",
        scans.loc[smallest.index],
        smallest,
        lambda row: thumbnail(with_labels(*pictures[row][:2])),
    )


def measure_scan(
    scan: Volume, knees: list[Row], weights: Path, settings: FitSettings
) -> tuple[list[Row], np.ndarray]:
    """Each compartment's measures, and one slice with its automatic and any manual labels."""
    network = cached_segmenter(weights)
    labels, names = network.segment(scan), network.structures
    manual = np.zeros_like(labels)
    if has_manual := pd.notna(knees[0]["manual"]):
        with np.load(knees[0]["manual"]) as stored:
            manual = stored["labels"]
    t2 = map_t2(scan, settings.model, (labels > 0) | (manual > 0), settings.max_ms)
    rows = summarise(t2, labels, names, scan.spacing_mm)
    if has_manual:
        by_hand, overlaps = (
            summarise(t2, manual, names, scan.spacing_mm),
            dice(labels, manual, len(names)),
        )
        for row, reference, overlap in zip(rows, by_hand, overlaps, strict=True):
            row |= {"manual_t2_ms": reference["t2_ms"], "dice": overlap}
    return rows, fullest_slice(scan.voxels[0], labels, manual)
