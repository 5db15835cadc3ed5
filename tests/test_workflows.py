"""What users do around a run: trace, plan, share, queue, install, and recover."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest
from support.repository import PROJECT, SMALL, Repository, stages_run


def test_trace_leads_to_the_download_and_notices_what_has_changed(repository):
    printed = repository.kneeoa("trace", "reports/tables/t2/table4.csv")
    stages = [line.split(":")[0] for line in printed.splitlines() if ": run, code" in line]
    assert set(stages) == {"t2_evaluate", "t2_measure", "t2_segment", "t2_cohort", "tables"}
    assert "download: data/downloads/phantom\n" in printed
    assert printed.endswith("The workspace still matches.\n")
    repository.set({"t2.train.epochs": 99})
    with (repository.root / "src/kneeoa/studies/t2/cohort.py").open("a") as source:
        source.write("# edited\n")
    printed = repository.kneeoa("trace", "models/t2/segmenter.safetensors")
    assert "CHANGED: `t2.train` in params.yaml differs" in printed
    assert "CHANGED: the code differs" in printed
    assert "no provenance names" in repository.kneeoa("trace", "params.yaml", fails=True)


def test_plan_gives_the_real_cohort_sizes_and_grows_with_the_preset(repository):
    pairs = repository.json("reports/metrics/tkr.json")["cohort"]["pairs"]
    repository.set({"tkr.train.epochs": 10**7, "studies.pain": False})
    lines = {line.split()[0]: line for line in repository.kneeoa("plan").splitlines() if line}
    assert f" {pairs} pairs" in lines["tkr"]
    assert "days" in lines["tkr"]
    assert " min" in lines["t2"]
    assert "switched off" in lines["pain"]


def test_a_pushed_result_is_whole_in_a_fresh_clone(repository, tmp_path):
    repository.run("dvc", "remote", "add", "--default", "lab", tmp_path / "remote")
    repository.commit()
    repository.run("dvc", "push")
    repository.run("git", "clone", "--quiet", ".", tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert stages_run(clone.run("dvc", "repro")) == []
    assert (clone.root / "reports/index.html").read_bytes() == (
        repository.root / "reports/index.html"
    ).read_bytes()


def test_a_temporary_experiment_runs_its_own_code_finds_the_images_and_is_one_wandb_run(repository):
    source = repository.root / "src/kneeoa/studies/pain/evaluate.py"
    source.write_text(source.read_text().replace("Who was analysed", "Edited caption"))
    repository.run(
        "dvc", "exp", "run", "--temp", "--name", "wider", "-S", "pain.prepare.width_mm=100.0"
    )
    source.write_text(source.read_text().replace("Edited caption", "Who was analysed"))
    commit = repository.run("dvc", "exp", "list", "--sha-only").split()[-1]
    result = repository.run("git", "show", f"{commit}:reports/results/pain/result.json")
    assert "Edited caption" in result
    runs = list((repository.root / ".kneeoa/wandb").rglob("*.wandb"))
    assert sorted(b"wider" in run.read_bytes() for run in runs) == [False, True]


def test_init_makes_a_repository_that_dvc_accepts_and_overwrites_nothing(tmp_path):
    outside = Repository(tmp_path)
    outside.kneeoa("init", "study")
    study = Repository(tmp_path / "study")
    assert study.run("git", "status", "--short") == ""
    assert "t2_measure" in study.run("dvc", "stage", "list")
    assert "is not" in outside.kneeoa("init", "study", fails=True)


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_makes_the_report_and_grades(tmp_path, real_data, origin):
    outside, python = Repository(tmp_path), tmp_path / "venv/bin/python"
    outside.run(sys.executable, "-m", "venv", "venv")
    package = f"git+{PROJECT.as_uri()}"
    if origin == "wheel":
        outside.run(python, "-m", "pip", "wheel", "--no-deps", PROJECT)
        [package] = tmp_path.glob("*.whl")
    outside.run(python, "-m", "pip", "install", package)
    study = Repository(tmp_path / "x")
    for place in (outside, study):
        place.env["PATH"] = f"{python.parent}{os.pathsep}{os.defpath}"
        del place.env["PYTHONPATH"]
    outside.run("kneeoa", "init", "x")
    study.set(SMALL)
    study.run("dvc", "repro")
    assert "Cartilage T2" in (study.root / "reports/index.html").read_text()
    assert ",implant," in outside.run("kneeoa", "grade", real_data / "films/bilateral/01.jpg")


@pytest.mark.slow
def test_after_kills_at_random_moments_the_metrics_are_the_same(finished, fresh):
    moments = random.Random(0)
    for _ in range(12):
        with subprocess.Popen(
            ["dvc", "repro"], cwd=fresh.root, env=fresh.env, start_new_session=True
        ) as run:
            time.sleep(moments.uniform(5, 45))
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)
    fresh.run("dvc", "repro")
    assert fresh.metrics() == finished.metrics()


@pytest.mark.slow
def test_the_metrics_do_not_depend_on_the_workers_or_the_cores(finished, tmp_path):
    other = Repository.create(tmp_path / "other", workers=2)
    del other.env["OMP_NUM_THREADS"]
    other.run("dvc", "repro")
    assert other.metrics() == finished.metrics()
