"""ROC curves, calibration, confusion matrices and activation maps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix, roc_curve
from statsmodels.stats.proportion import proportion_confint

from kneeoa.stats.curves import calibration_points


@dataclass(frozen=True)
class Curve:
    is_case: np.ndarray
    scores: np.ndarray
    colour: str


def unit_square(title: str, x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.4, 5.4))
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(0, 1.005), xlabel=x, ylabel=y, title=title, aspect="equal")
    return figure, axes


def roc_curves(curves: Mapping[str, Curve], title: str) -> Figure:
    figure, axes = unit_square(title, "1 - specificity", "Sensitivity")
    for label, curve in curves.items():
        false_positives, true_positives, _ = roc_curve(curve.is_case, curve.scores)
        marker = "o" if len(false_positives) <= 7 else ""
        axes.plot(
            false_positives,
            true_positives,
            color=curve.colour,
            label=label,
            lw=1.3,
            marker=marker,
            ms=3,
        )
    axes.plot([0, 1], [0, 1], ":", color="grey", label="No skill: 0.50")
    box = {"frameon": True, "edgecolor": "white", "framealpha": 0.9}
    axes.legend(loc="lower right", title="AUC (95% interval)", alignment="left", **box)
    return figure


def calibration(curves: Mapping[str, Curve], title: str) -> Figure:
    figure, axes = unit_square(title, "Mean predicted probability", "Share of cases (95% interval)")
    for label, curve in curves.items():
        predicted, observed, knees = calibration_points(curve.is_case, curve.scores).to_numpy().T
        low, high = proportion_confint(observed * knees, knees, method="wilson")
        axes.plot(predicted, observed, "o-", color=curve.colour, label=label, ms=4, lw=1)
        axes.vlines(predicted, low, high, color=curve.colour, lw=0.8, alpha=0.6)
    axes.plot([0, 1], [0, 1], ":", color="grey", label="Perfect calibration")
    axes.legend(loc="upper left")
    return figure


def confusion(grades: Mapping[str, tuple[np.ndarray, np.ndarray]], levels: int) -> Figure:
    """One panel per model of (readers' grades, predicted grades), shaded by share of the row."""
    figure = Figure(figsize=(3.6 * len(grades), 4.2))
    panels = figure.subplots(1, len(grades), squeeze=False)[0]
    for axes, (title, (truth, predicted)) in zip(panels, grades.items(), strict=True):
        counts = confusion_matrix(truth, predicted, labels=np.arange(levels))
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
        axes.set(title=title, xlabel="Predicted KL grade", ylabel="Recorded KL grade")
    return figure


def activation_maps(
    images: np.ndarray, maps: np.ndarray, titles: Sequence[str], heading: str
) -> Figure:
    """Each image above its map. Each map has its own scale: it shows where, not how much."""
    count, rows, columns = images.shape
    figure = Figure(figsize=(2.7 * max(count, 2), 1.1 + 5.2 * rows / columns))
    figure.suptitle(heading, size=10)
    panels = figure.subplots(2, count, squeeze=False)
    for pair, image, heat, title in zip(panels.T, images, maps, titles, strict=True):
        for axes in pair:
            axes.imshow(image, cmap="gray")
            axes.axis("off")
        pair[0].set_title(title, size=9)
        pair[1].imshow(heat, cmap="inferno", vmin=0, vmax=heat.max() or 1, alpha=0.45)
    return figure
