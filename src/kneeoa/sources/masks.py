"""Finding a download's segmentation masks, and copying them into its snapshot."""

import os
import re
from pathlib import Path

import pandas as pd

from kneeoa.imagefiles.dicom import sides_named
from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.masks import read_mask
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.parallel import parallel_map
from kneeoa.sources.cells import categories, numbers, undo_float
from kneeoa.sources.collection.sheet import ADVICE, CHOICES, read_grid
from kneeoa.sources.oai.catalogue import VISIT_MONTHS
from kneeoa.sources.snapshot import MASKED
from kneeoa.sources.walk import Listing
from kneeoa.tables.schema import SCAN_VIEWS

COLUMNS = ["path", "person_id", "side", "month", "view", "labels"]
ZIB_NAME = re.compile(r"(?i)(\d{7})\.segmentation_masks\.(?:mhd|nii|nii\.gz)")
IMORPHICS_PATH = re.compile(r"(?i)/(\d{7})/V(\d\d)/[^/]+\.mat$")


def is_mask_sheet(path: Path) -> bool:
    return path.name.lower() in ("masks.csv", "masks.xlsx")


def list_masks(listings: list[Listing]) -> pd.DataFrame:
    """Those that a masks.csv lists, and OAI-ZIB's and iMorphics' by their released names."""
    rows, sheets = [], []
    for listing in listings:
        for entry in listing.images:
            if named := ZIB_NAME.fullmatch(os.path.basename(entry.path)):
                rows.append([listing.root / entry.path, named[1], "right", 0, "dess", "oai-zib"])
        for path in listing.others:
            if is_mask_sheet(path):
                sheets.append(_read_sheet(path))
            elif placed := IMORPHICS_PATH.search(path.as_posix()):
                side = min(sides) if len(sides := sides_named(path.stem)) == 1 else None
                rows.append([path, placed[1], side, VISIT_MONTHS.get(int(placed[2])), "dess", ""])
    named_rows = pd.DataFrame(rows, columns=COLUMNS)
    listed = {path for sheet in sheets for path in sheet["path"]}
    masks = pd.concat([*sheets, named_rows[~named_rows["path"].isin(listed)]], ignore_index=True)
    masks = masks.drop_duplicates()
    if vague := int(masks[["side", "month"]].isna().any(axis=1).sum()):
        raise InputError(
            f"Expected the side and visit of every mask, and {vague} have none. List them in a "
            "masks.csv, as docs/mri.md shows."
        )
    return masks


def _read_sheet(path: Path) -> pd.DataFrame:
    cells = read_grid(path, ["mask", "person", "side", "view", "labels"], ["month"])
    sides = {word: side for word, side in CHOICES["side"].items() if side != "both"}
    return pd.DataFrame(
        {
            "path": [(path.parent / name.replace("\\", "/")).resolve() for name in cells["mask"]],
            "person_id": undo_float(cells["person"], r"\d{7}"),  # only OAI's: 3.0 may be a name
            "side": categories(cells["side"], sides, ADVICE),
            "month": numbers(cells["month"].replace("", "0"), ADVICE),
            "view": categories(cells["view"], {view: view for view in SCAN_VIEWS}, ADVICE),
            "labels": cells["labels"],
        }
    )


def copy_masks(masks: pd.DataFrame, folder: Path, source: str, key: pd.DataFrame | None) -> None:
    """`key` gives a collection's pseudonyms. The copies are named by number, so name nobody."""
    if key is not None:
        pseudonyms = dict(zip(key["person"].str.casefold(), key["person_id"], strict=True))
        masks = masks.assign(person_id=masks["person_id"].str.casefold().map(pseudonyms))
        if strangers := int(masks["person_id"].isna().sum()):
            raise InputError(
                f"Expected each mask's `person` to have an image, and {strangers} do not. Write it "
                "as the sheet of labels does."
            )
    masks = masks.sort_values(COLUMNS[1:], ignore_index=True)
    (folder / "masks").mkdir()
    names = [f"masks/{number:05}.npz" for number in masks.index]
    jobs = list(zip(masks["path"], masks["labels"], [folder / n for n in names], strict=True))
    structures = list(parallel_map(_copy, jobs, "Copying masks"))
    stored = masks[COLUMNS[1:5]].assign(source=source, mask=names, structures=structures)
    stored.astype({"month": float}).to_parquet(folder / MASKED, index=False)


def _copy(job: tuple[Path, str, Path]) -> str:
    source, labels, target = job
    try:
        mask = read_mask(source, labels)
    except BadImage as fault:
        raise InputError(f"Cannot use the mask {source}: {fault}.") from None
    mask.save(target)
    return " ".join(mask.structures)
