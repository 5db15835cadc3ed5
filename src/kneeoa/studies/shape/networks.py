"""One network for every model: any of a patch trunk, a whole-joint trunk and JS2, into one head."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kneeoa.learning.augment import central_crop, random_contrast, random_crop
from kneeoa.learning.backbones import Trunk
from kneeoa.learning.task import Batch, Network
from kneeoa.runtime.shards import Shard
from kneeoa.studies.shape.patches import PATCH_CROP
from kneeoa.studies.shape.settings import NetworkSettings

HIDDEN = 128
PATCH_CHANNELS = (32, 64, 128)
JOINT_MARGIN = 8  # pixels of the joint view that are left for random shifts


@dataclass(frozen=True)
class Design:
    """Each field but `dropout` names an array of the batch."""

    distances: str | None = None
    patches: str | None = None
    joint: str | None = None
    dropout: float = 0.3

    @property
    def inputs(self) -> list[str]:
        return [name for name in (self.distances, self.patches, self.joint) if name]


DESIGNS = {
    "js2": Design("js2", dropout=0),
    "js2_relative": Design("js2_relative", dropout=0),
    "texture": Design(patches="patch", dropout=0.5),
    "fusion": Design("js2", "patch"),
    "fusion_margins": Design("js2", "margins"),
    "joint": Design(joint="joint"),
    "joint_js2": Design("js2", joint="joint"),
}


class ShapeNetwork(Network):
    def __init__(
        self,
        design: Design,
        settings: NetworkSettings,
        arrays: Mapping[str, np.ndarray | Shard],
        rows: np.ndarray,
    ) -> None:
        """Distances are scaled on the training `rows` of `arrays`."""
        super().__init__()
        self.design, self.settings = design, settings
        features = 0
        if design.patches:
            self.patch_trunk = _patch_trunk(arrays[design.patches].shape[1])
            features += PATCH_CHANNELS[-1] * (PATCH_CROP // 2 ** len(PATCH_CHANNELS)) ** 2
        if design.joint:
            self.joint_trunk = Trunk(settings.backbone, from_imagenet=True)
            features += self.joint_trunk.channels
        if design.distances:
            distances = torch.from_numpy(arrays[design.distances][rows])
            self.mean = nn.Buffer(distances.mean(0))
            self.scaling = nn.Buffer(_scaling(distances, settings.whitening_floor))
            features += distances.shape[1]
        self.head = nn.Sequential(
            nn.Linear(features, HIDDEN),
            nn.BatchNorm1d(HIDDEN),
            nn.ReLU(),
            nn.Dropout(design.dropout),
            nn.Linear(HIDDEN, 1),
        )

    def forward(self, batch: Batch) -> Batch:
        features = []
        if self.design.patches:
            features.append(self.patch_trunk(self._patches(batch[self.design.patches].float())))
        if self.design.joint:
            features.append(
                self.joint_trunk(self._joint(batch[self.design.joint].float())).mean((2, 3))
            )
        if self.design.distances:
            with torch.autocast(self.mean.device.type, enabled=False):  # whitening needs 32 bits
                features.append(self._distances(batch[self.design.distances]))
        return {"logit": self.head(torch.cat(features, 1))[:, 0]}

    def _distances(self, distances: Tensor) -> Tensor:
        if self.training:
            spread = self.settings.distance_noise * self.mean.max()  # about a tibial width
            distances = distances + spread * torch.randn_like(distances)
        return (distances - self.mean) @ self.scaling

    def _patches(self, patches: Tensor) -> Tensor:
        if self.training:
            patches = random_crop(patches, PATCH_CROP, PATCH_CROP)
        elif self.settings.scale_test_patches == "crop":
            patches = central_crop(patches, PATCH_CROP, PATCH_CROP)
        else:
            patches = functional.interpolate(patches, PATCH_CROP, mode="bilinear")
        if self.settings.standardise_patches:
            patches = functional.instance_norm(patches)
        return patches.contiguous(memory_format=torch.channels_last)

    def _joint(self, views: Tensor) -> Tensor:
        rows, columns = (length - JOINT_MARGIN for length in views.shape[1:])
        if self.training:
            return random_contrast(random_crop(views, rows, columns), 0.2)
        return central_crop(views, rows, columns)

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        return {
            "loss": functional.binary_cross_entropy_with_logits(outputs["logit"], batch["has_oa"]),
            "accuracy": ((outputs["logit"] > 0) == batch["has_oa"]).float().mean(),
        }


def _scaling(distances: Tensor, floor: float | None) -> Tensor:
    """A matrix that z-scores the distances and, given a `floor`, also whitens them.

    Neighbouring distances are nearly copies of each other. Without whitening, the small differences
    between them, which hold the shape of a margin, take many more epochs to learn.
    """
    scale = torch.diag(1 / (distances.double().std(0) + 1e-6))
    if floor is None:
        return scale.float()
    variances, axes = torch.linalg.eigh(torch.cov((distances.double() @ scale).T))
    return (scale @ (axes / (variances + floor).sqrt()) @ axes.T).float()


def _patch_trunk(channels: int) -> nn.Module:
    layers: list[nn.Module] = []
    for width in PATCH_CHANNELS:
        layers += [
            nn.Conv2d(channels, width, 3, padding=1),
            nn.BatchNorm2d(width),
            nn.MaxPool2d(2),
            nn.ReLU(),
        ]
        channels = width
    return nn.Sequential(*layers, nn.Flatten())
