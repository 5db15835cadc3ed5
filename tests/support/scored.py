"""Simulated score tables of the pain paper's size."""

import numpy as np
import pandas as pd

from kneeoa.phantom.people import observe, simulate_knees
from kneeoa.studies.pain.settings import RADIOGRAPH, SCORE_SETS


def scored_knees(people=567, seed=0):
    rng = np.random.default_rng(seed)
    knees = observe(simulate_knees(list(map(str, range(people))), 108, rng), 0, rng)
    knees = knees.query("side == 'right'").reset_index(drop=True)
    scores = knees.reindex(columns=RADIOGRAPH + SCORE_SETS["moaks"]).astype(float)
    scores = scores.mask(rng.random(scores.shape) < 0.01)
    return pd.concat(
        [scores, pd.Series(np.digitize(knees["womac_pain"], [1, 4, 8]), name="pain_class")], axis=1
    )
