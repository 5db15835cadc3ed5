import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index

from kneeoa.studies.survival import risk


def test_absolute_risk_is_calibrated_under_censoring():
    rng = np.random.default_rng(0)
    score = rng.normal(size=4000)
    time, end = rng.exponential(300 * np.exp(-score)), rng.uniform(20, 108, len(score))
    knees = pd.DataFrame({"x": score, "months": np.minimum(time, end), "is_event": time <= end})
    found = risk.out_of_fold(knees.assign(fold=knees.index % 3), ["x"], [60])
    assert np.abs(found[60] - (1 - np.exp(-60 / 300 * np.exp(score)))).mean() < 0.01
    table = risk.calibration(knees, found, [60])
    assert table["predicted"].tolist() == pytest.approx(table["observed"].tolist(), abs=0.03)


def test_no_network_behind_a_score_saw_that_person(finished):
    scored = finished.parquet("data/predictions/prognosis/replacement.parquet")
    assert not set(scored["person_id"]) & set(
        finished.parquet("models/landmarks/people.parquet")["person_id"]
    )
    assert (scored.groupby("person_id")["fold"].nunique() == 1).all()
    truth = scored.merge(
        finished.parquet("data/downloads/phantom/truth.parquet"), on=["person_id", "side"]
    )
    is_total = truth["replacement_days"].notna() & ~truth["is_partial"] & ~truth["is_unconfirmed"]
    assert (truth["is_event"] == is_total).all()
    metrics = finished.json("reports/metrics/survival.json")
    graded = scored.dropna(subset="kl")
    expected = concordance_index(graded["months"], -graded["kl"].astype(int), graded["is_event"])
    assert metrics["kl"]["c_index"] == pytest.approx(expected, abs=1e-4)
    assert metrics["image"]["c_index"] > 0.65
    assert len(finished.table("survival/calibration")) == 15
