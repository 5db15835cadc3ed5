"""Going through a user's radiographs, where one bad file must not stop the rest."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.headers import read_header
from kneeoa.imagefiles.radiographs import Radiograph, read_radiograph
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.progress import progress
from kneeoa.sources.walk import list_download

Row = dict[str, Any]
MAX_THREADS = 8  # past this they only wait for the interpreter


def rows_for(
    paths: Sequence[Path], describe: Callable[[Radiograph, Path, str], list[Row]], label: str
) -> list[Row]:
    """`describe` gets a film, its path, and a stem for its pictures that no other film has."""
    files = [file for path in paths for file in _images_in(Path(path))]
    if not files:
        raise InputError(
            "Expected DICOM, PNG, JPEG or TIFF radiographs in those paths, and found none."
        )

    def one(number: int, path: Path) -> list[Row]:
        torch.set_num_threads(1)  # the networks are small, so files side by side are quicker
        try:
            found = describe(read_radiograph(path), path, f"{number:05}-{path.stem[:100]}")
        except BadImage as fault:
            found = [{"status": "unreadable", "note": str(fault)}]
        return [{"file": str(path), **row} for row in found or [{"status": "no_knee"}]]

    rows, threads = [], torch.get_num_threads()
    pool = ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1))
    try:
        with progress(label, len(files)) as advance:
            for found in pool.map(one, range(1, len(files) + 1), files):
                rows += found
                advance()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
    return rows


def _images_in(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    files = (path / entry.path for entry in list_download(path).images)
    yield from (file for file in files if read_header(file).format)
