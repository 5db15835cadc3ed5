"""A scan's T2 map: which model, which voxels, and why any were rejected."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.volumes import Volume
from kneeoa.imaging.t2.epg import dictionary, fit_epg
from kneeoa.imaging.t2.exponential import MIN_SAMPLES, fit_exponential
from kneeoa.imaging.t2.outcomes import OUTCOMES

Model = Literal["auto", "epg", "exponential"]

MAX_MS = 100.0
BACKGROUND_SHARE = 0.02  # of the second echo's 99th percentile
EVEN_WITHIN = 0.02
VOXELS_PER_TASK = 65_536
NOT_MULTI_ECHO = "not a multi-echo series"


@dataclass(frozen=True)
class T2Map:
    t2_ms: np.ndarray  # NaN where rejected or not asked for
    outcomes: np.ndarray  # positions in OUTCOMES
    model: str


def why_not_epg(scan: Volume) -> str | None:
    times, words = np.array(scan.echo_times_ms), scan.sequence.split()
    if {"GR", "GRADIENT"} & set(words):
        return "the echoes are gradient echoes, which give T2* unless the sequence is T2-prepared"
    if "3D" in words:
        return "the acquisition is 3D, so the slice profile does not apply"
    if not np.allclose(np.diff(times, prepend=0), times[-1] / len(times), rtol=EVEN_WITHIN):
        return "the echoes are not at whole multiples of the first echo time"
    return None


def map_t2(
    scan: Volume,
    model: Model = "auto",
    where: np.ndarray | None = None,
    max_ms: float = MAX_MS,
    threads: int = 1,
) -> T2Map:
    times = np.array(scan.echo_times_ms or [])
    if len(times) <= MIN_SAMPLES or (np.diff(times) <= 0).any():
        raise BadImage(
            NOT_MULTI_ECHO,
            f"expected at least {MIN_SAMPLES + 1} different echo times, found {len(set(times))}; "
            "give the raw echoes, not the scanner's map",
        )
    obstacle = why_not_epg(scan)
    if model == "epg" and obstacle:
        raise BadImage("unfit for EPG", f"{obstacle}; use the exponential model")
    samples, ceiling = scan.voxels.reshape(len(times), -1), _ceiling(scan.voxels)
    if model == "exponential" or obstacle:
        # The first echo alone holds no stimulated echo, so it lies off the others' curve.
        name, first = "exponential", 1
        fit = partial(fit_exponential, times_ms=times[1:], ceiling=ceiling, max_ms=max_ms)
    else:
        name, first, spacing = "epg", 0, float(times[-1] / len(times))
        dictionary(len(times), spacing, max_ms)  # once, before the threads each want it
        fit = partial(fit_epg, spacing_ms=spacing, ceiling=ceiling, max_ms=max_ms)
    has_signal = samples[1] > BACKGROUND_SHARE * np.nanpercentile(samples[1, ::7], 99)
    voxels = np.flatnonzero(has_signal if where is None else has_signal & where.ravel())
    parts = np.array_split(voxels, len(voxels) // VOXELS_PER_TASK + 1)
    with ThreadPoolExecutor(threads) as pool:
        fitted = np.concatenate([*pool.map(lambda part: fit(samples[first:].take(part, 1)), parts)])
    t2 = np.full(samples.shape[1], np.nan, np.float32)
    outcomes = np.full(len(t2), OUTCOMES.index("no_signal"), np.uint8)
    is_clipped = samples[first, voxels] >= ceiling
    outcomes[voxels] = np.select(
        [fitted <= max_ms, fitted > max_ms, is_clipped],
        [OUTCOMES.index(outcome) for outcome in ("fitted", "over_limit", "saturated")],
        OUTCOMES.index("no_fit"),
    )
    t2[voxels] = np.where(fitted <= max_ms, fitted, np.nan)
    return T2Map(t2.reshape(scan.voxels.shape[1:]), outcomes.reshape(scan.voxels.shape[1:]), name)


def _ceiling(voxels: np.ndarray) -> float:
    """Clipping piles samples up on the largest value, however the vendor has rescaled it."""
    top = float(np.nanmax(voxels))
    is_full_scale = top >= 255 and np.log2(top + 1).is_integer()
    return top if is_full_scale or np.count_nonzero(voxels == top) >= 3 else np.inf
