"""The KL grader: networks on different strips across the joint, and their calibrated mean."""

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
        self.temperature = nn.Buffer(torch.ones(()))

    def forward(self, windows: Tensor, points: np.ndarray) -> dict[str, Tensor]:
        found = [net({"strip": cut_strips(windows, points, net.design)}) for net in self.networks]
        logits = self.combine([outputs["logits"] for outputs in found])
        return {"logits": logits, "tkr": found[0]["tkr"]}

    def combine(self, logits: Sequence[Tensor]) -> Tensor:
        return torch.stack(list(logits)).mean(0) / self.temperature


def save_grader(grader: Grader, path: Path, facts: dict[str, Any]) -> None:
    designs = [network.design.model_dump() for network in grader.networks]
    save_network(grader, path, KINDS["grader"], facts | {"designs": designs})


def load_grader(path: Path) -> tuple[Grader, dict[str, Any]]:
    weights, facts = load_weights(path, KINDS["grader"])
    grader = Grader([StripNetwork(StripDesign(**design)) for design in facts["designs"]])
    grader.load_state_dict(weights)
    return grader.eval(), facts


def chosen_grade(chances: np.ndarray) -> np.ndarray:
    """The median grade. It is 2 or more exactly when osteoarthritis is more likely than not."""
    return (chances.cumsum(axis=-1) < 0.5).sum(axis=-1)
