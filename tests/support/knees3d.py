"""Simulated MRI volumes in memory."""

import numpy as np

from kneeoa.imagefiles.volumes import Volume
from kneeoa.phantom.lesions import cartilage_t2
from kneeoa.phantom.people import simulate_knees
from kneeoa.phantom.scans import scan_knee


def knee(side="right", seed=0):
    rng = np.random.default_rng(seed)
    knees = simulate_knees(["1"], 108, rng)
    return knees.join(cartilage_t2(knees, rng)).set_index("side", drop=False).loc[side].to_dict()


def scanned(knee, view, offset=(0, 0, 0), seed=0):
    """The volume, and the phantom's own record of it."""
    scan = scan_knee(knee, view, np.array(offset, float), np.random.default_rng(seed))
    times = tuple(10.0 * np.arange(1, 8)) if view == "t2_map" else None
    return Volume(scan.voxels.astype(np.float32), scan.affine, knee["side"], times, "test"), scan
