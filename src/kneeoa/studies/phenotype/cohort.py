"""The `phenotype_cohort` stage: labelled source scans, the target's scans, and their masks."""

from pathlib import Path

import pandas as pd

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.baseline import chosen_scans, is_among, is_struck_out, strike_out
from kneeoa.cohorts.development import TEST, TRAIN, TUNING
from kneeoa.cohorts.masked import segmenter_parts
from kneeoa.cohorts.splits import assign_folds, hold_out
from kneeoa.imagefiles.faults import WRONG_VIEW
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import write_json
from kneeoa.runtime.stage import Stage
from kneeoa.studies.phenotype import rules as definitions
from kneeoa.studies.phenotype.settings import SOURCE, TARGET, CohortSettings, Rules
from kneeoa.tables import schema
from kneeoa.tables.checks import write_checked
from kneeoa.tables.schema import FLAG, KNEE_VISIT, PHENOTYPE_NAMES, TEXT, Column, Table, Tables

MIN_SOURCE_PEOPLE, MIN_TARGET_PEOPLE = 20, 4
SCANS = Table(
    "scans",
    ["domain", *KNEE_VISIT],
    "domain, knee and month",
    schema.IMAGES.columns
    | schema.KNEE_VISIT_COLUMNS
    | {
        "domain": Column("string", [SOURCE, TARGET], is_required=True),
        "role": Column("string", ["primary", "target"], is_required=True),
        # It is null for a scan that is here only for its mask.
        "part": Column("string", [TRAIN, TUNING, TEST, TARGET]),
    }
    | dict.fromkeys(["mask", "structures", "segmenter_part"], TEXT)
    | dict.fromkeys([*PHENOTYPE_NAMES, *(f"in_{name}" for name in PHENOTYPE_NAMES)], FLAG),
    [schema.people_stay_whole("part")],
)


def run(stage: Stage) -> None:
    settings, seed = stage.params("phenotype.cohort", CohortSettings), stage.seed
    rules, folder = stage.params("phenotype.rules", Rules), stage.input("data/tables")
    if not stage.is_on("studies.phenotype"):
        raise NotRun("The study is switched off: `studies.phenotype` is false.")
    primary, own = schema.read_tables(folder / "primary"), schema.read_tables(folder / "target")
    every = {SOURCE: _scans(primary, "dess", rules).assign(role="primary")}
    source = Attrition(every[SOURCE], "DESS scans")
    source.remove(source.rows[PHENOTYPE_NAMES].isna().all(axis=1), "No phenotype can be told")
    strike_out(source, primary, "dess")
    if source.rows.empty:
        raise NotRun("It needs DESS series with MOAKS readings, which the snapshot lacks.")
    if len(own["images"]):
        view, every[TARGET] = _own_scans(own, rules)
        target = Attrition(every[TARGET], "Scans in the target snapshot")
        strike_out(target, own, view)
    else:
        every[TARGET] = _scans(primary, "iw_tse", rules).assign(role="primary")
        target = _stand_in(every[TARGET], primary, settings, seed)
    source.remove(is_among(source.rows, target.rows), "Person is in the target")
    people = [flow.rows["person_id"].nunique() for flow in (source, target)]
    if people[0] < MIN_SOURCE_PEOPLE or people[1] < MIN_TARGET_PEOPLE:
        raise NotRun(
            f"It needs {MIN_SOURCE_PEOPLE} source and {MIN_TARGET_PEOPLE} target people, and has "
            f"{people[0]} and {people[1]}. Give the target's scans a person, side and `view`."
        )
    parts = {
        SOURCE: _split(source.rows, settings, seed),
        TARGET: target.rows[[]].assign(part=TARGET),
    }
    frames = []
    for domain, scans in every.items():
        scans = scans.join(parts[domain]).assign(domain=domain)
        scans = scans[scans["part"].notna() | (scans["mask"].notna() & ~scans["is_struck_out"])]
        frames.append(scans.assign(segmenter_part=segmenter_parts(scans, seed)))
    out = stage.output("data/cohorts/phenotype")
    write_checked([(SCANS, pd.concat(frames))], out, Path("data/failed-checks/phenotype"))
    flows = source.table().assign(cohort=SOURCE), target.table().assign(cohort=TARGET)
    pd.concat(flows).to_parquet(out / "attrition.parquet", index=False)
    write_json(
        out / "settings.json", {"cohort": settings.model_dump(), "rules": rules.model_dump()}
    )


def _scans(tables: Tables, view: str, rules: Rules) -> pd.DataFrame:
    moaks = tables["moaks"]
    read = {name: getattr(definitions, name)(moaks, rules) for name in PHENOTYPE_NAMES}
    labels = moaks[KNEE_VISIT].assign(**read) if len(moaks) else tables["phenotypes"]
    scans = chosen_scans(tables["images"], view).merge(labels, on=KNEE_VISIT, how="left")
    scans = scans.merge(tables["masks"], on=[*KNEE_VISIT, "view"], how="left")
    return scans.assign(is_struck_out=is_struck_out(scans, tables, view))


def _own_scans(tables: Tables, rules: Rules) -> tuple[str, pd.DataFrame]:
    """The target's commonest sequence. An unnamed one serves if each knee has just one series."""
    images = tables["images"]
    named = images.loc[images["view"].isin(["iw_tse", "dess"]), "view"]
    view = "iw_tse" if named.empty or "iw_tse" in set(named) else "dess"
    if named.empty:
        other = images[images["view"].isin(["other_mri"]) & images["exclusion"].isin([WRONG_VIEW])]
        if not other.duplicated(KNEE_VISIT).any():
            images = other.assign(view=view, exclusion=None).astype(images.dtypes)
    return view, _scans(tables | {"images": images}, view, rules).assign(role="target")


def _stand_in(
    scans: pd.DataFrame, tables: Tables, settings: CohortSettings, seed: int
) -> Attrition:
    """One IW-TSE scan each of some read people, chosen without regard to their labels' values."""
    flow = Attrition(scans, "IW-TSE scans")
    flow.remove(scans["exclusion"].notna(), "Unusable series")
    flow.remove(scans[PHENOTYPE_NAMES].isna().any(axis=1), "A phenotype cannot be told")
    strike_out(flow, tables, "iw_tse")
    shuffled = flow.rows.sample(frac=1, random_state=seed).sort_values("month", kind="stable")
    flow.remove(shuffled.duplicated("person_id"), "Another scan of the same person")
    order = assign_folds(flow.rows["person_id"], max(1, len(flow.rows)), seed)
    flow.remove(order > min(settings.target_people, len(order) // 2), "Left to the source")
    return flow


def _split(scans: pd.DataFrame, settings: CohortSettings, seed: int) -> pd.DataFrame:
    """People are split first. Negatives are then thinned, for each phenotype."""
    is_test = hold_out(scans["person_id"], settings.test_share, seed)
    is_tuning = hold_out(scans.loc[~is_test, "person_id"], settings.tuning_share, seed + 1)
    split = scans[[]].assign(part=TRAIN)
    split.loc[is_test, "part"], split.loc[is_tuning.index[is_tuning], "part"] = TEST, TUNING
    for name in PHENOTYPE_NAMES:
        split[f"in_{name}"] = scans[name].notna()
        for part in [TRAIN] if settings.thin == "training" else [TRAIN, TUNING, TEST]:
            labels = scans.loc[split["part"] == part, name].dropna()
            wanted = round(labels.sum() * (1 / settings.positive_share - 1))
            surplus = labels[~labels].sample(frac=1, random_state=seed).index[wanted:]
            split.loc[surplus, f"in_{name}"] = False
    return split
