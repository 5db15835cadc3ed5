import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings
from support.repository import Repository

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("DVC_ROOT", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("KNEEOA_TEST_DATA")):
        pytest.skip("KNEEOA_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def r():
    """Run R code in the current folder, and return the numbers that it passes to `show`."""
    if not shutil.which("Rscript"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("R is not installed")

    def run(code):
        Path("script.R").write_text(
            'show <- function(...) cat(sprintf("%.15g", c(...)), "")\n' + code
        )
        done = subprocess.run(["Rscript", "script.R"], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return [float(word) for word in done.stdout.split()]

    return run


@pytest.fixture
def fresh(tmp_path):
    return Repository.create(tmp_path / "fresh")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A repository after its first run, committed. Tests only read it."""
    repository = Repository.create(tmp_path_factory.mktemp("finished") / "repository")
    repository.run("dvc", "repro")
    repository.commit()
    return repository


@pytest.fixture
def repository(finished, tmp_path):
    return finished.duplicate(tmp_path / "repository")
