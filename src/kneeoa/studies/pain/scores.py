"""Each feature set's performance beside no skill, and each lesion family's importance."""

from functools import partial

import numpy as np
import pandas as pd

from kneeoa.stats.agreement import weighted_kappa
from kneeoa.stats.bootstrap import Bootstrap
from kneeoa.stats.discrimination import weighted_auc
from kneeoa.stats.multiclass import Statistic, macro_auc, weighted_macro_auc, weighted_micro_auc
from kneeoa.studies.pain.settings import CHANCES, CLASSES, LABELS


def chosen_scores(predictions: pd.DataFrame, classes: pd.Series) -> dict[str, np.ndarray]:
    """For the rows of `classes`, each feature set's chosen learners, averaged over repeats."""
    means = predictions[predictions["is_chosen"]].groupby(["feature_set", "row"])[CHANCES].mean()
    shares = np.bincount(classes, minlength=len(CLASSES)) / len(classes)
    found = {
        name: rows.droplevel(0).loc[classes.index].to_numpy()
        for name, rows in means.groupby(level=0)
    }
    found["no_skill"] = np.tile(shares, (len(classes), 1))
    return {name: found[name] for name in LABELS if name in found}


def _gap(first: Statistic, second: Statistic, weights: np.ndarray) -> np.ndarray:
    return first(weights) - second(weights)


def performance(scores: dict[str, np.ndarray], y: np.ndarray, bootstrap: Bootstrap) -> pd.DataFrame:
    rows = []
    for name, chances in scores.items():
        called, macro = chances.argmax(axis=1), weighted_macro_auc(y, chances)
        estimate = bootstrap.interval(macro)
        row = {"feature_set": name, "beats_no_skill": "yes" if estimate.low > 0.5 else "no"}
        statistics = {
            "micro_auc": weighted_micro_auc(y, chances),
            "kappa_quadratic": weighted_kappa(y, called, len(CLASSES), 2),
        }
        if "age_sex_bmi" in scores:
            baseline = weighted_macro_auc(y, scores["age_sex_bmi"])
            statistics["macro_over_age_sex_bmi"] = partial(_gap, macro, baseline)
        found = estimate.as_columns("macro_auc")
        for measure, statistic in statistics.items():
            found |= bootstrap.interval(statistic).as_columns(measure)
        recalls = [np.mean(called[y == level] == level) for level in np.unique(y)]
        rows.append(row | found | {"balanced_accuracy": np.mean(recalls)})
    return pd.DataFrame(rows)


def by_class(scores: dict[str, np.ndarray], y: np.ndarray, bootstrap: Bootstrap) -> pd.DataFrame:
    rows = []
    for name, chances in scores.items():
        row: dict = {"feature_set": name}
        for level in np.unique(y):
            row |= bootstrap.interval(weighted_auc(y == level, chances[:, level])).as_columns(
                CLASSES[level]
            )
        rows.append(row)
    return pd.DataFrame(rows)


def contrasts(scores: dict[str, np.ndarray], y: np.ndarray, bootstrap: Bootstrap) -> pd.DataFrame:
    pairs = [("moaks", "radiograph"), ("network_features", "moaks"), ("network_features", "pixels")]
    macro = {name: weighted_macro_auc(y, chances) for name, chances in scores.items()}
    return pd.DataFrame(
        {"feature_set": first, "against": second}
        | bootstrap.interval(partial(_gap, macro[first], macro[second])).as_columns("difference")
        for first, second in pairs
        if first in scores and second in scores
    )


def by_learner(predictions: pd.DataFrame, classes: pd.Series) -> pd.DataFrame:
    def area(rows: pd.DataFrame) -> float:
        means = rows.groupby("row")[CHANCES].mean()
        return macro_auc(classes[means.index].to_numpy(), means.to_numpy())

    table = predictions.groupby(["feature_set", "learner"]).apply(area).unstack()
    return table.loc[[name for name in LABELS if name in table.index]].reset_index()


def importance(
    permuted: pd.DataFrame, whole: np.ndarray, classes: pd.Series, bootstrap: Bootstrap
) -> pd.DataFrame:
    """The fall in the MOAKS model's macro AUC when a family's scores are swapped between people."""
    y, rows = classes.to_numpy(), []
    for family, copies in permuted.groupby("family"):
        means = copies.groupby(["permutation", "row"])[CHANCES].mean()
        areas = [
            weighted_macro_auc(y, copy.droplevel(0).loc[classes.index].to_numpy())
            for _, copy in means.groupby(level=0)
        ]
        fall = partial(_gap, weighted_macro_auc(y, whole), partial(_mean_of, areas))
        rows.append({"family": family, **bootstrap.interval(fall).as_columns("fall_in_macro_auc")})
    return pd.DataFrame(rows).sort_values("fall_in_macro_auc", ascending=False)


def _mean_of(statistics: list[Statistic], weights: np.ndarray) -> np.ndarray:
    return np.mean([statistic(weights) for statistic in statistics], axis=0)
