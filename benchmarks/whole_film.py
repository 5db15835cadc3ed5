"""Knees and landmarks on a full-size two-knee DICOM film: python whole_film.py [PICTURE]"""

import os
import subprocess
import sys
import time
import timeit
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.uid import ComputedRadiographyImageStorage

from kneeoa.api.knees import measure_film
from kneeoa.imagefiles.radiographs import read_radiograph

SIZE = (4300, 3500)


def source():
    """A real film with two knees: the one given, or one from the tests' data."""
    if sys.argv[1:]:
        return Path(sys.argv[1])
    if "KNEEOA_TEST_DATA" not in os.environ:
        sys.exit("Give a picture of a two-knee film, or set KNEEOA_TEST_DATA.")
    return Path(os.environ["KNEEOA_TEST_DATA"], "films/bilateral/01.jpg")


def two_natural_knees(pixels):
    """Mirror the half without metal, because an implant gets no landmarks and costs less."""
    half = min(np.array_split(pixels, 2, axis=1), key=lambda part: np.percentile(part, 97))
    return np.hstack([half[:, ::-1], half])


if __name__ == "__main__":
    picture = Image.fromarray(two_natural_knees(read_radiograph(source()).pixels.astype("f4")))
    film = Dataset()
    film.SOPClassUID, film.PixelSpacing = ComputedRadiographyImageStorage, [0.1, 0.1]
    film.set_pixel_data(np.asarray(picture.resize(SIZE)).clip(0).astype("u2"), "MONOCHROME2", 16)
    with TemporaryDirectory() as name:
        film.save_as(path := Path(name, "film.dcm"), enforce_file_format=True)
        knees = [knee for knee in measure_film(read_radiograph(path)) if knee.points is not None]
        times = timeit.repeat(lambda: measure_film(read_radiograph(path)), number=1, repeat=9)
        start = time.perf_counter()
        command = [sys.executable, "-m", "kneeoa", "find", path, "--out", Path(name, "knees.csv")]
        subprocess.run(command, check=True, capture_output=True)
        cold = time.perf_counter() - start
    print(f"{len(knees)} knees with landmarks in {median(times):.2f} s a film, reading included")
    print(f"`kneeoa find` on one film, from a cold start: {cold:.1f} s")
