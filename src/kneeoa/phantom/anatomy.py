"""A simulated knee in three dimensions, drawn from its MOAKS scores."""

from enum import IntEnum
from typing import Any

import numpy as np

from kneeoa.phantom.lesions import BML_SITES, MACERATED, TORN

BML_RADII_MM = (0, 4, 7, 12)
EFFUSION_MM = (0, 2.5, 5, 8)
CARTILAGE_MM = (4.0, 3.8, 3.2, 2.8)  # by the grade of its loss


class Tissue(IntEnum):
    AIR, MUSCLE, FAT, MARROW, BML, FLUID, TEAR = range(7)
    LATERAL_FEMORAL, MEDIAL_FEMORAL, LATERAL_TIBIAL, MEDIAL_TIBIAL, PATELLAR = range(7, 12)
    LATERAL_MENISCUS, MEDIAL_MENISCUS = range(12, 14)


def draw_knee(points: np.ndarray, knee: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The tissue at each point, and in cartilage its depth, from 0 at the bone to 1.

    The first axis of `points` is millimetres medial, down and back from the middle of the joint.
    """
    u, v, w = points / np.float32(0.95 if knee["is_female"] else 1.03)
    w = w + np.float32(0.1) * u  # as in a real knee, the lateral side lies further back
    tissue, depth = np.zeros(u.shape, np.uint8), np.zeros(u.shape, np.float32)
    across, from_axis = np.abs(u), np.hypot(v + 27, w / 1.15)
    above_femur = from_axis - (24 - 6 * np.exp(-((u / 6) ** 2)))
    tissue[(u / 52) ** 2 + ((w + 6) / 46) ** 2 < 1] = Tissue.MUSCLE
    tissue[(above_femur < 11) & (across < 41) | (np.abs(v - 2) < 6) & (w**2 + u**2 < 1800)] = (
        Tissue.FAT
    )
    effusion = EFFUSION_MM[knee["moaks_effusion"]]
    tissue[(np.abs(w + 27) < effusion) & (np.abs(v + 50) < 4 + effusion) & (across < 32)] = (
        Tissue.FLUID
    )
    if knee["moaks_popliteal_cyst"]:
        tissue[(u - 18) ** 2 + (v - 2) ** 2 + (w - 31) ** 2 < 40] = Tissue.FLUID
    femur = (above_femur < 0) & (across < 37) | (v < -27) & (
        (u / 24) ** 2 + ((w + 2) / 16) ** 2 < 1
    )
    tibia = (v >= 5.2) & ((u / 38) ** 2 + (w / 24) ** 2 < 1 - 0.018 * (v - 5))
    patella = ((u + 3) / 20) ** 2 + ((v + 32) / 16) ** 2
    tissue[femur | tibia | (patella + ((w + 38) / 9) ** 2 < 1) & (w < -36.5)] = Tissue.MARROW
    for site in BML_SITES:
        centre = (20 if "medial" in site else -20), (-11 if "femur" in site else 12)
        radius = BML_RADII_MM[knee[f"moaks_bml_size_{site}"]]
        is_near = (u - centre[0]) ** 2 + (v - centre[1]) ** 2 + w**2 < radius**2
        tissue[is_near & (femur if "femur" in site else tibia)] = Tissue.BML

    def plate(name: str, above_bone: np.ndarray, region: str, extent: np.ndarray) -> None:
        thickness = CARTILAGE_MM[knee[f"moaks_cartilage_area_{region}"]]
        inside = extent & (above_bone >= 0) & (above_bone < thickness)
        tissue[inside], depth[inside] = Tissue[name.upper()], above_bone[inside] / thickness

    is_covered = (across < 35) & (v > -40) & ((across > 7) | (w < -10))
    for part, sign in (("medial", 1), ("lateral", -1)):
        from_middle = np.hypot((u - 21 * sign) / 14, w / 19)
        damage = knee[f"moaks_meniscus_{part}_body"]
        ring = (from_middle > 0.6) & (from_middle < 1.3) & (v > -6) & (v < 2) & (above_femur > 0)
        tissue[ring] = Tissue.FLUID if damage == MACERATED else Tissue[f"{part.upper()}_MENISCUS"]
        tissue[ring & (damage == TORN) & (np.abs(v + 1.5) < 0.7)] = Tissue.TEAR
        plate(f"{part}_femoral", above_femur, f"femur_{part}_central", is_covered & (sign * u > 0))
        plate(f"{part}_tibial", 5.2 - v, f"tibia_{part}_central", from_middle < 1)
    plate("patellar", w + 36.5, "patella_medial", patella < 0.9)
    return tissue, depth
