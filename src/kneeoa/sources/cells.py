"""Cells of text as numbers and categories. What is not understood is an error, never a blank."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from kneeoa.runtime.errors import InputError

MISSING = r"(?:\.[A-Za-z_]?(?::.*)?)?"  # blank, or a SAS code such as `.P: Prosthetic`
# A lone letter is a SAS missing code without its dot.
NOT_A_NUMBER = r"(?i)[a-z_?-]|n/?a|nan|null|none|#n/a|missing|unknown"
# Refused, unknown and missing in OAI's value lists. Only for codes: 77 is a real age or score.
REFUSED_CODES = [77, 88, 99]
ADVICE = "Correct it, or say what it means under `values` in the variables file."


def codes(cells: pd.Series) -> pd.Series:
    """`1: Right` and `1` both give `1`; `'YD': ...` gives `YD`; missing gives null."""
    cells = cells.astype("string")
    present = cells.mask(cells.str.fullmatch(MISSING).fillna(True))
    return present.str.replace(r"(?s):.*", "", regex=True).str.strip("' ")


def numbers(cells: pd.Series, advice: str = ADVICE) -> pd.Series:
    text = codes(cells)
    text = text.mask(text.str.fullmatch(NOT_A_NUMBER).fillna(False))
    # A comma before three digits could mark thousands, so it is refused below.
    text = text.str.replace(r"^(-?\d+),(\d{1,2}|\d{4,})$|^(0),(\d+)$", r"\1\3.\2\4", regex=True)
    is_number = text.str.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?").fillna(True)
    _refuse(text[~is_number], "a number", advice)
    return text.astype("Float64")


def grades(cells: pd.Series) -> pd.Series:
    values = numbers(cells)
    return values.mask(values.isin(REFUSED_CODES))


def categories(cells: pd.Series, meanings: Mapping[str, Any], advice: str = ADVICE) -> pd.Series:
    text = codes(cells).str.lower().str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    text = text.mask(text.isin([*map(str, REFUSED_CODES), "na", "n/a", "nan", "unknown"]))
    known = ", ".join(code for code, meaning in meanings.items() if meaning is not None)
    _refuse(text[text.notna() & ~text.isin(meanings)], f"one of {known}", advice)
    is_flag = any(isinstance(meaning, bool) for meaning in meanings.values())
    return text.map(meanings).astype("boolean" if is_flag else "string")


def flags(cells: pd.Series, advice: str = ADVICE) -> pd.Series:
    yes, no = ["1", "yes", "y", "true"], ["0", "no", "n", "false"]
    return categories(cells, dict.fromkeys(yes, True) | dict.fromkeys(no, False), advice)


def barcodes(cells: pd.Series) -> pd.Series:
    """Twelve digits, also after a spreadsheet dropped the leading zero."""
    digits = codes(cells).str.replace(r"\.0$", "", regex=True)
    return digits.where(digits.str.fullmatch(r"\d{11,12}").fillna(False)).str.zfill(12)


def _refuse(unexpected: pd.Series, expected: str, advice: str) -> None:
    if len(unexpected):
        where = f", first in row {unexpected.index[0]}" if unexpected.index.name == "row" else ""
        raise InputError(
            f"Expected {expected} in `{unexpected.name}`, and found {unexpected.iloc[0][:40]!r} "
            f"({len(unexpected)} such cells{where}). {advice}"
        )
