"""The reader's answers: a journal outside DVC, and its export as a versioned input.

Both are keyed by the hash of the slices and map that were shown, so an answer outlives any rerun
and is never put to another map.
"""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic
from kneeoa.studies.pain.settings import EXCLUSIONS, LESIONS

ANSWER_FORMAT = 1
FOLDER, FILE = "data/curated/review", "answers.csv"
COLUMNS = ["format_version", "map", "answer", "answered_at"]
ANSWERS = LESIONS | EXCLUSIONS


def record(journal: Path, map_hash: str, answer: str) -> None:
    """It returns only once the answer is on the disk. Nothing is ever rewritten."""
    values = ANSWER_FORMAT, map_hash, answer, datetime.now(UTC).isoformat(timespec="microseconds")
    with journal.open("a", encoding="utf-8") as file:
        # Starting a new line first parts this answer from any that a crash cut short.
        file.write("\n" + json.dumps(dict(zip(COLUMNS, values, strict=True))))
        file.flush()
        os.fsync(file.fileno())


def read_export(folder: Path) -> pd.DataFrame:
    path = folder / FILE
    if not path.exists():
        return pd.DataFrame(columns=COLUMNS, dtype="string")
    rows = pd.read_csv(path, dtype="string", encoding="utf-8-sig")
    if list(rows) != COLUMNS or not _is_known(rows):
        raise InputError(
            f"Expected {path} as `kneeoa review` of this release exports it, and found other "
            "columns or values. Upgrade kneeoa, or move it away and run `kneeoa review --export`."
        )
    return rows


def _is_known(rows: pd.DataFrame) -> bool:
    return bool(
        (rows["format_version"].isin([str(ANSWER_FORMAT)]) & rows["answer"].isin(ANSWERS)).all()
    )


def latest(journal: Path, folder: Path) -> pd.DataFrame:
    """The last answer to each map, from here or from an export that was made elsewhere."""
    lines = journal.read_text("utf-8").splitlines() if journal.exists() else []
    written = pd.DataFrame(
        [json.loads(line) for line in lines if line.endswith("}")], columns=COLUMNS
    )
    if not _is_known(written := written.astype("string")):
        raise InputError(f"{journal} holds answers from a later release. Upgrade kneeoa.")
    rows = pd.concat([read_export(folder), written]).sort_values("answered_at", kind="stable")
    return rows.drop_duplicates("map", keep="last").sort_values("map", ignore_index=True)


def export(journal: Path, folder: Path) -> int:
    if len(rows := latest(journal, folder)):
        with atomic(folder / FILE) as partial:
            rows.to_csv(partial, index=False, lineterminator="\n")
    return len(rows)
