"""A new study repository, from an installed package."""

import shutil
import subprocess
from pathlib import Path

import kneeoa
from kneeoa.runtime.errors import InputError

PACKAGE = Path(kneeoa.__file__).parent
# pyproject.toml puts the same files into the wheel, under template/.
TEMPLATE = [
    "dvc.yaml", "params.yaml", "presets", "pyproject.toml", "constraints.txt", "Makefile",
    "README.md", "LICENSE", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore",
    "data/snapshots/none", "data/curated/exclusions/README.md", "data/curated/review/README.md",
    "weights/README.md", "docs",
]  # fmt: skip


def init_repository(folder: Path) -> bool:
    """Returns whether the first commit was made, for which Git must know the user's name."""
    folder = Path(folder)
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise InputError(f"Expected a new or empty folder, and {folder} is not. Choose another.")
    if not shutil.which("git"):
        raise InputError("Expected Git, which DVC needs, and found none. Install it.")
    origin = PACKAGE / "template" if (PACKAGE / "template").exists() else PACKAGE.parents[1]
    ignored = shutil.ignore_patterns("__pycache__", "template")
    shutil.copytree(PACKAGE, folder / "src" / "kneeoa", ignore=ignored)
    for name in TEMPLATE:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (origin / name).is_dir() else shutil.copyfile)(
            origin / name, folder / name
        )
    for command in (["init", "--quiet"], ["add", "--all"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    commit = ["git", "commit", "--quiet", "--message", "Start a study"]
    return subprocess.run(commit, cwd=folder, capture_output=True, check=False).returncode == 0
