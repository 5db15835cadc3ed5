"""How well the grader does on people whom it never learnt from."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from kneeoa.cohorts.development import TUNING
from kneeoa.networks.grader import CHANCES, GRADES, chosen_grade
from kneeoa.plots import classification
from kneeoa.plots.style import COLOURS
from kneeoa.result import Result
from kneeoa.runtime.stage import Stage
from kneeoa.stats.agreement import weighted_kappa
from kneeoa.stats.bootstrap import Bootstrap, weighted_mean
from kneeoa.stats.discrimination import weighted_auc

HEADLINE = ["kappa_quadratic", "accuracy", "auc"]
DRAWS = 2000


def report_grading(stage: Stage, result: Result, knees: pd.DataFrame, used: dict[str, Any]) -> None:
    knees = knees.assign(
        kl=knees["kl"].astype(int),
        grade=chosen_grade(knees[CHANCES].to_numpy()),
        p_oa=knees[CHANCES[2:]].sum(axis=1),
    )
    rows, parts = [], dict(iter(knees.groupby("part")))
    for part, members in parts.items():
        bootstrap = Bootstrap(pd.factorize(members["person_id"])[0], DRAWS, stage.seed)
        found = {name: bootstrap.interval(of) for name, of in _statistics(members).items()}
        rows += [
            {"part": part, "knees": len(members), "measure": name, **estimate.as_columns("value")}
            for name, estimate in found.items()
        ]
        if part != TUNING:
            result.metrics[part] = {name: found[name].value for name in HEADLINE}
    result.add_table("grading", "Grading KL; the AUC is for KL 2 or more", pd.DataFrame(rows))
    name = min(parts, key=lambda part: (part == TUNING, part))
    test = parts[name]
    grades = {f"The {name} set": (test["kl"].to_numpy(), test["grade"].to_numpy())}
    result.figures["confusion"] = (
        "Recorded against predicted KL grade",
        classification.confusion(grades, GRADES),
    )
    curve = classification.Curve((test["kl"] >= 2).to_numpy(), test["p_oa"].to_numpy(), COLOURS[0])
    figure = classification.calibration({"Grader": curve}, f"KL 2 or more in the {name} set")
    result.figures["calibration"] = "Calibration of the probability of osteoarthritis", figure
    result.add_curves({"grader": (curve.is_case, curve.scores)})
    result.add_subgroups(
        stage, "Quadratic kappa", test, "kl", lambda g: _statistics(g)[HEADLINE[0]]
    )
    design = used["design"]
    result.methods.append(
        f"The grader is {design['backbone']['stages']} stages of {design['backbone']['name']} on a "
        f"strip of {design['columns']} by {design['rows']} pixels across the joint, levelled by "
        f"the landmarks. It learnt from {used['knees']:,} knees with an ordinal loss, for "
        f"{used['train']['epochs']} epochs. Its probabilities were calibrated by one temperature "
        f"on {len(parts[TUNING]):,} knees of other people. Intervals are 95% percentiles of "
        f"{DRAWS:,} bootstrap draws of people."
    )
    result.write(stage)


def _statistics(knees: pd.DataFrame) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    truth, grade = knees["kl"].to_numpy(), knees["grade"].to_numpy()
    recalls = [weighted_mean(grade == truth, among=truth == level) for level in np.unique(truth)]
    return {
        "kappa_quadratic": weighted_kappa(truth, grade, GRADES, 2),
        "accuracy": weighted_mean(grade == truth),
        "auc": weighted_auc(truth >= 2, knees["p_oa"]),
        "balanced_accuracy": lambda weights: np.mean([of(weights) for of in recalls], axis=0),
        "mean_absolute_error": weighted_mean(np.abs(grade - truth)),
    }
