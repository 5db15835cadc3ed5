"""The `shape_prepare` stage: each knee's contours, joint-space widths, patches and joint view."""

import numpy as np
import pandas as pd
import torch

from kneeoa.imaging.joint import joint_space_widths, level, plateau
from kneeoa.imaging.reading import exclude
from kneeoa.imaging.views import cut_views, standardise, unit_range
from kneeoa.imaging.windows import Windows, annotations_in, prepare_windows
from kneeoa.learning.saved import load_weights
from kneeoa.networks.measuring import Found, find_all_contours, show_contours
from kneeoa.networks.stored import model_file
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import write_json
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.studies.shape import patches
from kneeoa.studies.shape.patches import PATCH_PIXELS
from kneeoa.studies.shape.settings import PrepareSettings
from kneeoa.tables.schema import FROM_KNEE, KNEE, POINTS

KEPT = [
    *KNEE, "part", "kl", "has_oa", "confidence", "minimum", "lateral", "medial", "sha256",
    "exclusion",
]  # fmt: skip


def run(stage: Stage) -> None:
    settings = stage.params("shape.prepare", PrepareSettings)
    cohort = pd.read_parquet(stage.input("data/cohorts/shape") / "knees.parquet")
    located, tables = stage.input("data/located"), stage.input("data/tables")
    weights, out = model_file(stage.input("models/landmarks")), stage.output("data/prepared/shape")
    shapes = {
        "patch": (1, PATCH_PIXELS, PATCH_PIXELS),
        "margins": (4, PATCH_PIXELS, PATCH_PIXELS),
        "joint": (settings.joint_rows, settings.joint_columns),
    }
    shards = {
        name: Shard.create(out / f"{name}.npy", (len(cohort), *shapes[name])) for name in shapes
    }
    points, listed, is_interpolated = np.full((len(cohort), POINTS), np.nan, complex), [], False
    for role in ("primary", "external"):
        wanted = cohort[cohort["role"] == role]
        films = wanted.merge(pd.read_parquet(located / f"{role}.parquet"), on=KNEE, how="left")
        snapshot = snapshot_for(stage, role)
        windows = prepare_windows(films, snapshot, settings.windows, stage.checkpoints(), "shape")
        if settings.landmarks == "network":
            found = find_all_contours(windows, weights)
            is_interpolated = load_weights(weights, "landmarks")[1]["annotated_points"] < POINTS
        else:
            found, has_gaps = _supplied(
                windows, pd.read_parquet(tables / role / "landmarks.parquet")
            )
            is_interpolated |= has_gaps
        is_doubtful = found.confidence < settings.min_confidence
        exclude(windows.listed, is_doubtful, "landmarks below min_confidence")
        for rows, pixels in windows.chunks(windows.knees.index, "Cutting patches"):
            for name, views in _cut(pixels, found.points[rows], settings).items():
                shards[name][wanted.index[rows]] = views
        points[wanted.index] = found.points
        show_contours(out / role, f"Joint shape: landmarks in {snapshot.name}", windows, found)
        listed.append(windows.listed.assign(confidence=found.confidence).set_axis(wanted.index))
    knees = pd.concat(listed).sort_index()
    if knees["exclusion"].notna().all():
        raise NotRun("No graded knee has a usable radiograph and landmarks.")
    unit, per_pixel = _unit(knees, points, settings)
    is_usable = knees["exclusion"].isna().to_numpy()
    points[is_usable] = level(points[is_usable]) * per_pixel[is_usable, None]
    widths = pd.DataFrame(map(joint_space_widths, points[is_usable]), knees.index[is_usable])
    knees.join(widths)[KEPT].to_parquet(out / "knees.parquet", index=False)
    np.save(out / "points.npy", points)
    used = settings.model_dump() | {"unit": unit, "is_interpolated": is_interpolated}
    write_json(out / "settings.json", used)


def _supplied(windows: Windows, landmarks: pd.DataFrame) -> tuple[Found, bool]:
    """The annotations, and whether any of their points had to be interpolated."""
    given = annotations_in(windows, landmarks)
    is_given = ~np.isnan(given.points[:, 0])
    exclude(windows.listed, ~is_given, "no supplied landmarks")
    found = Found(given.points, np.where(is_given, 1, np.nan))
    return found, not given.is_annotated[is_given].all()


def _cut(
    pixels: np.ndarray, points: np.ndarray, settings: PrepareSettings
) -> dict[str, np.ndarray]:
    images = unit_range(torch.from_numpy(pixels))

    def cut(frame: tuple, rows: int = PATCH_PIXELS, columns: int = PATCH_PIXELS) -> torch.Tensor:
        centres, axes = map(torch.from_numpy, frame)
        return cut_views(images, centres, axes, rows, columns)

    views = {
        "patch": cut(patches.PATCHES[settings.patch](points))[:, None],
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
        exclude(knees, spacing.isna().to_numpy(), "no pixel spacing")
        return "mm", spacing.to_numpy(float, na_value=np.nan) * knees[
            "span_x"
        ].to_numpy() / settings.windows.size
    return "tibial_width", 1 / np.abs(plateau(points)[1])
