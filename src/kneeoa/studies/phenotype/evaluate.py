"""The `phenotype_evaluate` stage: metrics, tables and figures. It trains nothing."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.contingency_tables import mcnemar

from kneeoa.result import Finding, Result, changed_settings
from kneeoa.runtime.files import read_json
from kneeoa.runtime.stage import Stage
from kneeoa.stats.bootstrap import Bootstrap, Estimate, weighted_mean
from kneeoa.stats.discrimination import auc_difference, weighted_auc
from kneeoa.stats.subgroups import demographics
from kneeoa.studies.phenotype import figures, methods
from kneeoa.studies.phenotype.settings import LABELS, SOURCE, TITLES, EvaluationSettings
from kneeoa.tables.schema import KNEE_VISIT, PERSON, PHENOTYPE_NAMES, read_tables

TITLE = "MRI phenotypes at a new site (Zhong et al. 2023)"


def run(stage: Stage) -> None:
    settings, seed = stage.params("phenotype.evaluate", EvaluationSettings), stage.seed
    cohort, prepared = stage.input("data/cohorts/phenotype"), stage.input("data/prepared/phenotype")
    trained, result = stage.input("data/predictions/phenotype"), Result("phenotype", TITLE)
    used = read_json(cohort / "settings.json") | read_json(trained / "settings.json")
    used["evaluate"] = settings.model_dump()
    listed = pd.read_parquet(prepared / "scans.parquet")
    scans = listed[listed["exclusion"].isna()]
    result.add_cohort(cohort, SOURCE, f"{(scans['domain'] == SOURCE).sum():,} usable source scans")
    result.add_image_counts(listed)
    _describe(result, scans, stage.input("data/tables"), pd.read_parquet(prepared / "dice.parquet"))

    def bootstrap(rows: pd.DataFrame) -> Bootstrap:
        return Bootstrap(pd.factorize(rows["person_id"])[0], settings.bootstrap_draws, seed)

    predictions = pd.read_parquet(trained / "predictions.parquet")
    scores, contrasts, curves = [], [], {}
    for name in PHENOTYPE_NAMES:
        if name not in used["phenotypes"]:
            result.not_run[TITLES[name]] = "A source set lacks one of its classes."
            continue
        read = predictions[predictions["phenotype"] == name].dropna(subset="label")
        models = {
            model: rows.sort_values(KNEE_VISIT).astype({"label": bool})
            for model in LABELS
            if (rows := read[read["model"] == model])["label"].nunique() == 2
        }
        table = pd.DataFrame(
            {"model": m, **_performance(rows, bootstrap(rows))} for m, rows in models.items()
        )
        scores.append(table.assign(phenotype=name))
        result.metrics[name] = table.set_index("model")[["auc"]].to_dict("index")
        result.figures[f"roc_{name}"] = (
            f"ROC curves: {TITLES[name].lower()}",
            figures.roc(read, table, name),
        )
        main = models.get("adapted", models["source"])
        curves[name] = main["label"], main["p"]
        what = f"{TITLES[name]}: AUC of the {main['model'].iloc[0]} model"
        result.add_subgroups(
            stage,
            what,
            main,
            "label",
            lambda g: weighted_auc(g["label"], g["p"]),
            f"subgroups_{name}",
        )
        if "adapted" not in models:
            result.not_run[f"{TITLES[name]}: testing on the target"] = (
                "The target lacks labels of both classes. Its predictions are in "
                f"{trained}/predictions.parquet."
            )
            continue
        for other in ("unadapted", "batch_norm", "target_only"):
            if other in models:
                which = {"phenotype": name, "adapted_against": other}
                contrasts.append(which | _contrast(main, models[other], bootstrap(main)))
    result.add_table("models", "Each model's performance; no skill has AUC 0.5", pd.concat(scores))
    result.add_curves(curves, is_probability=False)
    if contrasts:
        result.add_table(
            "comparisons", "The adapted model against the others", pd.DataFrame(contrasts)
        )
        gain = _mean_gain(predictions.dropna(subset="label"), contrasts, bootstrap)
        result.finding = Finding(
            "Does adapting to unlabelled scans of another sequence help?",
            "Gain in AUC over the unadapted model, as a mean of the phenotypes",
            gain,
            None,
            "The paper does not score the unadapted model.",
            key="auc_gain",
        )
    features = {
        name: dict(np.load(trained / f"features-{name}.npz")) for name in used["phenotypes"]
    }
    result.figures["features"] = "Features before and after adaptation", figures.embedding(features)
    result.methods = methods.methods(used, scans)
    result.departures = methods.departures(used, scans)
    result.changed_settings = changed_settings(used, methods.PUBLISHED)
    result.write(stage)


def _mean_gain(
    read: pd.DataFrame, contrasts: list[dict], bootstrap: Callable[[pd.DataFrame], Bootstrap]
) -> Estimate:
    names = sorted({contrast["phenotype"] for contrast in contrasts})
    read = read[read["phenotype"].isin(names) & read["model"].isin(["adapted", "unadapted"])]
    wide = read.pivot(index=["phenotype", "label", *KNEE_VISIT], columns="model", values="p")
    wide = wide.reset_index().astype({"label": bool})
    gains = [
        (rows.index, auc_difference(rows["label"], rows["adapted"], rows["unadapted"]))
        for _, rows in wide.groupby("phenotype")
    ]
    return bootstrap(wide).interval(
        lambda weights: np.mean([gain(weights[rows]) for rows, gain in gains], axis=0)
    )


def _describe(result: Result, scans: pd.DataFrame, tables: Path, overlaps: pd.DataFrame) -> None:
    rows = []
    for (part, role), members in scans.groupby(["part", "role"]):
        known = read_tables(tables / role)
        people = members[PERSON].drop_duplicates().merge(demographics(known))
        ages = members[KNEE_VISIT].merge(known["visits"])["age_years"]
        row = {
            "part": part,
            "scans": len(members),
            "people": len(people),
            "mean_age": ages.astype(float).mean(),
        }
        row["female_share"] = people["sex"].dropna().isin(["female"]).mean()
        for name in PHENOTYPE_NAMES:
            used = members[~members[f"in_{name}"].isin([False])]
            row[f"{name}_share"] = used[name].dropna().astype(float).mean()
        rows.append(row | {"median_pixel_mm": members["spacing_mm"].astype(float).median()})
    result.add_table(
        "cohort", "The sets, and each phenotype's share as analysed", pd.DataFrame(rows)
    )
    caption = "Dice of the segmenters on held-out people"
    if overlaps.empty:
        result.skip_table("dice", caption, "No segmenter was trained.")
    else:
        table = overlaps.groupby(["domain", "structure"], sort=False)["dice"].agg(
            dice="mean", sd="std", scans="count"
        )
        result.add_table("dice", caption, table.reset_index())


def _performance(rows: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, float]:
    label, is_right = rows["label"].to_numpy(), _is_right(rows)
    statistics = {
        "auc": weighted_auc(label, rows["p"]),
        "sensitivity": weighted_mean(is_right, among=label),
        "specificity": weighted_mean(is_right, among=~label),
        "accuracy": weighted_mean(is_right),
    }
    found: dict[str, float] = {"scans": len(rows), "positives": int(label.sum())}
    for name, statistic in statistics.items():
        found |= bootstrap.interval(statistic).as_columns(name)
    return found


def _is_right(rows: pd.DataFrame) -> np.ndarray:
    return ((rows["p"] >= rows["threshold"]) == rows["label"]).to_numpy()


def _contrast(first: pd.DataFrame, second: pd.DataFrame, bootstrap: Bootstrap) -> dict:
    a, b = _is_right(first), _is_right(second)
    only_first, only_second = int((a & ~b).sum()), int((b & ~a).sum())
    gap = bootstrap.interval(auc_difference(first["label"], first["p"], second["p"]))
    return gap.as_columns("auc_difference") | {
        "only_adapted_right": only_first,
        "only_other_right": only_second,
        "p_mcnemar": mcnemar([[0, only_first], [only_second, 0]], exact=True).pvalue,
    }
