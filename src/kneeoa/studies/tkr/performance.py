"""How well each model tells cases from controls, and grades KL."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

from kneeoa.plots.zombie import Limits
from kneeoa.stats.agreement import weighted_kappa
from kneeoa.stats.bootstrap import Bootstrap, weighted_mean
from kneeoa.stats.discrimination import auc_difference, delong_p, weighted_auc
from kneeoa.stats.regression import holm
from kneeoa.studies.tkr.scores import KL_CHANCES, Scored

Resampler = Callable[[pd.DataFrame], Bootstrap]


def discrimination(
    knees: pd.DataFrame, models: list[str], resampler: Resampler, limits: Limits
) -> pd.DataFrame:
    rows = []
    for model in models:
        scored = knees.dropna(subset=[model, "is_case"])
        is_case, is_called = scored["is_case"].to_numpy(bool), scored[f"{model}_call"] == 1
        if len(set(is_case)) < 2:
            continue
        bootstrap = resampler(scored)
        sensitivity = bootstrap.interval(weighted_mean(is_called, among=is_case))
        specificity = bootstrap.interval(weighted_mean(~is_called, among=~is_case))
        rows.append(
            {
                "model": model,
                "knees": len(scored),
                "cases": int(is_case.sum()),
                **bootstrap.interval(weighted_auc(is_case, scored[model])).as_columns("auc"),
                "p_against_kl_rule": np.nan if model == "kl_rule" else _p(scored, model, "kl_rule"),
                "p_holm": np.nan,
                **sensitivity.as_columns("sensitivity"),
                **specificity.as_columns("specificity"),
                "zone": limits.zone(sensitivity, specificity),
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p_against_kl_rule"])) if rows else table


def _p(knees: pd.DataFrame, first: str, second: str) -> float:
    both = knees.dropna(subset=[first, second])
    return delong_p(both["is_case"], both[first], both[second])


def comparisons(scored: Scored, resampler: Resampler) -> pd.DataFrame:
    """The networks against each other, and against the comparators that the paper left out."""
    stronger = [model for model in ("kl_score", "kl_clinical") if model in scored.models]
    contrasts = [*combinations(scored.networks, 2)]
    contrasts += [(network, other) for network in scored.networks for other in stronger]
    knees, rows = scored.imaged, []
    for first, second in contrasts:
        gap = resampler(knees).interval(
            auc_difference(knees["is_case"], knees[first], knees[second])
        )
        rows.append(
            {
                "model": first,
                "against": second,
                **gap.as_columns("auc_difference"),
                "p": _p(knees, first, second),
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p"]))


def grading(scored: Scored, resampler: Resampler) -> pd.DataFrame:
    """The KL head's metrics, one row per network and measure, after a no-skill grader's."""
    rows: list[dict[str, object]] = []
    for model, chances in scored.grade_chances.items():
        knees = scored.knees.loc[chances.index].dropna(subset="kl")
        if knees["kl"].nunique() < 2:
            continue
        truth, bootstrap = knees["kl"].to_numpy(int), resampler(knees)
        candidates = {model: chances.loc[knees.index].to_numpy()}
        if not rows:
            shares = np.bincount(truth, minlength=len(KL_CHANCES)) / len(truth)
            candidates = {"no_skill": np.tile(shares, (len(truth), 1))} | candidates
        for name, values in candidates.items():
            for measure, statistic in _grading_statistics(truth, values).items():
                estimate = bootstrap.interval(statistic).as_columns("value")
                rows.append({"model": name, "measure": measure, "knees": len(knees), **estimate})
    return pd.DataFrame(rows)


def _grading_statistics(truth: np.ndarray, chances: np.ndarray) -> dict[str, Callable]:
    predicted, present = chances.argmax(axis=1), np.unique(truth)
    aucs = {f"auc_kl{grade}": weighted_auc(truth == grade, chances[:, grade]) for grade in present}
    recalls = [weighted_mean(predicted == truth, among=truth == grade) for grade in present]
    return aucs | {
        "mean_auc": lambda weights: np.mean([of(weights) for of in aucs.values()], axis=0),
        "accuracy": weighted_mean(predicted == truth),
        "balanced_accuracy": lambda weights: np.mean([of(weights) for of in recalls], axis=0),
        "kappa_linear": weighted_kappa(truth, predicted, len(KL_CHANCES), 1),
        "kappa_quadratic": weighted_kappa(truth, predicted, len(KL_CHANCES), 2),
        "mean_squared_error": weighted_mean((predicted - truth) ** 2),
    }
