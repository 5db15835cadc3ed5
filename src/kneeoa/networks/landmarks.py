"""The landmark network: 30 points on the joint contours of a right-sided knee."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from kneeoa.imaging.joint import plateau
from kneeoa.imaging.views import cut_views, sample_at, standardise, unit_range, view_grid
from kneeoa.learning.backbones import Trunk
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import load_weights
from kneeoa.learning.settings import Backbone
from kneeoa.learning.task import Batch, Examples, Network
from kneeoa.networks.exposure import log_uniform, uniform, vary_exposure
from kneeoa.runtime.params import Settings
from kneeoa.tables.schema import POINTS

VIEW_WIDTHS = 1.3  # the view's width, in tibial widths
VIEW_RISE = 0.04  # how far its centre lies above the plateau
STRIDE, CHANNELS = 4, 64
# Confidence is the belief that lies this near a point, in tibial widths.
NEAR = 0.04
# On the public crops, negatives score under 0.5 and nearly all other knees over 0.6.
DOUBTFUL, SURER = 0.55, 0.15


class LandmarkDesign(Settings):
    backbone: Backbone
    columns: int = Field(ge=32, multiple_of=8)
    rows: int = Field(ge=32, multiple_of=8)


class LandmarkNetwork(Network):
    """Points come out as (x, y) about the view's middle, in units of its width."""

    def __init__(self, design: LandmarkDesign, from_imagenet: bool = False) -> None:
        super().__init__()
        self.design = design
        self.trunk = Trunk(design.backbone, from_imagenet)
        self.context = nn.Sequential(
            _block(self.trunk.channels + 2, 1), _block(CHANNELS, 2), _block(CHANNELS, 3)
        )
        self.head = nn.Sequential(_block(CHANNELS, 1), nn.Conv2d(CHANNELS, POINTS, 1))
        self.cells: Tensor
        cells = torch.view_as_real(view_grid(design.rows // STRIDE, design.columns // STRIDE))
        self.register_buffer("cells", cells.flatten(0, 1), persistent=False)

    def forward(self, batch: Batch) -> Batch:
        features = self.trunk(standardise(batch["view"]))
        # Neighbouring points of a smooth contour differ only in where they lie.
        places = torch.view_as_real(view_grid(*features.shape[2:])).permute(2, 0, 1).to(features)
        features = self.context(
            torch.cat([features, 4 * places.expand(len(features), -1, -1, -1)], 1)
        )
        size = (self.design.rows // STRIDE, self.design.columns // STRIDE)
        heat = self.head(functional.interpolate(features, size, mode="bilinear"))
        # Half precision would cost more than the accuracy that is wanted.
        with torch.autocast(heat.device.type, enabled=False):
            belief = heat.float().flatten(2).log_softmax(2)
            points = belief.exp() @ self.cells
            is_near = torch.cdist(points, self.cells[None]) < self._near
            confidence = (belief.exp() * is_near).sum(2).mean(1)
        return {"points": points, "confidence": confidence} | (
            {"belief": belief} if self.training else {}
        )

    @property
    def _near(self) -> float:
        return max(NEAR / VIEW_WIDTHS, STRIDE / self.design.columns)

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        # Joint space is a difference of heights, so errors in height count double.
        error = (outputs["points"] - batch["points"]).abs() @ batch["points"].new_tensor([1, 2])
        loss = 30 * error.float().mean()
        if "belief" in outputs:
            distance = torch.cdist(batch["points"], self.cells[None]) * self.design.columns / STRIDE
            loss = loss - ((-(distance**2) / 0.8).softmax(2) * outputs["belief"]).sum(2).mean() / 2
        return {"loss": loss}


def _block(channels: int, dilation: int) -> nn.Module:
    convolution = nn.Conv2d(channels, CHANNELS, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(CHANNELS), nn.ReLU())


def frame(points: np.ndarray) -> tuple[Tensor, Tensor]:
    """The centre and axis of the view that holds these knees level and at the usual size."""
    centre, axis = plateau(points)
    return torch.from_numpy(centre - 1j * VIEW_RISE * axis), torch.from_numpy(VIEW_WIDTHS * axis)


def training_views(batch: Batch, design: LandmarkDesign) -> Batch:
    """Views of annotated windows, framed as carelessly as a first guess may be."""
    points, n = batch["points"], len(batch["points"])
    centres, axes = frame(points.numpy())
    care = uniform(n, 0.2, 1).flatten()
    shift = torch.complex(uniform(n, -0.1, 0.1), uniform(n, -0.13, 0.13)).flatten()
    change = torch.complex(uniform(n, -0.25, 0.25), uniform(n, -0.25, 0.25)).flatten()
    centres, axes = centres + axes * care * shift, axes * (care * change).exp()
    # Stretching the height gives joint spaces that the annotated knees do not have.
    stretch = log_uniform(n, 0.85, 1.18)
    grid = view_grid(design.rows, design.columns)
    grid = torch.complex(grid.real.expand(n, -1, -1), grid.imag / stretch)
    views = sample_at(batch["window"], centres[:, None, None] + axes[:, None, None] * grid)
    inside = (points - centres[:, None]) / axes[:, None]
    targets = torch.stack([inside.real, inside.imag * stretch[:, 0]], 2).float()
    return {"view": vary_exposure(unit_range(views)), "points": targets}


@dataclass(frozen=True)
class Contours:
    points: np.ndarray  # knees by 30, complex, in the windows' pixels
    confidence: np.ndarray
    windows: np.ndarray  # as they were read: with bone bright


def load_landmarks(path: Path) -> LandmarkNetwork:
    weights, description = load_weights(path, "landmarks")
    network = LandmarkNetwork(LandmarkDesign(**description["design"]))
    network.load_state_dict(weights)
    return network.eval()


def find_contours(network: LandmarkNetwork, windows: np.ndarray) -> Contours:
    """Square, right-sided windows, about 1.3 tibial widths across, with the joint near the middle.

    A picture does not say whether it is a negative, as over 1% of the public crops are. So a
    doubtful knee is tried again inverted, and that reading is kept if it is clearly surer.
    """
    windows = np.array(windows, np.float32)
    points, confidence = _look(network, windows)
    if len(doubtful := np.flatnonzero(confidence < DOUBTFUL)):
        other_points, other_confidence = _look(network, -windows[doubtful])
        is_surer = other_confidence > confidence[doubtful] + SURER
        negatives = doubtful[is_surer]
        points[negatives], confidence[negatives] = (
            other_points[is_surer],
            other_confidence[is_surer],
        )
        windows[negatives] *= -1
    return Contours(points, confidence, windows)


def _look(network: LandmarkNetwork, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A first look finds the plateau, and a second, level and to scale, gives the points."""
    images, size = torch.from_numpy(windows), windows.shape[1]
    centres = torch.full([len(images)], complex(0.5, 0.52) * size)
    axes = torch.full([len(images)], complex(size))
    for _ in range(2):
        views = cut_views(images, centres, axes, network.design.rows, network.design.columns)
        found = predict(network, Examples({"view": views.numpy()}, np.arange(len(views))))
        points = centres.numpy()[:, None] + axes.numpy()[:, None] * (found["points"] @ [1, 1j])
        centres, axes = frame(points)
    return points, found["confidence"]
