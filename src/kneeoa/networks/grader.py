"""The KL grader: one trunk on a strip across the joint, levelled and scaled by the landmarks."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from kneeoa.imaging.joint import plateau
from kneeoa.imaging.views import cut_views, sample_at, standardise, unit_range, view_grid
from kneeoa.learning.backbones import Trunk
from kneeoa.learning.saved import load_weights
from kneeoa.learning.settings import Backbone
from kneeoa.learning.task import Batch, Network
from kneeoa.networks.exposure import chance, log_uniform, uniform, vary_exposure
from kneeoa.networks.stored import KINDS
from kneeoa.runtime.params import Settings

GRADES = 5
CHANCES = [f"p_kl{grade}" for grade in range(GRADES)]
STRIP_WIDTHS, STRIP_RISE = 1.22, 0.04  # in tibial widths


class GraderDesign(Settings):
    backbone: Backbone
    columns: int = Field(ge=32)
    rows: int = Field(ge=32)


class GraderNetwork(Network):
    def __init__(self, design: GraderDesign, from_imagenet: bool = False) -> None:
        super().__init__()
        self.design = design
        self.trunk = Trunk(design.backbone, from_imagenet)
        self.norm = nn.LayerNorm(2 * self.trunk.channels)
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * self.trunk.channels, GRADES))
        # Both are fitted after training: one calibrates, the other gives the log odds of surgery.
        self.temperature = nn.Buffer(torch.ones(()))
        self.replacement = nn.Linear(2 * self.trunk.channels + 1, 1).requires_grad_(False)

    def forward(self, batch: Batch) -> Batch:
        """Outside training, the mean of each strip and its mirror image."""
        strip = standardise(batch["strip"].float())
        if self.training:
            return {"logits": self.head(self.pool(self.trunk(strip)))}
        features = self.pool(self.trunk(torch.cat([strip, strip.flip(2)])))
        features = features.unflatten(0, (2, -1)).mean(0)
        logits = self.head(features) / self.temperature
        expected = logits.softmax(1) @ torch.arange(GRADES).to(logits)
        summary = torch.cat([expected[:, None], features], 1)
        return {"logits": logits, "summary": summary, "tkr": self.replacement(summary)[:, 0]}

    def pool(self, maps: Tensor) -> Tensor:
        """A grade follows the worst spot, which a mean alone would dilute."""
        return self.norm(torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1))

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        logits, kl = outputs["logits"].float(), batch["kl"]
        at_most = logits.softmax(1).cumsum(1)[:, :-1].clamp(1e-5, 1 - 1e-5)
        is_at_most = kl[:, None] <= torch.arange(GRADES - 1, device=kl.device)
        # Each boundary between grades is a question of its own, so a far miss costs more.
        ordinal = -torch.where(is_at_most, at_most, 1 - at_most).log().sum(1).mean()
        return {
            "loss": (functional.cross_entropy(logits, kl) + ordinal) / 2,
            "accuracy": (logits.argmax(1) == kl).float().mean(),
        }


def frame(points: np.ndarray) -> tuple[Tensor, Tensor]:
    centre, axis = plateau(points)
    return torch.from_numpy(centre - 1j * STRIP_RISE * axis), torch.from_numpy(STRIP_WIDTHS * axis)


def strips(batch: Batch, design: GraderDesign) -> Batch:
    """Each right-sided `window` cut along its `points`."""
    centres, axes = frame(batch["points"].numpy())
    strip = cut_views(batch["window"], centres, axes, design.rows, design.columns)
    return {"strip": strip, "kl": batch["kl"]}


def training_strips(batch: Batch, design: GraderDesign) -> Batch:
    n = len(batch["points"])
    centres, axes = frame(batch["points"].numpy())
    shift = torch.complex(uniform(n, -0.03, 0.03), uniform(n, -0.03, 0.03))
    change = torch.complex(uniform(n, -0.07, 0.07), uniform(n, -0.06, 0.06)).exp()
    grid = view_grid(design.rows, design.columns).expand(n, -1, -1)
    grid = torch.where(chance(n, 0.5), grid.flip(2), grid)
    positions = centres[:, None, None] + axes[:, None, None] * (shift + change * grid)
    views = unit_range(sample_at(batch["window"], positions))
    # The other half keep their fine texture, which sharpening and noise would mask.
    views = torch.where(chance(n, 0.5), vary_exposure(views), views ** log_uniform(n, 0.7, 1.5))
    return {"strip": views, "kl": batch["kl"]}


def load_grader(path: Path) -> tuple[GraderNetwork, dict[str, Any]]:
    weights, description = load_weights(path, KINDS["grader"])
    network = GraderNetwork(GraderDesign(**description["design"]))
    network.load_state_dict(weights)
    return network.eval(), description


def chosen_grade(chances: np.ndarray) -> np.ndarray:
    """The median grade. It is 2 or more exactly when osteoarthritis is more likely than not."""
    return (chances.cumsum(axis=-1) < 0.5).sum(axis=-1)
