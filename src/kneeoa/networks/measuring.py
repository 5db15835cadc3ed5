"""The step that the grader and the joint-shape study share: a window and contours for each knee."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.imaging.windows import Windows
from kneeoa.networks.landmarks import find_contours, load_landmarks
from kneeoa.plots.gallery import grey, thumbnail, write_gallery
from kneeoa.tables.schema import POINTS


@dataclass(frozen=True)
class Found:
    """By row of the windows, and NaN for a knee that has none."""

    points: np.ndarray
    confidence: np.ndarray


def find_all_contours(windows: Windows, weights: Path) -> Found:
    """Any negative among the windows is rewritten with its bone bright."""
    network, count = load_landmarks(weights), len(windows.listed)
    found = Found(np.full((count, POINTS), np.nan, complex), np.full(count, np.nan))
    for rows, pixels in windows.chunks(windows.knees.index, "Finding landmarks"):
        contours = find_contours(network, pixels)
        found.points[rows], found.confidence[rows] = contours.points, contours.confidence
        is_negative = (contours.windows != pixels).any(axis=(1, 2))
        windows.pixels[rows[is_negative]] = contours.windows[is_negative]
    return found


def show_contours(folder: Path, title: str, windows: Windows, found: Found) -> None:
    knees: pd.DataFrame = windows.knees
    write_gallery(
        folder,
        title,
        "Landmark confidence",
        knees,
        found.confidence[knees.index],
        lambda row: thumbnail(grey(windows.pixels[row]), found.points[row]),
    )
