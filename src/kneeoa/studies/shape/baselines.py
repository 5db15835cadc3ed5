"""Classical baselines: logistic regression on joint-space widths or on local binary patterns."""

import numpy as np
import pandas as pd
from skimage.feature import local_binary_pattern
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from kneeoa.runtime.shards import Shard

NEIGHBOURS, RADII = 8, (2, 4, 6)


def baseline_features(knees: pd.DataFrame, patches: Shard) -> dict[str, np.ndarray]:
    return {
        "min_jsw": knees[["minimum"]].to_numpy(float),
        "fixed_jsw": knees[["lateral", "medial"]].to_numpy(float),
        "lbp": np.array([_patterns(patches[row, 0]) for row in range(len(patches))]),
    }


def _patterns(patch: np.ndarray) -> np.ndarray:
    """The share of each rotation-invariant uniform pattern, at each radius."""
    grey = (patch.astype(np.float32) * 255).astype(np.uint8)
    codes = (
        local_binary_pattern(grey, NEIGHBOURS, r, "uniform")[r:-r, r:-r].astype(int) for r in RADII
    )
    return np.concatenate(
        [np.bincount(c.ravel(), minlength=NEIGHBOURS + 2) / c.size for c in codes]
    )


def fit_baseline(features: np.ndarray, has_oa: np.ndarray) -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(features, has_oa)
