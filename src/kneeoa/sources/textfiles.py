"""Study tables (pipe, tab or comma text, and SAS) as columns of text."""

import csv
from io import BytesIO
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyreadstat

from kneeoa.runtime.errors import InputError

DELIMITERS = "|\t;,"


def describe_columns(path: Path, has_descriptions: bool = False) -> dict[str, str]:
    """Each column's name, in lower case, with its SAS label or its NDA description."""
    if path.suffix == ".sas7bdat":
        labels = _read_sas(path, metadataonly=True)[1].column_names_to_labels
        return {name.lower(): label or "" for name, label in labels.items()}
    _, names, second = _first_lines(path)
    descriptions = second if has_descriptions else []
    return dict.fromkeys(names, "") | dict(zip(names, descriptions, strict=False))


def read_columns(path: Path, wanted: list[str]) -> pd.DataFrame:
    """The wanted columns, named in lower case, with every cell as stripped text."""
    if path.suffix == ".sas7bdat":
        names = _read_sas(path, metadataonly=True)[1].column_names
        usecols = [name for name in names if name.lower() in wanted]
        frame = _read_sas(path, usecols=usecols, disable_datetime_conversion=True)[0]
        frame = frame.rename(columns=str.lower).astype("string").replace(r"\.0$", "", regex=True)
    else:
        frame = _read_text(path, wanted)
    return frame.apply(lambda cells: cells.fillna("").str.strip()).astype("string")


def _read_sas(path: Path, **options: object) -> tuple:
    try:
        return pyreadstat.read_sas7bdat(str(path), **options)  # type: ignore[call-overload]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(
            f"Expected a SAS table in {path.name}, and could not read it ({error}). "
            "Download it again."
        ) from error


def _first_lines(path: Path) -> tuple[str, list[str], list[str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first = file.readline()
        delimiter = max(DELIMITERS, key=first.count)
        names = next(csv.reader([first], delimiter=delimiter), [])
        second = [] if delimiter == "|" else next(csv.reader(file, delimiter=delimiter), [])
    return delimiter, [name.strip().lower() for name in names], second


def _read_text(path: Path, wanted: list[str]) -> pd.DataFrame:
    delimiter, names, _ = _first_lines(path)
    if repeated := [name for name in wanted if names.count(name) > 1]:
        raise InputError(f"{path.name} has two columns named {repeated[0]}. Remove one.")
    with path.open("rb") as file:
        is_unquoted = delimiter == "|" and b'"' not in file.readline()

    def parse(source: Path | BytesIO) -> pd.DataFrame:
        table = pyarrow.csv.read_csv(
            source,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=1, encoding="latin-1", block_size=1 << 22
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=False if is_unquoted else '"',
                newlines_in_values=not is_unquoted,
                invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
            ),
        )
        return table.to_pandas().astype("string")

    try:
        return parse(path)
    except pa.ArrowInvalid:
        if is_unquoted:
            return parse(BytesIO(_rejoined(path, len(names) - 1)))
        # Arrow's own message quotes the row, which is a participant's.
        raise InputError(
            f"Expected {len(names)} cells in every row of {path.name}, and found a row with "
            "another number. The file is cut short or was edited. Download it again."
        ) from None


def _rejoined(path: Path, pipes: int) -> bytes:
    """OAI's text is unquoted, so a line break inside a comment splits its record in two."""
    records: list[bytes] = []
    count = pipes
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        found = line.count(b"|")
        if records and (count < pipes or not found):
            records[-1] += b" " + line
            count += found
        else:
            records.append(line)
            count, start = found, number
        if count > pipes:
            break
    if count != pipes:
        raise InputError(
            f"Expected {pipes + 1} cells in the record at line {start} of {path.name}, and found "
            f"{'more' if count > pipes else count + 1}. The file is cut short or was edited. "
            "Download it again."
        )
    return b"\n".join(records) + b"\n"
