"""Pieces of film composed from knee crops, to train the finder: legs, clutter and drawn implants.

`u` runs across a knee and `v` down it, in tibial widths from the middle of its plateau.
"""

import torch
from torch import Tensor

from kneeoa.imaging.views import local_mean, sample_at, unit_range, view_grid
from kneeoa.learning.task import Batch
from kneeoa.networks.exposure import chance, log_uniform, uniform, vary_exposure

SCENE = 88
KNEE_WIDTHS = (26.0, 50.0)  # in pixels; a knee well outside this range is left to another scale
IMPLANT_SHARE = 0.25


def compose(batch: Batch) -> Batch:
    """From right-sided `window`s and their plateaus' `centre` and `axis`."""
    n = len(batch["window"])
    kind = uniform(n, 0, 1)
    is_jointless, is_turned = kind < 0.12, (kind >= 0.12) & (kind < 0.2)
    is_small, is_large = (kind >= 0.2) & (kind < 0.23), (kind >= 0.23) & (kind < 0.3)
    width = log_uniform(n, *KNEE_WIDTHS)
    width = torch.where(is_small, log_uniform(n, 8, 15), width)
    width = torch.where(is_large, log_uniform(n, 90, 260), width)
    angle = 0.11 * torch.randn(n, 1, 1) + is_turned * torch.randint(1, 4, (n, 1, 1)) * torch.pi / 2
    centre = torch.complex(uniform(n, -0.42, 0.42), uniform(n, -0.44, 0.44)) * SCENE
    is_left = chance(n, 0.5)
    place = (_film_pixels(n, centre, width) - centre) / torch.polar(width, angle)
    u, v = torch.where(is_left, -place.real, place.real), place.imag * uniform(n, 0.88, 1.12)
    scene = _leg(batch, u, v, is_jointless)
    has_implant = chance(n, IMPLANT_SHARE) & ~is_jointless
    chosen = has_implant.flatten()
    if chosen.any():
        scene[chosen] = _with_implant(scene[chosen], u[chosen], v[chosen], width[chosen])
    scene = _with_clutter(scene, place.abs())
    # A film that is burnt out, where dense bone is as flat and white as metal.
    scene = unit_range(scene).clamp(max=torch.where(chance(n, 0.15), uniform(n, 0.9, 1), 1))
    labels = {
        "is_knee": kind >= 0.3, "centre": torch.view_as_real(centre), "width": width,
        "is_left": is_left, "has_implant": has_implant,
    }  # fmt: skip
    return {"film": vary_exposure(scene)} | {name: value[:, 0, 0] for name, value in labels.items()}


def _film_pixels(n: int, centre: Tensor, width: Tensor) -> Tensor:
    """Pixel positions. Some stop at a film's edge, as a view that overhangs the film does."""
    grid = view_grid(SCENE, SCENE) * SCENE

    def limit(least: float) -> Tensor:
        return width * torch.where(chance(n, 0.2), uniform(n, least, 1), 99)

    x = grid.real.clamp(centre.real - limit(0.52), centre.real + limit(0.52))
    return torch.complex(x, grid.imag.clamp(centre.imag - limit(0.3), centre.imag + limit(0.35)))


def _leg(batch: Batch, u: Tensor, v: Tensor, is_jointless: Tensor) -> Tensor:
    """The crop, with its bones drawn on into tapering shafts and its sides faded into air."""
    n = len(u)
    top, bottom = -uniform(n, 0.45, 0.7), uniform(n, 0.38, 0.52)
    past = (top - v).clamp(min=0) + (v - bottom).clamp(min=0)
    # Folding back and forth over the last rows carries their texture along the shaft.
    fold = uniform(n, 0.01, 0.1)
    rows = v.clamp(top, bottom) - v.sign() * (fold - (past / 3 % (2 * fold) - fold).abs())
    # Without a joint, the shafts meet: the same seams and outline, and nothing to find.
    rows = torch.where(
        is_jointless, torch.where(chance(n, 0.5), bottom, top) + fold * v.sin(), rows
    )
    narrowing = 1 + uniform(n, 0.2, 1.1) * torch.tanh(past / 0.5)
    across = (u - uniform(n, -0.15, 0.15) * past) * narrowing
    centre, axis = batch["centre"][:, None, None], batch["axis"][:, None, None]
    bone = sample_at(
        unit_range(batch["window"].float()), centre + axis * torch.complex(across, rows)
    )
    bone = bone * (1 - uniform(n, 0, 0.4) * torch.tanh(past))
    half = (
        torch.where(u > 0, uniform(n, 0.62, 1.1), uniform(n, 0.6, 0.95))
        + uniform(n, -0.15, 0.02) * v
    )
    flesh = ((half - u.abs()) / uniform(n, 0.05, 0.35)).clamp(0, 1).sqrt()
    flesh = torch.where(chance(n, 0.2), 1, flesh)
    tissue = uniform(n, 0, 0.6)
    return flesh * (tissue + (1 - tissue) * bone)


