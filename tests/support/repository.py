"""A study repository in a temporary folder, driven as a user drives it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

PROJECT = Path(__file__).parents[2]
COPIED = [
    "src", "presets", "weights", "dvc.yaml", "params.yaml", ".gitignore", ".dvcignore",
    ".dvc/config", ".dvc/.gitignore", "data/snapshots/none", "data/curated",
]  # fmt: skip
SMALL = {
    "phantom.oai_people": 240,
    "phantom.most_people": 40,
    "tkr.cohort.outer_folds": 3,
    "tkr.variants.dl": False,
    "tkr.variants.dl_tl": False,
    "tkr.train.epochs": 2,
    "tkr.pretrain.epochs": 6,
    "tkr.pretrain.batch_size": 16,
    "tkr.finetune.epochs": 1,
    "tkr.evaluate.bootstrap_draws": 200,
    "shape.train.epochs": 2,
    "shape.train_joint.epochs": 1,
    "shape.networks.margins": False,
    "shape.evaluate.bootstrap_draws": 200,
    "phantom.mri_people": 90,
    "landmarks.max_knees": 120,
    "landmarks.train.epochs": 18,
    "grader.train.epochs": 3,
    "survival.bootstrap_draws": 200,
    "t2.train.epochs": 8,
    "t2.fit.low_count_percentile": 0.0,
    "t2.evaluate.folds": 3,
    "t2.evaluate.bootstrap_draws": 200,
    "phenotype.cohort.target_people": 20,
    "phenotype.cohort.tuning_share": 0.25,
    "phenotype.crop.masks": "none",
    "phenotype.classifier.target_folds": 2,
    "phenotype.train.epochs": 3,
    "phenotype.adapt.epochs": 1,
    "phenotype.target_only.epochs": 1,
    "phenotype.evaluate.bootstrap_draws": 200,
    "pain.cohort.min_kl": 0,
    "pain.models.outer_folds": 2,
    "pain.models.inner_folds": 2,
    "pain.models.trees": 5,
    "pain.train.epochs": 2,
    "pain.evaluate.bootstrap_draws": 200,
}


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if source.is_dir() else shutil.copy)(source, target)


class Repository:
    def __init__(self, root):
        self.root = Path(root)
        self.env = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": "src",
            "OMP_NUM_THREADS": "1",  # tests run side by side
            "DVC_SITE_CACHE_DIR": str(self.root.parent / "dvc-site-cache"),
        }
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"}

    @classmethod
    def create(cls, root, changes=SMALL, workers=1):
        for name in COPIED:
            copy(PROJECT / name, root / name)
        repository = cls(root)
        repository.set(changes)
        (root / "local.toml").write_text(f"workers = {workers}\n")
        repository.run("git", "init", "--quiet")
        repository.commit()
        return repository

    def duplicate(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Repository(root)

    def run(self, *command, fails=False):
        done = subprocess.run(
            [str(word) for word in command], cwd=self.root, env=self.env, text=True, check=False,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        assert bool(done.returncode) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def stages(self, *names):
        return "".join(self.kneeoa("stage", name) for name in names)

    def kneeoa(self, *words, fails=False):
        return self.run("python", "-m", "kneeoa", *words, fails=fails)

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "state")

    def set(self, values):
        params = YAML().load(self.root / "params.yaml")
        for key, value in values.items():
            *sections, leaf = key.split(".")
            params.mlget(sections)[leaf] = value
        YAML().dump(params, self.root / "params.yaml")

    def parquet(self, name):
        return pd.read_parquet(self.root / name)

    def table(self, name):
        return pd.read_csv(self.root / f"reports/tables/{name}.csv")

    def metrics(self):
        files = (self.root / "reports/metrics").glob("*.json")
        return {path.stem: self.json(path) for path in files if "provenance" not in path.name}

    def json(self, name):
        return json.loads((self.root / name).read_text())


def stages_run(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]
