import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from kneeoa.stats.agreement import weighted_kappa
from kneeoa.stats.bootstrap import Bootstrap, weighted_mean
from kneeoa.stats.discrimination import auc, weighted_auc


@given(st.integers(0, 10**6))
def test_weights_act_as_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    is_case, (first, second) = np.arange(30) % 2, rng.integers(5, size=(2, 30))
    weights = rng.integers(1, 4, size=(30, 1)).astype(float)
    repeated = np.repeat(np.arange(30), weights[:, 0].astype(int))
    assert weighted_auc(is_case, first)(weights)[0] == pytest.approx(
        roc_auc_score(is_case[repeated], first[repeated])
    )
    assert weighted_kappa(first, second, 5, 2)(weights)[0] == pytest.approx(
        cohen_kappa_score(first[repeated], second[repeated], labels=range(5), weights="quadratic")
    )


def test_a_cluster_is_drawn_whole():
    values = np.random.default_rng(0).normal(size=200)
    once = Bootstrap(np.arange(200), 4000, 1).interval(weighted_mean(values))
    copied = Bootstrap(np.tile(np.arange(200), 4), 4000, 1).interval(
        weighted_mean(np.tile(values, 4))
    )
    expected_width = 2 * 1.96 * values.std() / np.sqrt(200)
    assert once.high - once.low == pytest.approx(expected_width, rel=0.06)
    assert copied.high - copied.low == pytest.approx(expected_width, rel=0.06)


def test_a_missing_score_is_an_error_and_one_class_has_no_auc():
    with pytest.raises(ValueError, match="finite"):
        auc([0, 1], [0.2, np.nan])
    assert np.isnan(auc([1, 1], [0.2, 0.3]))
