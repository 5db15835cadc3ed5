"""Does T2 add to age, sex, BMI and pain? Both feature sets meet the same folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedBaggingClassifier
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from kneeoa.runtime.parallel import parallel_map
from kneeoa.stats.discrimination import auc
from kneeoa.studies.t2.settings import EvaluationSettings

BASE = ["age_years", "male", "bmi", "koos_pain"]
INNER_FOLDS, MIN_CASES = 3, 10


@dataclass(frozen=True)
class Task:
    name: str
    knees: pd.DataFrame  # complete, with `is_case`, and `group` for what must stay in one fold
    learners: tuple[str, ...]
    kernel: str  # the paper's


def predict_all(
    tasks: list[Task], names: list[str], settings: EvaluationSettings, seed: int
) -> pd.DataFrame:
    """Each knee's `score` and `is_called`, as training and as test data of each fold."""
    jobs = []
    for task in tasks:
        folds = min(settings.folds, int(task.knees["is_case"].sum()) // 2)
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        splits = splitter.split(task.knees, task.knees["is_case"].astype(bool), task.knees["group"])
        jobs += [(task, names, fold, *split, settings, seed) for fold, split in enumerate(splits)]
    return pd.concat(parallel_map(_fold, jobs, "Predicting outcomes", is_heavy=True))


def _fold(job: tuple) -> pd.DataFrame:
    task, names, fold, train, test, settings, seed = job
    is_case, found = task.knees["is_case"].to_numpy(bool), []
    for features, columns in (("base", BASE), ("with_t2", BASE + names)):
        x = task.knees[columns].to_numpy(float)
        for learner in task.learners:
            model, grid = _learner(learner, task.kernel, settings.trees, seed)
            if settings.tune:
                inner = StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=seed)
                if "pair" in task.knees:
                    inner = StratifiedGroupKFold(INNER_FOLDS, shuffle=True, random_state=seed)
                    inner = list(
                        inner.split(train, is_case[train], task.knees["group"].iloc[train])
                    )
                model = GridSearchCV(model, grid, scoring="roc_auc", cv=inner)
            model.fit(x[train], is_case[train])
            # Both are centred on the learner's own threshold.
            score = (
                model.decision_function(x)
                if learner == "svm"
                else model.predict_proba(x)[:, 1] - 0.5
            )
            role = np.where(np.isin(np.arange(len(x)), test), "test", "train")
            which = {"task": task.name, "learner": learner, "features": features, "fold": fold}
            rows = task.knees[["source", "person_id", "group"]].assign(is_case=is_case, role=role)
            found.append(rows.assign(score=score, **which))
    return pd.concat(found)


def _learner(name: str, kernel: str, trees: int, seed: int) -> tuple[Any, dict[str, list]]:
    if name == "svm":
        model = make_pipeline(StandardScaler(), SVC(kernel=kernel, class_weight="balanced"))
        return model, {"svc__kernel": ["linear", "rbf"], "svc__C": [0.1, 1]}
    model = BalancedBaggingClassifier(DecisionTreeClassifier(), trees, random_state=seed)
    return model, {"estimator__max_depth": [2, 5]}


def fold_means(predictions: pd.DataFrame) -> pd.DataFrame:
    def measures(fold: pd.DataFrame) -> pd.Series:
        is_case, is_called = fold["is_case"], fold["score"] > 0
        return pd.Series(
            {
                "sensitivity": is_called[is_case].mean(),
                "specificity": (~is_called)[~is_case].mean(),
                "ppv": is_case[is_called].mean(),
                "npv": (~is_case)[~is_called].mean(),
                "auc": auc(is_case, fold["score"]),
            }
        )

    keys = ["task", "learner", "features", "role"]
    return predictions.groupby([*keys, "fold"]).apply(measures).groupby(keys).mean().reset_index()
