"""Work on one masked scan. It needs no torch, so workers start quickly."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kneeoa.imagefiles.masks import Mask
from kneeoa.imagefiles.volumes import Volume
from kneeoa.imaging.mri.grids import Grid
from kneeoa.imaging.mri.placing import labels_on
from kneeoa.imaging.mri.registration import Drawn, carry
from kneeoa.imaging.reading import Row


@dataclass(frozen=True)
class Labelled:
    image: np.ndarray  # both on the segmenter's grid
    labels: np.ndarray
    native: np.ndarray  # the labels on the scan's own
    volumes_mm3: np.ndarray
    moved_mm: float


def on_dess(scan: Volume, knees: list[Row], names: list[str]) -> bytes:
    labels = labels_on(scan, Mask.load(Path(knees[0]["mask_file"])), names, is_dess=True)
    return Drawn.around_joint(scan, labels).packed()


def on_t2(scan: Volume, knees: list[Row], names: list[str], grid: Grid) -> Labelled:
    path = Path(knees[0]["mask_file"])
    if knees[0]["mask_view"] == "dess":
        with np.load(path) as stored:
            labels, moved = carry(Drawn(**stored), scan)
    else:
        labels, moved = labels_on(scan, Mask.load(path), names, is_dess=False), np.nan
    volumes = np.bincount(labels.ravel(), minlength=len(names) + 1)[1:] * np.prod(scan.spacing_mm)
    on_grid = grid.sample_labels(scan.medial_first(labels), scan.spacing_mm)
    return Labelled(grid.view(scan).astype(np.float16), on_grid, labels, volumes, moved)
