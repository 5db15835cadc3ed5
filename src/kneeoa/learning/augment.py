"""Batch augmentation, on the batch's own device."""

import torch
from torch import Tensor


def central_crop(images: Tensor, rows: int, columns: int) -> Tensor:
    top, left = (images.shape[1] - rows) // 2, (images.shape[2] - columns) // 2
    return images[:, top : top + rows, left : left + columns]


def random_crop_and_flip(images: Tensor, rows: int, columns: int) -> Tensor:
    count, height, width = images.shape
    tops = torch.randint(height - rows + 1, (count,)).tolist()
    lefts = torch.randint(width - columns + 1, (count,)).tolist()
    corners = zip(images, tops, lefts, strict=True)
    crops = torch.stack([image[y : y + rows, x : x + columns] for image, y, x in corners])
    is_flipped = torch.rand(count, 1, 1).to(images.device) < 0.5
    return torch.where(is_flipped, crops.flip(-1), crops)


def random_contrast(images: Tensor, strength: float) -> Tensor:
    """Scale and shift each z-scored image by up to `strength`."""
    gain, offset = (torch.rand(2, len(images), 1, 1).to(images.device) * 2 - 1) * strength
    return images * (1 + gain) + offset
