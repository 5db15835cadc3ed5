"""What a snapshot keeps of a collection: labels under pseudonyms, and no path or date."""

import hmac
import secrets
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic
from kneeoa.sources.annotations import annotation_kind
from kneeoa.sources.collection.draft import DRAFT_COLUMNS, describe_series, draft_labels
from kneeoa.sources.collection.labels import join_sheet
from kneeoa.sources.collection.sheet import COLUMNS, SHEET_SUFFIXES, is_sheet, read_sheet
from kneeoa.sources.landmarks import is_landmark_file
from kneeoa.sources.masks import is_mask_sheet
from kneeoa.sources.walk import Listing
from kneeoa.tables.schema import KNEE_VISIT

OAI_IDENTIFIER = r"9\d{6}"
ALLOWED_HEADER_FIELDS = ["size_bytes", "rows", "columns", "spacing_mm", "spacing_tag", "fault"]


@dataclass(frozen=True)
class Collection:
    labels: pd.DataFrame
    manifest: pd.DataFrame
    # These three name people, and never enter the snapshot.
    paths: pd.DataFrame | None
    key: pd.DataFrame | None
    draft: pd.DataFrame | None


def possible_sheets(listing: Listing) -> list[Path]:
    return [
        path
        for path in listing.others
        if path.parent == listing.root
        and path.suffix.lower() in SHEET_SUFFIXES
        and not (annotation_kind(path) or is_landmark_file(path) or is_mask_sheet(path))
    ]


def find_sheet(listing: Listing) -> Path | None:
    """The one sheet of labels in the collection's top folder."""
    top = possible_sheets(listing)
    # A file called `labels` is meant as one, so its faults are reported instead of passed over.
    sheets = [path for path in top if path.stem.lower() == "labels" or is_sheet(path)]
    if len(sheets) > 1:
        raise InputError(
            f"Expected one sheet of labels, and found {', '.join(path.name for path in sheets)}. "
            "Choose one with `--labels FILE`."
        )
    return sheets[0] if sheets else None


def read_collection(
    series: pd.DataFrame, sheet: Path | None, private_folder: Path, notes: list[str]
) -> Collection:
    described = describe_series(series)
    draft = draft_labels(described)
    if sheet:
        labels = join_sheet(read_sheet(sheet, notes), described, notes)
    else:
        labels = draft[[*DRAFT_COLUMNS, "split", "image"]].assign(exclusion=None)
        if labels["kl"].notna().any():
            is_stray = labels["kl"].isna()
            labels = labels.assign(person=labels["person"].mask(is_stray))
            labels.loc[is_stray, "exclusion"] = "not in a grade folder"
    labels = labels.reindex(columns=[*COLUMNS, "image", "exclusion"])
    labels = labels.astype(dict.fromkeys(["person", "source", "series", "exclusion"], "string"))
    is_oai = _are_oai_people(labels, notes)
    secret = _secret(private_folder)

    def disguise(values: pd.Series) -> pd.Series:
        if is_oai:
            return values
        return values.map(
            lambda value: hmac.digest(secret, value.encode(), "sha256").hex()[:16], "ignore"
        ).astype("string")

    manifest = series[ALLOWED_HEADER_FIELDS].assign(
        image_id=disguise(series["path"]),
        content_id=disguise(series["instance_uid"].replace("", None)),
    )
    image_id = labels["image"].map(manifest["image_id"]).astype("string")
    labels = labels.assign(
        source="oai" if is_oai else "collection",
        # Typed twice, one identifier often differs in case, and would be split like two people.
        person_id=disguise(labels["person"].str.casefold()),
        image_id=image_id.fillna(disguise(labels["series"])),
    )
    stored = labels.drop(columns=["person", "series", "image"])
    stored = stored.sort_values([*KNEE_VISIT, "image_id"], ignore_index=True)
    graded = labels.dropna(subset="kl")
    is_complete = sheet or (len(graded) and graded[["person", "side"]].notna().all(axis=None))
    to_complete = None if is_complete else draft[DRAFT_COLUMNS]
    if is_oai:
        manifest = manifest.assign(path=series["path"], paths=series["paths"])
        return Collection(stored, manifest, None, None, to_complete)
    paths = manifest[["image_id"]].assign(paths=series["paths"])
    key = labels[["person_id", "person", "image_id"]].assign(
        series=labels["image"].map(described["series"])
    )
    return Collection(stored, manifest, paths, key.drop_duplicates(), to_complete)


def _are_oai_people(labels: pd.DataFrame, notes: list[str]) -> bool:
    """OAI's people keep their numbers, so that no network is tested on someone it trained on."""
    people = labels["person"].dropna()
    is_oai = len(people) > 0 and bool(people.str.fullmatch(OAI_IDENTIFIER).all())
    if is_oai := is_oai and bool((labels["source"].dropna().str.lower() == "oai").all()):
        notes.append(
            "Every identifier has OAI's form, so these count as OAI's people and keep their "
            "numbers. If they are not, give the sheet a `source` column that names your site."
        )
    return is_oai


def _secret(private_folder: Path) -> bytes:
    """One per checkout, so that a person keeps a pseudonym from snapshot to snapshot."""
    path = private_folder / "secret"
    if not path.exists():
        with atomic(path) as partial:
            partial.write_text(secrets.token_hex(32))
    return path.read_bytes()
