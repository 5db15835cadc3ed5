"""Taking a shared network's weights ready-made, from the package or from the user's file."""

import shutil
from pathlib import Path

from kneeoa.learning.saved import load_weights
from kneeoa.networks.stored import KINDS, model_file, shipped
from kneeoa.result import Result
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.stage import Stage


def adopt(stage: Stage, result: Result, weights: str) -> bool:
    """Copy the weights into models/ and write `result`. False when they are to be trained."""
    name, own = result.study, stage.input("weights")
    result.metrics["weights"] = weights
    if weights == "train":
        return False
    source = shipped(name) if weights == "shipped" else Path(weights)
    if weights != "shipped" and not source.resolve().is_relative_to(own.resolve()):
        raise InputError(
            f"Expected `{name}.weights` to be shipped, train, or a file under weights/, where DVC "
            f"notices when it changes; found {weights!r}. Copy the file there."
        )
    if load_weights(source, KINDS[name])[1]["simulated"]:
        stage.snapshots[f"{name} weights"] = {"name": weights, "simulated": True}
    shutil.copyfile(source, model_file(stage.output(f"models/{name}")))
    result.not_run["Training and testing"] = f"`{name}.weights` is {weights}."
    result.write(stage)
    return True
