"""Thumbnails for the local quality-control page, worst first. They name people."""

import heapq
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from kneeoa.runtime.files import write_json

SHOWN, HEIGHT, SLICE_PIXELS = 200, 220, 192
LABEL_COLOURS = np.array(
    [(0, 0, 0), (213, 94, 0), (86, 180, 233), (0, 158, 115), (204, 121, 167), (240, 228, 66),
     (0, 114, 178)]
)  # fmt: skip


def grey(pixels: np.ndarray) -> np.ndarray:
    """Rows by columns by red, green and blue, from 0 to 255."""
    low, high = np.percentile(pixels.astype(np.float32), [0.5, 99.5])
    levels = ((pixels.astype(np.float32) - low) / ((high - low) or 1)).clip(0, 1) * 255
    return levels[..., None].repeat(3, axis=-1)


def with_labels(pixels: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.where(
        labels[..., None] > 0, (grey(pixels) + 2 * LABEL_COLOURS[labels]) / 3, grey(pixels)
    )


def with_heat(pixels: np.ndarray, heat: np.ndarray, strength: float = 0.4) -> np.ndarray:
    heat = heat.astype(np.float32)[..., None] / (float(heat.max()) or 1)
    colour = 255 * (3 * heat - np.arange(3)).clip(0, 1)  # black, red, yellow, white
    return (1 - strength) * grey(pixels) + strength * colour


def thumbnail(
    colours: np.ndarray, points: np.ndarray | None = None, height: int = HEIGHT
) -> Image.Image:
    scale = height / len(colours)
    size = round(colours.shape[1] * scale), height
    picture = Image.fromarray(colours.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
    for point in [] if points is None else points * scale:
        ImageDraw.Draw(picture).circle((point.real, point.imag), 1.5, "#FF7A1A")
    return picture


def write_gallery(
    folder: Path,
    title: str,
    measure: str,
    knees: pd.DataFrame,
    scores: np.ndarray | pd.Series,
    draw: Callable[[Any], Image.Image],
) -> None:
    """The knees with the lowest `scores`. `draw` is given a knee's index label."""
    (folder := folder / "gallery").mkdir(parents=True)
    ranked = heapq.nsmallest(SHOWN, zip(np.nan_to_num(scores).tolist(), knees.index, strict=True))
    items = []
    for rank, (score, label) in enumerate(ranked):
        draw(label).save(folder / f"{rank}.jpg", quality=85)
        keys = knees.loc[label].reindex(["source", "person_id", "side", "view", "month"]).dropna()
        items.append({"score": round(score, 3), **keys.astype(str).to_dict()})
    summary = {"title": title, "measure": measure, "total": len(knees), "items": items}
    write_json(folder / "gallery.json", summary)


def fullest_slice(image: np.ndarray, *labels: np.ndarray) -> np.ndarray:
    """Grey levels and each set of labels, as small squares, where the first set has most."""
    index = np.argmax((labels[0] > 0).sum(axis=(1, 2))) if labels[0].any() else len(image) // 2
    planes = [grey(image[index])[..., 0], *(volume[index] for volume in labels)]
    size, nearest = (SLICE_PIXELS, SLICE_PIXELS), Image.Resampling.NEAREST
    return np.array([Image.fromarray(p.astype(np.uint8)).resize(size, nearest) for p in planes])
