"""What DICOM headers say about spacing and side."""

import re
from functools import cache
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.tag import Tag
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

SPACING_TAGS = ("PixelSpacing", "ImagerPixelSpacing")
PIXEL_DATA = b"\xe0\x7f\x10\x00"
_tag = cache(lambda keyword: int(Tag(keyword)))


def is_dicom(start: bytes) -> bool:
    """By the preamble, or, without one, by a first tag from the file-meta or identifying group."""
    return start[128:132] == b"DICM" or start[:2] in (b"\x02\x00", b"\x08\x00")


class SharedPixels(BytesIO):
    """Hands pydicom a view of uncompressed pixels. Copying them is most of reading a film."""

    def read(self, size: int | None = -1) -> Any:
        data, start = self.getvalue(), self.tell()
        header = data[max(0, start - 12) : start]
        if PIXEL_DATA not in header or int.from_bytes(header[-4:], "little") != size:
            return super().read(size)
        self.seek(min(start + size, len(data)))
        return memoryview(data)[start : start + size]


def read_dicom(source: bytes | BinaryIO, has_pixels: bool = True) -> Dataset:
    stream = BytesIO(source) if isinstance(source, bytes) else source
    dataset = pydicom.dcmread(stream, force=True, stop_before_pixels=not has_pixels)
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit = dataset.original_encoding[0]
        syntax = ImplicitVRLittleEndian if is_implicit else ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def text(dataset: Dataset, *keywords: str) -> str:
    """The first of these tags that has a value."""
    values = (str(dataset.get(keyword) or "").strip() for keyword in keywords)
    return next((value for value in values if value), "")


def frame_value(dataset: Dataset, frame: int, group: str, keyword: str) -> Any:
    """A value from an enhanced file's per-frame or shared groups, or from a classic header."""
    for sequence, position in (
        ("PerFrameFunctionalGroupsSequence", frame),
        ("SharedFunctionalGroupsSequence", 0),
    ):
        if (groups := _value(dataset, sequence)) and (items := _value(groups[position], group)):
            return _value(items[0], keyword)
    return _value(dataset, keyword)


def _value(dataset: Dataset, keyword: str) -> Any:
    """`dataset.get`, several times as fast for the absent tags that most of ours are."""
    tag = _tag(keyword)
    return dataset[tag].value if tag in dataset.keys() else None  # noqa: SIM118


def pixel_spacing(dataset: Dataset) -> tuple[tuple[float, float], str] | None:
    """Millimetres between rows and between columns, and the tag that gave them."""
    for tag in SPACING_TAGS:
        value = frame_value(dataset, 0, "PixelMeasuresSequence", tag)
        values = np.atleast_1d(np.array(value or np.nan, dtype=float))
        if (values > 0).all():
            return (float(values[0]), float(values[-1])), tag
    return None


def sides_named(words: str) -> set[str]:
    """The sides that a description or file name gives. `L` and `R` count only as whole words."""
    found = set(re.findall(r"[a-z]+", words.lower()))
    if found & {"bilateral", "bilat", "both"}:
        return {"left", "right"}
    spellings = {"left": {"left", "lt", "l"}, "right": {"right", "rt", "r"}}
    return {side for side, names in spellings.items() if found & names}


def side_of(dataset: Dataset) -> str | None:
    """`left`, `right`, `both`, or None when the header is silent or contradicts itself."""
    described = sides_named(text(dataset, "SeriesDescription"))
    tag = text(dataset, "ImageLaterality", "Laterality") or frame_value(
        dataset, 0, "FrameAnatomySequence", "FrameLaterality"
    )
    # Laterality names one side on an eighth of OAI's two-knee films, so the description wins.
    if len(described) == 2 or tag == "B":
        return "both"
    sides = described | sides_named(tag or "")
    return sides.pop() if len(sides) == 1 else None
