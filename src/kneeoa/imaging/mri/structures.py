"""From the structures that a mask has to the ones that a study wants."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from kneeoa.imagefiles.masks import STRUCTURES, code

PLATES = ("femoral", "tibial")


def codes_of(plate: str) -> list[int]:
    return [code(name) for name in STRUCTURES if name.endswith(plate)]


def derivable(wanted: Sequence[str], annotated: Collection[str]) -> list[str]:
    """A whole plate can be split, and its two halves can be joined."""
    known = set(annotated)
    for plate in PLATES:
        halves = {f"medial_{plate}", f"lateral_{plate}"}
        if plate in known or halves <= known:
            known |= {plate, *halves}
    return [name for name in wanted if name in known]


def is_upright(points: np.ndarray, codes: np.ndarray) -> bool:
    """Whether the femoral cartilage lies above the tibial, if there are both."""
    femoral, tibial = (points[np.isin(codes, codes_of(plate)), 1] for plate in PLATES)
    return not (len(femoral) and len(tibial)) or bool(femoral.mean() < tibial.mean())


def split_plates(codes: np.ndarray) -> np.ndarray:
    """Cut whole plates at the gap between the tibial plateaus. Slices run medial to lateral."""
    if not np.isin(codes, [code(plate) for plate in PLATES]).any():
        return codes
    areas = np.isin(codes, codes_of("tibial")).sum(axis=(1, 2))
    if areas.any():
        first, last = np.flatnonzero(areas)[[0, -1]]
        middle = np.arange(first + (last - first) // 3, last - (last - first) // 3 + 1)
        cut = middle[areas[middle] == areas[middle].min()].mean()
    else:
        cut = np.flatnonzero(codes.any(axis=(1, 2)))[[0, -1]].mean()
    is_medial = (np.arange(len(codes)) <= cut)[:, None, None]
    split = codes.copy()
    for plate in PLATES:
        split[(codes == code(plate)) & is_medial] = code(f"medial_{plate}")
        split[(codes == code(plate)) & ~is_medial] = code(f"lateral_{plate}")
    return split


def relabel(codes: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Split codes as positions in `names`, from 1. Any other structure becomes 0."""
    table = np.zeros(len(STRUCTURES) + 1, np.uint8)
    for position, name in enumerate(names, 1):
        table[codes_of(name)] = position
    return table[codes]


def dice(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """For labels 1 to `count`. NaN where neither has the label."""
    sizes = [
        np.bincount(labels[labels > 0], minlength=count + 1)[1:]
        for labels in (first[first == second], first, second)
    ]
    with np.errstate(invalid="ignore"):
        return 2 * sizes[0] / (sizes[1] + sizes[2])


def in_every_mask(wanted: Sequence[str], listings: Iterable[str]) -> list[str]:
    """A structure that some masks leave out would be taught as background, so it is not used."""
    found = [derivable(wanted, listing.split()) for listing in set(listings)]
    return [name for name in wanted if found and all(name in names for names in found)]
