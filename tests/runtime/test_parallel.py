import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from distributed import LocalCluster

from kneeoa.runtime import cluster
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.memo import remembered_map
from kneeoa.runtime.parallel import parallel_map
from kneeoa.runtime.shards import Shard


def test_each_worker_sees_one_gpu_of_its_own():
    def visible(_):
        time.sleep(0.5)
        return os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"]

    seen = set(parallel_map(visible, range(12), "", is_heavy=True, gpus=["3", "5"]))
    assert sorted(gpu for _, gpu in seen) == ["3", "5"]


@pytest.mark.parametrize("settings", ["workers = 1", "workers = 2"])
@pytest.mark.parametrize("jobs", [1, 3])
def test_heavy_work_has_the_same_threads_alone_or_side_by_side(settings, jobs):
    def threads(_):
        return torch.get_num_threads()

    Path("local.toml").write_text(settings)
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    assert set(parallel_map(threads, range(jobs), "", is_heavy=True)) == {1}
    Path("local.toml").write_text(f"{settings}\nthreads = 2")
    assert set(parallel_map(threads, range(jobs), "", is_heavy=True)) == {2}
    torch.set_num_threads(before)


def test_dask_gives_the_local_results_though_a_worker_is_killed():
    def work(seed):
        time.sleep(0.1)
        return os.getpid(), np.random.default_rng(seed).normal(size=(50, 50)).sum()

    Path("local.toml").write_text("workers = 1")
    expected = [value for _, value in parallel_map(work, range(24), "", is_heavy=True)]
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as workers:
        Path("local.toml").write_text(f'scheduler = "{workers.scheduler_address}"')
        found = []
        for process, value in parallel_map(work, range(24), "", is_heavy=True):
            found.append(value)
            if len(found) == 4:
                assert process != os.getpid()
                os.kill(process, signal.SIGKILL)
        cluster._client().close()
        cluster._client.cache_clear()
    assert found == expected


def test_only_new_items_are_worked_on_and_another_recipe_starts_afresh():
    done = []

    def square_all(items, recipe="first"):
        done.clear()
        return list(
            remembered_map(
                lambda n: done.append(n) or n * n,
                items,
                list(map(str, items)),
                "",
                recipe,
                lambda result: result != 4,
            )
        )

    assert square_all([1, 2, 3]) == [1, 4, 9]
    assert (square_all([4, 3, 2, 1]), done) == ([16, 9, 4, 1], [4, 2])
    assert (square_all([1], "second"), done) == ([1], [1])


def test_a_shard_is_an_ordinary_npy_file_and_refuses_to_outgrow_the_disk():
    shard = Shard.create(Path("rows.npy"), (4, 2, 3))
    shard[[3, 1]] = np.arange(12).reshape(2, 2, 3)
    assert np.load("rows.npy").sum(axis=(1, 2)).tolist() == [0, 51, 0, 15]
    with pytest.raises(InputError, match="of free disk"):
        Shard.create(Path("huge.npy"), (10**9, 10**6))
