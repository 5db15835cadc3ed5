"""Two-knee radiographs drawn from each knee's joint space and osteophytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.uid import ComputedRadiographyImageStorage, generate_uid
from scipy.ndimage import gaussian_filter

FILM_MM = (150, 330)
BOX_MM = 110


@dataclass(frozen=True)
class Scanner:
    spacings_mm: tuple[float, ...]
    gamma: float
    blur_mm: float
    noise: float
    bits: int
    monochrome1_share: float


def write_film(
    path: Path,
    knees: list[dict[str, Any]],
    scanner: Scanner,
    tags: Mapping[str, str],
    rng: np.random.Generator,
) -> str:
    """Write a film and its true landmarks. Return boxes as the replacement study lists them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    spacing = float(rng.choice(scanner.spacings_mm))
    y = (np.arange(round(FILM_MM[0] / spacing), dtype=np.float32)[:, None] + 0.5) * spacing
    x = (np.arange(round(FILM_MM[1] / spacing), dtype=np.float32)[None, :] + 0.5) * spacing
    film, boxes = np.zeros((y.size, x.size), np.float32), {}
    for knee in knees:
        # The right knee lies on the image's left, and medial is towards the middle.
        inward = 1 if knee["side"] == "right" else -1
        centre = np.array([FILM_MM[1] / 2 - inward * 80, FILM_MM[0] / 2]) + rng.uniform(-8, 8, 2)
        tilt, size = rng.normal(0, 0.04), 0.94 if knee["is_female"] else 1.06
        u, v = inward * (x - float(centre[0])), y - float(centre[1])
        film += _draw_knee((u + tilt * v) / size, v - tilt * u, knee, spacing)
        across, down = _contours(knee)
        u = (across * size - tilt * down) / (1 + tilt**2)
        points = (np.column_stack([inward * u, down + tilt * u]) + centre) / spacing
        _write_points(path.with_name(f"{path.name}_{knee['side'][0].upper()}.pts"), points)
        found = centre + rng.normal(0, 1.5, 2)
        corners = np.array([found - BOX_MM / 2, found + BOX_MM / 2]) / FILM_MM[::-1]
        boxes[knee["side"]] = corners.clip(0, 1).ravel()
    film = gaussian_filter(film, scanner.blur_mm / spacing) ** scanner.gamma
    film = 0.05 + film * rng.uniform(0.6, 0.9) + rng.normal(0, scanner.noise, film.shape)
    _write_dicom(path, film.clip(0, 1), spacing, scanner, tags, rng)
    return "[" + " ".join(f"{value:.5f}" for value in [*boxes["left"], *boxes["right"]]) + " ]"


def _surfaces(u: np.ndarray, knee: dict[str, Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The heights of the tibia and the femur at `u`, and the joint space between them."""
    gap = np.interp(u, [-12, 12], [knee["jsw_lateral_mm"], knee["jsw_medial_mm"]])
    plateau = -6 * np.exp(-(((np.abs(u) - 4) / 4) ** 2))
    condyles = -gap - 11 * np.exp(-((u / 9) ** 2)) - 0.07 * np.maximum(np.abs(u) - 28, 0) ** 2
    return plateau, condyles, gap


def _contours(knee: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """`u` and `v` of the 17 tibial and 13 femoral landmarks."""
    tibia, femur = np.linspace(-37, 37, 17), np.linspace(-35, 35, 13)
    return np.r_[tibia, femur], np.r_[_surfaces(tibia, knee)[0], _surfaces(femur, knee)[1]]


def _draw_knee(u: np.ndarray, v: np.ndarray, knee: dict[str, Any], edge_mm: float) -> np.ndarray:
    """`u` runs medially and `v` down, in millimetres from the middle of the tibial plateau."""

    def inside(depth_mm: np.ndarray) -> np.ndarray:
        return np.clip(0.5 + depth_mm / edge_mm, 0, 1)

    across = np.abs(u)
    plateau, condyles, gap = _surfaces(u, knee)

    def spur(bone: str, level: np.ndarray) -> np.ndarray:
        size = np.where(
            u > 0, knee[f"osteophyte_{bone}_medial_mm"], knee[f"osteophyte_{bone}_lateral_mm"]
        )
        return size * np.exp(-(((v - level) / 3.5) ** 2))

    femur_width = 17 + 21 * np.exp(-((v / 42) ** 4)) + spur("femur", -gap - 9)
    tibia_width = 15 + 22 * np.exp(-((v / 32) ** 2)) + spur("tibia", plateau + 2)
    femur = inside(condyles - v) * inside(femur_width - across)
    tibia = inside(v - plateau) * inside(tibia_width - across)
    fibula = inside(7 - np.hypot(u + 31, np.minimum(v - 30, 0)))
    patella = inside(19 - np.hypot(u, v + 42))
    sclerosis = tibia * np.exp(-(((v - plateau) / 3) ** 2)) * (0.08 + 0.025 * (5.5 - gap))
    leg = 0.3 * np.sqrt(np.maximum(1 - (u / (42 + 0.6 * knee["bmi"])) ** 2, 0))
    density = leg + 0.33 * (femur + tibia) + 0.14 * fibula + 0.1 * patella + sclerosis
    if knee["has_implant"]:
        density = np.maximum(density, 1.3 * (femur * (v > -35) + tibia * ((v < 6) | (across < 6))))
    return density


def _write_points(path: Path, points: np.ndarray) -> None:
    lines = [
        "version: 1",
        f"n_points: {len(points)}",
        "{",
        *(f"{x:.2f} {y:.2f}" for x, y in points),
        "}",
    ]
    path.write_text("\n".join(lines) + "\n")


def _write_dicom(
    path: Path,
    film: np.ndarray,
    spacing: float,
    scanner: Scanner,
    tags: Mapping[str, str],
    rng: np.random.Generator,
) -> None:
    is_negative = rng.random() < scanner.monochrome1_share
    pixels = ((1 - film if is_negative else film) * (2**scanner.bits - 1)).astype(np.uint16)
    dataset = Dataset()
    for keyword, value in {"Modality": "CR", "Manufacturer": "SIMULATED", **tags}.items():
        setattr(dataset, keyword, value)
    dataset.SOPClassUID = ComputedRadiographyImageStorage
    for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"):
        setattr(dataset, keyword, generate_uid(entropy_srcs=[keyword, *path.parts[-5:]]))
    setattr(dataset, "PixelSpacing" if rng.random() < 0.7 else "ImagerPixelSpacing", [spacing] * 2)
    polarity = "MONOCHROME1" if is_negative else "MONOCHROME2"
    dataset.set_pixel_data(pixels, polarity, scanner.bits, generate_instance_uid=False)
    dataset.save_as(path, enforce_file_format=True)
