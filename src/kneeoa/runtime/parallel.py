"""The one parallel map: local cores, one process per GPU, or the cluster that local.toml names."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

from kneeoa.runtime.local import read_local
from kneeoa.runtime.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting workers costs about a second, which so few light items never win back.
SERIAL_BELOW = 64
BYTES_PER_HEAVY_WORKER = 6 * 1024**3
_ONE_AT_A_TIME = threading.Lock()


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    label: str,
    *,
    is_heavy: bool = False,
    gpus: Sequence[str] = (),
) -> Iterator[Result]:
    """Yield `function(item)` in order, as results arrive, with a progress bar.

    Heavy work, such as a fold, gets the same `threads` wherever it runs, because the order of a sum
    depends on their number and results must not. With `gpus`, each worker sees one.
    """
    if not items:
        return
    if is_heavy:
        function = partial(_on_threads, read_local().threads, function)
    with progress(label, len(items)) as advance:
        for result in _map(function, items, is_heavy, gpus):
            advance()
            yield result


def _map(
    function: Callable[[Item], Result], items: Sequence[Item], is_heavy: bool, gpus: Sequence[str]
) -> Iterator[Result]:
    local = read_local()
    if not is_heavy and len(items) < SERIAL_BELOW:
        return map(function, items)
    if local.scheduler or local.slurm:
        from kneeoa.runtime.cluster import cluster_map

        return cluster_map(function, items, is_heavy)
    workers = min(len(items), len(gpus) or local.workers or _usual_workers(is_heavy))
    if workers == 1:
        return map(function, items)
    options: dict[str, Any] = {}
    if gpus:
        unclaimed = multiprocessing.get_context("spawn").Manager().Queue()
        for gpu in gpus:
            unclaimed.put(gpu)
        options = {"initializer": _claim, "initargs": (unclaimed,)}
    with parallel_config("loky", inner_max_num_threads=1, **options):
        # Without a bound on the batch, a fast start would queue thousands of large results.
        batch = 1 if is_heavy else max(1, min(16, len(items) // (8 * workers)))
        run = Parallel(workers, return_as="generator", batch_size=batch, max_nbytes=None)
    step = 64 * workers * batch
    return (
        result
        for start in range(0, len(items), step)
        for result in run(delayed(function)(item) for item in items[start : start + step])
    )


def _usual_workers(is_heavy: bool) -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if not is_heavy:
        return cpu_count()
    by_cores = max(1, cpu_count() // read_local().threads)
    return min(by_cores, max(2, memory // BYTES_PER_HEAVY_WORKER))


def _claim(unclaimed: Any) -> None:
    # Put back at the end of the line, so that a worker's replacement also finds one.
    unclaimed.put(gpu := unclaimed.get())
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu


def _on_threads(count: int, function: Callable[[Item], Result], item: Item) -> Result:
    # A Dask worker may have several threads, and they would share torch's random generator.
    with _ONE_AT_A_TIME, threadpool_limits(count):
        if not (torch := sys.modules.get("torch")):
            return function(item)
        threads = torch.get_num_threads()
        torch.set_num_threads(count)
        try:
            return function(item)
        finally:
            torch.set_num_threads(threads)
