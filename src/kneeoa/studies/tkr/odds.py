"""Odds ratios from the whole pairs."""

import numpy as np
import pandas as pd
from scipy.stats import norm

from kneeoa.stats.discrimination import auc
from kneeoa.stats.regression import NotEstimable, conditional_logit, pair_differences
from kneeoa.studies.tkr.scores import Scored

FACTORS = [
    "kl",
    "oarsi",
    "bmi",
    "womac_pain",
    "koos_qol",
    "other_kl",
    "other_oarsi",
    "other_womac_pain",
]
SUBSET_FACTORS = ["had_injury", "jsw_min_mm", "has_family_replacement", "has_heberden_nodes"]
Z_95 = norm.ppf(0.975)


def odds_ratios(knees: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """One fit of all `factors`. It uses the pairs that have them all, and counts the rest."""
    differences = pair_differences(knees, factors)
    used = knees[knees["pair"].isin(differences.index)]
    table = pd.DataFrame({"factor": factors}).assign(
        pairs=len(differences), pairs_lost=knees["pair"].nunique() - len(differences)
    )
    try:
        fit, note = conditional_logit(differences), ""
    except NotEstimable as reason:
        fit = pd.DataFrame(np.nan, factors, ["coefficient", "standard_error", "p"])
        note = f"not estimable: {reason}"
    slope, margin = fit["coefficient"].to_numpy(), Z_95 * fit["standard_error"].to_numpy()
    spread = used[factors].astype(float).std().to_numpy()
    with np.errstate(over="ignore"):
        for name, unit in (("odds_ratio", 1), ("odds_ratio_per_sd", spread)):
            for suffix, shift in (("", 0), ("_low", -margin), ("_high", margin)):
                table[name + suffix] = np.exp((slope + shift) * unit)
    return table.assign(p=fit["p"].to_numpy(), note=note)


def crude_and_adjusted(scored: Scored, factors: list[str], is_subset: bool = False) -> pd.DataFrame:
    """Each factor alone, then each network with all the factors.

    With `is_subset`, the crude fits too use only the pairs that have every factor.
    """
    knees = scored.knees.copy()
    if is_subset:
        is_complete = knees["pair"].isin(pair_differences(knees, factors).index)
        knees.loc[~is_complete, [*scored.networks, *factors]] = None
    fits = [odds_ratios(knees, [name]).assign(fit="crude") for name in [*scored.networks, *factors]]
    for network in scored.networks or [""]:
        together = [network, *factors] if network else factors
        fits.append(
            odds_ratios(knees, together).assign(fit=f"adjusted, with {network or 'no network'}")
        )
    return pd.concat(fits).set_index("fit").reset_index()


def by_fold(scored: Scored) -> pd.DataFrame:
    knees = scored.imaged if scored.networks else scored.knees
    return pd.concat(
        odds_ratios(fold, [model])
        .rename(columns={"factor": "model"})
        .assign(fold=number, knees=len(fold), auc=auc(fold["is_case"], fold[model]))
        for model in [*scored.networks, "kl_rule", "kl_score"]
        for number, fold in knees.groupby("fold")
    )[
        [
            "model", "fold", "knees", "auc", "pairs", "odds_ratio", "odds_ratio_low",
            "odds_ratio_high", "note",
        ]
    ]  # fmt: skip
