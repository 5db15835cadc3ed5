"""The `landmarks` stage: train the landmark network on the snapshot's annotations, and test it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from kneeoa.cohorts.baseline import baseline_films, is_among, is_struck_out
from kneeoa.cohorts.development import TRAIN, TUNING, SplitSettings, development_split
from kneeoa.cohorts.splits import assign_folds
from kneeoa.imaging.joint import plateau
from kneeoa.imaging.windows import (
    Annotations,
    Windows,
    WindowSettings,
    annotations_in,
    prepare_windows,
)
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples
from kneeoa.learning.trainer import Job, fit
from kneeoa.networks.adopt import adopt
from kneeoa.networks.landmarks import LandmarkDesign, LandmarkNetwork, find_contours, training_views
from kneeoa.networks.stored import SEEN, model_file
from kneeoa.plots.contours import contour_sheet
from kneeoa.result import Result
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.params import Settings
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.stats.bootstrap import Bootstrap, weighted_median
from kneeoa.tables.schema import KNEE_VISIT, PERSON, read_tables

MIN_KNEES, WORST_SHOWN, DRAWS = 20, 30, 2000


class LandmarkSettings(Settings):
    weights: str
    max_knees: PositiveInt
    poor_fit_share: float = Field(ge=0, lt=1)
    windows: WindowSettings
    design: LandmarkDesign
    train: Training


def run(stage: Stage) -> None:
    settings, seed = stage.params("landmarks", LandmarkSettings), stage.seed
    splits, snapshot = stage.params("splits", SplitSettings), snapshot_for(stage, "primary")
    tables = read_tables(stage.input("data/tables") / "primary")
    result = Result("landmarks", "The landmark network")
    if adopt(stage, result, settings.weights):
        return
    knees = baseline_films(tables["images"]).merge(
        tables["landmarks"][KNEE_VISIT].drop_duplicates()
    )
    knees = knees.merge(development_split(tables, splits, seed), on=PERSON)
    knees = knees.merge(tables["xray_readings"][[*KNEE_VISIT, "kl"]], how="left")
    # The released cohort is scored out of fold, so no network may learn from its people.
    is_reserved = is_among(knees, tables["released_pairs"]) & knees["part"].isin([TRAIN, TUNING])
    knees = knees[~is_reserved & ~is_struck_out(knees, tables, "knee_frontal")]
    # Few people, whole. With the split's own seeds, the first would all be held-out ones.
    order = assign_folds(knees["person_id"], max(1, len(knees)), seed + 2)
    knees = knees.loc[order.nsmallest(settings.max_knees).index].sort_index()
    if (knees["part"] == TRAIN).sum() < MIN_KNEES or TUNING not in set(knees["part"]):
        raise InputError(
            f"Expected at least {MIN_KNEES} annotated training knees, and {snapshot.name} has "
            f"{(knees['part'] == TRAIN).sum()}. Register landmarks with `--annotations`, or set "
            "`landmarks.weights: shipped`."
        )
    windows = prepare_windows(knees, snapshot, settings.windows, stage.checkpoints(), "landmarks")
    truth = annotations_in(windows, tables["landmarks"])
    knees = windows.knees.assign(fit=truth.fit[windows.knees.index])
    # Within each grade, because narrow joints have weak edges however well they are aligned.
    rank = knees.groupby("kl", dropna=False)["fit"].rank(pct=True)
    knees = knees[~(rank <= settings.poor_fit_share)]

    arrays: dict[str, Any] = {"window": windows.pixels, "points": truth.points}
    compose = partial(training_views, design=settings.design)
    train, tuning = (
        Examples(arrays, knees.index[knees["part"] == p].to_numpy(), compose)
        for p in (TRAIN, TUNING)
    )
    job = Job(
        "landmarks", lambda: LandmarkNetwork(settings.design, True), train, tuning, settings.train
    )
    network, _ = fit(job, seed, stage.checkpoints())
    assert isinstance(network, LandmarkNetwork)
    annotated = int(truth.is_annotated[train.rows].sum(axis=1).min())
    description = {
        "design": settings.design.model_dump(),
        "knees": len(train),
        "annotated_points": annotated,
        "simulated": stage.is_simulated,
    }
    save_network(network, model_file(stage.output("models/landmarks")), "landmarks", description)
    seen = knees.loc[knees["part"].isin([TRAIN, TUNING]), PERSON].drop_duplicates()
    seen.to_parquet(stage.output("models/landmarks") / SEEN, index=False)
    result.methods.append(
        f"The landmark network learnt from {len(train)} knees with {annotated} annotated points; "
        f"any others of its 30 were interpolated. {rank.notna().sum()} contours were aligned to "
        f"ready crops by their edges, and the {len(rank) - len(knees)} that fitted worst within "
        "their KL grade were dropped. A knee's error is the mean distance over its annotated "
        "points, as a percentage of its tibial width."
    )
    _test(result, network, windows, truth, knees, seed)
    result.write(stage)


def _test(
    result: Result,
    network: LandmarkNetwork,
    windows: Windows,
    truth: Annotations,
    knees: pd.DataFrame,
    seed: int,
) -> None:
    mean_shape = truth.points[knees.index[knees["part"] == TRAIN]].mean(axis=0)
    knees = knees[knees["part"] != TRAIN].copy()
    parts = [find_contours(network, pixels) for _, pixels in windows.chunks(knees.index, "Testing")]
    found, wanted = np.concatenate([part.points for part in parts]), truth.points[knees.index]
    knees["confidence"] = np.concatenate([part.confidence for part in parts])
    for name, points in (("error", found), ("mean_shape_error", mean_shape)):
        distance = np.abs(points - wanted).mean(axis=1, where=truth.is_annotated[knees.index])
        knees[name] = 100 * distance / np.abs(plateau(wanted)[1])
    rows = []
    for part, members in knees.groupby("part"):
        for grade, group in [("all", members), *members.groupby("kl")]:
            bootstrap = Bootstrap(pd.factorize(group["person_id"])[0], DRAWS, seed)
            error = bootstrap.interval(weighted_median(group["error"]))
            baseline = {"mean_shape_error_percent": float(group["mean_shape_error"].median())}
            rows.append(
                {
                    "part": part,
                    "kl": grade,
                    "knees": len(group),
                    **error.as_columns("median_error_percent"),
                    **baseline,
                }
            )
            if grade == "all" and part != TUNING:
                result.metrics[part] = {"median_error_percent": error.value, **baseline}
    result.add_table("errors", "Median landmark error by KL grade", pd.DataFrame(rows))
    worst = np.argsort(-knees["error"].to_numpy())[:WORST_SHOWN]
    titles = [
        f"{k['part']}, KL {k['kl']}: {k['error']:.1f}%, confidence {k['confidence']:.2f}"
        for k in knees.iloc[worst].to_dict("records")
    ]
    figure = contour_sheet(windows.pixels[knees.index[worst]], found[worst], wanted[worst], titles)
    result.figures["worst"] = "The held-out knees with the largest errors", figure
    result.figures_with_images.add("worst")
