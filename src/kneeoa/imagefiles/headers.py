"""One header, read without decoding pixels."""

import re
from dataclasses import dataclass
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image

from kneeoa.imagefiles import dicom
from kneeoa.imagefiles.faults import (
    MAX_PIXELS,
    MAX_SERIES_BYTES,
    UNREADABLE,
    BadImage,
    check_size,
    decoding,
)
from kneeoa.imagefiles.storage import (
    ARCHIVE_SUFFIXES,
    PICTURE_SUFFIXES,
    VOLUME_SUFFIXES,
    files_in,
    iterate_files,
)

# Pillow's own limit would call an oversized picture unreadable; ours is lower, and says why.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True)
class Header:
    format: str = ""  # dicom, picture or volume; empty for a file that is no image
    modality: str = ""
    description: str = ""
    body_part: str = ""
    view_position: str = ""
    side: str | None = None
    rows: int | None = None
    columns: int | None = None
    spacing_mm: float | None = None
    spacing_tag: str | None = None
    patient_id: str = ""
    accession: str = ""
    study_date: str = ""
    time_point: str = ""
    series_uid: str = ""
    instance_uid: str = ""
    fault: str | None = None


def read_header(path: Path) -> Header:
    """The header of a file, or of the first file of a folder or archive. Never raises."""
    name = path.name.lower()
    try:
        with decoding():
            if name.endswith(VOLUME_SUFFIXES):
                return Header("volume")
            if name.endswith(ARCHIVE_SUFFIXES):
                return _from_stream(BytesIO(next(iterate_files([path]))), is_expected=True)
            with files_in(path)[0].open("rb") as stream:
                is_named = name.endswith((*PICTURE_SUFFIXES, ".dcm")) or name.isdigit()
                return _from_stream(stream, is_expected=is_named)
    except BadImage as fault:
        return Header("picture" if name.endswith(PICTURE_SUFFIXES) else "dicom", fault=fault.reason)


def _from_stream(stream: BinaryIO, is_expected: bool) -> Header:
    start, size = stream.read(132), stream.seek(0, SEEK_END)
    stream.seek(0)
    if dicom.is_dicom(start):
        check_size(size, MAX_SERIES_BYTES, "bytes")
        return _from_dicom(stream, size)
    if not is_expected:
        return Header()
    with Image.open(stream) as picture:
        check_size(picture.width * picture.height, MAX_PIXELS, "pixels")
        # Read from `info`, because `getexif` would decode a whole PNG to look for it.
        exif = Image.Exif()
        exif.load(picture.info.get("exif", b""))
        is_turned = exif.get(ExifTags.Base.Orientation, 1) > 4
        columns, rows = picture.size[::-1] if is_turned else picture.size
        return Header("picture", rows=rows, columns=columns)


def _from_dicom(stream: BinaryIO, size: int) -> Header:
    dataset = dicom.read_dicom(stream, has_pixels=False)
    modality = dicom.text(dataset, "Modality")
    if modality in ("SR", "PR", "KO", "DOC"):  # reports and viewer settings in a PACS export
        return Header()
    pixels = dataset.Rows * dataset.Columns
    check_size(pixels, MAX_PIXELS, "pixels")
    syntax = dataset.file_meta.TransferSyntaxUID
    needed = pixels * int(dataset.get("NumberOfFrames") or 1) * dataset.BitsAllocated // 8
    is_short = not (syntax.is_compressed or syntax.is_deflated) and size - stream.tell() < needed
    spacing = dicom.pixel_spacing(dataset)
    return Header(
        "dicom",
        modality,
        dicom.text(dataset, "SeriesDescription", "ProtocolName"),
        dicom.text(dataset, "BodyPartExamined"),
        dicom.text(dataset, "ViewPosition"),
        dicom.side_of(dataset),
        dataset.Rows,
        dataset.Columns,
        spacing[0][1] if spacing else None,
        spacing[1] if spacing else None,
        dicom.text(dataset, "PatientID"),
        dicom.text(dataset, "AccessionNumber"),
        dicom.text(dataset, "StudyDate", "SeriesDate"),
        dicom.text(dataset, "ClinicalTrialTimePointDescription"),
        dicom.text(dataset, "SeriesInstanceUID"),
        dicom.text(dataset, "SOPInstanceUID"),
        UNREADABLE if is_short else None,
    )


def view_of(words: str, is_mri: bool) -> str:
    """The canonical view for a description. A radiograph is a frontal knee unless it says not."""
    words = " ".join(re.findall(r"[a-z0-9]+", words.lower()))
    if is_mri:
        if re.search(r"\b(cor|coronal|ax|axial|tra|mpr|calc|locator|localizer|thigh)\b", words):
            return "other_mri"
        weighted = r"\biw ?tse\b|^(?=.*\b(iw|pdw?|pdfs)\b).*\b(tse\w*|fse|space|cube|vista)\b"
        sequences = {"dess": r"\bdess\b", "t2_map": r"\bt2 ?map|\bmese\b", "iw_tse": weighted}
        return next(
            (view for view, name in sequences.items() if re.search(name, words)), "other_mri"
        )
    elsewhere = (
        r"\b(l?lat|rlat|lateral|ll|rl|skyline|sunrise|merchant|tangential|axial|oblique|patella|"
        r"hands?|wrist|finger|pelvis|hips?|limb|foot|ankle|chest|\w*spine|shoulder|elbow|skull|"
        r"abdomen|other|ct|us|mg|pt|nm)\b"
    )
    return "other" if re.search(elsewhere, words) else "knee_frontal"
