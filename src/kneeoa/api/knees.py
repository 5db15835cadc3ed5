"""Finding and measuring the knees on radiographs, outside any pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.api.films import Row, rows_for
from kneeoa.imagefiles.radiographs import Radiograph
from kneeoa.imaging.crops import CropSettings, cut_knee, overview
from kneeoa.imaging.joint import joint_space_widths, plateau
from kneeoa.networks.finder import FinderNetwork, Knee, find_knees, load_finder
from kneeoa.networks.landmarks import (
    VIEW_WIDTHS,
    Contours,
    LandmarkNetwork,
    find_contours,
    load_landmarks,
)
from kneeoa.networks.stored import shipped

WINDOW_SIZE = 288  # the least, for the shipped landmarks
# Landmark confidence: under the first it is no joint, and over the second it is one for sure.
NO_JOINT, SURE_JOINT = 0.4, 0.7
WIDTHS = {"medial_minimum": "jsw_min", "lateral": "jsw_lateral", "medial": "jsw_medial"}
WIDTH_COLUMNS = [f"{name}_{unit}" for unit in ("mm", "percent") for name in WIDTHS.values()]
COLUMNS = [
    "file", "side", "status", "centre_x", "centre_y", "tibial_width_px", "landmark_confidence",
    "spacing_tag", *WIDTH_COLUMNS, "note",
]  # fmt: skip


@dataclass(frozen=True)
class Measured:
    knee: Knee
    # All are None for a replaced knee.
    points: np.ndarray | None  # 17 tibial, then 13 femoral, as x + iy in the film's pixels
    confidence: float | None
    window: Contours | None = None  # right-sided, with the points in its own pixels


@cache
def networks() -> tuple[FinderNetwork, LandmarkNetwork]:
    return load_finder(shipped("finder")), load_landmarks(shipped("landmarks"))


def measure_film(film: Radiograph, window_size: int = WINDOW_SIZE) -> list[Measured]:
    """Each knee of a whole film or a ready crop, with the shipped networks."""
    small = overview(film.pixels)
    measure = partial(_measure, film, size=max(window_size, WINDOW_SIZE))
    # A picture does not say whether it is a negative.
    knees = find_knees(networks()[0], small) or find_knees(networks()[0], 1 - small)
    measured = [Measured(k, None, None) if k.has_implant else measure(k) for k in knees]
    measured = [m for m in measured if m.confidence is None or m.confidence >= NO_JOINT]
    if knees:
        return measured
    # A crop cut too tightly for the finder still has a joint for the landmarks to find.
    middle = Knee(0.5, 0.55, 0.85, score=0, p_left=0, p_implant=0)
    tried = [measure(replace(middle, p_left=p_left)) for p_left in (0, 1)]
    best = max(tried, key=lambda found: found.confidence or 0)
    return [best] if (best.confidence or 0) >= SURE_JOINT else []


def _measure(film: Radiograph, knee: Knee, size: int) -> Measured:
    (rows, columns), spacing = film.pixels.shape, film.spacing_mm or (1, 1)
    width = VIEW_WIDTHS * knee.width * columns * spacing[1]
    settings = CropSettings(width_mm=width, columns=size, rows=size, max_excluded_share=0)
    # The networks learnt with a ready crop's edge repeated, and a grey border would mislead them.
    crop = cut_knee(film.pixels, spacing, knee.centre(rows / columns), settings, repeats_edge=True)
    is_left = knee.side == "left" if knee.side else knee.p_left > 0.5
    found = find_contours(
        networks()[1], np.array([crop.pixels[:, ::-1] if is_left else crop.pixels])
    )
    inside, (left, top, span_x, span_y) = found.points[0] / size, crop.box
    x = left + span_x * (1 - inside.real if is_left else inside.real)
    return Measured(knee, x + 1j * (top + span_y * inside.imag), float(found.confidence[0]), found)


def measure_files(paths: Sequence[Path], pictures: Path | None = None) -> pd.DataFrame:
    """One row per knee of these files and folders, or per file that has none or is unreadable."""

    def describe(film: Radiograph, path: Path, stem: str) -> list[Row]:
        knees = measure_film(film)
        if pictures:
            from kneeoa.api.pictures import save_film  # matplotlib is slow to import

            save_film(pictures / f"{stem}.png", film, knees)
        return [row_of(knee, film) for knee in knees]

    networks()
    return pd.DataFrame(rows_for(paths, describe, "Finding knees"), columns=COLUMNS)


def row_of(measured: Measured, film: Radiograph) -> Row:
    knee, points, (rows, columns) = measured.knee, measured.points, film.pixels.shape
    x, y = knee.centre(rows / columns)
    row: Row = {"side": knee.side or "unknown", "centre_x": x, "centre_y": y}
    if points is None:
        return row | {"status": "implant"}
    row_mm, column_mm = film.spacing_mm or (1, 1)
    scaled = points.real * column_mm + 1j * points.imag * row_mm
    if knee.side:  # without a side, medial and lateral may be swapped
        widths = joint_space_widths(scaled)
        for name, column in WIDTHS.items():
            row[f"{column}_percent"] = 100 * widths[name] / abs(plateau(scaled)[1])
            row[f"{column}_mm"] = widths[name] if film.spacing_mm else None
    return row | {
        "status": "ok",
        "tibial_width_px": abs(plateau(points)[1]),
        "landmark_confidence": measured.confidence,
        "spacing_tag": film.spacing_tag,
    }
