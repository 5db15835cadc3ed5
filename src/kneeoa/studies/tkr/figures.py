"""This study's figures."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kneeoa.plots import classification
from kneeoa.plots.classification import Curve
from kneeoa.plots.style import COLOURS
from kneeoa.plots.zombie import Limits, zombie_plot
from kneeoa.stats.bootstrap import Estimate
from kneeoa.studies.tkr.scores import KL_CHANCES, LABELS, Scored

COLOUR = dict(zip(LABELS, COLOURS, strict=True))


def _curve(knees: pd.DataFrame, model: str) -> Curve:
    scored = knees.dropna(subset=[model, "is_case"])
    return Curve(scored["is_case"].to_numpy(bool), scored[model].to_numpy(), COLOUR[model])


def roc(knees: pd.DataFrame, table: pd.DataFrame, which: str) -> Figure:
    curves = {
        f"{LABELS[model]}: {auc:.2f} ({low:.2f}-{high:.2f})": _curve(knees, model)
        for model, auc, low, high in table[["model", "auc", "auc_low", "auc_high"]].to_numpy()
    }
    return classification.roc_curves(curves, f"Knee replacement: {table['knees'].max():,} {which}")


def zombie(table: pd.DataFrame, limits: Limits) -> Figure:
    points = {
        LABELS[row["model"]]: (
            Estimate.from_columns(row, "sensitivity"),
            Estimate.from_columns(row, "specificity"),
            COLOUR[row["model"]],
        )
        for row in table.to_dict("records")
    }
    return zombie_plot(points, limits)


def calibration(scored: Scored) -> Figure:
    curves = {LABELS[model]: _curve(scored.knees, model) for model in scored.networks}
    return classification.calibration(curves, "Calibration among matched pairs: not absolute risk")


def confusion(scored: Scored) -> Figure:
    grades = {
        LABELS[model]: (
            scored.knees.loc[chances.index, "kl"].to_numpy(int),
            chances.to_numpy().argmax(1),
        )
        for model, chances in scored.grade_chances.items()
    }
    return classification.confusion(grades, len(KL_CHANCES))


def grad_cam(path: Path, model: str) -> Figure:
    with np.load(path) as saved:
        titles = [
            f"KL {grade} {'case' if is_case else 'control'}, score {score:.2f}"
            for grade, is_case, score in zip(
                saved["kl"], saved["is_case"], saved["p_tkr"], strict=True
            )
        ]
        heading = f"Grad-CAM for replacement: {LABELS[model]}, on knees it never saw"
        return classification.activation_maps(saved["images"], saved["maps"], titles, heading)
