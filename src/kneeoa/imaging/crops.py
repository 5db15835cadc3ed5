"""A knee cut from a radiograph at a fixed physical size."""

import math
from typing import Self

import numpy as np
from PIL import Image
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from kneeoa.imagefiles.faults import NO_SPACING, BadImage
from kneeoa.runtime.params import Settings

CLIP_PERCENTILES = (5, 99)
# Enough to estimate percentiles to a few parts in a thousand, at a fraction of the cost.
SAMPLED_PIXELS = 250_000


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


def cut_knee(
    pixels: np.ndarray,
    spacing_mm: tuple[float, float] | None,
    centre: tuple[float, float] | None,
    settings: CropSettings,
) -> np.ndarray:
    """`width_mm` of a film about `centre` (x and y, as fractions), or a ready crop's full width.

    Intensities are clipped and standardised over the whole image; zeros pad past its edge.
    """
    height, width = pixels.shape
    row_mm, column_mm = spacing_mm or (1, 1)
    if centre is None:
        centre, span_x = (0.5, 0.5), float(width)
    elif spacing_mm is None:
        raise BadImage(NO_SPACING, "a whole film needs it; give `spacing_mm` in the sheet")
    else:
        span_x = settings.width_mm / column_mm
    span_y = span_x * column_mm / row_mm * settings.rows / settings.columns
    left, top = centre[0] * width - span_x / 2, centre[1] * height - span_y / 2
    x, y = math.floor(left), math.floor(top)
    window = np.zeros((math.ceil(span_y) + 1, math.ceil(span_x) + 1), np.float32)
    inside = pixels[max(y, 0) : y + window.shape[0], max(x, 0) : x + window.shape[1]]
    low, high, mean, spread = _intensity_scale(pixels)
    pad_y, pad_x = max(-y, 0), max(-x, 0)
    window[pad_y : pad_y + inside.shape[0], pad_x : pad_x + inside.shape[1]] = (
        inside.astype(np.float32).clip(low, high) - mean
    ) / spread
    box = (left - x, top - y, left - x + span_x, top - y + span_y)
    size = (settings.columns, settings.rows)
    return np.asarray(Image.fromarray(window).resize(size, Image.Resampling.BILINEAR, box))


def _intensity_scale(pixels: np.ndarray) -> tuple[float, float, float, float]:
    stride = max(1, int(math.sqrt(pixels.size / SAMPLED_PIXELS)))
    sample = pixels[::stride, ::stride].astype(np.float32)
    low, high = np.percentile(sample, CLIP_PERCENTILES).tolist()
    sample = sample.clip(low, high)
    # The paper adds 10 to the variance, which is nothing on integer grey levels but would flatten
    # a picture stored as fractions of 1.
    floor = 10 if high - low > 1 else 1e-6
    return low, high, float(sample.mean()), math.sqrt(floor + float(sample.var()))
