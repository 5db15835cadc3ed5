"""This study's figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from kneeoa.plots.gallery import LABEL_COLOURS, with_labels
from kneeoa.plots.style import COLOURS
from kneeoa.stats.curves import roc_points
from kneeoa.stats.discrimination import auc
from kneeoa.studies.t2.settings import SHORT

TASKS = {
    "incidence_24": "Osteoarthritis at two years",
    "incidence_48": "Osteoarthritis at four years",
    "replacement": "Replacement, in matched pairs",
}


def overlays(pictures: np.ndarray, names: list[str]) -> Figure:
    figure = Figure(figsize=(2.6 * max(2, len(pictures)), 5.9))
    panels = figure.subplots(2, len(pictures), squeeze=False)
    for column, (image, automatic, manual) in zip(panels.T, pictures, strict=True):
        for axes, title, labels in zip(
            column, ("Manual", "Automatic"), (manual, automatic), strict=True
        ):
            axes.imshow(with_labels(image, labels).astype(np.uint8))
            axes.set_title(title)
            axes.axis("off")
    keys = [
        Patch(color=LABEL_COLOURS[n] / 255, label=SHORT[name]) for n, name in enumerate(names, 1)
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    return figure


def violins(measures: pd.DataFrame, names: list[str], model: str) -> Figure:
    figure = Figure(figsize=(7, 3.8))
    axes, keys = figure.subplots(), []
    layers = {"t2_deep_ms": "Deep", "t2_ms": "Whole", "t2_superficial_ms": "Superficial"}
    for offset, (column, label), colour in zip(
        (-0.27, 0, 0.27), layers.items(), COLOURS, strict=False
    ):
        for place, name in enumerate(names):
            values = measures.loc[measures["compartment"] == name, column].dropna()
            if values.nunique() > 1:
                drawn = axes.violinplot(values, [place + offset], widths=0.26, showextrema=False)
                drawn["bodies"][0].set(facecolor=colour, alpha=0.7)  # type: ignore[index]
                axes.plot(place + offset, values.median(), "_", color="black")
        keys.append(Patch(color=colour, alpha=0.7, label=label))
    axes.set_xticks(range(len(names)), [SHORT[name] for name in names])
    axes.set(ylabel=f"Mean T2, ms ({model} fit)")
    figure.legend(handles=keys, loc="outside upper center", ncols=3)
    return figure


def subgroup_errors(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 3))
    groups = table.groupby("subgroup", sort=False)
    panels = figure.subplots(1, groups.ngroups, sharey=True)
    for axes, (subgroup, rows) in zip(panels, groups, strict=True):
        places = np.arange(len(rows))
        axes.bar(places - 0.2, rows["within_ms"], 0.4, color=COLOURS[0], label="Within")
        axes.bar(places + 0.2, rows["outside_ms"], 0.4, color=COLOURS[1], label="Outside")
        axes.set_xticks(places, rows["compartment"].map(SHORT))
        axes.set_title(subgroup)
    panels[0].set_ylabel("Mean absolute T2 error, ms")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def bland_altman(tested: pd.DataFrame, table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(2.1 * max(3, len(table)), 4.6))
    panels = figure.subplots(2, len(table), squeeze=False)
    for (above, below), row in zip(panels.T, table.to_dict("records"), strict=True):
        scans = tested[(tested["compartment"] == row["compartment"]) & ~tested["is_low_count"]]
        manual, automatic = scans["manual_t2_ms"], scans["t2_ms"]
        above.plot(manual, automatic, ".", color=COLOURS[1])
        above.axline((row["manual_ms"],) * 2, slope=1, color="grey", ls=":")
        above.set(title=SHORT[row["compartment"]], xlabel="Manual, ms")
        below.plot((manual + automatic) / 2, automatic - manual, ".", color=COLOURS[1])
        for name, style in (("bias_ms", "-"), ("lower_limit_ms", "--"), ("upper_limit_ms", "--")):
            below.axhline(row[name], color=COLOURS[0], ls=style, lw=0.9)
        below.set(xlabel="Mean, ms")
    panels[0, 0].set_ylabel("Automatic, ms")
    panels[1, 0].set_ylabel("Automatic less manual, ms")
    return figure


def dice_against_error(tested: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(5.4, 3.8))
    axes = figure.subplots()
    for (name, scans), colour in zip(
        tested.groupby("compartment", sort=False), COLOURS, strict=False
    ):
        error = (scans["t2_ms"] - scans["manual_t2_ms"]).abs()
        axes.plot(scans["dice"], error, ".", color=colour, label=SHORT[name])
    axes.set(xlabel="Dice", ylabel="Absolute T2 error, ms")
    figure.legend(loc="outside right center")
    return figure


def mean_roc(test: pd.DataFrame) -> Figure:
    """Each curve is the mean of the test folds' own."""
    tasks = test.groupby("task")
    figure = Figure(figsize=(max(4.6, 4.2 * tasks.ngroups), 4.5))
    panels = figure.subplots(1, tasks.ngroups, squeeze=False)[0]
    for axes, (task, rows) in zip(panels, tasks, strict=True):
        for (learner, features), model in rows.groupby(["learner", "features"]):
            folds = [f for _, f in model.groupby("fold") if f["is_case"].nunique() == 2]
            points = [roc_points(fold["is_case"], fold["score"]) for fold in folds]
            curve = np.vstack([[0, 0], np.mean(points, axis=0)])
            area = np.mean([auc(fold["is_case"], fold["score"]) for fold in folds])
            name = "SVM" if learner == "svm" else "Bagging"
            label = f"{name}, {'base' if features == 'base' else 'with T2'}: {area:.2f}"
            axes.plot(
                *curve.T,
                "--" if features == "base" else "-",
                color=COLOURS[learner == "svm"],
                label=label,
            )
        axes.plot([0, 1], [0, 1], ":", color="grey", label="No skill: 0.50")
        axes.set(title=TASKS[task], xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")
        axes.legend(loc="lower right", title="Mean AUC")
    return figure
