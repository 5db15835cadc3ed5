"""Joining a user's sheet to the series that it names."""

import unicodedata
from collections import defaultdict
from pathlib import PurePosixPath

import pandas as pd

from kneeoa.imagefiles.faults import NOT_FOUND
from kneeoa.runtime.errors import InputError
from kneeoa.sources.collection.draft import draft_labels
from kneeoa.tables.schema import OARSI_COLUMNS, PHENOTYPE_NAMES, SIDES

UNLISTED = "not in the sheet"
OF_ONE_KNEE = [
    "kl", *OARSI_COLUMNS, "jsw_min_mm", "womac_pain", "koos_pain", "replacement_month", "centre_x",
    "has_implant", *PHENOTYPE_NAMES,
]  # fmt: skip


def join_sheet(sheet: pd.DataFrame, described: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The sheet's rows with `image`, and headers filling in what the sheet leaves out."""
    if "series" not in sheet:
        sheet = _with_series_by_person(sheet, described)
    if sheet["series"].isna().any():
        _refuse(sheet["series"].isna(), "a `series` or `file`", "none", "Fill it in")
    image = _find_series(sheet["series"], described)
    if image.isna().all():
        raise InputError(
            "Expected `series` to hold paths or names of images in this folder, and none of the "
            f"sheet's {len(sheet)} rows does. Compare them with the drafted sheet."
        )
    if absent := int(image.isna().sum()):
        notes.append(
            f"{absent} rows of the sheet, the first being row {image.index[image.isna()][0]}, name "
            "an image that is not there. Their labels are kept."
        )
    known = described.reindex(image).set_axis(sheet.index)
    labels = sheet.assign(image=image)
    if "person" not in sheet:
        labels["person"] = known["person"].fillna(known["series"]).fillna(sheet["series"])
        if known["person"].isna().any():
            notes.append("The sheet has no `person` column, so each file counts as one person.")
    elif (is_nameless := sheet["person"].isna() & _has_any(sheet, OF_ONE_KNEE)).any():
        _refuse(is_nameless, "a `person` beside every grade", "none", "Fill it in")
    # Dates order only the visits of people whom the headers themselves tell apart.
    known["month"] = known["month"].where(known["person"].notna(), 0)
    for name in ("side", "month", "view"):
        labels[name] = sheet[name].fillna(known[name]) if name in sheet else known[name]
    labels = labels.fillna({"view": "knee_frontal", "month": 0})
    is_both = labels["side"].isin(["both"])
    if (is_vague := (is_both | labels["side"].isna()) & _has_any(sheet, OF_ONE_KNEE)).any():
        _refuse(is_vague, "left or right beside a grade", "no single side", "Give each knee a row")
    labels = labels.assign(is_crop=known["is_crop"], is_bilateral=known["side"].isin(["both"]))
    labels = pd.concat([labels[~is_both], *(labels[is_both].assign(side=side) for side in SIDES)])
    labels = labels.reset_index(drop=True)
    labels["framing"] = _framing(labels)
    labels["exclusion"] = pd.Series(NOT_FOUND, labels.index, "string").where(labels["image"].isna())
    unlisted = described[~described.index.isin(image)]
    rest = unlisted[["view"]].assign(image=unlisted.index, exclusion=UNLISTED)
    return pd.concat([labels, rest], ignore_index=True)


def _with_series_by_person(sheet: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """A sheet that names no images is joined to the frontal films by their headers and names."""
    if (is_unnamed := sheet[["person", "side"]].isna().any(axis=1)).any():
        _refuse(is_unnamed, "a `person` and a `side`", "a blank", "Fill it in")
    films = draft_labels(described[described["view"] == "knee_frontal"])
    films = films.groupby([films["person"].str.casefold(), "side"])["series"].agg(list).to_dict()
    found = [
        films.get(key, [])
        for key in zip(sheet["person"].str.casefold(), sheet["side"], strict=True)
    ]
    counts = pd.Series(list(map(len, found)), sheet.index)
    remedy = "Add a `series` column that names each row's image, as the drafted sheet does"
    if (counts > 1).any():
        _refuse(counts > 1, "one frontal film of each person and side", "several", remedy)
    if not counts.any():
        _refuse(counts == 0, "people whom the images' headers or names give", "others", remedy)
    names = [
        paths[0] if paths else f"no film for row {row}"
        for row, paths in zip(sheet.index, found, strict=True)
    ]
    return sheet.assign(series=pd.array(names, "string"))


def _has_any(sheet: pd.DataFrame, columns: list[str]) -> pd.Series:
    return sheet.reindex(columns=columns).notna().any(axis=1)


def _framing(labels: pd.DataFrame) -> pd.Series:
    sides = labels.groupby("image")["side"].transform("nunique")
    is_crop = labels["is_crop"].eq(True) & ~_has_any(labels, ["centre_x"])
    framing = pd.Series("one_knee", labels.index, "string").mask(is_crop, "crop")
    framing = framing.mask((sides > 1) | labels["is_bilateral"], "two_knees")
    if "framing" in labels:
        framing = labels["framing"].fillna(framing).mask(sides > 1, "two_knees")
    return framing.where(labels["view"] == "knee_frontal")


def _find_series(references: pd.Series, described: pd.DataFrame) -> pd.Series:
    """By path, by the end of a path, by name without extension, or by series identifier."""
    exact, loose = defaultdict(set), defaultdict(set)
    for image, paths, reference, uid in zip(
        described.index,
        described["paths"],
        described["series"],
        described["series_uid"],
        strict=True,
    ):
        for path in {*paths, reference}:
            parts = _parts(path)
            exact[parts].add(image)
            for start in range(len(parts)):
                loose[parts[start:]].add(image)
                loose[(*parts[start:-1], PurePosixPath(parts[-1]).stem)].add(image)
            loose[parts[:-1]].add(image)
        loose[(uid,)].add(image)

    def candidates(reference: str) -> set[int]:
        parts = _parts(reference)
        # A path from another machine has extra folders in front.
        longer = (exact[parts[start:]] for start in range(1, len(parts)))
        return exact[parts] or loose[parts] or next(filter(None, longer), set())

    found = references.map(candidates)
    if (is_ambiguous := found.map(len) > 1).any():
        _refuse(is_ambiguous, "`series` to name one image", "several", "Give the whole path")
    return found.map(lambda images: min(images, default=None)).astype("Int64")


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", path).replace("\\", "/").casefold()).parts


def _refuse(is_wrong: pd.Series, expected: str, found: str, remedy: str) -> None:
    raise InputError(
        f"Expected {expected}, and found {found} in {is_wrong.sum()} rows of the sheet, first in "
        f"row {is_wrong.index[is_wrong][0]}. {remedy}."
    )
