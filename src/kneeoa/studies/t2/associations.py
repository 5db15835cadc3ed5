"""T2 against demographics, pain, KL, later osteoarthritis and later replacement.

`scans` has a column of mean T2 for each of `names`. A model that cannot be fitted leaves a note.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from kneeoa.stats import regression
from kneeoa.stats.mixed import Fitter, fit_linear, fit_logistic, mixed_model
from kneeoa.stats.regression import NotEstimable, as_odds_ratios, holm

# A rarer race joins the others, because its own coefficient could be infinite.
MIN_OF_RACE = 20


def _attempt(fit: Callable[[], pd.DataFrame], **which: object) -> pd.DataFrame:
    try:
        table = fit().reset_index(names="factor").assign(note="")
    except NotEstimable as reason:
        table = pd.DataFrame({"p": [np.nan], "note": [f"not estimable: {reason}"]})
    return pd.concat([pd.DataFrame(which, table.index), table], axis=1)


def covariates(scans: pd.DataFrame) -> pd.DataFrame:
    """Age, BMI, male sex and race, against the commonest. A source without race does without."""
    x = scans[["age_years", "bmi"]].assign(male=scans["sex"].map({"male": 1, "female": 0}))
    counts = scans.drop_duplicates("person_id")["race"].value_counts()
    rare = counts.index[counts < MIN_OF_RACE].union(["other"])
    groups = {name: [name] for name in counts.index[1:].difference(rare)}
    if (
        len(counts)
        and counts.reindex(others := rare.difference(counts.index[:1])).sum() >= MIN_OF_RACE
    ):
        groups["other"] = list(others)
    for name, members in groups.items():
        x[f"race_{name}"] = scans["race"].isin(members).astype(float).mask(scans["race"].isna())
    return x.astype("Float64").astype(float)


def _mixed(
    fit: Fitter, x: pd.DataFrame, y: pd.Series, scans: pd.DataFrame, tested: list[str]
) -> pd.DataFrame:
    whole = x.notna().all(axis=1) & y.notna()
    terms: dict[str, list[str]] = {}
    for column in tested:
        terms.setdefault("race" if column.startswith("race_") else column, []).append(column)
    table = mixed_model(fit, x[whole], y[whole], scans.loc[whole, "person_id"], terms)
    return table.loc[tested].assign(scans=int(whole.sum()))


def demographic_models(scans: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    x = covariates(scans)
    fits = {name: partial(_mixed, fit_linear, x, scans[name], scans, list(x)) for name in names}
    return pd.concat(_attempt(fit, outcome=name) for name, fit in fits.items())


def symptom_models(scans: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    x = scans[names].join(covariates(scans))
    outcomes = {
        "koos_pain": (fit_linear, scans["koos_pain"]),
        "KL 2 or more, log odds": (fit_logistic, scans["kl"] >= 2),
    }
    return pd.concat(
        _attempt(partial(_mixed, fit, x, y, scans, names), outcome=outcome)
        for outcome, (fit, y) in outcomes.items()
    )


def quartile_odds(cohort: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Against the lowest quartile of the analysed sample, and again with KL 0 or 1 held fixed."""

    def fit(name: str, has_kl: bool) -> pd.DataFrame:
        x = covariates(cohort).assign(t2=cohort[name], intercept=1.0)
        x = (x.assign(kl=cohort["kl"].astype(float)) if has_kl else x).dropna()
        quartile = np.ceil(4 * x.pop("t2").rank(pct=True))
        levels = {f"Q{number}": quartile == number for number in (2, 3, 4)}
        is_case = cohort.loc[x.index, "is_case"].to_numpy(bool)
        odds = as_odds_ratios(regression.logit(x.assign(**levels), is_case)).loc[list(levels)]
        return odds.assign(knees=len(x), cases=int(is_case.sum()))

    return pd.concat(
        _attempt(partial(fit, name, has_kl), compartment=name, adjusted_for_kl=has_kl)
        for has_kl in (False, True)
        for name in names
    )


def replacement_odds(pairs: pd.DataFrame, names: list[str], analysis: str) -> pd.DataFrame:
    """All the compartments together, per SD of T2, in whole pairs."""

    def fit() -> pd.DataFrame:
        scaled = pairs.assign(**pairs[names] / pairs[names].std())
        if analysis == "conditional":
            found = regression.conditional_logit(regression.pair_differences(scaled, names))
        else:
            x = scaled[names].assign(intercept=1.0)
            found = regression.logit(x, pairs["is_case"].to_numpy(bool)).loc[names]
        vif = regression.variance_inflation(pairs[names])
        return as_odds_ratios(found).assign(p_holm=holm(found["p"]), vif=vif)

    return _attempt(fit, pairs=pairs["pair"].nunique(), analysis=analysis)
