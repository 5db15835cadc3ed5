"""Grad-CAM (Selvaraju et al. 2017)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def grad_cam(
    features: Tensor, score: Callable[[Tensor], Tensor], shape: tuple[int, int]
) -> np.ndarray:
    """Where each feature map (batch, channels, y, x) raises its `score`, resized to `shape`."""
    features = features.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(score(features).sum(), features)
    heat = (gradient.mean((2, 3), keepdim=True) * features).sum(1, keepdim=True).relu()
    return functional.interpolate(heat, shape, mode="bilinear")[:, 0].detach().cpu().numpy()
