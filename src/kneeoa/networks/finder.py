"""The knee finder: where each knee is on a film, how large, which side, and whether replaced."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kneeoa.imaging.views import cut_views, local_mean, view_grid
from kneeoa.learning.saved import load_weights
from kneeoa.learning.task import Batch, Network
from kneeoa.networks.scenes import SCENE

STRIDE = 8
USUAL_WIDTH = 36  # pixels across the tibia, in the middle of what the network is taught
JOINT_RISE = 0.08  # tibial widths above the plateau
SCALE_STEP = 1.5
CANDIDATES = 6
REFINEMENTS = 3
MIN_CANDIDATE, MIN_KNEE, MIN_SIDE = 0.1, 0.5, 0.9
OUTPUTS = ["is_knee", "x", "y", "log_width", "is_left", "has_implant"]


class FinderNetwork(Network):
    """Fully convolutional. Each cell of 8 pixels describes the knee that is centred near it."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = 2
        for width, kernel, stride in [
            (16, 4, 2),
            (32, 4, 2),
            (32, 3, 1),
            (64, 4, 2),
            *[(64, 3, 1)] * 3,
        ]:
            convolution = nn.Conv2d(channels, width, kernel, stride, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(width), nn.ReLU()]
            channels = width
        self.layers = nn.Sequential(*layers, nn.Conv2d(channels, len(OUTPUTS), 1))
        self.to(memory_format=torch.channels_last)

    def forward(self, batch: Batch) -> Batch:
        """`film` runs from about 0 to 1. Using only local contrast makes exposure irrelevant."""
        film, contrasts = batch["film"].float(), []
        for size in (9, 41):
            detail = film - local_mean(film, size)
            contrasts.append(detail / (local_mean(detail.abs(), 2 * size + 1) + 0.003))
        features = torch.stack(contrasts, 1).contiguous(memory_format=torch.channels_last)
        return dict(zip(OUTPUTS, self.layers(features).float().unbind(1), strict=True))

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        centre, width = batch["centre"][:, None, None], batch["width"][:, None, None]
        cells = torch.view_as_real(view_grid(SCENE // STRIDE, SCENE // STRIDE)).to(centre) * SCENE
        offset = (centre - cells) / STRIDE
        distance = torch.where(batch["is_knee"][:, None, None], offset.norm(dim=3), 99)
        is_on, is_off = distance < 1, distance > 1.6
        on = is_on / is_on.sum().clamp(min=1)

        def cross_entropy(name: str, target: Tensor) -> Tensor:
            wanted = target.float().expand_as(outputs[name])
            return functional.binary_cross_entropy_with_logits(
                outputs[name], wanted, reduction="none"
            )

        presence = cross_entropy("is_knee", is_on)
        place = (outputs["x"] - offset[..., 0]).abs() + (outputs["y"] - offset[..., 1]).abs()
        size = (outputs["log_width"] - (width / USUAL_WIDTH).log()).abs()
        has_implant = batch["has_implant"][:, None, None]
        side = cross_entropy("is_left", batch["is_left"][:, None, None])
        at_knee = presence + place + 4 * size + side + cross_entropy("has_implant", has_implant)
        return {"loss": (at_knee * on).sum() + (presence * is_off).sum() / is_on.sum().clamp(min=1)}


@dataclass(frozen=True)
class Knee:
    x: float  # the middle of the tibial plateau, as fractions of the film's width and height
    y: float
    width: float  # the tibia's, as a fraction of the film's width
    score: float
    p_left: float  # from the knee's own anatomy
    p_implant: float
    side: str | None = None  # None when it cannot be told

    @property
    def has_implant(self) -> bool:
        return self.p_implant > 0.5

    def centre(self, aspect: float) -> tuple[float, float]:
        """Where a box about the joint is centred. `aspect` is the film's height over its width."""
        return self.x, max(0, self.y - JOINT_RISE * self.width / aspect)


def load_finder(path: Path) -> FinderNetwork:
    network = FinderNetwork()
    network.load_state_dict(load_weights(path, "finder")[0])
    return network.eval()


@torch.no_grad()
def find_knees(network: FinderNetwork, overview: np.ndarray) -> list[Knee]:
    """None, one or two knees, from left to right, on a film reduced by `imaging.crops.overview`."""
    film = torch.from_numpy(overview)[None]
    aspect = film.shape[1] / film.shape[2]
    guesses = _distinct(_search(network, film), aspect)[:CANDIDATES]
    knees = _distinct([_refine(network, film, guess) for guess in guesses], aspect)
    knees = [knee for knee in knees if knee.score >= MIN_KNEE]
    if not knees:
        return []
    best = knees[0]
    for other in knees[1:]:
        is_level = abs(other.y - best.y) * aspect < 1.5 * best.width
        if (
            is_level
            and abs(other.x - best.x) > best.width
            and 0.7 < other.width / best.width < 1.43
        ):
            # Films are shown as if facing the patient, whose right knee is then on the left.
            right, left = sorted([best, other], key=lambda knee: knee.x)
            return [replace(right, side="right"), replace(left, side="left")]
    is_sure = max(best.p_left, 1 - best.p_left) >= MIN_SIDE
    return [replace(best, side=("left" if best.p_left > 0.5 else "right") if is_sure else None)]


def _resized(film: Tensor, scale: float) -> Tensor:
    size = [max(1, round(length * scale)) for length in film.shape[1:]]
    return functional.interpolate(film[None], size, mode="bilinear", antialias=True)[0]


def _search(network: FinderNetwork, film: Tensor) -> list[Knee]:
    """Peaks at every scale, from the film's own down to one where a knee would fill it."""
    guesses, scale = [], 1.0
    while film.shape[2] * scale >= USUAL_WIDTH:
        small = _resized(film, scale)
        rows, columns = small.shape[1:]
        margin = 2 * STRIDE
        found = network({"film": functional.pad(small, [margin] * 4, mode="replicate")})
        score = found["is_knee"].sigmoid()
        is_peak = (score == functional.max_pool2d(score, 3, 1, 1)) & (score > MIN_CANDIDATE)
        for _, row, column in is_peak.nonzero().tolist():
            cell = {name: float(values[0, row, column]) for name, values in found.items()}
            x, y = (column + 0.5 + cell["x"]) * STRIDE, (row + 0.5 + cell["y"]) * STRIDE
            width = USUAL_WIDTH * math.exp(cell["log_width"]) / columns
            chance = float(score[0, row, column])
            guesses.append(Knee((x - margin) / columns, (y - margin) / rows, width, chance, 0.5, 0))
        scale /= SCALE_STEP
    return guesses


def _refine(network: FinderNetwork, film: Tensor, knee: Knee) -> Knee:
    """Look again at this knee alone, centred, at the usual size, both ways round."""
    middle = SCENE // STRIDE // 2
    for _ in range(REFINEMENTS):
        small = _resized(film, min(1, USUAL_WIDTH / (knee.width * film.shape[2])))
        rows, columns = small.shape[1:]
        pixel = knee.width * columns / USUAL_WIDTH
        centre = torch.tensor([complex(knee.x * columns, knee.y * rows)])
        view = cut_views(small, centre, torch.tensor([complex(SCENE * pixel)]), SCENE, SCENE)
        found = network({"film": torch.cat([view, view.flip(2)])})
        mean = {name: values[:, middle, middle].mean() for name, values in found.items()}
        # Mirroring reverses these two.
        mean |= {name: -found[name][:, middle, middle].diff()[0] / 2 for name in ("x", "is_left")}
        knee = Knee(
            knee.x + float(mean["x"]) * STRIDE * pixel / columns,
            knee.y + float(mean["y"]) * STRIDE * pixel / rows,
            knee.width * math.exp(float(mean["log_width"].clamp(-0.5, 0.5))),
            score=float(mean["is_knee"].sigmoid()),
            p_left=float(mean["is_left"].sigmoid()),
            p_implant=float(mean["has_implant"].sigmoid()),
        )
    return knee if 0 <= knee.x <= 1 and 0 <= knee.y <= 1 else replace(knee, score=0)


def _distinct(knees: list[Knee], aspect: float) -> list[Knee]:
    """Best first, without any that lies on a better one."""
    kept: list[Knee] = []
    for knee in sorted(knees, key=lambda knee: -knee.score):
        gaps = (math.hypot(knee.x - k.x, (knee.y - k.y) * aspect) / k.width for k in kept)
        if all(gap > 0.5 for gap in gaps):
            kept.append(knee)
    return kept
