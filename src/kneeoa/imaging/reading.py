"""Reading the radiographs of a list of knees, once each, with every loss counted."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from kneeoa.imagefiles.faults import BadImage, decoding
from kneeoa.imagefiles.radiographs import Radiograph, decode_radiograph
from kneeoa.imagefiles.storage import files_in, iterate_files
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.parallel import parallel_map
from kneeoa.sources.locate import changed_images, locate_images
from kneeoa.sources.snapshot import Snapshot
from kneeoa.tables.schema import FROM_KNEE, FROM_SHEET
from kneeoa.tables.sheets import write_csv

CHANGED = "changed since the snapshot"
SAME_PIXELS = "same pixels as another knee's image"
NO_IMAGE = "no image"
EXCLUSIONS = Path("data/exclusions")

Row = dict[str, Any]
Product = TypeVar("Product")


@dataclass(frozen=True)
class _Film:
    paths: list[Path]
    size_bytes: int
    knees: list[Row]


def read_knees(
    knees: pd.DataFrame,
    snapshot: Snapshot,
    work: Callable[[Radiograph, list[Row]], Product],
    keep: Callable[[Product, list[Row]], None],
    label: str,
) -> pd.DataFrame:
    """For each film of `knees` (rows of `images`): `work` in a worker, then `keep` here.

    Returns `knees` with `row`, `sha256` and any new `exclusion`.
    """
    knees = knees.reset_index(drop=True)
    knees["row"] = knees.index
    knees["exclusion"] = knees["exclusion"].mask(knees["image_id"].isna(), NO_IMAGE)
    wanted = knees[knees["exclusion"].isna()].to_dict("records")
    located = locate_images(snapshot).to_dict("index") if wanted else {}
    films: dict[str, _Film] = {}
    for knee in wanted:
        films.setdefault(
            knee["image_id"], _Film(**located[knee["image_id"]], knees=[])
        ).knees.append(knee)
    facts = {}
    results = parallel_map(partial(_read, work=work), list(films.values()), label)
    for (image, film), (product, fact) in zip(films.items(), results, strict=True):
        facts[image] = fact
        if product is not None:
            keep(product, film.knees)
    found = pd.DataFrame(facts.values(), list(facts), ["sha256", "pixels", "exclusion"], "string")
    changed = changed_images(snapshot, found["sha256"].dropna().to_dict())
    found.loc[found["pixels"].notna() & found["pixels"].duplicated(keep=False), "exclusion"] = (
        SAME_PIXELS
    )
    found.loc[found.index.isin(changed), "exclusion"] = CHANGED
    found = found.reindex(knees["image_id"]).set_axis(knees.index)
    return knees.assign(
        sha256=found["sha256"], exclusion=knees["exclusion"].fillna(found["exclusion"])
    )


def _read(
    film: _Film, work: Callable[[Radiograph, list[Row]], Product]
) -> tuple[Product | None, dict[str, str]]:
    try:
        with decoding():
            size = sum(file.stat().st_size for path in film.paths for file in files_in(path))
            if size != film.size_bytes:
                return None, {"exclusion": CHANGED}
            files = list(iterate_files(film.paths))
        image = decode_radiograph(files)
        pixels = hashlib.sha256(image.pixels[::4].astype(np.float32).tobytes()).hexdigest()
        if film.knees[0]["spacing_tag"] in (FROM_SHEET, FROM_KNEE):
            image = replace(image, spacing_mm=(film.knees[0]["spacing_mm"],) * 2)
        product = work(image, film.knees)
    except BadImage as fault:
        return None, {"exclusion": fault.reason}
    return product, {"sha256": hashlib.sha256(files[0]).hexdigest(), "pixels": pixels}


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
