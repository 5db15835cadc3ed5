"""The methods paragraph and the departures from the paper, from what the run really used."""

from typing import Any

import pandas as pd

from kneeoa.studies.phenotype.settings import SOURCE, TARGET

PUBLISHED = {
    "cohort": {"thin": "all", "test_share": 0.2},
    "classifier": {
        "blocks": [6, 12, 24, 16], "growth": 32, "stem": 64, "focal_gamma": 1,
        "tone_jitter": 0, "encoder_rate_share": 1, "batch_norm": "training", "target_folds": None,
        "anchor_weight": 0,
    },
    "train": {"batch_size": 2, "learning_rate": 1e-6, "weight_decay": 1e-3},
    "adapt": {
        "batch_size": 2, "learning_rate": 1e-3, "weight_decay": 1e-3, "optimiser": "momentum",
        "schedule": "inverse", "momentum": 0.9,
    },
}  # fmt: skip
ANCHORED = ", and with both ends of the unadapted model's ranking held to the class that it guessed"


def methods(used: dict[str, Any], scans: pd.DataFrame) -> list[str]:
    crop, counts = used["crop"], scans["domain"].value_counts()
    box = " by ".join(
        f"{n * mm:.0f}" for n, mm in zip(crop["size"], crop["spacing_mm"], strict=True)
    )
    origins = [
        f"{domain}: {'supplied or segmented' if domain in used['segmenters'] else 'supplied'}"
        for domain in (SOURCE, TARGET)
    ]
    placed = (
        f"the cartilage masks ({'; '.join(origins)})"
        if used["uses_masks"]
        else "the middle of each image"
    )
    folds = used["classifier"]["target_folds"]
    return [
        f"The source was {counts[SOURCE]:,} DESS scans, split by person, with negatives thinned "
        f"until {used['cohort']['positive_share']:.0%} of the training scans were positive. The "
        f"target was {counts[TARGET]:,} scans of other people. Each scan was cropped to {box} mm, "
        f"centred on {placed}.",
        f"A 3D DenseNet with blocks {used['classifier']['blocks']} learnt each phenotype with "
        "focal loss and balanced sampling; its epoch and threshold came from other source people. "
        f"Its encoder was adapted by ADDA for a fixed {used['adapt']['epochs']} epochs, with no "
        f"labels{ANCHORED if used['classifier']['anchor_weight'] else ''}. "
        f"Target people were held out {f'in {folds} folds' if folds else 'one at a time'}. "
        f"Intervals are 95% percentiles of {used['evaluate']['bootstrap_draws']:,} bootstrap draws "
        "of people, and calls were compared by McNemar's exact test.",
    ]


def departures(used: dict[str, Any], scans: pd.DataFrame) -> list[str]:
    text = []
    if set(scans.loc[scans["domain"] == TARGET, "role"]) == {"primary"}:
        text.append(
            "The target is this snapshot's 2D IW-TSE; the paper's is a hospital's 3D scans."
        )
    if not used["uses_masks"]:
        text.append("A domain lacks masks, so both are cropped without; the paper segments both.")
    return [
        *text,
        "The phenotypes' cut-offs have not been checked against the ROAMES text.",
        "The unadapted model and the batch-norm baseline are not in the paper.",
    ]
