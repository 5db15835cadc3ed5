import shutil

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
import torch
from support.repository import Repository

from kneeoa.networks.segmenter import Segmenter, SegmenterDesign
from kneeoa.phantom import lesions
from kneeoa.phantom.people import simulate_knees
from kneeoa.studies.t2 import associations
from kneeoa.studies.t2.eligibility import incidence_cohort, replacement_pairs
from kneeoa.studies.t2.settings import CohortSettings

SETTINGS = CohortSettings(
    index_scan="before_onset", replacement_months=60, age_tolerance_years=5, bmi_tolerance=3
)
NAMES = list(lesions.T2_MS)
KNEE = {"source": "s", "side": "right"}
PERSON = {"sex": "female", "age_years": 60.0, "bmi": 28.0, "last_contact_month": 108.0}


def history(grades, surgeries=()):
    """A scan at each reading. `grades` gives each person's KL at months 0, 24, 48 and so on."""
    readings = pd.DataFrame(
        {**KNEE, "person_id": person, "month": 24 * visit, "kl": int(kl)}
        for person, series in grades.items()
        for visit, kl in enumerate(series)
    )
    events = pd.DataFrame(list(surgeries), columns=["person_id", "month", "extent"])
    events = events.assign(**KNEE, is_confirmed=True).astype({"month": float})
    return readings.assign(**PERSON), {"xray_readings": readings, "replacements": events}


def members(flow):
    return {row.person_id: (row.month, row.is_case) for row in flow.rows.itertuples()}


def test_the_index_scan_lies_one_horizon_before_onset_and_a_dropout_is_no_control():
    scans, tables = history(
        {"soon": "122", "late": "0112", "well": "0101", "left": "00", "ill": "222", "dips": "121"}
    )
    assert members(incidence_cohort(scans, tables, 24, SETTINGS, 1)) == {
        "soon": (0, True), "late": (48, True), "well": (0, False), "left": (0, False),
        "dips": (0, True),
    }  # fmt: skip
    assert members(incidence_cohort(scans, tables, 48, SETTINGS, 1)) == {
        "late": (24, True),
        "well": (0, False),
    }


def test_a_case_is_matched_at_its_earliest_scan_within_five_years_and_nobody_is_used_twice():
    surgeries = [("early", 30, "total"), ("late", 80, "total"), ("part", 30, "partial")]
    scans, tables = history(
        {"early": "33", "late": "333", "part": "33", "well": "333", "mild": "222"}, surgeries
    )
    assert members(replacement_pairs(scans, tables, SETTINGS, 1)) == {
        "early": (0, True),
        "well": (0, False),
    }
    scans, tables = history({"late": "333", "well": "333"}, surgeries[1:2])
    assert members(replacement_pairs(scans, tables, SETTINGS, 1)) == {
        "late": (24, True),
        "well": (24, False),
    }


@pytest.fixture(scope="module")
def large():
    """OAI's size, with T2 that follows age, BMI and sex and nothing else that they are tied to."""
    rng = np.random.default_rng(1)
    people = simulate_knees(list(map(str, range(4796))), 108, rng).query("side == 'right'")
    people = people.assign(
        severity=rng.normal(size=len(people)), liability=rng.normal(0, 2, len(people))
    )
    scans = pd.concat(
        [people.assign(age_years=people["age_years"] + year) for year in range(5)],
        ignore_index=True,
    )
    scans[NAMES] = lesions.cartilage_t2(scans, rng).to_numpy()
    scans["sex"] = np.where(scans["is_female"], "female", "male")
    excess, n = scans["medial_femoral"] - 39, len(scans)
    scans["koos_pain"] = 80 - 0.34 * excess + 3 * scans["liability"] + rng.normal(0, 8, n)
    scans["kl"] = 2 * (
        0.2 * excess + rng.normal(0, 2, 4796)[np.arange(n) % 4796] + rng.logistic(size=n) > 0
    )
    return scans


def covers(table, planted, name="coefficient"):
    rows = table.set_index("factor").loc[list(planted)]
    return pd.Series(planted).between(rows[f"{name}_low"], rows[f"{name}_high"]).tolist()


def test_the_mixed_models_intervals_cover_the_planted_effects(large):
    planted = {
        "age_years": lesions.T2_PER_YEAR,
        "bmi": lesions.T2_PER_BMI,
        "male": lesions.T2_PER_MALE,
    }
    table = associations.demographic_models(large, NAMES)
    hits = [covers(rows, planted) for _, rows in table.groupby("outcome")]
    assert np.mean(hits) > 0.85
    assert (table.query("factor == 'age_years'")["p"] < 1e-10).all()
    table = associations.symptom_models(large, ["medial_femoral", "patellar"])
    for (_, rows), slope in zip(table.groupby("outcome"), (0.2, -0.34), strict=True):
        assert covers(rows, {"medial_femoral": slope, "patellar": 0}) == [True, True]


