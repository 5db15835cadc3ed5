"""The methods paragraph and the departures from the paper, from what the run really used."""

from typing import Any

import pandas as pd

from kneeoa.studies.tkr.scores import LABELS, Scored
from kneeoa.studies.tkr.settings import PRETRAINED
from kneeoa.tables.schema import FROM_KNEE

PUBLISHED = {
    "cohort": {
        "horizon_months": 108, "age_tolerance_years": 0, "bmi_tolerance_share": 0.1,
        "outer_folds": 7, "inner_folds": 6,
    },
    "prepare": {"width_mm": 204.8, "columns": 1024, "rows": 1024},
    "input": {"columns": 896, "rows": 896, "contrast_jitter": 0},
    "backbone": {"name": "resnet34.tv_in1k", "stages": 4, "imagenet": True},
    "train": {
        "epochs": 200, "batch_size": 8, "learning_rate": 1e-4, "weight_decay": 0,
        "optimiser": "adamw", "schedule": "constant", "keep_epoch": "best_accuracy",
    },
    "evaluate": {"bootstrap_draws": 5000, "bootstrap_unit": "knee", "threshold": 0.38},
}  # fmt: skip
KEPT = {
    "best_loss": "the epoch with the lowest validation loss",
    "best_accuracy": "the epoch with the highest validation accuracy",
    "last": "the last epoch",
}


def methods(used: dict[str, Any], scored: Scored, external: Scored) -> list[str]:
    """`used` holds each section of `tkr` as its stage recorded it."""
    cohort, evaluate = used["cohort"], used["evaluate"]
    pairs = scored.knees["pair"].nunique()
    matched_on = "sex and race" if scored.knees["race"].notna().any() else "sex"
    text = [
        f"We analysed the {pairs} matched pairs released by Leung et al. (2020)."
        if cohort["pairs"] == "released"
        else f"We matched {pairs} people whose first knee replacement came within "
        f"{cohort['horizon_months']} months, one to one, with people followed that long without "
        f"one: exactly on {matched_on}, within {cohort['age_tolerance_years']:g} years of age and "
        f"within {cohort['bmi_tolerance_share']:.0%} of BMI, by optimal assignment."
    ]
    if scored.networks:
        train, view = used["train"], used["input"]
        text.append(
            f"{len(scored.imaged)} of the {2 * pairs} knees had a usable baseline radiograph. "
            f"Networks ({', '.join(LABELS[name] for name in scored.networks)}) used "
            f"{used['backbone']['stages']} stages of {used['backbone']['name']} on crops of "
            f"{view['columns']} by {view['rows']} pixels. Each knee was scored by the "
            f"{cohort['inner_folds']} network(s) of its own outer fold, of {cohort['outer_folds']} "
            f"folds of whole pairs. The paper's variants trained for {train['epochs']} epochs at a "
            f"learning rate of {train['learning_rate']:g}, keeping {KEPT[train['keep_epoch']]}."
        )
    if PRETRAINED in scored.networks:
        text.append(
            f"{LABELS[PRETRAINED]} first learnt the KL grade of {used['grader']['knees']:,} knees "
            f"of people outside the pairs, for {used['grader']['training']['epochs']} epochs, and "
            f"was then fine-tuned for {used['finetune']['epochs']}."
        )
    cut = evaluate["threshold"]
    text.append(
        f"Intervals are 95% percentiles of {evaluate['bootstrap_draws']:,} bootstrap draws "
        f"of {evaluate['bootstrap_unit']}s. AUCs were compared by DeLong's test with Holm's "
        "correction. A network's threshold was "
        f"{'the Youden point of its validation knees' if cut == 'youden' else cut}. Odds ratios "
        "come from conditional logistic regression on whole pairs. Half of the sample are cases, "
        "so a network's output is not an absolute risk."
    )
    if len(external.knees):
        text.append(
            f"The external test set held {len(external.knees):,} unmatched knees. A case was "
            f"replaced within {cohort['external_horizon_months']} months, and a control followed "
            "that long without replacement. Known partial replacements were "
            f"{'counted' if cohort['external_partial_replacements'] == 'count' else 'excluded'}. "
            "Scores average all the folds' networks, thresholds come from the pairs, and the "
            "bootstrap draws people."
        )
    return text


def departures(used: dict[str, Any], scored: Scored, prepared: pd.DataFrame) -> list[str]:
    knees = scored.knees
    text = []
    if scored.networks and not used["backbone"]["imagenet"]:
        text.append("ImageNet weights are off, so DL-TL-MT and DL-TL start at random, like DL.")
    shown = prepared[prepared["exclusion"].isna()]
    if crops := int((shown["framing"].isin(["crop"]) & shown["spacing_tag"].isna()).sum()):
        text.append(f"{crops:,} ready crops had no pixel spacing, and were sized as typical crops.")
    if detector := int((shown["spacing_tag"] == "ImagerPixelSpacing").sum()):
        text.append(
            f"{detector:,} knees were scaled by ImagerPixelSpacing, which is not calibrated."
        )
    if unscaled := int((shown["spacing_tag"] == FROM_KNEE).sum()):
        text.append(f"{unscaled:,} knees had no pixel spacing, and were sized by their own width.")
    if unread := int(knees["has_unread_osteophytes"].sum()):
        text.append(
            f"The OARSI rule took unread osteophytes as 0 in {unread} knees with KL 0 or 1."
        )
    if knees["had_injury"].notna().any():
        text.append("OAI's injury question says two days of hard walking; the paper says a week.")
    if knees["has_heberden_nodes"].notna().any():
        text.append("Heberden nodes are self-reported hard bumps on the fingers of both hands.")
    text.append(
        "The KL score, KL with clinical factors and any external test are not in the paper."
    )
    return text
