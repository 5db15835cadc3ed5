"""Settings and files that belong to one machine, and never rerun a stage."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveInt

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.params import Settings, validate


class Wandb(Settings):
    mode: Literal["offline", "online", "disabled"] = "offline"
    project: str = "kneeoa"
    entity: str | None = None


class Local(Settings):
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    workers: PositiveInt | None = None
    threads: PositiveInt = 1
    scratch: str = ".kneeoa/scratch"
    compile: bool = False
    scheduler: str | None = None
    slurm: dict[str, Any] = Field(default_factory=dict)
    wandb: Wandb = Wandb()
    image_roots: dict[str, str] = Field(default_factory=dict)


def workspace() -> Path:
    """The user's checkout, also when a queued experiment runs in a temporary copy."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def local_file() -> Path:
    return workspace() / "local.toml"


def read_local() -> Local:
    path = local_file()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"local.toml is not valid TOML: {error}. Correct it.") from error
    return validate(Local, values, "local.toml")


def scratch(*parts: str) -> Path:
    """A folder for work that may be deleted at any time, outside every stage's outputs."""
    folder = (workspace() / Path(read_local().scratch).expanduser()).joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def private(*parts: str) -> Path:
    """Where pseudonym keys, original paths and image checksums live: never in Git or DVC."""
    folder = workspace() / ".kneeoa" / "private"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder.joinpath(*parts)
