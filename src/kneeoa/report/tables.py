"""A CSV table as a journal would set it: few digits, and each interval beside its estimate."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

CAPITALS = {
    "auc",
    "bmi",
    "kl",
    "koos",
    "npv",
    "oarsi",
    "ppv",
    "rmse",
    "sd",
    "t2",
    "vif",
    "womac",
    "moaks",
    "bml",
    "jsw",
    "js2",
    "lbp",
    "svm",
    "tkr",
    "dl",
    "tl",
    "mt",
    "epg",
}


@dataclass(frozen=True)
class Shown:
    headings: list[str]
    rows: list[list[str]]
    is_numeric: list[bool]


def number(value: Any) -> str:
    if pd.isna(value):
        return ""
    if float(value).is_integer() and abs(value) < 1e9:
        return f"{int(value):,}"
    size = abs(value)
    if not 0.001 <= size < 1e6:
        return f"{value:.1e}"
    return f"{value:,.{3 if size < 1 else 2 if size < 10 else 1 if size < 1000 else 0}f}"


def interval(value: Any, low: Any, high: Any) -> str:
    return number(value) + ("" if pd.isna(low) else f" ({number(low)} to {number(high)})")


def words(name: str) -> str:
    """Only our own keys are reworded. Anything else is the user's text, and is left alone."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return name
    return " ".join(word.upper() if word in CAPITALS else word for word in name.split("_"))


def show(path: Path) -> Shown:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""]).drop(
        columns="data", errors="ignore"
    )
    table, columns = table.dropna(axis=1, how="all"), {}
    for name, values in table.items():
        stem, _, end = name.rpartition("_")
        if end in ("low", "high") and stem in table:
            continue
        if f"{name}_low" in table:
            cells = list(map(interval, values, table[f"{name}_low"], table[f"{name}_high"]))
        elif values.dtype.kind not in "fi":
            cells = (
                values.astype("string")
                .fillna("")
                .replace({"True": "yes", "False": "no"})
                .map(words)
            )
        elif name == "p" or name.startswith("p_"):
            cells = ["<0.001" if p < 0.001 else number(p) for p in values]
        else:
            cells = list(map(number, values))
        columns[name] = list(cells)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Shown(list(map(words, columns)), rows, [table[n].dtype.kind in "fi" for n in columns])
