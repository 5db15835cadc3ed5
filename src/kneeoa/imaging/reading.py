"""Reading the images of a list of knees, once each, with every loss counted."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from kneeoa import imagefiles
from kneeoa.imagefiles.faults import NOT_FOUND, UNREADABLE, BadImage, decoding
from kneeoa.imagefiles.radiographs import decode_radiograph
from kneeoa.imagefiles.storage import files_in, iterate_files
from kneeoa.imagefiles.volumes import decode_volume
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import hash_path, hash_value
from kneeoa.runtime.memo import remembered_map
from kneeoa.runtime.stage import package_versions
from kneeoa.sources.locate import changed_images, locate_images
from kneeoa.sources.snapshot import Snapshot
from kneeoa.tables.schema import FROM_KNEE, FROM_SHEET
from kneeoa.tables.sheets import write_csv

CHANGED = "changed since the snapshot"
SAME_PIXELS = "same pixels as another knee's image"
NO_IMAGE = "no image"
EXCLUSIONS = Path("data/exclusions")
DECODING_COLUMNS = ("view", "side", "spacing_tag", "spacing_mm")

Row = dict[str, Any]
Product = TypeVar("Product")


@dataclass(frozen=True)
class Work(Generic[Product]):
    """What a worker makes of a `Radiograph` or `Volume` and its knees. It is remembered."""

    label: str
    make: Callable[[Any, list[Row]], Product]
    recipe: Any  # as JSON: whatever else decides the product, beyond `imaging`'s own code
    columns: Sequence[str] = ()  # of the knees; `make` sees no others
    options: dict[str, Any] = field(default_factory=dict)  # for the parallel map


@dataclass(frozen=True)
class _Series:
    paths: list[Path]
    size_bytes: int
    knees: list[Row]

    def key(self) -> str:
        try:
            stats = [(str(file), file.stat()) for path in self.paths for file in files_in(path)]
        except OSError:
            return ""
        files = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
        return hash_value([files, self.size_bytes, repr(self.knees)])


def read_knees(
    knees: pd.DataFrame,
    snapshot: Snapshot,
    work: Work[Product],
    keep: Callable[[Product, list[int]], None],
) -> pd.DataFrame:
    """For each image of `knees` (rows of `images`): `work` in a worker, then `keep` here.

    `keep` gets the positions of that image's knees. Returns `knees` with `row`, `sha256` and any
    new `exclusion`.
    """
    knees = knees.reset_index(drop=True)
    knees["row"] = knees.index
    knees["exclusion"] = knees["exclusion"].mask(knees["image_id"].isna(), NO_IMAGE)
    wanted = knees[knees["exclusion"].isna()]
    located = locate_images(snapshot).to_dict("index") if len(wanted) else {}
    records = knees[[*DECODING_COLUMNS, *work.columns]].to_dict("records")
    rows: dict[str, list[int]] = {}
    for row, image in wanted["image_id"].items():
        rows.setdefault(image, []).append(row)
    series = [_Series(**located[i], knees=[records[row] for row in rows[i]]) for i in rows]
    results = remembered_map(
        partial(_read, make=work.make),
        series,
        [one.key() for one in series],
        work.label,
        [work.label, work.recipe, _code()],
        # These two may be a permission or a network error that passes.
        lambda result: result[1].get("exclusion") not in (UNREADABLE, NOT_FOUND),
        **work.options,
    )
    facts = {}
    for image, (product, fact) in zip(rows, results, strict=True):
        facts[image] = fact
        if product is not None:
            keep(product, rows[image])
    found = pd.DataFrame(facts.values(), list(facts), ["sha256", "pixels", "exclusion"], "string")
    changed = changed_images(snapshot, found["sha256"].dropna().to_dict())
    is_copy = found["pixels"].notna() & found["pixels"].duplicated(keep=False)
    found.loc[is_copy, "exclusion"] = SAME_PIXELS
    found.loc[found.index.isin(changed), "exclusion"] = CHANGED
    found = found.reindex(knees["image_id"]).set_axis(knees.index)
    return knees.assign(
        sha256=found["sha256"], exclusion=knees["exclusion"].fillna(found["exclusion"])
    )


@cache
def _code() -> list[Any]:
    folders = Path(__file__).parent, Path(imagefiles.__file__).parent
    return [*map(hash_path, folders), package_versions()]


def _read(
    series: _Series, make: Callable[[Any, list[Row]], Product]
) -> tuple[Product | None, dict[str, str]]:
    knee, checksum = series.knees[0], hashlib.sha256()
    try:
        with decoding():
            size = sum(file.stat().st_size for path in series.paths for file in files_in(path))
            if size != series.size_bytes:
                return None, {"exclusion": CHANGED}
            files = list(iterate_files(series.paths))
        image: Any
        if knee["view"] == "knee_frontal":
            image = decode_radiograph(files)
            sample = image.pixels[::4]
            if knee["spacing_tag"] in (FROM_SHEET, FROM_KNEE):
                image = replace(image, spacing_mm=(knee["spacing_mm"],) * 2)
        else:
            image = decode_volume(series.paths[0], files, knee["side"])
            sample = image.voxels[0, :, ::4]
        product = make(image, series.knees)
    except BadImage as fault:
        return None, {"exclusion": fault.reason}
    for file in files:
        checksum.update(file)
    pixels = hashlib.sha256(sample.astype(np.float32).tobytes())
    return product, {"sha256": checksum.hexdigest(), "pixels": pixels.hexdigest()}


def exclude(knees: pd.DataFrame, is_excluded: np.ndarray | pd.Series, reason: str) -> None:
    knees.loc[knees["exclusion"].isna() & is_excluded, "exclusion"] = reason


def refuse_too_many(knees: pd.DataFrame, allowed_share: float, name: str) -> None:
    """List the unusable images in data/exclusions/NAME.csv, and stop if there are too many.

    A knee that never had an image is counted in the results, but not held against the share.
    """
    knees = knees[knees["image_id"].notna()]
    excluded, listing = knees[knees["exclusion"].notna()], EXCLUSIONS / f"{name}.csv"
    listing.unlink(missing_ok=True)
    if excluded.empty:
        return
    EXCLUSIONS.mkdir(parents=True, exist_ok=True)
    write_csv(excluded[["person_id", "side", "image_id", "path", "exclusion"]], listing)
    if len(excluded) > allowed_share * len(knees):
        counts = "; ".join(f"{why}: {n}" for why, n in excluded["exclusion"].value_counts().items())
        raise InputError(
            f"Expected at most {allowed_share:.0%} of the images to be unusable, and found "
            f"{len(excluded)} of {len(knees)} ({counts}). "
            f"They are listed in {listing}. Mend them and take a new snapshot, or raise "
            "`max_excluded_share` in params.yaml."
        )
