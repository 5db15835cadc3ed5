"""The `tkr_cohort` stage: matched pairs, the people to pre-train on, and the external knees."""

from pathlib import Path

import pandas as pd

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.baseline import STRUCK_OUT, baseline_knees, is_among, is_struck_out, strike_out
from kneeoa.cohorts.definitions import has_unread_osteophytes, oarsi_rule
from kneeoa.cohorts.splits import assign_folds, hold_out, nested_splits
from kneeoa.runtime.errors import InputError, NotRun
from kneeoa.runtime.files import write_json
from kneeoa.runtime.stage import Stage
from kneeoa.studies.tkr import suites
from kneeoa.studies.tkr.eligibility import external_knees, matched_pairs
from kneeoa.studies.tkr.settings import CohortSettings
from kneeoa.tables.checks import write_checked
from kneeoa.tables.schema import KNEE, PERSON, Tables, read_tables

MIN_PAIRS_PER_FOLD = 2


def run(stage: Stage) -> None:
    settings, seed = stage.params("tkr.cohort", CohortSettings), stage.seed
    folder = stage.input("data/tables")
    if not stage.is_on("studies.tkr"):
        raise NotRun("The study is switched off: `studies.tkr` is false.")
    primary, external = read_tables(folder / "primary"), read_tables(folder / "external")
    knees = _with_factors(baseline_knees(primary))
    pairs, flow = _pairs(primary, knees, settings, seed)
    cohort = pairs.merge(knees, on=KNEE, how="left").assign(part="pairs")
    pretraining = _pretraining(knees, pairs, settings, seed)
    strike_out(pretraining, primary, "knee_frontal")
    flows = {"pairs": flow, "pretrain": pretraining}
    parts = [cohort, pretraining.rows]
    if len(external["people"]):
        outside = _with_factors(baseline_knees(external))
        flows["external"] = external_knees(outside, primary["people"], settings)
        strike_out(flows["external"], external, "knee_frontal")
        parts.append(flows["external"].rows.assign(part="external"))
    splits = nested_splits(cohort["pair"], cohort["fold"], settings.inner_folds)
    splits = splits.rename(columns={"group": "pair"}).merge(cohort[["pair", *PERSON]])
    members = cohort.groupby("pair")["is_case"]
    counts = cohort.assign(
        cases_in_pair=members.transform("sum"),
        controls_in_pair=members.transform("size") - members.transform("sum"),
    )
    out = stage.output("data/cohorts/tkr")
    frames = [
        (suites.KNEES, pd.concat(parts, ignore_index=True)),
        (suites.PAIRS, counts),
        (suites.SPLITS, splits),
    ]
    write_checked(frames, out, Path("data/failed-checks/tkr"))
    attrition = pd.concat(flow.table().assign(cohort=name) for name, flow in flows.items())
    attrition.to_parquet(out / "attrition.parquet", index=False)
    write_json(out / "settings.json", settings.model_dump())


def _with_factors(knees: pd.DataFrame) -> pd.DataFrame:
    knees = knees.assign(
        oarsi=oarsi_rule(knees), has_unread_osteophytes=has_unread_osteophytes(knees)
    )
    other = knees[PERSON].join(knees[["kl", "oarsi", "womac_pain"]].add_prefix("other_"))
    other["side"] = knees["side"].map({"left": "right", "right": "left"}).astype("string")
    return knees.merge(other, on=KNEE, validate="one_to_one")


def _pairs(
    tables: Tables, knees: pd.DataFrame, settings: CohortSettings, seed: int
) -> tuple[pd.DataFrame, Attrition]:
    if settings.pairs == "released":
        pairs = tables["released_pairs"]
        if pairs.empty:
            raise NotRun(
                "The snapshot has no released cohort. Register it with `--annotations`, or set "
                "`tkr.cohort.pairs: matched`."
            )
        flow = Attrition(tables["people"], "People in the snapshot")
        flow.remove(~is_among(tables["people"], pairs), "Not in the released cohort")
        if (is_struck := is_struck_out(pairs, tables, "knee_frontal")).any():
            pairs = pairs[~pairs["pair"].isin(pairs.loc[is_struck, "pair"])]
            flow.remove(~is_among(flow.rows, pairs), f"{STRUCK_OUT}, or their partner is")
    else:
        needs = {
            "sex, age and BMI": knees[["sex", "age_years", "bmi"]].notna().all(axis=1),
            "baseline KL grades": knees["kl"].notna(),
            "dated replacements": knees["replacement_month"].notna(),
            "follow-up": knees["last_contact_month"].notna(),
        }
        if lacking := [what for what, has in needs.items() if not has.any()]:
            raise NotRun(f"Matching needs {'; '.join(lacking)}, which the snapshot lacks.")
        knees = knees.assign(is_struck_out=is_struck_out(knees, tables, "knee_frontal"))
        pairs, flow = matched_pairs(knees, settings, seed)
        pairs["fold"] = None
    if (count := pairs["pair"].nunique()) < MIN_PAIRS_PER_FOLD * settings.outer_folds:
        raise NotRun(
            f"{count} pairs are too few for {settings.outer_folds} folds.\n"
            + flow.table().to_string(index=False)
        )
    if pairs["fold"].isna().all():
        pairs = pairs.assign(fold=assign_folds(pairs["pair"], settings.outer_folds, seed))
    elif (released := pairs["fold"].nunique()) != settings.outer_folds:
        raise InputError(
            f"`tkr.cohort.outer_folds` is {settings.outer_folds}, and the released cohort has "
            f"{released} folds. Set it to {released}, or register the cohort without its folds."
        )
    return pairs, flow


def _pretraining(
    knees: pd.DataFrame, pairs: pd.DataFrame, settings: CohortSettings, seed: int
) -> Attrition:
    flow = Attrition(knees, "Knees in the snapshot")
    flow.remove(is_among(knees, pairs), "Either knee of a person in the matched pairs")
    flow.remove(knees["kl"].isna() | knees["before_baseline"], "No baseline KL grade")
    is_held_out = hold_out(flow.rows["person_id"], settings.pretraining_validation_share, seed)
    flow.rows = flow.rows.assign(
        part=is_held_out.map({True: "pretrain_validation", False: "pretrain"})
    )
    return flow
