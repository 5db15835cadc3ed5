"""Fetching the ImageNet weights ahead of a run on nodes without internet."""

from collections.abc import Iterator
from typing import Any

from huggingface_hub.constants import HF_HUB_CACHE

from kneeoa.api.choices import read_params
from kneeoa.learning.backbones import Trunk
from kneeoa.learning.settings import Backbone
from kneeoa.runtime.params import validate


def fetch_weights() -> tuple[list[str], str]:
    """The backbones that params.yaml starts from ImageNet, and the folder that now holds them."""
    wanted = {found.name: found for found in _backbones(read_params()) if found.imagenet}
    for backbone in wanted.values():
        Trunk(backbone, from_imagenet=True)
    return list(wanted), HF_HUB_CACHE


def _backbones(tree: dict[str, Any]) -> Iterator[Backbone]:
    for key, value in tree.items():
        if key == "backbone":
            yield validate(Backbone, value, "a `backbone` in params.yaml")
        elif isinstance(value, dict):
            yield from _backbones(value)
