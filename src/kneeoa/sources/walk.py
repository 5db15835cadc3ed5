"""Listing a download once: its image series, and every other file."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from kneeoa.imagefiles.storage import is_hidden, may_be_image
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.progress import progress

MAX_ENTRIES = 5_000_000
# person / date / series, where OAI keeps exactly one series to a folder or archive
OAI_SERIES = r"(?:^|/)(?P<person>\d{7})/(?P<date>(?:19|20)\d{6})/(?P<series>[01]\d{7})"
_OAI_FOLDER = re.compile(OAI_SERIES + "$")


@dataclass(frozen=True)
class Entry:
    """A file that may be an image, or an OAI series folder."""

    path: str
    size_bytes: int
    modified_ns: int


@dataclass
class Listing:
    root: Path
    images: list[Entry] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)


def list_download(path: Path) -> Listing:
    """List a folder, following links to each folder once, or a single file."""
    if not path.exists():
        raise InputError(f"Expected a folder or file at {path}, and found nothing. Check the path.")
    path = path.resolve()
    listing = Listing(path if path.is_dir() else path.parent)
    if not path.is_dir():
        _add_files(listing, listing.root, [path.name])
        return listing

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")

    seen = set()
    with progress("Listing folders", None) as advance:
        for name, folders, files in os.walk(path, onerror=refuse, followlinks=True):
            identity = (stat := os.stat(name)).st_dev, stat.st_ino
            if identity in seen:
                folders.clear()
                continue
            seen.add(identity)
            folders[:] = sorted(folder for folder in folders if not is_hidden(folder))
            _add_files(listing, Path(name), sorted(f for f in files if not is_hidden(f)))
            advance()
            if len(listing.images) + len(listing.others) > MAX_ENTRIES:
                raise InputError(
                    f"Expected at most {MAX_ENTRIES:,} series and files under {path}, and found "
                    "more. Point at the download's own folder."
                )
    return listing


def _add_files(listing: Listing, folder: Path, names: list[str]) -> None:
    relative = folder.relative_to(listing.root).as_posix()
    prefix = "" if relative == "." else relative + "/"
    listing.others += [folder / name for name in names if not may_be_image(name)]
    entries = [_entry(f"{folder}/{name}", prefix + name) for name in names if may_be_image(name)]
    if entries and _OAI_FOLDER.search(folder.as_posix()):
        size = sum(entry.size_bytes for entry in entries)
        entries = [Entry(relative, size, max(entry.modified_ns for entry in entries))]
    listing.images += entries


def _entry(path: str, relative: str) -> Entry:
    try:
        stat = os.stat(path)
    except OSError:  # a broken link: reading its header will record the fault
        return Entry(relative, 0, 0)
    return Entry(relative, stat.st_size, stat.st_mtime_ns)
