"""Where a shared network's weights come from: the package, this pipeline, or the user's file."""

import shutil
from pathlib import Path

from kneeoa.learning.saved import load_weights
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.stage import Stage

SHIPPED = Path(__file__).parent / "weights"
NAMES = ("finder", "landmarks")


def shipped(name: str) -> Path:
    return SHIPPED / f"{name}.safetensors"


def model_file(folder: Path) -> Path:
    """The network in models/finder or models/landmarks."""
    return folder / f"{folder.name}.safetensors"


def adopt(stage: Stage, name: str, weights: str) -> bool:
    """Copy shipped or given weights into models/NAME. False when they are to be trained."""
    own = stage.input("weights")
    if weights == "train":
        return False
    source = shipped(name) if weights == "shipped" else Path(weights)
    if weights != "shipped" and not source.resolve().is_relative_to(own.resolve()):
        raise InputError(
            f"Expected `{name}.weights` to be shipped, train, or a file under weights/, where DVC "
            f"notices when it changes; found {weights!r}. Copy the file there."
        )
    if load_weights(source, name)[1]["simulated"]:
        stage.snapshots[f"{name} weights"] = {"name": weights, "simulated": True}
    shutil.copyfile(source, model_file(stage.output(f"models/{name}")))
    return True


def ship(models: Path, package: Path) -> None:
    """Copy a run's networks into a package's `weights` folder. This is `make weights`."""
    files = [model_file(models / name) for name in NAMES]
    for file in files:
        if load_weights(file, file.stem)[1]["simulated"]:
            raise InputError(f"{file} learnt from simulated data. Run the `public` preset first.")
    for file in files:
        shutil.copyfile(file, package / file.name)
