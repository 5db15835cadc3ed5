"""The `pain_cohort` stage: one scored baseline knee a person, with its class of pain."""

from pathlib import Path

import numpy as np

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.baseline import baseline_knees, chosen_scans, strike_out
from kneeoa.runtime.errors import InputError, NotRun
from kneeoa.runtime.files import write_json
from kneeoa.runtime.stage import Stage
from kneeoa.studies.pain.settings import CLASSES, RADIOGRAPH, SCORE_SETS, CohortSettings
from kneeoa.tables import schema
from kneeoa.tables.checks import write_checked
from kneeoa.tables.schema import KNEE, PERSON, Column, Table

MIN_PEOPLE = 40
KNEES = Table(
    "knees",
    PERSON,
    "person",
    schema.IMAGES.columns
    | schema.KNEE_VISIT_COLUMNS
    | {name: schema.VISITS.columns[name] for name in ("age_years", "bmi", "womac_pain")}
    | {name: schema.XRAY_READINGS.columns[name] for name in RADIOGRAPH}
    | {name: schema.MOAKS.columns[name.removeprefix("moaks_")] for name in SCORE_SETS["moaks"]}
    | {"is_male": schema.FLAG, "pain_class": Column("Int8", range(len(CLASSES)), is_required=True)},
)


def run(stage: Stage) -> None:
    settings, seed = stage.params("pain.cohort", CohortSettings), stage.seed
    tables = schema.read_tables(stage.input("data/tables") / "primary")
    if not stage.is_on("studies.pain"):
        raise NotRun("The study is switched off: `studies.pain` is false.")
    if (np.diff(settings.class_starts) <= 0).any():
        raise InputError(
            f"Expected `pain.cohort.class_starts` to rise; found {settings.class_starts}."
        )
    moaks = tables["moaks"][tables["moaks"]["month"] == 0].set_index(KNEE).add_prefix("moaks_")
    scans = chosen_scans(tables["images"], "iw_tse").query("month == 0")
    if moaks.empty or scans.empty:
        raise NotRun(
            "It needs baseline MOAKS readings and IW-TSE series, which the snapshot lacks."
        )
    knees = baseline_knees(tables).drop(columns="barcode").join(moaks, on=KNEE, how="inner")
    knees = knees.merge(scans, on=KNEE, how="left")
    flow = Attrition(knees, "Knees with a baseline MOAKS reading")
    if project := settings.moaks_project:
        flow.remove(~knees["moaks_project"].isin([project]), f"Not read in project {project}")
    flow.remove(
        ~(knees["kl"] >= settings.min_kl).fillna(False), f"KL under {settings.min_kl}, or none"
    )
    flow.remove(knees["womac_pain"].isna(), "No WOMAC pain score")
    flow.remove(knees["image_id"].isna(), "No IW-TSE series")
    strike_out(flow, tables, "iw_tse")
    shuffled = flow.rows.sample(frac=1, random_state=seed)
    flow.remove(shuffled.duplicated(PERSON), "The other knee of the same person")
    if len(flow.rows) < MIN_PEOPLE:
        raise NotRun(f"It needs {MIN_PEOPLE} people.\n" + flow.table().to_string(index=False))
    # OAI fills in a missed answer, which can give a fraction; it counts with the class below.
    classes = np.digitize(flow.rows["womac_pain"].to_numpy(float), settings.class_starts)
    cohort = flow.rows.assign(
        pain_class=classes, is_male=flow.rows["sex"].map({"male": True, "female": False})
    )
    out = stage.output("data/cohorts/pain")
    write_checked([(KNEES, cohort)], out, Path("data/failed-checks/pain"))
    flow.table().assign(cohort="pain").to_parquet(out / "attrition.parquet", index=False)
    write_json(out / "settings.json", settings.model_dump())
