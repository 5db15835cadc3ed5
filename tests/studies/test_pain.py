from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.scored import scored_knees

from kneeoa.stats.bootstrap import Bootstrap
from kneeoa.studies.pain import scores
from kneeoa.studies.pain.learners import fit_fold, outer_folds, score_tasks
from kneeoa.studies.pain.prepare import beyond_quartiles
from kneeoa.studies.pain.settings import CHANCES, LABELS, SCORE_SETS, ModelSettings

SETTINGS = ModelSettings(
    protocol="nested", outer_folds=3, inner_folds=2, repeats=1, trees=10, neighbours=5,
    flattened_pixels=4, widths=[1] * 5, control_share=0,
)  # fmt: skip


def cross_validate(knees, sets, settings=SETTINGS):
    folds = outer_folds(knees["pain_class"].to_numpy(), settings, 1)
    return [
        pd.concat(part)
        for part in zip(*map(fit_fold, score_tasks(knees, sets, folds, settings, 1)), strict=True)
    ]


def test_the_planted_lesion_families_rank_first():
    knees = scored_knees()
    predictions, permuted = cross_validate(knees, {"moaks": SCORE_SETS["moaks"]})
    whole = scores.chosen_scores(predictions, knees["pain_class"])["moaks"]
    ranking = scores.importance(
        permuted, whole, knees["pain_class"], Bootstrap(np.arange(567), 200, 1)
    )
    assert set(ranking["family"][:2]) == {"effusion_synovitis", "bml"}
    assert (ranking["fall_in_macro_auc_low"][:2] > ranking["fall_in_macro_auc"][2:].max()).all()


def test_with_shuffled_pain_every_macro_auc_is_near_a_half():
    knees = scored_knees()
    knees["pain_class"] = np.random.default_rng(0).permutation(knees["pain_class"])
    chosen = scores.chosen_scores(cross_validate(knees, SCORE_SETS)[0], knees["pain_class"])
    table = scores.performance(
        chosen, knees["pain_class"].to_numpy(), Bootstrap(np.arange(567), 200, 1)
    )
    assert table["macro_auc"].tolist() == pytest.approx([0.5] * 10, abs=0.05)
    assert set(table["beats_no_skill"]) == {"no"}
    assert table["micro_auc"].median() > 0.65


def test_nothing_about_one_test_person_reaches_the_prediction_for_another():
    knees = scored_knees(150)
    fold = outer_folds(knees["pain_class"].to_numpy(), SETTINGS, 1)[0]
    [task] = score_tasks(knees, {"meniscus": SCORE_SETS["meniscus"]}, [fold], SETTINGS, 1)
    x, y = task.x.copy(), task.y.copy()
    x[fold.test[1:]], y[fold.test] = 99, 0
    first, second = (
        fit_fold(t)[0].set_index("row").loc[fold.test[0]] for t in (task, replace(task, x=x, y=y))
    )
    pd.testing.assert_frame_equal(first, second)


def test_the_published_protocol_reports_the_best_learner_of_a_tenth():
    knees, settings = scored_knees(), SETTINGS.model_copy(update={"protocol": "published"})
    predictions = cross_validate(knees, {"bml": SCORE_SETS["bml"]}, settings)[0]
    table = scores.by_learner(predictions, knees["pain_class"]).set_index("feature_set")
    assert predictions["row"].nunique() == 57
    assert table.loc["bml"].idxmax() == predictions.query("is_chosen")["learner"].iloc[0]


def test_the_quality_check_is_tukeys_fence():
    statistics = np.column_stack([[1, 2, 3, 4, 5, 6, 7, 8, 14], [5, 5, 6, 6, 5, 6, -9, 5, 6]])
    assert np.flatnonzero(beyond_quartiles(statistics) > 1.5).tolist() == [6, 8]


def test_the_metrics_follow_from_the_predictions_and_the_phantoms_truth(finished):
    metrics = finished.json("reports/metrics/pain.json")
    assert set(metrics) == {"data", *LABELS}
    predictions = finished.parquet("data/predictions/pain/predictions.parquet").query(
        "is_chosen and feature_set == 'moaks'"
    )
    knees = finished.parquet("data/prepared/pain/knees.parquet")[["row", "person_id", "side"]]
    rows = predictions.merge(knees).merge(finished.parquet("data/downloads/phantom/truth.parquet"))
    classes = pd.cut(rows["womac_pain"], [-1, 0, 3, 7, 20], labels=False)
    expected = roc_auc_score(classes, rows[CHANCES], multi_class="ovr")
    assert metrics["moaks"]["macro_auc"] == pytest.approx(expected, abs=1e-4)
    assert metrics["no_skill"]["macro_auc"] == 0.5
    assert "review is pending" in str(finished.json("reports/results/pain/result.json")["not_run"])
