"""Taking a snapshot of a download or a collection."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.sources import most
from kneeoa.sources.annotations import annotation_kind, copy_annotations
from kneeoa.sources.collection.register import (
    Collection,
    find_sheet,
    possible_sheets,
    read_collection,
)
from kneeoa.sources.collection.tables import LABELS
from kneeoa.sources.copies import Candidate, copy_tables, list_candidates, select
from kneeoa.sources.index import index_series
from kneeoa.sources.landmarks import is_landmark_file, read_annotated
from kneeoa.sources.masks import copy_masks, list_masks
from kneeoa.sources.oai import catalogue
from kneeoa.sources.oai import images as oai_images
from kneeoa.sources.snapshot import ANNOTATED, MANIFEST, SIMULATED_MARK, VARIABLES, Snapshot, seal
from kneeoa.sources.walk import OAI_SERIES, Listing, list_download

TABLE_STEMS = {"oai": catalogue.TABLE_STEMS, "most": most.TABLE_STEMS}


@dataclass(frozen=True)
class Download:
    path: Path
    labels: Path | None = None
    variables: Path | None = None
    annotations: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Capture:
    snapshot: Snapshot
    image_root: Path
    collection: Collection | None


def capture(download: Download, folder: Path, header_cache: Path, private_folder: Path) -> Capture:
    """Write a snapshot into the empty `folder`. The download is only read."""
    listing = list_download(download.path)
    extras = [list_download(path) for path in download.annotations]
    masks = list_masks([listing, *extras])
    if drawn := set(masks["path"]):
        listing.images = [e for e in listing.images if listing.root / e.path not in drawn]
    candidates = list_candidates(listing.others)
    kind = _kind(listing, candidates, download)
    notes = _unread_forms(candidates)
    if kind != "collection":
        tables = select(candidates, TABLE_STEMS[kind])
        copy_tables(tables, folder / "tables", catalogue.REPEATED_STEMS)
    annotation_files = _annotation_files(listing, extras)
    annotations = copy_annotations(annotation_files, folder / "annotations")
    series = index_series(listing, header_cache)
    collection = None
    if kind == "collection":
        if series.empty and not annotations:
            raise InputError(
                f"Expected OAI or MOST tables, or images, in {download.path}, and found none. "
                + " ".join(notes or ["Point at the folder that holds the download."])
            )
        sheet = download.labels or find_sheet(listing)
        if not sheet and (passed := [p for p in possible_sheets(listing) if p.suffix != ".txt"]):
            notes.append(
                f"No labels were recognised in the top folder's {len(passed)} CSV or Excel files. "
                "If one holds labels, give it with `--labels` to see why."
            )
        collection = read_collection(series, sheet, private_folder, notes)
        collection.labels.to_parquet(folder / LABELS, index=False)
        manifest = collection.manifest
        if collection.paths is not None and "boxes" in annotations:
            raise InputError(
                "A list of knee boxes holds paths, which may name a collection's patients. Give "
                "`centre_x` and `centre_y` in the sheet instead, and move the list away."
            )
    else:
        manifest = (oai_images if kind == "oai" else most).manifest(series, listing.root)
    manifest.sort_values("image_id").to_parquet(folder / MANIFEST, index=False)
    paths = manifest[["image_id"]].assign(path=series["path"])
    if (annotated := read_annotated(annotation_files, paths, notes)) is not None:
        annotated.to_parquet(folder / ANNOTATED, index=False)
    if len(masks):
        key = collection.key if collection else None
        source = "collection" if key is not None else kind.replace("collection", "oai")
        copy_masks(masks, folder, source, key)
    variables = download.variables or listing.root / VARIABLES
    if download.variables and not variables.is_file():
        raise InputError(f"Expected a variables file at {variables}, and found none.")
    if kind != "collection" and variables.is_file():
        shutil.copyfile(variables, folder / VARIABLES)
    if mark := _simulated_mark(listing):
        shutil.copyfile(mark, folder / SIMULATED_MARK)
    return Capture(seal(folder, kind, notes), listing.root, collection)


def _kind(listing: Listing, candidates: list[Candidate], download: Download) -> str:
    if download.labels:
        return "collection"
    kinds = [kind for kind, stems in TABLE_STEMS.items() if _has_tables(candidates, stems)]
    if len(kinds) > 1:
        raise InputError(
            f"Expected one study in {download.path}, and found tables of both OAI and MOST. "
            "Register each one's folder under its own name."
        )
    if kinds or find_sheet(listing):
        return kinds[0] if kinds else "collection"
    above = "/".join(listing.root.parts[-4:])
    paths = pd.Series([f"{above}/{entry.path}" for entry in listing.images], dtype="string")
    if paths.str.extract(OAI_SERIES)["series"].notna().any():
        return "oai"
    people = paths.str.extract(most.PERSON_FOLDER)[0]
    is_most = (people.notna() & paths.str.extract(most.VIEW_FOLDER)[0].notna()).any()
    return "most" if is_most else "collection"


def _has_tables(candidates: list[Candidate], stems: str) -> bool:
    # Anyone may call a file contents.csv or xray01.csv, so those alone prove nothing.
    return bool(select(candidates, rf"(?!contents|xray\d|mri\d)(?:{stems})"))


def _unread_forms(candidates: list[Candidate]) -> list[str]:
    suffixes = [(c.name.suffix, c.member is not None) for c in candidates]
    counts = {
        ".xpt files are in SAS's closed CPORT format; download the ASCII or SAS form": sum(
            suffix == ".xpt" for suffix, _ in suffixes
        ),
        "images or archives lie inside zip files; unpack those to use them": sum(
            is_zipped and suffix in (".zip", ".gz", ".dcm", ".png", ".jpg", ".jpeg", ".tif")
            for suffix, is_zipped in suffixes
        ),
    }
    return [f"{count:,} {what}." for what, count in counts.items() if count]


def _annotation_files(listing: Listing, extras: list[Listing]) -> list[Path]:
    files = list(listing.others)
    for extra in extras:
        found = extra.others
        is_known = any(annotation_kind(file) or is_landmark_file(file) for file in found)
        if not is_known and list_masks([extra]).empty:
            raise InputError(
                f"Expected a released cohort, its folds, knee boxes, landmarks or masks in "
                f"{extra.root}, and found none. docs/downloads.md shows their formats."
            )
        files += found
    return list(dict.fromkeys(files))


def _simulated_mark(listing: Listing) -> Path | None:
    """Inside the download, or above it when only a part of a simulated one is registered."""
    above = [folder / SIMULATED_MARK for folder in listing.root.parents]
    return next(
        (p for p in listing.others + above if p.name == SIMULATED_MARK and p.exists()), None
    )
