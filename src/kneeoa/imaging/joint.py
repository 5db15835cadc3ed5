"""The geometry of a knee's joint contours.

Points are complex numbers, x + iy with y down, in arrays whose last axis holds 17 tibial and then
13 femoral points, each running lateral to medial.
"""

import numpy as np
from scipy.interpolate import PchipInterpolator

from kneeoa.tables.schema import POINTS, TIBIAL_POINTS

TIBIA, FEMUR = slice(0, TIBIAL_POINTS), slice(TIBIAL_POINTS, POINTS)
LATERAL_CORNER, MEDIAL_CORNER = 0, TIBIAL_POINTS - 1
FEMORAL_LEVEL_POINTS = (2, 10)  # BoneFinder's 14 and 22
FIXED_POSITIONS = {"lateral": 0.2, "medial": 0.775}
SAMPLES_ALONG_JOINT = 80
SPINES_END = 0.4  # of the way from the middle of the plateau to its corner


def plateau(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The midpoint of the tibial corners, and the vector from the lateral to the medial one."""
    lateral, medial = points[..., LATERAL_CORNER], points[..., MEDIAL_CORNER]
    return (lateral + medial) / 2, medial - lateral


def level(points: np.ndarray) -> np.ndarray:
    """Centred, with the plateau level, medial on the right and the femur above. Size is kept."""
    centre, axis = plateau(points)
    turned = (points - centre[..., None]) * (np.abs(axis) / axis)[..., None]
    # A left knee is now upside down, and turning it over is the mirroring.
    is_upright = turned[..., FEMUR].imag.mean(-1) < turned[..., TIBIA].imag.mean(-1)
    return np.where(is_upright[..., None], turned, turned.conj())


def complete(points: np.ndarray) -> np.ndarray:
    """One knee's missing points, interpolated along each bone without overshooting."""
    filled = points.copy()
    for bone in (filled[TIBIA], filled[FEMUR]):
        known = np.flatnonzero(~np.isnan(bone))
        curve = PchipInterpolator(known, np.column_stack([bone[known].real, bone[known].imag]))
        bone[:] = curve(np.arange(len(bone))) @ [1, 1j]
    return filled


def js2(points: np.ndarray) -> np.ndarray:
    """The 221 distances; tibial point t and femoral point f are at position 13t + f."""
    distances = np.abs(points[..., TIBIA, None] - points[..., None, FEMUR])
    return distances.reshape(*points.shape[:-1], -1)


def joint_space_widths(points: np.ndarray) -> dict[str, float]:
    """One knee's `minimum`, `medial_minimum`, and fixed `lateral` and `medial` widths.

    The first is the paper's, over the whole joint, and is often reached at a tibial spine.
    """
    points = level(points)
    tibia, femur = points[TIBIA], points[FEMUR]
    # Ends that overhang the other bone are pulled in.
    x = np.linspace(
        max(tibia[0].real, femur[0].real), min(tibia[-1].real, femur[-1].real), SAMPLES_ALONG_JOINT
    )
    below, above = x + 1j * _height(tibia, x), x + 1j * _height(femur, x)
    is_medial = x > SPINES_END * tibia[-1].real
    widths = {
        "minimum": _least_gap(below, above),
        "medial_minimum": _least_gap(below[is_medial], above[is_medial]),
    }
    first, second = femur[list(FEMORAL_LEVEL_POINTS)]
    tibia, femur = (bone * np.exp(-1j * np.angle(second - first)) for bone in (tibia, femur))
    for name, share in FIXED_POSITIONS.items():
        position = femur.real.min() + share * np.ptp(femur.real)
        widths[name] = max(0, float(_height(tibia, position) - _height(femur, position)))
    return widths


def _height(contour: np.ndarray, x: np.ndarray | float) -> np.ndarray:
    return np.interp(x, np.maximum.accumulate(contour.real), contour.imag)


def _least_gap(below: np.ndarray, above: np.ndarray) -> float:
    if len(below) < 2:  # the bones do not face each other here
        return float("nan")
    is_touching = (below.imag <= above.imag).any()
    return 0 if is_touching else min(_gap(below, above), _gap(above, below))


def _gap(points: np.ndarray, line: np.ndarray) -> float:
    """The least distance from any point to the polyline."""
    start, step = line[:-1], np.diff(line)
    along = ((points[:, None] - start) / step).real.clip(0, 1)
    return float(np.abs(points[:, None] - start - along * step).min())
