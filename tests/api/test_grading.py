"""The shipped grader, on real radiographs."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from scipy import ndimage
from sklearn.metrics import cohen_kappa_score
from support.handmade import dataset, save
from typer.testing import CliRunner

from kneeoa.api.grading import SAW_OAI, SIMULATED, grade_files
from kneeoa.cli.app import app
from kneeoa.networks.grader import CHANCES
from kneeoa.networks.stored import SHIPPED


def test_one_command_grades_films_and_crops_and_survives_bad_files(real_data):
    Path("in").mkdir()
    shutil.copy(real_data / "films/bilateral/01.jpg", "in/a.jpg")
    crop = sorted(real_data.glob("kl-crops/val/4/*R.jpg"))[0]
    shutil.copy(crop, "in")
    Path("in/b.dcm").write_bytes(b"\0" * 128 + b"DICM cut short")
    cloud = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(300, 300)), 9)
    Image.fromarray((128 + 900 * cloud).clip(0, 255).astype("u1")).save("in/c.png")
    done = CliRunner().invoke(
        app, ["grade", "in", "--out", "out/grades.csv", "--pictures", "shown"]
    )
    rows = pd.read_csv("out/grades.csv")
    assert sorted(rows["status"]) == ["implant", "no_knee", "ok", "ok", "unreadable"]
    assert (rows[["kl", "p_oa", "tkr_score"]].notna().all(axis=1) == (rows["status"] == "ok")).all()
    graded = rows[rows["status"] == "ok"]
    assert graded[CHANCES].sum(axis=1).tolist() == pytest.approx([1, 1], abs=1e-4)
    assert ((graded["kl"] >= 2) == (graded["p_oa"] > 0.5)).all()
    assert graded.iloc[0][["side", "note"]].tolist() == ["right", SAW_OAI]
    assert graded.iloc[0]["kl"] >= 3
    assert "saw most of OAI" in done.output
    assert len(list(Path("shown").glob("*.png"))) == 2


def test_grades_agree_with_the_readers_and_survive_another_framing(real_data):
    crops = sorted(real_data.glob("kl-crops/train/*/*.jpg"))[::150]
    for path in crops:
        picture = Image.open(path).convert("L")
        large = ImageOps.expand(ImageOps.mirror(picture).resize((520, 520)), 90)
        save(dataset(4095 - 16 * np.asarray(large, np.uint16), "MONOCHROME1"), f"{path.stem}.dcm")
    plain = grade_files(crops)["kl"].astype(float)
    changed = grade_files([Path(f"{path.stem}.dcm") for path in crops])["kl"].astype(float)
    assert (
        cohen_kappa_score(
            [int(path.parent.name) for path in crops], plain.astype(int), weights="quadratic"
        )
        > 0.8
    )
    assert (plain == changed).mean() > 0.8


def test_a_users_own_model_is_used_and_a_simulated_one_says_so(finished, real_data):
    crop = sorted(real_data.glob("kl-crops/train/0/*.jpg"))[0]
    [own] = grade_files([crop], model=finished.root / "models/grader").to_dict("records")
    assert own["note"] == SIMULATED
    assert own["p_oa"] != grade_files([crop])["p_oa"][0]


def test_the_shipped_weights_are_within_forty_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 40e6
