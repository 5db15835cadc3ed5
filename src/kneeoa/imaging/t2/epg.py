"""The extended-phase-graph fit, which models stimulated echoes, the slice profile and B1.

A scanner does not record its pulses. These are the ones that Barbieri et al. (2024,
doi:10.1002/jmri.29646) assume for OAI.
"""

from functools import cache

import numpy as np
from numba import njit

TIME_BANDWIDTH, REFOCUSING_WIDTH, T1_MS = 2, 1.2, 1000
B1 = np.linspace(0.4, 1.2, 33)
T2_STEP = 1.04
SHORTEST_IN_SPACINGS = 0.25
POSITIONS = (np.arange(24) + 0.5) / 12  # from the middle of the slice, in slice thicknesses
MIN_SAMPLES = 4
# Without its first echoes a train hardly tells B1, so a weak prior about 1 breaks the ties.
B1_SPREAD = 0.25
TAIL_SHARE = 0.02  # of a voxel's peak; below it a magnitude is mostly the noise floor


def fit_epg(signal: np.ndarray, spacing_ms: float, ceiling: float, max_ms: float) -> np.ndarray:
    """As `fit_exponential`, from every echo of a train that starts one spacing after excitation."""
    t2_grid, trains = dictionary(len(signal), spacing_ms, max_ms)
    t2, is_used = np.full(signal.shape[1], np.nan, np.float32), signal < ceiling
    is_lost = signal[MIN_SAMPLES:] < TAIL_SHARE * signal[:2].max(axis=0)
    is_used[MIN_SAMPLES:] &= ~np.logical_or.accumulate(is_lost, axis=0)
    is_whole = is_used.all(axis=0)
    clipped = np.flatnonzero(~is_whole)
    packed = np.ascontiguousarray(np.packbits(is_used[:, clipped], axis=0).T)
    patterns = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, members = np.unique(patterns, return_index=True, return_inverse=True)
    groups = [(np.ones(len(signal), bool), np.flatnonzero(is_whole))]
    groups += [(is_used[:, clipped[i]], clipped[members == n]) for n, i in enumerate(firsts)]
    for used, voxels in groups:
        if used.sum() >= MIN_SAMPLES:
            atoms = trains[..., used] / np.linalg.norm(trains[..., used], axis=2, keepdims=True)
            samples = np.ascontiguousarray(signal[:, voxels][used].T, float)
            doubt = 1 + ((B1 - 1) / B1_SPREAD) ** 2 / (used.sum() - 3)
            t2[voxels] = t2_grid[0] * T2_STEP ** _match(samples, np.ascontiguousarray(atoms), doubt)
    return t2


@cache
def dictionary(echoes: int, spacing_ms: float, max_ms: float) -> tuple[np.ndarray, np.ndarray]:
    """The T2 values, and the echo trains by B1, T2 and echo, summed across the slice."""
    t2 = np.exp(np.arange(*np.log([SHORTEST_IN_SPACINGS * spacing_ms, 1.5 * max_ms, T2_STEP])))
    trains = []
    for b1 in B1:
        excited = np.sin(_flip_angles(b1 * np.pi / 2, POSITIONS))
        refocusing = _flip_angles(b1 * np.pi, POSITIONS / REFOCUSING_WIDTH)
        trains.append((_echoes(echoes, spacing_ms, t2[:, None], refocusing) @ excited).T)
    return t2, np.array(trains)


def _flip_angles(nominal: float, positions: np.ndarray) -> np.ndarray:
    """Of a Hann-windowed sinc, in the small-tip approximation."""
    time = (np.arange(64) + 0.5) / 64 - 0.5
    pulse = np.sinc(TIME_BANDWIDTH * time) * np.cos(np.pi * time) ** 2
    phases = 2 * np.pi * TIME_BANDWIDTH * np.outer(positions, time)
    return nominal * np.cos(phases) @ pulse / pulse.sum()


def _echoes(count: int, spacing_ms: float, t2: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Under the CPMG condition every state is real, and a pulse meets only odd orders."""
    half, recovery = np.exp(-spacing_ms / 2 / t2), np.exp(-spacing_ms / T1_MS)
    dephasing, rephasing, stored = np.zeros((3, count // 2 + 2, len(t2), len(angle)))
    dephasing[0] = half
    swapped, echoes = np.sin(angle / 2) ** 2, []
    for _ in range(count):
        gap = dephasing - rephasing
        exchanged = swapped * gap - np.sin(angle) * stored
        stored = (np.cos(angle) * stored - np.sin(angle) * gap / 2) * recovery
        dephasing, rephasing = dephasing - exchanged, rephasing + exchanged
        echoes.append(rephasing[0] * half)
        dephasing = np.concatenate([rephasing[:1], dephasing[:-1]]) * half**2
        rephasing = np.concatenate([rephasing[1:], np.zeros_like(rephasing[:1])]) * half**2
    return np.array(echoes)


@njit(inline="always", fastmath={"reassoc", "contract"})
def _overlap(samples: np.ndarray, voxel: int, atoms: np.ndarray, b1: int, step: int) -> float:
    total = 0.0
    for echo in range(samples.shape[1]):
        total += samples[voxel, echo] * atoms[b1, step, echo]
    return total


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _match(samples: np.ndarray, atoms: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """Each voxel's best place on the T2 grid, between its steps. At each B1 it climbs to a peak."""
    places, last = np.empty(len(samples)), atoms.shape[1] - 1
    for voxel in range(len(samples)):
        step, best, place = 2 * last // 3, np.inf, np.nan
        energy = np.sum(samples[voxel] ** 2)
        for b1 in range(len(atoms)):
            below = _overlap(samples, voxel, atoms, b1, step - 1)
            here = _overlap(samples, voxel, atoms, b1, step)
            above = _overlap(samples, voxel, atoms, b1, step + 1)
            while above > here and step + 1 < last:
                step += 1
                below, here, above = here, above, _overlap(samples, voxel, atoms, b1, step + 1)
            while below > here and step > 1:
                step -= 1
                below, here, above = _overlap(samples, voxel, atoms, b1, step - 1), below, here
            if above > here:
                peak, found = above, float(last)
            elif below > here:
                peak, found = below, np.nan
            else:
                shift = (above - below) / (2 * (2 * here - above - below))
                peak, found = here + (above - below) * shift / 4, step + shift
            misfit = abs(energy - peak**2) * doubt[b1]
            if peak > 0 and misfit < best:
                best, place = misfit, found
        places[voxel] = place
    return places
