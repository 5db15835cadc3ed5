"""A knee cut from a radiograph at a fixed physical size."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from PIL import Image
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from scipy.sparse import csr_array

from kneeoa.imagefiles.faults import NO_SPACING, BadImage
from kneeoa.imagefiles.radiographs import Radiograph
from kneeoa.runtime.params import Settings

CLIP_PERCENTILES = (5, 99)
# Enough to estimate percentiles to a few parts in a thousand, at a fraction of the cost.
SAMPLED_PIXELS = 250_000
OVERVIEW_SIZE = 512
BAND_ROWS = 64  # few enough to stay in the processor's cache
# Without a spacing these put a knee at the same size as others. They never give a length.
USUAL_TIBIA_MM, READY_CROP_MM = 88, 120


class CropSettings(Settings):
    width_mm: PositiveFloat
    columns: PositiveInt
    rows: PositiveInt
    max_excluded_share: float = Field(ge=0, le=1)

    @model_validator(mode="after")
    def _fits_a_square_crop(self) -> Self:
        if self.rows > self.columns:
            raise ValueError(f"rows ({self.rows}) must not exceed columns ({self.columns})")
        return self


@dataclass(frozen=True)
class Crop:
    pixels: np.ndarray
    box: tuple[float, float, float, float]  # left, top, width and height, in the image's pixels


def cut_knee(
    pixels: np.ndarray,
    spacing_mm: tuple[float, float] | None,
    centre: tuple[float, float] | None,
    settings: CropSettings,
    repeats_edge: bool = False,
) -> Crop:
    """`width_mm` of a film about `centre` (x and y, as fractions), or of a ready crop.

    Intensities are clipped and standardised over the whole image; past its edge lie zeros, or
    the edge again.
    """
    height, width = pixels.shape
    row_mm, column_mm = spacing_mm or (1, 1)
    if spacing_mm:
        span_x = settings.width_mm / column_mm
    elif centre is None:
        span_x = settings.width_mm / READY_CROP_MM * width
    else:
        raise BadImage(NO_SPACING, "a whole film needs it; give `spacing_mm` in the sheet")
    centre = centre or (0.5, 0.5)
    span_y = span_x * column_mm / row_mm * settings.rows / settings.columns
    left, top = centre[0] * width - span_x / 2, centre[1] * height - span_y / 2
    low, high, mean, spread = _intensity_scale(pixels)
    resampling = partial(_resampling, repeats_edge=repeats_edge)
    columns, across = resampling(left, span_x, settings.columns, width)
    crop = np.empty((settings.rows, settings.columns), np.float32)
    for first in range(0, settings.rows, BAND_ROWS):
        band = slice(first, first + BAND_ROWS)
        rows, down = resampling(top, span_y, settings.rows, height, band)
        window = np.clip(pixels[rows, columns], np.float32(low), np.float32(high), dtype=np.float32)
        window -= mean
        np.divide((across @ (down @ window).T).T, spread, out=crop[band])
    return Crop(crop, (left, top, span_x, span_y))


def _resampling(
    start: float,
    span: float,
    count: int,
    length: int,
    band: slice = slice(None),
    *,
    repeats_edge: bool,
) -> tuple[slice, csr_array]:
    """Along one axis: the pixels to read, and their weights in a `band` of `count` new ones.

    This is Pillow's antialiased bilinear resizing, without its copies.
    """
    centres = start + (np.arange(count)[band, None] + 0.5) * span / count - 0.5
    reach = max(span / count, 1)
    taps = np.ceil(centres - reach).astype(int) + np.arange(math.ceil(2 * reach) + 1)
    weights = np.maximum(0, 1 - np.abs(taps - centres) / reach).astype(np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    if repeats_edge:
        taps = taps.clip(0, length - 1)
    first, last = np.clip([taps[0, 0], taps[-1, -1] + 1], 0, length)
    new, tap = np.nonzero((taps >= first) & (taps < last) & (weights > 0))
    entries = weights[new, tap], (new, taps[new, tap] - first)
    return slice(first, last), csr_array(entries, shape=(len(centres), last - first))


def overview(pixels: np.ndarray, size: int = OVERVIEW_SIZE) -> np.ndarray:
    """A whole film for the finder: small, and with grey levels from about 0 to 1."""
    stride = max(1, max(pixels.shape) // (3 * size))
    picture = Image.fromarray(pixels[::stride, ::stride].astype(np.float32))
    picture.thumbnail((size, size), Image.Resampling.BILINEAR)
    small = np.asarray(picture)
    low, high = np.percentile(small, [0.5, 99.8]).tolist()
    return (small.clip(low, high + (high - low) / 2) - low) / ((high - low) or 1)


def overview_of(image: Radiograph, knees: object) -> np.ndarray:
    """As work for `read_knees`. It is here so that workers need not import torch."""
    return overview(image.pixels)


def _intensity_scale(pixels: np.ndarray) -> tuple[float, float, float, float]:
    stride = max(1, int(math.sqrt(pixels.size / SAMPLED_PIXELS)))
    sample = pixels[::stride, ::stride].astype(np.float32)
    low, high = np.percentile(sample, CLIP_PERCENTILES).tolist()
    sample = sample.clip(low, high)
    # The paper adds 10 to the variance, which is nothing on integer grey levels but would flatten
    # a picture stored as fractions of 1.
    floor = 10 if high - low > 1 else 1e-6
    return low, high, float(sample.mean()), math.sqrt(floor + float(sample.var()))
