"""Placing an annotated contour on a crop when only its shape is known."""

import numpy as np
from scipy import ndimage

from kneeoa.imaging.joint import FEMUR, TIBIA, plateau

# Of a ready crop's width.
TIBIAL_WIDTHS = np.arange(0.56, 0.96, 0.01)
SHIFT_ACROSS, SHIFT_DOWN, EDGE_BLUR = 0.1, 0.16, 0.004
SAMPLES_PER_SEGMENT = 3
# The bones' sides, just past each contour's ends, fix the scale far better than the joint does.
SIDE_OFFSETS = np.linspace(0.01, 0.06, 6)


def align(points: np.ndarray, crop: np.ndarray) -> tuple[np.ndarray, float]:
    """Scale and shift one right-sided knee's 30 points onto the edges of a square crop.

    Returns them in the crop's pixels, with the mean edge strength along them.
    """
    size = len(crop)
    smooth = ndimage.gaussian_filter(crop.astype(np.float32), EDGE_BLUR * size)
    down, across = np.gradient(smooth)
    # Limited, so that one strong edge cannot stand in for a whole contour.
    gradient = (across + 1j * down) / (
        np.hypot(across, down) + 2 * np.median(np.hypot(across, down)) + 1e-6
    )
    centre, axis = plateau(points)
    shape = (points - centre) / abs(axis)
    samples, inward = _edge_samples(shape)

    def search(widths: np.ndarray, around: complex, reach: complex, step: int) -> tuple:
        x, y = (np.arange(-int(r), int(r) + 1, step) for r in (reach.real, reach.imag))
        origins = (around + x + 1j * y[:, None]).ravel()
        best = []
        for width in widths:
            at = origins[:, None] + width * size * samples
            found = gradient[
                at.imag.astype(int).clip(0, size - 1), at.real.astype(int).clip(0, size - 1)
            ]
            scores = (found * inward.conj()).real.mean(axis=1)
            best.append((scores.max(), width, origins[scores.argmax()]))
        return max(best, key=lambda candidate: candidate[0])

    reach = complex(SHIFT_ACROSS, SHIFT_DOWN) * size
    _, width, origin = search(TIBIAL_WIDTHS[::2], complex(0.5, 0.57) * size, reach, 2)
    score, width, origin = search(width + np.arange(-0.03, 0.031, 0.005), origin, 4 + 3j, 1)
    return origin + width * size * shape, float(score)


def _edge_samples(shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Places on the bones' outlines, and the unit vector into the bone at each."""
    samples, inward = [], []
    fractions = (np.arange(SAMPLES_PER_SEGMENT) + 0.5) / SAMPLES_PER_SEGMENT
    for contour, into_bone in ((shape[TIBIA], 1j), (shape[FEMUR], -1j)):
        step = np.diff(contour)
        samples.append((contour[:-1, None] + step[:, None] * fractions).ravel())
        inward.append(np.repeat(into_bone * np.exp(1j * np.angle(step)), SAMPLES_PER_SEGMENT))
    for corner, into_bone in ((shape[TIBIA][0], 1), (shape[TIBIA][-1], -1)):
        samples.append(corner + 1j * SIDE_OFFSETS)
        inward.append(np.full(len(SIDE_OFFSETS), into_bone))
    return np.concatenate(samples), np.concatenate(inward)
