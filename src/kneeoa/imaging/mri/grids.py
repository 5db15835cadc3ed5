"""A box of fixed size in millimetres, and volumes resampled into it and back."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from kneeoa.imagefiles.volumes import Volume
from kneeoa.runtime.params import Settings

SAME_SPACING = 0.02


class Grid(Settings):
    """Its axes run medial to lateral, superior to inferior, and anterior to posterior."""

    size: Annotated[list[PositiveInt], Field(min_length=3, max_length=3)]
    spacing_mm: Annotated[list[PositiveFloat], Field(min_length=3, max_length=3)]

    def view(self, scan: Volume, centre_mm: np.ndarray | None = None) -> np.ndarray:
        """The first echo, z-scored, as a network sees it."""
        return self.sample(z_scored(scan.medial_first()[0]), scan.spacing_mm, centre_mm)

    def sample(
        self, values: np.ndarray, spacing_mm: np.ndarray, centre_mm: np.ndarray | None = None
    ) -> np.ndarray:
        """Intensities, averaged where the grid is coarser, and 0 outside the scan."""
        values = values.astype(np.float32)
        for places, step in self._places(values.shape, spacing_mm, centre_mm):
            gaps = np.abs(places[:, None] - np.arange(values.shape[0]))
            weights = (1 - gaps / max(step, 1)).clip(0)
            weights *= (gaps.min(axis=1) <= 0.5)[:, None] / (weights.sum(1, keepdims=True) + 1e-9)
            # Each pass consumes the first axis and appends it last, so three restore the order.
            values = np.tensordot(values, weights.astype(np.float32), (0, 1))
        return values

    def sample_labels(
        self, labels: np.ndarray, spacing_mm: np.ndarray, centre_mm: np.ndarray | None = None
    ) -> np.ndarray:
        return _nearest(labels, [p for p, _ in self._places(labels.shape, spacing_mm, centre_mm)])

    def restore_labels(
        self, labels: np.ndarray, shape: tuple[int, ...], spacing_mm: np.ndarray
    ) -> np.ndarray:
        """Labels on this grid, centred on a scan, back on the scan's own."""
        axes = zip(shape, self._places(shape, spacing_mm, None), strict=True)
        return _nearest(labels, [(np.arange(n) - places[0]) / step for n, (places, step) in axes])

    def _places(
        self, shape: tuple[int, ...], spacing_mm: np.ndarray, centre_mm: np.ndarray | None
    ) -> list[tuple[np.ndarray, float]]:
        """For each axis, where the grid's voxels lie among the scan's, and how far apart."""
        centres = (np.array(shape) - 1) / 2 if centre_mm is None else centre_mm / spacing_mm
        found = []
        for size, step, centre in zip(
            self.size, self.spacing_mm / spacing_mm, centres, strict=True
        ):
            first = centre - (size - 1) / 2 * step
            if abs(step - 1) < SAME_SPACING:  # only pad or cut, which blurs nothing
                first, step = np.floor(centre - (size - 1) / 2), 1
            found.append((first + step * np.arange(size), float(step)))
        return found


def _nearest(labels: np.ndarray, places: list[np.ndarray]) -> np.ndarray:
    indices = [
        (np.floor(axis + 0.5).astype(int) + 1).clip(0, length + 1)
        for axis, length in zip(places, labels.shape, strict=True)
    ]
    return np.pad(labels, 1)[np.ix_(*indices)]


def z_scored(values: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(values.astype(np.float32))
    return (values - values.mean()) / (values.std() + 1e-6)
