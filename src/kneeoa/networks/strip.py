"""One network of the grader: a trunk on a strip across the joint, levelled by the landmarks."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from kneeoa.imaging.joint import plateau
from kneeoa.imaging.views import (
    cut_along,
    local_contrast,
    sample_at,
    standardise,
    unit_range,
    view_grid,
)
from kneeoa.learning.backbones import Trunk
from kneeoa.learning.settings import Backbone
from kneeoa.learning.task import Batch, Network
from kneeoa.networks.exposure import chance, log_uniform, uniform, vary_exposure
from kneeoa.runtime.params import Settings

GRADES = 5
STRIP_WIDTHS, STRIP_RISE, DETAIL_WIDTHS = 1.22, 0.04, 0.09  # in tibial widths


class StripDesign(Settings):
    backbone: Backbone
    columns: int = Field(ge=32)
    rows: int = Field(ge=32)
    # The share of the middle that is left out, so that the margins get more pixels.
    gap: float = Field(0, ge=0, le=0.7)
    even_contrast: bool = False

    @property
    def steps(self) -> float:
        """Pixels to the strip's whole width, gap included."""
        return self.columns / (1 - self.gap)

    def grid(self) -> Tensor:
        whole = view_grid(self.rows, self.columns)
        return whole * (1 - self.gap) + whole.real.sign() * self.gap / 2


class StripNetwork(Network):
    def __init__(self, design: StripDesign, from_imagenet: bool = False) -> None:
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
        strip = self.normalise(batch["strip"].float())
        if self.training:
            return {"logits": self.head(self.pool(self.trunk(strip)))}
        features = self.pool(self.trunk(torch.cat([strip, strip.flip(2)])))
        features = features.unflatten(0, (2, -1)).mean(0)
        logits = self.head(features) / self.temperature
        expected = logits.softmax(1) @ torch.arange(GRADES).to(logits)
        summary = torch.cat([expected[:, None], features], 1)
        return {"logits": logits, "summary": summary, "tkr": self.replacement(summary)[:, 0]}

    def normalise(self, strip: Tensor) -> Tensor:
        strip = standardise(strip)
        if not self.design.even_contrast:
            return strip
        # The shading of soft tissue is many times as strong as the edge of a small osteophyte.
        size = 2 * round(DETAIL_WIDTHS / STRIP_WIDTHS * self.design.steps / 2) + 1
        pieces = strip.chunk(2 if self.design.gap else 1, 2)
        return torch.cat([local_contrast(piece, size) for piece in pieces], 2)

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


def cut_strips(windows: Tensor, points: np.ndarray, design: StripDesign) -> Tensor:
    """Each right-sided window cut along its points."""
    return cut_along(windows, *frame(points), design.grid(), design.steps)


def strips(batch: Batch, design: StripDesign) -> Batch:
    strip = cut_strips(batch["window"], batch["points"].numpy(), design)
    return {"strip": strip, "kl": batch["kl"]}


def training_strips(batch: Batch, design: StripDesign) -> Batch:
    n = len(batch["points"])
    centres, axes = frame(batch["points"].numpy())
    shift = torch.complex(uniform(n, -0.03, 0.03), uniform(n, -0.03, 0.03))
    change = torch.complex(uniform(n, -0.07, 0.07), uniform(n, -0.06, 0.06)).exp()
    grid = design.grid().expand(n, -1, -1)
    grid = torch.where(chance(n, 0.5), grid.flip(2), grid)
    positions = centres[:, None, None] + axes[:, None, None] * (shift + change * grid)
    views = unit_range(sample_at(batch["window"], positions))
    # The other half keep their fine texture, which sharpening and noise would mask.
    views = torch.where(chance(n, 0.5), vary_exposure(views), views ** log_uniform(n, 0.7, 1.5))
    return {"strip": views, "kl": batch["kl"]}
