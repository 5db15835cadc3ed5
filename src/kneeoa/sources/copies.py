"""Finding a download's tables, loose or zipped, and copying them into a snapshot."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath, PureWindowsPath
from typing import IO

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import hash_file

MAX_TABLE_BYTES = 4 * 1024**3  # NDA's image03, the largest, is under 1 GiB
# When a table comes in several forms, the first of these is used.
TABLE_SUFFIXES = [".txt", ".sas7bdat", ".csv", ".tsv"]


def stem_of(path: PurePath) -> str:
    """A table's name in lower case, without the checksum that tells repeated copies apart."""
    return path.stem.lower().partition("@")[0]


@dataclass(frozen=True)
class Candidate:
    path: Path
    size_bytes: int
    member: str | None = None

    @property
    def name(self) -> PurePath:
        return PurePath(PureWindowsPath(self.member or self.path.name).name.lower())

    def __str__(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.member is None:
            with self.path.open("rb") as file:
                yield file
        else:
            with _zip(self.path) as archive, archive.open(self.member) as member:
                yield member

    def has_rows(self) -> bool:
        if self.name.suffix == ".sas7bdat" or self.size_bytes > 1 << 20:
            return True
        with self.open() as file:
            return len(file.read().strip().splitlines()) > 1


@contextmanager
def _zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"Expected a whole zip file at {path}, and could not read it ({error}). Download it "
            "again, or unpack it and move the zip elsewhere."
        ) from error


def list_candidates(files: list[Path]) -> list[Candidate]:
    found = []
    for path in files:
        if path.suffix.lower() == ".zip":
            with _zip(path) as archive:
                found += [Candidate(path, m.file_size, m.filename) for m in archive.infolist()]
        elif path.exists():
            found.append(Candidate(path, path.stat().st_size))
    return found


def select(candidates: list[Candidate], stems: str) -> list[Candidate]:
    return [
        candidate
        for candidate in candidates
        if candidate.name.suffix in TABLE_SUFFIXES
        and re.fullmatch(stems, candidate.name.stem)
        and candidate.has_rows()
    ]


def copy_tables(tables: list[Candidate], folder: Path, may_repeat: str = "") -> None:
    """Only a table's own name is used, never its path in a zip, so nothing lands elsewhere."""
    for table in tables:
        if table.size_bytes > MAX_TABLE_BYTES:
            raise InputError(
                f"Expected a table of at most {MAX_TABLE_BYTES:,} bytes, and {table} has "
                f"{table.size_bytes:,}. Check that it is the file you downloaded."
            )
    folder.mkdir()
    first: dict[str, tuple[Candidate, str]] = {}
    for table in sorted(tables, key=lambda table: TABLE_SUFFIXES.index(table.name.suffix)):
        stem, suffix = table.name.stem, table.name.suffix
        if stem in first and first[stem][0].name != table.name:
            continue
        copy = folder / "incoming"
        with table.open() as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        digest = hash_file(copy)
        if re.fullmatch(may_repeat, stem):
            stem = f"{stem}@{digest[:8]}"
        elif first.setdefault(stem, (table, digest))[1] != digest:
            raise InputError(
                f"Expected one release of {table.name}, and found two that differ: "
                f"{first[stem][0]} and {table}. Move one out of the download."
            )
        copy.replace(folder / f"{stem}{suffix}")
