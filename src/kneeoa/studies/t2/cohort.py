"""The `t2_cohort` stage: the scans, their masks, and the incidence and replacement cohorts."""

from pathlib import Path

import pandas as pd

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.baseline import chosen_scans, strike_out
from kneeoa.cohorts.masked import MIN_PEOPLE, SHARES, segmenter_parts
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import write_json
from kneeoa.runtime.stage import Stage
from kneeoa.studies.t2.eligibility import incidence_cohort, replacement_pairs
from kneeoa.studies.t2.settings import HORIZONS, CohortSettings
from kneeoa.tables import schema
from kneeoa.tables.checks import write_checked
from kneeoa.tables.schema import KNEE, KNEE_VISIT, PERSON, TEXT, Column, Table, Tables

OUTCOME = schema.KNEE_VISIT_COLUMNS | {"is_case": Column("boolean", is_required=True)}
SCANS = Table(
    "scans",
    KNEE_VISIT,
    "knee and month",
    schema.IMAGES.columns
    | schema.KNEE_VISIT_COLUMNS
    | {name: schema.PEOPLE.columns[name] for name in ("sex", "race")}
    | {name: schema.VISITS.columns[name] for name in ("age_years", "bmi", "koos_pain")}
    | {"kl": schema.KL, "part": Column("string", list(SHARES))}
    | dict.fromkeys(["mask", "mask_view", "structures"], TEXT),
    [schema.people_stay_whole("part")],
)
INCIDENCE = Table(
    "incidence",
    ["horizon", *PERSON],
    "horizon and person",
    OUTCOME | {"horizon": Column("Int16", HORIZONS, is_required=True)},
)
PAIRS = Table(
    "pairs",
    PERSON,
    "person",
    OUTCOME | {"pair": schema.COUNT},
    [schema.Rule("each pair is from one visit", ["pair"], "month")],
)


def run(stage: Stage) -> None:
    settings, seed = stage.params("t2.cohort", CohortSettings), stage.seed
    tables = schema.read_tables(stage.input("data/tables") / "primary")
    if not stage.is_on("studies.t2"):
        raise NotRun("The study is switched off: `studies.t2` is false.")
    flow = Attrition(_scans(tables), "T2 scans in the snapshot")
    if flow.rows.empty:
        raise NotRun("It needs T2 series, which the snapshot lacks.")
    events = flow.rows[KNEE].join(tables["replacements"].set_index(KNEE), on=KNEE)
    is_replaced = events["before_baseline"] | (events["month"] < flow.rows["month"])
    flow.remove(is_replaced.fillna(False), "Knee replaced before the scan")
    strike_out(flow, tables, "t2_map")
    scans = flow.rows.assign(part=segmenter_parts(flow.rows, seed))
    if (masked := scans.loc[scans["mask"].notna(), "person_id"].nunique()) < MIN_PEOPLE:
        raise NotRun(
            f"The segmenter needs masks of at least {MIN_PEOPLE} people, on a T2 series or the "
            f"same visit's DESS, and the snapshot has {masked}. See docs/mri.md."
        )
    usable = scans[scans["exclusion"].isna()]
    incidence = {h: incidence_cohort(usable, tables, h, settings, seed) for h in HORIZONS}
    pairs = replacement_pairs(usable, tables, settings, seed)
    frames = [
        (SCANS, scans),
        (INCIDENCE, pd.concat(cohort.rows.assign(horizon=h) for h, cohort in incidence.items())),
        (PAIRS, pairs.rows),
    ]
    out = stage.output("data/cohorts/t2")
    write_checked(frames, out, Path("data/failed-checks/t2"))
    flows = {"scans": flow, **{f"incidence_{h}": incidence[h] for h in HORIZONS}, "pairs": pairs}
    attrition = pd.concat(flow.table().assign(cohort=name) for name, flow in flows.items())
    attrition.to_parquet(out / "attrition.parquet", index=False)
    write_json(out / "settings.json", settings.model_dump())


def _scans(tables: Tables) -> pd.DataFrame:
    masks = tables["masks"].rename(columns={"view": "mask_view"})
    masks = masks[masks["mask_view"].isin(["t2_map", "dess"])]
    # One drawn on the T2 series itself is better than one that must be carried there.
    masks = masks.sort_values("mask_view", ascending=False).drop_duplicates(KNEE_VISIT)
    scans = chosen_scans(tables["images"], "t2_map").merge(tables["people"], on=PERSON)
    for table in (tables["visits"], tables["xray_readings"][[*KNEE_VISIT, "kl"]], masks):
        scans = scans.merge(table, on=KNEE_VISIT, how="left", validate="one_to_one")
    return scans
