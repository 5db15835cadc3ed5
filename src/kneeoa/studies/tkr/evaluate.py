"""The `tkr_evaluate` stage: metrics, tables and figures. It trains nothing."""

from pathlib import Path
from typing import Any

import pandas as pd

from kneeoa.plots.zombie import Limits
from kneeoa.result import Finding, Result, changed_settings, why_not_comparable
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.files import read_json
from kneeoa.runtime.stage import Stage
from kneeoa.stats.bootstrap import Bootstrap, Estimate
from kneeoa.stats.discrimination import weighted_auc
from kneeoa.studies.tkr import descriptives, figures, methods, odds, performance
from kneeoa.studies.tkr.performance import Resampler
from kneeoa.studies.tkr.scores import LABELS, Scored, score_knees
from kneeoa.studies.tkr.settings import PRETRAINED, EvaluationSettings

PAPER_AUC = 0.87
NEEDS_CLINICAL = "It needs clinical tables, which this snapshot lacks."


def run(stage: Stage) -> None:
    settings, seed = stage.params("tkr.evaluate", EvaluationSettings), stage.seed
    cohort, prepared = stage.input("data/cohorts/tkr"), stage.input("data/prepared/tkr")
    result = Result("tkr", "Knee replacement from one radiograph (Leung et al. 2020)")
    used: dict[str, Any] = {
        "cohort": read_json(cohort / "settings.json"),
        "prepare": read_json(prepared / "settings.json"),
        "evaluate": settings.model_dump(),
    }
    try:
        trained = stage.input("data/predictions/tkr")
        predictions = pd.read_parquet(trained / "predictions.parquet")
        used |= read_json(trained / "settings.json")
    except NotRun as reason:
        result.not_run["The networks"] = str(reason)
        predictions = pd.DataFrame({"variant": []})
    if "grader_not_run" in used:
        result.not_run[LABELS[PRETRAINED]] = used["grader_not_run"]
    knees = pd.read_parquet(cohort / "knees.parquet")
    threshold = None if settings.threshold == "youden" else settings.threshold
    scored, external = score_knees(
        knees[knees["part"] == "pairs"], knees[knees["part"] == "external"], predictions, threshold
    )

    def resample(column: str) -> Resampler:
        return lambda rows: Bootstrap(pd.factorize(rows[column])[0], settings.bootstrap_draws, seed)

    # Each person supplies one knee to the pairs.
    inside = resample("pair" if settings.bootstrap_unit == "pair" else "person_id")
    limits = Limits(settings.zombie_lr_positive, settings.zombie_lr_negative)
    images = pd.concat(
        pd.read_parquet(prepared / f"{role}.parquet") for role in ("primary", "external")
    )
    _describe(result, scored, cohort, images)
    _discriminate(result, scored, inside, limits)
    _headline(stage, result, scored, used)
    _grade(result, scored, inside)
    _regress(result, scored)
    _test_externally(result, external, resample("person_id"), limits)
    if scored.networks:
        _show_networks(result, scored, trained)
    result.methods = methods.methods(used, scored, external)
    result.departures = methods.departures(used, scored, images)
    result.changed_settings = changed_settings(used, methods.PUBLISHED)
    result.write(stage)


def _describe(result: Result, scored: Scored, cohort: Path, images: pd.DataFrame) -> None:
    knees, imaged = scored.knees, scored.imaged
    pairs, whole = knees["pair"].nunique(), int(imaged["pair"].duplicated().sum())
    result.metrics["cohort"] = {"pairs": pairs, "knees_imaged": len(imaged), "pairs_imaged": whole}
    result.add_image_counts(images)
    outcome = f"{pairs} matched pairs. {len(imaged)} knees and {whole} whole pairs have images."
    result.add_cohort(cohort, "pairs", outcome)
    result.add_table(
        "table1", "Cases and controls at baseline", descriptives.characteristics(knees)
    )
    if knees[["sex", "age_years", "bmi"]].isna().all(axis=None):
        result.not_run["Demographics"] = NEEDS_CLINICAL
    caption = "WOMAC pain and KOOS quality of life by KL grade"
    if knees[descriptives.SYMPTOMS].notna().any(axis=None):
        result.add_table("table2", caption, descriptives.symptoms_by_grade(knees))
    else:
        result.skip_table("table2", caption, NEEDS_CLINICAL)
        result.not_run["Paired tests of WOMAC and KOOS"] = NEEDS_CLINICAL


def _aucs(table: pd.DataFrame) -> dict[str, Any]:
    return table.set_index("model")[["auc"]].to_dict("index")


def _discriminate(result: Result, scored: Scored, resampler: Resampler, limits: Limits) -> None:
    comparators = [model for model in scored.models if model not in scored.networks]
    shown = scored.imaged if scored.networks else scored.knees
    table = performance.discrimination(shown, scored.models, resampler, limits)
    result.metrics |= _aucs(table)
    tables = [
        table.assign(sample="with an image" if len(shown) < len(scored.knees) else "all knees")
    ]
    if len(shown) < len(scored.knees):
        whole = performance.discrimination(scored.knees, comparators, resampler, limits)
        result.metrics["all_knees"] = _aucs(whole)
        tables.append(whole.assign(sample="all knees"))
    result.add_table("table3", "Predicting replacement, out of fold", pd.concat(tables))
    result.figures["roc"] = "ROC curves", figures.roc(shown, table, "knees, out of fold")
    result.figures["zombie"] = "Operating points by likelihood ratio", figures.zombie(table, limits)
    if "oarsi_rule" not in scored.models:
        result.not_run[LABELS["oarsi_rule"]] = "It needs OARSI grades, which this snapshot lacks."
    if "kl_clinical" not in scored.models:
        result.not_run[LABELS["kl_clinical"]] = NEEDS_CLINICAL
    if scored.networks:
        caption = "Paired differences in AUC"
        result.add_table("comparisons", caption, performance.comparisons(scored, resampler))


