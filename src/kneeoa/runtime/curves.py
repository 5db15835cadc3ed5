"""Learning curves, as the trainer leaves them after each epoch."""

import csv
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from kneeoa.runtime.files import read_json

SUFFIX = ".curve.json"
COLUMNS = ["network", "epoch", "train_loss", "validation_loss", "mean_validation_loss"]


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
        rows, by_epoch = read_curves(checkpoints), defaultdict(list)
        for row in rows:
            by_epoch[row["epoch"]].append(row["validation_loss"])
        for row in rows:  # the mean over the stage's networks gives `dvc plots` one line a run
            row["mean_validation_loss"] = fmean(by_epoch[row["epoch"]])
            writer.writerow({k: round(v, 5) if isinstance(v, float) else v for k, v in row.items()})
