"""What each study will read, store and pass through its networks."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from torch import nn

from kneeoa.imagefiles.masks import COMPARTMENTS, SIX
from kneeoa.learning.backbones import Trunk
from kneeoa.learning.settings import Backbone
from kneeoa.networks.segmenter import Segmenter, SegmenterDesign
from kneeoa.studies.pain.network import SliceNetwork
from kneeoa.studies.phenotype.networks import Classifier
from kneeoa.studies.phenotype.settings import ClassifierSettings

Params = dict[str, Any]
TRAINING_PASSES = 3  # a step costs about three forward passes


@dataclass
class Workload:
    cohort: str
    images: dict[str, int]  # by view
    stored_values: float  # of two bytes each
    # Each network, the shape of one input, and how many forward passes it amounts to.
    networks: list[tuple[Callable[[], nn.Module], tuple[int, ...], float]] = field(
        default_factory=list
    )


def _trunk(backbone: Params) -> Callable[[], nn.Module]:
    return partial(Trunk, Backbone(**backbone), False)


def _passes(examples: float, training: Params) -> float:
    return TRAINING_PASSES * examples * training["epochs"]


def _segmenter(design: Params, outputs: tuple, passes: float) -> tuple:
    settings = SegmenterDesign(**design)
    shape = (settings.channels, *settings.size)
    return lambda: Segmenter(settings, list(outputs)).layers, shape, passes


def tkr(cohort: Path, params: Params) -> Workload:
    knees, variants = pd.read_parquet(cohort / "knees.parquet")["part"], dict(params["variants"])
    pairs, folds = int((knees == "pairs").sum()), params["cohort"]
    seen = pairs * (folds["outer_folds"] - 2) * folds["inner_folds"]
    ours = variants.pop("dl_kl_mt")
    passes = sum(variants.values()) * _passes(seen, params["train"])
    passes += ours * (
        _passes(seen, params["finetune"]) + _passes((knees == "pretrain").sum(), params["pretrain"])
    )
    return Workload(
        f"{pairs // 2:,} pairs, and {len(knees) - pairs:,} other knees",
        {"knee_frontal": len(knees) // 2},
        len(knees) * params["prepare"]["rows"] * params["prepare"]["columns"],
        [
            (
                _trunk(params["backbone"]),
                (params["input"]["rows"], params["input"]["columns"]),
                passes,
            )
        ],
    )


def shape(cohort: Path, params: Params) -> Workload:
    knees, prepare = pd.read_parquet(cohort / "knees.parquet")["part"], params["prepare"]
    train, joint = int((knees == "train").sum()), (prepare["joint_rows"], prepare["joint_columns"])
    passes = 2 * params["networks"]["whole_joint"] * _passes(train, params["train_joint"])
    patch_like = partial(nn.Conv2d, 32, 128, 3, padding=1)  # as many operations as the patch trunk
    return Workload(
        f"{len(knees):,} knees, {train:,} to train on",
        {"knee_frontal": len(knees) // 2},
        len(knees) * (prepare["windows"]["size"] ** 2 + math.prod(joint)),
        [
            (_trunk(params["networks"]["backbone"]), joint, passes),
            (patch_like, (32, 24, 24), 3 * _passes(train, params["train"])),
        ],
    )


def t2(cohort: Path, params: Params) -> Workload:
    scans = pd.read_parquet(cohort / "scans.parquet")
    masked = int(scans["mask"].notna().sum())
    passes = _passes(0.7 * masked, params["train"]) + len(scans)
    return Workload(
        f"{len(scans):,} scans, {masked:,} with a mask",
        {"t2_map": len(scans), "dess": masked},
        2 * masked * math.prod(params["segmenter"]["size"]),
        [_segmenter(params["segmenter"], COMPARTMENTS, passes)],
    )


def phenotype(cohort: Path, params: Params) -> Workload:
    scans = pd.read_parquet(cohort / "scans.parquet")
    train, target = (int(scans["part"].isin([part]).sum()) for part in ("train", "target"))
    folds, masked = params["classifier"]["target_folds"] or target, int(scans["mask"].notna().sum())
    passes = _passes(train, params["train"]) + (folds + 1) * _passes(train, params["adapt"])
    passes += folds * _passes(target, params["target_only"])
    settings = ClassifierSettings(**params["classifier"])
    segmenting = _passes(0.7 * masked, params["train_segmenter"]) + len(scans)
    return Workload(
        f"{scans['part'].notna().sum() - target:,} source and {target:,} target scans",
        {"dess": len(scans)},
        len(scans) * math.prod(params["crop"]["size"]),
        [
            (lambda: Classifier(settings).layers, (1, *params["crop"]["size"]), 2 * passes),
            _segmenter(params["segmenter"], SIX, segmenting * bool(masked)),
        ],
    )


def pain(cohort: Path, params: Params) -> Workload:
    people, models, size = (
        len(pd.read_parquet(cohort / "knees.parquet")),
        params["models"],
        params["prepare"]["pixels"],
    )
    folds = 1 if models["protocol"] == "published" else models["outer_folds"] * models["repeats"]
    network = (
        (lambda: SliceNetwork(models["widths"]).trunk),
        (1, size, size),
        folds * _passes(3 * people, params["train"]),
    )
    return Workload(f"{people:,} people", {"iw_tse": people}, 6 * people * size**2, [network])


def grader(tables: Path, params: Params) -> Workload:
    """It takes all of params.yaml."""
    readings, first = pd.read_parquet(tables / "xray_readings.parquet"), params["grader"]
    knees = int((readings["kl"].notna() & (readings["month"] == 0)).sum())
    is_followed = pd.read_parquet(tables / "people.parquet")["last_contact_month"].notna().any()
    passes = (first["folds"] - 1 if is_followed else 1) * _passes(0.75 * knees, first["train"])
    trained = [(first["design"], passes + _passes(0.75 * knees, first["refit"]))] + [
        (member["design"], _passes(0.75 * knees, member["train"]))
        for member in params["ensemble"]["networks"]
    ]
    return Workload(
        f"{knees:,} graded knees",
        {"knee_frontal": knees // 2},
        knees * first["windows"]["size"] ** 2,
        [(_trunk(d["backbone"]), (d["rows"], d["columns"]), count) for d, count in trained],
    )


STUDIES = {"tkr": tkr, "t2": t2, "shape": shape, "phenotype": phenotype, "pain": pain}
