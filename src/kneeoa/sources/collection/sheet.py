"""A sheet of labels, as people save it, read into our column names."""

import csv
import re
from io import StringIO
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from kneeoa.runtime.errors import InputError
from kneeoa.sources.cells import categories, flags, numbers
from kneeoa.tables.schema import FRAMINGS, OARSI_COLUMNS, PHENOTYPE_NAMES, VIEWS

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SHEET_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
MAX_SHEET_BYTES = 100 * 1024**2
HEADER_WITHIN_ROWS = 50
ADVICE = "Correct the sheet."

# Each column's other headings, compared without case, spaces or punctuation.
HEADINGS = {
    "series": "file filename filepath path image imagefile imagename imagepath folder seriesuid "
    "seriesinstanceuid",
    "person": "personid patient patientid subject subjectid participant participantid mrn id",
    "side": "knee laterality kneeside",
    "month": "months visitmonth",
    "kl": "klg klgrade klscore kellgrenlawrence kellgrenlawrencegrade grade",
    "sex": "gender",
    "age_years": "age",
    "spacing_mm": "pixelspacing pixelspacingmm",
    "centre_x": "centerx",
    "centre_y": "centery",
}
TEXTS = ["series", "person", "split", "race", "site", "source"]
NUMBERS = [
    "month", "kl", *OARSI_COLUMNS, "jsw_min_mm", "age_years", "bmi", "womac_pain", "koos_pain",
    "koos_qol", "replacement_month", "last_contact_month", "spacing_mm", "centre_x", "centre_y",
]  # fmt: skip
FLAGS = ["has_implant", "had_injury", *PHENOTYPE_NAMES]
CHOICES = {
    "side": dict.fromkeys(["left", "l", "lt", "left knee"], "left")
    | dict.fromkeys(["right", "r", "rt", "right knee"], "right")
    | dict.fromkeys(["both", "b", "bilateral"], "both"),
    "sex": {"female": "female", "f": "female", "male": "male", "m": "male"},
    "view": {view: view for view in VIEWS},
    "framing": {framing: framing for framing in FRAMINGS},
    "replacement_extent": {"total": "total", "partial": "partial"},
}
COLUMNS = [*TEXTS, *NUMBERS, *FLAGS, *CHOICES]
# The draft prints these to help its reader; they are not labels.
HINTS = ["description", "date", "files", "problem"]


def _plain(heading: str) -> str:
    return re.sub(r"[^a-z0-9]", "", heading.lower())


SPELLINGS = {
    spelling: name
    for name in COLUMNS
    for spelling in [_plain(name), *HEADINGS.get(name, "").split()]
}


def is_sheet(path: Path) -> bool:
    try:
        return bool(_tables(path))
    except InputError:
        return False


def read_sheet(path: Path, notes: list[str]) -> pd.DataFrame:
    """The columns that the sheet has, typed, and indexed by the sheet's own row numbers."""
    tables = _tables(path)
    if len(tables) != 1:
        raise InputError(
            f"Expected one table in {path.name} whose header has `person` and `side`, or `series` "
            f"(or `file`), with a label such as `kl`, and found {len(tables)}. Keep one such "
            "table, and save it as Excel or as CSV UTF-8."
        )
    header, rows = tables[0]
    names = _column_names(header, notes)
    if ragged := [number for number, row in rows.items() if any(row[len(header) :])]:
        raise InputError(
            f"Expected at most {len(header)} cells in row {ragged[0]} of {path.name}, and found "
            "more. Put quotes around any cell that holds the separator."
        )
    # Joined files repeat their header.
    rows = {number: row for number, row in rows.items() if any(row) and row != header}
    cells = pd.DataFrame(
        [[row[i] if i < len(row) else "" for i in names.values()] for row in rows.values()],
        index=pd.Index(list(rows), name="row"),
        columns=list(names),
        dtype="string",
    )
    return pd.DataFrame({name: _typed(name, cells[name]) for name in names})


