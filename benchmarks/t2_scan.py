"""Seconds and memory for each step of one simulated scan of OAI's size, 384 x 384 x 27 x 7."""

import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import _tools  # noqa: F401
import numpy as np
import psutil
from support.knees3d import knee
from support.repository import PROJECT

from kneeoa.imagefiles.masks import COMPARTMENTS
from kneeoa.imagefiles.volumes import read_volume
from kneeoa.imaging.t2.maps import map_t2
from kneeoa.imaging.t2.summary import summarise
from kneeoa.networks.segmenter import Segmenter, SegmenterDesign
from kneeoa.phantom import scans
from kneeoa.phantom.series import write_series
from kneeoa.runtime.params import read_yaml


def timed(label, work):
    start, result = time.perf_counter(), work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
    print(f"{label}: {time.perf_counter() - start:.2f} s; peak so far {peak:.1f} GiB", flush=True)
    return result


def without_a_network(path, labels):
    scan = read_volume(path)
    return summarise(map_t2(scan, where=labels > 0), labels, COMPARTMENTS, scan.spacing_mm)


if __name__ == "__main__":
    scans.GRIDS["t2_map"] = (27, 384, 384), (3.48, 0.3125, 0.3125)
    drawn = scans.scan_knee(knee(), "t2_map", np.zeros(3), np.random.default_rng(0))
    labels = np.where(drawn.labels < 5, drawn.labels, 0)
    with TemporaryDirectory() as name:
        write_series(Path(name, "scan"), drawn, {"SeriesDescription": "SAG_T2_MAP_RIGHT"}, True)
        path, held = Path(name, "scan.tar.gz"), []
        for _ in range(12):
            without_a_network(path, labels)
            held.append(psutil.Process().memory_info().rss / 1024**3)
        print(f"Held after 2 scans: {held[1]:.2f} GiB; after 12: {held[-1]:.2f} GiB")
        scan = timed("Reading the archive", lambda: read_volume(path))
    for model in ("exponential", "epg"):
        map_t2(scan, model, labels > 0)
        found = timed(f"Fitting cartilage, {model}", lambda m=model: map_t2(scan, m, labels > 0))
    timed(
        "Compartments and layers", lambda: summarise(found, labels, COMPARTMENTS, scan.spacing_mm)
    )
    full = read_yaml(PROJECT / "presets/full.yaml")["t2"]["segmenter"]
    for architecture in ("dynunet", "vnet"):
        network = Segmenter(
            SegmenterDesign(**full | {"architecture": architecture}), list(COMPARTMENTS)
        )
        timed(f"Segmenting, {architecture}", lambda n=network: n.segment(scan))
