"""The methods paragraph and the departures from the paper, from what the run really used."""

from typing import Any

import pandas as pd

from kneeoa.cohorts.development import TRAIN

PUBLISHED = {
    "prepare": {"patch": "tibial"},
    "networks": {
        "standardise_patches": False, "scale_test_patches": "resize", "choose_epoch_on": "external",
        "whitening_floor": None, "distance_noise": 0,
    },
    "train": {
        "epochs": 100, "batch_size": 64, "learning_rate": 0.01, "weight_decay": 0,
        "optimiser": "sgd", "schedule": "step",
    },
}  # fmt: skip


def methods(used: dict[str, Any], knees: pd.DataFrame) -> list[str]:
    prepare, counts = used["prepare"], knees["part"].value_counts()
    chooser = (
        "the external set itself"
        if used["networks"]["choose_epoch_on"] == "external"
        else "held-out people of the same source"
    )
    origin = "were supplied" if prepare["landmarks"] == "supplied" else "came from a network"
    scaled = "whitened" if used["networks"]["whitening_floor"] else "z-scored"
    unit = "millimetres" if prepare["unit"] == "mm" else "tibial widths"
    return [
        f"Each knee's 30 landmarks {origin}. "
        "Left knees were mirrored, and every knee was levelled on the ends of its tibial contour. "
        "JS2 is the 221 distances between 17 tibial and 13 femoral points, in "
        f"{unit}, {scaled} on the training knees.",
        f"Models learnt KL 2 or more from {counts[TRAIN]:,} knees. Each network's epoch was chosen "
        f"on {chooser}. The test sets were "
        + ", ".join(f"{name} ({counts[name]:,} knees)" for name in used["test_sets"])
        + f". Intervals are 95% percentiles of {used['evaluate']['bootstrap_draws']:,} bootstrap "
        "draws of people. Permutation importance and the noise sweep use the first test set.",
    ]


def departures(used: dict[str, Any]) -> list[str]:
    prepare = used["prepare"]
    text = []
    if used["networks"]["choose_epoch_on"] == "external":
        text.append(
            "As in the paper, epochs were chosen on the external set, so its AUCs are optimistic."
        )
    if prepare["landmarks"] == "network":
        text.append("Landmarks come from our network; the paper has BoneFinder's.")
    if prepare["patch"] != "tibial":
        text.append("The patch covers the whole medial margin; the paper's is tibial bone alone.")
    if prepare["is_interpolated"]:
        text.append("Only 16 of the 30 points were annotated; the other 14 are interpolated.")
    if prepare["unit"] != prepare["distances"]:
        text.append("Too many images lack a pixel spacing, so distances are in tibial widths.")
    text.append("The margin patches and the whole-joint networks are not in the paper.")
    return text
