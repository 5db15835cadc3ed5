"""The parallel map on Dask. Workers must share this folder and the images with us."""

import atexit
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from distributed import Client, Future

import kneeoa
from kneeoa.runtime import local
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import hash_path

CONNECT_S = 20
LIGHT_ITEMS_PER_TASK = 16
TASKS_IN_FLIGHT = 512


def cluster_map(function: Callable, items: Sequence, is_heavy: bool) -> Iterator:
    """Dask gives the tasks of a worker that dies to another."""
    client, size = _client(), 1 if is_heavy else LIGHT_ITEMS_PER_TASK
    place = os.getcwd(), str(local.workspace()), _code()
    waiting: deque[Future] = deque()
    for start in range(0, len(items), size):
        task = _Task(function, items[start : start + size], *place)
        waiting.append(client.submit(task.run, pure=False))
        if len(waiting) >= TASKS_IN_FLIGHT:
            yield from waiting.popleft().result()
    while waiting:
        yield from waiting.popleft().result()


class _Task:
    """A plain class, because Dask would search the lists and dictionaries of an argument."""

    def __init__(
        self, function: Callable, items: Sequence, folder: str, workspace: str, code: str
    ) -> None:
        self.function, self.items = function, items
        self.folder, self.workspace, self.code = folder, workspace, code

    def run(self) -> list[Any]:
        if _code() != self.code:
            raise InputError(
                "Expected the Dask workers to run this repository's code, and they have another "
                "version. Restart them in this folder with PYTHONPATH=src."
            )
        os.chdir(self.folder)
        os.environ["DVC_ROOT"] = self.workspace
        return [self.function(item) for item in self.items]


@cache
def _code() -> str:
    return hash_path(Path(kneeoa.__file__).parent)


_code()  # A worker keeps the code that it first imported, whatever is edited later.


@cache
def _client() -> Client:
    settings = local.read_local()
    address: Any = settings.scheduler
    if settings.slurm:
        from dask_jobqueue import SLURMCluster

        options = dict(settings.slurm)
        jobs, source = options.pop("jobs", 1), Path(kneeoa.__file__).resolve().parents[1]
        options.setdefault("processes", options.get("cores"))
        options.setdefault("log_directory", str(local.scratch("slurm")))
        os.environ["PYTHONPATH"] = str(source)  # sbatch hands the environment on
        try:
            address = SLURMCluster(**options)
        except (TypeError, ValueError) as error:
            raise InputError(f"Correct [slurm] in local.toml: {error}") from error
        atexit.register(address.close)
        address.adapt(minimum_jobs=jobs, maximum_jobs=jobs)  # replaces jobs that reach their limit
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except OSError as error:
        raise InputError(
            f"Expected a Dask scheduler at {address}, and none answered. Start it, or remove "
            "`scheduler` from local.toml."
        ) from error
    atexit.register(client.close)
    return client
