"""The whole pipeline on a small phantom, through DVC."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score
from support.repository import stages_run

from kneeoa.runtime.files import hash_path

METRICS = "reports/metrics/tkr.json"
RESULT = "reports/results/tkr/result.json"


def test_the_networks_learn_what_was_planted(finished):
    metrics = finished.json(METRICS)
    assert metrics["data"] == "simulated"
    assert finished.table("tkr/table3").set_index("model").loc["dl_kl_mt", "auc_low"] > 0.55
    assert metrics["kl_head"]["dl_kl_mt"]["kappa_quadratic"] > 0.6
    assert metrics["external"]["kl_head"]["dl_kl_mt"]["kappa_quadratic"] > 0.4


def test_the_headline_auc_follows_from_the_predictions_and_the_phantoms_truth(finished):
    predictions = pd.read_parquet(finished.root / "data/predictions/tkr/predictions.parquet")
    truth = pd.read_parquet(finished.root / "data/downloads/phantom/truth.parquet")
    knees = predictions.query("role == 'test' and variant == 'dl_kl_mt'").merge(truth)
    is_case, metrics = knees["replacement_days"].notna(), finished.json(METRICS)
    assert is_case.sum() == (~is_case).sum() == metrics["cohort"]["pairs"]
    for model, score in (("dl_kl_mt", "p_tkr"), ("kl_score", "kl")):
        assert metrics[model]["auc"] == pytest.approx(
            roc_auc_score(is_case, knees[score]), abs=1e-4
        )


def test_the_tables_recover_the_phantoms_truth(finished):
    for role, name in (("primary", "phantom"), ("external", "phantom-most")):
        truth = pd.read_parquet(finished.root / f"data/downloads/{name}/truth.parquet")
        truth = truth[~truth["has_implant"]].set_index(["person_id", "side"]).sort_index()
        for table, columns in (
            ("xray_readings", ["kl", "jsn_medial"]),
            ("visits", ["bmi", "womac_pain"]),
        ):
            found = pd.read_parquet(finished.root / f"data/tables/{role}/{table}.parquet")
            found = found[found["month"] == 0].set_index(["person_id", "side"]).loc[truth.index]
            np.testing.assert_allclose(found[columns].astype(float), truth[columns])


def test_every_table_and_figure_is_made_and_says_simulated(finished):
    result = finished.json(RESULT)
    tables = {
        os.path.basename(t["path"]): pd.read_csv(finished.root / t["path"])
        for t in result["tables"]
    }
    assert {f"table{number}.csv" for number in range(1, 8)} <= set(tables)
    assert all((table["data"] == "simulated").all() for table in tables.values())
    assert result["not_run"] == {}
    figures = [finished.root / figure["path"] for figure in result["figures"]]
    assert {"flow", "roc", "zombie", "confusion", "calibration", "gradcam_dl_tl_mt"} <= {
        f.stem for f in figures
    }
    for figure in figures:
        assert np.asarray(Image.open(figure).convert("L")).std() > 10
        assert "Simulated data" in figure.with_suffix(".svg").read_text()


def test_git_wandb_and_the_report_hold_no_identifier(finished):
    """The phantom's identifiers are the planted ones: they are in every table and header."""
    planted = re.compile(rb"(?<![\w.+])(1000[0-2]\d\d|M90\d\d)(?![\w+])")
    assert planted.search((finished.root / "data/downloads/phantom/knee_boxes.csv").read_bytes())
    tracked = finished.run("git", "ls-files", ":!src").split()
    logged = [path for path in (finished.root / ".kneeoa/wandb").rglob("*") if path.is_file()]
    [run] = [path for path in logged if path.suffix == ".wandb"]
    assert METRICS in tracked
    assert b"dl_tl_mt.auc" in run.read_bytes()
    assert socket.gethostname().encode() not in run.read_bytes() or len(socket.gethostname()) < 5
    for path in [*tracked, *logged, "reports/index.html"]:
        content = re.sub(rb"base64,[\w+/=]+", b"", (finished.root / path).read_bytes())
        assert not planted.search(content), path


