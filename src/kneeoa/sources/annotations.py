"""Files that authors released beside a study: matched pairs, their folds, and knee boxes."""

import re
import shutil
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import hash_file
from kneeoa.sources.cells import categories, flags, numbers, undo_float
from kneeoa.sources.textfiles import describe_columns, read_columns
from kneeoa.sources.variables import Findings
from kneeoa.tables.schema import DAYS_PER_MONTH, SIDES

PAIR_COLUMNS = ["id", "label", "strata", "side", "klg"]
DAYS_COLUMNS = ["participantid", "side", "numberofdaysfromscantotkr"]
RELEASED_SIDES = {"0": "left", "1": "right"}  # not OAI's coding
ADVICE = "Use the file as it was released."
NUMBER = r"-?\d+(?:\.\d*)?(?:e[+-]?\d+)?"
EIGHT_NUMBERS = rf"{NUMBER}(?:[\s,]+{NUMBER}){{7}}"
BOX_LINE = re.compile(rf'"?(?P<path>[^,"]+?)"?[,; ]+"?\[?\s*(?P<box>{EIGHT_NUMBERS})[\s,]*\]?"?')


def copy_annotations(files: list[Path], folder: Path) -> list[str]:
    """Copy the files that are annotations, known by their content. Return their kinds."""
    folder.mkdir(exist_ok=True)
    kinds = []
    for path in files:
        if kind := annotation_kind(path):
            name = f"{kind}@{hash_file(path)[:8]}" if kind == "boxes" else kind
            target = folder / f"{name}.csv"
            if target.exists() and hash_file(target) != hash_file(path):
                raise InputError(
                    f"Expected one list of {kind}, and {path} is a second that differs. "
                    "Move one of them away."
                )
            shutil.copyfile(path, target)
            kinds.append(kind)
    return kinds


def _first_line(path: Path) -> str:
    if path.suffix.lower() not in (".csv", ".txt") or not path.exists():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(2000).strip()


def first_line_words(path: Path) -> set[str]:
    return set(re.findall(r"\w+", _first_line(path).lower()))


def annotation_kind(path: Path) -> str | None:
    first = _first_line(path)
    words = set(re.findall(r"\w+", first.lower()))
    if set(DAYS_COLUMNS) <= words:
        return "days"
    if set(PAIR_COLUMNS) <= words:
        return f"fold-{int(path.stem)}" if path.stem.isdigit() else "pairs"
    is_headless_list = "," not in first and BOX_LINE.fullmatch(first)
    return "boxes" if "pred_bbox" in words or is_headless_list else None


def released_pairs(files: list[Path]) -> pd.DataFrame | None:
    """The released cohort with its `kl` and, where the fold lists came too, its `fold`."""
    names = ("pairs", "fold")
    lists = {path.stem: _read_pairs(path) for path in files if path.stem.startswith(names)}
    if not lists:
        return None
    pairs = lists.pop("pairs", None)
    if not lists:
        return pairs
    folds = pd.concat(rows.assign(fold=int(name[5:])) for name, rows in lists.items())
    if twice := int(folds.duplicated("person_id", keep=False).sum()):
        raise InputError(
            f"Data check failed: released folds: each person is on one side of the split: fails "
            f"in {twice} rows. {ADVICE}"
        )
    merged = folds if pairs is None else pairs.merge(folds, how="outer", indicator=True)
    if pairs is not None and (unlisted := int((merged["_merge"] != "both").sum())):
        raise InputError(
            f"Data check failed: released folds: the folds list the same knees as the cohort: "
            f"fails in {unlisted} rows. Give every fold's file, or none. {ADVICE}"
        )
    return merged


