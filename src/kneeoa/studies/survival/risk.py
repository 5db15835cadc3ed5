"""Cox models, and how their risks compare with what happened."""

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from matplotlib.figure import Figure

from kneeoa.plots.style import COLOURS

RIDGE = 0.001  # only so that a factor which separates a small fold cannot stop the fit
OUTCOME = ["months", "is_event"]


def _fit(knees: pd.DataFrame, factors: list[str]) -> tuple[CoxPHFitter, pd.Series]:
    """The model, and the medians that stand in for missing factors."""
    x = knees[factors].astype("Float64").astype(float)
    medians = x.median()
    filled = x.fillna(medians).loc[:, x.nunique() > 1].join(knees[OUTCOME])
    return CoxPHFitter(penalizer=RIDGE).fit(filled, *OUTCOME), medians


def out_of_fold(knees: pd.DataFrame, factors: list[str], months: list[int]) -> pd.DataFrame:
    """Each knee's risk by each month, and its `score`: the log cumulative hazard at the end."""
    folds = []
    for fold, test in knees.groupby("fold"):
        model, medians = _fit(knees[knees["fold"] != fold], factors)
        x = test[factors].astype("Float64").astype(float).fillna(medians)
        hazards = model.predict_cumulative_hazard(x, [*months, knees["months"].max()]).to_numpy().T
        risks = pd.DataFrame(1 - np.exp(-hazards[:, :-1]), test.index, months)
        folds.append(risks.assign(score=np.log(hazards[:, -1])))
    return pd.concat(folds).loc[knees.index]


def describe(knees: pd.DataFrame, factors: list[str], months: list[int]) -> pd.DataFrame:
    """Enough to give a new knee's risk: 1 - baseline ** exp(sum of coefficient * (x - mean))."""
    model, medians = _fit(knees, factors)
    means = knees[factors].astype("Float64").astype(float).fillna(medians).mean()
    baseline = model.predict_survival_function(means.to_frame().T, months).iloc[:, 0]
    terms = pd.DataFrame({"coefficient": model.params_, "mean": means}).reset_index(names="term")
    names = [f"baseline at month {month}" for month in months]
    return pd.concat([terms, pd.DataFrame({"term": names, "baseline": baseline.to_numpy()})])


def calibration(knees: pd.DataFrame, risks: pd.DataFrame, months: list[int]) -> pd.DataFrame:
    rows = []
    for fifth, group in knees.groupby(
        pd.qcut(risks["score"].rank(method="first"), 5, labels=False)
    ):
        curve = KaplanMeierFitter().fit(group["months"], group["is_event"])
        for month in months:
            high, low = 1 - curve.confidence_interval_.asof(month)
            predicted, observed = risks.loc[group.index, month].mean(), 1 - curve.predict(month)
            rows.append([month, fifth + 1, len(group), predicted, observed, low, high])
    columns = ["month", "fifth", "knees", "predicted", "observed", "observed_low", "observed_high"]
    return pd.DataFrame(rows, columns=columns)


def calibration_plot(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(4.8, 4.6))
    axes = figure.subplots()
    for (month, rows), colour in zip(table.groupby("month"), COLOURS, strict=False):
        axes.plot(
            rows["predicted"], rows["observed"], "o-", color=colour, ms=4, label=f"Month {month}"
        )
        axes.vlines(rows["predicted"], rows["observed_low"], rows["observed_high"], colour, lw=0.8)
    axes.axline((0, 0), slope=1, color="grey", ls=":", label="Perfect calibration")
    axes.set(xlabel="Mean predicted risk", ylabel="Kaplan-Meier risk (95% interval)")
    axes.legend()
    return figure


def group_curves(knees: pd.DataFrame, score: pd.Series, is_matched: bool) -> Figure:
    figure = Figure(figsize=(6, 4))
    axes = figure.subplots()
    thirds = pd.qcut(score.rank(method="first"), 3, ["Lowest", "Middle", "Highest"])
    for (name, group), colour in zip(knees.groupby(thirds), COLOURS[2::-1], strict=True):
        # By year, so that no step is one person's date of surgery.
        years = np.arange(knees["months"].max() // 12 + 1)
        curve = KaplanMeierFitter().fit(group["months"], group["is_event"])
        limits = 1 - curve.confidence_interval_.asof(12 * years).to_numpy()
        label = f"{name} third ({len(group):,} knees)"
        axes.plot(years, 1 - curve.predict(12 * years), "o-", color=colour, ms=3, label=label)
        axes.fill_between(years, *limits.T, color=colour, alpha=0.15, lw=0)
    title = "Matched pairs: a ranking, not absolute risk" if is_matched else ""
    axes.set(
        xlabel="Years from the radiograph", ylabel="Share replaced", ylim=(0, None), title=title
    )
    axes.legend(loc="upper left")
    return figure
