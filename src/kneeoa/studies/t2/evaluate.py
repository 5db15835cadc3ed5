"""The `t2_evaluate` stage: the study's statistics, tables and figures."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kneeoa.cohorts.development import TRAIN
from kneeoa.imaging.t2.outcomes import OUTCOMES
from kneeoa.result import Finding, Result, changed_settings, why_not_comparable
from kneeoa.runtime.files import read_json
from kneeoa.runtime.stage import Stage
from kneeoa.stats.bootstrap import Bootstrap, Estimate
from kneeoa.stats.discrimination import auc_difference, weighted_auc
from kneeoa.studies.t2 import agreement, associations, figures, methods, prediction
from kneeoa.studies.t2.prediction import BASE, MIN_CASES, Task
from kneeoa.studies.t2.settings import HORIZONS, EvaluationSettings
from kneeoa.tables.schema import KNEE_VISIT

TITLE = "Cartilage T2 (Razmjoo et al. 2021)"
FEMUR, PAPER_ODDS, PAPER_MS_PER_YEAR = "lateral_femoral", 5.71, 0.21
LAYERS = ["t2_ms", "t2_deep_ms", "t2_superficial_ms"]


def run(stage: Stage) -> None:
    settings, result = stage.params("t2.evaluate", EvaluationSettings), Result("t2", TITLE)
    cohort, measured = stage.input("data/cohorts/t2"), stage.input("data/predictions/t2")
    used = read_json(measured / "settings.json")
    used |= {"cohort": read_json(cohort / "settings.json"), "evaluate": settings.model_dump()}
    names, listed = used["structures"], pd.read_parquet(measured / "scans.parquet")
    measures = pd.read_parquet(measured / "compartments.parquet")
    means = measures[~measures["is_low_count"]].pivot(
        index="row", columns="compartment", values="t2_ms"
    )
    scans = listed[listed["exclusion"].isna()].join(means.reindex(columns=names), on="row")
    people = scans["person_id"].nunique()
    result.metrics["model"] = used["fit"]["model"]
    result.add_cohort(cohort, "scans", f"{len(scans):,} usable scans of {people:,} people")
    result.add_image_counts(listed.assign(part=listed["part"].fillna("no mask")))
    masks = pd.Series(used["masks"]).rename_axis("mask").reset_index(name="scans")
    result.add_table("masks", "Masks that could be used, and why the others could not", masks)
    _segmentation(result, scans, measures, measured, names)
    _describe(result, scans, measures, names)
    result.add_table(
        "table3a", "T2 in ms against demographics", associations.demographic_models(scans, names)
    )
    result.add_table(
        "table3b", "Pain and KL against T2 in ms", associations.symptom_models(scans, names)
    )
    tasks = _outcomes(result, scans, cohort, names, settings)
    _predict(stage, result, tasks, names, settings)
    _headline(result, scans, names)
    result.methods = methods.methods(used, len(scans), people)
    result.departures = methods.departures(used)
    result.changed_settings = changed_settings(used, methods.PUBLISHED)
    for name, (caption, table) in result.tables.items():
        if name.startswith(("table", "prediction", "comparisons")) and name != "table1":
            result.tables[name] = caption, table.assign(t2_model=used["fit"]["model"])
    result.write(stage)


def _segmentation(
    result: Result, scans: pd.DataFrame, measures: pd.DataFrame, measured: Path, names: list[str]
) -> None:
    balance = agreement.split_balance(scans.dropna(subset="mask"))
    result.add_table("table1", "The segmenter's three sets of people", balance)
    if "dice" not in measures:
        result.skip_table("table2", "Testing the segmenter", "No test mask is usable.")
        return
    tested = measures.dropna(subset="dice").join(
        scans.set_index("row")[["bmi", "sex", "koos_pain", "kl"]], on="row"
    )
    table, errors = agreement.agreement(tested), agreement.subgroup_errors(tested)
    result.metrics["dice"] = table.set_index("compartment")["dice"].to_dict()
    result.metrics["dice"]["mean"] = float(table["dice"].mean())
    result.add_table("table_agreement", "Automatic against manual masks, in the test set", table)
    result.add_table("table2", "Mean absolute T2 error by subgroup", errors)
    pictures = np.load(measured / "overlays.npy")
    result.figures["overlay"] = "The first test scans' masks", figures.overlays(pictures, names)
    result.figures_with_images.add("overlay")
    result.figures["dice"] = "Dice against T2 error", figures.dice_against_error(tested)
    if len(errors):
        result.figures["errors"] = "T2 error by subgroup", figures.subgroup_errors(errors)
        figure = figures.bland_altman(tested, table.dropna(subset="bias_ms"))
        result.figures["bland_altman"] = "Correlation and Bland-Altman plots", figure


def _describe(
    result: Result, scans: pd.DataFrame, measures: pd.DataFrame, names: list[str]
) -> None:
    kept, model = measures[~measures["is_low_count"]], measures["model"].iloc[0]
    groups, every = kept.groupby("compartment", sort=False), measures.groupby("compartment")
    table = (
        groups[LAYERS]
        .mean()
        .assign(
            sd_ms=groups["t2_ms"].std(),
            scans=groups.size(),
            low_count=every["is_low_count"].sum(),
            scans_that_trained=int((scans["part"].isin([TRAIN]) & scans["mask"].notna()).sum()),
            rejected_share=groups[list(OUTCOMES[1:])].sum().sum(axis=1) / groups["voxels"].sum(),
        )
    )
    result.add_table("table_t2", "Mean T2 by compartment and layer", table.reset_index())
    result.figures["violins"] = "T2 by compartment and layer", figures.violins(kept, names, model)


def _outcomes(
    result: Result,
    scans: pd.DataFrame,
    cohort: Path,
    names: list[str],
    settings: EvaluationSettings,
) -> list[Task]:
    scans = scans.assign(male=scans["sex"].map({"male": 1.0, "female": 0.0}))
    incidence, pairs = (
        pd.read_parquet(cohort / f"{name}.parquet").merge(scans, on=KNEE_VISIT)
        for name in ("incidence", "pairs")
    )
    tasks, tables = [], []
    for horizon, kernel in zip(HORIZONS, ("linear", "rbf"), strict=True):
        knees = incidence[incidence["horizon"] == horizon]
        tables.append(associations.quartile_odds(knees, names).assign(horizon_months=horizon))
        knees = knees.dropna(subset=BASE + names).assign(group=lambda rows: rows["row"])
        tasks.append(Task(f"incidence_{horizon}", knees, ("svm", "bagging"), kernel))
    result.add_table("table4", "Odds of new osteoarthritis by quartile of T2", pd.concat(tables))

    def whole_pairs(columns: list[str]) -> pd.DataFrame:
        complete = pairs.dropna(subset=columns)
        return complete[complete.duplicated("pair", keep=False)].assign(group=lambda r: r["pair"])

    odds = associations.replacement_odds(whole_pairs(names), names, settings.matched_analysis)
    result.add_table("table5", "Odds of replacement per SD of T2", odds)
    return [*tasks, Task("replacement", whole_pairs(BASE + names), ("svm",), "linear")]


def _predict(
    stage: Stage, result: Result, tasks: list[Task], names: list[str], settings: EvaluationSettings
) -> None:
    stage.input("data/tables")
    possible, seed = [], stage.seed
    for task in tasks:
        cases = int(task.knees["is_case"].sum())
        if min(cases, len(task.knees) - cases) >= MIN_CASES:
            possible.append(task)
        else:
            result.not_run[f"Prediction: {figures.TASKS[task.name].lower()}"] = (
                f"It needs {MIN_CASES} cases and controls with every measure, and has {cases} "
                f"and {len(task.knees) - cases}."
            )
    if not possible:
        return
    predictions = prediction.predict_all(possible, names, settings, seed)
    result.add_table("prediction", "Means over folds", prediction.fold_means(predictions))
    test, gains = predictions[predictions["role"] == "test"], []
    for (name, learner), rows in test.groupby(["task", "learner"]):
        base, more = (rows[rows["features"] == features] for features in ("base", "with_t2"))
        bootstrap = Bootstrap(base["group"].to_numpy(int), settings.bootstrap_draws, seed)
        gain = bootstrap.interval(auc_difference(base["is_case"], more["score"], base["score"]))
        counts: dict[str, Any] = {"knees": len(base), "cases": int(base["is_case"].sum())}
        gains.append({"task": name, "learner": learner, **counts, **gain.as_columns("auc_gain")})
        if learner == "svm":
            result.metrics[name] = {"auc_gain": gain.value}
    result.add_table("comparisons", "What T2 adds to the pooled test AUC", pd.DataFrame(gains))
    is_pairs = test["task"] == "replacement"
    for file, rows in (("roc_incidence", test[~is_pairs]), ("roc_replacement", test[is_pairs])):
        if len(rows):
            result.figures[file] = "Mean ROC curves of the test folds", figures.mean_roc(rows)
    main = test[(test["task"] == possible[0].name) & (test["learner"] == "svm")]
    result.add_subgroups(
        stage,
        f"{figures.TASKS[possible[0].name]}: AUC of the SVM with T2",
        main[main["features"] == "with_t2"],
        "is_case",
        lambda rows: weighted_auc(rows["is_case"], rows["score"]),
    )


def _headline(result: Result, scans: pd.DataFrame, names: list[str]) -> None:
    """An odds ratio for the femur or, if that cannot be estimated, the slope of its T2 on age."""
    if FEMUR not in names:
        return
    caveat = why_not_comparable(people_from_outside_OAI=set(scans["source"]) != {"oai"})
    for row in result.tables["table3a"][1].to_dict("records"):
        if (row["outcome"], row.get("factor")) == (FEMUR, "age_years"):
            question, measure = "Does cartilage T2 rise with age?", "Lateral femoral T2, ms a year"
            slope = Estimate.from_columns(row, "coefficient")
            result.finding = Finding(
                question, measure, slope, PAPER_MS_PER_YEAR, caveat, key="ms_a_year"
            )
    for row in result.tables["table4"][1].to_dict("records"):
        which = row["compartment"], row["horizon_months"], row["adjusted_for_kl"], row.get("factor")
        if which == (FEMUR, HORIZONS[0], False, "Q4"):
            result.finding = Finding(
                "Does high cartilage T2 come before osteoarthritis?",
                "Odds ratio at two years, top against bottom quartile of lateral femoral T2",
                Estimate.from_columns(row, "odds_ratio"),
                PAPER_ODDS,
                caveat,
                key="odds_ratio",
            )
