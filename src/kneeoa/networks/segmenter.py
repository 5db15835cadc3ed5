"""The MRI segmenter that the studies share: MONAI's V-Net, or its form of nnU-Net."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from monai.losses import DiceLoss
from monai.networks.nets import DynUNet, VNet
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional

from kneeoa.imagefiles.volumes import Volume
from kneeoa.imaging.mri.grids import Grid
from kneeoa.learning.augment import random_contrast, random_motion
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import load_weights
from kneeoa.learning.task import Batch, Examples, Network

KIND = "segmenter"
TURN, SHIFT = math.radians(5), 0.04
VNET_MULTIPLE, SMALL_VOLUME = 16, 100_000
BACKGROUND_LOGIT = 4


class SegmenterDesign(Grid):
    architecture: Literal["vnet", "dynunet"]
    filters: list[PositiveInt] = Field(min_length=3)  # DynUNet's, by level; V-Net's are fixed
    # Mirrored scans leave only anatomy to tell medial from lateral. Otherwise position is an input.
    mirror: bool

    @model_validator(mode="after")
    def _can_be_halved(self) -> Self:
        if self.architecture == "vnet" and any(length % VNET_MULTIPLE for length in self.size):
            raise ValueError(f"V-Net needs each size to be a multiple of {VNET_MULTIPLE}")
        return self

    @property
    def channels(self) -> int:
        return 1 if self.mirror else 4

    def grid(self) -> Grid:
        """For workers, which can load this class without torch."""
        return Grid(size=self.size, spacing_mm=self.spacing_mm)


class Segmenter(Network):
    """Label n is `structures[n - 1]`."""

    def __init__(self, design: SegmenterDesign, structures: list[str]) -> None:
        super().__init__()
        self.design, self.structures = design, structures
        inputs, outputs = design.channels, len(structures) + 1
        self.layers = (
            VNet(3, inputs, outputs)
            if design.architecture == "vnet"
            else DynUNet(
                3, inputs, outputs, filters=design.filters, res_block=True, **_levels(design)
            )
        )
        for block in list(self.layers.modules()):
            for name, layer in block.named_children():
                # The same sums, without the copy that instance norm makes of channels-last data.
                if isinstance(layer, nn.InstanceNorm3d):
                    setattr(block, name, nn.GroupNorm(layer.num_features, layer.num_features))
        # Starting from "nearly all background" saves the epochs spent on learning just that.
        last = [layer for layer in self.layers.modules() if isinstance(layer, nn.Conv3d)][-1]
        nn.init.constant_(last.get_parameter("bias")[:1], BACKGROUND_LOGIT)
        self.to(memory_format=torch.channels_last_3d)
        self.dice = DiceLoss(include_background=False, to_onehot_y=True, softmax=True, batch=True)

    def forward(self, batch: Batch) -> Batch:
        image, outputs = batch["image"].float(), {}
        if self.training:
            grid = random_motion(image, TURN, SHIFT, self.design.mirror)
            image, outputs["grid"] = random_contrast(_moved(image, grid, "bilinear"), 0.15), grid
        channels = [image]
        if not self.design.mirror:
            axes = [torch.linspace(-1.7, 1.7, n, device=image.device) for n in image.shape[1:]]
            channels += [place.expand_as(image) for place in torch.meshgrid(*axes, indexing="ij")]
        stacked = torch.stack(channels, 1).contiguous(memory_format=torch.channels_last_3d)
        logits = self.layers(stacked)
        if "labels" not in batch:
            return {"labels": logits.max(1).indices}
        return outputs | {"logits": logits}

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        labels = batch["labels"].float()
        if "grid" in outputs:
            labels = _moved(labels, outputs["grid"], "nearest")
        logits = outputs["logits"].float()
        loss = functional.cross_entropy(logits, labels.long()) + self.dice(logits, labels[:, None])
        # Cartilage is a hundredth of a scan, so its small plates would be learnt very late. Asking
        # which plate a cartilage voxel is in hastens that, and unlike class weights moves no edge.
        which = functional.cross_entropy(logits[:, 1:], labels.long() - 1, ignore_index=-1)
        return {"loss": loss + which.nan_to_num()}

    def segment(self, scan: Volume) -> np.ndarray:
        """Labels on the scan's own grid."""
        # On a CPU, torch convolves one small volume more slowly than two.
        rows = np.zeros(2 if math.prod(self.design.size) < SMALL_VOLUME else 1, int)
        found = predict(self, Examples({"image": self.design.view(scan)[None]}, rows))
        labels, shape = found["labels"][0].astype(np.uint8), scan.voxels.shape[1:]
        return scan.medial_first(self.design.restore_labels(labels, shape, scan.spacing_mm))

    def description(self) -> dict[str, Any]:
        return {"design": self.design.model_dump(), "structures": self.structures}


def _moved(volumes: Tensor, grid: Tensor, mode: str) -> Tensor:
    return functional.grid_sample(volumes[:, None], grid, mode, "border", False)[:, 0]


def _levels(design: SegmenterDesign) -> dict[str, list[list[int]]]:
    """nnU-Net's rule: an axis takes part once its voxels are under twice the finest."""
    size, spacing = np.array(design.size), np.array(design.spacing_mm)
    kernels, strides = [], [[1, 1, 1]]
    for _ in design.filters:
        is_fine = spacing < 2 * spacing.min()
        kernels.append(np.where(is_fine, 3, 1).tolist())
        stride = np.where(is_fine & (size % 2 == 0) & (size >= 8), 2, 1)
        size, spacing = size // stride, spacing * stride
        strides.append(stride.tolist())
    return {"kernel_size": kernels, "strides": strides[:-1], "upsample_kernel_size": strides[1:-1]}


def load_segmenter(path: Path) -> tuple[Segmenter, dict[str, Any]]:
    weights, description = load_weights(path, KIND)
    network = Segmenter(SegmenterDesign(**description["design"]), description["structures"])
    network.load_state_dict(weights)
    return network.eval(), description


def cached_segmenter(path: Path) -> Segmenter:
    """For workers, which meet the same file with every scan."""
    return _load_once(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(2)
def _load_once(path: Path, modified_ns: int) -> Segmenter:
    return load_segmenter(path)[0]
