"""Both T2 fits on a real knee, core for core against SciPy and DOSMA, and on reference vials.

DOSMA needs an environment of its own. Name its Python in KNEEOA_DOSMA_PYTHON.
"""

import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pydicom
from _tools import best_seconds, measure, real_data
from scipy.optimize import curve_fit

from kneeoa.imagefiles.volumes import read_volume
from kneeoa.imaging.t2.epg import fit_epg
from kneeoa.imaging.t2.exponential import fit_exponential
from kneeoa.phantom.bloch import echo_trains

SAMPLE = 20_000
VIALS = {
    (129, 180): 88.89, (99, 171): 63.42, (79, 146): 44.24, (79, 112): 29.88, (98, 87): 19.40,
    (108, 109): 14.74,
}  # fmt: skip
DOSMA = """import time, numpy as np, dosma
given = np.load("sample.npz")
echoes = [dosma.MedicalVolume(echo.reshape(-1, 1, 1), np.eye(4)) for echo in given["signal"]]
start = time.process_time()
dosma.MonoExponentialFit(tc0="polyfit", num_workers=0).fit(given["times"], echoes)
print(time.process_time() - start)"""


def by_scipy(signal, times):
    def decay(time, amplitude, t2):
        return amplitude * np.exp(-time / t2)

    def fit(samples):
        try:
            return curve_fit(decay, times, samples, (samples[0], 40))[0][1]
        except RuntimeError:  # it did not converge
            return np.nan

    return np.array(list(map(fit, signal.T.astype(float))))


def knee(folder):
    scan = read_volume(real_data() / "mri/t2-knee", needs_side=False)
    times, signal = np.array(scan.echo_times_ms), scan.voxels.reshape(8, -1)
    signal = signal[:, signal[1] > 0.05 * np.percentile(signal[1], 99)]
    sample = np.ascontiguousarray(np.random.default_rng(0).permutation(signal, axis=1)[:, :SAMPLE])
    reference = by_scipy(sample[1:], times[1:])
    is_kept = (reference > 0) & (reference <= 100)
    sample, reference = np.ascontiguousarray(sample[:, is_kept]), reference[is_kept]
    ours = fit_exponential(sample[1:], times[1:], np.inf, 100)
    print(f"{is_kept.mean() * signal.shape[1]:,.0f} voxels; of {len(ours):,} sampled, ", end="")
    print(f"{np.mean(ours <= 100):.3%} accepted, {np.mean(abs(ours - reference) < 0.05):.3%} agree")

    def cost(work, repeats):
        return best_seconds(work, repeats, time.process_time)

    peers = {"curve_fit": cost(lambda: by_scipy(sample[1:], times[1:]), 1)}
    if python := os.environ.get("KNEEOA_DOSMA_PYTHON"):
        np.savez(folder / "sample.npz", signal=sample[1:], times=times[1:])
        peers["DOSMA"] = float(
            subprocess.check_output([python, "-c", DOSMA], cwd=folder).split()[-1]
        )
    fits = {
        "exponential": cost(lambda: fit_exponential(sample[1:], times[1:], np.inf, 100), 20),
        "EPG": cost(lambda: fit_epg(sample, times[0], np.inf, 100.0), 5),
    }
    for name, seconds in (fits | peers).items():
        ratios = [f"{peers[peer] / seconds:,.0f}x {peer}" for peer in peers if name in fits]
        print(f"{name}: {len(ours) / seconds:,.0f} voxels a second", *ratios, sep="; ")
    for model in ("exponential", "epg"):
        for start in ("compiling", "compiled"):
            command = "-m", "kneeoa", "t2", real_data() / "mri/t2-knee", "--out", folder
            env = os.environ | {"NUMBA_CACHE_DIR": str(folder / model)}
            seconds, _ = measure(*command, "--model", model, env=env)
            print(f"`kneeoa t2`, {model}, {start}: {seconds:.1f} s")


def vials():
    files = sorted(
        map(pydicom.dcmread, (real_data() / "mri/t2-vials").iterdir()), key=lambda d: d.EchoTime
    )
    images, (rows, columns) = np.array([d.pixel_array for d in files], "f4"), np.indices((256, 256))
    for echoes in (32, 7):
        times = 10.0 * np.arange(2, echoes + 1)
        samples = [images[:echoes, np.hypot(columns - x, rows - y) <= 3] for x, y in VIALS]
        for name, fits in (
            ("exponential", [fit_exponential(s[1:], times, 4095, 200) for s in samples]),
            ("EPG", [fit_epg(s, 10.0, 4095, 200.0) for s in samples]),
        ):
            errors = 100 * (np.array(list(map(np.nanmean, fits))) / list(VIALS.values()) - 1)
            print(
                f"Vials, {echoes} echoes, {name}: {errors.round(1)}%, mean {abs(errors).mean():.1f}"
            )


def simulated():
    t2, times = np.array([15.0, 25, 40, 60, 90]), 10.0 * np.arange(2, 8)
    for pulses, is_small_tip in (("the assumed profile", True), ("fully simulated pulses", False)):
        trains = np.hstack([echo_trains(t2, b1 / 10, 7, 10, is_small_tip).T for b1 in range(7, 12)])
        fits = fit_exponential(trains[1:], times, np.inf, 200), fit_epg(trains, 10.0, np.inf, 200.0)
        for name, found in zip(("exponential", "EPG"), fits, strict=True):
            errors = 100 * (found / np.tile(t2, 5) - 1)
            print(f"Bloch, {pulses}, {name}: {errors.min():.1f}% to {errors.max():.1f}%")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        knee(Path(name))
    vials()
    simulated()
