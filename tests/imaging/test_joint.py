import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import cdist

from kneeoa.imaging.alignment import align
from kneeoa.imaging.joint import complete, joint_space_widths, js2, level
from kneeoa.imaging.views import cut_views, local_mean
from kneeoa.sources.landmarks import KNEEL_POINTS

TIBIA_X, FEMUR_X = np.linspace(-40, 40, 17), np.linspace(-38, 38, 13)


def spines(x):
    return -9 * np.exp(-((x / 11) ** 2))


def knee(seed):
    jitter = np.random.default_rng(seed).normal(0, 0.3, (30, 2)) @ [1, 1j]
    return np.r_[TIBIA_X + 1j * spines(TIBIA_X), FEMUR_X + 1j * (spines(FEMUR_X) - 5)] + jitter


@given(st.integers(0, 999), st.complex_numbers(max_magnitude=5000), st.floats(-7, 7), st.booleans())
def test_js2_and_widths_ignore_shift_rotation_and_mirroring(seed, shift, angle, is_mirrored):
    points = knee(seed)
    moved = (-points.conj() if is_mirrored else points) * np.exp(1j * angle) + shift
    np.testing.assert_allclose(js2(moved), js2(points), atol=1e-8)
    np.testing.assert_allclose(level(moved), level(points), atol=1e-8)
    assert joint_space_widths(moved) == pytest.approx(joint_space_widths(points))


def test_js2_has_the_papers_order():
    xy = np.column_stack([knee(0).real, knee(0).imag])
    np.testing.assert_allclose(js2(knee(0)), cdist(xy[:17], xy[17:]).ravel())


def test_widths_of_a_wedge():
    """The gap closes from 6 laterally to 2 medially; the femur is the level line."""
    tibia = TIBIA_X + 1j * (4 - TIBIA_X / 19)
    widths = joint_space_widths(np.r_[tibia, FEMUR_X])
    assert widths == pytest.approx(
        {"minimum": 2, "medial_minimum": 2, "lateral": 5.2, "medial": 2.9}, abs=0.01
    )
    crossed = joint_space_widths(np.r_[tibia - 3.5j, FEMUR_X])
    assert (crossed["minimum"], crossed["medial"]) == (0, 0)


def test_sixteen_points_become_thirty_and_the_sixteen_stay():
    whole = np.r_[TIBIA_X + 1j * (TIBIA_X / 20) ** 2, FEMUR_X - 5j]
    sparse = np.full(30, np.nan, complex)
    sparse[KNEEL_POINTS] = whole[KNEEL_POINTS]
    np.testing.assert_allclose(complete(sparse)[KNEEL_POINTS], whole[KNEEL_POINTS])
    np.testing.assert_allclose(complete(sparse), whole, atol=0.1)


def test_alignment_recovers_a_planted_scale_and_shift():
    shape = np.r_[TIBIA_X + 1j * spines(TIBIA_X), FEMUR_X + 1j * (spines(FEMUR_X) - 5)]
    y, x = (np.mgrid[:200, :200] + 0.5 - np.array([118, 95])[:, None, None]) / 1.9
    bones = (np.abs(x) < 40) & ((y > spines(x)) | (y < spines(x) - 5))
    crop = ndimage.gaussian_filter(bones * 1.0, 1) + np.random.default_rng(0).normal(
        0, 0.05, x.shape
    )
    found, _ = align(shape * 7 + 1234j, crop)
    assert np.abs(found - (shape * 1.9 + 95 + 118j)).mean() < 0.012 * 80 * 1.9


def test_a_view_turns_with_its_axis_and_a_local_mean_is_scipys():
    image = torch.rand(1, 8, 8)
    centre = torch.tensor([4 + 4j])
    torch.testing.assert_close(cut_views(image, centre, torch.tensor([8 + 0j]), 8, 8), image)
    torch.testing.assert_close(
        cut_views(image, centre, torch.tensor([8j]), 8, 8), image.rot90(1, (1, 2))
    )
    expected = ndimage.uniform_filter(image[0].numpy(), 5, mode="nearest")
    np.testing.assert_allclose(local_mean(image, 5)[0], expected, atol=1e-5)
