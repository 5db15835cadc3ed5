"""Joint contours drawn over radiographs. Points are complex, as in `imaging.joint`."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kneeoa.imaging.joint import FEMUR, TIBIA

FOUND, ANNOTATED = "#FF7A1A", "#35C4F0"
PANELS_ACROSS = 5


def show_image(axes: Axes, pixels: np.ndarray) -> None:
    """With pixel edges, not centres, at whole coordinates, as every position here has them."""
    axes.imshow(
        pixels.astype(np.float32), cmap="gray", extent=(0, pixels.shape[1], pixels.shape[0], 0)
    )
    axes.axis("off")


def draw_contours(axes: Axes, points: np.ndarray, colour: str, label: str | None = None) -> None:
    for bone, name in ((points[TIBIA], label), (points[FEMUR], None)):
        axes.plot(bone.real, bone.imag, ".-", color=colour, lw=0.6, ms=2.5, label=name)


def contour_sheet(
    windows: np.ndarray, found: np.ndarray, annotated: np.ndarray, titles: Sequence[str]
) -> Figure:
    rows = ceil(len(windows) / PANELS_ACROSS)
    figure = Figure(figsize=(2.7 * PANELS_ACROSS, 1.8 * rows + 0.6))
    for position, (window, title) in enumerate(zip(windows, titles, strict=True)):
        axes = figure.add_subplot(rows, PANELS_ACROSS, position + 1)
        show_image(axes, window)
        draw_contours(axes, annotated[position], ANNOTATED, None if position else "Annotation")
        draw_contours(axes, found[position], FOUND, None if position else "Network")
        middle = annotated[position].imag.mean()
        axes.set_ylim(middle + 0.27 * len(window), middle - 0.27 * len(window))
        axes.set_title(title, size=8)
    figure.legend(loc="outside upper center", ncols=2)
    return figure