def test_the_odds_ratios_intervals_cover_the_planted_ones(large):
    rng, knees = np.random.default_rng(0), large.drop_duplicates("person_id").copy()
    quartile = pd.qcut(knees["lateral_femoral"], 4, labels=False)
    knees["is_case"] = np.log([1, 2, 4, 6])[quartile] - 3 + rng.logistic(size=len(knees)) > 0
    table = associations.quartile_odds(knees, ["lateral_femoral"]).query("not adjusted_for_kl")
    assert covers(table, {"Q2": 2, "Q3": 4, "Q4": 6}, "odds_ratio") == [True] * 3
    knees["pair"] = np.arange(len(knees)) // 2
    utility = np.log(1.5) * knees["medial_femoral"] / knees["medial_femoral"].std() + rng.gumbel(
        size=len(knees)
    )
    knees["is_case"] = utility == utility.groupby(knees["pair"]).transform("max")
    table = associations.replacement_odds(knees, NAMES, "conditional")
    assert covers(table, {"medial_femoral": 1.5, "patellar": 1}, "odds_ratio") == [True, True]


def test_the_published_v_net_takes_a_training_step():
    design = SegmenterDesign(
        architecture="vnet", size=[16, 16, 32], spacing_mm=[3, 1, 1], filters=[1] * 3, mirror=True
    )
    network = Segmenter(design, NAMES)
    batch = {"image": torch.randn(2, 16, 16, 32), "labels": torch.randint(6, (2, 16, 16, 32))}
    network.measure(network(batch), batch)["loss"].backward()
    assert all(
        weight.grad.abs().sum() > 0 for weight in network.layers.in_tr.conv_block.conv.parameters()
    )


def t2_errors(repository):
    found = repository.parquet("data/predictions/t2/compartments.parquet")
    found = found.merge(
        repository.parquet("data/predictions/t2/scans.parquet")[["row", "person_id", "month"]]
    )
    truth = repository.parquet("data/downloads/phantom/truth-t2.parquet")
    found = found.merge(truth.melt(["person_id", "side", "month"], var_name="compartment"))
    return found.assign(
        error=found["t2_ms"] - found["value"], manual_error=found["manual_t2_ms"] - found["value"]
    )


def test_masks_carried_from_dess_give_the_planted_t2_in_both_knees(finished):
    tested = t2_errors(finished).dropna(subset="manual_error")
    assert tested["manual_error"].abs().mean() < 0.7
    scans = finished.parquet("data/cohorts/t2/scans.parquet").dropna(subset="part")
    assert (scans.groupby("person_id")["part"].nunique() == 1).all()
    assert set(tested["person_id"]) == set(scans.query("part == 'test'")["person_id"])


def test_oai_zibs_masks_train_four_compartments_and_the_result_names_them(repository):
    download, zib = repository.root / "oai", repository.root / "zib"
    shutil.copytree(
        repository.root / "data/downloads/phantom",
        download,
        ignore=shutil.ignore_patterns("masks", "0000*"),
    )
    zib.mkdir()
    masks = repository.parquet("data/tables/primary/masks.parquet").query("side == 'right'")
    for person in masks["person_id"].unique()[:8]:
        six = sitk.GetArrayFromImage(
            sitk.ReadImage(repository.root / f"data/downloads/phantom/masks/{person}_dess.nii.gz")
        )
        labels = np.array([0, 2, 4, 4, 0, 0, 0], np.uint8)[six].transpose(1, 2, 0)[::-1, :, ::-1]
        sitk.WriteImage(sitk.GetImageFromArray(labels), zib / f"{person}.segmentation_masks.mhd")
    sitk.WriteImage(sitk.GetImageFromArray(labels), zib / "9999999.segmentation_masks.mhd")
    printed = repository.kneeoa("snapshot", "zib", download, "--annotations", zib)
    assert "t2: can run" in printed
    assert "1 masks are not used" in printed
    repository.set(
        {
            "snapshots.primary": "zib",
            "t2.train.epochs": 1,
            "phenotype.crop.masks": "auto",
            "phenotype.train_segmenter.epochs": 1,
        }
    )
    repository.stages("tables", "t2_cohort", "t2_segment", "t2_measure", "t2_evaluate")
    assert repository.table("t2/masks")[["mask", "scans"]].to_numpy().tolist() == [["usable", 8]]
    assert list(repository.json("reports/metrics/t2.json")["dice"]) == [*NAMES[:4], "mean"]
    assert "The masks have no PAT" in str(repository.json("reports/results/t2/result.json"))
    repository.stages("phenotype_cohort", "phenotype_prepare")
    assert set(repository.parquet("data/prepared/phenotype/dice.parquet")["structure"]) == {
        "femoral",
        "lateral_tibial",
        "medial_tibial",
    }


@pytest.mark.slow
def test_on_the_whole_phantom_the_segmenter_and_t2_meet_the_truth(tmp_path):
    repository = Repository.create(tmp_path / "whole", {}, workers=2)
    repository.run("dvc", "repro", "t2_evaluate")
    assert repository.json("reports/metrics/t2.json")["dice"]["mean"] > 0.8
    errors = t2_errors(repository)
    assert errors["error"].abs().groupby(errors["compartment"]).mean().max() < 1
