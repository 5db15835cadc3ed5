"""How well the segmenter's masks, and the T2 within them, agree with the manual ones."""

import numpy as np
import pandas as pd
from scipy import stats

from kneeoa.stats.regression import holm

MIN_SCANS = 3


def split_balance(scans: pd.DataFrame) -> pd.DataFrame:
    """Tests of proportions and one-way ANOVA across the parts, on each person's first scan."""
    people = scans.sort_values("month").drop_duplicates("person_id")
    factors = {
        "female": people["sex"].map({"female": 1, "male": 0}),
        "kl_2_or_more": people["kl"] >= 2,
        "age_years": people["age_years"],
        "bmi": people["bmi"],
    }
    rows = [{"factor": "scans", **scans["part"].value_counts().to_dict()}]
    rows.append({"factor": "people", **people["part"].value_counts().to_dict()})
    for name, values in factors.items():
        values = values.astype("Float64").dropna().astype(float)
        groups, p = values.groupby(people["part"]), np.nan
        if values.nunique() > 1 and 1 < groups.ngroups < len(values):
            p = (
                stats.chi2_contingency(pd.crosstab(people["part"], values)).pvalue
                if name in ("female", "kl_2_or_more")
                else stats.f_oneway(*(group for _, group in groups)).pvalue
            )
        rows.append({"factor": f"mean_{name}", **groups.mean().to_dict(), "p": p})
    return pd.DataFrame(rows)


def agreement(tested: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, every in tested.groupby("compartment", sort=False):
        kept = every[~every["is_low_count"]].dropna(subset=["t2_ms", "manual_t2_ms"])
        error = kept["t2_ms"] - kept["manual_t2_ms"]
        row = {
            "compartment": name,
            "scans": len(every),
            "dice": every["dice"].mean(),
            "dice_sd": every["dice"].std(),
            "low_count": int(every["is_low_count"].sum()),
            "dice_without_low_count": kept["dice"].mean(),
            "manual_ms": kept["manual_t2_ms"].mean(),
            "automatic_ms": kept["t2_ms"].mean(),
            "rmse_ms": np.sqrt((error**2).mean()),
            "bias_ms": error.mean(),
            "lower_limit_ms": error.mean() - 1.96 * error.std(),
            "upper_limit_ms": error.mean() + 1.96 * error.std(),
        }
        if len(kept) >= MIN_SCANS:
            row["p"] = stats.ttest_1samp(error, 0).pvalue
            row["r"] = kept["t2_ms"].corr(kept["manual_t2_ms"])
            row["r_dice_with_error"] = kept["dice"].corr(error.abs())
        rows.append(row)
    return pd.DataFrame(rows)


def subgroup_errors(tested: pd.DataFrame) -> pd.DataFrame:
    """Mean absolute T2 error within and outside each subgroup, by Welch's test."""
    tested = tested[~tested["is_low_count"]]
    error = (tested["t2_ms"] - tested["manual_t2_ms"]).abs().dropna()
    subgroups = {
        "BMI over 30": tested["bmi"] > 30,
        "Female": tested["sex"].map({"female": True, "male": False}),
        "KOOS under the median": tested["koos_pain"] < tested["koos_pain"].astype(float).median(),
        "KL 2 or more": tested["kl"] >= 2,
    }
    rows = []
    for subgroup, is_member in subgroups.items():
        for name, errors in error.groupby(tested["compartment"], sort=False):
            within, outside = (errors[is_member[errors.index].isin([b])] for b in (True, False))
            p = np.nan
            if min(len(within), len(outside)) >= MIN_SCANS:
                p = stats.ttest_ind(within, outside, equal_var=False).pvalue
            means = {"within_ms": within.mean(), "outside_ms": outside.mean()}
            rows.append(
                {"subgroup": subgroup, "compartment": name, "scans": len(within), **means, "p": p}
            )
    table = pd.DataFrame(
        rows, columns=["subgroup", "compartment", "scans", "within_ms", "outside_ms", "p"]
    )
    return table.assign(p_holm=holm(table["p"]))
