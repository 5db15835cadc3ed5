import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from kneeoa.stats.mixed import fit_linear, fit_logistic, mixed_model
from kneeoa.stats.multiclass import macro_auc, weighted_micro_auc
from kneeoa.stats.regression import logit, variance_inflation
from kneeoa.stats.subgroups import by_subgroup
from kneeoa.stats.survival import time_dependent_auc, weighted_concordance

ONCE = np.ones((600, 1))


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    person = np.unique(rng.integers(150, size=600), return_inverse=True)[1]
    a, b = rng.normal(60, 9, 150)[person], rng.normal(size=600)
    signal = 0.05 * (a - 60) + 0.6 * b + rng.normal(0, 1.5, 150)[person]
    table = pd.DataFrame({"person": person, "a": a, "b": b, "y": signal + rng.normal(size=600)})
    table["z"] = (signal + rng.logistic(size=600) > 0).astype(int)
    table["months"] = np.ceil(rng.exponential(np.exp(-signal / 2)) * 30)
    table.to_csv("rows.csv")
    return table


def test_the_linear_mixed_model_and_its_test_agree_with_lme4(r, rows):
    expected = r("""suppressMessages(library(lme4)); d <- read.csv("rows.csv")
        m <- lmer(y ~ a + b + (1 | person), d, REML = FALSE)
        show(fixef(m)[2:3], sqrt(diag(vcov(m)))[2:3], attr(VarCorr(m)$person, "stddev"),
             anova(update(m, . ~ . - a), m)[2, "Pr(>Chisq)"])""")
    found = mixed_model(fit_linear, rows[["a", "b"]], rows["y"], rows["person"], {"a": ["a"]})
    ours = [*found["coefficient"], *found["standard_error"], *found.loc["a", ["person_sd", "p"]]]
    assert ours == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("points", [1, 25])
def test_the_logistic_mixed_model_agrees_with_lme4(r, rows, points):
    expected = r(f"""suppressMessages(library(lme4)); d <- read.csv("rows.csv")
        control <- glmerControl("bobyqa", tolPwrss = 1e-13, optCtrl = list(rhoend = 1e-9))
        m <- glmer(z ~ I(a / 10 - 6) + b + (1 | person), d, binomial, control, nAGQ = {points})
        show(fixef(m), sqrt(diag(vcov(m))), attr(VarCorr(m)$person, "stddev"), logLik(m))""")
    x = np.column_stack([ONCE, rows["a"] / 10 - 6, rows["b"]])
    fit = fit_logistic(x, rows["z"].to_numpy(float), rows["person"].to_numpy(), points)
    ours = [*fit.coefficients, *fit.standard_errors, fit.group_sd, fit.log_likelihood]
    assert ours == pytest.approx(expected, abs=1e-4)


def test_logistic_regression_and_variance_inflation_agree_with_r(r, rows):
    expected = r("""d <- read.csv("rows.csv"); m <- glm(z ~ a + b + y, binomial, d)
        show(coef(m)[-1], car::vif(lm(z ~ a + b + y, d)))""")
    x = rows[["a", "b", "y"]]
    slopes = logit(x.assign(intercept=1), rows["z"].to_numpy(bool))["coefficient"][:3]
    assert [*slopes, *variance_inflation(x)] == pytest.approx(expected, abs=1e-6)


def test_the_c_index_agrees_with_r_also_with_ties(r, rows):
    [expected] = r("""d <- read.csv("rows.csv"); library(survival)
        show(concordance(Surv(months, z) ~ round(y), d, reverse = TRUE)$concordance)""")
    ours = weighted_concordance(rows["months"], rows["z"], rows["y"].round())(ONCE)
    assert ours == pytest.approx([expected], abs=1e-6)


def test_the_time_dependent_auc_sees_through_censoring():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=40_000)
    time, end = rng.exponential(np.exp(-risk)), rng.uniform(0, 1.3, len(risk))
    ours = time_dependent_auc(np.minimum(time, end), time <= end, risk, 1)(np.ones((len(risk), 1)))
    assert ours == pytest.approx([roc_auc_score(time <= 1, risk)], abs=0.008)


def test_class_shares_alone_reach_the_papers_auc_when_micro_averaged():
    shares = np.array([0.4, 0.32, 0.19, 0.09])
    classes, rng = np.repeat(np.arange(4), [240, 192, 114, 54]), np.random.default_rng(0)
    assert weighted_micro_auc(classes, np.tile(shares, (600, 1)))(ONCE) == pytest.approx(
        0.68, abs=0.005
    )
    assert macro_auc(classes, np.tile(shares, (600, 1))) == 0.5
    chances = rng.dirichlet(np.ones(4), 600)
    assert macro_auc(classes, chances) == pytest.approx(
        roc_auc_score(classes, chances, multi_class="ovr")
    )


def test_a_small_subgroup_cannot_be_read_or_worked_out():
    race = ["a"] * 60 + ["b"] * 30 + ["c"] * 4
    people = pd.DataFrame({"source": "s", "person_id": range(94), "race": race}).assign(
        sex=None, age=None, site=None
    )
    knees = people[["source", "person_id"]].assign(is_case=np.arange(94) % 2)
    table = by_subgroup(knees, people, "is_case", lambda _: lambda weights: weights.mean(axis=0), 1)
    assert table["people"].fillna(0).tolist() == [60, 0, 0]
    assert table["value"].notna().tolist() == [True, True, False]
