"""Everything that touches the W&B client. It runs in a process of its own, which can be stopped.

python -m kneeoa.report.wandb_runs publish|follow MODE < description.json
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kneeoa.runtime import local
from kneeoa.runtime.curves import read_curves
from kneeoa.runtime.files import read_json

CONNECT_S, POLL_S = 15, 1
# Without these a run holds the host's name, the command, the Git remote and the console's output.
PRIVATE = {
    "console": "off", "disable_git": True, "disable_code": True, "save_code": False,
    "x_disable_meta": True, "x_disable_stats": True, "x_disable_machine_info": True,
    "x_save_requirements": False, "disable_job_creation": True, "host": "redacted", "silent": True,
}  # fmt: skip


def _start(description: dict[str, Any], mode: Any) -> Any:
    folder, settings = local.workspace() / ".kneeoa", local.read_local().wandb
    (folder / "wandb").mkdir(parents=True, exist_ok=True)
    os.environ |= dict.fromkeys(["WANDB_DATA_DIR", "WANDB_CACHE_DIR"], str(folder / "wandb"))
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    return wandb.init(
        entity=settings.entity,
        project=settings.project,
        dir=folder,
        mode=mode,
        resume="allow" if mode == "online" else None,
        allow_val_change=True,
        settings=wandb.Settings(**PRIVATE, init_timeout=CONNECT_S),
        **description["run"],
    )


def _flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif key != "reason":  # free text, which is no metric
            yield prefix + key, value


def _log_losses(run: Any, prefix: str, rows: list[dict[str, Any]]) -> None:
    run.define_metric(f"{prefix}/*", step_metric="epoch")
    for row in rows:
        losses = {
            f"{prefix}/{row['network']}/{name}": row[name]
            for name in ("train_loss", "validation_loss")
        }
        run.log({"epoch": row["epoch"], **losses})


def publish(description: dict[str, Any], mode: str) -> None:
    import pandas as pd

    with _start(description, mode) as run:
        import wandb

        for path in sorted(Path("reports/curves").glob("*.csv")):
            _log_losses(run, path.stem, pd.read_csv(path).to_dict("records"))
        for path in sorted(Path("reports/tables").glob("*/*.csv")):
            table, name = pd.read_csv(path), f"{path.parent.name}/{path.stem}"
            if path.stem in ("curve_roc_main", "curve_calibration"):
                x, y = table.columns[:2]
                run.define_metric(f"{name}/{y}", step_metric=f"{name}/{x}")
                for point in table[[x, y]].add_prefix(f"{name}/").to_dict("records"):
                    run.log(point)
            else:
                run.log(
                    {name: wandb.Table(dataframe=table.astype(object).where(table.notna(), None))}
                )
        for path in sorted(Path("reports/metrics").glob("*.json")):
            if not path.name.endswith(".provenance.json"):
                run.log({f"{path.stem}/{key}": value for key, value in _flat(read_json(path))})


def follow(description: dict[str, Any], mode: str) -> None:
    """Log each epoch of a running stage as it ends, until that stage does."""
    run, sent, parent = None, set(), os.getppid()
    folder = Path(description["checkpoints"])
    while os.getppid() == parent and not Path(description["finished"]).exists():
        try:
            rows = [row for current in folder.glob("*") for row in read_curves(current)]
        except OSError:  # the stage has just cleared its checkpoints
            rows = []
        if new := [row for row in rows if (row["network"], row["epoch"]) not in sent]:
            run = run or _start(description, mode)
            _log_losses(run, f"live/{folder.name}", new)
            sent |= {(row["network"], row["epoch"]) for row in new}
        time.sleep(POLL_S)
    if run:
        run.finish()


if __name__ == "__main__":
    {"publish": publish, "follow": follow}[sys.argv[1]](json.load(sys.stdin), sys.argv[2])
