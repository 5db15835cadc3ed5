from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from support.knees3d import knee, scanned
from typer.testing import CliRunner

from kneeoa.api.t2 import map_series
from kneeoa.cli.app import app
from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.masks import COMPARTMENTS
from kneeoa.imagefiles.volumes import Volume, as_image, read_volume
from kneeoa.imaging.t2.epg import fit_epg
from kneeoa.imaging.t2.exponential import fit_exponential
from kneeoa.imaging.t2.maps import map_t2
from kneeoa.imaging.t2.outcomes import OUTCOMES
from kneeoa.imaging.t2.summary import deep_half
from kneeoa.phantom.bloch import echo_trains
from kneeoa.phantom.series import write_series

VIALS = {
    (129, 180): 88.89, (99, 171): 63.42, (79, 146): 44.24, (79, 112): 29.88, (98, 87): 19.40,
    (108, 109): 14.74,
}  # fmt: skip


def by_scipy(signal, times):
    def decay(time, amplitude, t2):
        return amplitude * np.exp(-time / t2)

    return np.array([curve_fit(decay, times, y, (y[0], 40))[0][1] for y in signal.T.astype(float)])


@given(
    st.floats(8, 95),
    st.floats(1e-3, 1e5),
    st.lists(st.floats(4, 15), min_size=3, max_size=16),
)
def test_any_exponential_is_recovered_at_any_scale_and_echo_times(t2, scale, gaps):
    times = np.cumsum(gaps)
    signal = scale * np.exp(-times / t2)[:, None]
    assert fit_exponential(signal, times, np.inf, 100) == pytest.approx(t2, abs=0.05)


def test_a_voxels_fit_does_not_depend_on_its_neighbours():
    rng, times = np.random.default_rng(0), np.arange(20.0, 80, 10)
    signal = np.abs(
        100 * np.exp(-times[:, None] / rng.uniform(2, 200, 500)) + rng.normal(0, 4, (6, 500))
    )
    order = rng.permutation(500)
    np.testing.assert_allclose(
        fit_exponential(signal, times, np.inf, 100)[order],
        fit_exponential(signal[:, order], times, np.inf, 100),
        rtol=1e-4,
    )


def test_the_real_knee_agrees_with_scipy(real_data):
    scan = read_volume(real_data / "mri/t2-knee", needs_side=False)
    found, second = map_t2(scan, "exponential").t2_ms, scan.voxels[1]
    bright = np.flatnonzero(second > 0.05 * np.percentile(second, 99))
    sample = np.random.default_rng(0).choice(bright, 4000, replace=False)
    reference = by_scipy(scan.voxels.reshape(8, -1)[1:, sample], np.array(scan.echo_times_ms[1:]))
    ours, is_wanted = found.ravel()[sample], (reference > 0) & (reference <= 100)
    assert np.isfinite(ours[is_wanted]).mean() >= 0.99
    assert np.mean(np.abs(ours - reference)[is_wanted] < 0.05) >= 0.999
    assert np.isfinite(found.ravel()[bright]).sum() == pytest.approx(496_000, rel=0.01)


@pytest.mark.parametrize("b1", [0.7, 0.8, 0.93, 1.0, 1.1])
@pytest.mark.parametrize(("echoes", "spacing"), [(7, 10.0), (16, 6.3)])
def test_epg_recovers_t2_from_rotating_spins(b1, echoes, spacing):
    t2 = np.array([15.0, 27, 41, 63, 90])
    trains = echo_trains(t2, b1, echoes, spacing, is_small_tip=True).T
    assert fit_epg(trains, spacing, np.inf, 100.0) == pytest.approx(t2, rel=0.02)


@pytest.mark.parametrize("echoes", [32, 7])
def test_epg_halves_the_error_on_the_reference_vials(real_data, echoes):
    Path("vials").mkdir()
    for path in (real_data / "mri/t2-vials").iterdir():
        if pydicom.dcmread(path).EchoTime <= 10 * echoes:
            Path("vials", path.name).write_bytes(path.read_bytes())
    rows, columns, errors = *np.indices((256, 256)), {}
    for model in ("auto", "exponential"):
        map_series(Path("vials"), model=model, max_ms=200).write(Path(model))
        t2 = sitk.GetArrayFromImage(sitk.ReadImage(f"{model}/t2.nii.gz"))[0]
        found = [np.nanmean(t2[np.hypot(columns - x, rows - y) <= 3]) for x, y in VIALS]
        errors[model] = np.abs(np.divide(found, list(VIALS.values())) - 1)
    assert errors["auto"].max() < 0.12
    assert errors["auto"].mean() < min(0.08, errors["exponential"].mean() / 2)
    assert pd.read_csv("auto/summary.csv")["model"].tolist() == ["epg"]