def with_surgery_dates(pairs: pd.DataFrame, files: list[Path]) -> pd.DataFrame:
    """Add each case's `case_month`, from the list of Rajamohan et al. (2023)."""
    if not (path := next((path for path in files if path.stem == "days"), None)):
        return pairs
    if not set(DAYS_COLUMNS) <= set(describe_columns(path)):
        raise InputError(f"Expected the columns {', '.join(DAYS_COLUMNS)} in the dates. {ADVICE}")
    cells = read_columns(path, DAYS_COLUMNS)
    days = numbers(cells[DAYS_COLUMNS[2]], ADVICE)
    if (days % 1 > 0).any():
        raise InputError(f"Expected whole days, with no mark between thousands. {ADVICE}")
    dates = pd.DataFrame(
        {
            "person_id": undo_float(cells["participantid"]),
            "side": categories(cells["side"], {side: side for side in SIDES}, ADVICE),
            "case_month": days / DAYS_PER_MONTH,
        }
    )[(days > 0).fillna(False)].drop_duplicates()
    pairs = pairs.merge(dates, on=["person_id", "side"], how="left")
    if wrong := int((pairs["case_month"].notna() & ~pairs["is_case"]).sum()):
        raise InputError(
            f"Expected surgery dates for cases only; {wrong} controls have one. {ADVICE}"
        )
    return pairs


def _read_pairs(path: Path) -> pd.DataFrame:
    if not set(PAIR_COLUMNS) <= set(describe_columns(path)):
        raise InputError(f"Expected the columns {', '.join(PAIR_COLUMNS)} in {path.name}. {ADVICE}")
    cells = read_columns(path, PAIR_COLUMNS)
    cells = cells[(cells != "").any(axis=1)]
    return pd.DataFrame(
        {
            "source": "oai",
            "person_id": undo_float(cells["id"]),
            "side": categories(cells["side"], RELEASED_SIDES, ADVICE),
            "pair": numbers(cells["strata"], ADVICE),
            "is_case": flags(cells["label"], ADVICE),
            "kl": numbers(cells["klg"], ADVICE),
        }
    )


def add_boxes(images: pd.DataFrame, files: list[Path], findings: Findings) -> pd.DataFrame:
    """Give whole films their knee centres. A box is found by the end of its image's path."""
    boxes: dict[tuple[str, ...], dict[str, np.ndarray]] = {}
    for path in files:
        if path.stem.startswith("boxes"):
            boxes |= _read_boxes(path)
    if not boxes or "path" not in images:
        return images
    centres = np.full((len(images), 2), np.nan)
    for row, image in enumerate(images.to_dict("records")):
        if image["framing"] in ("one_knee", "two_knees") and image["side"] and image["path"]:
            box = boxes.get(path_key(image["path"]), {}).get(image["side"])
            if box is not None and box.min() >= 0:  # a negative value means no knee
                is_in_pixels = box.max() > 2
                size = [image["columns"] or np.nan, image["rows"] or np.nan] if is_in_pixels else 1
                centres[row] = box.reshape(2, 2).mean(axis=0) / size
    found = int(np.isfinite(centres[:, 0]).sum())
    findings.notes.append(f"Knee boxes for {len(boxes):,} films place {found:,} knees here.")
    given = pd.DataFrame(centres, images.index, ["centre_x", "centre_y"]).astype("Float64")
    return images.assign(**images.reindex(columns=given.columns).astype("Float64").fillna(given))


def _read_boxes(path: Path) -> dict[tuple[str, ...], dict[str, np.ndarray]]:
    boxes = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not line.strip(",; \t") or "pred_bbox" in line.lower():
            continue
        if not (match := BOX_LINE.fullmatch(line.strip())):
            raise InputError(
                f"Expected a path and eight numbers in line {number} of the knee boxes. {ADVICE}"
            )
        values = np.array(re.findall(NUMBER, match["box"]), dtype=float)
        boxes[path_key(match["path"])] = {"left": values[:4], "right": values[4:]}
    return boxes


def path_key(path: str) -> tuple[str, ...]:
    """The same for `series/001`, `series` and `series.tar.gz`, under any root."""
    path = re.sub(
        r"(?i)(\.(tar\.gz|tgz|dcm|png|jpe?g|tiff?)|(?<=/[01]\d{7})/\d{3})$",
        "",
        path.replace("\\", "/"),
    )
    return PurePosixPath(path).parts[-3:]
