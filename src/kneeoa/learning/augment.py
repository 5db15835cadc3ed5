"""Batch augmentation, on the batch's own device."""

import torch
from torch import Tensor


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
    gain, offset = (torch.rand(2, len(images), 1, 1).to(images.device) * 2 - 1) * strength
    return images * (1 + gain) + offset
