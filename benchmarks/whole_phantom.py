"""All the studies on the phantom from a cold start, stage by stage, and then with nothing to do."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from _tools import best_seconds
from support.repository import Repository


def peak_memory(process, peak):
    while process.poll() is None:
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
            peak[0] = max(peak[0], sum(member.memory_info().rss for member in family))
        time.sleep(0.5)


def run(repository):
    start = last = time.perf_counter()
    options = {
        "cwd": repository.root,
        "env": repository.env,
        "stdout": subprocess.PIPE,
        "text": True,
    }
    with subprocess.Popen(["dvc", "repro"], **options) as process:
        threading.Thread(target=peak_memory, args=(process, peak := [0]), daemon=True).start()
        for line in process.stdout:
            if line.startswith("Running stage"):
                print(
                    f"{time.perf_counter() - last:.0f} s\n{line.split()[-1]} ", end="", flush=True
                )
                last = time.perf_counter()
    assert process.returncode == 0
    minutes = (time.perf_counter() - start) / 60
    print(
        f"\nIn all: {minutes:.1f} minutes; all processes together peaked at {peak[0] / 1e9:.1f} GB"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        repository = Repository.create(Path(name, "study"), {}, os.cpu_count())
        del repository.env["OMP_NUM_THREADS"]
        run(repository)
        print(f"An idle `dvc repro`: {best_seconds(lambda: repository.run('dvc', 'repro')):.1f} s")
        print(f"`kneeoa --help`: {best_seconds(lambda: repository.kneeoa('--help')):.2f} s")
