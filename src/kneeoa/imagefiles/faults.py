"""Why an image cannot be used, and the limits on its size."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from kneeoa.runtime.errors import InputError

MAX_PIXELS = 80_000_000  # a full-limb film has about 40 million
MAX_VOXELS = 500_000_000  # a DESS scan has 24 million
MAX_SERIES_BYTES = 2 * 1024**3
MAX_SERIES_FILES = 20_000

UNREADABLE = "truncated or unreadable"
TOO_LARGE = "over the size limit"
NO_SPACING = "no pixel spacing"
NO_SIDE = "side unknown"
WRONG_VIEW = "wrong view"
NOT_FOUND = "file not found"


class BadImage(InputError):
    """`reason` is one of a few fixed phrases, safe to count in a public table."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason, self.detail = reason, detail

    def __reduce__(self) -> tuple:
        return BadImage, (self.reason, self.detail)  # so that a worker can raise one


def check_size(found: int, limit: int, unit: str) -> None:
    if found > limit:
        raise BadImage(TOO_LARGE, f"expected at most {limit:,} {unit}, found {found:,}")


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into `BadImage`."""
    try:
        with warnings.catch_warnings():
            # Real headers break the standard's rules for text in many harmless ways.
            warnings.simplefilter("ignore")
            yield
    except (BadImage, MemoryError):
        raise
    except FileNotFoundError as error:
        raise BadImage(NOT_FOUND, "restore it, or take a new snapshot") from error
    except Exception as error:
        raise BadImage(UNREADABLE, f"{error}. Download or export it again") from error
