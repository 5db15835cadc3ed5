"""Cases and controls described side by side, with paired tests."""

import numpy as np
import pandas as pd
from scipy.stats import binomtest, ttest_1samp

from kneeoa.stats.regression import pair_differences

MEASURES = ["age_years", "bmi", "womac_pain", "koos_qol", "kl", "jsw_min_mm"]
SYMPTOMS = ["womac_pain", "koos_qol"]
GROUPS = {"cases": True, "controls": False}


def characteristics(pairs: pd.DataFrame) -> pd.DataFrame:
    """Means with a paired t test, and counts with an exact McNemar test."""
    rows = [_measure(pairs, name) for name in MEASURES if pairs[name].notna().any()]
    traits = {"female": pairs["sex"] == "female", "had_injury": pairs["had_injury"]}
    traits |= {
        f"race: {race}": pairs["race"] == race for race in sorted(pairs["race"].dropna().unique())
    }
    traits |= {f"KL {grade}": pairs["kl"] == grade for grade in range(5)}
    rows += [
        _trait(pairs.assign(has=has), name) for name, has in traits.items() if has.notna().any()
    ]
    return pd.DataFrame(rows)


def _mean_and_sd(values: pd.Series) -> str:
    values = values.dropna().astype(float)
    # One person's "mean" would be that person's own value.
    return f"{values.mean():.1f} ± {values.std():.1f}" if len(values) > 1 else ""


def _measure(pairs: pd.DataFrame, name: str) -> dict[str, object]:
    gaps = pair_differences(pairs, [name])[name]
    return {
        "characteristic": f"{name}, mean ± SD",
        **{
            g: _mean_and_sd(pairs.loc[pairs["is_case"] == is_case, name])
            for g, is_case in GROUPS.items()
        },
        "pairs": len(gaps),
        "p": ttest_1samp(gaps, 0).pvalue if gaps.nunique() > 1 else np.nan,
        "test": "paired t",
    }


def _trait(pairs: pd.DataFrame, name: str) -> dict[str, object]:
    gaps = pair_differences(pairs, ["has"])["has"]
    discordant = int((gaps != 0).sum())
    row: dict[str, object] = {"characteristic": f"{name}, n (%)"}
    for group, is_case in GROUPS.items():
        has = pairs.loc[pairs["is_case"] == is_case, "has"].dropna().astype(float)
        row[group] = f"{has.sum():.0f} ({has.mean():.0%})"
    p = binomtest(int((gaps > 0).sum()), discordant).pvalue if discordant else np.nan
    return row | {"pairs": len(gaps), "p": p, "test": "exact McNemar"}


def symptoms_by_grade(pairs: pd.DataFrame) -> pd.DataFrame:
    """Pairs are not matched on grade, so the paired tests are in `characteristics`."""
    rows = []
    for grade, knees in [*pairs.groupby("kl"), ("all", pairs)]:
        row = {"kl": grade}
        for group, is_case in GROUPS.items():
            members = knees[knees["is_case"] == is_case]
            row[group] = len(members)
            row |= {f"{group}_{name}": _mean_and_sd(members[name]) for name in SYMPTOMS}
        rows.append(row)
    return pd.DataFrame(rows)
