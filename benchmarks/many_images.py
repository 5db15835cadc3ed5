"""`kneeoa snapshot` and `dvc status` with 100,000 small films in OAI's tree."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydicom import Dataset
from pydicom.uid import ComputedRadiographyImageStorage

FILMS, FILMS_PER_PERSON = 100_000, 20
PROJECT = Path(__file__).parents[1]


def write_films(root):
    film = Dataset()
    film.SOPClassUID = ComputedRadiographyImageStorage
    film.SeriesDescription, film.PixelSpacing = "Bilateral PA Fixed Flexion Knee", [0.15, 0.15]
    film.set_pixel_data(np.arange(64, dtype=np.uint16).reshape(8, 8), "MONOCHROME2", 12)
    film.save_as(root / "film", enforce_file_format=True)
    content = (root / "film").read_bytes()
    for number in range(FILMS):
        person = 1_000_001 + number // FILMS_PER_PERSON
        folder = root / f"download/{number % 11}.C.1/{person}/20050314/{number:08}"
        folder.mkdir(parents=True)
        (folder / "001").write_bytes(content)


def timed(label, *command):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
    print(f"{label}: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        subprocess.run(["git", "clone", "--quiet", PROJECT, Path(name, "study")], check=True)
        write_films(Path(name))
        os.chdir(Path(name, "study"))
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        timed(f"snapshot of {FILMS:,} series", "kneeoa", "snapshot", "large", "../download")
        timed(
            "the same again, from remembered headers", "kneeoa", "snapshot", "again", "../download"
        )
        timed("use", "kneeoa", "use", "large")
        timed("the tables stage", "dvc", "repro", "tables")
        timed("dvc status", "dvc", "status")
        os.chdir(PROJECT)
