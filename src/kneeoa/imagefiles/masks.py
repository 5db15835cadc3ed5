"""Segmentation masks: what their labels mean, and reading them whatever their header says."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.io import loadmat

from kneeoa.imagefiles.faults import UNREADABLE, BadImage, decoding
from kneeoa.imagefiles.volumes import read_label_file
from kneeoa.runtime.errors import InputError

# A stored mask holds each structure's position here, from 1. Only ever append.
STRUCTURES = (
    "femoral", "tibial", "lateral_femoral", "medial_femoral", "lateral_tibial", "medial_tibial",
    "patellar", "lateral_meniscus", "medial_meniscus",
)  # fmt: skip
COMPARTMENTS = ("lateral_femoral", "medial_femoral", "lateral_tibial", "medial_tibial", "patellar")
SIX = ("femoral", "lateral_tibial", "medial_tibial", "patellar", *STRUCTURES[-2:])
IGNORED = "other"
SCHEMES = {
    "compartments": COMPARTMENTS,
    "six": SIX,
    "oai-zib": (IGNORED, "femoral", IGNORED, "tibial"),
    "oaizib-cm": (IGNORED, "femoral", IGNORED, "medial_tibial", "lateral_tibial"),
}
IMORPHICS_FIELDS = (
    "FemoralCartilage", "LateralTibialCartilage", "MedialTibialCartilage", "PatellarCartilage",
    "LateralMeniscus", "MedialMeniscus",
)  # fmt: skip
IMORPHICS_PIXELS = 384


@dataclass(frozen=True)
class Mask:
    voxels: np.ndarray  # positions in STRUCTURES, with the axes as the file had them
    affine: np.ndarray  # as the file states it, which may be no place in the patient
    structures: tuple[str, ...]  # what was annotated, whether or not this knee still has it

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Mask":
        with np.load(path) as stored:
            return cls(stored["voxels"], stored["affine"], tuple(stored["structures"].tolist()))


def code(structure: str) -> int:
    return STRUCTURES.index(structure) + 1


def parse_labels(text: str) -> dict[int, str]:
    """A scheme's name, or pairs such as `1=femoral 2=tibial 3=other`."""
    text = text.strip().lower()
    if text in SCHEMES:
        return dict(enumerate(SCHEMES[text], 1))
    pairs = re.findall(r"(\d+)\s*=\s*(\w+)", text)
    names = {name for _, name in pairs} - {IGNORED}
    if len(dict(pairs)) != text.count("=") or not names or not names <= set(STRUCTURES):
        raise InputError(
            f"Expected labels as one of {', '.join(SCHEMES)}, or as pairs like `1=femoral 2=other` "
            f"that name {', '.join(STRUCTURES)} or {IGNORED}; found {text[:80]!r}."
        )
    return {int(value): name for value, name in pairs}


def read_mask(path: Path, labels: str) -> Mask:
    if path.suffix.lower() == ".mat":
        return _read_imorphics(path)
    meanings = parse_labels(labels)
    voxels, affine = read_label_file(path)
    if unknown := sorted(set(np.flatnonzero(np.bincount(voxels.ravel()))) - {0, *meanings}):
        raise BadImage(
            "unknown labels",
            f"expected the values {', '.join(map(str, meanings))} of {labels!r}, and found also "
            f"{unknown[0]}; name each value, as {IGNORED} if it is not wanted",
        )
    table = np.zeros(max(meanings) + 1, np.uint8)
    for value, name in meanings.items():
        table[value] = 0 if name == IGNORED else code(name)
    return Mask(table[voxels], affine, tuple(s for s in STRUCTURES if s in meanings.values()))


def _read_imorphics(path: Path) -> Mask:
    """A list of slices, each with closed contours in pixels for each structure."""
    with decoding():
        slices = loadmat(path, struct_as_record=False)["datastruct"][0]
        pictures = [Image.new("L", (IMORPHICS_PIXELS,) * 2) for _ in slices]
        for picture, drawn in zip(pictures, slices, strict=True):
            for field, name in reversed(list(zip(IMORPHICS_FIELDS, SIX, strict=True))):
                for contour in np.ravel(getattr(drawn, field, [])):
                    if np.ndim(contour) == 2 and len(contour) > 2:
                        corners = [(x, IMORPHICS_PIXELS - y) for x, y in contour[:, :2].tolist()]
                        ImageDraw.Draw(picture).polygon(corners, code(name))
    if not (voxels := np.array(pictures)).any():
        raise BadImage(UNREADABLE, "expected iMorphics contours, found none")
    return Mask(voxels, np.eye(4), SIX)
