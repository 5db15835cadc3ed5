"""Convolutional trunks from timm, for one-channel images."""

import os

import torch
from torch import Tensor, nn

from kneeoa.learning.migrations import drop_unused_blocks
from kneeoa.learning.settings import Backbone
from kneeoa.runtime.errors import InputError

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import timm
from timm.models import EfficientNetFeatures, MobileNetV3Features


class Trunk(nn.Module):
    """Images (batch, rows, columns) to the feature map of the backbone's last kept stage."""

    def __init__(self, settings: Backbone, from_imagenet: bool) -> None:
        super().__init__()
        try:
            self.stages = timm.create_model(
                settings.name,
                pretrained=from_imagenet and settings.imagenet,
                features_only=True,
                out_indices=[settings.stages],
            )
        except Exception as error:  # timm and the hub client raise many unrelated types
            raise InputError(
                f"Expected a timm model that can be loaded, and {settings.name} failed: {error}\n"
                "Check the name. ImageNet weights come from huggingface.co once; on a machine "
                "without internet, copy the Hugging Face cache there and set HF_HUB_OFFLINE=1."
            ) from error
        self.channels: int = self.stages.feature_info.channels()[0]
        # These two would also keep and run the blocks after the last one used.
        if isinstance(self.stages, EfficientNetFeatures | MobileNetV3Features):
            del self.stages.blocks[self.stages.feature_info.get("stage")[0] :]
            self.stages.register_load_state_dict_pre_hook(drop_unused_blocks)
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        colour = images[:, None].expand(-1, 3, -1, -1)
        return self.stages(colour.contiguous(memory_format=torch.channels_last))[0]
