"""This study's figures. They are drawn on the average training knee, so they show nobody."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from kneeoa.imaging.joint import FEMUR, TIBIA
from kneeoa.plots.classification import Curve, roc_curves
from kneeoa.plots.contours import ANNOTATED, FOUND, draw_contours, show_image
from kneeoa.plots.style import COLOURS
from kneeoa.studies.shape import patches
from kneeoa.studies.shape.settings import LABELS

COLOUR = dict(
    zip(
        ["fusion", "js2", "texture", "fusion_margins", "joint", "fixed_jsw", "min_jsw", "lbp",
         "joint_js2", "js2_relative"],
        [*COLOURS, "#8C510A", "#542788"],
        strict=True,
    )
)  # fmt: skip
MOST_IMPORTANT = 15


@dataclass(frozen=True)
class AverageKnee:
    view: np.ndarray
    points: np.ndarray  # in the view's pixels

    def show(self, title: str) -> tuple[Figure, Axes]:
        figure = Figure(figsize=(8, 8 * len(self.view) / self.view.shape[1] + 0.9))
        axes = figure.subplots()
        show_image(axes, self.view)
        draw_contours(axes, self.points, "white")
        axes.set_title(f"{title} (lateral left, medial right)")
        return figure, axes

    def segments(self) -> np.ndarray:
        """The 221 distances as lines, in JS2's order."""
        ends = np.stack(np.broadcast_arrays(self.points[TIBIA, None], self.points[FEMUR]), -1)
        return np.stack([ends.real, ends.imag], -1).reshape(-1, 2, 2)


def average_knee(views: np.ndarray, points: np.ndarray) -> AverageKnee:
    centres, axes = patches.joint_view(points)
    rows, columns = views.shape[1:]
    inside = ((points - centres[:, None]) / axes[:, None]).mean(axis=0)
    return AverageKnee(
        views.mean(axis=0, dtype=np.float32), inside * columns + complex(columns, rows) / 2
    )


def method(knee: AverageKnee, patch: str, has_margins: bool) -> Figure:
    figure, axes = knee.show("Landmarks, the 221 distances and the patches on the average knee")
    axes.add_collection(LineCollection(list(knee.segments()), colors="#FFE08A", lw=0.25, alpha=0.5))
    squares = [(patches.PATCHES[patch](knee.points), FOUND, "The texture patch")]
    if has_margins:
        squares += [
            (frame, ANNOTATED, "" if i else "Our margin patches")
            for i, frame in enumerate(patches.margin_patches(knee.points))
        ]
    for (centre, axis), colour, label in squares:
        corners = centre + axis * np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j, 1 + 1j]) / 2
        axes.plot(corners.real, corners.imag, color=colour, label=label, lw=1.3)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def importance(knee: AverageKnee, falls: np.ndarray) -> Figure:
    figure, axes = knee.show(f"The {MOST_IMPORTANT} distances that JS2 relies on most")
    top = np.argsort(falls)[-MOST_IMPORTANT:]
    lines = LineCollection(list(knee.segments()[top]), array=falls[top], cmap="autumn", lw=2)
    axes.add_collection(lines)
    figure.colorbar(lines, ax=axes, label="Fall in AUC when shuffled", shrink=0.7)
    return figure


def roc(knees: pd.DataFrame, table: pd.DataFrame, test_set: str) -> Figure:
    has_oa = knees["has_oa"].to_numpy(bool)
    curves = {
        f"{LABELS[model]}: {auc:.3f} ({low:.2f}-{high:.2f})": Curve(
            has_oa, knees[model].to_numpy(), COLOUR[model]
        )
        for model, auc, low, high in table[["model", "auc", "auc_low", "auc_high"]].to_numpy()
        if model in COLOUR
    }
    return roc_curves(curves, f"KL 2 or more: {len(knees):,} knees of the {test_set} set")


def noise(sweep: pd.DataFrame, label: str) -> Figure:
    figure = Figure(figsize=(5.4, 4))
    axes = figure.subplots()
    for model, rows in sweep.groupby("model", sort=False):
        axes.plot(
            rows["noise_mm"], rows["auc"], "o-", color=COLOUR[model], label=LABELS[model], ms=4
        )
    axes.axhline(0.5, ls=":", color="grey")
    axes.set(xlabel=label, ylabel="AUC", title="Noise added to each distance of the test knees")
    figure.legend(loc="outside right center")
    return figure
