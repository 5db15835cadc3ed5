"""Finding and measuring the knees on radiographs, outside any pipeline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.headers import read_header
from kneeoa.imagefiles.radiographs import Radiograph, read_radiograph
from kneeoa.imaging.crops import CropSettings, cut_knee, overview
from kneeoa.imaging.joint import joint_space_widths, plateau
from kneeoa.networks.finder import FinderNetwork, Knee, find_knees, load_finder
from kneeoa.networks.landmarks import VIEW_WIDTHS, LandmarkNetwork, find_contours, load_landmarks
from kneeoa.networks.stored import shipped
from kneeoa.plots.contours import FOUND, draw_contours, show_image
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.progress import progress
from kneeoa.sources.walk import list_download

WINDOW_SIZE = 288
WIDTHS = {"medial_minimum": "jsw_min", "lateral": "jsw_lateral", "medial": "jsw_medial"}
COLUMNS = [
    "file", "side", "status", "centre_x", "centre_y", "tibial_width_px", "landmark_confidence",
    "spacing_tag", *(f"{name}_{unit}" for unit in ("mm", "percent") for name in WIDTHS.values()),
    "note",
]  # fmt: skip


@dataclass(frozen=True)
class Measured:
    knee: Knee
    # Both are None for a replaced knee.
    points: np.ndarray | None  # 17 tibial, then 13 femoral, as x + iy in the film's pixels
    confidence: float | None


@cache
def _networks() -> tuple[FinderNetwork, LandmarkNetwork]:
    return load_finder(shipped("finder")), load_landmarks(shipped("landmarks"))


def measure_film(film: Radiograph) -> list[Measured]:
    """Each knee of a whole film or a ready crop, with the shipped networks."""
    finder, landmarks = _networks()
    rows, columns = film.pixels.shape
    measured = []
    for knee in find_knees(finder, overview(film.pixels)):
        if knee.has_implant:
            measured.append(Measured(knee, None, None))
            continue
        spacing = film.spacing_mm or (1, 1)
        width = VIEW_WIDTHS * knee.width * columns * spacing[1]
        settings = CropSettings(
            width_mm=width, columns=WINDOW_SIZE, rows=WINDOW_SIZE, max_excluded_share=0
        )
        crop = cut_knee(film.pixels, spacing, knee.centre(rows / columns), settings)
        is_left = knee.side == "left" if knee.side else knee.p_left > 0.5
        found = find_contours(
            landmarks, np.array([crop.pixels[:, ::-1] if is_left else crop.pixels])
        )
        inside, (left, top, span_x, span_y) = found.points[0] / WINDOW_SIZE, crop.box
        x = left + span_x * (1 - inside.real if is_left else inside.real)
        measured.append(
            Measured(knee, x + 1j * (top + span_y * inside.imag), float(found.confidence[0]))
        )
    return measured


def measure_files(paths: Sequence[Path], pictures: Path | None = None) -> pd.DataFrame:
    """One row per knee of these files and folders, or per file that has none or is unreadable."""
    files = [file for path in paths for file in _images_in(Path(path))]
    if not files:
        raise InputError(
            "Expected DICOM, PNG, JPEG or TIFF radiographs in those paths, and found none."
        )
    rows: list[dict[str, object]] = []
    with progress("Finding knees", len(files)) as advance:
        for number, path in enumerate(files, 1):
            try:
                film = read_radiograph(path)
            except BadImage as fault:
                rows.append({"file": str(path), "status": "unreadable", "note": str(fault)})
            else:
                knees = measure_film(film)
                found = [_row(knee, film) for knee in knees] or [{"status": "no_knee"}]
                rows += [{"file": str(path), **row} for row in found]
                if pictures:
                    pictures.mkdir(parents=True, exist_ok=True)
                    _picture(film, knees).savefig(
                        pictures / f"{number:05}-{path.stem}.png", dpi=130
                    )
            advance()
    return pd.DataFrame(rows, columns=COLUMNS)


def _images_in(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    listing = list_download(path)
    files = (path / entry.path for entry in listing.images)
    yield from (file for file in files if read_header(file).format)


def _row(measured: Measured, film: Radiograph) -> dict[str, object]:
    knee, points, (rows, columns) = measured.knee, measured.points, film.pixels.shape
    x, y = knee.centre(rows / columns)
    row: dict[str, object] = {"side": knee.side or "unknown", "centre_x": x, "centre_y": y}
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


def _picture(film: Radiograph, knees: list[Measured]) -> Figure:
    small = overview(film.pixels, size=1200)
    rows, columns = small.shape
    figure = Figure(figsize=(9 * columns / max(small.shape), 9 * rows / max(small.shape)))
    axes = figure.add_axes((0, 0, 1, 1))
    show_image(axes, small)
    for measured in knees:
        knee = measured.knee
        if measured.points is not None:
            draw_contours(axes, measured.points * columns / film.pixels.shape[1], FOUND)
        label = (knee.side or "side unknown") + (", implant" if knee.has_implant else "")
        y = min(knee.y * rows + 0.35 * knee.width * columns, rows - 5)
        axes.text(knee.x * columns, y, label, color="white", ha="center", backgroundcolor="black")
    return figure
