"""How well the grader does on people whom it never learnt from."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from kneeoa.cohorts.development import TUNING
from kneeoa.networks.grader import CHANCES, chosen_grade
from kneeoa.networks.strip import GRADES, StripDesign
from kneeoa.plots import classification
from kneeoa.plots.style import COLOURS
from kneeoa.result import Finding, Result
from kneeoa.runtime.stage import Stage
from kneeoa.stats.agreement import weighted_kappa
from kneeoa.stats.bootstrap import Bootstrap, weighted_mean
from kneeoa.stats.discrimination import weighted_auc

HEADLINE = ["kappa_quadratic", "accuracy", "auc"]
DRAWS = 2000


def report_grading(
    stage: Stage,
    result: Result,
    knees: pd.DataFrame,
    networks: list[tuple[StripDesign, int, float]],
    training_knees: int,
) -> None:
    """`networks` has each one's design, epochs and share."""
    knees = knees.assign(
        kl=knees["kl"].astype(int),
        grade=chosen_grade(knees[CHANCES].to_numpy()),
        p_oa=knees[CHANCES[2:]].sum(axis=1),
    )
    rows, parts = [], dict(iter(knees.groupby("part")))
    main = min(parts, key=lambda part: (part == TUNING, part))
    for part, members in parts.items():
        bootstrap = Bootstrap(pd.factorize(members["person_id"])[0], DRAWS, stage.seed)
        found = {name: bootstrap.interval(of) for name, of in _statistics(members).items()}
        rows += [
            {"part": part, "knees": len(members), "measure": name, **estimate.as_columns("value")}
            for name, estimate in found.items()
        ]
        if part != TUNING:
            result.metrics[part] = {name: found[name].value for name in HEADLINE}
        if part == main:
            question, measure = "Does it grade as the readers do?", f"Quadratic kappa, {main} set"
            result.finding = Finding(question, measure, found[HEADLINE[0]], None, key="kappa")
    result.add_table("grading", "Grading KL; the AUC is for KL 2 or more", pd.DataFrame(rows))
    test = parts[main]
    grades = {f"The {main} set": (test["kl"].to_numpy(), test["grade"].to_numpy())}
    result.figures["confusion"] = (
        "Recorded against predicted KL grade",
        classification.confusion(grades, GRADES),
    )
    curve = classification.Curve((test["kl"] >= 2).to_numpy(), test["p_oa"].to_numpy(), COLOURS[0])
    figure = classification.calibration({"Grader": curve}, f"KL 2 or more in the {main} set")
    result.figures["calibration"] = "Calibration of the probability of osteoarthritis", figure
    result.add_curves({"grader": (curve.is_case, curve.scores)})
    result.add_subgroups(
        stage, "Quadratic kappa", test, "kl", lambda g: _statistics(g)[HEADLINE[0]]
    )
    result.methods.append(
        "The grader sums the logits of networks on strips across the joint, levelled by the "
        f"landmarks: {'; '.join(_describe(*network) for network in networks)}. They learnt from "
        f"{training_knees:,} knees with an ordinal loss. Their temperatures and weights were "
        f"fitted on {len(parts[TUNING]):,} knees of other people. Intervals are 95% percentiles "
        f"of {DRAWS:,} bootstrap draws of people."
    )
    result.write(stage)


def _describe(design: StripDesign, epochs: int, share: float) -> str:
    return (
        f"{design.backbone.name} up to stage {design.backbone.stages}, on {design.columns} by "
        f"{design.rows} pixels of the {'margins' if design.gap else 'whole joint'}"
        f"{' with evened contrast' if design.even_contrast else ''}, for {epochs} epochs, "
        f"weighted {share:.2f}"
    )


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
