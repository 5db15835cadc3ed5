"""The `survival` stage: time to replacement from the grader's out-of-fold scores."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kneeoa.cohorts.baseline import baseline_knees
from kneeoa.plots.flow import flow_chart
from kneeoa.result import Finding, Result
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.params import Settings
from kneeoa.runtime.stage import Stage
from kneeoa.stats.bootstrap import Bootstrap
from kneeoa.stats.discrimination import auc_difference, weighted_auc
from kneeoa.stats.survival import time_dependent_auc, weighted_concordance
from kneeoa.studies.survival import risk
from kneeoa.tables.schema import KNEE, read_tables

TITLE = "Time to knee replacement (not in a paper)"
CLINICAL = ["age_years", "is_male", "bmi", "womac_pain", "koos_qol", "had_injury"]
LABELS = {
    "kl": "the readers' KL grade",
    "image": "the image score",
    "image_clinical": "the image score with clinical factors",
}


class SurvivalSettings(Settings):
    months: list[int] = Field(min_length=1)
    bootstrap_draws: int = Field(ge=100, le=1_000_000)


def run(stage: Stage) -> None:
    settings, result = stage.params("survival", SurvivalSettings), Result("survival", TITLE)
    tables, seed = read_tables(stage.input("data/tables") / "primary"), stage.seed
    if not stage.is_on("studies.survival"):
        raise NotRun("The study is switched off: `studies.survival` is false.")
    folder = stage.input("data/predictions/prognosis")
    knees = pd.read_parquet(folder / "replacement.parquet")
    if knees.empty:
        raise NotRun("Too few knees have a radiograph and a known outcome.")
    people = baseline_knees(tables).assign(is_male=lambda k: k["sex"].map({"male": 1, "female": 0}))
    knees = knees.merge(people[[*KNEE, *CLINICAL]], on=KNEE)
    attrition, is_matched = pd.read_parquet(folder / "attrition.parquet"), "pair" in knees
    result.add_table("attrition", "Which knees were left out, and why", attrition)
    outcome = f"{len(knees):,} knees, {knees['is_event'].sum():,} replaced"
    result.figures["flow"] = "Cohort flow", flow_chart(attrition, outcome)

    def bootstrap(rows: pd.DataFrame) -> Bootstrap:
        return Bootstrap(rows["group"].to_numpy(), settings.bootstrap_draws, seed)

    if is_matched:
        _compare_with_readers(result, knees, bootstrap(knees))
    timed = knees.dropna(subset=["months", "kl"]).astype({"months": float, "is_event": bool})
    if not timed["is_event"].any():
        result.not_run["The survival model"] = "The released cohort came without its surgery dates."
        result.write(stage)
        return
    clinical = [name for name in CLINICAL if timed[name].nunique() > 1]
    designs = {"kl": ["kl"], "image": ["tkr_log_odds"]}
    if clinical:
        designs["image_clinical"] = ["tkr_log_odds", *clinical]
    else:
        result.not_run["Clinical factors"] = "The snapshot has none."
    months = [month for month in settings.months if month < timed["months"].max()]
    fits = {name: risk.out_of_fold(timed, factors, months) for name, factors in designs.items()}
    # A fold's own scale and baseline would break the ties between equal grades at random.
    scores = {name: fit["score"] for name, fit in fits.items()} | {"kl": timed["kl"].astype(float)}
    _discriminate(result, timed, scores, months, bootstrap(timed))
    main = list(designs)[-1]
    figure = risk.group_curves(timed, scores[main], is_matched)
    result.figures["groups"] = f"Replacement by third of {LABELS[main]}", figure
    if is_matched:
        result.not_run["Absolute risk"] = "Half of a matched sample are cases, so it ranks only."
    elif months:
        table = risk.calibration(timed, fits[main], months)
        result.add_table("calibration", "Predicted against Kaplan-Meier risk, by fifth", table)
        result.figures["calibration"] = "Calibration of absolute risk", risk.calibration_plot(table)
        result.add_table(
            "cox", "The model on every knee", risk.describe(timed, designs[main], months)
        )
    result.add_subgroups(
        stage,
        f"C-index of {LABELS[main]}",
        timed.assign(score=scores[main]),
        "is_event",
        lambda rows: weighted_concordance(rows["months"], rows["is_event"], rows["score"]),
    )
    result.methods.append(
        f"Cox models of {len(timed):,} knees ({len(knees) - len(timed)} more lack a date or grade) "
        f"were cross-validated in {timed['fold'].nunique()} folds. The grader behind each image "
        "score never saw that person, and its replacement head never saw that fold. "
        + (
            "These are matched pairs, so the model gives a ranking only, and no absolute risk. "
            if is_matched
            else "Knees are censored at last contact, or at a partial or unconfirmed replacement. "
            "Death counts as censoring, so risks are those of a survivor. "
        )
        + f"Intervals are 95% percentiles of {settings.bootstrap_draws:,} bootstrap draws of "
        f"{'pairs' if is_matched else 'people'}. The time-dependent AUC weights by censoring."
    )
    if not attrition["criterion"].str.contains("landmark").any():
        result.departures.append(
            "The landmark network was not trained here. The shipped one saw some OAI knees, "
            "though no grade or outcome."
        )
    result.write(stage)


def _compare_with_readers(result: Result, knees: pd.DataFrame, bootstrap: Bootstrap) -> None:
    is_case, score, kl = knees["is_event"], knees["tkr_log_odds"], knees["kl"]
    found = {
        "tkr_score": bootstrap.interval(weighted_auc(is_case, score)),
        "kl": bootstrap.interval(weighted_auc(is_case, kl)),
        "tkr_score less kl": bootstrap.interval(auc_difference(is_case, score, kl)),
    }
    rows = [{"model": name, "knees": len(knees), **found[name].as_columns("auc")} for name in found]
    result.add_table("pairs", "Telling cases from controls, out of fold", pd.DataFrame(rows))
    result.metrics["tkr_score"] = {"auc": found["tkr_score"].value}


def _discriminate(
    result: Result,
    knees: pd.DataFrame,
    scores: dict[str, pd.Series],
    months: list[int],
    bootstrap: Bootstrap,
) -> None:
    rows: list[dict[str, Any]] = []
    times, is_event = knees["months"].to_numpy(), knees["is_event"].to_numpy()
    for name, score in scores.items():
        index = bootstrap.interval(weighted_concordance(times, is_event, score))
        rows.append({"model": name, "measure": "C-index", **index.as_columns("value")})
        for month in months:
            area = bootstrap.interval(time_dependent_auc(times, is_event, np.asarray(score), month))
            rows.append(
                {"model": name, "measure": f"AUC at month {month}", **area.as_columns("value")}
            )
        result.metrics[name] = {"c_index": index.value}
    question = "How well can the time to replacement be ranked?"
    result.finding = Finding(
        question, f"C-index of {LABELS[name]}", index, None, "No paper has it.", key="c_index"
    )
    result.add_table(
        "discrimination", "Ranking the time to replacement, out of fold", pd.DataFrame(rows)
    )
