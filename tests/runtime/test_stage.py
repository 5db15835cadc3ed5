from dataclasses import replace
from pathlib import Path

import pytest

from kneeoa.learning.settings import Backbone
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic
from kneeoa.runtime.stage import Stage, run_stage


@pytest.fixture
def stage():
    for name in ("src/code.py", "data/table"):
        Path(name).parent.mkdir()
        Path(name).write_text("first")
    return Stage("train", "module", {"epochs": 1}, [Path("src"), Path("data")], [])


def test_checkpoints_belong_to_one_set_of_parameters_data_and_code(stage):
    folders = [stage.checkpoints(), replace(stage, declared_params={"epochs": 2}).checkpoints()]
    assert replace(stage).checkpoints() == folders[0]
    for name in ("src/code.py", "data/table"):
        Path(name).write_text("second")
        folders.append(replace(stage).checkpoints())
    assert len(set(folders)) == 4


def test_a_stage_cannot_use_what_it_did_not_declare(stage):
    with pytest.raises(InputError, match="Add it to its params"):
        stage.value("learning_rate")
    with pytest.raises(InputError, match="Add it to its deps"):
        stage.input("models")


def test_a_mistyped_parameter_is_named(stage):
    values = {"name": "resnet18", "stages": "4", "imagenet": True, "depht": 1}
    with pytest.raises(InputError, match=r"(?s)stages: .*found '4'.*depht"):
        replace(stage, declared_params={"backbone": values}).params("backbone", Backbone)


def test_a_stage_refuses_to_run_another_checkouts_code():
    Path("dvc.yaml").write_text("stages: {train: {meta: {module: any}}}")
    Path("params.yaml").write_text("{}")
    with pytest.raises(InputError, match="imported from elsewhere"):
        run_stage("train")


def test_a_failed_write_leaves_the_old_file():
    def fail_midway():
        with atomic(Path("file")) as partial:
            partial.write_text("half")
            raise OSError("disk full")

    Path("file").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        fail_midway()
    assert [path.read_text() for path in Path().iterdir()] == ["old"]
