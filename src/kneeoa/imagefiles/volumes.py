"""MRI volumes and masks from any format, in one anatomical orientation."""

import gzip
import math
import re
from collections.abc import Iterable, Sequence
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
from kneeoa.runtime.files import atomic

# Rows are the array's axes, in DICOM's patient frame (x left, y posterior, z superior).
AXES = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass(frozen=True)
class Volume:
    """`voxels[echo, right to left, superior to inferior, anterior to posterior]`.

    Axes are only swapped and flipped, never resampled; `affine` keeps any obliquity.
    """

    voxels: np.ndarray
    affine: np.ndarray
    side: str | None
    echo_times_ms: tuple[float, ...] | None
    spacing_tag: str
    sequence: str = ""
    stored_affine: np.ndarray | None = None  # before the axes were swapped and flipped

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    def medial_first(self, values: np.ndarray | None = None) -> np.ndarray:
        """The voxels, or `values` on their grid, with slices from medial to lateral, or back."""
        values = self.voxels if values is None else values
        return values if self.side == "left" else values[..., ::-1, :, :]


def read_volume(
    paths: Path | Sequence[Path], side: str | None = None, needs_side: bool = True
) -> Volume:
    """From DICOM files, a folder or .tar.gz of them, or a NIfTI, NRRD or MetaImage file.

    `side` is needed when neither the header nor a volume file's name gives it.
    """
    paths = [paths] if isinstance(paths, Path) else paths
    return decode_volume(paths[0], iterate_files(paths), side, needs_side)


def decode_volume(
    first: Path, files: Iterable[bytes], side: str | None, needs_side: bool = True
) -> Volume:
    with decoding():
        if first.name.lower().endswith(VOLUME_SUFFIXES):
            stack, named = _from_volume_file(first), dicom.sides_named(first.name)
        else:
            datasets = [dicom.read_dicom(file) for file in files if dicom.is_dicom(file)]
            if not datasets:
                raise BadImage(UNREADABLE, "expected DICOM files, found none")
            stack = stack_slices(datasets)
            named = dicom.sides_named(dicom.side_of(datasets[0]) or "")
    if side is None and len(named) == 1:
        side = named.pop()
    if needs_side and side not in ("left", "right"):
        raise BadImage(NO_SIDE, "expected left or right in the header or name; give the side")
    voxels, affine = _reorient(stack.voxels, stack.affine)
    return Volume(
        voxels, affine, side, stack.echo_times_ms, stack.spacing_tag, stack.sequence, stack.affine
    )


def read_label_file(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers as they are stored, and the affine that the header states or implies."""
    with decoding():
        stack = _from_volume_file(path, needs_geometry=False)
    voxels = stack.voxels[0]
    if len(stack.voxels) > 1 or voxels.min() < 0 or voxels.max() > 999 or (voxels % 1).any():
        raise BadImage("not a mask", "expected one volume of labels from 0 to 999")
    return voxels.astype(np.uint16), stack.affine


def as_image(voxels: np.ndarray, affine: np.ndarray) -> sitk.Image:
    image, spacing = sitk.GetImageFromArray(voxels), np.linalg.norm(affine[:3, :3], axis=0)
    image.SetSpacing(spacing[::-1].tolist())
    image.SetOrigin(affine[:3, 3].tolist())
    image.SetDirection((affine[:3, :3] / spacing)[:, ::-1].ravel().tolist())
    return image


def write_volume(path: Path, values: np.ndarray, like: Volume, description: str) -> None:
    """`values` lie on the grid of `like`, and are written with its axes as they were acquired."""
    stored = like.affine if like.stored_affine is None else like.stored_affine
    turn = np.linalg.solve(like.affine, stored)[:3, :3].round()
    values = np.flip(values, tuple(np.flatnonzero(turn.sum(axis=1) < 0)))
    image = as_image(values.transpose(np.abs(turn).argmax(axis=0)), stored)
    image.SetMetaData("ITK_FileNotes", description)
    with atomic(path) as partial:
        sitk.WriteImage(image, partial, useCompression=True, compressionLevel=1)


def _reorient(voxels: np.ndarray, affine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    agreement = AXES @ (affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0))
    order = linear_sum_assignment(np.abs(agreement), maximize=True)[1]
    voxels, affine = voxels.transpose(0, *(order + 1)), affine[:, [*order, 3]]
    for axis in np.flatnonzero(agreement[range(3), order] < 0).tolist():
        affine[:, 3] += affine[:, axis] * (voxels.shape[axis + 1] - 1)
        affine[:, axis] *= -1
        voxels = np.flip(voxels, axis + 1)
    return np.ascontiguousarray(voxels), affine


def _from_volume_file(path: Path, needs_geometry: bool = True) -> Stack:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path.resolve(strict=True)))
    reader.ReadImageInformation()
    check_size(math.prod(reader.GetSize()) * reader.GetNumberOfComponents(), MAX_VOXELS, "voxels")
    dimensions = reader.GetDimension()
    if dimensions not in (3, 4):
        raise BadImage(UNREADABLE, f"expected 3 or 4 dimensions, found {dimensions}")
    tag = _stated_geometry(path, reader) if needs_geometry else ""
    if reader.HasMetaDataKey("qform_code"):
        _check_nifti_length(path, reader)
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
