"""The `publish` stage, and live curves. W&B may be slow or gone, and must never hold us up."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kneeoa.runtime import local
from kneeoa.runtime.files import hash_path, hash_value, read_json
from kneeoa.runtime.params import read_yaml
from kneeoa.runtime.progress import console
from kneeoa.runtime.stage import CURVES, Stage, load_stage

LIMIT_S = {"online": 60, "offline": 180}
LIVE_GRACE_S = 3


def _identify(params: dict[str, Any]) -> dict[str, Any]:
    """Every stage of one experiment arrives at the same run."""
    name, code = os.environ.get("DVC_EXP_NAME"), hash_path(Path("src/kneeoa"))
    digest = hash_value([name, params, code])[:16]
    config = params | {"code_sha256": code}
    return {"id": digest, "name": name or f"workspace-{digest[:6]}", "config": config}


def _start(job: str, mode: str, description: dict[str, Any]) -> subprocess.Popen:
    with (local.scratch() / "wandb.log").open("a") as log:
        command = [sys.executable, "-m", "kneeoa.report.wandb_runs", job, mode]
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )
    with suppress(BrokenPipeError), process.stdin as pipe:  # type: ignore[union-attr]
        pipe.write(json.dumps(description).encode())
    return process


def _ends_well(process: subprocess.Popen, seconds: float) -> bool:
    try:
        return process.wait(seconds) == 0
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return False


def run(stage: Stage) -> None:
    identity = _identify({key: stage.value(key) for key in stage.declared_params})
    stage.input("reports/tables"), stage.input("reports/curves")
    for path in sorted(stage.input("reports/metrics").glob("*.provenance.json")):
        stage.snapshots |= read_json(path)["snapshots"]
    identity["config"]["data"] = stage.snapshots
    description = {"run": identity | {"tags": ["simulated"] if stage.is_simulated else []}}
    modes = {"online": ["online", "offline"], "offline": ["offline"], "disabled": []}
    for mode in modes[local.read_local().wandb.mode]:
        if _ends_well(_start("publish", mode, description), LIMIT_S[mode]):
            where = "sent" if mode == "online" else "saved in .kneeoa/wandb, for `wandb sync`"
            console.print(f"W&B run {identity['name']} is {where}.")
            return
        console.print(
            f"W&B failed {mode}, which changes no result. See {local.scratch()}/wandb.log."
        )


@contextmanager
def live_curves(name: str) -> Iterator[None]:
    """While a training stage runs online, another process sends each epoch's losses."""
    is_online = local.read_local().wandb.mode == "online"
    if not is_online or not any(path.parent == CURVES for path in load_stage(name).outs):
        yield
        return
    with TemporaryDirectory() as folder:
        finished = Path(folder, "finished")
        description = {
            "run": _identify(read_yaml(Path("params.yaml"))),
            "checkpoints": str(local.scratch("checkpoints", name)),
            "finished": str(finished),
        }
        process = _start("follow", "online", description)
        try:
            yield
        finally:
            finished.touch()
            _ends_well(process, LIVE_GRACE_S)
