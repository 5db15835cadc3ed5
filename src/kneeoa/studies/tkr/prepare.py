"""The `tkr_prepare` stage: a crop of every knee in the cohort that has a usable baseline film."""

import pandas as pd

from kneeoa.imaging.crops import CropSettings
from kneeoa.imaging.prepare import prepare_knees
from kneeoa.runtime.files import write_json
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import SNAPSHOTS, open_snapshot
from kneeoa.tables.schema import KNEE

KEPT = [*KNEE, "part", "kl", "is_case", "row", "framing", "spacing_tag", "sha256", "exclusion"]


def run(stage: Stage) -> None:
    settings = stage.params("tkr.prepare", CropSettings)
    knees = pd.read_parquet(stage.input("data/cohorts/tkr") / "knees.parquet")
    tables, out = stage.input("data/tables"), stage.output("data/prepared/tkr")
    is_external = knees["part"] == "external"
    for role, wanted in (("primary", knees[~is_external]), ("external", knees[is_external])):
        name = stage.value(f"snapshots.{role}")
        snapshot = open_snapshot(stage.input(f"{SNAPSHOTS}/{name}"), verify=False)
        images = pd.read_parquet(tables / role / "images.parquet")
        chosen = wanted.merge(_baseline_films(images), on=KNEE, how="left")
        prepared = prepare_knees(chosen, snapshot, settings, out / f"{role}.npy")
        prepared[KEPT].to_parquet(out / f"{role}.parquet", index=False)
    write_json(out / "settings.json", settings.model_dump())


def _baseline_films(images: pd.DataFrame) -> pd.DataFrame:
    """Each knee's chosen film or, when it has none, an unusable one that says why."""
    films = images[(images["view"] == "knee_frontal") & (images["month"] == 0).fillna(False)]
    return films.sort_values("exclusion", na_position="first", kind="stable").drop_duplicates(KNEE)
