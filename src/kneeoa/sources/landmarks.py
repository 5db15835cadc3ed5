"""Annotated joint contours, from KNEEL's table or BoneFinder's .pts files.

A knee has 30 points: 17 on the tibia, then 13 on the femur, each running lateral to medial. KNEEL
has every second one.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.sources.annotations import ADVICE, first_line_words, path_key
from kneeoa.sources.cells import categories, undo_float
from kneeoa.sources.textfiles import read_columns
from kneeoa.sources.variables import Findings
from kneeoa.tables.schema import KNEE_VISIT, POINTS, TIBIAL_POINTS

KNEEL_COLUMNS = ["subject_id", "side", "tibia", "femur", "bbox"]
KNEEL_POINTS = [*range(0, TIBIAL_POINTS, 2), *range(TIBIAL_POINTS, POINTS, 2)]
KNEEL_SPACING_MM, KNEEL_PADDING = 0.3, 100
BONEFINDER_POINTS = [*range(47, 64), *range(12, 25)]
# No tibia is this wide in millimetres, and none this narrow in a film's pixels.
WIDEST_TIBIA_MM = 130


def _is_kneel(path: Path) -> bool:
    return set(KNEEL_COLUMNS) <= first_line_words(path)


def is_landmark_file(path: Path) -> bool:
    return path.suffix.lower() == ".pts" or _is_kneel(path)


def read_annotated(
    files: list[Path], manifest: pd.DataFrame, notes: list[str]
) -> pd.DataFrame | None:
    """Points as annotated: x and y in `unit`, from the film's top left, or right if mirrored.

    `manifest` has `image_id` and `path`; .pts files are tied to images here, so no path is kept.
    """
    frames = [_read_kneel(path) for path in files if _is_kneel(path)]
    point_files = [path for path in files if path.suffix.lower() == ".pts"]
    images = _image_lookup(manifest) if point_files else {}
    orphans = 0
    for path in point_files:
        stem, ending = re.fullmatch(r"(?i)(.*?)(_[flr]|)\.pts", path.as_posix()).groups()  # type: ignore[union-attr]
        key = path_key(stem)
        found = next(filter(None, (images.get(key[start:]) for start in range(len(key)))), None)
        if found:
            frames.append(_read_pts(path, ending.lower()).assign(image_id=found))
        orphans += not found
    if orphans:
        notes.append(f"{orphans:,} .pts files match no single image by name, and are not used.")
    if not frames:
        return None
    columns = ["person_id", "image_id", "side", "point", "x", "y", "unit", "is_mirrored"]
    rows = pd.concat(frames, ignore_index=True).reindex(columns=columns).drop_duplicates()
    return rows.astype(dict.fromkeys(["person_id", "image_id", "side", "unit"], "string"))


def _image_lookup(manifest: pd.DataFrame) -> dict[tuple[str, ...], str | None]:
    """By the last folders of a path, or its name alone. None where that is not one image."""
    images: dict[tuple[str, ...], str | None] = {}
    for image, path in zip(manifest["image_id"], manifest["path"], strict=True):
        key = path_key(path)
        for start in range(len(key)):
            images[key[start:]] = None if key[start:] in images else image
    return images


def _read_kneel(path: Path) -> pd.DataFrame:
    cells = read_columns(path, KNEEL_COLUMNS)
    cells = cells[(cells != "").any(axis=1)]
    side = categories(cells["side"], {"l": "left", "r": "right"}, ADVICE)
    try:
        points = (cells["tibia"] + "," + cells["femur"]).str.split(",").tolist()
        x, y = np.array(points, float).reshape(len(cells), len(KNEEL_POINTS), 2).transpose(2, 0, 1)
        left, top, right, _ = np.array(cells["bbox"].str.split(",").tolist(), float).T[..., None]
    except ValueError as error:
        raise InputError(
            f"Expected 16 points and a box in every row of {path.name}. {ADVICE}"
        ) from error
    x = np.where(side.isin(["left"]).to_numpy()[:, None], right - x, left + x)
    knees = pd.DataFrame({"person_id": undo_float(cells["subject_id"]), "side": side})
    return knees.merge(pd.DataFrame({"point": KNEEL_POINTS}), how="cross").assign(
        x=(x.ravel() - KNEEL_PADDING) * KNEEL_SPACING_MM,
        y=((top + y).ravel() - KNEEL_PADDING) * KNEEL_SPACING_MM,
        unit="mm",
        is_mirrored=False,
    )


def _read_pts(path: Path, ending: str) -> pd.DataFrame:
    """`001.pts` is the left knee, and `001_f.pts` the right knee on the mirrored film."""
    try:
        inside = path.read_text("utf-8-sig", "replace").split("{")[1].split("}")[0]
        points = np.array(inside.split(), float).reshape(-1, 2)
        x, y = (points if len(points) == POINTS else points[BONEFINDER_POINTS]).T
    except (IndexError, ValueError) as error:
        raise InputError(
            f"Expected BoneFinder's 74 points, or our {POINTS}, between braces in {path}, and "
            "found something else. Correct it, or move it away."
        ) from error
    is_mm = ending in ("", "_f") and np.ptp(x[:TIBIAL_POINTS]) < WIDEST_TIBIA_MM
    return pd.DataFrame({"point": range(POINTS), "x": x, "y": y}).assign(
        side="right" if ending in ("_f", "_r") else "left",
        unit="mm" if is_mm else "pixel",
        is_mirrored=ending == "_f",
    )


def place_landmarks(
    annotated: pd.DataFrame, images: pd.DataFrame, findings: Findings
) -> pd.DataFrame:
    """The `landmarks` table, for each knee's chosen image, in that image's pixels.

    Millimetres cannot be placed on a ready crop, whose origin and scale are unknown. They are kept
    with `is_placed` false, for a stage that can look at the pixels.
    """
    films = images[images["exclusion"].isna() & images["view"].isin(["knee_frontal"])]
    films = films[[*KNEE_VISIT, "image_id", "framing", "spacing_mm", "columns"]]
    by_image = annotated.dropna(subset="image_id").drop(columns="person_id")
    by_person = annotated.dropna(subset="person_id").drop(columns="image_id")
    points = films.merge(by_image, on=["image_id", "side"])
    baseline = films[films["month"].isin([0]) & films["source"].isin(["oai"])]
    # A knee's own 30 points are better than KNEEL's 16.
    baseline = baseline.merge(
        points[["image_id", "side"]].drop_duplicates(), how="left", indicator=True
    )
    baseline = baseline[baseline.pop("_merge") == "left_only"]
    points = pd.concat(
        [points, baseline.merge(by_person, on=["person_id", "side"])], ignore_index=True
    )
    is_mm = points["unit"].isin(["mm"])
    is_placed = ~is_mm | (points["spacing_mm"].notna() & ~points["framing"].isin(["crop"]))
    pixel_size = points["spacing_mm"].astype("Float64").where(is_mm & is_placed, 1)
    x = points["x"] / pixel_size
    right_edge = points["columns"].astype("Float64").where(is_placed, 0)
    points = points.assign(
        x=x.mask(points["is_mirrored"], right_edge - x),
        y=points["y"] / pixel_size,
        is_placed=is_placed,
    )
    listed = len(annotated.drop_duplicates(["person_id", "image_id", "side"]))
    findings.notes.append(
        f"{len(points.drop_duplicates(KNEE_VISIT)):,} of {listed:,} annotated knees have an image."
    )
    return points


def centre_on_landmarks(images: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    """On a whole film without a box, the annotated joint says where the knee is."""
    centres = points[points["is_placed"]].groupby(["image_id", "side"])[["x", "y"]].mean()
    placed = images[["image_id", "side"]].join(centres, on=["image_id", "side"])
    placed = placed[images["framing"].isin(["one_knee", "two_knees"])]
    given = images.reindex(columns=["centre_x", "centre_y"]).astype("Float64")
    return images.assign(
        centre_x=given["centre_x"].fillna(placed["x"] / images["columns"]),
        centre_y=given["centre_y"].fillna(placed["y"] / images["rows"]),
    )
