"""Running Git and DVC on the user's behalf."""

import subprocess
import sys
from pathlib import Path

from kneeoa.runtime.errors import InputError

DVC = [sys.executable, "-m", "dvc"]


def track(path: Path) -> None:
    """Queued experiments see only files that Git knows, so the pointer is staged too."""
    for command in ([*DVC, "add", str(path)], ["git", "add", f"{path}.dvc"]):
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(
                f"{path} is written but not tracked: {done.stderr.strip()}\n"
                "Mend that and run the same command again."
            )
