import numpy as np
import pandas as pd
import pytest

from kneeoa.stats.agreement import weighted_kappa
from kneeoa.stats.bootstrap import Bootstrap
from kneeoa.stats.discrimination import auc, delong_p, weighted_auc, youden_threshold
from kneeoa.stats.regression import NotEstimable, conditional_logit, pair_differences
from kneeoa.studies.tkr.performance import holm

ROC = """suppressMessages(library(pROC)); d <- read.csv("knees.csv")
curve <- function(x) roc(d$is_case, x, direction = "<", quiet = TRUE)
"""


@pytest.fixture(params=[(0, 40), (1, 364)])
def knees(request):
    seed, pairs = request.param
    rng = np.random.default_rng(seed)
    is_case = np.tile([1, 0], pairs)
    severity = rng.normal(is_case, 1)
    frame = pd.DataFrame({"pair": np.repeat(range(pairs), 2), "is_case": is_case})
    frame["score"] = 1 / (1 + np.exp(-severity - rng.normal(0, 0.7, 2 * pairs)))
    for name in ("kl", "other"):
        frame[name] = (1.5 + severity + rng.normal(0, 0.8, 2 * pairs)).round().clip(0, 4)
    frame["bmi"] = np.where(rng.random(2 * pairs) < 0.05, np.nan, rng.normal(29, 4, 2 * pairs))
    frame = frame.sample(frac=1, random_state=seed)
    frame.to_csv("knees.csv", index=False)
    return frame


def test_auc_delong_and_youden_agree_with_proc(knees, r):
    expected = r(
        ROC + "a <- curve(d$score); b <- curve(d$kl); c <- curve(as.numeric(d$kl >= 2))\n"
        "show(a$auc, b$auc, roc.test(a, b)$p.value, roc.test(b, c)$p.value)\n"
        'show(coords(a, "best")[1, 1])'
    )
    truth = knees["is_case"]
    found = [
        auc(truth, knees["score"]),
        auc(truth, knees["kl"]),
        delong_p(truth, knees["score"], knees["kl"]),
        delong_p(truth, knees["kl"], knees["kl"] >= 2),
        youden_threshold(truth, knees["score"]),
    ]
    assert found == pytest.approx(expected, rel=1e-6)


def test_the_auc_interval_agrees_with_procs_bootstrap(knees, r):
    expected = r(
        ROC
        + 'set.seed(1); show(ci.auc(curve(d$score), method = "bootstrap", progress = "none")[-2])'
    )
    found = Bootstrap(knees.index, 5000, 1).interval(weighted_auc(knees["is_case"], knees["score"]))
    assert [found.low, found.high] == pytest.approx(expected, abs=0.1 / np.sqrt(len(knees)))


@pytest.mark.parametrize("factors", [["score"], ["score", "kl", "bmi"]])
def test_conditional_logit_agrees_with_survival(knees, r, factors):
    expected = r(
        'library(survival); d <- read.csv("knees.csv")\n'
        f"fit <- clogit(is_case ~ {' + '.join(factors)} + strata(pair), d, eps = 1e-11)\n"
        "show(t(coef(summary(fit))[, c(1, 3, 5)]))"
    )
    fit = conditional_logit(pair_differences(knees, factors))
    found = fit[["coefficient", "standard_error", "p"]]
    assert found.to_numpy().ravel() == pytest.approx(expected, rel=1e-6)


def test_both_kappas_agree_with_psych(knees, r):
    expected = r(
        'library(psych); d <- read.csv("knees.csv")\n'
        "for (power in 1:2) { w <- 1 - (abs(outer(0:4, 0:4, '-')) / 4)^power\n"
        "show(cohen.kappa(d[c('kl', 'other')], w = w)$weighted.kappa) }"
    )
    once = np.ones((len(knees), 1))
    found = [weighted_kappa(knees["kl"], knees["other"], 5, power)(once)[0] for power in (1, 2)]
    assert found == pytest.approx(expected, rel=1e-6)


def test_holm_agrees_with_r_and_skips_what_was_not_tested(r):
    expected = r('show(p.adjust(c(0.04, 0.001, 0.03), "holm"))')
    assert holm(pd.Series([0.04, np.nan, 0.001, 0.03])).tolist() == pytest.approx(expected)


@pytest.mark.parametrize("differences", [[1, 2, 0, 1], [0, 0, 0, 0], []])
def test_an_infinite_or_undefined_odds_ratio_is_refused(differences):
    with pytest.raises(NotEstimable):
        conditional_logit(pd.DataFrame({"x": differences}, dtype=float))
