"""The `shape_evaluate` stage: metrics, tables and figures. It trains nothing."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kneeoa.cohorts.development import TRAIN
from kneeoa.imaging.crops import USUAL_TIBIA_MM
from kneeoa.result import Finding, Result, changed_settings, why_not_comparable
from kneeoa.runtime.files import read_json
from kneeoa.runtime.stage import Stage
from kneeoa.stats.bootstrap import Bootstrap, Estimate
from kneeoa.stats.discrimination import auc_difference, weighted_auc, weighted_average_precision
from kneeoa.studies.shape import figures, methods
from kneeoa.studies.shape.settings import LABELS, EvaluationSettings
from kneeoa.tables.schema import POINTS, TIBIAL_POINTS

# The last is the authors' open question: does a large network already know the joint's shape?
CONTRASTS = [
    ("fusion", "js2"),
    ("fusion", "texture"),
    ("fusion_margins", "fusion"),
    ("joint", "fusion"),
    ("joint_js2", "joint"),
]
AVERAGED_KNEES = 1000
TITLE = "Joint shape and texture (Bayramoglu et al. 2020)"
PAPER_AUC = 0.9521


def run(stage: Stage) -> None:
    settings, seed = stage.params("shape.evaluate", EvaluationSettings), stage.seed
    cohort, prepared = stage.input("data/cohorts/shape"), stage.input("data/prepared/shape")
    trained, result = stage.input("data/predictions/shape"), Result("shape", TITLE)
    used = read_json(trained / "settings.json")
    used |= {"prepare": read_json(prepared / "settings.json"), "evaluate": settings.model_dump()}
    knees = pd.read_parquet(prepared / "knees.parquet")
    usable = knees[knees["exclusion"].isna()]
    _describe(result, knees, cohort)
    predictions = pd.read_parquet(trained / "predictions.parquet")
    _compare(result, predictions, used, seed)
    _headline(stage, result, predictions[predictions["part"] == used["test_sets"][0]], used)
    _show_noise(result, pd.read_parquet(trained / "noise.parquet"), used["prepare"]["unit"])
    rows = usable.index[usable["part"] == TRAIN][:AVERAGED_KNEES]
    views, points = np.load(prepared / "joint.npy", "r"), np.load(prepared / "points.npy")
    knee = figures.average_knee(views[rows], points[rows])
    figure = figures.method(knee, used["prepare"]["patch"], used["networks"]["margins"])
    result.figures["method"] = "Landmarks, distances and patches", figure
    _show_importance(result, np.load(trained / "importance.npy"), knee)
    result.methods, result.departures = methods.methods(used, usable), methods.departures(used)
    result.changed_settings = changed_settings(used, methods.PUBLISHED)
    result.write(stage)


def _compare(result: Result, predictions: pd.DataFrame, used: dict[str, Any], seed: int) -> None:
    scores, contrasts = [], []
    for number, name in enumerate(used["test_sets"], 1):
        knees = predictions[predictions["part"] == name].assign(no_skill=0.5)
        people = pd.factorize(knees["person_id"])[0]
        bootstrap = Bootstrap(people, used["evaluate"]["bootstrap_draws"], seed)
        table = _discrimination(knees, bootstrap, used["models"])
        scores.append(table.assign(test_set=name))
        for first, second in CONTRASTS:
            if first in knees and second in knees:
                gap = bootstrap.interval(
                    auc_difference(knees["has_oa"], knees[first], knees[second])
                )
                which = {"test_set": name, "model": first, "against": second}
                contrasts.append(which | gap.as_columns("auc_difference"))
        aucs = table.set_index("model")[["auc"]].drop(index="no_skill")
        result.metrics[name] = aucs.to_dict("index")
        # A set's name is the user's text, so it does not go into a file name.
        file = "roc" if number == 1 else f"roc_{number}"
        result.figures[file] = f"ROC curves in the {name} set", figures.roc(knees, table, name)
    result.add_table("models", "Detecting KL 2 or more", pd.concat(scores))
    result.add_table("comparisons", "Paired differences in AUC", pd.DataFrame(contrasts))
    if "external" not in used["test_sets"]:
        result.not_run["The external test"] = "There are no external knees with and without OA."


def _headline(stage: Stage, result: Result, knees: pd.DataFrame, used: dict[str, Any]) -> None:
    name, table = used["test_sets"][0], result.tables["models"][1]
    result.finding = Finding(
        "Can landmark distances and one small patch detect osteoarthritis?",
        f"AUC of fusion for KL 2 or more, in the {name} set",
        Estimate.from_columns(table[table["model"] == "fusion"].iloc[0], "auc"),
        PAPER_AUC,
        why_not_comparable(no_test_on_MOST=set(knees["source"]) != {"most"}),
        key="auc",
    )
    result.add_subgroups(
        stage, "AUC of fusion", knees, "has_oa", lambda g: weighted_auc(g["has_oa"], g["fusion"])
    )
    curves = {model: (knees["has_oa"], knees[model]) for model in ("fusion", "js2", "texture")}
    result.add_curves(curves)


def _show_noise(result: Result, sweep: pd.DataFrame, unit: str) -> None:
    label = "SD of the noise, mm" + ("" if unit == "mm" else f" on a tibia of {USUAL_TIBIA_MM} mm")
    result.add_table("noise", f"AUC against noise ({label})", sweep)
    result.figures["noise"] = "AUC against noise", figures.noise(sweep, label)


def _show_importance(result: Result, falls: np.ndarray, knee: figures.AverageKnee) -> None:
    tibial, femoral = np.divmod(np.arange(len(falls)), POINTS - TIBIAL_POINTS)
    ranking = pd.DataFrame({"tibial_point": tibial, "femoral_point": femoral, "fall_in_auc": falls})
    caption = "Permutation importance; points count from 0, lateral to medial"
    result.add_table("importance", caption, ranking.nlargest(20, "fall_in_auc"))
    result.figures["importance"] = "The most important distances", figures.importance(knee, falls)


def _describe(result: Result, knees: pd.DataFrame, cohort: Path) -> None:
    usable = knees[knees["exclusion"].isna()]
    result.add_image_counts(knees)
    by_grade = pd.crosstab(usable["part"], usable["kl"]).add_prefix("kl")
    people = usable.groupby("part")["person_id"].nunique()
    result.add_table("cohort", "Knees by KL grade", by_grade.assign(people=people).reset_index())
    inside = knees[knees["part"] != "external"]
    outcome = (
        f"{len(inside):,} knees, {inside['exclusion'].isna().sum():,} with a usable radiograph"
    )
    result.add_cohort(cohort, "primary", outcome)


def _discrimination(
    knees: pd.DataFrame, bootstrap: Bootstrap, facts: dict[str, Any]
) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": model, "knees": len(knees), "parameters": 0, **facts.get(model, {})}
        | bootstrap.interval(weighted_auc(knees["has_oa"], knees[model])).as_columns("auc")
        | bootstrap.interval(weighted_average_precision(knees["has_oa"], knees[model])).as_columns(
            "average_precision"
        )
        for model in LABELS
        if model in knees
    )
