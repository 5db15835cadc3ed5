"""A simulated scan as DICOM: OAI's archive of one file a slice, or one enhanced file."""

import gzip
import tarfile
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import EnhancedMRImageStorage, MRImageStorage, generate_uid

from kneeoa.phantom.scans import ECHO_SPACING_MS, Scan


def write_series(folder: Path, scan: Scan, tags: Mapping[str, str], is_archive: bool) -> None:
    """Write `folder`.tar.gz, or the file 001 in `folder`, which is several times as quick."""
    spacing = np.linalg.norm(scan.affine[:3, :3], axis=0)
    header = _dataset(
        Modality="MR", Manufacturer="SIMULATED", MRAcquisitionType="2D", **tags,
        ScanningSequence="GR" if "DESS" in tags["SeriesDescription"] else "SE",
        SeriesInstanceUID=generate_uid(entropy_srcs=list(folder.parts[-3:])),
        PixelSpacing=spacing[1:].round(4).tolist(), SliceThickness=round(spacing[0], 4),
        ImageOrientationPatient=(scan.affine[:3, [2, 1]] / spacing[[2, 1]]).T.ravel().tolist(),
    )  # fmt: skip
    frames = [
        (ECHO_SPACING_MS * (echo + 1), (scan.affine @ [number, 0, 0, 1])[:3].round(4).tolist())
        for echo, number in np.ndindex(scan.voxels.shape[:2])
    ]
    pixels = scan.voxels.reshape(-1, *scan.voxels.shape[2:])
    (folder.parent if is_archive else folder).mkdir(parents=True, exist_ok=True)
    if not is_archive:
        header.SOPClassUID = EnhancedMRImageStorage
        header.PerFrameFunctionalGroupsSequence = [
            _dataset(
                MREchoSequence=[_dataset(EffectiveEchoTime=time)],
                PlanePositionSequence=[_dataset(ImagePositionPatient=position)],
            )
            for time, position in frames
        ]
        (folder / "001").write_bytes(_encoded(header, pixels, 1))
        return
    header.SOPClassUID, packed = MRImageStorage, BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for number, (frame, picture) in enumerate(zip(frames, pixels, strict=True), 1):
            header.EchoTime, header.ImagePositionPatient = frame
            member, data = tarfile.TarInfo(f"./{number:03}"), _encoded(header, picture, number)
            member.size = len(data)
            archive.addfile(member, BytesIO(data))
    Path(f"{folder}.tar.gz").write_bytes(gzip.compress(packed.getvalue(), 1, mtime=0))


def _dataset(**values: object) -> Dataset:
    dataset = Dataset()
    for keyword, value in values.items():
        setattr(dataset, keyword, value)
    return dataset


def _encoded(header: Dataset, pixels: np.ndarray, number: int) -> bytes:
    header.SOPInstanceUID = generate_uid(entropy_srcs=[header.SeriesInstanceUID, str(number)])
    header.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
    header.save_as(file := BytesIO(), enforce_file_format=True)
    return file.getvalue()
