"""The `grader` stage: the KL grader, and a replacement score for knees that it never saw."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from kneeoa.cohorts.baseline import baseline_knees, is_among, is_struck_out
from kneeoa.cohorts.development import TRAIN, TUNING, SplitSettings, development_split
from kneeoa.cohorts.outcomes import replacement_outcomes
from kneeoa.imaging.windows import WindowSettings, prepare_windows
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples, Network
from kneeoa.learning.trainer import Job, fit, fit_all
from kneeoa.networks import replacement
from kneeoa.networks.adopt import adopt
from kneeoa.networks.grader import CHANCES, GraderDesign, GraderNetwork, strips, training_strips
from kneeoa.networks.grader_scores import report_grading
from kneeoa.networks.measuring import find_all_contours
from kneeoa.networks.stored import KINDS, SEEN, model_file
from kneeoa.result import Result
from kneeoa.runtime.errors import NotRun
from kneeoa.runtime.params import Settings
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import snapshot_for
from kneeoa.tables.schema import KNEE, PERSON, read_tables

MIN_KNEES = 20
OUTCOME = ["is_event", "months", "fold", "group", "pair"]


class GraderSettings(Settings):
    weights: str
    folds: int = Field(ge=2)
    windows: WindowSettings
    design: GraderDesign
    train: Training
    refit: Training


@dataclass(frozen=True)
class _Data:
    knees: pd.DataFrame  # those with an image, indexed by their row of the arrays
    arrays: dict[str, Any]
    design: GraderDesign

    def plain(self, knees: pd.DataFrame) -> Examples:
        return Examples(self.arrays, knees.index.to_numpy(), partial(strips, design=self.design))

    def job(self, name: str, unseen: pd.DataFrame, settings: Training) -> Job:
        """Learn from the training people who are not among `unseen`."""
        graded = self.knees[self.knees["kl"].notna() & ~is_among(self.knees, unseen)]
        train, tuning = (graded[graded["part"] == part] for part in (TRAIN, TUNING))
        if len(train) < MIN_KNEES or tuning.empty:
            raise NotRun(f"Only {len(train)} graded training knees have a usable radiograph.")
        varied = replace(self.plain(train), compose=partial(training_strips, design=self.design))
        build = partial(GraderNetwork, self.design, True)
        return Job(name, build, varied, self.plain(tuning), settings)

    def summaries(self, network: Network, knees: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(predict(network, self.plain(knees))["summary"], knees.index)


def run(stage: Stage) -> None:
    settings, seed = stage.params("grader", GraderSettings), stage.seed
    splits, snapshot = stage.params("splits", SplitSettings), snapshot_for(stage, "primary")
    tables = read_tables(stage.input("data/tables") / "primary")
    films = pd.read_parquet(stage.input("data/located") / "primary.parquet")
    landmarks, result = stage.input("models/landmarks"), Result("grader", "The KL grader")
    if adopt(stage, result, settings.weights):
        return
    flow = replacement_outcomes(tables, settings.folds, seed)
    knees = baseline_knees(tables)[[*KNEE, "kl"]].merge(films, on=KNEE)
    knees = knees[~is_struck_out(knees, tables, "knee_frontal")]
    knees = knees.merge(development_split(tables, splits, seed), on=PERSON)
    windows = prepare_windows(knees, snapshot, settings.windows, stage.checkpoints(), "grader")
    arrays = {
        "window": windows.pixels,
        "points": find_all_contours(windows, model_file(landmarks)).points,
        "kl": windows.listed["kl"].fillna(-1).to_numpy(np.int64),
    }
    data = _Data(windows.knees, arrays, settings.design)
    flow.remove(~is_among(flow.rows, data.knees, KNEE), "No usable baseline radiograph")
    if (landmarks / SEEN).exists():
        seen = pd.read_parquet(landmarks / SEEN)
        flow.remove(is_among(flow.rows, seen), "Person trained the landmark network")
    outcomes = flow.rows.set_index(KNEE).filter(OUTCOME)
    cohort = data.knees[[*KNEE, "part", "kl"]].join(outcomes, on=KNEE, how="inner")
    if not all(replacement.can_fit(cohort[cohort["fold"] != f]) for f in {0, *cohort["fold"]}):
        cohort = cohort.iloc[:0]

    network, cohort = _train(stage, settings, data, cohort)
    _calibrate(network, data)
    learnt = cohort[cohort["part"].isin([TRAIN, TUNING])]
    if has_head := replacement.can_fit(learnt):
        weights, bias = replacement.fit_head(data.summaries(network, learnt), learnt)
        head = {"weight": torch.from_numpy(weights[None]), "bias": torch.tensor([bias])}
        network.replacement.load_state_dict(head)
    description = {
        "design": settings.design.model_dump(),
        "knees": int((data.knees["part"].isin([TRAIN]) & data.knees["kl"].notna()).sum()),
        "sources": sorted(data.knees["source"].unique()),
        "has_replacement_head": bool(has_head),
        "simulated": stage.is_simulated,
    }
    out = stage.output("data/predictions/grader")
    save_network(network, model_file(stage.output("models/grader")), KINDS["grader"], description)
    cohort.to_parquet(out / "replacement.parquet", index=False)
    flow.table().to_parquet(out / "attrition.parquet", index=False)
    tested = data.knees[(data.knees["part"] != TRAIN) & data.knees["kl"].notna()]
    graded = tested[[*KNEE, "part", "kl"]].copy()
    graded[CHANCES] = softmax(predict(network, data.plain(tested))["logits"].astype(float), axis=1)
    graded.to_parquet(out / "grades.parquet", index=False)
    report_grading(stage, result, graded, settings.model_dump() | description)


def _train(
    stage: Stage, settings: GraderSettings, data: _Data, cohort: pd.DataFrame
) -> tuple[GraderNetwork, pd.DataFrame]:
    """The final network, and `cohort` with an out-of-fold `tkr_log_odds`.

    One network that leaves out the released pairs serves all their folds. A whole cohort cannot
    be left out, so there each fold has its own. The first is then refitted on every training knee.
    """
    is_whole = len(cohort) > 0 and "pair" not in cohort
    scored = [rows for _, rows in cohort.groupby("fold")] if is_whole else [cohort]
    jobs = [data.job(f"grader-{n}", rows, settings.train) for n, rows in enumerate(scored, 1)]
    networks = [network for network, _ in fit_all(jobs, stage.seed, stage.checkpoints(), "Graders")]
    cohort, final = cohort.assign(tkr_log_odds=np.nan), networks[0]
    if len(cohort):
        for network, unseen in zip(networks, scored, strict=True):
            summaries = data.summaries(network, cohort)
            for fold, test in unseen.groupby("fold"):
                weights, bias = replacement.fit_head(summaries, cohort[cohort["fold"] != fold])
                cohort.loc[test.index, "tkr_log_odds"] = summaries.loc[test.index] @ weights + bias
        job = replace(data.job("grader", cohort.iloc[:0], settings.refit), build=networks[0].cpu)
        final, _ = fit(job, stage.seed, stage.checkpoints())
    assert isinstance(final, GraderNetwork)
    return final, cohort


def _calibrate(network: GraderNetwork, data: _Data) -> None:
    tuning = data.knees[(data.knees["part"] == TUNING) & data.knees["kl"].notna()]
    logits = predict(network, data.plain(tuning))["logits"].astype(float)
    truth = np.arange(len(tuning)), tuning["kl"].to_numpy(int)
    best = minimize_scalar(
        lambda t: -log_softmax(logits / t, axis=1)[truth].mean(), bounds=(0.5, 4)
    )
    network.temperature.fill_(best.x)
