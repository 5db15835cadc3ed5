"""Turned and scaled views of a batch of images. Positions are complex: x + iy, in pixels."""

import torch
from torch import Tensor
from torch.nn import functional


def view_grid(rows: int, columns: int) -> Tensor:
    """The centres of a view's pixels, about its middle, in units of its width."""
    y, x = ((torch.arange(count) + 0.5 - count / 2) / columns for count in (rows, columns))
    return torch.complex(x.expand(rows, -1), y[:, None].expand(-1, columns))


def sample_at(images: Tensor, positions: Tensor) -> Tensor:
    """Each image at its own grid of positions. Past the edge, the edge is repeated."""
    size = torch.tensor([images.shape[2], images.shape[1]])
    grid = torch.view_as_real(positions.to(torch.complex64)) / size * 2 - 1
    found = functional.grid_sample(
        images[:, None].float(), grid, padding_mode="border", align_corners=False
    )
    return found[:, 0]


def cut_views(images: Tensor, centres: Tensor, axes: Tensor, rows: int, columns: int) -> Tensor:
    """Views whose width runs along `axes`, a vector from their left edge to their right."""
    return cut_along(images, centres, axes, view_grid(rows, columns), columns)


def cut_along(images: Tensor, centres: Tensor, axes: Tensor, grid: Tensor, steps: float) -> Tensor:
    """Views at the positions `grid`, which has `steps` pixels to the length of an axis."""
    positions = centres[:, None, None] + axes[:, None, None] * grid
    # Averaging first keeps fine texture from aliasing in a much smaller view.
    if (factor := int(axes.abs().median() / steps)) > 1:
        images = functional.avg_pool2d(images.float(), factor)
        positions = positions / factor
    return sample_at(images, positions)


def standardise(views: Tensor) -> Tensor:
    spread, mean = torch.std_mean(views, (1, 2), keepdim=True)
    return (views - mean) / (spread + 1e-4)


def unit_range(views: Tensor) -> Tensor:
    low, high = views.amin((1, 2), keepdim=True), views.amax((1, 2), keepdim=True)
    return (views - low) / (high - low + 1e-6)


def local_mean(images: Tensor, size: int) -> Tensor:
    """The mean over an odd-sized square, by running sums, so that its size costs nothing."""
    for axis, padding in (
        (-1, (size // 2 + 1, size // 2, 0, 0)),
        (-2, (0, 0, size // 2 + 1, size // 2)),
    ):
        sums = functional.pad(images, padding, mode="replicate").cumsum(axis)
        length = images.shape[axis]
        images = (sums.narrow(axis, size, length) - sums.narrow(axis, 0, length)) / size
    return images


def local_contrast(images: Tensor, size: int) -> Tensor:
    """Detail finer than `size`, with faint parts raised towards the strength of the others."""
    detail = images - local_mean(images, size)
    strength = local_mean(detail.abs(), 2 * size + 1)
    return detail / (strength + strength.mean((1, 2), keepdim=True) / 2 + 1e-4)
