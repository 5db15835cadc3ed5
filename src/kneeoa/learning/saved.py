"""Saved networks: safetensors, with a versioned description inside the file."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from kneeoa.learning.migrations import migrate
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic

MODEL_FORMAT = 2


def save_network(network: nn.Module, path: Path, kind: str, description: dict[str, Any]) -> None:
    # Copies, because DynUNet lists each weight under two names.
    weights = {
        name: value.cpu().contiguous().clone() for name, value in network.state_dict().items()
    }
    # One key, because safetensors writes several in no fixed order and the hash would vary.
    header = {"kneeoa": json.dumps(description | {"format_version": MODEL_FORMAT, "kind": kind})}
    with atomic(path) as partial:
        save_file(weights, partial, header)


def load_weights(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["kneeoa"])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(
            f"Expected a model saved by kneeoa at {path}, and could not read one ({error}). "
            "Run `dvc pull` or `dvc repro`."
        ) from error
    if description["format_version"] > MODEL_FORMAT:
        raise InputError(
            f"{path} has model format {description['format_version']}, and this release reads up "
            f"to {MODEL_FORMAT}. Upgrade kneeoa."
        )
    if description["kind"] != kind:
        raise InputError(f"Expected a {kind} network in {path}, and found a {description['kind']}.")
    return migrate(weights, description)
