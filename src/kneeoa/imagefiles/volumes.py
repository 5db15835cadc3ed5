"""MRI volumes and masks from any format, in one anatomical orientation."""

import gzip
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy.optimize import linear_sum_assignment

from kneeoa.imagefiles import dicom
from kneeoa.imagefiles.faults import (
    MAX_VOXELS,
    NO_SIDE,
    NO_SPACING,
    UNREADABLE,
    BadImage,
    check_size,
    decoding,
)
from kneeoa.imagefiles.slices import NO_GEOMETRY, Stack, stack_slices
from kneeoa.imagefiles.storage import VOLUME_SUFFIXES, iterate_files

# Rows are the array's axes, in DICOM's patient frame (x left, y posterior, z superior).
AXES = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass(frozen=True)
class Volume:
    """`voxels[echo, right to left, superior to inferior, anterior to posterior]`.

    Axes are only swapped and flipped, never resampled; `affine` keeps any obliquity.
    """

    voxels: np.ndarray
    affine: np.ndarray
    side: str
    echo_times_ms: tuple[float, ...] | None
    spacing_tag: str

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    def medial_first(self) -> np.ndarray:
        """The voxels with sagittal slices running from medial to lateral, for either knee."""
        return self.voxels if self.side == "left" else self.voxels[:, ::-1]


def read_volume(paths: Path | Sequence[Path], side: str | None = None) -> Volume:
    """From DICOM files, a folder or .tar.gz of them, or a NIfTI, NRRD or MetaImage file.

    `side` is needed when neither the header nor a volume file's name gives it.
    """
    paths = [paths] if isinstance(paths, Path) else paths
    with decoding():
        if paths[0].name.lower().endswith(VOLUME_SUFFIXES):
            stack, named = _from_volume_file(paths[0]), dicom.sides_named(paths[0].name)
        else:
            datasets = [dicom.read_dicom(f) for f in iterate_files(paths) if dicom.is_dicom(f)]
            if not datasets:
                raise BadImage(UNREADABLE, "expected DICOM files, found none")
            stack, named = (
                stack_slices(datasets),
                dicom.sides_named(dicom.side_of(datasets[0]) or ""),
            )
    if side is None and len(named) == 1:
        side = named.pop()
    if side not in ("left", "right"):
        raise BadImage(NO_SIDE, "expected left or right in the header or name; give the side")
    voxels, affine = _reorient(stack.voxels, stack.affine)
    return Volume(voxels, affine, side, stack.echo_times_ms, stack.spacing_tag)


def _reorient(voxels: np.ndarray, affine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    agreement = AXES @ (affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0))
    order = linear_sum_assignment(np.abs(agreement), maximize=True)[1]
    voxels, affine = voxels.transpose(0, *(order + 1)), affine[:, [*order, 3]]
    for axis in np.flatnonzero(agreement[range(3), order] < 0).tolist():
        affine[:, 3] += affine[:, axis] * (voxels.shape[axis + 1] - 1)
        affine[:, axis] *= -1
        voxels = np.flip(voxels, axis + 1)
    return np.ascontiguousarray(voxels), affine


def _from_volume_file(path: Path) -> Stack:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path.resolve(strict=True)))
    reader.ReadImageInformation()
    check_size(math.prod(reader.GetSize()) * reader.GetNumberOfComponents(), MAX_VOXELS, "voxels")
    dimensions = reader.GetDimension()
    if dimensions not in (3, 4):
        raise BadImage(UNREADABLE, f"expected 3 or 4 dimensions, found {dimensions}")
    tag = _stated_geometry(path, reader)
    image = reader.Execute()
    voxels = sitk.GetArrayFromImage(image)
    if image.GetNumberOfComponentsPerPixel() > 1:
        voxels = np.moveaxis(voxels, -1, 0)
    direction = np.reshape(image.GetDirection(), (dimensions, dimensions))[:3, :3]
    affine = np.eye(4)
    affine[:3, :3] = (direction * image.GetSpacing()[:3])[:, ::-1]
    affine[:3, 3] = image.GetOrigin()[:3]
    return Stack(voxels.reshape(-1, *voxels.shape[-3:]), affine, None, tag)


def _stated_geometry(path: Path, reader: sitk.ImageFileReader) -> str:
    """The field that gave the spacing. ITK would silently use 1 mm and a default orientation."""
    if reader.HasMetaDataKey("qform_code"):
        if reader.GetMetaData("qform_code") == reader.GetMetaData("sform_code") == "0":
            raise BadImage(NO_GEOMETRY, "expected a qform or sform in the NIfTI header")
        _check_nifti_length(path, reader)
        return "pixdim"
    with path.open("rb") as file:
        header = file.read(16_384).decode("latin-1")
    if not (spacing := re.search(r"^(ElementSpacing|space directions)", header, re.M)):
        raise BadImage(NO_SPACING, "expected `ElementSpacing` or `space directions` in the header")
    if not re.search(r"^(TransformMatrix|Orientation|Rotation|space:)", header, re.M):
        raise BadImage(NO_GEOMETRY, "expected `TransformMatrix` or `space` in the header")
    return spacing[1]


def _check_nifti_length(path: Path, reader: sitk.ImageFileReader) -> None:
    """ITK pads a truncated NIfTI file instead of refusing it."""
    needed = math.prod(reader.GetSize()) * int(reader.GetMetaData("bitpix")) // 8
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        file.seek(int(float(reader.GetMetaData("vox_offset"))) + needed - 1)
        if not file.read(1):
            raise BadImage(UNREADABLE, f"expected {needed:,} bytes of voxels, found fewer")
