"""Square windows on knees, mirrored so that medial is on the right, with any annotated contours."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from kneeoa.imaging.alignment import align
from kneeoa.imaging.crops import CropSettings
from kneeoa.imaging.joint import complete
from kneeoa.imaging.prepare import prepare_knees
from kneeoa.runtime.parallel import parallel_map
from kneeoa.runtime.params import Settings
from kneeoa.runtime.progress import progress
from kneeoa.runtime.shards import Shard
from kneeoa.sources.snapshot import Snapshot
from kneeoa.tables.schema import KNEE_VISIT, POINTS

CHUNK = 64


class WindowSettings(Settings):
    width_mm: PositiveFloat
    size: int = Field(ge=48)
    max_excluded_share: float = Field(ge=0, le=1)

    def as_crop(self) -> CropSettings:
        share = self.max_excluded_share
        return CropSettings(
            width_mm=self.width_mm, columns=self.size, rows=self.size, max_excluded_share=share
        )


@dataclass(frozen=True)
class Windows:
    listed: pd.DataFrame  # every knee asked for, indexed by its row of `pixels`
    pixels: Shard

    @property
    def knees(self) -> pd.DataFrame:
        return self.listed[self.listed["exclusion"].isna()]

    def chunks(self, rows: pd.Index, label: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows and their windows, a few at a time, so that memory stays flat."""
        with progress(label, len(rows)) as advance:
            for start in range(0, len(rows), CHUNK):
                chosen = rows[start : start + CHUNK].to_numpy()
                yield chosen, self.pixels[chosen].astype(np.float32)
                advance(len(chosen))


def prepare_windows(
    knees: pd.DataFrame, snapshot: Snapshot, settings: WindowSettings, folder: Path, purpose: str
) -> Windows:
    path = folder / f"windows-{snapshot.name}.npy"
    listed = prepare_knees(knees, snapshot, settings.as_crop(), path, purpose)
    pixels = Shard(path)
    for row in listed.index[listed["side"].isin(["left"])]:
        pixels[row] = pixels[row][:, ::-1]
    return Windows(listed, pixels)


@dataclass(frozen=True)
class Annotations:
    """By row of the windows. A knee that was not annotated is all NaN."""

    points: np.ndarray  # all 30, complex, in the window's pixels
    is_annotated: np.ndarray  # false where a point was interpolated
    fit: np.ndarray  # the edge strength of a contour that had to be aligned; else NaN


def annotations_in(windows: Windows, landmarks: pd.DataFrame) -> Annotations:
    size = windows.pixels.shape[1]
    given = windows.knees.merge(landmarks, on=KNEE_VISIT)
    x, y = (given[name].to_numpy(float) for name in ("x", "y"))
    is_placed = given["is_placed"].to_numpy(bool)
    x = np.where(is_placed, (x - given["left"]) / given["span_x"] * size, x)
    y = np.where(is_placed, (y - given["top"]) / given["span_y"] * size, y)
    points = np.full((len(windows.listed), POINTS), np.nan, complex)
    rows = given["row"].to_numpy()
    points[rows, given["point"].to_numpy(int)] = (
        np.where(given["side"].isin(["left"]), size - x, x) + 1j * y
    )
    is_annotated, fit = ~np.isnan(points), np.full(len(points), np.nan)
    for row in np.unique(rows):
        points[row] = complete(points[row])
    loose = np.unique(rows[~is_placed])
    jobs = [(points[row], windows.pixels[row]) for row in loose]
    for row, aligned in zip(loose, parallel_map(_align, jobs, "Aligning landmarks"), strict=True):
        points[row], fit[row] = aligned
    return Annotations(points, is_annotated, fit)


def _align(job: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, float]:
    return align(*job)
