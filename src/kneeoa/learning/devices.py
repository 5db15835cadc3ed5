"""Choosing the device and the precision."""

import os
from typing import Literal

import torch

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.local import read_local


def choose_device() -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    available = [name for name, is_present in present.items() if is_present] + ["cpu"]
    wanted = read_local().device
    if wanted == "auto":
        return available[0]
    if wanted not in available:
        raise InputError(
            f"local.toml asks for device {wanted}, and this machine has {', '.join(available)}. "
            'Set `device = "auto"`.'
        )
    return wanted


def gpus() -> list[str]:
    """The CUDA devices to spread work over, as CUDA_VISIBLE_DEVICES names them."""
    if choose_device() != "cuda":
        return []
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",") if named else list(map(str, range(torch.cuda.device_count())))


def choose_precision(device: str) -> Literal["32-true", "16-mixed", "bf16-mixed"]:
    if device == "cpu":
        return "32-true"
    has_bf16 = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bf16-mixed" if has_bf16 else "16-mixed"
