"""The image stages on a phantom and on one ten times its size: python scaling.py [PEOPLE]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from _tools import measure
from support.repository import SMALL, Repository

STAGES = [
    "phantom", "tables", "landmarks", "finder", "locate", "tkr_cohort", "tkr_prepare",
    "shape_cohort", "shape_prepare", "pain_cohort", "pain_prepare", "t2_cohort", "t2_segment",
    "t2_measure", "phenotype_cohort", "phenotype_prepare",
]  # fmt: skip
if __name__ == "__main__":
    smallest = int(sys.argv[1]) if sys.argv[1:] else 600
    for people in (smallest, 10 * smallest):
        sizes = {"phantom.oai_people": people, "phantom.mri_people": people * 3 // 20}
        with TemporaryDirectory() as name:
            repository = Repository.create(
                Path(name, "study"), SMALL | sizes | {"landmarks.train.epochs": 4}
            )
            for stage in STAGES:
                seconds, peak = measure(
                    "-m", "kneeoa", "stage", stage, cwd=repository.root, env=repository.env
                )
                print(f"{people} people, {stage}: {seconds:.0f} s, {peak:.2f} GiB", flush=True)
            for study in ("tkr", "shape", "pain", "t2", "phenotype"):
                assert repository.json(f"data/prepared/{study}/status.json")["status"] == "run"