def _with_implant(scene: Tensor, u: Tensor, v: Tensor, width: Tensor) -> Tensor:
    """A femoral shield and a stemmed tibial tray, around a spacer that X-rays pass through."""
    n, across = len(u), u.abs()

    def inside(*depths: Tensor) -> Tensor:
        return (0.5 + torch.stack(torch.broadcast_tensors(*depths)).amin(0) * width).clamp(0, 1)

    level, gap, half = uniform(n, -0.02, 0.1), uniform(n, 0.01, 0.17), uniform(n, 0.4, 0.53)
    up, down = level - gap - v, v - level
    height = uniform(n, 0.55, 0.92)
    taper = ((up / height - uniform(n, 0.3, 0.6)).clamp(min=0) * 2) ** uniform(n, 0.8, 2)
    lean = uniform(n, -0.2, 0.1) * taper
    notch = uniform(n, 0, 0.3) * (1 - (across / uniform(n, 0.07, 0.16)) ** 4).clamp(min=0)
    rounding = uniform(n, 0.03, 0.14) * ((across - 0.27) / (half - 0.27)).abs().clamp(max=1) ** 2
    shield = inside(
        up - torch.maximum(notch, rounding * torch.where(across > 0.27, 1, 0.4)),
        height - up + uniform(n, -0.4, 0.4) * u - uniform(n, 0, 1.5) * (u - lean) ** 2,
        half * (1 - uniform(n, 0.15, 0.6) * taper) - (u - lean).abs(),
    )
    tray = inside(down, uniform(n, 0.04, 0.11) - down, half + uniform(n, 0, 0.06) - across)
    keel = uniform(n, 0, 0.25) * (1 - down / uniform(n, 0.15, 0.5)).clamp(min=0)
    stem = inside(down, uniform(n, 0.15, 0.85) - down, uniform(n, 0.05, 0.12) + keel - across)
    # A partial replacement has a narrow runner and half a tray, usually on the medial side.
    is_partial, side = chance(n, 0.12), torch.where(chance(n, 0.85), u, -u)
    runner = inside(
        up - 3 * (side - 0.3) ** 2, 0.45 - up - 5 * (side - 0.3) ** 2, 0.13 - (side - 0.3).abs()
    )
    partial = torch.maximum(runner, inside(down, 0.06 - down, 0.2 - (side - 0.3).abs()))
    metal = torch.where(is_partial, partial, torch.stack([shield, tray, stem]).amax(0))
    spacer = inside(
        down + gap + 0.25, 0.02 - down, half - across, torch.where(is_partial, side - 0.12, 1)
    )
    usual = (scene * spacer).sum((1, 2), keepdim=True) / (spacer.sum((1, 2), keepdim=True) + 1e-3)
    scene = scene.lerp(usual * uniform(n, 0.6, 1), spacer)
    brightness = scene.amax((1, 2), keepdim=True) * log_uniform(n, 1.08, 2.4)
    return scene.lerp(brightness + uniform(n, 0, 0.3) * scene, metal)


def _with_clutter(scene: Tensor, distance: Tensor) -> Tensor:
    """Markers, rulers, collimator edges and blotches, kept off the joint."""
    n, grid = len(scene), view_grid(SCENE, SCENE) * SCENE
    for _ in range(3):
        x, y = (axis - uniform(n, -0.6, 0.6) * SCENE for axis in (grid.real, grid.imag))
        is_inside = (x.abs() < log_uniform(n, 1, 70)) & (y.abs() < log_uniform(n, 1, 70))
        is_inside &= chance(n, 0.3) & (distance > 0.7)
        stripes = 1 - chance(n, 0.3) * (torch.sin(y * uniform(n, 0.5, 2.5)) > 0).float()
        scene = torch.where(is_inside, uniform(n, -0.5, 1.4).clamp(min=0) * stripes, scene)
    blotches = local_mean(local_mean(torch.randn_like(scene), 9), 9)
    return scene * (1 + uniform(n, 0, 0.6) * blotches + uniform(n, -0.004, 0.004) * grid.imag)