def test_provenance_chains_from_the_metrics_to_the_snapshot(finished):
    metrics = finished.json("reports/metrics/tkr.provenance.json")
    models = finished.json("models/tkr.provenance.json")
    assert metrics["outputs"][METRICS] == hash_path(finished.root / METRICS)
    assert metrics["inputs"]["data/predictions/tkr"] == models["outputs"]["data/predictions/tkr"]
    assert models["params"]["tkr.train"]["epochs"] == 2
    assert metrics["snapshots"]["primary"]["name"] == "phantom"


def test_a_second_run_does_nothing(finished):
    assert "Data and pipelines are up to date" in finished.run("dvc", "repro")


def test_dvc_shows_one_row_with_one_named_figure_a_study(finished):
    names, values = (line.split() for line in finished.run("dvc", "metrics", "show").splitlines())
    shown = dict(zip(names, values, strict=True))
    assert len(shown) == 9
    assert shown["data"] == "simulated"
    assert float(shown["tkr.auc"]) == finished.json(METRICS)["dl_tl_mt"]["auc"]


def test_more_bootstrap_draws_retrain_nothing(repository):
    repository.set({"tkr.evaluate.bootstrap_draws": 300})
    assert stages_run(repository.run("dvc", "repro")) == ["tkr_evaluate", "report", "publish"]


def test_an_experiment_on_a_training_parameter_shows_in_metrics_diff(repository):
    output = repository.run("dvc", "exp", "run", "-S", "tkr.train.learning_rate=0.003")
    assert stages_run(output) == ["tkr_train", "tkr_evaluate", "report", "publish"]
    [headline] = json.loads(repository.run("dvc", "metrics", "diff", "--json")).values()
    assert list(headline) == ["tkr.auc"]
    every = repository.run("dvc", "metrics", "diff", "--json", "--targets", METRICS)
    changed = json.loads(every)[METRICS]
    assert changed["dl_tl_mt.auc"]["diff"] != 0
    assert "dl_kl_mt.auc" not in changed  # it has its own settings, and training is repeatable
    plots = repository.run("dvc", "plots", "diff", "--json")
    for name in ("tkr/curve_roc_main.csv", "tkr/curve_calibration.csv", "curves/tkr_train.csv"):
        [plot] = next(found for key, found in json.loads(plots)["data"].items() if name in key)
        assert set(plot["revisions"]) == {"workspace", "HEAD"}


def test_a_study_that_is_switched_off_says_so_and_leaves_no_old_result(repository):
    repository.set({"studies.tkr": False})
    repository.run("dvc", "repro")
    assert (
        "Not run. The study is switched off" in (repository.root / "reports/index.html").read_text()
    )
    assert repository.json(METRICS)["status"] == repository.json(RESULT)["status"] == "not run"
    assert not list(repository.root.glob("models/tkr*/*.safetensors"))
    assert not list(repository.root.glob("reports/*/tkr/*.csv"))


def test_shuffled_outcomes_give_an_auc_near_a_half(repository):
    """Who is the case is redrawn in every pair; a leak would let a network fit that anyway."""
    repository.set(
        {"tkr.train.epochs": 15, "tkr.train.keep_epoch": "last", "tkr.variants.dl_kl_mt": False}
    )
    path = repository.root / "data/cohorts/tkr/knees.parquet"
    knees = pd.read_parquet(path)
    swapped = np.flatnonzero(np.random.default_rng(0).random(knees["pair"].max() + 1) < 0.5)
    knees["is_case"] ^= knees["pair"].isin(swapped)
    knees.to_parquet(path)
    for stage in ("tkr_prepare", "tkr_train", "tkr_evaluate"):
        repository.kneeoa("stage", stage)
    table = repository.table("tkr/table3").drop_duplicates("model").set_index("model")
    for model in ("dl_tl_mt", "kl_clinical"):
        assert table.loc[model, "auc"] == pytest.approx(0.5, abs=0.13)
        assert table.loc[model, "auc_low"] < 0.5 < table.loc[model, "auc_high"]


