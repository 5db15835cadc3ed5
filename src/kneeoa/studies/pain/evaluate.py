"""The `pain_evaluate` stage: metrics, tables and figures, and the tally of the review."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kneeoa.result import Finding, Result, changed_settings, why_not_comparable
from kneeoa.runtime.files import read_json
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.stats.bootstrap import Bootstrap, Estimate
from kneeoa.stats.multiclass import weighted_macro_auc
from kneeoa.studies.pain import answers, figures, scores
from kneeoa.studies.pain.settings import CHANCES, CLASSES, LESIONS, EvaluationSettings

TITLE = "Structural findings and pain severity (Zhao et al. 2024)"
PAPER_AUC = 0.671
PUBLISHED = {
    "cohort": {"moaks_project": "22", "min_kl": 1, "class_starts": [1, 4, 8]},
    "models": {"protocol": "published", "inner_folds": 10},
    "train": {"keep_epoch": "best_accuracy"},
}


def run(stage: Stage) -> None:
    settings, result = stage.params("pain.evaluate", EvaluationSettings), Result("pain", TITLE)
    cohort, prepared = stage.input("data/cohorts/pain"), stage.input("data/prepared/pain")
    trained = stage.input("data/predictions/pain")
    used = read_json(trained / "settings.json") | {"cohort": read_json(cohort / "settings.json")}
    listed = pd.read_parquet(prepared / "knees.parquet")
    knees = listed[listed["exclusion"].isna()]
    result.add_cohort(cohort, "pain", f"{len(listed):,} people, {len(knees):,} with a good scan")
    result.add_image_counts(listed.assign(part="all"))
    maps = pd.read_parquet(trained / "maps.parquet")
    named = _tally(result, maps, answers.read_export(stage.input(answers.FOLDER)))
    groups = {"all": knees} | ({"with a named lesion": knees.loc[named]} if len(named) else {})
    table = pd.DataFrame(
        {"people_in": name, **_characteristics(rows)} for name, rows in groups.items()
    )
    result.add_table("table1", "Who was analysed", table)
    predictions = pd.read_parquet(trained / "predictions.parquet")
    tested = knees.loc[np.unique(predictions["row"])]
    _score(stage, result, tested, predictions, trained, settings)
    firsts = (
        maps[~maps["is_control"]].join(knees["pain_class"], on="row").drop_duplicates("pain_class")
    )
    firsts = firsts.sort_values("pain_class")
    figure = figures.examples(
        Shard(prepared / "slices.npy")[firsts["row"].to_numpy()],
        Shard(trained / "maps.npy")[firsts.index.to_numpy()],
        firsts["pain_class"].to_numpy(int),
    )
    result.figures["maps"] = "Grad-CAM of the first held-out person in each class", figure
    result.figures_with_images.add("maps")
    result.methods = _methods(used, len(knees), len(tested), settings)
    result.changed_settings = changed_settings(used, PUBLISHED)
    result.departures = [
        "Moderate pain ends where severe begins; the paper's classes overlap.",
        "The no-skill and the age, sex and BMI models, the intervals, the permutation importance "
        "and the control maps are not in the paper.",
    ]
    if used["models"]["protocol"] == "published":
        result.departures.append(
            "As in the paper, the learner was chosen on the test set, so AUCs are optimistic."
        )
    result.write(stage)


def _characteristics(knees: pd.DataFrame) -> dict[str, float]:
    found: dict[str, float] = {
        "people": len(knees),
        "male_share": knees["is_male"].astype("Float64").mean(),
    }
    for name in ("age_years", "bmi", "kl", "womac_pain"):
        found |= {f"{name}_mean": knees[name].mean(), f"{name}_sd": knees[name].std()}
    return found | {
        name: int((knees["pain_class"] == level).sum()) for level, name in enumerate(CLASSES)
    }


def _score(
    stage: Stage,
    result: Result,
    knees: pd.DataFrame,
    predictions: pd.DataFrame,
    trained: Path,
    settings: EvaluationSettings,
) -> None:
    classes = knees["pain_class"].astype(int)
    y, chosen = classes.to_numpy(), scores.chosen_scores(predictions, classes)
    bootstrap = Bootstrap(np.arange(len(y)), settings.bootstrap_draws, stage.seed)
    table = scores.performance(chosen, y, bootstrap)
    result.metrics |= table.set_index("feature_set")[["macro_auc"]].to_dict("index")
    result.figures["no_skill"] = (
        "Each feature set against no skill",
        figures.against_no_skill(table),
    )
    result.figures["roc"] = "ROC curves", figures.roc(chosen, y, table)
    result.add_table("models", "Predicting the class of pain in held-out people", table)
    result.add_table(
        "classes", "AUC of each class against the rest", scores.by_class(chosen, y, bootstrap)
    )
    result.add_table(
        "table2", "Macro AUC of every learner", scores.by_learner(predictions, classes)
    )
    result.add_table(
        "comparisons", "Paired differences in macro AUC", scores.contrasts(chosen, y, bootstrap)
    )
    ranking = scores.importance(
        pd.read_parquet(trained / "permuted.parquet"), chosen["moaks"], classes, bootstrap
    )
    result.add_table("importance", "Permutation importance of each lesion family", ranking)
    result.figures["importance"] = (
        "Which lesions the MOAKS model relies on",
        figures.importance(ranking),
    )
    main = [name for name in ("moaks", "radiograph", "network_features") if name in chosen]
    result.add_roc({name: figures.macro_curve(y, chosen[name]) for name in main})
    result.add_subgroups(
        stage,
        "Macro AUC of all MOAKS",
        knees.join(pd.DataFrame(chosen["moaks"], knees.index, CHANCES)),
        "pain_class",
        lambda rows: weighted_macro_auc(rows["pain_class"].to_numpy(int), rows[CHANCES].to_numpy()),
    )
    result.finding = Finding(
        "Do lesions on MRI tell how much a knee hurts?",
        "Macro AUC of all MOAKS scores, where no skill gives 0.5",
        Estimate.from_columns(table.set_index("feature_set").loc["moaks"], "macro_auc"),
        PAPER_AUC,
        why_not_comparable(macro_averaging_where_the_paper_states_none=True),
        key="macro_auc",
    )


def _tally(result: Result, maps: pd.DataFrame, given: pd.DataFrame) -> np.ndarray:
    """Returns the rows whose map was put down to one lesion."""
    answered, caption = (
        maps.merge(given.astype({"map": maps["map"].dtype})),
        "The lesion under each map",
    )
    if answered.empty:
        earlier = f" {len(given):,} answers belong to other maps." if len(given) else ""
        result.skip_table("tally", caption, f"The review is pending: run `kneeoa review`.{earlier}")
        return np.array([], int)
    counts = pd.crosstab(answered["answer"], answered["is_control"])
    counts = counts.reindex(index=list(answers.ANSWERS), columns=[False, True], fill_value=0)
    lesions = counts.loc[list(LESIONS), False]
    table = pd.DataFrame(
        {
            "answer": pd.Series(answers.ANSWERS),
            "maps": counts[False],
            "share_of_named": lesions / (lesions.sum() or np.nan),
            "control_maps": counts[True],
        }
    ).loc[counts.index]
    result.add_table("tally", f"{caption}: {len(answered):,} of {len(maps):,} are reviewed", table)
    result.figures["tally"] = caption, figures.tally(table)
    if len(answered) < len(maps):
        result.not_run["The rest of the review"] = (
            f"{len(maps) - len(answered):,} maps are pending."
        )
    return answered.loc[
        answered["answer"].isin(LESIONS) & ~answered["is_control"], "row"
    ].to_numpy()


def _methods(
    used: dict[str, Any], people: int, tested: int, settings: EvaluationSettings
) -> list[str]:
    models, starts = used["models"], used["cohort"]["class_starts"]
    testing = (
        f"One tenth ({tested} people) was the test set, and its best learner is reported"
        if models["protocol"] == "published"
        else f"Each was predicted out of fold, in {models['repeats']} repeat(s) of "
        f"{models['outer_folds']} folds, by the learner that did best in the inner folds"
    )
    return [
        f"We analysed one baseline knee each of {people:,} people, whose scans had a mean and SD "
        f"within {used['prepare']['fence_iqr']:g} interquartile ranges of the quartiles. Mild, "
        f"moderate and severe pain begin at WOMAC {starts[0]}, {starts[1]} and {starts[2]}. "
        f"{testing}.",
        f"Imputation from {models['neighbours']} neighbours, scaling and the grid search "
        f"({models['inner_folds']} inner folds) saw training people only, and so did the network "
        f"behind each fold's features, which read four slices of {used['prepare']['pixels']} "
        "pixels a side. No skill predicts the class shares for everyone. Intervals are 95% "
        f"percentiles of {settings.bootstrap_draws:,} bootstrap draws of people.",
    ]
