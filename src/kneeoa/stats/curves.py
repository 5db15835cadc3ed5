"""ROC and calibration curves as a few points, none of which is one knee's."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

ROC_POINTS, CALIBRATION_BINS = 51, 5


def roc_points(is_case: ArrayLike, scores: ArrayLike) -> pd.DataFrame:
    false_positives, hits, _ = roc_curve(np.asarray(is_case, bool), np.asarray(scores, float))
    grid = np.linspace(0, 1, ROC_POINTS)
    sensitivity = np.interp(grid, false_positives, hits)
    return pd.DataFrame({"false_positive_rate": grid, "sensitivity": sensitivity})


def calibration_points(is_case: ArrayLike, scores: ArrayLike) -> pd.DataFrame:
    """Bins of equal size, with the mean `predicted`, the `observed` share and their `knees`."""
    rows = pd.DataFrame({"predicted": np.asarray(scores), "observed": np.asarray(is_case, float)})
    bins = rows.groupby(pd.qcut(rows["predicted"].rank(method="first"), CALIBRATION_BINS))
    return bins.mean().assign(knees=bins.size()).reset_index(drop=True)
