"""dvc.yaml and the presets against what the code really imports and reads."""

import ast
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support.repository import PROJECT, Repository, copy

from kneeoa.api.choices import use_snapshots
from kneeoa.cohorts.development import SplitSettings
from kneeoa.imaging.crops import CropSettings
from kneeoa.learning.settings import Backbone, Training
from kneeoa.networks.graded_knees import GraderSettings
from kneeoa.networks.segmenter import SegmenterDesign
from kneeoa.networks.train_finder import FinderSettings
from kneeoa.networks.train_grader import EnsembleSettings
from kneeoa.networks.train_landmarks import LandmarkSettings
from kneeoa.result import changed_settings
from kneeoa.runtime.files import hash_path
from kneeoa.runtime.params import lookup, read_yaml
from kneeoa.runtime.stage import load_stage
from kneeoa.studies.pain import settings as pain
from kneeoa.studies.phenotype import settings as phenotype
from kneeoa.studies.shape.settings import NetworkSettings, PrepareSettings
from kneeoa.studies.survival.evaluate import SurvivalSettings
from kneeoa.studies.t2 import settings as t2
from kneeoa.studies.tkr import settings
from kneeoa.studies.tkr.methods import PUBLISHED

STAGES = read_yaml(PROJECT / "dvc.yaml")["stages"]
OTHER_SECTIONS = {
    "splits": SplitSettings, "landmarks": LandmarkSettings, "finder": FinderSettings,
    "shape.prepare": PrepareSettings, "shape.networks": NetworkSettings, "shape.train": Training,
    "shape.train_joint": Training, "grader": GraderSettings, "survival": SurvivalSettings,
    "ensemble": EnsembleSettings,
    "t2.cohort": t2.CohortSettings, "t2.segmenter": SegmenterDesign, "t2.train": Training,
    "t2.fit": t2.FitSettings, "t2.evaluate": t2.EvaluationSettings,
    "phenotype.cohort": phenotype.CohortSettings, "phenotype.crop": phenotype.CropSettings,
    "phenotype.segmenter": SegmenterDesign, "phenotype.classifier": phenotype.ClassifierSettings,
    "phenotype.train": Training, "phenotype.adapt": Training, "phenotype.target_only": Training,
    "pain.prepare": pain.PrepareSettings, "pain.models": pain.ModelSettings, "pain.train": Training,
}  # fmt: skip


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_needs_all_that_it_declares_and_nothing_else(finished, tmp_path, monkeypatch, name):
    """It runs in a folder that holds only its declared code, data and parameters."""
    monkeypatch.chdir(finished.root)
    stage, bare = load_stage(name), Repository(tmp_path / "bare")
    for path in [*stage.deps, Path("dvc.yaml")]:
        if not (bare.root / path).exists():
            copy(path, bare.root / path)
    for path in Path("src").rglob("__init__.py"):
        if (bare.root / path).parent.exists():
            shutil.copy(path, bare.root / path)
    params = {}
    for key, value in stage.declared_params.items():
        *sections, leaf = key.split(".")
        branch = params
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[leaf] = value
    YAML().dump(params, bare.root / "params.yaml")
    # The first run had one worker, and the outputs must not depend on that.
    settings = [f"workers = {2 if name in ('phantom', 'tkr_prepare', 'pain_train') else 1}"]
    if (
        Path("data/snapshots/phantom") in stage.deps
    ):  # images lie outside DVC, where local.toml says
        roots = (f'{n} = "{finished.root}/data/downloads/{n}"' for n in ("phantom", "phantom-most"))
        settings += ["[image_roots]", *roots]
    (bare.root / "local.toml").write_text("\n".join(settings))

    bare.run("python", PROJECT / "tests/support/spy.py", name)

    used = bare.json("used.json")
    code = {path for path in stage.deps if path.parts[0] == "src"}
    assert set(used["value"]) == set(stage.declared_params)
    assert set(map(Path, used["input"])) == set(stage.deps) - code
    imported = [*map(Path, used["code"]), *Path("src/kneeoa/networks/weights").iterdir()]
    assert [path for path in code if not any(f.is_relative_to(path) for f in imported)] == []
    assert [hash_path(bare.root / path) for path in stage.outs] == list(map(hash_path, stage.outs))


def test_package_files_hold_no_code_that_a_stage_could_miss():
    for path in (PROJECT / "src").rglob("__init__.py"):
        assert len(ast.parse(path.read_text()).body) == 1, path


def test_the_lock_pins_every_package_and_holds_no_address():
    lines = (PROJECT / "constraints.txt").read_text().splitlines()
    assert all(re.fullmatch(r"#.*|[\w.-]+==[\w.]+", line) for line in lines)


@pytest.mark.parametrize("preset", ["public", "full", "published"])
def test_a_preset_is_valid_and_can_be_undone(fresh, monkeypatch, preset):
    monkeypatch.chdir(fresh.root)
    shutil.copy(PROJECT / "params.yaml", "params.yaml")
    use_snapshots("phantom", preset=preset)
    tkr = read_yaml(Path("params.yaml"))["tkr"]
    models = {
        "cohort": settings.CohortSettings, "prepare": CropSettings, "input": settings.InputSettings,
        "backbone": Backbone, "variants": settings.Variants, "train": Training,
        "pretrain": Training, "finetune": Training, "evaluate": settings.EvaluationSettings,
    }  # fmt: skip
    for section, values in tkr.items():
        models[section].model_validate(values)
    params = read_yaml(Path("params.yaml"))
    for key, model in OTHER_SECTIONS.items():
        model.model_validate(lookup(params, key))
    for study in ("t2.methods", "shape.methods", "phenotype.methods", "pain.evaluate"):
        name, paper = study.partition(".")[0], import_module(f"kneeoa.studies.{study}").PUBLISHED
        assert (changed_settings(params[name], paper) == []) == (preset == "published")
    is_published = all(
        lookup(tkr, f"{s}.{k}") == v for s in PUBLISHED for k, v in PUBLISHED[s].items()
    )
    assert is_published == (preset == "published")
    use_snapshots("phantom")
    assert read_yaml(Path("params.yaml")) == read_yaml(PROJECT / "params.yaml")
    assert "# matched or released" in Path("params.yaml").read_text()
