"""One training step of the phenotype classifier at the `full` size: 128 voxels a side, batch 2."""

import resource

import torch
from _tools import best_seconds
from support.repository import PROJECT

from kneeoa.runtime.params import read_yaml
from kneeoa.studies.phenotype.networks import Classifier
from kneeoa.studies.phenotype.settings import ClassifierSettings

if __name__ == "__main__":
    full = read_yaml(PROJECT / "presets/full.yaml")["phenotype"]
    network = Classifier(ClassifierSettings(**full["classifier"]))
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    batch = {"image": torch.randn(2, *full["crop"]["size"]), "label": torch.tensor([0.0, 1.0])}

    def step():
        optimiser.zero_grad()
        network.measure(network(batch), batch)["loss"].backward()
        optimiser.step()

    seconds = best_seconds(step, 2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
    print(f"{seconds:.1f} s; peak {peak:.1f} GiB")
