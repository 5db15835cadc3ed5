"""Scoring new MRI scans with an adapted model, outside any pipeline."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.masks import SIX, read_mask
from kneeoa.imagefiles.storage import VOLUME_SUFFIXES
from kneeoa.imagefiles.volumes import Volume, read_volume
from kneeoa.imaging.mri.placing import labels_on
from kneeoa.imaging.mri.structures import derivable
from kneeoa.learning.predict import predict
from kneeoa.learning.task import Examples
from kneeoa.networks.segmenter import cached_segmenter
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.progress import progress
from kneeoa.sources.index import index_series
from kneeoa.sources.walk import list_download
from kneeoa.studies.phenotype.cropping import crop
from kneeoa.studies.phenotype.networks import load_classifier
from kneeoa.studies.phenotype.settings import CropSettings


def score_scans(
    paths: Sequence[Path],
    model: Path,
    *,
    side: str | None = None,
    masks: Path | None = None,
    labels: str = "six",
) -> pd.DataFrame:
    """One row per series. `masks` is a folder of masks that are named like their scans."""
    networks = [load_classifier(path) for path in sorted(model.glob("*-adapted.safetensors"))]
    if not networks:
        raise InputError(
            f"Expected adapted models in {model}, and found none. Give models/phenotype of a "
            "finished run."
        )
    used, segmenter = networks[0][1], model / "segmenter.safetensors"
    if used["uses_masks"] and not (masks or segmenter.exists()):
        raise InputError("This model's crops were placed by supplied masks. Give --masks.")
    rows, series = [], [one for path in paths for one in _series_in(Path(path))]
    if not series:
        raise InputError("Expected MRI series or volumes in those paths, and found none.")
    with progress("Scoring", len(series)) as advance:
        for name, files, description in series:
            row: dict[str, Any] = {"file": str(name), "description": description}
            try:
                scan = read_volume(files, side)
                found = (
                    _labels(scan, name, segmenter, masks, labels)
                    if used["uses_masks"]
                    else (None, [])
                )
                image = crop(scan, CropSettings(**used["crop"]), *found)[0].astype(np.float16)
            except BadImage as fault:
                row |= {"status": "unreadable", "note": str(fault)}
            else:
                row |= {"side": scan.side, "status": "ok"}
                row["note"] = "the model learnt from simulated data" if used["simulated"] else ""
                for network, facts in networks:
                    logit = predict(network, Examples({"image": image[None]}, np.arange(1)))[
                        "logit"
                    ]
                    p = float(expit(logit[0]))
                    row |= {
                        f"p_{facts['phenotype']}": p,
                        facts["phenotype"]: p >= facts["threshold"],
                    }
            rows.append(row)
            advance()
    scores = [
        key for _, facts in networks for key in (f"p_{facts['phenotype']}", facts["phenotype"])
    ]
    return pd.DataFrame(rows, columns=["file", "description", "side", "status", *scores, "note"])


def _series_in(path: Path) -> list[tuple[Path, list[Path], str]]:
    listing = list_download(path)
    with TemporaryDirectory() as unused:
        series = index_series(listing, Path(unused))
    series = series[series["modality"].isin(["MR", ""]) & (series["format"] != "picture")]
    found = []
    for paths, description in zip(series["paths"], series["description"], strict=True):
        files = [listing.root / name for name in paths]
        found.append((files[0] if len(files) == 1 else files[0].parent, files, description))
    return found


def _labels(
    scan: Volume, name: Path, segmenter: Path, masks: Path | None, labels: str
) -> tuple[np.ndarray, list[str]]:
    if masks is None:
        network = cached_segmenter(segmenter)
        return network.segment(scan), network.structures
    stem = name.name.split(".")[0].removesuffix("_0000")  # as nnU-Net names its inputs
    path = next((p for end in VOLUME_SUFFIXES if (p := masks / f"{stem}{end}").exists()), None)
    if not path:
        raise BadImage("no supplied mask", f"expected {stem}.nii.gz or the like in {masks}")
    drawn = read_mask(path, labels)
    names = derivable(SIX, drawn.structures)
    return labels_on(scan, drawn, names, is_dess=False), names
