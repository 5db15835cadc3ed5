import shutil
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
import torch
from support.repository import PROJECT, Repository

from kneeoa.imagefiles.volumes import read_volume
from kneeoa.learning.saved import load_weights
from kneeoa.runtime.params import read_yaml
from kneeoa.studies.phenotype import rules
from kneeoa.studies.phenotype.cropping import crop
from kneeoa.studies.phenotype.settings import CropSettings, Rules
from kneeoa.tables.schema import MOAKS, PHENOTYPE_NAMES

RULES = Rules(**read_yaml(PROJECT / "params.yaml")["phenotype"]["rules"])
WORN = {
    "meniscus_medial_body": 6, "meniscus_lateral_posterior": 2,
    "cartilage_area_tibia_medial_central": 2, "cartilage_full_tibia_medial_central": 1,
}  # fmt: skip


@pytest.mark.parametrize(
    ("rule", "scores", "expected"),
    [
        ("subchondral_bone", {"bml_size_patella_lateral": 3}, True),
        ("subchondral_bone", {"bml_size_subspinous": 3, "bml_size_patella_medial": 2}, False),
        ("subchondral_bone", {"bml_size_patella_lateral": None}, None),
        (
            "subchondral_bone",
            {"bml_size_patella_lateral": None, "bml_size_patella_medial": 3},
            True,
        ),
        ("cartilage_meniscus", WORN, True),
        ("cartilage_meniscus", WORN | {"meniscus_lateral_posterior": 1}, False),
        ("cartilage_meniscus", WORN | {"meniscus_lateral_posterior": None}, None),
        ("cartilage_meniscus", WORN | {"cartilage_area_tibia_medial_central": 3}, False),
        ("cartilage_meniscus", {"meniscus_medial_body": None}, False),
    ],
)
def test_a_phenotype_is_missing_only_when_an_unread_score_could_change_it(rule, scores, expected):
    moaks = pd.DataFrame([dict.fromkeys(MOAKS.columns, 0) | scores], dtype="Int8")
    [found] = getattr(rules, rule)(moaks, RULES)
    assert (None if pd.isna(found) else found) == expected


@pytest.mark.parametrize(
    "names",
    [["femoral", "medial_tibial", "lateral_tibial", "patellar"], ["femoral", "tibial", "tibial"]],
)
def test_the_full_crop_holds_both_joints_of_a_real_knee_and_of_its_mirror_image(real_data, names):
    grid = CropSettings(**read_yaml(PROJECT / "presets/full.yaml")["phenotype"]["crop"])
    right = read_volume(real_data / "mri/dess-right-labels.nrrd")
    left = replace(right, voxels=right.voxels[:, ::-1], side="left")
    crops = [crop(scan, grid, scan.voxels[0], names)[1] for scan in (right, left)]
    assert np.array_equal(*crops)
    for label in (1, 2, 3, 4, 7, 9, 10):  # every cartilage, the patella and both menisci
        kept = (crops[0] == label).sum() * np.prod(grid.spacing_mm)
        assert kept == pytest.approx(
            (right.voxels == label).sum() * np.prod(right.spacing_mm), rel=0.04
        )
    assert np.argwhere(crops[0] == 2)[:, 0].mean() < np.argwhere(crops[0] == 3)[:, 0].mean()


def weights(repository, model):
    return load_weights(
        repository.root / f"models/phenotype/subchondral_bone-{model}.safetensors", "phenotype"
    )[0]


def test_adaptation_moves_the_encoder_alone_and_never_sees_a_target_label(finished, repository):
    path = repository.root / "data/prepared/phenotype/scans.parquet"
    scans = pd.read_parquet(path)
    target = scans.index[scans["part"] == "target"]
    for name in PHENOTYPE_NAMES:
        scans.loc[target, name] = np.random.default_rng(0).permutation(
            scans.loc[target, name].to_numpy(bool)
        )
    scans.to_parquet(path)
    repository.stages("phenotype_train")
    source, adapted = weights(finished, "source"), weights(finished, "adapted")
    torch.testing.assert_close(weights(repository, "adapted"), adapted, rtol=0, atol=0)
    assert not torch.equal(
        source["layers.features.conv0.weight"], adapted["layers.features.conv0.weight"]
    )
    assert torch.equal(
        source["layers.class_layers.out.weight"], adapted["layers.class_layers.out.weight"]
    )
    before, after = (
        run.parquet("data/predictions/phenotype/predictions.parquet")
        .groupby("model")["p"]
        .agg(list)
        for run in (finished, repository)
    )
    assert before["adapted"] == after["adapted"]
    assert before["target_only"] != after["target_only"]


def test_the_domains_share_nobody_and_the_labels_follow_the_truth(finished):
    scans = finished.parquet("data/cohorts/phenotype/scans.parquet").dropna(subset="part")
    assert (scans.groupby("person_id")["part"].nunique() == 1).all()
    truth = scans.merge(
        finished.parquet("data/downloads/phantom/truth.parquet"), on=["person_id", "side"]
    )
    assert (truth["subchondral_bone"] == (truth.filter(like="bml_size").max(axis=1) == 3)).all()
    metrics = finished.json("reports/metrics/phenotype.json")
    for name in PHENOTYPE_NAMES:
        assert {"source", "unadapted", "adapted", "target_only"} <= set(metrics[name])


def test_a_bare_export_is_adapted_to_and_the_command_repeats_its_predictions(repository):
    export = repository.root / "export"
    for number, series in enumerate(
        sorted(repository.root.glob("data/downloads/phantom/00m/*/*/*/101*/001"))[:6]
    ):
        (export / str(number)).mkdir(parents=True)
        shutil.copy(series, export / str(number))
    (export / "broken.dcm").write_bytes(b"not a scan")
    repository.kneeoa("snapshot", "site", export)
    repository.set({"snapshots.target": "site"})
    repository.stages(
        "tables", *(f"phenotype_{step}" for step in ("cohort", "prepare", "train", "evaluate"))
    )
    assert "lacks labels" in str(
        repository.json("reports/results/phenotype/result.json")["not_run"]
    )
    predicted = repository.parquet("data/predictions/phenotype/predictions.parquet")
    predicted = predicted.query("model == 'adapted' and phenotype == 'subchondral_bone'")
    printed = repository.kneeoa("phenotype", export, "--model", "models/phenotype")
    scored = pd.read_csv(StringIO(printed[printed.index("file,") :]))
    assert scored["status"].value_counts().to_dict() == {"ok": 6, "unreadable": 1}
    assert sorted(scored["p_subchondral_bone"].dropna()) == pytest.approx(
        sorted(predicted["p"]), abs=1e-4
    )


@pytest.mark.slow
def test_over_three_seeds_the_shift_costs_and_adaptation_helps(tmp_path):
    repository, runs = Repository.create(tmp_path / "whole", {}, workers=2), []
    for seed in (4, 5, 6):
        repository.set({"base.seed": seed})
        repository.run("dvc", "repro", "phenotype_evaluate")
        runs.append(repository.table("phenotype/models"))
    areas = pd.concat(runs).groupby("model")["auc"].mean()
    assert areas["source"] > max(0.85, areas["unadapted"])
    assert areas["adapted"] > areas["unadapted"]
