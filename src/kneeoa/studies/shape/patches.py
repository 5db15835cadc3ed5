"""Where the patches and the whole-joint view lie on a levelled, right-sided knee."""

import numpy as np

from kneeoa.imaging.joint import FEMUR, TIBIA, plateau

PATCH_PIXELS, PATCH_CROP = 56, 48
# In tibial widths.
TIBIAL_PATCH, MARGIN_PATCH, JOINT_VIEW, JOINT_RISE = 1 / 7, 0.24, 1.3, 0.05
FEMORAL_MARGIN_RISE = 0.05
MEDIAL_PATCH, MEDIAL_OFFSET = 0.34, -0.05 - 0.04j


def tibial_patch(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre and axis of the paper's square, whose upper medial corner is the tibia's."""
    axis = TIBIAL_PATCH * plateau(points)[1]
    return points[..., TIBIA][..., -1] + axis * (-0.5 + 0.5j), axis


def medial_patch(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ours: it holds the paper's, and also both medial margins and the gap between them."""
    axis = plateau(points)[1]
    return points[..., TIBIA][..., -1] + MEDIAL_OFFSET * axis, MEDIAL_PATCH * axis


PATCHES = {"tibial": tibial_patch, "medial_margin": medial_patch}


def margin_patches(points: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Squares centred on both ends of both contours, where osteophytes grow."""
    axis = plateau(points)[1]
    tibia, femur = (
        points[..., TIBIA],
        points[..., FEMUR] - 1j * FEMORAL_MARGIN_RISE * axis[..., None],
    )
    return [(bone[..., end], MARGIN_PATCH * axis) for bone in (tibia, femur) for end in (0, -1)]


def joint_view(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre, axis = plateau(points)
    return centre - 1j * JOINT_RISE * axis, JOINT_VIEW * axis
