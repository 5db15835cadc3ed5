"""The methods paragraph and the departures from the paper, from what the run really used."""

from typing import Any

from kneeoa.studies.t2.settings import SHORT

PUBLISHED = {
    "cohort": {"replacement_months": 60, "age_tolerance_years": 5, "bmi_tolerance": 3},
    "segmenter": {"architecture": "vnet", "size": [48, 384, 384], "mirror": True},
    "train": {"batch_size": 4, "learning_rate": 1e-3, "epsilon": 1e-3},
    "fit": {"model": "exponential"},
    "evaluate": {"folds": 10, "tune": False, "matched_analysis": "ordinary"},
}
FITS = {
    "epg": "an extended-phase-graph model of every echo, with slice profile and B1",
    "exponential": "least squares to an exponential, without the first echo",
}


def methods(used: dict[str, Any], scans: int, people: int) -> list[str]:
    design, fit, evaluate = used["segmenter"], used["fit"], used["evaluate"]
    named = ", ".join(f"{name.replace('_', ' ')} ({SHORT[name]})" for name in used["structures"])
    return [
        f"A {'V-Net' if design['architecture'] == 'vnet' else 'DynUNet'} learnt these compartments "
        f"from the first echo of {used['scans']} scans: {named}. Its epoch ({used['kept_epoch']}) "
        f"was chosen on other people, and it was tested on a third group. {used['carried_masks']} "
        "masks were drawn on DESS and carried over by rigid registration. A compartment was "
        f"discarded when its volume was under percentile {fit['low_count_percentile']:g} of the "
        "training masks'.",
        f"In {scans:,} scans of {people:,} people, T2 was fitted by {FITS[fit['model']]}. "
        f"Saturated samples were left out, and values over {fit['max_ms']:g} ms rejected. Deep and "
        "superficial layers part at half the plate's thickness.",
        "Mixed models have a random intercept for each person, Wald intervals and likelihood-ratio "
        "P values; those of pain and KL adjust for age, BMI, sex and race. Incidence odds ratios "
        "compare quartiles of the analysed sample, with the same adjustment. Replacements within "
        f"{used['cohort']['replacement_months']} months were matched on visit, sex, KL, age and "
        f"BMI, and analysed by {evaluate['matched_analysis']} logistic regression. Predictions use "
        f"up to {evaluate['folds']} folds that keep pairs whole"
        + (
            ", with kernel, penalty and tree depth chosen in inner folds."
            if evaluate["tune"]
            else "."
        ),
    ]


def departures(used: dict[str, Any]) -> list[str]:
    text = []
    if lacking := [SHORT[name] for name in SHORT if name not in used["structures"]]:
        text.append(f"The masks have no {', '.join(lacking)}, so every model does without.")
    if used["fit"]["model"] == "epg":
        text.append("The EPG fit reads lower than the paper's exponential, by a tenth or so.")
    return [
        *text,
        "The paper's masks were never released, so the segmenter learnt from this snapshot's.",
        "No person is in two of the segmenter's sets; the paper separates only its test set.",
        "Subgroup errors use Welch's test, and KL a logistic mixed model.",
        "The layers and the KL-adjusted odds ratios are not in the paper.",
    ]
