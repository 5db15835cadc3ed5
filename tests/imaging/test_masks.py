from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat
from support.knees3d import knee, scanned

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.masks import COMPARTMENTS, IMORPHICS_FIELDS, SIX, code, read_mask
from kneeoa.imagefiles.volumes import as_image, read_volume
from kneeoa.imaging.mri.grids import Grid
from kneeoa.imaging.mri.placing import labels_on, resample_labels
from kneeoa.imaging.mri.registration import Drawn, carry
from kneeoa.imaging.mri.structures import derivable, dice, in_every_mask
from kneeoa.runtime.errors import InputError

ZIB = np.array([0, 2, 4, 4, 0, 0, 0], np.uint8)  # from the `six` scheme
DESS, TRUTH = scanned(knee(), "dess")


@given(st.sampled_from(list(permutations(range(3)))), st.sets(st.integers(0, 2)))
def test_a_mask_with_no_real_geometry_is_placed_however_its_axes_run(order, flips):
    stored = np.flip(ZIB[TRUTH.labels], tuple(flips)).transpose(order)
    sitk.WriteImage(sitk.GetImageFromArray(stored), "zib.mhd")
    names = ["femoral", "lateral_tibial", "medial_tibial"]
    labels = labels_on(DESS, read_mask(Path("zib.mhd"), "oai-zib"), names, is_dess=True)
    assert np.array_equal(labels, np.where(TRUTH.labels <= 3, TRUTH.labels, 0))


def test_a_mask_that_is_not_this_scans_is_refused():
    sitk.WriteImage(as_image(TRUTH.labels, TRUTH.affine), "mask.nii.gz")
    mask = read_mask(Path("mask.nii.gz"), "six")
    elsewhere = replace(DESS, affine=DESS.affine + np.outer([60, 0, 0, 0], [0, 0, 0, 1]))
    with pytest.raises(BadImage, match="of it lies there"):
        labels_on(elsewhere, mask, SIX, is_dess=False)
    with pytest.raises(BadImage, match="no orientation clearly"):
        labels_on(replace(elsewhere, voxels=np.ones_like(DESS.voxels)), mask, SIX, is_dess=True)
    with pytest.raises(BadImage, match="femur above the tibia"):
        labels_on(DESS, replace(mask, voxels=mask.voxels[:, ::-1].copy()), SIX, is_dess=False)
    with pytest.raises(BadImage, match="found also 5"):
        read_mask(Path("mask.nii.gz"), "oai-zib")
    with pytest.raises(InputError, match="Expected labels as one of"):
        read_mask(Path("mask.nii.gz"), "1=cartilage")


@pytest.mark.parametrize("side", ["right", "left"])
def test_a_real_tibial_plate_splits_into_its_annotated_halves(real_data, side):
    real = read_volume(real_data / "mri/dess-right-labels.nrrd")
    annotated = real.voxels[0, :: 1 if side == "right" else -1].astype(np.uint8)
    sitk.WriteImage(as_image(annotated, real.affine), "mask.mha")
    others = " ".join(f"{value}=other" for value in range(4, 11))
    mask = read_mask(Path("mask.mha"), f"1=femoral 2=tibial 3=tibial {others}")
    names = derivable(COMPARTMENTS, mask.structures)
    labels = labels_on(replace(real, side=side), mask, names, is_dess=True)
    assert "patellar" not in names
    for name, value in (("medial_tibial", 2), ("lateral_tibial", 3)):
        assert np.array_equal(labels == names.index(name) + 1, annotated == value)


def test_registration_undoes_the_movement_between_series():
    moved, truth = scanned(knee(), "t2_map", offset=(1, 3, -3), seed=1)
    carried, shift = carry(Drawn.around_joint(DESS, TRUTH.labels), moved)
    assert dice(resample_labels(TRUTH.labels, DESS.affine, moved), truth.labels, 6)[:4].mean() < 0.6
    assert dice(carried, truth.labels, 6)[:4].mean() > 0.8
    assert shift == pytest.approx(4.4, abs=2)


def test_imorphics_contours_become_filled_slices():
    slices = np.zeros((1, 3), [(name, object) for name in IMORPHICS_FIELDS])
    for name in IMORPHICS_FIELDS:
        for number in range(3):
            slices[name][0, number] = np.zeros((0, 0))
    contours = np.empty((1, 1), object)
    contours[0, 0] = np.array([[100, 300, 1], [140, 300, 1], [140, 280, 1], [100, 280, 1]], float)
    slices["PatellarCartilage"][0, 1] = contours
    savemat("mask.mat", {"datastruct": slices})
    found = np.argwhere(read_mask(Path("mask.mat"), "").voxels == code("patellar"))
    assert (found.min(axis=0).tolist(), found.max(axis=0).tolist()) == ([1, 84, 100], [1, 104, 140])
    assert len(found) == 41 * 21


def test_only_structures_that_every_mask_has_are_learnt():
    assert in_every_mask(COMPARTMENTS, ["femoral tibial", " ".join(SIX)]) == list(COMPARTMENTS[:4])


@given(st.lists(st.floats(0.5, 3), min_size=3, max_size=3))
def test_a_grid_keeps_positions_in_millimetres(spacing):
    ramp = np.broadcast_to(np.arange(41.0)[:, None] * 2, (41, 41, 41))
    sampled = Grid(size=[5, 5, 5], spacing_mm=spacing).sample(ramp, np.full(3, 2.0))
    np.testing.assert_allclose(sampled[2, :, 2], 40 + spacing[1] * np.arange(-2, 3), atol=0.2)


def test_padding_to_a_grid_and_back_loses_nothing():
    grid = Grid(size=[32, 97, 96], spacing_mm=DESS.spacing_mm.tolist())
    padded = grid.sample_labels(TRUTH.labels, DESS.spacing_mm)
    assert np.array_equal(
        grid.restore_labels(padded, TRUTH.labels.shape, DESS.spacing_mm), TRUTH.labels
    )
