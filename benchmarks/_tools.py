"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # for its `support` package


def real_data():
    if "KNEEOA_TEST_DATA" not in os.environ:
        sys.exit("Set KNEEOA_TEST_DATA to the folder of real test images.")
    return Path(os.environ["KNEEOA_TEST_DATA"])


def measure(*arguments, **options):
    """Seconds and peak GiB of one Python process."""
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024**2


def best_seconds(work, repeats=3, clock=time.perf_counter):
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)
