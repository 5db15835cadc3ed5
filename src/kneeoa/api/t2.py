"""A T2 map of one series, outside any pipeline."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from kneeoa.imagefiles.faults import NO_SIDE, BadImage
from kneeoa.imagefiles.masks import COMPARTMENTS, Mask, read_mask
from kneeoa.imagefiles.storage import may_be_image
from kneeoa.imagefiles.volumes import Volume, read_label_file, read_volume, write_volume
from kneeoa.imaging.mri.placing import labels_on, place_mask
from kneeoa.imaging.mri.structures import derivable
from kneeoa.imaging.t2.maps import MAX_MS, Model, T2Map, map_t2, why_not_epg
from kneeoa.imaging.t2.summary import summarise
from kneeoa.plots.maps import t2_picture
from kneeoa.runtime.errors import InputError
from kneeoa.tables.sheets import write_csv


@dataclass(frozen=True)
class Mapped:
    scan: Volume
    t2: T2Map
    labels: np.ndarray | None
    summary: pd.DataFrame
    notes: list[str]

    def write(self, out: Path) -> None:
        out.mkdir(parents=True, exist_ok=True)
        write_volume(out / "t2.nii.gz", self.t2.t2_ms, self.scan, f"T2 in ms, {self.t2.model} fit")
        write_csv(self.summary, out / "summary.csv")
        if self.labels is not None:
            write_volume(out / "compartments.nii.gz", self.labels, self.scan, "rows of summary.csv")
        t2_picture(self.scan, self.t2.t2_ms, self.labels, self.t2.model).savefig(
            out / "t2.png", dpi=110, pil_kwargs={"compress_level": 1}
        )


def map_series(
    series: Path,
    *,
    model: Model = "auto",
    mask: Path | None = None,
    labels: str | None = None,
    segmenter: Path | None = None,
    side: str | None = None,
    max_ms: float = MAX_MS,
) -> Mapped:
    """`labels` says what the `mask`'s values mean. Without it they are reported by number."""
    if (mask and segmenter) or (labels and not mask):
        raise InputError("Expected --mask, with or without --labels, or else --segmenter.")
    scan = read_volume(_series_folder(Path(series)), side, needs_side=False)
    notes: list[str] = []
    found, names = None, ["whole_volume"]
    if segmenter:
        found, names = _segment(_sided(scan), segmenter, notes)
    elif mask and labels:
        drawn = read_mask(mask, labels)
        names = derivable(COMPARTMENTS, drawn.structures)
        must_split = not set(names) <= set(drawn.structures)
        found = labels_on(_sided(scan) if must_split else scan, drawn, names, is_dess=False)
    elif mask:
        found, names = _numbered(scan, mask)
        notes.append("Give --labels to name the mask's values, and to get layers.")
    else:
        notes.append(
            "No mask or segmenter was given, so the whole volume was mapped, not cartilage."
        )
    t2 = map_t2(scan, model, None if found is None else found > 0, max_ms, os.cpu_count() or 1)
    if obstacle := why_not_epg(scan):
        notes.append(f"The EPG fit does not apply: {obstacle}.")
    regions = np.ones(t2.t2_ms.shape, np.uint8) if found is None else found
    return Mapped(
        scan, t2, found, pd.DataFrame(summarise(t2, regions, names, scan.spacing_mm)), notes
    )


def _series_folder(path: Path) -> Path:
    """An export often wraps its one series in a folder or two."""
    while path.is_dir():
        entries = [entry for entry in path.iterdir() if may_be_image(entry.name)]
        if len(entries) != 1 or not entries[0].is_dir():
            return path
        path = entries[0]
    if not path.exists():
        raise InputError(f"Expected a DICOM series at {path}, and found nothing. Check the path.")
    return path


def _sided(scan: Volume) -> Volume:
    if scan.side not in ("left", "right"):
        raise BadImage(NO_SIDE, "expected left or right in the header, to tell medial; give --side")
    return scan


def _numbered(scan: Volume, path: Path) -> tuple[np.ndarray, list[str]]:
    voxels, affine = read_label_file(path)
    values = np.flatnonzero(np.bincount(voxels.ravel())[1:]) + 1
    if not 0 < len(values) < 256:
        raise BadImage("not a mask", f"expected 1 to 255 labels, found {len(values)}")
    positions = np.searchsorted(values, voxels, "right").astype(np.uint8)
    placed = place_mask(Mask(positions, affine, ()), scan, is_dess=False)
    return placed, [f"label_{value}" for value in values]


def _segment(scan: Volume, path: Path, notes: list[str]) -> tuple[np.ndarray, list[str]]:
    from kneeoa.networks.segmenter import load_segmenter  # torch takes seconds to import

    network, description = load_segmenter(path / "segmenter.safetensors" if path.is_dir() else path)
    if description["simulated"]:
        notes.append("This segmenter learnt from simulated scans, and is no use on real ones.")
    return network.segment(scan), network.structures
