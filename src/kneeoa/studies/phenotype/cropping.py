"""A box of fixed size in millimetres around the tibiofemoral and patellofemoral joints."""

from collections.abc import Sequence

import numpy as np

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.volumes import Volume
from kneeoa.imaging.mri.grids import Grid, z_scored

# The patella lies above the joint line and in front of the condyles.
RISE_MM, FORWARD_MM = 18, 6
FOREGROUND_SHARE = 0.1  # of the 99th percentile


def centre_from_labels(scan: Volume, labels: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """From the femoral and tibial cartilage alone, so that masks without a patella agree."""
    labels, plates = scan.medial_first(labels), []
    for plate in ("femoral", "tibial"):
        values = [value for value, name in enumerate(names, 1) if name.endswith(plate)]
        plates.append(np.argwhere(np.isin(labels, values)) * scan.spacing_mm)
    if not all(map(len, plates)):
        raise BadImage("no joint found", "expected femoral and tibial cartilage in the scan")
    across, _, along = np.percentile(plates[0], [2, 98], axis=0).mean(axis=0)
    return np.array([across, np.median(plates[1][:, 1]) - RISE_MM, along - FORWARD_MM])


def centre_from_image(scan: Volume) -> np.ndarray:
    """The middle of the leg, halfway down the field of view, where a knee coil puts the joint."""
    image = scan.medial_first()[0, :, ::2, ::2]
    is_leg = image > FOREGROUND_SHARE * np.percentile(image, 99)
    if not is_leg.any():
        raise BadImage("blank image", "expected a knee, found no signal")
    centre = np.argwhere(is_leg).mean(axis=0) * [1, 2, 2]
    centre[1] = (scan.voxels.shape[2] - 1) / 2
    return centre * scan.spacing_mm


def crop(
    scan: Volume, grid: Grid, labels: np.ndarray | None, names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The z-scored crop, and the labels within it."""
    if labels is None:
        return z_scored(grid.view(scan, centre_from_image(scan))), np.zeros(grid.size, np.uint8)
    centre = centre_from_labels(scan, labels, names)
    inside = grid.sample_labels(scan.medial_first(labels), scan.spacing_mm, centre)
    return z_scored(grid.view(scan, centre)), inside
