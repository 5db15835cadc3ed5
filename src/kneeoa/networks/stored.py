"""Where the shared networks' weights lie, in the package and in a run."""

import shutil
from pathlib import Path

from kneeoa.learning.saved import load_weights
from kneeoa.runtime.errors import InputError

SHIPPED = Path(__file__).parent / "weights"
# Each network's kind, as its file states it. A plain "grader" is study 1's pre-trained trunk.
KINDS = {"finder": "finder", "landmarks": "landmarks", "grader": "KL grader"}
SEEN = "people.parquet"  # beside a network that this pipeline trained: whom it learnt from


def shipped(name: str) -> Path:
    return SHIPPED / f"{name}.safetensors"


def model_file(folder: Path) -> Path:
    """The network in models/finder, models/landmarks or models/grader."""
    return folder / f"{folder.name}.safetensors"


def ship(models: Path, package: Path) -> None:
    """Copy a run's networks into a package's `weights` folder. This is `make weights`."""
    files = [model_file(models / name) for name in KINDS]
    for file in files:
        if load_weights(file, KINDS[file.stem])[1]["simulated"]:
            raise InputError(f"{file} learnt from simulated data. Run the `public` preset first.")
    for file in files:
        shutil.copyfile(file, package / file.name)
