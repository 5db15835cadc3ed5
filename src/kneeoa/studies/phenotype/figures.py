"""This study's figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from kneeoa.plots.classification import Curve, roc_curves
from kneeoa.plots.style import COLOURS
from kneeoa.studies.phenotype.settings import LABELS, TITLES

COLOUR = dict(
    zip(["adapted", "unadapted", "batch_norm", "target_only", "source"], COLOURS, strict=False)
)


def roc(predictions: pd.DataFrame, table: pd.DataFrame, phenotype: str) -> Figure:
    curves = {}
    for model, auc, low, high in table[["model", "auc", "auc_low", "auc_high"]].to_numpy():
        rows = predictions[predictions["model"] == model]
        curve = Curve(rows["label"].to_numpy(bool), rows["p"].to_numpy(), COLOUR[model])
        curves[f"{LABELS[model]}: {auc:.2f} ({low:.2f}-{high:.2f})"] = curve
    return roc_curves(curves, TITLES[phenotype])


def embedding(features: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    """Both panels of a row share their axes, so that a move is a real one."""
    figure = Figure(figsize=(7.5, 3.3 * len(features) + 0.4))
    panels = figure.subplots(len(features), 2, sharex="row", sharey="row", squeeze=False)
    for row, (phenotype, sets) in zip(panels, features.items(), strict=True):
        plane = PCA(2, svd_solver="full").fit(np.concatenate(list(sets.values())))
        for axes, model, when in zip(
            row, ("unadapted", "adapted"), ("before", "after"), strict=True
        ):
            axes.plot(*plane.transform(sets["source"]).T, ".", color="#999999", label="Source")
            axes.plot(*plane.transform(sets[model]).T, ".", color=COLOURS[0], label="Target")
            axes.set(title=f"{TITLES[phenotype]}, {when}", xlabel="First principal component")
        row[0].set_ylabel("Second")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
