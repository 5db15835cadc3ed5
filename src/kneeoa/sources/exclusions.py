"""The user's own list of people and knees to leave out, which every cohort obeys."""

from pathlib import Path

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.sources.cells import categories
from kneeoa.sources.collection.sheet import CHOICES, read_grid
from kneeoa.tables.schema import EXCLUSIONS, PERSON, SCAN_VIEWS, SIDES

FOLDER = "data/curated/exclusions"
ADVICE = "Correct the exclusions."


def read_exclusions(folder: Path) -> pd.DataFrame:
    """A blank `side` or `view` stands for every one. `source` may be blank too."""
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix not in (".md", ".dvc")]
    sheets = [
        read_grid(path, ["person_id"], ["source", "side", "view"]).assign(file=path.name)
        for path in paths
        if path.is_file() and not path.name.startswith((".", "~$"))
    ]
    columns = [*EXCLUSIONS.columns, "file"]
    rows = pd.concat(sheets) if sheets else pd.DataFrame(columns=columns, dtype="string")
    views = {view: view for view in ["knee_frontal", *SCAN_VIEWS]}
    rows = rows.assign(
        source=rows["source"].str.lower(),
        side=categories(rows["side"], CHOICES["side"], ADVICE).replace("both", None),
        view=categories(rows["view"], views, ADVICE),
    ).reset_index(names="row")
    for name, every in (("side", SIDES), ("view", list(views))):
        rows[name] = [every if pd.isna(value) else [value] for value in rows[name]]
        rows = rows.explode(name, ignore_index=True)
    return rows


def exclusions_of(rows: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """The rows that name one of these people, under their own keys."""
    named = rows.assign(name=rows["person_id"].str.casefold()).drop(columns="person_id")
    known = people[PERSON].assign(name=people["person_id"].str.casefold())
    found = named.astype({"name": "string"}).merge(known, on="name", suffixes=("_stated", ""))
    stated = found["source_stated"]
    return found[stated.isin([""]) | (stated.to_numpy(str) == found["source"].to_numpy(str))]


def refuse_unknown(rows: pd.DataFrame, people: pd.DataFrame) -> None:
    """A mistyped identifier or source would leave its person in every cohort, unnoticed."""
    found = set(exclusions_of(rows, people)[["file", "row"]].itertuples(index=False))
    is_someone = rows["person_id"].str.casefold().isin(people["person_id"].str.casefold())
    in_use = rows[is_someone | rows["source"].isin(["", *people["source"].unique()])]
    if lost := sorted(set(in_use[["file", "row"]].itertuples(index=False)) - found):
        raise InputError(
            f"Expected each `source` and `person_id` in {FOLDER} to name someone in a snapshot in "
            f"use, and {len(lost)} do not, first in row {lost[0][1]} of {lost[0][0]}. Copy it from "
            "`kneeoa quality`, remove the row, or give the `source` of a snapshot not in use."
        )