def test_saturated_samples_are_left_out_and_every_rejection_is_counted():
    times = 10.0 * np.arange(1, 8)
    voxels = np.exp(-times[:, None] / [40, 40, 40, 400, 40]) * [900, 8000, 1e6, 900, 1]
    scan = Volume(voxels.clip(max=4095).reshape(7, 1, 1, 5), np.eye(4), None, tuple(times), "")
    found = map_t2(scan, "exponential")
    np.testing.assert_allclose(found.t2_ms.ravel(), [40, 40, np.nan, np.nan, np.nan], atol=0.01)
    outcomes = [OUTCOMES[code] for code in found.outcomes.ravel()]
    assert outcomes == ["fitted", "fitted", "saturated", "over_limit", "no_signal"]


def test_a_sequence_that_epg_cannot_model_gets_the_exponential_or_a_reason():
    scan = scanned(knee(), "t2_map")[0]
    uneven = replace(scan, echo_times_ms=(5, 12, 20, 30, 45, 60, 80))
    assert (map_t2(scan).model, map_t2(uneven).model) == ("epg", "exponential")
    with pytest.raises(BadImage, match="whole multiples"):
        map_t2(uneven, "epg")
    with pytest.raises(BadImage, match="at least 4 different echo times, found 0"):
        map_t2(replace(scan, echo_times_ms=None))


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_command_recovers_the_planted_t2_of_each_compartment_and_layer(side):
    scan = scanned(knee(side), "t2_map")[1]
    write_series(Path("scan"), scan, {"SeriesDescription": f"SAG_T2_MAP_{side}"}, is_archive=True)
    sitk.WriteImage(as_image(scan.labels, scan.affine), "mask.nrrd")
    arguments = ["t2", "scan.tar.gz", "--out", "out", "--mask", "mask.nrrd", "--labels", "six"]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    summary = pd.read_csv("out/summary.csv", index_col="compartment")
    assert summary["t2_ms"].to_dict() == pytest.approx(scan.true_t2_ms, abs=0.5)
    assert tuple(summary.index) == COMPARTMENTS
    # T2 rises by 8 ms from bone to surface, so the halves differ by about 4.
    assert (summary["t2_superficial_ms"] - summary["t2_deep_ms"]).between(2.5, 5).all()
    written = read_volume(Path("out/t2.nii.gz"), side)
    np.testing.assert_allclose(written.affine, scan.affine, atol=1e-3)
    assert np.isfinite(written.voxels[0][np.isin(scan.labels, [1, 2, 3, 4])]).mean() > 0.99
    numbered = map_series(Path("scan.tar.gz"), mask=Path("mask.nrrd")).summary
    assert numbered.loc[3, ["compartment", "t2_ms"]].tolist() == [
        "label_4",
        pytest.approx(summary["t2_ms"].iloc[4], abs=1e-3),
    ]
    assert "whole volume was mapped" in map_series(Path("scan.tar.gz")).notes[0]


def test_the_deep_half_of_real_cartilage_is_the_half_nearer_its_bone(real_data):
    from scipy.ndimage import distance_transform_edt

    mask = read_volume(real_data / "mri/dess-right-labels.nrrd")
    labels, spacing = mask.voxels[0, ::6], mask.spacing_mm * [6, 1, 1]
    for name, cartilage, bone in (("femoral", 1, 5), ("tibial", 2, 6), ("patellar", 4, 7)):
        inside = labels == cartilage
        is_deep = deep_half(inside, name, spacing)[inside]
        distance = distance_transform_edt(labels != bone, spacing)[inside]
        assert is_deep.mean() == pytest.approx(0.5, abs=0.1)
        assert distance[is_deep].mean() < 0.65 * distance[~is_deep].mean()
