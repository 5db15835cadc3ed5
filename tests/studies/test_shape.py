import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from kneeoa.stats.bootstrap import weighted_median
from kneeoa.stats.discrimination import weighted_average_precision
from kneeoa.studies.shape.networks import DESIGNS, ShapeNetwork
from kneeoa.studies.shape.patches import tibial_patch
from kneeoa.studies.shape.settings import NetworkSettings


def read(repository, name):
    return pd.read_parquet(repository.root / name)


def test_fusion_has_the_papers_number_of_parameters():
    arrays = {"patch": np.zeros((2, 1, 56, 56)), "js2": np.zeros((2, 221), np.float32)}
    network = ShapeNetwork(
        DESIGNS["fusion"],
        NetworkSettings.model_construct(whitening_floor=None),
        arrays,
        np.arange(2),
    )
    assert sum(weights.numel() for weights in network.parameters()) == 711_745


def test_the_patch_hangs_inwards_from_the_medial_corner_of_the_tibia():
    centre, axis = tibial_patch(np.r_[np.linspace(0, 70, 17), np.linspace(0, 70, 13) - 5j])
    assert (centre, axis) == pytest.approx((65 + 5j, 10))


def test_weighted_precision_and_median_act_on_repeated_rows():
    rng = np.random.default_rng(0)
    is_case, scores, weights = (
        rng.random(40) < 0.4,
        rng.integers(9, size=40),
        rng.integers(3, size=(40, 5)),
    )
    repeats = [np.repeat(np.arange(40), column) for column in weights.T]
    assert weighted_average_precision(is_case, scores)(weights) == pytest.approx(
        [average_precision_score(is_case[rows], scores[rows]) for rows in repeats]
    )
    assert weighted_median(scores)(weights).tolist() == [
        np.median(scores[rows]) for rows in repeats
    ]


def test_landmarks_beat_the_mean_shape_and_recover_the_planted_joint_space(finished):
    errors = finished.json("reports/metrics/landmarks.json")["test"]
    assert errors["median_error_percent"] < errors["mean_shape_error_percent"] / 2
    truth = read(finished, "data/downloads/phantom/truth.parquet")
    knees = (
        read(finished, "data/prepared/shape/knees.parquet")
        .query("part == 'test'")
        .merge(truth, on=["person_id", "side"])
    )
    for side in ("left", "right"):  # a mirroring fault would swap one side's compartments
        for part in ("medial", "lateral"):
            error = (knees[part] - knees[f"jsw_{part}_mm"])[knees["side"] == side]
            assert error.abs().median() < 0.6


def test_the_headline_auc_follows_from_predictions_for_unseen_people(finished):
    cohort = read(finished, "data/cohorts/shape/knees.parquet")
    predictions = read(finished, "data/predictions/shape/predictions.parquet")
    assert not set(predictions["person_id"]) & set(cohort.query("part == 'train'")["person_id"])
    truth = read(finished, "data/downloads/phantom-most/truth.parquet")
    external, metrics = predictions.merge(truth), finished.json("reports/metrics/shape.json")
    expected = roc_auc_score(external["kl"] >= 2, external["js2"])
    assert metrics["external"]["js2"]["auc"] == pytest.approx(expected, abs=1e-4)
    assert metrics["test"]["js2"]["auc"] > 0.85
    assert metrics["test"]["fixed_jsw"]["auc"] > 0.7
    sweep = pd.read_csv(finished.root / "reports/tables/shape/noise.csv").query(
        "model == 'fixed_jsw'"
    )
    assert sweep["auc"].iloc[0] == pytest.approx(metrics["external"]["fixed_jsw"]["auc"], abs=1e-4)
    assert sweep["auc"].iloc[-1] < sweep["auc"].iloc[0] - 0.1


def test_supplied_landmarks_replace_the_network(repository):
    repository.set({"shape.prepare.landmarks": "supplied"})
    repository.kneeoa("stage", "shape_prepare")
    truth = read(repository, "data/downloads/phantom/truth.parquet")
    knees = read(repository, "data/prepared/shape/knees.parquet").merge(
        truth, on=["person_id", "side"]
    )
    # At the fixed position, the flank of the drawn notch adds about 0.2 mm to the planted width.
    excess = knees["medial"] - knees["jsw_medial_mm"]
    assert excess.quantile([0.05, 0.95]).tolist() == pytest.approx([0.2, 0.2], abs=0.1)
