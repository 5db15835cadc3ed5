"""The `shape_prepare` stage: each knee's contours, joint-space widths, patches and joint view."""

import numpy as np
import pandas as pd
import torch

from kneeoa.imaging.joint import joint_space_widths, level, plateau
from kneeoa.imaging.views import cut_views, standardise, unit_range
from kneeoa.imaging.windows import annotations_in, prepare_windows
from kneeoa.learning.saved import load_weights
from kneeoa.networks.landmarks import Contours, find_contours, load_landmarks
from kneeoa.networks.stored import model_file
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import write_json
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.studies.shape import patches
from kneeoa.studies.shape.patches import PATCH_PIXELS
from kneeoa.studies.shape.settings import PrepareSettings
from kneeoa.tables.schema import FROM_KNEE, KNEE, POINTS

KEPT = [
    *KNEE,
    "part",
    "kl",
    "has_oa",
    "confidence",
    "minimum",
    "lateral",
    "medial",
    "sha256",
    "exclusion",
]


def run(stage: Stage) -> None:
    settings = stage.params("shape.prepare", PrepareSettings)
    cohort = pd.read_parquet(stage.input("data/cohorts/shape") / "knees.parquet")
    located, tables = stage.input("data/located"), stage.input("data/tables")
    weights, out = model_file(stage.input("models/landmarks")), stage.output("data/prepared/shape")
    network = load_landmarks(weights)
    shapes = {
        "patch": (1, PATCH_PIXELS, PATCH_PIXELS),
        "margins": (4, PATCH_PIXELS, PATCH_PIXELS),
        "joint": (settings.joint_rows, settings.joint_columns),
    }
    arrays = {
        name: np.lib.format.open_memmap(
            out / f"{name}.npy", "w+", np.float16, (len(cohort), *shape)
        )
        for name, shape in shapes.items()
    }
    points, listed, is_interpolated = np.full((len(cohort), POINTS), np.nan, complex), [], False
    for role in ("primary", "external"):
        wanted = cohort[cohort["role"] == role]
        films = wanted.merge(pd.read_parquet(located / f"{role}.parquet"), on=KNEE, how="left")
        snapshot = snapshot_for(stage, role)
        windows = prepare_windows(films, snapshot, settings.windows, stage.checkpoints(), "shape")
        supplied = None
        if settings.landmarks == "supplied":
            given = annotations_in(windows, pd.read_parquet(tables / role / "landmarks.parquet"))
            supplied, is_given = given.points, ~np.isnan(given.points[:, 0])
            is_interpolated |= not given.is_annotated[is_given].all()
            _exclude(windows.listed, ~is_given, "no supplied landmarks")
        confidence = np.full(len(films), np.nan)
        for rows, pixels in windows.chunks(windows.knees.index, "Measuring knees"):
            found = (
                find_contours(network, pixels)
                if supplied is None
                else Contours(supplied[rows], np.ones(len(rows)), pixels)
            )
            places = wanted.index[rows]
            points[places], confidence[rows] = found.points, found.confidence
            for name, views in _cut(found.windows, found.points, settings).items():
                arrays[name][places] = views
        _exclude(
            windows.listed, confidence < settings.min_confidence, "landmarks below min_confidence"
        )
        listed.append(windows.listed.assign(confidence=confidence).set_axis(wanted.index))
    knees = pd.concat(listed).sort_index()
    if knees["exclusion"].notna().all():
        raise NotRun("No graded knee has a usable radiograph and landmarks.")
    unit, per_pixel = _unit(knees, points, settings)
    is_usable = knees["exclusion"].isna().to_numpy()
    points[is_usable] = level(points[is_usable]) * per_pixel[is_usable, None]
    widths = pd.DataFrame(map(joint_space_widths, points[is_usable]), knees.index[is_usable])
    knees.join(widths)[KEPT].to_parquet(out / "knees.parquet", index=False)
    np.save(out / "points.npy", points)
    description = load_weights(weights, "landmarks")[1]
    if settings.landmarks == "network":
        is_interpolated = description["annotated_points"] < POINTS
    write_json(
        out / "settings.json",
        settings.model_dump() | {"unit": unit, "is_interpolated": is_interpolated},
    )


def _exclude(knees: pd.DataFrame, is_excluded: np.ndarray, reason: str) -> None:
    knees.loc[knees["exclusion"].isna() & is_excluded, "exclusion"] = reason


def _cut(
    pixels: np.ndarray, points: np.ndarray, settings: PrepareSettings
) -> dict[str, np.ndarray]:
    images = unit_range(torch.from_numpy(pixels))

    def cut(frame: tuple, rows: int = PATCH_PIXELS, columns: int = PATCH_PIXELS) -> torch.Tensor:
        centres, axes = map(torch.from_numpy, frame)
        return cut_views(images, centres, axes, rows, columns)

    views = {
        "patch": cut(patches.tibial_patch(points))[:, None],
        "margins": torch.stack([cut(frame) for frame in patches.margin_patches(points)], 1),
        "joint": standardise(
            cut(patches.joint_view(points), settings.joint_rows, settings.joint_columns)
        ),
    }
    return {name: view.numpy() for name, view in views.items()}


def _unit(
    knees: pd.DataFrame, points: np.ndarray, settings: PrepareSettings
) -> tuple[str, np.ndarray]:
    """Millimetres need a real spacing on nearly every knee of every set. The few without leave."""
    spacing = knees["spacing_mm"].mask(knees["spacing_tag"].isin([FROM_KNEE]))
    lacking = spacing.isna()[knees["exclusion"].isna()].groupby(knees["part"]).mean()
    if settings.distances == "mm" and lacking.max() <= settings.windows.max_excluded_share:
        _exclude(knees, spacing.isna().to_numpy(), "no pixel spacing")
        return "mm", spacing.to_numpy(float, na_value=np.nan) * knees[
            "span_x"
        ].to_numpy() / settings.windows.size
    return "tibial_width", 1 / np.abs(plateau(points)[1])
