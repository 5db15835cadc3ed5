"""CSV files meant for a spreadsheet."""

from pathlib import Path

import pandas as pd

from kneeoa.runtime.files import atomic


def as_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading quote, and stays text."""
    text = frame.select_dtypes(["object", "string"]).astype("string")
    formula = r"^([=+@\t\r]|-.*[^\d.e-])"
    guarded = {name: text[name].str.replace(formula, r"'\1", regex=True) for name in text}
    return frame.assign(**guarded).to_csv(index=False, lineterminator="\n", float_format="%.6g")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with atomic(path) as partial:
        partial.write_text(as_csv(frame), encoding="utf-8", errors="backslashreplace")
