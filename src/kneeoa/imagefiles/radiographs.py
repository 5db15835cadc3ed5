"""Radiographs from DICOM, PNG, JPEG or TIFF, always with bone bright."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from pydicom import Dataset
from pydicom.pixels import apply_modality_lut, pixel_array

from kneeoa.imagefiles import dicom
from kneeoa.imagefiles.faults import MAX_PIXELS, WRONG_VIEW, BadImage, check_size, decoding
from kneeoa.imagefiles.storage import iterate_files

# Compression and a coloured side marker part a grey picture's channels by less than this.
MAX_MEAN_COLOUR = 0.02
TIFF_PHOTOMETRIC, WHITE_IS_ZERO = 262, 0


@dataclass(frozen=True)
class Radiograph:
    pixels: np.ndarray
    spacing_mm: tuple[float, float] | None = None  # between rows, between columns
    spacing_tag: str | None = None


def read_radiograph(path: Path) -> Radiograph:
    """From a file, or a folder or .tar.gz that holds one."""
    with decoding():
        files = list(iterate_files([path]))
    return decode_radiograph(files)


def decode_radiograph(files: list[bytes]) -> Radiograph:
    if len(files) != 1:
        raise BadImage(WRONG_VIEW, f"expected one radiograph, found {len(files)} files")
    with decoding():
        film = _from_dicom(files[0]) if dicom.is_dicom(files[0]) else _from_picture(files[0])
    if not film.pixels.min() < film.pixels.max():
        raise BadImage("blank image", "expected a radiograph, found one grey level")
    return film


def _from_dicom(data: bytes) -> Radiograph:
    dataset = dicom.read_dicom(dicom.SharedPixels(data))
    check_size(dataset.Rows * dataset.Columns, MAX_PIXELS, "pixels")
    if dataset.get("Modality") in ("MR", "CT") or int(dataset.get("NumberOfFrames") or 1) > 1:
        raise BadImage(WRONG_VIEW, "expected a radiograph, found slices of a scan")
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        raise BadImage("colour image", "expected a grey radiograph, found a colour palette")
    pixels = _grey(_stored_pixels(dataset))
    if dataset.get("ModalityLUTSequence") or (dataset.get("RescaleSlope") or 1) != 1:
        pixels = apply_modality_lut(pixels, dataset)
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        pixels = _invert(pixels)
    return Radiograph(pixels, *dicom.pixel_spacing(dataset) or ())


def _stored_pixels(dataset: Dataset) -> np.ndarray:
    """Without copying the film, unless its unused high bits really need clearing."""
    if dataset.get("PixelRepresentation") != 0:
        return dataset.pixel_array
    pixels = pixel_array(dataset, view_only=True, correct_unused_bits=False)
    largest = 2**dataset.BitsStored - 1
    return pixels if pixels.max() <= largest else pixels & largest


def _from_picture(data: bytes) -> Radiograph:
    with Image.open(BytesIO(data)) as picture:
        check_size(picture.width * picture.height, MAX_PIXELS, "pixels")
        is_deep = picture.mode.startswith(("I", "F"))
        # Pillow inverts a white-is-zero TIFF itself only at 8 bits.
        is_negative = is_deep and picture.getexif().get(TIFF_PHOTOMETRIC) == WHITE_IS_ZERO
        upright = ImageOps.exif_transpose(picture)
        pixels = np.asarray(upright if is_deep or upright.mode == "L" else upright.convert("RGB"))
    # A picture's dots per inch describe a printout, not the patient, so it has no spacing.
    return Radiograph(_invert(pixels) if is_negative else _grey(pixels))


def _grey(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    sample = pixels[::4, ::4]
    if np.ptp(sample, axis=2).mean() > MAX_MEAN_COLOUR * sample.max():
        raise BadImage("colour image", "expected a grey radiograph, found a colour picture")
    return pixels[..., 1]


def _invert(pixels: np.ndarray) -> np.ndarray:
    return pixels.max() - (pixels if pixels.dtype.kind == "u" else pixels.astype(np.float32))
