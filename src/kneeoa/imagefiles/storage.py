"""The bytes of a series, from files, a folder or a .tar.gz. Archives are never unpacked to disk."""

import gzip
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from kneeoa.imagefiles.faults import MAX_SERIES_BYTES, MAX_SERIES_FILES, check_size

ARCHIVE_SUFFIXES = (".tar.gz", ".tgz")
VOLUME_SUFFIXES = (".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
OTHER_SUFFIXES = (
    ".txt", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sas7bdat", ".sas7bcat", ".sas", ".xpt",
    ".zip", ".pdf", ".md", ".json", ".yaml", ".yml", ".xml", ".htm", ".html", ".log", ".pts",
    ".raw", ".zraw", ".db", ".ini", ".inf", ".exe", ".dll", ".doc", ".docx", ".parquet", ".mat",
)  # fmt: skip


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def may_be_image(name: str) -> bool:
    """DICOM files are named in any way, so only what is plainly something else is passed over."""
    name = name.lower()
    return not (is_hidden(name) or name.endswith(OTHER_SUFFIXES) or name == "dicomdir")


def iterate_files(paths: Sequence[Path]) -> Iterator[bytes]:
    """Each file of a series. A file past the limits is refused before it is read."""
    total = count = 0

    def admit(size: int) -> None:
        nonlocal total, count
        total, count = total + size, count + 1
        check_size(total, MAX_SERIES_BYTES, "bytes in a series")
        check_size(count, MAX_SERIES_FILES, "files in a series")

    for path in paths:
        if path.name.lower().endswith(ARCHIVE_SUFFIXES):
            with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
                for member in archive:
                    admit(member.size)
                    if member.isfile() and may_be_image(PurePath(member.name).name):
                        yield archive.extractfile(member).read()  # type: ignore[union-attr]
                stream.read(1 << 20)  # gzip verifies its checksum only on reaching the end
        else:
            for file in files_in(path):
                admit(file.stat().st_size)
                yield file.read_bytes()


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if may_be_image(file.name) and file.is_file())
