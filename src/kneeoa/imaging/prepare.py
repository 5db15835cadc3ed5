"""Knee crops for a list of knees, streamed into one array."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.imagefiles.radiographs import Radiograph
from kneeoa.imaging.crops import Crop, CropSettings, cut_knee
from kneeoa.imaging.reading import Row, Work, read_knees, refuse_too_many
from kneeoa.runtime.shards import Shard
from kneeoa.sources.snapshot import Snapshot

NO_POSITION = "no knee box"


def prepare_knees(
    knees: pd.DataFrame, snapshot: Snapshot, settings: CropSettings, path: Path, purpose: str
) -> pd.DataFrame:
    """Write one crop per row of `knees` (rows of the `images` table) to the .npy file `path`.

    Returns `knees` with `row`, `sha256`, `exclusion`, and where each crop lies on its image.
    """
    lacks_position = knees["framing"].isin(["one_knee", "two_knees"]) & knees["centre_x"].isna()
    exclusion = knees["exclusion"].mask(knees["exclusion"].isna() & lacks_position, NO_POSITION)
    shape = (len(knees), settings.rows, settings.columns)
    array = Shard.create(path, shape)
    boxes = np.full((len(knees), 4), np.nan)

    def keep(crops: list[Crop], rows: list[int]) -> None:
        for crop, row in zip(crops, rows, strict=True):
            array[row], boxes[row] = crop.pixels, crop.box

    cut, recipe = partial(_cut, settings=settings), (settings.width_mm, *shape[1:])
    work = Work("Preparing images", cut, recipe, ["framing", "centre_x", "centre_y"])
    knees = read_knees(knees.assign(exclusion=exclusion), snapshot, work, keep)
    refuse_too_many(knees, settings.max_excluded_share, f"{purpose}-{snapshot.name}")
    knees[["left", "top", "span_x", "span_y"]] = boxes
    return knees


def _cut(image: Radiograph, knees: list[Row], settings: CropSettings) -> list[Crop]:
    centres = (None if k["framing"] == "crop" else (k["centre_x"], k["centre_y"]) for k in knees)
    crops = (cut_knee(image.pixels, image.spacing_mm, centre, settings) for centre in centres)
    return [Crop(crop.pixels.astype(np.float16), crop.box) for crop in crops]
