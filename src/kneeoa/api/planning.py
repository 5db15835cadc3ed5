"""Each cohort's size, and a rough estimate of a run's time and disk, before starting it."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import torch
from joblib import cpu_count
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from kneeoa.api import workloads
from kneeoa.api.choices import read_params
from kneeoa.api.tracking import DVC
from kneeoa.api.workloads import Workload
from kneeoa.learning.devices import choose_device, gpus
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import read_json
from kneeoa.runtime.local import read_local
from kneeoa.runtime.stage import STATUS_FILE

TABLES = Path("data/tables/primary")
BYTES_PER_CORE_S, SECONDS_PER_IMAGE = 60e6, 0.03
STAGES_START_S = 45
# Whole networks reach about this share of a bare convolution's speed, and pay for each example.
EFFICIENCY, SECONDS_PER_PASS = 0.6, 3e-4
COPIES = 3  # the output, DVC's cache, and the scratch folder


def plan() -> pd.DataFrame:
    """It builds the tables and cohorts, which the run then reuses."""
    params = read_params()
    rows: list[dict[str, object]] = []
    stages = [f"{study}_cohort" for study in workloads.STUDIES]
    if subprocess.run([*DVC, "repro", "--quiet", *stages], check=False).returncode:
        raise InputError("The cohorts could not be built. Mend the error above.")
    loads = {}
    for study, describe in workloads.STUDIES.items():
        cohort = Path("data/cohorts", study)
        if (status := read_json(cohort / STATUS_FILE))["status"] == "run":
            loads[study] = describe(cohort, params[study])
        else:
            reason = status["reason"].partition("\n")[0]
            rows.append({"study": study, "cohort": f"Not run. {reason}"})
    if params["grader"]["weights"] == "train":
        loads["grader"] = workloads.grader(TABLES, params)
    sizes = pd.read_parquet(TABLES / "images.parquet").groupby("view")["size_bytes"].mean()
    speed = _operations_per_second() * max(1, len(gpus()))
    for study, load in loads.items():
        estimate = {"hours": _seconds(load, sizes, speed) / 3600, "disk_gb": disk_gb(load)}
        rows.append({"study": study, "cohort": load.cohort, **estimate})
    return pd.DataFrame(rows, columns=["study", "cohort", "hours", "disk_gb"])


def disk_gb(load: Workload) -> float:
    return COPIES * 2 * load.stored_values / 1e9


def _seconds(load: Workload, sizes: pd.Series, speed: float) -> float:
    reading = sum(
        count * (SECONDS_PER_IMAGE + sizes.fillna(0).get(view, 0) / BYTES_PER_CORE_S)
        for view, count in load.images.items()
    )
    computing = sum(
        passes * (operations(build, shape) / speed + SECONDS_PER_PASS)
        for build, shape, passes in load.networks
    )
    return STAGES_START_S + reading / (read_local().workers or cpu_count()) + computing


def operations(build: Callable[[], nn.Module], shape: tuple[int, ...]) -> float:
    """Of one forward pass, counted without running it."""
    network = build().eval().to("meta")
    with FlopCounterMode(display=False) as counter:
        network(torch.empty(1, *shape, device="meta"))
    return counter.get_total_flops()


@torch.no_grad()
def _operations_per_second() -> float:
    device = choose_device()
    shape = (8 if device == "cpu" else 256, 64, 56, 56)
    layer = nn.Conv2d(64, 64, 3, padding=1).to(device).to(memory_format=torch.channels_last)
    images, times = torch.randn(shape, device=device).to(memory_format=torch.channels_last), []
    with torch.autocast(device, enabled=device != "cpu"):
        for _ in range(8):
            start = time.perf_counter()
            layer(images)[0, 0, 0, 0].item()
            times.append(time.perf_counter() - start)
    return EFFICIENCY * 2 * 9 * 64 * images.numel() / min(times)
