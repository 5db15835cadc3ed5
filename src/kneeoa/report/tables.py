"""A CSV table as a journal would set it: few digits, and each interval beside its estimate."""

import re
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import pandas as pd

CAPITALS = {
    "auc", "bmi", "bml", "dl", "epg", "js2", "jsw", "kl", "koos", "lbp", "moaks", "mt", "npv",
    "oarsi", "ppv", "rmse", "sd", "svm", "t2", "tkr", "tl", "vif", "womac",
}  # fmt: skip
# These say which block of a table a row is in, so they lead, and only where they change.
BLOCKS = ["cohort", "sample", "test_set", "phenotype", "horizon_months", "adjusted_for_kl"]


@dataclass(frozen=True)
class Shown:
    headings: list[str]
    rows: list[list[str]]
    is_numeric: list[bool]
    footnotes: dict[str, str]  # by mark


def number(value: Any, may_be_count: bool = False) -> str:
    if pd.isna(value):
        return ""
    size = abs(value)
    if may_be_count and float(value).is_integer() and size < 1e9:
        return f"{int(value):,}"
    if size and not 0.001 <= size < 1e6:
        return f"{value:.1e}"
    return f"{value:,.{3 if size <= 1 else 2 if size < 10 else 1 if size < 100 else 0}f}"


def interval(value: Any, low: Any, high: Any) -> str:
    return number(value) + ("" if pd.isna(low) else f" ({number(low)} to {number(high)})")


def words(name: str) -> str:
    """Only our own keys are reworded. Anything else is the user's text, and is left alone."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return name
    return " ".join(word.upper() if word in CAPITALS else word for word in name.split("_"))


def show(path: Path) -> Shown:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    table = table.drop(columns="data", errors="ignore").dropna(axis=1, how="all")
    blocks = [name for name in BLOCKS if name in table]
    ends = {f"{name}_{end}" for name in table for end in ("low", "high")}
    names = blocks + [name for name in table if name not in {*blocks, *ends}]
    shown = pd.DataFrame({name: _cells(table, name) for name in names})
    for count, name in enumerate(blocks, 1):
        leading = table[blocks[:count]]
        shown.loc[leading.eq(leading.shift()).all(axis=1), name] = ""
    notes = dict.fromkeys(filter(None, shown.get("note", [])))
    marks = dict(zip(notes, ascii_lowercase, strict=False))
    if marks:
        shown["note"] = shown["note"].replace(marks)
    is_numeric = [table[name].dtype.kind in "fi" for name in names]
    footnotes = {mark: note for note, mark in marks.items()}
    return Shown(list(map(words, names)), shown.to_numpy().tolist(), is_numeric, footnotes)


def _cells(table: pd.DataFrame, name: str) -> list[str]:
    values = table[name]
    if f"{name}_low" in table:
        return list(map(interval, values, table[f"{name}_low"], table[f"{name}_high"]))
    if values.dtype.kind not in "fi":
        texts = values.astype("string").fillna("").replace({"True": "yes", "False": "no"})
        return list(map(words, texts))
    if name == "p" or name.startswith("p_"):
        return ["<0.001" if p < 0.001 else number(p) for p in values]
    are_counts = (values.dropna() % 1 == 0).all()
    return [number(value, are_counts or abs(value) > 1) for value in values]
