"""The headers of a download's series, remembered so that a later run reads only what is new."""

import json
import sqlite3
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import pandas as pd

from kneeoa.imagefiles import headers
from kneeoa.imagefiles.headers import Header, read_header
from kneeoa.runtime.files import hash_path
from kneeoa.runtime.parallel import parallel_map
from kneeoa.runtime.progress import console
from kneeoa.sources.walk import Listing

COMMIT_EVERY = 200


def index_series(listing: Listing, cache_folder: Path) -> pd.DataFrame:
    """One row per series: `path` (its first), `paths`, `size_bytes` and the `Header` fields."""
    frame = pd.DataFrame(
        _cached_headers(listing, cache_folder), columns=[field.name for field in fields(Header)]
    )
    frame = frame.astype("string").astype(
        {"rows": "Float64", "columns": "Float64", "spacing_mm": "Float64"}
    )
    frame["path"] = pd.array([entry.path for entry in listing.images], dtype="string")
    frame["size_bytes"] = pd.array([entry.size_bytes for entry in listing.images], dtype="Int64")
    frame = frame[frame["format"] != ""]
    # Loose MRI and CT slices are one series per identifier and folder; any other entry is whole.
    is_slice = frame["modality"].isin(["MR", "CT"]) & (frame["series_uid"] != "")
    is_slice &= ~frame["path"].str.contains(r"(?:\.tar\.gz|\.tgz)$", case=False)
    folder = frame["path"].str.replace(r"[^/]*$", "", regex=True)
    groups = frame.groupby(frame["path"].mask(is_slice, folder + frame["series_uid"]), sort=False)
    series = groups.head(1).assign(
        size_bytes=groups["size_bytes"].transform("sum"), fault=groups["fault"].transform("first")
    )
    paths: list[list[str]] = [[] for _ in range(len(series))]
    for group, path in zip(groups.ngroup(), frame["path"], strict=True):
        paths[group].append(path)
    return series.reset_index(drop=True).assign(paths=pd.Series(paths, dtype=object))


def _cached_headers(listing: Listing, cache_folder: Path) -> list[dict]:
    keys = [f"{listing.root}/{e.path} {e.size_bytes} {e.modified_ns}" for e in listing.images]
    reader_version = hash_path(Path(headers.__file__).parent)[:12]
    cache_folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_folder / f"{reader_version}.sqlite", timeout=60)) as cache:
        cache.execute("PRAGMA synchronous = OFF")
        cache.execute("CREATE TABLE IF NOT EXISTS headers (key TEXT PRIMARY KEY, header TEXT)")
        known = dict(cache.execute("SELECT key, header FROM headers"))
        new = {k: e for k, e in zip(keys, listing.images, strict=True) if k not in known}
        if reused := len(keys) - len(new):
            console.print(f"Reusing {reused:,} of {len(keys):,} headers read earlier.")
        paths = [listing.root / entry.path for entry in new.values()]
        found = parallel_map(read_header, paths, "Reading headers")
        for count, (key, header) in enumerate(zip(new, found, strict=True), 1):
            known[key] = json.dumps(vars(header))
            if not header.fault:  # a fault may be a permission or a network error that passes
                cache.execute("REPLACE INTO headers VALUES (?, ?)", (key, known[key]))
            if count % COMMIT_EVERY == 0:
                cache.commit()
        cache.commit()
    return [json.loads(known[key]) for key in keys]
