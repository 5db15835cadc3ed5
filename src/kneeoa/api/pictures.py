"""Pictures for checking `find` and `grade` by eye."""

import threading
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from kneeoa.api.knees import Measured
from kneeoa.imagefiles.radiographs import Radiograph
from kneeoa.imaging.crops import overview
from kneeoa.plots.contours import FOUND, draw_contours, show_image

_DRAWING = threading.Lock()  # matplotlib's fonts are shared between threads


def save_film(path: Path, film: Radiograph, knees: list[Measured]) -> None:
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
    _save(figure, path)


def save_knee(
    path: Path, strip: np.ndarray, points: np.ndarray, heat: np.ndarray, title: str
) -> None:
    figure = Figure(figsize=(6.4, 0.9 + 12.8 * len(strip) / strip.shape[1]), layout="constrained")
    above, below = figure.subplots(2)
    for axes in (above, below):
        show_image(axes, strip)
    draw_contours(above, points, FOUND)
    extent = (0, strip.shape[1], len(strip), 0)
    below.imshow(heat, cmap="inferno", vmin=0, vmax=heat.max() or 1, alpha=0.4, extent=extent)
    above.set_title(title, size=10)
    below.set_title("What raises the grade. For research, not diagnosis", size=9)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with _DRAWING:
        figure.savefig(path, dpi=130)
