"""Prepared images as one large .npy file, read and written a few rows at a time."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from kneeoa.runtime.errors import InputError


class Shard:
    """It holds only a path, so memory stays flat and a worker can be sent one for nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        stored = np.load(self.path, mmap_mode="r")
        self.shape: tuple[int, ...] = stored.shape
        self._dtype, self._offset = stored.dtype, stored.offset

    @classmethod
    def create(cls, path: Path, shape: tuple[int, ...], dtype: DTypeLike = np.float16) -> "Shard":
        needed = np.prod(shape) * np.dtype(dtype).itemsize
        free = shutil.disk_usage(path.parent).free
        if needed > free:
            raise InputError(
                f"Expected {needed / 1e6:,.1f} MB of free disk for {path}, and found "
                f"{free / 1e6:,.1f}. Free some, then run `dvc repro` again."
            )
        np.lib.format.open_memmap(path, "w+", dtype, shape)
        return cls(path)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> np.ndarray:
        return np.array(np.memmap(self.path, self._dtype, "r", self._offset, self.shape)[rows])

    def __setitem__(self, rows: Any, values: np.ndarray) -> None:
        # A plain write reports a full disk; a write to mapped memory would kill the process.
        rows = np.atleast_1d(rows)
        values = np.asarray(values, self._dtype).reshape(len(rows), *self.shape[1:])
        with self.path.open("rb+") as file:
            for row, value in zip(rows.tolist(), values, strict=True):
                file.seek(self._offset + row * value.nbytes)
                file.write(value.tobytes())
