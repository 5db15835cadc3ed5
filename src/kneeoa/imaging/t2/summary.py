"""Mean T2 by compartment, and in its deep and superficial halves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import find_objects, gaussian_filter

from kneeoa.imaging.t2.maps import T2Map
from kneeoa.imaging.t2.outcomes import OUTCOMES

SMOOTHING_MM = 1.2
CONDYLE_RISE_MM = 12  # from the femoral cartilage's centroid up to the middle of its curve


def summarise(
    found: T2Map, labels: np.ndarray, names: Sequence[str], spacing_mm: np.ndarray
) -> list[dict[str, Any]]:
    """One row for each name, whose label is its position from 1."""
    rows, boxes = [], find_objects(labels, len(names))
    for value, (name, box) in enumerate(zip(names, boxes, strict=True), 1):
        box = box or (slice(0, 0),) * 3
        inside, t2 = labels[box] == value, found.t2_ms[box]
        counts = np.bincount(found.outcomes[box][inside], minlength=len(OUTCOMES))
        is_deep = deep_half(inside, name, spacing_mm) if inside.any() else None
        layers = [inside & False] * 2 if is_deep is None else [inside & is_deep, inside & ~is_deep]
        rows.append(
            {
                "compartment": name,
                "model": found.model,
                "t2_ms": _mean(t2[inside]),
                "t2_deep_ms": _mean(t2[layers[0]]),
                "t2_superficial_ms": _mean(t2[layers[1]]),
                "volume_mm3": float(inside.sum() * np.prod(spacing_mm)),
                "voxels": int(inside.sum()),
                **dict(zip(OUTCOMES, counts.tolist(), strict=True)),
            }
        )
    return rows


def _mean(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    return float(values.mean(dtype=float)) if len(values) else np.nan


def deep_half(inside: np.ndarray, name: str, spacing_mm: np.ndarray) -> np.ndarray | None:
    """Where a cartilage plate is nearer its bone than its surface. None if it is no plate.

    Smoothed within each sagittal slice, a plate peaks at half its thickness, so its deep half is
    where it falls towards the bone. This needs no mask of the bones.
    """
    if name.endswith("femoral"):
        rows, columns = np.indices(inside.shape[1:]) * spacing_mm[1:, None, None]
        middle = np.argwhere(inside).mean(axis=0) * spacing_mm
        to_bone = middle[1] - CONDYLE_RISE_MM - rows, middle[2] - columns
    elif name.endswith(("tibial", "patellar")):
        to_bone = (1, 0) if name.endswith("tibial") else (0, -1)
    else:
        return None
    sigma, plate = (0, *(SMOOTHING_MM / spacing_mm[1:])), inside.astype(np.float32)
    slopes = [
        gaussian_filter(plate, sigma, order, mode="constant") / spacing
        for order, spacing in (((0, 1, 0), spacing_mm[1]), ((0, 0, 1), spacing_mm[2]))
    ]
    return slopes[0] * to_bone[0] + slopes[1] * to_bone[1] < 0
