"""Random variation, for networks that must cope with any scanner."""

import math

import torch
from torch import Tensor

from kneeoa.imaging.views import local_mean


def uniform(count: int, low: float, high: float) -> Tensor:
    """One value per image, shaped to broadcast over its pixels."""
    return torch.empty(count, 1, 1).uniform_(low, high)


def log_uniform(count: int, low: float, high: float) -> Tensor:
    return uniform(count, math.log(low), math.log(high)).exp()


def chance(count: int, probability: float) -> Tensor:
    return uniform(count, 0, 1) < probability


def vary_exposure(images: Tensor) -> Tensor:
    """Images from 0 to 1, with another tone curve, sharpness, edge enhancement and noise."""
    n = len(images)
    images = images.clamp(min=0) ** log_uniform(n, 0.55, 2.0)
    images = images + uniform(n, -0.8, 0.8) * (images - local_mean(images, 3))
    images = images + chance(n, 0.4) * uniform(n, 0, 1.8) * (images - local_mean(images, 11))
    return images + log_uniform(n, 0.001, 0.025) * torch.randn_like(images)
