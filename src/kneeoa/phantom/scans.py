"""Simulated DESS, IW-TSE and multi-echo scans of one knee, and its DESS mask."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from kneeoa.phantom.anatomy import Tissue, draw_knee
from kneeoa.phantom.bloch import echo_trains
from kneeoa.phantom.lesions import T2_MS

CENTRE_MM = np.array([0, -15, -8])  # of the field of view: medial, down and back from the joint
ECHOES, ECHO_SPACING_MS = 7, 10
T2_ACROSS_DEPTH_MS = 8  # from the bone to the surface
T2_GRID_MS = np.geomspace(8, 300, 48)
# By tissue: air, muscle, fat, marrow, BML, fluid, tear, five cartilages, two menisci.
DENSITY = [0, 0.55, 1.15, 1.05, 0.9, 1.0, 0.5, *[0.8] * 5, 0.35, 0.35]
TISSUE_T2_MS = [10, 36, 135, 125, 140, 250, 25, *[0] * 5, 12, 12]
# DESS suppresses fat and shows cartilage bright. This TSE suppresses fat poorly, shows cartilage
# grey and oedema bright, and has thick slices, blur and a coil that favours the front.
DESS = [0, 0.35, 0.12, 0.1, 0.45, 1.0, 0.55, *[0.75] * 5, 0.22, 0.22]
TSE = [0, 0.28, 0.5, 0.42, 0.8, 1.0, 0.45, *[0.42] * 5, 0.07, 0.07]
SIX_LABELS = [0] * 7 + [1, 1, 2, 3, 4, 5, 6]
GRIDS = {
    "dess": ((24, 88, 88), (3.5, 1.1, 1.1)),
    "iw_tse": ((14, 56, 56), (6.0, 1.75, 1.75)),
    "t2_map": ((12, 64, 64), (7.0, 1.45, 1.45)),
}


@dataclass(frozen=True)
class Scan:
    voxels: np.ndarray  # echo, then the patient's right to left, down, and back
    affine: np.ndarray  # to DICOM's patient millimetres
    labels: np.ndarray  # in the `six` scheme
    true_t2_ms: dict[str, float]


def scan_knee(
    knee: dict[str, Any], view: str, offset_mm: np.ndarray, rng: np.random.Generator
) -> Scan:
    """`offset_mm` is where the knee lay at this visit. It moves a little more between series."""
    shape, spacing = GRIDS[view]
    axes = [(np.arange(n) - (n - 1) / 2) * step for n, step in zip(shape, spacing, strict=True)]
    points = np.array(np.meshgrid(*axes, indexing="ij"), np.float32)
    turn = Rotation.from_rotvec(rng.normal(0, 0.012, 3)).as_matrix()
    turn = turn * [1 if knee["side"] == "right" else -1, 1, 1]
    shift = (CENTRE_MM + offset_mm + rng.normal(0, 0.8, 3)).reshape(3, 1, 1, 1)
    tissue, depth = draw_knee((np.tensordot(turn, points, 1) + shift).astype(np.float32), knee)
    truth: dict[str, float] = {}
    if view == "t2_map":
        signal, truth = _echoes(tissue, depth, knee, float(rng.choice([0.8, 0.9, 1.0])))
        noise = 0.008
    else:
        levels = np.array(DESS if view == "dess" else TSE) * rng.normal(1, 0.04, len(Tissue))
        signal, noise = levels.astype(np.float32)[tissue][None], 0.03
        if view == "iw_tse":
            signal = gaussian_filter(signal, (0, 0, 0.6, 0.6)) * (1 - 0.006 * points[2])
    real, imaginary = noise * rng.standard_normal((2, *signal.shape), np.float32)
    voxels = (np.hypot(signal + real, imaginary) * rng.uniform(600, 900)).astype(np.uint16)
    affine = np.eye(4)
    affine[:3, :3] = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) * spacing
    affine[:3, 3] = [-70 if knee["side"] == "right" else 70, 10, 0]
    affine[:3, 3] -= affine[:3, :3] @ (np.array(shape) - 1) / 2
    return Scan(voxels, affine, np.array(SIX_LABELS, np.uint8)[tissue], truth)


def _echoes(
    tissue: np.ndarray, depth: np.ndarray, knee: dict[str, Any], b1: float
) -> tuple[np.ndarray, dict[str, float]]:
    t2, truth = np.array(TISSUE_T2_MS, np.float32)[tissue], {}
    for name in T2_MS:
        inside = tissue == Tissue[name.upper()]
        t2[inside] = knee[f"t2_{name}"] + T2_ACROSS_DEPTH_MS * (depth[inside] - 0.5)
        truth[name] = float(t2[inside].mean())
    levels, members = np.unique(t2, return_inverse=True)
    trains = np.array([np.interp(levels, T2_GRID_MS, echo) for echo in _trains(b1).T], np.float32)
    return trains[:, members] * np.array(DENSITY, np.float32)[tissue], truth


@cache
def _trains(b1: float) -> np.ndarray:
    return echo_trains(T2_GRID_MS, b1, ECHOES, ECHO_SPACING_MS, is_small_tip=True)
