"""The variables file: a user's corrections to column names and codes, versioned in the snapshot."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.params import Settings, read_yaml, validate
from kneeoa.sources.cells import codes

CANDIDATES_SHOWN = 4
Cell = str | int | float


class Mappings(Settings):
    format_version: Literal[1] = 1
    columns: dict[str, str | None] | None = None
    values: dict[str, dict[Cell, Cell | None]] | None = None
    visit_months: dict[str, int] | None = None

    def column(self, variable: str) -> str | None:
        name = (self.columns or {}).get(variable)
        return name.lower() if name else None

    def recode(self, variable: str, cells: pd.Series) -> pd.Series:
        recoded = cells
        for old, new in (self.values or {}).get(variable, {}).items():
            recoded = recoded.mask(codes(cells).isin([str(old)]), "" if new is None else str(new))
        return recoded


@dataclass(frozen=True)
class Variable:
    meaning: str
    names: tuple[str, ...]  # known column names, in lower case and without a visit prefix


@dataclass
class Findings:
    """What reading a snapshot showed. It holds counts and column names, and names nobody."""

    notes: list[str] = field(default_factory=list)
    versions: dict[str, list[str]] = field(default_factory=dict)
    missing_tables: dict[str, str] = field(default_factory=dict)  # to where it can be had
    unmapped: dict[str, list[str]] = field(default_factory=dict)  # variable to template lines

    def offer(self, name: str, variable: Variable, columns: Mapping[str, str]) -> None:
        """Note a variable that no column gave, with the columns most like it."""
        wanted = _words(f"{variable.meaning} {' '.join(variable.names)}")
        scores = {c: len(wanted & _words(f"{c} {text}")) for c, text in columns.items()}
        best = sorted(scores, key=lambda column: -scores[column])[:CANDIDATES_SHOWN]
        self.unmapped[name] = [variable.meaning] + [
            " ".join(f"candidate {column}: {columns[column]}".split())[:110].rstrip(":")
            for column in best
            if scores[column] >= min(2, len(_words(variable.meaning)))
        ]


def read_mappings(path: Path, variables: Mapping[str, Variable]) -> Mappings:
    if not path.exists():
        return Mappings()
    mappings = validate(Mappings, read_yaml(path) or {}, "the variables file")
    if unknown := sorted({*(mappings.columns or {}), *(mappings.values or {})} - set(variables)):
        raise InputError(
            f"The variables file names {', '.join(unknown)}, which this source does not have. "
            "Use the names in the template, or those in docs/downloads.md."
        )
    return mappings


def require_mapped(mappings: Mappings, found: set[str]) -> None:
    """A mistyped mapping must not pass for a variable that the release lacks."""
    for variable, column in (mappings.columns or {}).items():
        if column and variable not in found:
            raise InputError(
                f"The variables file maps `{variable}` to `{column}`, and none of its tables has "
                "that column. Correct the name, or leave it empty."
            )


def template(findings: Findings, mappings: Mappings) -> str:
    lines = [
        "# After each colon, write the column that holds the variable, or leave it empty.",
        "# Then register the download under a new name, with `--variables THIS_FILE`.",
        "format_version: 1",
        "columns:",
        *(f"  {name}: {column}" for name, column in (mappings.columns or {}).items() if column),
    ]
    for name, comments in findings.unmapped.items():
        lines += [*(f"  # {comment}" for comment in comments), f"  {name}:"]
    lines += [
        "# Codes to read as another code, or as missing: {race: {'5': 0}, kl: {7: null}}",
        f"values: {json.dumps(mappings.values or {})}",
        "# MOST visits past V5: {V7: 144}",
        f"visit_months: {json.dumps(mappings.visit_months or {})}",
    ]
    return "\n".join(lines) + "\n"


def _words(text: str) -> set[str]:
    words = set(re.findall(r"[a-z]+", text.lower())) - {"of", "the", "or", "in", "a", "at", "to"}
    return {word[:6] for word in words}
