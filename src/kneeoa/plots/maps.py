"""A T2 map over its scan."""

import numpy as np
from matplotlib.figure import Figure

from kneeoa.imagefiles.volumes import Volume

PANELS = 3


def t2_picture(scan: Volume, t2_ms: np.ndarray, labels: np.ndarray | None, model: str) -> Figure:
    """Three slices as they were acquired, spread over the labels if there are any."""
    across = int(np.argmax(scan.spacing_mm))
    image, t2 = (np.moveaxis(values, across, 0) for values in (scan.voxels[0], t2_ms))
    height, width = np.delete(scan.spacing_mm, across)
    filled = np.flatnonzero(np.isfinite(t2).any(axis=(1, 2)))
    filled = filled if len(filled) else np.arange(len(t2))
    chosen = np.unique(
        filled[np.linspace(0, len(filled) - 1, PANELS + 2)[1:-1].round().astype(int)]
    )
    figure = Figure(figsize=(3.8 * len(chosen) + 1, 4.2))
    figure.set_layout_engine("none")  # laying it out would take longer than the fit
    edges = {"left": 0.01, "right": 1 - 0.95 / figure.get_figwidth(), "bottom": 0.02}
    panels = figure.subplots(1, len(chosen), squeeze=False, gridspec_kw=edges | {"wspace": 0.02})[0]
    top = float(np.nanpercentile(t2[chosen], 98)) if np.isfinite(t2[chosen]).any() else 100
    for axes, index in zip(panels, chosen, strict=True):
        axes.imshow(image[index], cmap="gray", aspect=height / width)
        drawn = axes.imshow(
            t2[index],
            cmap="viridis",
            vmin=0,
            vmax=top,
            aspect=height / width,
            interpolation="nearest",
        )
        axes.axis("off")
    bar = figure.add_axes(
        (1 - 0.85 / figure.get_figwidth(), 0.1, 0.15 / figure.get_figwidth(), 0.7)
    )
    figure.colorbar(drawn, bar, label="T2, ms")
    figure.suptitle(f"T2, {model} fit, {'whole volume' if labels is None else 'within the mask'}")
    return figure
