"""Running a trained network. It is apart from the trainer, which is slow to import."""

from collections import defaultdict

import numpy as np
import torch

from kneeoa.learning.devices import choose_device
from kneeoa.learning.task import Examples, Network


@torch.no_grad()
def predict(network: Network, examples: Examples, batch_size: int = 16) -> dict[str, np.ndarray]:
    device = choose_device()
    network.to(device).eval()
    outputs = defaultdict(list)
    for batch in examples.batches(batch_size):
        for name, value in network({k: v.to(device) for k, v in batch.items()}).items():
            outputs[name].append(value.float().cpu().numpy())
    return {name: np.concatenate(parts) for name, parts in outputs.items()}