def read_grid(path: Path, required: list[str], optional: list[str]) -> pd.DataFrame:
    """Any other sheet, as text, by its own row numbers. An absent optional column is blank."""
    for grid in [*_grids(path), *_grids(path, only=",")]:
        for position, row in enumerate(grid[:HEADER_WITHIN_ROWS]):
            header = [SPELLINGS.get(_plain(cell), _plain(cell)) for cell in row]
            wanted = {n: SPELLINGS.get(_plain(n), _plain(n)) for n in [*required, *optional]}
            if not all(wanted[name] in header for name in required):
                continue
            if twice := [name for name in wanted if header.count(wanted[name]) > 1]:
                raise InputError(
                    f"Expected one `{twice[0]}` in {path.name}, and found two. {ADVICE}"
                )
            rows = {
                number: {
                    name: dict(zip(header, cells, strict=False)).get(key, "")
                    for name, key in wanted.items()
                }
                for number, cells in enumerate(grid[position + 1 :], position + 2)
                if any(cells) and cells != row
            }
            table = pd.DataFrame(rows.values(), pd.Index(rows, name="row"), list(wanted), "string")
            if (is_blank := table[required].isin([""]).any(axis=1)).any():
                raise InputError(
                    f"Expected {' and '.join(required)} in row {is_blank.idxmax()} of {path.name}, "
                    f"and found a blank. {ADVICE}"
                )
            return table
    raise InputError(
        f"Expected a header with {', '.join(required)} in {path.name}, and found none. Add it, and "
        "save the sheet as Excel or as CSV UTF-8."
    )


def _typed(name: str, cells: pd.Series) -> pd.Series:
    if name in CHOICES:
        advice = f"{ADVICE} Write the word: studies use numbers for it in opposite ways."
        return categories(cells, CHOICES[name], advice if name in ("side", "sex") else ADVICE)
    if name in FLAGS:
        return flags(cells, ADVICE)
    if name in NUMBERS:
        return numbers(cells.str.replace(r"(?i)^(kl|grade) ?(?=\d)", "", regex=True), ADVICE)
    # Undo the quote that keeps text such as =A1 from running as a formula.
    return cells.str.replace(r"^'(?=[=+@-])", "", regex=True).replace("", None)


def _column_names(header: list[str], notes: list[str]) -> dict[str, int]:
    positions: dict[str, list[int]] = {}
    for position, heading in enumerate(header):
        if name := SPELLINGS.get(_plain(heading)):
            positions.setdefault(name, []).append(position)
    for name, found in positions.items():
        # A bare `ID` beside `Patient` only numbers the rows.
        found[:] = [position for position in found if _plain(header[position]) != "id"] or found
        if len(found) > 1:
            raise InputError(
                f"Expected one column for `{name}`, and found "
                f"{' and '.join(repr(header[position]) for position in found)}. Rename one."
            )
    if unused := [h for h in header if h and _plain(h) not in {*SPELLINGS, *HINTS}]:
        notes.append(f"Columns of the sheet that are not used: {', '.join(unused)}.")
    return {name: found[0] for name, found in positions.items()}


def _tables(path: Path) -> list[tuple[list[str], dict[int, list[str]]]]:
    """The header and numbered rows of each worksheet, or separator, that gives our columns."""
    tables = []
    for grid in _grids(path):
        for position, row in enumerate(grid[:HEADER_WITHIN_ROWS]):
            names = {SPELLINGS.get(_plain(cell)) for cell in row} - {None}
            if ("series" in names and len(names) > 1) or {"person", "side"} < names:
                tables.append((row, dict(enumerate(grid[position + 1 :], position + 2))))
                break
    return tables


def _grids(path: Path, only: str = "") -> list[list[list[str]]]:
    if not path.is_file():
        raise InputError(f"Expected a sheet of labels at {path}, and found none. Check the path.")
    if (size := path.stat().st_size) > MAX_SHEET_BYTES:
        raise InputError(
            f"Expected a sheet of at most {MAX_SHEET_BYTES:,} bytes, and {path.name} has {size:,}. "
            "Remove the columns and worksheets that are not labels."
        )
    try:
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            book = CalamineWorkbook.from_path(path)
            sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
            grids: list = [sheet.to_python(skip_empty_area=False) for sheet in sheets]
        else:
            # Escapes keep two identifiers apart even when the file is not UTF-8.
            text = path.read_text("utf-8-sig", "backslashreplace")
            grids = [
                list(csv.reader(StringIO(text), delimiter=mark, skipinitialspace=mark != "\t"))
                for mark in only or ",;\t|"
                if only or mark in text
            ]
    except (CalamineError, csv.Error) as error:
        raise InputError(
            f"Expected a sheet in {path.name}, and could not read it ({error}). "
            "Save it again as Excel or as CSV UTF-8."
        ) from error
    return [[[_text(cell) for cell in row] for row in grid] for grid in grids]


def _text(cell: object) -> str:
    is_whole = isinstance(cell, float) and cell.is_integer()
    return (f"{cell:.0f}" if is_whole else str(cell)).strip()
