"""A collection's snapshot as the canonical tables."""

import pandas as pd

from kneeoa.sources.knees import choose_images
from kneeoa.sources.snapshot import Snapshot
from kneeoa.tables.schema import (
    DAYS_PER_MONTH,
    FROM_SHEET,
    KNEE,
    KNEE_VISIT,
    OARSI_COLUMNS,
    PERSON,
    PHENOTYPE_NAMES,
    Tables,
)

LABELS = "labels.parquet"


def collection_tables(snapshot: Snapshot) -> Tables:
    labels = pd.read_parquet(snapshot.folder / LABELS)
    labels = labels.reindex(columns=labels.columns.union(PHENOTYPE_NAMES, sort=False))
    named = labels.dropna(subset="person_id")
    knees = named.dropna(subset="side")
    clinical = ["age_years", "bmi", "womac_pain", "koos_pain", "koos_qol", "had_injury"]
    return {
        "people": _merged(named, PERSON, ["sex", "race", "site", "last_contact_month"], True),
        "visits": _merged(knees, KNEE_VISIT, clinical),
        "xray_readings": _merged(knees, KNEE_VISIT, ["kl", *OARSI_COLUMNS, "jsw_min_mm", "split"]),
        "phenotypes": _merged(knees, KNEE_VISIT, PHENOTYPE_NAMES),
        "replacements": _replacements(knees),
        "images": _images(labels, snapshot.manifest()),
    }


def _merged(
    rows: pd.DataFrame, key: list[str], columns: list[str], keeps_empty: bool = False
) -> pd.DataFrame:
    """One row per key. Rows that contradict each other all stay, so that the gate refuses them."""
    if not keeps_empty:
        rows = rows[rows[[name for name in columns if name != "split"]].notna().any(axis=1)]
    groups = rows.groupby(key)[columns]
    is_disputed = (groups.transform("nunique") > 1).any(axis=1)
    agreed = rows[~is_disputed].groupby(key)[columns].first().reset_index()
    return pd.concat([agreed, rows.loc[is_disputed, key + columns]], ignore_index=True)


def _replacements(knees: pd.DataFrame) -> pd.DataFrame:
    has_implant = knees["has_implant"].astype("boolean").fillna(False)
    at_baseline = has_implant & (knees["month"] == 0)
    month = knees["replacement_month"].astype("Float64")
    rows = knees[KNEE].assign(
        month=month.where(month > 0),
        extent=knees["replacement_extent"],
        before_baseline=at_baseline | (month <= 0).fillna(False),
    )[has_implant | month.notna()]
    rows["before_baseline"] = rows.groupby(KNEE)["before_baseline"].transform("any")
    replaced = _merged(rows, KNEE, ["month", "extent", "before_baseline"])
    return replaced.assign(days=replaced["month"] * DAYS_PER_MONTH)


def _images(labels: pd.DataFrame, manifest: pd.DataFrame) -> pd.DataFrame:
    images = labels.merge(manifest, on="image_id", how="left", suffixes=("_stated", ""))
    stated = images["spacing_mm_stated"].astype("Float64")
    return choose_images(
        images.assign(
            spacing_mm=stated.fillna(images["spacing_mm"]),
            spacing_tag=images["spacing_tag"].mask(stated.notna(), FROM_SHEET),
            exclusion=images["fault"].fillna(images["exclusion"]),
            is_ungraded=images["kl"].isna(),
            # The public set holds each knee at two sizes, and the test knees cut in two ways.
            smallness=-(images["rows"] * images["columns"]),
            is_auto_cut=images["image_id"].str.contains("auto_test"),
        ),
        ["is_ungraded", "smallness", "is_auto_cut"],
    )
