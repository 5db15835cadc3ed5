"""The `finder` stage: train the knee finder on scenes composed from the snapshot's knees."""

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveInt
from torch.nn import functional

from kneeoa.cohorts.baseline import baseline_films, is_struck_out
from kneeoa.cohorts.development import TRAIN, TUNING, SplitSettings, development_split
from kneeoa.imaging.crops import overview
from kneeoa.imaging.joint import plateau
from kneeoa.imaging.windows import Windows, WindowSettings, prepare_windows
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples
from kneeoa.learning.trainer import Job, fit
from kneeoa.networks.adopt import adopt
from kneeoa.networks.finder import FinderNetwork, find_knees
from kneeoa.networks.landmarks import LandmarkNetwork, find_contours, load_landmarks
from kneeoa.networks.scenes import compose
from kneeoa.networks.stored import model_file
from kneeoa.result import Result
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.params import Settings
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.tables.schema import KNEE, PERSON, read_tables

MIN_KNEES = 20
SOURCE_SIZE = 96  # a little more than the largest knee in a scene needs


class FinderSettings(Settings):
    weights: str
    max_knees: PositiveInt
    windows: WindowSettings
    train: Training


def run(stage: Stage) -> None:
    settings, seed = stage.params("finder", FinderSettings), stage.seed
    splits, snapshot = stage.params("splits", SplitSettings), snapshot_for(stage, "primary")
    folder, landmarks = stage.input("data/tables"), model_file(stage.input("models/landmarks"))
    result = Result("finder", "The knee finder")
    if adopt(stage, result, settings.weights):
        return
    tables = read_tables(folder / "primary")
    knees = baseline_films(tables["images"]).merge(
        development_split(tables, splits, seed), on=PERSON
    )
    # A graded knee is a natural one, so every implant in a scene is one that was drawn.
    knees = knees.merge(tables["xray_readings"].query("month == 0").dropna(subset="kl")[KNEE])
    knees = knees[knees["framing"].isin(["crop"]) | knees["centre_x"].notna()]
    knees = knees[~is_struck_out(knees, tables, "knee_frontal")]
    is_test = ~knees["part"].isin([TRAIN, TUNING])
    learnt = knees[~is_test].sample(frac=1, random_state=seed).head(settings.max_knees)
    if len(learnt) < MIN_KNEES or learnt["part"].nunique() < 2:
        raise InputError(
            f"Expected at least {MIN_KNEES} graded crops or boxed knees, and {snapshot.name} has "
            f"{len(learnt)}. Set `finder.weights: shipped`."
        )
    chosen = pd.concat([learnt, knees[is_test]])
    windows = prepare_windows(chosen, snapshot, settings.windows, stage.checkpoints(), "finder")
    knees = windows.knees[windows.knees["part"].isin([TRAIN, TUNING])]
    arrays = _sources(windows, knees.index, load_landmarks(landmarks))
    train, tuning = (
        Examples(arrays, np.flatnonzero(knees["part"] == p), compose) for p in (TRAIN, TUNING)
    )
    job = Job("finder", FinderNetwork, train, tuning, settings.train)
    network, _ = fit(job, seed, stage.checkpoints())
    assert isinstance(network, FinderNetwork)
    description = {"knees": len(train), "simulated": stage.is_simulated}
    save_network(network, model_file(stage.output("models/finder")), "finder", description)
    result.methods.append(
        f"The finder learnt from {len(train) * settings.train.epochs:,} scenes composed from "
        f"{len(train):,} knees, with drawn implants, and was tested on single natural knees."
    )
    _test(result, network, windows)
    result.write(stage)


def _sources(windows: Windows, rows: pd.Index, landmarks: LandmarkNetwork) -> dict[str, np.ndarray]:
    small, points = [], []
    for _, pixels in windows.chunks(rows, "Finding plateaus"):
        points.append(find_contours(landmarks, pixels).points * SOURCE_SIZE / pixels.shape[1])
        images = torch.from_numpy(pixels)[None]
        small.append(
            functional.interpolate(images, SOURCE_SIZE, mode="bilinear", antialias=True)[0].half()
        )
    centre, axis = plateau(np.concatenate(points).astype(np.complex64))
    return {"window": torch.cat(small).numpy(), "centre": centre, "axis": axis}


def _test(result: Result, network: FinderNetwork, windows: Windows) -> None:
    rows = []
    knees = windows.knees[windows.knees["part"] != TRAIN]
    for chosen, pixels in windows.chunks(knees.index, "Testing"):
        for (part, side), window in zip(
            knees.loc[chosen, ["part", "side"]].to_numpy(), pixels, strict=True
        ):
            found = find_knees(network, overview(window[:, ::-1] if side == "left" else window))
            told = found[0].side if len(found) == 1 else None
            rows.append(
                {
                    "part": part,
                    "found_share": len(found) == 1,
                    "false_implant_share": any(knee.has_implant for knee in found),
                    "right_side_share": told == side,
                    "wrong_side_share": told not in (None, side),
                }
            )
    groups = pd.DataFrame(rows).groupby("part")
    result.metrics |= groups.mean().drop(index=TUNING).to_dict("index")
    table = groups.mean().assign(knees=groups.size()).reset_index()
    result.add_table("crops", "The finder on single knees that it never trained on", table)
