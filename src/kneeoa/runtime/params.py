"""Reading and validating params.yaml."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML, YAMLError

from kneeoa.runtime.errors import InputError


class Settings(BaseModel):
    """A section of parameters: immutable, with no unknown keys and no coercion."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Base(Settings):
    seed: int


class SnapshotNames(Settings):
    primary: str
    external: str
    target: str


Model = TypeVar("Model", bound=BaseModel)


def read_yaml(path: Path) -> Any:
    """Read YAML 1.2, as DVC does, so that `1e-4` is a number to both."""
    try:
        return YAML(typ="safe", pure=True).load(path)
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML. Correct it and run again.\n{error}") from error


def lookup(tree: Any, key: str) -> Any:
    for part in key.split("."):
        if not isinstance(tree, dict) or part not in tree:
            raise InputError(f"Expected `{key}` in params.yaml, and found no such key. Add it.")
        tree = tree[part]
    return tree


def validate(model: type[Model], values: Any, where: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [
            f"  {'.'.join(map(str, problem['loc'])) or 'section'}: {problem['msg']}"
            + ("" if isinstance(problem["input"], dict) else f"; found {problem['input']!r}")
            for problem in error.errors()
        ]
        raise InputError("\n".join([f"Correct {where}:", *problems])) from error
