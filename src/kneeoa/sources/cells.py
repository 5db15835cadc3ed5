"""Cells of text as numbers and categories. What is not understood is an error, never a blank."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from kneeoa.runtime.errors import InputError

MISSING = r"(?:\.[A-Za-z_]?(?::.*)?)?"  # blank, or a SAS code such as `.P: Prosthetic`
# A lone letter is a SAS missing code without its dot.
NOT_A_NUMBER = r"(?i)[a-z_?-]|n/?a|nan|null|none|#n/a|missing|unknown"
# Refused, unknown and missing in OAI's value lists. Only for codes: 77 is a real age or score.
REFUSED_CODES = [77, 88, 99]
ADVICE = "Correct it, or say what it means under `values` in the variables file."


def _per_value(cells: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Convert each distinct cell once: a column of 20,000 grades holds about five."""
    positions, distinct = pd.factorize(cells.astype("string"), use_na_sentinel=False)
    converted = convert(pd.Series(distinct, dtype="string"))
    return converted.take(positions).set_axis(cells.index).rename(cells.name)


def _code(cells: pd.Series) -> pd.Series:
    present = cells.mask(cells.str.fullmatch(MISSING).fillna(True))
    return present.str.replace(r"(?s):.*", "", regex=True).str.strip("' ")


def undo_float(cells: pd.Series, digits: str = r"\d+") -> pd.Series:
    """`9000001` for `9000001.0`, as a code reads once a program has held it as a float."""
    return cells.str.replace(rf"^({digits})\.0+$", r"\1", regex=True)


def codes(cells: pd.Series) -> pd.Series:
    """`1: Right` and `1` both give `1`; `'YD': ...` gives `YD`; missing gives null."""
    return _per_value(cells, _code)


def numbers(cells: pd.Series, advice: str = ADVICE) -> pd.Series:
    def convert(distinct: pd.Series) -> pd.Series:
        text = _code(distinct)
        text = text.mask(text.str.fullmatch(NOT_A_NUMBER).fillna(False))
        # A comma before three digits could mark thousands, so it is refused below.
        text = text.str.replace(r"^(-?\d+),(\d{1,2}|\d{4,})$|^(0),(\d+)$", r"\1\3.\2\4", regex=True)
        is_number = text.str.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?").fillna(True)
        if not is_number.all():
            _refuse(cells[cells.isin(distinct[~is_number])], "a number", advice)
        return text.astype("Float64")

    return _per_value(cells, convert)


def grades(cells: pd.Series) -> pd.Series:
    values = numbers(cells)
    return values.mask(values.isin(REFUSED_CODES))


def categories(cells: pd.Series, meanings: Mapping[str, Any], advice: str = ADVICE) -> pd.Series:
    text = undo_float(codes(cells).str.lower())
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
    digits = undo_float(codes(cells))
    return digits.where(digits.str.fullmatch(r"\d{11,12}").fillna(False)).str.zfill(12)


def _refuse(unexpected: pd.Series, expected: str, advice: str) -> None:
    if len(unexpected):
        where = f", first in row {unexpected.index[0]}" if unexpected.index.name == "row" else ""
        raise InputError(
            f"Expected {expected} in `{unexpected.name}`, and found {unexpected.iloc[0][:40]!r} "
            f"({len(unexpected)} such cells{where}). {advice}"
        )
