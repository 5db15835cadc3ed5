"""This study's figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kneeoa.plots.gallery import with_heat
from kneeoa.plots.style import COLOURS
from kneeoa.stats.curves import roc_points
from kneeoa.studies.pain.settings import CLASSES, FAMILIES, LABELS, LESIONS

PANELS = {
    "Radiograph scores": ["radiograph", "oarsi", "kl"],
    "MOAKS": ["moaks", *FAMILIES],
    "Scores and images": ["radiograph", "moaks", "pixels", "network_features", "age_sex_bmi"],
}


def against_no_skill(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(8, 1.2 + 0.28 * len(table)))
    rows = table.set_index("feature_set")
    models, places = rows.drop(index="no_skill"), -np.arange(len(rows) - 1)
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), ("macro", "micro"), strict=True):
        value, low, high = (models[f"{kind}_auc{end}"] for end in ("", "_low", "_high"))
        chance = rows.loc["no_skill", f"{kind}_auc"]
        colours = np.where(low > chance, COLOURS[1], "#999999")
        axes.hlines(places, low, high, colours)
        axes.scatter(value, places, c=colours, s=18)
        axes.axvline(chance, color=COLOURS[0], ls="--")
        axes.set(xlabel=f"{kind.title()} AUC (95% interval)", title=f"No skill gives {chance:.2f}")
        axes.set_yticks(places, [LABELS[name] for name in models.index])
    figure.suptitle("Blue: the interval lies above no skill", size=10)
    return figure


def macro_curve(y: np.ndarray, chances: np.ndarray) -> pd.DataFrame:
    curves = [roc_points(y == level, chances[:, level]) for level in np.unique(y)]
    return pd.concat(curves).groupby(level=0).mean()


def roc(scores: dict[str, np.ndarray], y: np.ndarray, table: pd.DataFrame) -> Figure:
    figure, areas = Figure(figsize=(11.5, 4.7)), table.set_index("feature_set")["macro_auc"]
    for axes, (title, names) in zip(
        figure.subplots(1, 3, sharey=True), PANELS.items(), strict=True
    ):
        for name, colour in zip([n for n in names if n in scores], COLOURS, strict=False):
            points = np.vstack([[0, 0], macro_curve(y, scores[name])])
            axes.plot(*points.T, color=colour, lw=1.2, label=f"{LABELS[name]}: {areas[name]:.2f}")
        axes.plot([0, 1], [0, 1], ":", color="grey", label="No skill: 0.50")
        axes.set(title=title, xlabel="1 - specificity", aspect="equal")
        axes.legend(loc="lower right", title="Macro AUC", fontsize=7)
    figure.axes[0].set_ylabel("Sensitivity, mean of the classes")
    return figure


def importance(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(5.6, 2.8))
    axes, places = figure.subplots(), -np.arange(len(table))
    axes.hlines(places, table["fall_in_macro_auc_low"], table["fall_in_macro_auc_high"], COLOURS[1])
    axes.plot(table["fall_in_macro_auc"], places, "o", color=COLOURS[1])
    axes.axvline(0, color="grey", ls=":")
    axes.set_yticks(places, table["family"].map(LESIONS))
    axes.set_xlabel("Fall in macro AUC when permuted (95% interval)")
    return figure


def tally(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6, 3.2))
    axes, places = figure.subplots(), -np.arange(len(table))
    axes.barh(places + 0.2, table["maps"], 0.4, color=COLOURS[1], label="Trained network")
    axes.barh(places - 0.2, table["control_maps"], 0.4, color="#999999", label="Untrained control")
    axes.set_yticks(places, table["answer"])
    axes.set_xlabel("Maps")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def examples(slices: np.ndarray, maps: np.ndarray, classes: np.ndarray) -> Figure:
    figure = Figure(figsize=(7.5, 2.05 * len(slices) + 0.4))
    panels = figure.subplots(len(slices), 1, squeeze=False)[:, 0]
    for axes, knee, heat, level in zip(panels, slices, maps, classes, strict=True):
        axes.imshow(with_heat(np.hstack(list(knee)), np.hstack(list(heat))).astype(np.uint8))
        axes.set_title(f"Pain: {CLASSES[level]}. Medial to lateral", size=9)
        axes.axis("off")
    return figure
