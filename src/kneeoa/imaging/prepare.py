"""Knee crops for a list of knees, streamed into one array, with every loss counted."""

import hashlib
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.imagefiles.faults import BadImage, decoding
from kneeoa.imagefiles.radiographs import decode_radiograph
from kneeoa.imagefiles.storage import files_in, iterate_files
from kneeoa.imaging.crops import CropSettings, cut_knee
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.parallel import parallel_map
from kneeoa.sources.locate import changed_images, locate_images
from kneeoa.sources.snapshot import Snapshot
from kneeoa.tables.sheets import write_csv

CHANGED = "changed since the snapshot"
SAME_PIXELS = "same pixels as another knee's image"
NO_POSITION = "no knee box"
EXCLUSIONS = Path("data/exclusions")


@dataclass(frozen=True)
class _Film:
    image_id: str
    paths: list[Path]
    size_bytes: int
    sheet_spacing_mm: float | None
    centres: dict[int, tuple[float, float] | None]  # by row; None for a ready crop


@dataclass
class _Cut:
    crops: dict[int, np.ndarray] = field(default_factory=dict)
    sha256: str | None = None
    pixel_hash: str | None = None
    exclusion: str | None = None


def prepare_knees(
    knees: pd.DataFrame, snapshot: Snapshot, settings: CropSettings, path: Path
) -> pd.DataFrame:
    """Write one crop per row of `knees` (rows of the `images` table) to the .npy file `path`.

    Returns `knees` with `row`, `sha256` and `exclusion`. A knee that never had an image has a
    null `image_id`; it is counted, but not held against `max_excluded_share`.
    """
    knees = knees.reset_index(drop=True)
    knees["row"] = knees.index
    lacks_position = knees["framing"].isin(["one_knee", "two_knees"]) & knees["centre_x"].isna()
    knees["exclusion"] = knees["exclusion"].mask(
        knees["exclusion"].isna() & lacks_position, NO_POSITION
    )
    knees["exclusion"] = knees["exclusion"].mask(knees["image_id"].isna(), "no image")
    shape = (len(knees), settings.rows, settings.columns)
    array = np.lib.format.open_memmap(path, "w+", np.float16, shape)
    films, cuts = _films(knees[knees["exclusion"].isna()], snapshot), {}
    results = parallel_map(partial(_cut, settings=settings), films, "Preparing images")
    for film, cut in zip(films, results, strict=True):
        while cut.crops:
            row, array[row] = cut.crops.popitem()
        cuts[film.image_id] = cut
    array.flush()

    def of_each_image(name: str) -> pd.Series:
        values = {image: getattr(cut, name) for image, cut in cuts.items()}
        return knees["image_id"].map(values).astype("string")

    knees["sha256"] = of_each_image("sha256")
    changed = changed_images(snapshot, {i: cut.sha256 for i, cut in cuts.items() if cut.sha256})
    is_shared = knees.groupby(of_each_image("pixel_hash"))["image_id"].transform("nunique") > 1
    exclusion = knees["exclusion"].fillna(of_each_image("exclusion"))
    exclusion = exclusion.mask(exclusion.isna() & knees["image_id"].isin(changed), CHANGED)
    knees["exclusion"] = exclusion.mask(exclusion.isna() & is_shared, SAME_PIXELS)
    _refuse_too_many(knees[knees["image_id"].notna()], snapshot, settings.max_excluded_share)
    return knees


def _films(knees: pd.DataFrame, snapshot: Snapshot) -> list[_Film]:
    if knees.empty:
        return []
    located = locate_images(snapshot).to_dict("index")
    films: dict[str, _Film] = {}
    for knee in knees.to_dict("records"):
        image, spacing = (
            knee["image_id"],
            knee["spacing_mm"] if knee["spacing_tag"] == "sheet" else None,
        )
        film = films.setdefault(
            image, _Film(image, located[image]["paths"], located[image]["size_bytes"], spacing, {})
        )
        is_crop = knee["framing"] == "crop"
        film.centres[knee["row"]] = None if is_crop else (knee["centre_x"], knee["centre_y"])
    return list(films.values())


def _cut(film: _Film, settings: CropSettings) -> _Cut:
    try:
        with decoding():
            size = sum(file.stat().st_size for path in film.paths for file in files_in(path))
            if size != film.size_bytes:
                return _Cut(exclusion=CHANGED)
            files = list(iterate_files(film.paths))
        image = decode_radiograph(files)
        stated = film.sheet_spacing_mm
        spacing = (stated, stated) if stated else image.spacing_mm
        crops = {
            row: cut_knee(image.pixels, spacing, centre, settings)
            for row, centre in film.centres.items()
        }
    except BadImage as fault:
        return _Cut(exclusion=fault.reason)
    pixel_hash = hashlib.sha256(image.pixels[::4].astype(np.float32).tobytes()).hexdigest()
    return _Cut(crops, hashlib.sha256(files[0]).hexdigest(), pixel_hash)


def _refuse_too_many(knees: pd.DataFrame, snapshot: Snapshot, allowed_share: float) -> None:
    excluded = knees[knees["exclusion"].notna()]
    listing = EXCLUSIONS / f"{snapshot.name}.csv"
    listing.unlink(missing_ok=True)
    if excluded.empty:
        return
    EXCLUSIONS.mkdir(parents=True, exist_ok=True)
    write_csv(excluded[["person_id", "side", "image_id", "path", "exclusion"]], listing)
    if len(excluded) > allowed_share * len(knees):
        reasons = "; ".join(
            f"{why}: {n}" for why, n in excluded["exclusion"].value_counts().items()
        )
        raise InputError(
            f"Expected at most {allowed_share:.0%} of {snapshot.name}'s images to be unusable, and "
            f"found {len(excluded)} of {len(knees)} ({reasons}). They are listed in {listing}. "
            "Mend them and take a new snapshot, or raise `max_excluded_share` in params.yaml."
        )
