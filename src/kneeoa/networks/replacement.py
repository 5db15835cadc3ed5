"""The grader's second output: the log odds of replacement, as a linear head on its features."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold

HORIZON_MONTHS = 108
MIN_EVENTS, INNER_FOLDS = 10, 5
PENALTIES = [0.03, 0.1, 0.3, 1.0]


def known_at_horizon(knees: pd.DataFrame) -> pd.DataFrame:
    """The knees whose fate by the horizon is known, as `is_case`."""
    if "pair" in knees:
        return knees.assign(is_case=knees["is_event"].astype(bool))
    is_case = knees["is_event"] & (knees["months"] <= HORIZON_MONTHS)
    is_known = is_case | (knees["months"] >= HORIZON_MONTHS)
    return knees.assign(is_case=is_case.astype(bool))[is_known.astype(bool)]


def can_fit(knees: pd.DataFrame) -> bool:
    counts = known_at_horizon(knees)["is_case"].value_counts()
    return len(counts) == 2 and counts.min() >= MIN_EVENTS


def fit_head(summaries: pd.DataFrame, knees: pd.DataFrame) -> tuple[np.ndarray, float]:
    """Weights and bias for the expected grade, which is column 0, and the features.

    The features together weigh as much as the grade, so with few cases the ridge leaves the grade
    nearly alone. The penalty is chosen by cross-validation among these knees.
    """
    knees = known_at_horizon(knees)
    x = summaries.loc[knees.index].to_numpy(float)
    scale = np.full(x.shape[1], 1 / np.sqrt(x[:, 1:].var(axis=0).sum() + 1e-9))
    scale[0] = 1 / (x[:, 0].std() + 1e-9)
    search = GridSearchCV(
        LogisticRegression(max_iter=1000),
        {"C": PENALTIES},
        scoring=_log_likelihood,
        cv=GroupKFold(INNER_FOLDS),
    )
    model = search.fit(x * scale, knees["is_case"], groups=knees["group"]).best_estimator_
    return model.coef_[0] * scale, float(model.intercept_[0])


def _log_likelihood(model: LogisticRegression, x: np.ndarray, is_case: pd.Series) -> float:
    """Unlike the built-in scorer, it accepts a fold without a case."""
    return float(model.predict_log_proba(x)[np.arange(len(x)), is_case.to_numpy(int)].mean())
