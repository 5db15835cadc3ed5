"""Finding a snapshot's images on this machine, and noticing when one has changed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from kneeoa.runtime import local
from kneeoa.runtime.errors import InputError
from kneeoa.sources.snapshot import DOWNLOADS, Snapshot


def key_file(private_folder: Path, snapshot_digest: str) -> Path:
    return private_folder / f"paths-{snapshot_digest[:16]}.parquet"


def locate_images(snapshot: Snapshot) -> pd.DataFrame:
    """By `image_id`: the series' absolute `paths` and its `size_bytes` when registered."""
    root, manifest = _image_root(snapshot), snapshot.manifest()
    if "paths" not in manifest:
        key = key_file(local.private(), snapshot.digest)
        if not key.exists():
            raise InputError(
                f"The paths of collection {snapshot.name} may name patients, so they are kept "
                "outside DVC, and this checkout lacks them. Copy .kneeoa/private from the "
                "checkout that registered it."
            )
        manifest = manifest.merge(pd.read_parquet(key), on="image_id")
    paths = [[root / path for path in paths] for paths in manifest["paths"]]
    return manifest.assign(paths=paths).set_index("image_id")[["paths", "size_bytes"]]


def _image_root(snapshot: Snapshot) -> Path:
    configured = local.read_local().image_roots.get(snapshot.name)
    root = local.workspace() / Path(configured).expanduser() if configured else None
    root = root or (DOWNLOADS / snapshot.name).resolve()
    if not root.is_dir() or not any(root.iterdir()):
        raise InputError(
            f"Expected the images of {snapshot.name} in {root}, and found nothing there. Mount "
            f'them, or set `"{snapshot.name}" = "PATH"` under [image_roots] in local.toml.'
        )
    return root


def changed_images(snapshot: Snapshot, checksums: dict[str, str]) -> set[str]:
    """Record each image's checksum on first sight. Return those that now differ from it."""
    with closing(sqlite3.connect(local.private("checksums.sqlite"), timeout=60)) as ledger, ledger:
        ledger.execute(
            "CREATE TABLE IF NOT EXISTS checksums_v1 "
            "(snapshot TEXT, image_id TEXT, sha256 TEXT, PRIMARY KEY (snapshot, image_id))"
        )
        # By name as well, so that registering corrected images under a new name accepts them.
        key = f"{snapshot.name} {snapshot.digest}"
        rows = [(key, image, checksum) for image, checksum in checksums.items()]
        ledger.executemany("INSERT OR IGNORE INTO checksums_v1 VALUES (?, ?, ?)", rows)
        first = ledger.execute(
            "SELECT image_id, sha256 FROM checksums_v1 WHERE snapshot = ?", [key]
        )
        return {image for image, checksum in first if checksums.get(image, checksum) != checksum}
