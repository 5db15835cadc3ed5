"""The stored form of a snapshot, and its verification."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import hash_each_file, hash_value, read_json, write_json
from kneeoa.runtime.stage import STATUS_FILE, Stage

SNAPSHOT_FORMAT = 1
SNAPSHOTS = Path("data/snapshots")
DOWNLOADS = Path("data/downloads")
DESCRIPTION = "snapshot.json"
MANIFEST = "images.parquet"
ANNOTATED = "landmarks.parquet"
MASKED = "masks.parquet"
VARIABLES = "variables.yaml"
# A download that holds this file is labelled simulated in every output, under any name.
SIMULATED_MARK = "SIMULATED.txt"


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    kind: str  # oai, most, collection or none
    is_simulated: bool
    digest: str
    notes: list[str]

    @property
    def name(self) -> str:
        return self.folder.name

    def files(self, part: str) -> list[Path]:
        return sorted(path for path in (self.folder / part).glob("*") if path.name != ".DS_Store")

    def manifest(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / MANIFEST)

    def origin(self) -> dict[str, Any]:
        return {"name": self.name, "sha256": self.digest, "simulated": self.is_simulated}


def seal(folder: Path, kind: str, notes: list[str]) -> Snapshot:
    description = {"kind": kind, "notes": notes, "files": hash_each_file(folder)}
    write_json(folder / DESCRIPTION, {"format_version": SNAPSHOT_FORMAT, **description})
    return open_snapshot(folder, verify=False)


def open_snapshot(folder: Path, verify: bool = True) -> Snapshot:
    if not (folder / DESCRIPTION).exists():
        raise InputError(
            f"Expected a snapshot at {folder}, and found none. Run `dvc pull`, or register one "
            f"with `kneeoa snapshot {folder.name} PATH`."
        )
    description = read_json(folder / DESCRIPTION)
    if description["format_version"] > SNAPSHOT_FORMAT:
        raise InputError(
            f"{folder} has snapshot format {description['format_version']}, and this release "
            f"reads up to {SNAPSHOT_FORMAT}. Upgrade kneeoa."
        )
    recorded = description["files"]
    if verify:
        found = hash_each_file(folder)
        for name in (DESCRIPTION, STATUS_FILE):  # the phantom's stage leaves its status here
            found.pop(name, None)
        if changed := sorted({name for name, _ in recorded.items() ^ found.items()}):
            raise InputError(
                f"A snapshot never changes, and {len(changed)} files of {folder} differ from when "
                f"it was taken: {', '.join(changed[:5])}. Restore it with `dvc checkout --force "
                f"{folder}`, and register changed data under a new name."
            )
    return Snapshot(
        folder, description["kind"], SIMULATED_MARK in recorded, hash_value(recorded),
        description["notes"],
    )  # fmt: skip


def snapshot_for(stage: Stage, role: str) -> Snapshot:
    """The `primary`, `external` or `target` snapshot, which the `tables` stage has verified."""
    name = stage.value(f"snapshots.{role}")
    return open_snapshot(stage.input(f"{SNAPSHOTS}/{name}"), verify=False)
