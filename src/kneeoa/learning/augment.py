"""Batch augmentation, on the batch's own device."""

import torch
from torch import Tensor
from torch.nn import functional


def central_crop(images: Tensor, rows: int, columns: int) -> Tensor:
    top, left = (images.shape[-2] - rows) // 2, (images.shape[-1] - columns) // 2
    return images[..., top : top + rows, left : left + columns]


def random_crop(images: Tensor, rows: int, columns: int) -> Tensor:
    tops = torch.randint(images.shape[-2] - rows + 1, (len(images),)).tolist()
    lefts = torch.randint(images.shape[-1] - columns + 1, (len(images),)).tolist()
    corners = zip(images, tops, lefts, strict=True)
    return torch.stack([image[..., y : y + rows, x : x + columns] for image, y, x in corners])


def random_flip(images: Tensor) -> Tensor:
    is_flipped = torch.rand(len(images), 1, 1).to(images.device) < 0.5
    return torch.where(is_flipped, images.flip(-1), images)


def random_contrast(images: Tensor, strength: float) -> Tensor:
    """Scale and shift each z-scored image by up to `strength`."""
    shape = 2, len(images), *[1] * (images.ndim - 1)
    gain, offset = (torch.rand(shape).to(images.device) * 2 - 1) * strength
    return images * (1 + gain) + offset


def random_motion(volumes: Tensor, turn: float, shift: float, may_mirror: bool = False) -> Tensor:
    """A grid that turns each volume within its slices, shifts it there, and may reverse them."""
    angle, x, y, coin = torch.rand(4, len(volumes)) * 2 - 1
    cos, sin, zero = (turn * angle).cos(), (turn * angle).sin(), torch.zeros_like(angle)
    order, aspect = coin.sign() if may_mirror else zero + 1, volumes.shape[2] / volumes.shape[3]
    rows = [
        cos,
        -sin * aspect,
        zero,
        shift * x,
        sin / aspect,
        cos,
        zero,
        shift * y,
        zero,
        zero,
        order,
        zero,
    ]
    matrices = torch.stack(rows, 1).view(-1, 3, 4).to(volumes.device)
    with torch.autocast(volumes.device.type, enabled=False):
        return functional.affine_grid(matrices, [len(volumes), 1, *volumes.shape[1:]], False)


def random_tones(images: Tensor, strength: float) -> Tensor:
    """Move each z-scored image's grey levels by a random curve, as another sequence would."""
    knots = torch.linspace(-1.5, 3, 8).tolist()
    moves = strength * torch.randn(len(images), len(knots)).to(images.device)
    place = ((images.flatten(1) - knots[0]) / (knots[1] - knots[0])).clamp(0, len(knots) - 1.001)
    below = place.long()
    moved = torch.lerp(moves.gather(1, below), moves.gather(1, below + 1), place - below)
    return images + moved.view_as(images)