def _headline(stage: Stage, result: Result, scored: Scored, used: dict[str, Any]) -> None:
    model = (scored.networks or ["kl_score"])[0]
    knees, table = scored.knees.dropna(subset=model), result.tables["table3"][1]
    sizes = {key: methods.PUBLISHED[key] for key in ("input", "backbone")}
    result.finding = Finding(
        "Does a baseline radiograph predict knee replacement?",
        f"AUC of {LABELS[model]}, out of fold",
        Estimate.from_columns(table[table["model"] == model].iloc[0], "auc"),
        PAPER_AUC,
        why_not_comparable(
            another_model=model != "dl_tl_mt",
            another_backbone_or_image_size=bool(changed_settings(used, sizes)),
            people_from_outside_OAI=set(knees["source"]) != {"oai"},
        ),
        key="auc",
    )
    what = f"AUC of {LABELS[model]}"
    result.add_subgroups(
        stage, what, knees, "is_case", lambda g: weighted_auc(g["is_case"], g[model])
    )
    curves = {name: (knees["is_case"], knees[name]) for name in [*scored.networks, "kl_score"]}
    result.add_curves(curves, is_probability=bool(scored.networks))


def _grading_metrics(table: pd.DataFrame) -> dict[str, Any]:
    headline = table[table["measure"].isin(["accuracy", "kappa_quadratic"])]
    values = headline.pivot(index="model", columns="measure", values="value")
    return values.drop(index="no_skill").to_dict("index")


def _grade(result: Result, scored: Scored, resampler: Resampler) -> None:
    caption, table = "Grading KL, out of fold", performance.grading(scored, resampler)
    if table.empty:
        result.skip_table("table4", caption, "No network with a KL head was trained.")
        return
    result.add_table("table4", caption, table)
    result.metrics["kl_head"] = _grading_metrics(table)
    result.figures["confusion"] = "Recorded against predicted KL grade", figures.confusion(scored)


def _regress(result: Result, scored: Scored) -> None:
    result.add_table("table5", "AUC and crude odds ratio in each fold", odds.by_fold(scored))
    factors, extra = (
        [name for name in names if scored.knees[name].notna().any()]
        for names in (odds.FACTORS, odds.SUBSET_FACTORS)
    )
    caption = f"Crude odds ratios, and those adjusted for {', '.join(factors)}"
    result.add_table("table6", caption, odds.crude_and_adjusted(scored, factors))
    if lacking := [
        name for name in odds.FACTORS + odds.SUBSET_FACTORS if name not in factors + extra
    ]:
        result.not_run[f"Adjustment for {', '.join(lacking)}"] = NEEDS_CLINICAL
    caption = "Odds ratios in the pairs with injury, joint space, family and hand data"
    if extra:
        result.add_table(
            "table7", caption, odds.crude_and_adjusted(scored, factors + extra, is_subset=True)
        )
    else:
        result.skip_table("table7", caption, NEEDS_CLINICAL)


def _test_externally(result: Result, scored: Scored, resampler: Resampler, limits: Limits) -> None:
    if scored.knees.empty:
        result.not_run["The external test"] = (
            "There is no external snapshot, or the attrition table leaves none of its knees."
        )
        return
    knees = scored.imaged if scored.networks else scored.knees
    table = performance.discrimination(knees, scored.models, resampler, limits)
    caption, metrics = "Predicting replacement in the external set", {}
    if table.empty:
        result.skip_table("external", caption, "It needs both replaced and followed-up knees.")
    else:
        result.add_table("external", caption, table)
        result.figures["roc_external"] = caption, figures.roc(knees, table, "external knees")
        metrics = _aucs(table)
    caption, table = "Grading KL in the external set", performance.grading(scored, resampler)
    if table.empty:
        result.skip_table("external_kl", caption, "It needs graded images and a KL head.")
    else:
        result.add_table("external_kl", caption, table)
        metrics["kl_head"] = _grading_metrics(table)
    result.metrics["external"] = metrics


def _show_networks(result: Result, scored: Scored, trained: Path) -> None:
    result.figures["calibration"] = "Calibration of the networks", figures.calibration(scored)
    for model in scored.networks:
        figure = figures.grad_cam(trained / f"maps-{model}.npz", model)
        result.figures[f"gradcam_{model}"] = f"Grad-CAM of {LABELS[model]}", figure
        result.figures_with_images.add(f"gradcam_{model}")
    history = pd.read_parquet(trained / "history.parquet")
    curves = history.groupby(["variant", "epoch"])[["train_loss", "validation_loss"]].mean()
    result.add_table("learning", "Loss by epoch, averaged over folds", curves.reset_index())
