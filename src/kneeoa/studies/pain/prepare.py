"""The `pain_prepare` stage: four sagittal slices of each knee, and the image quality check."""

from functools import partial

import numpy as np
import pandas as pd

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.volumes import Volume
from kneeoa.imaging.mri.grids import Grid
from kneeoa.imaging.reading import Row, Work, exclude, read_knees, refuse_too_many
from kneeoa.plots.gallery import grey, thumbnail, write_gallery
from kneeoa.runtime.files import write_json
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.studies.pain.settings import SLICES, PrepareSettings

OUTLIER = "failed the quality check"


def run(stage: Stage) -> None:
    settings, snapshot = (
        stage.params("pain.prepare", PrepareSettings),
        snapshot_for(stage, "primary"),
    )
    knees = pd.read_parquet(stage.input("data/cohorts/pain") / "knees.parquet")
    out = stage.output("data/prepared/pain")
    slices = Shard.create(out / "slices.npy", (len(knees), len(SLICES), *[settings.pixels] * 2))
    statistics = np.full((len(knees), 2), np.nan)

    def keep(found: np.ndarray, rows: list[int]) -> None:
        slices[rows], statistics[rows] = found, (found.mean(dtype=float), found.std(dtype=float))

    recipe = [settings.pixels, settings.width_mm, stage.identity["code"]]
    work = Work("Cutting slices", partial(cut_slices, settings=settings), recipe)
    knees = read_knees(knees, snapshot, work, keep)
    refuse_too_many(knees, settings.max_excluded_share, f"pain-{snapshot.name}")
    read, beyond = knees[knees["exclusion"].isna()], beyond_quartiles(statistics)
    exclude(knees, beyond > settings.fence_iqr, OUTLIER)
    knees.to_parquet(out / "knees.parquet", index=False)
    write_json(out / "settings.json", settings.model_dump())
    write_gallery(
        out,
        "Pain: slices",
        "Margin inside the quality fences, in interquartile ranges",
        read,
        settings.fence_iqr - beyond[read.index],
        lambda row: thumbnail(grey(np.hstack(list(slices[row]))), height=140),
    )


def cut_slices(scan: Volume, knees: list[Row], settings: PrepareSettings) -> np.ndarray:
    """From medial to lateral, scaled together from 0 to 1."""
    if np.argmax(scan.spacing_mm) != 0 and scan.spacing_mm.max() > 2 * scan.spacing_mm.min():
        raise BadImage("wrong view", "expected sagittal slices")
    stack = scan.medial_first()[0]
    chosen = stack[np.round(np.multiply(SLICES, len(stack) - 1)).astype(int)]
    pixel_mm = settings.width_mm / settings.pixels
    grid = Grid(
        size=[len(SLICES), settings.pixels, settings.pixels],
        spacing_mm=[float(scan.spacing_mm[0]), pixel_mm, pixel_mm],
    )
    slices = grid.sample(chosen, scan.spacing_mm)
    return ((slices - slices.min()) / (np.ptp(slices) or 1)).astype(np.float16)


def beyond_quartiles(statistics: np.ndarray) -> np.ndarray:
    """How far each row's worst column lies outside the quartiles, in interquartile ranges."""
    low, high = np.nanpercentile(statistics, [25, 75], axis=0)
    return (np.maximum(low - statistics, statistics - high) / (high - low + 1e-12)).max(axis=1)
