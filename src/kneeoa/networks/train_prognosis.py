"""The `prognosis` stage: the grader's first network, and replacement scores out of fold."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from kneeoa.cohorts.baseline import is_among
from kneeoa.cohorts.development import TRAIN, TUNING
from kneeoa.cohorts.outcomes import replacement_outcomes
from kneeoa.learning.trainer import fit, fit_all
from kneeoa.networks import replacement
from kneeoa.networks.graded_knees import GradedKnees, GraderSettings, read_graded_knees
from kneeoa.networks.grader import Grader, save_grader
from kneeoa.networks.stored import SEEN, model_file
from kneeoa.networks.strip import StripNetwork
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.stage import Stage
from kneeoa.tables.schema import KNEE, read_tables

OUTCOME = ["is_event", "months", "fold", "group", "pair"]


def run(stage: Stage) -> None:
    settings = stage.params("grader", GraderSettings)
    tables = read_tables(stage.input("data/tables") / "primary")
    if settings.weights != "train":
        raise NotRun("Scores out of fold need `grader.weights` to be train.")
    flow = replacement_outcomes(tables, settings.folds, stage.seed)
    data = read_graded_knees(stage, settings.windows)
    flow.remove(~is_among(flow.rows, data.knees, KNEE), "No usable baseline radiograph")
    if (seen := stage.input("models/landmarks") / SEEN).exists():
        is_seen = is_among(flow.rows, pd.read_parquet(seen))
        flow.remove(is_seen, "Person trained the landmark network")
    outcomes = flow.rows.set_index(KNEE).filter(OUTCOME)
    cohort = data.knees[[*KNEE, "part", "kl"]].join(outcomes, on=KNEE, how="inner")
    if not all(replacement.can_fit(cohort[cohort["fold"] != f]) for f in {0, *cohort["fold"]}):
        cohort = cohort.iloc[:0]

    network, cohort = _train(stage, settings, data, cohort)
    data.calibrate(network)
    learnt = cohort[cohort["part"].isin([TRAIN, TUNING])]
    if has_head := replacement.can_fit(learnt):
        weights, bias = replacement.fit_head(_summaries(data, network, learnt), learnt)
        head = {"weight": torch.from_numpy(weights[None]), "bias": torch.tensor([bias])}
        network.replacement.load_state_dict(head)
    facts = {
        "knees": len(data.graded(TRAIN)),
        "sources": sorted(data.knees["source"].unique()),
        "window_size": settings.windows.size,
        "has_replacement_head": bool(has_head),
        "simulated": stage.is_simulated,
    }
    save_grader(Grader([network]), model_file(stage.output("models/prognosis")), facts)
    out = stage.output("data/predictions/prognosis")
    cohort.to_parquet(out / "replacement.parquet", index=False)
    flow.table().to_parquet(out / "attrition.parquet", index=False)


def _train(
    stage: Stage, settings: GraderSettings, data: GradedKnees, cohort: pd.DataFrame
) -> tuple[StripNetwork, pd.DataFrame]:
    """The final network, and `cohort` with an out-of-fold `tkr_log_odds`.

    One network that leaves out the released pairs serves all their folds. A whole cohort cannot
    be left out, so there each fold has its own. The first is then refitted on every training knee.
    """
    is_whole = len(cohort) > 0 and "pair" not in cohort
    scored = [rows for _, rows in cohort.groupby("fold")] if is_whole else [cohort]
    jobs = [
        data.job(f"grader-{number}", settings.design, settings.train, unseen)
        for number, unseen in enumerate(scored, 1)
    ]
    trained = fit_all(jobs, stage.seed, stage.checkpoints(), "Graders")
    networks: list[Any] = [network for network, _ in trained]
    cohort, final = cohort.assign(tkr_log_odds=np.nan), networks[0]
    if len(cohort):
        for network, unseen in zip(networks, scored, strict=True):
            summaries = _summaries(data, network, cohort)
            for fold, test in unseen.groupby("fold"):
                weights, bias = replacement.fit_head(summaries, cohort[cohort["fold"] != fold])
                cohort.loc[test.index, "tkr_log_odds"] = summaries.loc[test.index] @ weights + bias
        job = data.job("grader", settings.design, settings.refit, cohort.iloc[:0])
        final, _ = fit(replace(job, build=networks[0].cpu), stage.seed, stage.checkpoints())
    return final, cohort


def _summaries(data: GradedKnees, network: StripNetwork, knees: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(data.outputs(network, knees)["summary"], knees.index)
