"""The `tkr_prepare` stage: a crop of every knee in the cohort that has a usable baseline film."""

import pandas as pd

from kneeoa.imaging.crops import CropSettings
from kneeoa.imaging.prepare import prepare_knees
from kneeoa.runtime.files import write_json
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.tables.schema import KNEE

KEPT = [*KNEE, "part", "kl", "is_case", "row", "framing", "spacing_tag", "sha256", "exclusion"]


def run(stage: Stage) -> None:
    settings = stage.params("tkr.prepare", CropSettings)
    knees = pd.read_parquet(stage.input("data/cohorts/tkr") / "knees.parquet")
    located, out = stage.input("data/located"), stage.output("data/prepared/tkr")
    is_external = knees["part"] == "external"
    for role, wanted in (("primary", knees[~is_external]), ("external", knees[is_external])):
        snapshot = snapshot_for(stage, role)
        chosen = wanted.merge(pd.read_parquet(located / f"{role}.parquet"), on=KNEE, how="left")
        prepared = prepare_knees(chosen, snapshot, settings, out / f"{role}.npy", "tkr")
        prepared[KEPT].to_parquet(out / f"{role}.parquet", index=False)
    write_json(out / "settings.json", settings.model_dump())
