import numpy as np
import pandas as pd
import pytest

from kneeoa.plots.zombie import Limits
from kneeoa.stats.bootstrap import Estimate
from kneeoa.studies.tkr.scores import CLINICAL, KL_CHANCES, score_knees


def cohort():
    rng = np.random.default_rng(0)
    knees = pd.DataFrame({"source": "oai", "person_id": range(60), "side": "left"})
    knees = knees.assign(is_case=np.arange(60) % 2 == 0, fold=np.arange(60) // 20 + 1, oarsi=None)
    knees = knees.assign(
        **{name: rng.integers(5, size=60) for name in ["kl", "other_kl", *CLINICAL]}
    )
    predictions = pd.concat(
        knees[knees["fold"] == fold].assign(outer=outer, role=role, p_tkr=rng.random(20))
        for outer in (1, 2, 3)
        for inner in (1, 2)
        for role, fold in (("test", outer), ("validation", (outer + inner - 1) % 3 + 1))
    ).assign(variant="dl", **dict.fromkeys(KL_CHANCES, np.nan))
    return knees, predictions.drop(columns="is_case")


def test_a_knee_gets_the_mean_of_its_own_folds_networks():
    knees, predictions = cohort()
    scored, _ = score_knees(knees, knees.iloc[:0], predictions, None)
    tested = predictions[predictions["role"] == "test"]
    assert scored.knees["dl"].tolist() == pytest.approx(tested.groupby("person_id")["p_tkr"].mean())


def test_no_score_or_call_depends_on_its_own_folds_outcomes():
    knees, predictions = cohort()
    flipped = knees.assign(is_case=knees["is_case"] ^ (knees["fold"] == 1))
    columns = [f"{m}{end}" for m in ("dl", "kl_score", "kl_clinical") for end in ("", "_call")]
    before, after = (
        score_knees(rows, rows.iloc[:0], predictions, None)[0].knees[columns]
        for rows in (knees, flipped)
    )
    pd.testing.assert_frame_equal(before[:20], after[:20])
    assert not before[20:].equals(after[20:])


@pytest.mark.parametrize(
    ("sensitivity", "specificity", "zone"),
    [
        (0.9, 0.9, "optimal"), (0.6, 0.95, "rule-in only"), (0.96, 0.5, "rule-out only"),
        (0.84, 0.84, "mediocre"), (0.3, 0.4, "perverse"),
    ],
)  # fmt: skip
def test_a_zone_is_earned_by_the_whole_region(sensitivity, specificity, zone):
    regions = (Estimate(value, value - 0.02, value + 0.02) for value in (sensitivity, specificity))
    assert Limits(5, 0.2).zone(*regions) == zone
