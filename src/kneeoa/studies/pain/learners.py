"""Five learners on one outer fold. All that is fitted sees only the fold's training rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from kneeoa.stats.multiclass import macro_auc
from kneeoa.studies.pain.settings import CHANCES, CLASSES, FAMILIES, ModelSettings

LEARNERS = ["random_forest", "svm", "logistic", "decision_tree", "naive_bayes"]
PERMUTATIONS = 10


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Task:
    name: str
    fold: Fold
    x: np.ndarray
    y: np.ndarray
    settings: ModelSettings
    seed: int
    families: dict[str, list[int]]  # columns to permute together


def _stratified(y: np.ndarray, folds: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    splitter = StratifiedKFold if np.bincount(y).max() >= folds else KFold
    with warnings.catch_warnings(action="ignore"):  # a rare class need not be in every fold
        return list(splitter(folds, shuffle=True, random_state=seed).split(y, y))


def outer_folds(y: np.ndarray, settings: ModelSettings, seed: int) -> list[Fold]:
    """Each row is one person. The paper tests on a single tenth."""
    if settings.protocol == "published":
        return [Fold(1, 1, *_stratified(y, 10, seed)[0])]
    return [
        Fold(repeat, number, *rows)
        for repeat in range(1, settings.repeats + 1)
        for number, rows in enumerate(_stratified(y, settings.outer_folds, seed + repeat), 1)
    ]


def _grids(settings: ModelSettings, seed: int) -> dict[str, list[Any]]:
    tree: dict[str, Any] = {"random_state": seed}
    grids = [
        [RandomForestClassifier(settings.trees, min_samples_leaf=n, **tree) for n in (3, 12)],
        [SVC(C=c, class_weight="balanced") for c in (0.1, 1)],
        [LogisticRegression(C=c, max_iter=300) for c in (0.003, 0.03, 0.3)],
        [DecisionTreeClassifier(max_depth=d, min_samples_leaf=5, **tree) for d in (2, 4)],
        [GaussianNB(var_smoothing=smoothing) for smoothing in (0.01, 1)],
    ]
    return dict(zip(LEARNERS, grids, strict=True))


def _raw_scores(model: Any, x: np.ndarray) -> np.ndarray:
    """One column for every class, whether or not the model met it."""
    scores = np.zeros((len(x), len(CLASSES)))
    if not isinstance(model, SVC):
        scores[:, model.classes_] = np.nan_to_num(model.predict_proba(x))
        return scores
    margins = model.decision_function(x)
    scores[:, model.classes_] = softmax(
        margins if margins.ndim == 2 else np.c_[-margins, margins], 1
    )
    return scores


def _scaler(settings: ModelSettings, x: np.ndarray) -> Pipeline:
    imputer = KNNImputer(n_neighbors=settings.neighbours, keep_empty_features=True)
    return make_pipeline(StandardScaler(), imputer if np.isnan(x).any() else None, StandardScaler())


def fit_fold(task: Task) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each tuned learner's test predictions, and the chosen one's with each family permuted."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return _fit_fold(task)


def _fit_fold(task: Task) -> tuple[pd.DataFrame, pd.DataFrame]:
    settings, fold = task.settings, task.fold
    x, y, inner = task.x[fold.train], task.y[fold.train], []
    for train, test in _stratified(y, settings.inner_folds, task.seed):
        scaler = _scaler(settings, task.x)
        inner.append((scaler.fit_transform(x[train]), y[train], scaler.transform(x[test]), test))
    scaler = _scaler(settings, task.x)
    x, unseen = scaler.fit_transform(x), scaler.transform(task.x[fold.test])
    fitted, merits = {}, {}
    for learner, grid in _grids(settings, task.seed).items():
        held_out = np.zeros((len(grid), len(y), len(CLASSES)))
        for scores, model in zip(held_out, grid, strict=True):
            for inner_x, inner_y, inner_unseen, rows in inner:
                scores[rows] = _raw_scores(clone(model).fit(inner_x, inner_y), inner_unseen)
        areas = [macro_auc(y, scores) for scores in held_out]
        best, merits[learner] = int(np.argmax(areas)), max(areas)
        # An SVM gives no probabilities, so its held-out margins are mapped to some.
        mapping = LogisticRegression(C=10).fit(held_out[best], y) if learner == "svm" else None
        fitted[learner] = grid[best].fit(x, y), mapping

    def chances(learner: str, rows: np.ndarray) -> pd.DataFrame:
        model, mapping = fitted[learner]
        scores = _raw_scores(model, rows)
        found = pd.DataFrame(_raw_scores(mapping, scores) if mapping else scores, columns=CHANCES)
        return found.assign(
            row=np.resize(fold.test, len(rows)), repeat=fold.repeat, fold=fold.number
        )

    tests = {learner: chances(learner, unseen) for learner in LEARNERS}
    if settings.protocol == "published":
        merits = {
            name: macro_auc(task.y[fold.test], t[CHANCES].to_numpy()) for name, t in tests.items()
        }
    chosen, rng, permuted = (
        max(merits, key=merits.__getitem__),
        np.random.default_rng([task.seed, fold.number]),
        [],
    )
    for family, columns in task.families.items():
        copies = np.tile(unseen, (PERMUTATIONS, 1, 1))
        for copy in copies:
            copy[:, columns] = rng.permutation(unseen[:, columns])
        numbers = np.repeat(np.arange(PERMUTATIONS), len(unseen))
        permuted.append(
            chances(chosen, np.vstack(list(copies))).assign(family=family, permutation=numbers)
        )
    predictions = pd.concat(
        table.assign(feature_set=task.name, learner=learner, is_chosen=learner == chosen)
        for learner, table in tests.items()
    )
    return predictions, pd.concat(permuted) if permuted else pd.DataFrame()


def score_tasks(
    knees: pd.DataFrame,
    sets: dict[str, list[str]],
    folds: list[Fold],
    settings: ModelSettings,
    seed: int,
) -> list[Task]:
    """A column that nobody has is left out, and so is a feature set that has no other."""
    y, tasks = knees["pain_class"].to_numpy(int), []
    for name, wanted in sets.items():
        columns = [column for column in wanted if knees[column].notna().any()]
        x = knees[columns].astype("Float64").to_numpy(float, na_value=np.nan)
        families = {
            family: places
            for family, members in (FAMILIES if name == "moaks" else {}).items()
            if (places := [place for place, column in enumerate(columns) if column in members])
        }
        tasks += [Task(name, fold, x, y, settings, seed, families) for fold in folds if columns]
    return tasks
