"""Stacking DICOM slices, classic or enhanced, by what their headers say and never by file order."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from kneeoa.imagefiles.dicom import frame_value, pixel_spacing, text
from kneeoa.imagefiles.faults import MAX_VOXELS, NO_SPACING, BadImage, check_size

INCOMPLETE = "missing or repeated slices"
NO_GEOMETRY = "orientation unknown"
SAME_POSITION_MM = 0.02
STEP_TOLERANCE = 0.1
# Scanners store these among a series' echoes: phase and parts of complex data, and fitted maps.
NOT_MAGNITUDE = {"P", "PHASE", "R", "REAL", "I", "IMAGINARY", "T2", "T2 MAP", "T2_MAP", "R2"}


@dataclass(frozen=True)
class Frame:
    pixels: np.ndarray
    position: np.ndarray
    orientation: np.ndarray
    echo_time: float | None
    echo_number: int

    @property
    def echo(self) -> tuple[float, int]:
        return (self.echo_time, 0) if self.echo_time else (0, self.echo_number)


@dataclass(frozen=True)
class Stack:
    voxels: np.ndarray  # echo, slice, row, column
    affine: np.ndarray  # (slice, row, column, 1) to DICOM's patient millimetres
    echo_times_ms: tuple[float, ...] | None
    spacing_tag: str
    sequence: str = ""  # such as "SE 2D": ScanningSequence, then MRAcquisitionType


def stack_slices(datasets: list[Dataset]) -> Stack:
    if (series := len({text(dataset, "SeriesInstanceUID") for dataset in datasets})) != 1:
        raise BadImage("several series", f"expected one series, found {series}; give one at a time")
    # A file copied twice keeps its identifier and pixels.
    unique = {(text(d, "SOPInstanceUID"), hash(d.PixelData)): d for d in datasets}.values()
    voxels = sum(d.Rows * d.Columns * int(d.get("NumberOfFrames") or 1) for d in unique)
    check_size(voxels, MAX_VOXELS, "voxels")
    found = [(dataset, frame) for dataset in unique for frame in _frames(dataset)]
    if not found:
        raise BadImage("no magnitude images", "expected magnitude images, found phase or maps only")
    # A reformatted series begins with one reference image in another plane.
    planes = [tuple(frame.orientation.round(1)) for _, frame in found]
    plane = Counter(planes).most_common(1)[0][0]
    orientation = found[planes.index(plane)][1].orientation
    kept = [pair for pair in found if np.allclose(pair[1].orientation, orientation, atol=1e-3)]
    if len(found) - len(kept) > 1:
        raise BadImage(NO_GEOMETRY, "expected parallel slices, found several planes")
    spacing = pixel_spacing(kept[0][0])
    if spacing is None:
        raise BadImage(NO_SPACING, "expected PixelSpacing in the header; export it again")
    frames = [frame for _, frame in kept]
    normal = np.cross(orientation[:3], orientation[3:])
    echoes = sorted({frame.echo for frame in frames})
    grid = [
        sorted((f for f in frames if f.echo == echo), key=lambda f: float(f.position @ normal))
        for echo in echoes
    ]
    affine = np.eye(4)
    affine[:3, 0] = _step(grid, normal, kept[0][0])
    affine[:3, 1] = orientation[3:] * spacing[0][0]
    affine[:3, 2] = orientation[:3] * spacing[0][1]
    affine[:3, 3] = grid[0][0].position
    times = tuple(time for time, _ in echoes) if echoes[0][0] else None
    stacked = np.array([[frame.pixels for frame in row] for row in grid], dtype=np.float32)
    tags = ("ScanningSequence", "EchoPulseSequence", "MRAcquisitionType")
    sequence = " ".join(re.findall(r"\w+", " ".join(text(kept[0][0], tag) for tag in tags)))
    return Stack(stacked, affine, times, spacing[1], sequence)


def _frames(dataset: Dataset) -> Iterator[Frame]:
    for index, pixels in enumerate(dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns)):
        kind = frame_value(dataset, index, "MRImageFrameTypeSequence", "FrameType")
        part = frame_value(dataset, index, "MRImageFrameTypeSequence", "ComplexImageComponent")
        if {part, *list(kind or dataset.get("ImageType") or [])[2:3]} & NOT_MAGNITUDE:
            continue
        position = frame_value(dataset, index, "PlanePositionSequence", "ImagePositionPatient")
        plane = frame_value(dataset, index, "PlaneOrientationSequence", "ImageOrientationPatient")
        if not position or not plane:
            raise BadImage(NO_GEOMETRY, "expected each slice's position and orientation")
        slope, intercept = (
            frame_value(dataset, index, "PixelValueTransformationSequence", keyword)
            for keyword in ("RescaleSlope", "RescaleIntercept")
        )
        time = frame_value(dataset, index, "MREchoSequence", "EffectiveEchoTime")
        yield Frame(
            pixels * np.float32(slope or 1) + np.float32(intercept or 0),
            np.array(position, dtype=float),
            np.array(plane, dtype=float),
            round(float(time or dataset.get("EchoTime") or 0), 3) or None,
            int(dataset.get("EchoNumbers") or 0),
        )


def _step(grid: list[list[Frame]], normal: np.ndarray, dataset: Dataset) -> np.ndarray:
    """The vector between slices, once every echo is known to have the same, even slices."""
    if len(counts := sorted({len(row) for row in grid})) > 1:
        raise BadImage(INCOMPLETE, f"expected equal numbers of slices per echo, found {counts}")
    positions = np.array([[frame.position for frame in row] for row in grid])
    if np.abs(positions - positions[0]).max() > SAME_POSITION_MM:
        raise BadImage(INCOMPLETE, "expected every echo at the same positions")
    if counts == [1]:
        thickness = frame_value(dataset, 0, "PixelMeasuresSequence", "SliceThickness")
        if not thickness:
            raise BadImage(NO_SPACING, "expected SliceThickness in a series of one slice")
        return normal * float(thickness)
    gaps = np.diff(positions[0] @ normal)
    if gaps.min() < SAME_POSITION_MM or np.ptp(gaps) > STEP_TOLERANCE * gaps.mean():
        found = f"{gaps.min():.2f} to {gaps.max():.2f} mm"
        raise BadImage(INCOMPLETE, f"expected evenly spaced slices, found gaps of {found}")
    return (positions[0, -1] - positions[0, 0]) / len(gaps)
