"""The KL grader: networks on different strips across the joint, and their weighted vote."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kneeoa.learning.saved import load_weights, save_network
from kneeoa.networks.stored import KINDS
from kneeoa.networks.strip import GRADES, StripDesign, StripNetwork, cut_strips

CHANCES = [f"p_kl{grade}" for grade in range(GRADES)]


class Grader(nn.Module):
    """Only the first network gives `tkr`, because only its score was tested out of fold."""

    def __init__(self, networks: Sequence[StripNetwork]) -> None:
        super().__init__()
        self.networks: Any = nn.ModuleList(networks)
        self.shares = nn.Buffer(torch.full([len(networks)], 1 / len(networks)))

    def forward(self, windows: Tensor, points: np.ndarray) -> dict[str, Tensor]:
        found = [net({"strip": cut_strips(windows, points, net.design)}) for net in self.networks]
        logits = torch.stack([outputs["logits"] for outputs in found], -1) @ self.shares
        return {"logits": logits, "tkr": found[0]["tkr"]}


def save_grader(grader: Grader, path: Path, facts: dict[str, Any]) -> None:
    designs = [network.design.model_dump() for network in grader.networks]
    save_network(grader, path, KINDS["grader"], facts | {"designs": designs})


def load_grader(path: Path) -> tuple[Grader, dict[str, Any]]:
    weights, facts = load_weights(path, KINDS["grader"])
    grader = Grader([StripNetwork(StripDesign(**design)) for design in facts["designs"]])
    grader.load_state_dict(weights)
    return grader.eval(), facts


def chosen_grade(chances: np.ndarray) -> np.ndarray:
    """The likeliest grade among 2 to 4 if osteoarthritis is more likely than not, else 0 or 1."""
    without, with_oa = chances[..., :2], chances[..., 2:]
    return np.where(with_oa.sum(-1) > 0.5, 2 + with_oa.argmax(-1), without.argmax(-1))
