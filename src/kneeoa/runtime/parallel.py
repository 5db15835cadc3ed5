"""The one parallel map for per-image work."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from kneeoa.runtime.local import read_local
from kneeoa.runtime.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting workers costs about a second, which so few items never win back.
SERIAL_BELOW = 64


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], label: str
) -> Iterator[Result]:
    """Yield `function(item)` in order, as results arrive, with a progress bar."""
    if not items:
        return
    workers = 1 if len(items) < SERIAL_BELOW else read_local().workers or -1
    run = Parallel(n_jobs=workers, return_as="generator")
    with progress(label, len(items)) as advance:
        for result in run(delayed(function)(item) for item in items):
            advance()
            yield result
