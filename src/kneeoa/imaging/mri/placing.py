"""Putting a mask on the scan that it was drawn on."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
import SimpleITK as sitk

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.masks import Mask
from kneeoa.imagefiles.volumes import Volume, as_image
from kneeoa.imaging.mri.structures import is_upright, relabel, split_plates

MISFIT = "mask does not fit its scan"
MIN_SHARE_INSIDE = 0.8
MIN_BRIGHTER = 1.05
SAMPLED_VOXELS = 20_000


def resample_labels(
    labels: np.ndarray, affine: np.ndarray, onto: Volume, motion: sitk.Transform | None = None
) -> np.ndarray:
    target = as_image(np.zeros(onto.voxels.shape[1:], np.uint8), onto.affine)
    moved = sitk.Resample(
        as_image(labels, affine), target, motion or sitk.Transform(), sitk.sitkLabelLinear
    )
    return sitk.GetArrayFromImage(moved)


def place_mask(mask: Mask, scan: Volume, is_dess: bool) -> np.ndarray:
    """By the header where it puts the mask on the scan. OAI-ZIB's and iMorphics' do not."""
    shape = np.array(scan.voxels.shape[1:])
    ends = [(np.array(mask.voxels.shape) - 1) / 2, (shape - 1) / 2]
    gap = mask.affine @ [*ends[0], 1] - scan.affine @ [*ends[1], 1]
    is_same_size = sorted(mask.voxels.shape) == sorted(shape)
    if is_dess and is_same_size and np.linalg.norm(gap) > scan.spacing_mm.max():
        return _by_brightness(mask.voxels, scan.voxels[0])
    placed = resample_labels(mask.voxels, mask.affine, scan)
    drawn = np.count_nonzero(mask.voxels) * abs(np.linalg.det(mask.affine[:3, :3]))
    share = np.count_nonzero(placed) * np.prod(scan.spacing_mm) / (drawn or np.inf)
    if share < MIN_SHARE_INSIDE:
        raise BadImage(
            MISFIT,
            f"expected its header to put it on the scan, and {share:.0%} of it lies there; save "
            "it with the scan's own geometry",
        )
    if mask.structures and not is_upright(np.argwhere(placed), placed[placed > 0]):
        raise BadImage(MISFIT, "expected the femur above the tibia; check its labels and header")
    return placed


def _by_brightness(labels: np.ndarray, dess: np.ndarray) -> np.ndarray:
    """Of every way to turn and flip the mask, the one whose cartilage is brightest on DESS."""
    points = np.argwhere(labels)
    points = points[:: max(1, len(points) // SAMPLED_VOXELS)]
    codes, tried = labels[tuple(points.T)], []
    for order, flips in product(permutations(range(3)), product((False, True), repeat=3)):
        if len(points) and tuple(labels.shape[axis] for axis in order) == dess.shape:
            moved = np.where(flips, np.array(dess.shape) - 1 - points[:, order], points[:, order])
            if is_upright(moved, codes):
                tried.append((float(dess[tuple(moved.T)].mean()), order, flips))
    tried.sort(reverse=True)
    if len(tried) < 2 or tried[0][0] < MIN_BRIGHTER * tried[1][0]:
        raise BadImage(MISFIT, "no orientation clearly puts it on the cartilage; check its visit")
    _, order, flips = tried[0]
    return np.ascontiguousarray(np.flip(labels.transpose(order), tuple(np.flatnonzero(flips))))


def labels_on(scan: Volume, mask: Mask, names: Sequence[str], is_dess: bool) -> np.ndarray:
    """The mask on the scan's grid, as positions in `names` from 1, with its plates split."""
    codes = scan.medial_first(place_mask(mask, scan, is_dess))
    labels = np.ascontiguousarray(scan.medial_first(relabel(split_plates(codes), names)))
    if not labels.any():
        raise BadImage(MISFIT, "expected cartilage in it, found none")
    return labels