def test_a_bad_grade_stops_dvc_before_training(repository):
    values = repository.root / "data/downloads/phantom/variables.yaml"
    values.write_text("values: {kl: {4: 7}}")
    script = (
        "from pathlib import Path as P; from kneeoa.sources.capture import *;"
        "(f := P('data/snapshots/bad')).mkdir();"
        "capture(Download(P('data/downloads/phantom')), f, P('c'), P('c'))"
    )
    repository.run("python", "-c", script)
    repository.kneeoa("use", "bad")
    output = repository.run("dvc", "repro", "tkr_train", fails=True)
    assert re.search(r"kl is a whole number from 0 to 4: fails in \d+ of", output)
    assert stages_run(output) == ["tables"]


@pytest.mark.slow
def test_after_a_kill_training_resumes_to_the_same_models(finished, repository):
    shutil.rmtree(repository.root / "models/tkr")
    command = ["python", "-m", "kneeoa", "stage", "tkr_train"]
    with subprocess.Popen(command, cwd=repository.root, env=repository.env) as training:
        while len(list(repository.root.glob(".kneeoa/scratch/checkpoints/*/*/dl*.pt"))) < 2:
            assert training.poll() is None
            time.sleep(0.02)
        training.send_signal(signal.SIGKILL)
    assert "dl_tl_mt-1-1: 2 of 2 epochs were already trained" in repository.run(*command)
    assert hash_path(repository.root / "models/tkr") == hash_path(finished.root / "models/tkr")


def test_the_public_set_reproduces_the_released_cohorts_kl_aucs(fresh, real_data):
    annotations = real_data / "tkr-cohort"
    assert "tkr: can run" in fresh.kneeoa(
        "snapshot", "public", real_data / "kl-crops", "--annotations", annotations
    )
    assert "Preset: public" in fresh.kneeoa("use", "public")
    fresh.set({f"tkr.variants.{name}": False for name in ("dl_tl_mt", "dl_tl", "dl", "dl_kl_mt")})
    fresh.run("dvc", "repro", "tkr_evaluate")
    metrics = fresh.json(METRICS)
    assert (metrics["data"], metrics["cohort"]["pairs"]) == ("real", 364)
    assert metrics["kl_rule"]["auc"] == pytest.approx(0.742, abs=5e-4)
    assert metrics["kl_score"]["auc"] == pytest.approx(0.850, abs=5e-4)
    assert "clinical tables" in fresh.json(RESULT)["not_run"]["KL + clinical"]
    prepared = pd.read_parquet(fresh.root / "data/prepared/tkr/primary.parquet")
    assert len(prepared.query("part == 'pairs' and exclusion.isna()")) == 521
    assert (prepared.groupby("person_id")["part"].nunique() == 1).all()


@pytest.mark.slow
def test_real_films_without_boxes_or_spacing_serve_as_the_external_set(repository, real_data):
    repository.kneeoa("snapshot", "site", real_data / "films/bilateral")
    repository.set({"snapshots.external": "site"})
    repository.run("dvc", "repro")
    graded = pd.read_csv(repository.root / "reports/tables/tkr/external_kl.csv")
    assert set(graded["knees"]) == {8}
    assert "replaced and followed-up" in str(repository.json(RESULT)["not_run"])
    shape = repository.json("reports/results/shape/result.json")
    assert "external (8 knees)" in shape["methods"][1]
    assert "distances are in tibial widths" in str(shape["departures"])


@pytest.mark.slow
def test_a_snapshot_that_is_too_small_gives_not_run_with_reasons(repository):
    repository.kneeoa("use", "phantom-most", "--preset", "phantom")
    repository.set({"landmarks.weights": "shipped", "splits.test_share": 0.0})
    repository.run("dvc", "repro")
    assert "0 pairs are too few" in repository.json(METRICS)["reason"]
    assert "a test set" in repository.json("reports/metrics/shape.json")["reason"]
