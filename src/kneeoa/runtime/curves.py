"""Learning curves, as the trainer leaves them after each epoch."""

import csv
from pathlib import Path
from typing import Any

from kneeoa.runtime.files import read_json

SUFFIX = ".curve.json"
COLUMNS = ["network", "epoch", "train_loss", "validation_loss"]


def read_curves(checkpoints: Path) -> list[dict[str, Any]]:
    return [
        {"network": path.name.removesuffix(SUFFIX), **epoch}
        for path in sorted(checkpoints.glob(f"[!.]*{SUFFIX}"))
        for epoch in read_json(path)
    ]


def write_curves(checkpoints: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        for row in read_curves(checkpoints):
            writer.writerow({k: round(v, 5) if isinstance(v, float) else v for k, v in row.items()})
