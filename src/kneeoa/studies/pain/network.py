"""The paper's small network, shared by a knee's four slices."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kneeoa.learning.activation import grad_cam
from kneeoa.learning.augment import random_contrast, random_crop
from kneeoa.learning.task import Batch, Network
from kneeoa.studies.pain.settings import CLASSES

POOLED_AFTER = (0, 1, 2)
SHIFT_SHARE = 0.05


class SliceNetwork(Network):
    """Five convolutions, three pools, three linear layers. A knee's logits are its slices' mean."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for number, (before, after) in enumerate(zip([1, *widths], widths, strict=False)):
            layers += [
                nn.Conv2d(before, after, 3, padding=1, bias=False),
                nn.BatchNorm2d(after),
                nn.ReLU(),
            ]
            layers += [nn.MaxPool2d(2)] if number in POOLED_AFTER else []
        self.trunk = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        width = widths[-1]
        self.head = nn.Sequential(
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, len(CLASSES)),
        )

    def maps(self, slices: Tensor) -> Tensor:
        """Knees by slices by pixels, to one feature map for each slice."""
        slices, size = slices.float(), slices.shape[-1]
        if self.training:
            padded = functional.pad(slices, [round(SHIFT_SHARE * size)] * 4, mode="replicate")
            slices = random_contrast(random_crop(padded, size, size), 0.1)
        return self.trunk(
            slices.flatten(0, 1)[:, None].contiguous(memory_format=torch.channels_last)
        )

    def logits(self, maps: Tensor, knees: int) -> Tensor:
        return self.head(maps.mean((2, 3))).unflatten(0, (knees, -1)).mean(1)

    def forward(self, batch: Batch) -> Batch:
        maps, knees = self.maps(batch["slices"]), len(batch["slices"])
        return {
            "logits": self.logits(maps, knees),
            "features": maps.mean((2, 3)).reshape(knees, -1),
        }

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        logits, classes = outputs["logits"], batch["pain_class"]
        accuracy = (logits.argmax(1) == classes).float().mean()
        return {"loss": functional.cross_entropy(logits, classes), "accuracy": accuracy}

    def activation(self, slices: np.ndarray) -> np.ndarray:
        """Grad-CAM of one knee's predicted class, as grey levels on one scale for its slices."""
        self.cpu().eval()
        with torch.no_grad():
            maps = self.maps(torch.from_numpy(slices)[None])
        heat = grad_cam(maps, lambda found: self.logits(found, 1).amax(1), slices.shape[1:])
        return (255 * heat / (heat.max() or 1)).astype(np.uint8)
