import os
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from playwright.sync_api import sync_playwright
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
    """A repository after its first run, committed. Tests only read it, so workers share one."""
    base = tmp_path_factory.getbasetemp()
    root = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "finished/repository"
    with FileLock(f"{root.parent}.lock"):
        if not root.exists():
            Repository.create(root).run("dvc", "repro")
            Repository(root).commit()
    assert (root / "reports/index.html").exists(), "The first run failed; see the first error."
    return Repository(root)


def pytest_collection_modifyitems(items):
    """One worker starts the first run at once, while the others take what does not need it."""
    waiting = [item for item in items if "finished" in item.fixturenames]
    items[:] = [*waiting[:1], *(item for item in items if item not in waiting), *waiting[1:]]


@pytest.fixture
def page():
    """A page of a real browser, which can reach nothing but this machine."""
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    flags = ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser.new_page(viewport={"width": 1200, "height": 800})


@pytest.fixture
def repository(finished, tmp_path):
    return finished.duplicate(tmp_path / "repository")
