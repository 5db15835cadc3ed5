"""The least-squares fit of S0 exp(-TE / T2), compiled.

For any rate the best S0 has a closed form, which leaves one unknown. At the optimum, the mean echo
time weighted by signal times decay equals that weighted by decay squared; Newton's method finds it.
"""

import numpy as np
from numba import float32, njit

MIN_SAMPLES = 3
BLOCK = 64  # voxels that are iterated together, in the processor's vector registers
MAX_STEPS = 40
TOLERANCE = 2e-5  # of the rate, times the length of the echo train
FASTEST_DECAY = 6  # e-foldings between two echoes, past which only the first has any signal
START_MS = 45


def fit_exponential(
    signal: np.ndarray, times_ms: np.ndarray, ceiling: float, max_ms: float
) -> np.ndarray:
    """T2 for each column of `signal` (echoes by voxels), without samples at the `ceiling`.

    It is NaN where there is no finite answer, and over `max_ms` where the answer is.
    """
    times = (times_ms - times_ms[0]).astype(np.float32)
    limits = np.float32(0.5 / max_ms), np.float32(FASTEST_DECAY / times[1])
    return _fit(np.ascontiguousarray(signal, np.float32), times, np.float32(ceiling), *limits)


@njit(inline="always", fastmath={"contract"})
def _decay(x: float32) -> float32:
    """exp(-x) by squaring a short series. Unlike the library's, the compiler can vectorise it."""
    u, one = min(x, float32(24)) * float32(-1 / 32), float32(1)
    e = one + u * float32(1 / 5)
    e = one + u * (
        one + u * float32(1 / 2) * (one + u * float32(1 / 3) * (one + u * float32(1 / 4) * e))
    )
    e *= e
    e *= e
    e *= e
    e *= e
    return e * e


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _fit(
    signal: np.ndarray, times: np.ndarray, ceiling: float32, slowest: float32, fastest: float32
) -> np.ndarray:
    echoes, count = signal.shape
    t2, zero = np.empty(count, np.float32), float32(0)
    # Flat, so that the compiler can see that their rows never overlap.
    samples, work = np.empty(2 * BLOCK * echoes, np.float32), np.empty(8 * BLOCK, np.float32)
    tolerance = float32(TOLERANCE) / times[-1]
    for start in range(0, count, BLOCK):
        size = min(BLOCK, count - start)
        for v in range(BLOCK):
            work[6 * BLOCK + v], work[7 * BLOCK + v] = 1 / START_MS, 0
        for k in range(echoes):
            row, given = samples[2 * BLOCK * k :], signal[k, start:]
            for v in range(size):
                is_used = given[v] < ceiling
                row[v], row[BLOCK + v] = given[v] if is_used else zero, is_used
                work[7 * BLOCK + v] += float32(is_used)
        for _ in range(MAX_STEPS):
            for v in range(6 * BLOCK):
                work[v] = 0
            for k in range(echoes):
                row, t = samples[2 * BLOCK * k :], times[k]
                for v in range(size):
                    decay = _decay(work[6 * BLOCK + v] * t) * row[BLOCK + v]
                    a, b = row[v] * decay, decay * decay
                    work[v] += a
                    work[BLOCK + v] += a * t
                    work[2 * BLOCK + v] += a * (t * t)
                    work[3 * BLOCK + v] += b
                    work[4 * BLOCK + v] += b * t
                    work[5 * BLOCK + v] += b * (t * t)
            moved = 0
            for v in range(size):
                a, b = float32(1) / work[v], float32(1) / work[3 * BLOCK + v]
                mean_a, mean_b = work[BLOCK + v] * a, work[4 * BLOCK + v] * b
                spread_a = work[2 * BLOCK + v] * a - mean_a * mean_a
                spread_b = work[5 * BLOCK + v] * b - mean_b * mean_b
                curvature = max(spread_b + spread_b - spread_a, float32(0.4) * spread_b)
                old = work[6 * BLOCK + v]
                new = min(max(old + (mean_b - mean_a) / curvature, slowest), fastest)
                # A voxel that has settled stays put, so its neighbours cannot change its answer.
                is_moving = abs(new - old) > tolerance
                work[6 * BLOCK + v] = new if is_moving else old
                moved += is_moving
            if not moved:
                break
        for v in range(size):
            rate = work[6 * BLOCK + v]
            is_fitted = (
                (work[7 * BLOCK + v] >= MIN_SAMPLES) & (work[v] > 0) & (rate < 0.99 * fastest)
            )
            t2[start + v] = 1 / rate if is_fitted else np.nan
    return t2
