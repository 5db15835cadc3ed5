"""Spin-echo trains from rotating spins. It shares no code with the fits that it tests."""

import numpy as np
from scipy.spatial.transform import Rotation

TIME_BANDWIDTH, REFOCUSING_WIDTH, T1_MS = 2, 1.2, 1000
STEPS = 48


def echo_trains(
    t2_ms: np.ndarray, b1: float, echoes: int, spacing_ms: float, is_small_tip: bool = False
) -> np.ndarray:
    """Magnitudes by T2 and echo, from shaped pulses under a slice gradient, with crushers."""
    depth = np.linspace(-2, 2, 61)  # in slice thicknesses
    excite = _pulse(b1 * np.pi / 2, depth, [0, 1, 0], is_small_tip)
    refocus = _pulse(b1 * np.pi, depth / REFOCUSING_WIDTH, [1, 0, 0], is_small_tip)
    phases = 2 * np.pi * np.arange(2 * echoes + 2) / (2 * echoes + 2)
    crush = Rotation.from_rotvec(np.outer(phases, [0, 0, 1])).as_matrix()
    decay = np.exp(-spacing_ms / 2 / np.stack([t2_ms, t2_ms, np.full(len(t2_ms), T1_MS)], 1))
    decay = decay[:, None, None, :, None]
    regrowth = (1 - decay) * [[0], [0], [1]]
    spins, signal = excite[:, None, :, 2:], []  # by T2, depth, phase and axis
    for _ in range(echoes):
        spins = refocus[:, None] @ (crush @ spins * decay + regrowth)
        spins = crush @ spins * decay + regrowth
        signal.append(np.hypot(*spins[..., :2, 0].mean(axis=2).sum(axis=1).T))
    return np.array(signal).T * (depth[1] - depth[0])


def _pulse(angle: float, depth: np.ndarray, axis: list[int], is_small_tip: bool) -> np.ndarray:
    """The rotation at each depth, with the gradient's own phase unwound on both sides."""
    time = (np.arange(STEPS) + 0.5) / STEPS - 0.5
    shape = np.sinc(TIME_BANDWIDTH * time) * (1 + np.cos(2 * np.pi * time))
    tips, phase = angle * shape / shape.sum(), 2 * np.pi * TIME_BANDWIDTH * depth
    if is_small_tip:
        return Rotation.from_rotvec(
            np.outer(np.cos(np.outer(phase, time)) @ tips, axis)
        ).as_matrix()
    precession = np.outer(phase, [0, 0, 1])
    total = unwind = Rotation.from_rotvec(-precession / 2)
    for tip in tips:
        total = Rotation.from_rotvec(precession / STEPS + np.multiply(tip, axis)) * total
    return (unwind * total).as_matrix()
