"""Arithmetic for the `full` preset on all of OAI. It counts operations, and times nothing."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import _tools  # noqa: F401
import pandas as pd
from support.repository import PROJECT

from kneeoa.api import planning, workloads
from kneeoa.runtime.params import read_yaml

ASSUMED_OPERATIONS_PER_S = 50e12


def rows(masked=0, **parts):
    table = pd.DataFrame({"part": [part for part, count in parts.items() for _ in range(count)]})
    return table.assign(mask=pd.Series(["mask"] * masked), kl=0, month=0, last_contact_month=108)


COHORTS = {
    "tkr": rows(pairs=728, pretrain=7500),
    "t2": rows(507, any=25_729),
    "shape": rows(train=6400, other=8500),
    "phenotype": rows(507, train=1000, target=50, other=2100),
    "pain": rows(any=567),
    "grader": rows(any=8900),
}

if __name__ == "__main__":
    full = read_yaml(PROJECT / "presets/full.yaml")
    for study, describe in (workloads.STUDIES | {"grader": workloads.grader}).items():
        with TemporaryDirectory() as name:
            for table in ("knees", "scans", "xray_readings", "people"):
                COHORTS[study].to_parquet(Path(name, f"{table}.parquet"))
            load = describe(Path(name), full if study == "grader" else full[study])
        total = math.fsum(n * planning.operations(*network) for *network, n in load.networks)
        hours = total / ASSUMED_OPERATIONS_PER_S / 3600
        print(f"{study}: {hours:.1f} GPU-hours, {planning.disk_gb(load):.0f} GB")
