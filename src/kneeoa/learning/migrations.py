"""Saved networks of earlier formats, brought up to the present one."""

from typing import Any

from torch import Tensor

Stored = tuple[dict[str, Tensor], dict[str, Any]]


def migrate(weights: dict[str, Tensor], description: dict[str, Any]) -> Stored:
    if description["format_version"] == 1 and description["kind"] == "KL grader":
        # It was one network, and `kneeoa grade` cut every window at 288 pixels.
        weights = {f"networks.0.{name}": value for name, value in weights.items()}
        weights["shares"] = weights["networks.0.temperature"].new_ones(1)
        design = description.pop("design")
        description |= {"designs": [design], "window_size": 288}
    return weights, description


def drop_unused_blocks(stages: Any, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """A hook for loading a trunk. Format 1 also stored the blocks after the last one used."""
    blocks = f"{prefix}blocks."
    for name in [name for name in weights if name.startswith(blocks)]:
        if int(name.removeprefix(blocks).partition(".")[0]) >= len(stages.blocks):
            del weights[name]
