"""The `phenotype_train` stage: source classifiers, their adaptation, and the comparators."""

import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from kneeoa.cohorts.development import TEST, TRAIN, TUNING
from kneeoa.cohorts.splits import assign_folds
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples, Network
from kneeoa.learning.trainer import Job, fit_all
from kneeoa.runtime.errors import InputError, NotRun
from kneeoa.runtime.files import read_json, write_json
from kneeoa.runtime.shards import Shard
from kneeoa.runtime.stage import Stage
from kneeoa.stats.discrimination import youden_threshold
from kneeoa.studies.phenotype.networks import (
    KIND,
    Adaptation,
    Classifier,
    load_classifier,
    with_target_scans,
)
from kneeoa.studies.phenotype.settings import TARGET, ClassifierSettings
from kneeoa.tables.schema import KNEE_VISIT, PHENOTYPE_NAMES

BATCH = 4
EVERYONE = 0  # the fold that holds nobody out


@dataclass
class _Run:
    stage: Stage
    settings: ClassifierSettings
    scans: pd.DataFrame  # usable, and indexed by their row of `crops`
    crops: Shard
    predictions: list[pd.DataFrame]

    def part(self, name: str, phenotype: str) -> pd.DataFrame:
        return self.scans[(self.scans["part"] == name) & self.scans[f"in_{phenotype}"].isin([True])]

    def images(self, scans: pd.DataFrame) -> Examples:
        return Examples({"image": self.crops}, scans.index.to_numpy())

    def labelled(self, scans: pd.DataFrame, phenotype: str) -> Examples:
        labels = np.full(len(self.crops), np.nan, np.float32)
        labels[scans.index] = scans[phenotype].to_numpy(np.float32)
        rows = scans.index.to_numpy()
        return Examples({"image": self.crops, "label": labels}, rows, classes=labels[rows])

    def score(self, network: Network, scans: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        found = predict(network, self.images(scans), BATCH)
        return expit(found["logit"].astype(float)), found["features"]

    def record(
        self, network: Network, scans: pd.DataFrame, phenotype: str, model: str, threshold: float
    ) -> None:
        which = {"phenotype": phenotype, "model": model, "threshold": threshold}
        scores = self.score(network, scans)[0]
        self.predictions.append(scans[KNEE_VISIT].assign(**which, label=scans[phenotype], p=scores))


def run(stage: Stage) -> None:
    settings, seed = stage.params("phenotype.classifier", ClassifierSettings), stage.seed
    sections = {
        key: stage.params(f"phenotype.{key}", Training) for key in ("train", "adapt", "target_only")
    }
    if any(
        sections[key].keep_epoch != "last" or sections[key].patience
        for key in ("adapt", "target_only")
    ):
        raise InputError(
            "The target has no people to choose an epoch on. Set `keep_epoch: last`, with no "
            "`patience`, in `phenotype.adapt` and `phenotype.target_only`."
        )
    prepared, segmenters = (
        stage.input("data/prepared/phenotype"),
        stage.input("models/phenotype_segmenters"),
    )
    scans = pd.read_parquet(prepared / "scans.parquet").set_index("row")
    work = _Run(
        stage, settings, scans[scans["exclusion"].isna()], Shard(prepared / "crops.npy"), []
    )
    target = work.scans[work.scans["part"] == TARGET]
    folds = settings.target_folds or max(1, len(target))
    target = target.assign(fold=assign_folds(target["person_id"], folds, seed))
    phenotypes = [
        name
        for name in PHENOTYPE_NAMES
        if all(work.part(part, name)[name].nunique() == 2 for part in (TRAIN, TUNING, TEST))
    ]
    if not phenotypes or target["fold"].nunique() < 2:
        raise NotRun("It needs target scans, and a phenotype with both classes in each source set.")
    used = read_json(prepared / "settings.json") | {"classifier": settings.model_dump()}
    used |= {key: section.model_dump() for key, section in sections.items()}
    models, out = stage.output("models/phenotype"), stage.output("data/predictions/phenotype")
    if TARGET in used["segmenters"] and used["uses_masks"]:
        shutil.copyfile(segmenters / f"{TARGET}.safetensors", models / "segmenter.safetensors")
    _train_with_labels(work, phenotypes, target, sections, used)
    _adapt(work, phenotypes, target, sections["adapt"])
    pd.concat(work.predictions).to_parquet(out / "predictions.parquet", index=False)
    write_json(out / "settings.json", used | {"phenotypes": phenotypes})


def _source_file(stage: Stage, phenotype: str) -> Path:
    return stage.output("models/phenotype").resolve() / f"{phenotype}-source.safetensors"


def _train_with_labels(
    work: _Run,
    phenotypes: list[str],
    target: pd.DataFrame,
    sections: dict[str, Training],
    used: dict,
) -> None:
    build, stage = partial(Classifier, work.settings), work.stage
    jobs: dict[tuple[str, int], Job] = {}
    for name in phenotypes:
        train, tuning = (work.labelled(work.part(part, name), name) for part in (TRAIN, TUNING))
        jobs[name, EVERYONE] = Job(f"{name}-source", build, train, tuning, sections["train"])
    for name in phenotypes:
        read = target.dropna(subset=name)
        others = {fold: read[read["fold"] != fold] for fold in sorted(set(read["fold"]))}
        if all(rows[name].nunique() == 2 for rows in others.values()):
            for fold, rows in others.items():
                train = work.labelled(rows, name)
                watched = replace(train, rows=train.rows[:BATCH])  # only so that it has a curve
                jobs[name, fold] = Job(
                    f"{name}-target_only-{fold}", build, train, watched, sections["target_only"]
                )
    trained = fit_all(list(jobs.values()), stage.seed, stage.checkpoints(), "Training")
    for (name, fold), (network, _) in zip(jobs, trained, strict=True):
        if fold != EVERYONE:
            # Its classes were drawn equally often, so a half is its natural threshold.
            work.record(network, target[target["fold"] == fold], name, "target_only", 0.5)
            continue
        tuning_scans = work.part(TUNING, name)
        threshold = youden_threshold(tuning_scans[name], work.score(network, tuning_scans)[0])
        work.record(network, work.part(TEST, name), name, "source", threshold)
        work.record(network, target, name, "unadapted", threshold)
        facts = {"phenotype": name, "threshold": threshold, "simulated": stage.is_simulated}
        save_network(network, _source_file(stage, name), KIND, used | facts)


def _adapt(work: _Run, phenotypes: list[str], target: pd.DataFrame, settings: Training) -> None:
    """Labels decide only whether folds are worth running. No job is given one."""
    stage, jobs = work.stage, {}
    for name in phenotypes:
        features = work.score(
            load_classifier(_source_file(stage, name))[0], work.part(TRAIN, name)
        )[1]
        folds = sorted(set(target["fold"])) if target[name].nunique() == 2 else []
        for fold in [EVERYONE, *folds]:
            seen = work.images(target[target["fold"] != fold])
            compose = partial(with_target_scans, crops=work.crops, rows=seen.rows)
            train = Examples({"source_features": features}, np.arange(len(features)), compose)
            watched = replace(train, rows=train.rows[: settings.batch_size])
            build = partial(Adaptation, _source_file(stage, name), seen, features)
            jobs[name, fold] = Job(f"{name}-adapted-{fold}", build, train, watched, settings)
    trained = fit_all(list(jobs.values()), stage.seed, stage.checkpoints(), "Adapting")
    for (name, fold), (network, _) in zip(jobs, trained, strict=True):
        assert isinstance(network, Adaptation)
        source, description = load_classifier(_source_file(stage, name))
        threshold, held_out = description["threshold"], target[target["fold"] == fold]
        if fold != EVERYONE:
            work.record(network.classifier, held_out, name, "adapted", threshold)
            source.reestimate(work.images(target[target["fold"] != fold]))
            work.record(source, held_out, name, "batch_norm", threshold)
            continue
        path = stage.output("models/phenotype") / f"{name}-adapted.safetensors"
        save_network(network.classifier, path, KIND, description)
        if target[name].nunique() < 2:
            work.record(network.classifier, target, name, "adapted", threshold)
        np.savez(
            stage.output("data/predictions/phenotype") / f"features-{name}.npz",
            source=work.score(source, work.part(TEST, name))[1],
            unadapted=work.score(source, target)[1],
            adapted=work.score(network.classifier, target)[1],
        )
