"""Every model's score and call for each knee, made without sight of that knee's outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kneeoa.cohorts.definitions import kl_rule
from kneeoa.stats.discrimination import youden_threshold
from kneeoa.tables.schema import KNEE

NETWORKS = {"dl_tl_mt": "DL-TL-MT", "dl_tl": "DL-TL", "dl": "DL", "dl_kl_mt": "DL-KL-MT (ours)"}
LABELS = NETWORKS | {
    "kl_rule": "KL rule",
    "oarsi_rule": "OARSI rule",
    "kl_score": "KL score",
    "kl_clinical": "KL + clinical",
}
KL_CHANCES = [f"p_kl{grade}" for grade in range(5)]
CLINICAL = ["age_years", "bmi", "womac_pain", "koos_qol", "had_injury", "other_womac_pain"]


@dataclass(frozen=True)
class Scored:
    """Knees with a `<model>` score and a `<model>_call` column for each of `models`."""

    knees: pd.DataFrame
    models: list[str]
    grade_chances: dict[str, pd.DataFrame]  # by network, for the knees that it scored

    @property
    def networks(self) -> list[str]:
        return [model for model in self.models if model in NETWORKS]

    @property
    def imaged(self) -> pd.DataFrame:
        return self.knees.dropna(subset=self.networks) if self.networks else self.knees.iloc[:0]


def score_knees(
    pairs: pd.DataFrame, external: pd.DataFrame, predictions: pd.DataFrame, threshold: float | None
) -> tuple[Scored, Scored]:
    """The pairs, out of fold, and the external knees, with thresholds from the pairs alone."""
    inside, outside = _rules(pairs), _rules(external)
    chances: dict[str, dict[str, pd.DataFrame]] = {"test": {}, "external": {}}
    for model in [name for name in NETWORKS if name in set(predictions["variant"])]:
        rows = predictions[predictions["variant"] == model]
        validation = rows[rows["role"] == "validation"].merge(pairs[[*KNEE, "is_case"]])
        cuts = pd.Series(
            {
                outer: youden_threshold(fold["is_case"], fold["p_tkr"])
                if threshold is None
                else threshold
                for outer, fold in validation.groupby("outer")
            }
        )
        for role, knees, cut in (
            ("test", inside, inside["fold"].map(cuts)),
            ("external", outside, cuts.mean()),
        ):
            means = rows[rows["role"] == role].groupby(KNEE)[["p_tkr", *KL_CHANCES]].mean()
            means = knees[KNEE].join(means, on=KNEE)
            _add(knees, model, means["p_tkr"], cut)
            if len(graded := means[KL_CHANCES].dropna()):
                chances[role][model] = graded
    _fit_comparators(inside, outside)

    def scored(knees: pd.DataFrame, role: str) -> Scored:
        models = [model for model in LABELS if model in knees and knees[model].notna().any()]
        return Scored(knees, models, chances[role])

    return scored(inside, "test"), scored(outside, "external")


def _add(knees: pd.DataFrame, model: str, scores: pd.Series, cut: pd.Series | float) -> None:
    knees[model] = scores.astype("Float64").astype(float)
    knees[f"{model}_call"] = (knees[model] >= cut).astype(float).where(knees[model].notna())


def _rules(knees: pd.DataFrame) -> pd.DataFrame:
    knees = knees.copy()
    _add(knees, "kl_rule", kl_rule(knees), 1)
    _add(knees, "oarsi_rule", knees["oarsi"], 1)
    return knees


def _fit_comparators(pairs: pd.DataFrame, external: pd.DataFrame) -> None:
    """KL as a 0-4 score, and a logistic model of KL with whichever clinical factors there are."""
    clinical = [name for name in CLINICAL if pairs[name].notna().any()]
    factors = ["kl", "other_kl", *clinical]

    def fitted(training: pd.DataFrame, unseen: pd.DataFrame) -> pd.DataFrame:
        is_case = training["is_case"].to_numpy(bool)
        scored = unseen[[]].copy()
        _add(scored, "kl_score", unseen["kl"], youden_threshold(is_case, training["kl"]))
        if clinical and unseen[clinical].notna().any(axis=None):
            x, new = (
                rows[factors].astype("Float64").to_numpy(float, na_value=np.nan)
                for rows in (training, unseen)
            )
            imputer = SimpleImputer(strategy="median", keep_empty_features=True)
            model = make_pipeline(imputer, StandardScaler(), LogisticRegression()).fit(x, is_case)
            cut = youden_threshold(is_case, model.predict_proba(x)[:, 1])
            risk = pd.Series(model.predict_proba(new)[:, 1], unseen.index)
            _add(scored, "kl_clinical", risk.where(unseen["kl"].notna()), cut)
        return scored

    folds = [fitted(pairs[pairs["fold"] != fold], test) for fold, test in pairs.groupby("fold")]
    for knees, scored in ((pairs, pd.concat(folds)), (external, fitted(pairs, external))):
        knees[list(scored)] = scored
