"""From any result back to its download, and whether the workspace has moved on since."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from kneeoa.api.choices import read_params
from kneeoa.runtime import local
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import hash_path, hash_value, read_json
from kneeoa.runtime.stage import PROVENANCE_FORMAT, SIDECAR_SUFFIX, load_stage, package_versions
from kneeoa.sources.snapshot import DOWNLOADS

SIDECAR_FOLDERS = (
    "data",
    "data/cohorts",
    "data/prepared",
    "data/predictions",
    "models",
    "reports",
    "reports/metrics",
)


@dataclass(frozen=True)
class Step:
    record: dict[str, Any]  # the stage's provenance
    changes: list[str]  # what differs now


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)  # the file's own stage first
    downloads: dict[str, str] = field(default_factory=dict)  # by snapshot

    @property
    def has_moved_on(self) -> bool:
        return any(step.changes for step in self.steps)


def trace(path: Path) -> Trace:
    read_params()
    makers: dict[Path, dict[str, Any]] = {}
    for sidecar in (p for top in SIDECAR_FOLDERS for p in Path(top).glob(f"*{SIDECAR_SUFFIX}")):
        if (record := read_json(sidecar))["format_version"] > PROVENANCE_FORMAT:
            raise InputError(f"{sidecar} is from a later release. Upgrade kneeoa.")
        makers |= {Path(output).resolve(): record for output in record["outputs"]}
    path = Path(path).resolve()
    if not path.exists() or not (
        own := next((makers[p] for p in (path, *path.parents) if p in makers), None)
    ):
        raise InputError(
            f"Expected a file that a stage wrote, and no provenance names {path}. "
            "Check the path, or run `dvc pull`."
        )
    current = cache(lambda name: hash_path(Path(name)) if Path(name).exists() else None)
    found, waiting = Trace(), [own]
    for record in waiting:
        found.steps.append(Step(record, _changes(record, current)))
        for name in record["inputs"]:
            for output, maker in makers.items():
                if output.is_relative_to(Path(name).resolve()) and maker not in waiting:
                    waiting.append(maker)
    roots = local.read_local().image_roots
    for snapshot in own["snapshots"].values():
        simulated = DOWNLOADS / snapshot["name"]
        unknown = str(simulated) if simulated.exists() else "not on this machine"
        found.downloads[snapshot["name"]] = roots.get(snapshot["name"], unknown)
    return found


def _changes(record: dict[str, Any], current: Any) -> list[str]:
    files = record["inputs"] | record["outputs"]
    changes = [
        f"{name} {'differs' if current(name) else 'is missing'}"
        for name in files
        if current(name) != files[name]
    ]
    try:
        stage = load_stage(record["stage"])
    except InputError:
        return [*changes, "the stage or its parameters are gone"]
    keys = {*record["params"], *stage.declared_params}
    changes += [
        f"`{key}` in params.yaml differs"
        for key in sorted(keys)
        if record["params"].get(key) != stage.declared_params.get(key)
    ]
    code = {path.as_posix(): current(str(path)) for path in stage.deps if path.parts[0] == "src"}
    changes += ["the code differs"] if hash_value(code) != record["code"] else []
    versions = package_versions()
    return changes + [
        f"{name} is now {versions.get(name)}"
        for name, was in record["packages"].items()
        if versions.get(name) != was
    ]
