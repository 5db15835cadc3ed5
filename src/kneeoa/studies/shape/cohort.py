"""The `shape_cohort` stage: graded baseline knees, split by person."""

from pathlib import Path

import pandas as pd

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.baseline import baseline_knees, is_among, strike_out
from kneeoa.cohorts.definitions import kl_rule
from kneeoa.cohorts.development import SplitSettings, development_split
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.stage import Stage
from kneeoa.tables.checks import write_checked
from kneeoa.tables.schema import (
    KNEE,
    KNEE_COLUMNS,
    PERSON,
    Column,
    Table,
    Tables,
    people_stay_whole,
    read_tables,
)

KNEES = Table(
    "knees",
    KNEE,
    "knee",
    KNEE_COLUMNS
    | {
        "role": Column("string", ["primary", "external"], is_required=True),
        "part": Column("string", is_required=True),
        "kl": Column("Int8", range(5), is_required=True),
        "has_oa": Column("boolean", is_required=True),
    },
    [people_stay_whole("part")],
)


def run(stage: Stage) -> None:
    settings, seed, folder = (
        stage.params("splits", SplitSettings),
        stage.seed,
        stage.input("data/tables"),
    )
    if not stage.is_on("studies.shape"):
        raise NotRun("The study is switched off: `studies.shape` is false.")
    primary, external = read_tables(folder / "primary"), read_tables(folder / "external")
    flows = {"primary": _graded_knees(primary)}
    inside = flows["primary"]
    # The paper's rule would empty a collection that holds one knee of each person.
    if inside.rows.duplicated(PERSON, keep=False).mean() > 0.5:
        inside.remove(~inside.rows.duplicated(PERSON, keep=False), "Other knee has no KL grade")
    strike_out(inside, primary, "knee_frontal")
    if inside.rows.empty:
        raise NotRun("It needs baseline KL grades, which the snapshot lacks.")
    parts = development_split(primary, settings, seed).replace(
        {"part": {"external": "own_external"}}
    )
    knees = [inside.rows.merge(parts, on=PERSON).assign(role="primary")]
    if len(external["people"]):
        outside = flows["external"] = _graded_knees(external)
        outside.remove(
            is_among(outside.rows, primary["people"]), "Person is also in the primary snapshot"
        )
        strike_out(outside, external, "knee_frontal")
        knees.append(outside.rows.assign(role="external", part="external"))
    cohort, out = pd.concat(knees, ignore_index=True), stage.output("data/cohorts/shape")
    write_checked(
        [(KNEES, cohort.assign(has_oa=kl_rule(cohort)))], out, Path("data/failed-checks/shape")
    )
    attrition = pd.concat(flow.table().assign(cohort=name) for name, flow in flows.items())
    attrition.to_parquet(out / "attrition.parquet", index=False)


def _graded_knees(tables: Tables) -> Attrition:
    knees = baseline_knees(tables)
    flow = Attrition(knees, "Knees in the snapshot")
    flow.remove(knees["before_baseline"], "Replaced before baseline")
    flow.remove(knees["kl"].isna(), "No baseline KL grade")
    return flow
