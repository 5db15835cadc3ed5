"""Writing the choice of snapshots, preset and studies into params.yaml."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic
from kneeoa.runtime.params import lookup, read_yaml
from kneeoa.sources.snapshot import ANNOTATED, SNAPSHOTS, open_snapshot

PARAMS = Path("params.yaml")
PRESETS = Path("presets")
PHANTOMS = ("phantom", "phantom-most")


@dataclass(frozen=True)
class Changes:
    preset: str
    values: dict[str, tuple[Any, Any]]  # key to old and new value


def read_params() -> Any:
    if not (PARAMS.exists() and Path("dvc.yaml").exists()):
        raise InputError(
            "Expected params.yaml and dvc.yaml in this folder. Run from the repository's root."
        )
    return read_yaml(PARAMS)


def use_snapshots(
    primary: str,
    *,
    external: str | None = None,
    target: str | None = None,
    preset: str | None = None,
    studies: Sequence[str] | None = None,
) -> Changes:
    """Comments in params.yaml, and keys that the preset does not set, are kept."""
    params = read_params()
    twin = "phantom-most" if primary == "phantom" else "none"
    names = {"primary": primary, "external": external or twin, "target": target or "none"}
    registered = {path.stem for path in SNAPSHOTS.iterdir() if not path.name.startswith(".")}
    for name in names.values():
        _require(name, sorted(registered | set(PHANTOMS)), "snapshots")
    if primary == names["external"] != "none":
        raise InputError(
            f"Expected an external snapshot other than the primary; both are {primary}."
        )
    preset = preset or _default_preset(primary)
    _require(preset, sorted(path.stem for path in PRESETS.glob("*.yaml")), "presets")
    for study in studies or []:
        _require(study, list(params["studies"]), "studies")
    switches = {study: studies is None or study in studies for study in params["studies"]}
    wanted = read_yaml(PRESETS / f"{preset}.yaml") | {"snapshots": names, "studies": switches}
    if primary not in PHANTOMS and not (SNAPSHOTS / primary / ANNOTATED).exists():
        for network in ("landmarks", "finder"):  # with no landmarks, neither can be trained
            wanted.setdefault(network, {})["weights"] = "shipped"
    if not switches["survival"]:  # the only study that needs a grader trained here
        wanted.setdefault("grader", {})["weights"] = "shipped"
    yaml = YAML()
    yaml.width = 200
    document, changed = yaml.load(PARAMS), {}
    for key, value in _leaves(wanted):
        if (old := lookup(params, key)) != value:
            section, _, leaf = key.rpartition(".")
            lookup(document, section)[leaf] = value
            changed[key] = old, value
    with atomic(PARAMS) as partial:
        yaml.dump(document, partial)
    return Changes(preset, changed)


def _require(name: str, known: list[str], what: str) -> None:
    if name not in known:
        raise InputError(f"Expected one of the {what} {', '.join(known)}; found {name!r}.")


def _default_preset(name: str) -> str:
    if name in PHANTOMS:
        return "phantom"
    snapshot = open_snapshot(SNAPSHOTS / name, verify=False)
    if snapshot.is_simulated:
        return "phantom"
    has_released_pairs = any(
        p.name.startswith(("pairs", "fold")) for p in snapshot.files("annotations")
    )
    return "public" if snapshot.kind == "collection" and has_released_pairs else "full"


def _leaves(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
