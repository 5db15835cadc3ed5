"""Inputs written by hand, sharing no code with the phantom."""

import tarfile
from io import BytesIO
from pathlib import Path
from textwrap import dedent

import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.uid import ComputedRadiographyImageStorage, generate_uid

from kneeoa.api.snapshots import ingest_download

BILATERAL = "Bilateral PA Fixed Flexion Knee"
DOWNLOAD = Path("download")


def write(name, text):
    path = DOWNLOAD / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text).lstrip("\n"))
    return path


def nda(name, *rows):
    """Rows are given with pipes, and written as NDA writes them."""
    lines = ["\t".join(f'"{cell}"' for cell in row.split("|")) for row in rows]
    return write(name, "\n".join(lines) + "\n")


def ingest(**options):
    return ingest_download(DOWNLOAD, Path("out"), **options)


def rows(table, *columns):
    """The table's rows as tuples, with None for null."""
    return [tuple(row.values()) for row in table[list(columns)].to_dict("records")]


def noise(seed=0, shape=(40, 60), top=4096):
    return np.random.default_rng(seed).integers(top, size=shape).astype(np.uint16)


def dataset(pixels=None, polarity="MONOCHROME2", **tags):
    image = Dataset()
    image.SOPClassUID = ComputedRadiographyImageStorage
    image.SeriesInstanceUID = generate_uid()
    image.set_pixel_data(noise() if pixels is None else pixels, polarity, 16)
    image.update({"Modality": "CR", **tags})
    return image


def save(image, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save_as(path, enforce_file_format=True)
    return Path(path)


def dicom(name, pixels=None, **tags):
    return save(dataset(pixels, **tags), DOWNLOAD / name)


def oai_series(person, series, description=BILATERAL, release="0.C.2", date="20050314", **tags):
    folder = f"{release}/{person}/{date}/{series}"
    return dicom(f"{folder}/001", SeriesDescription=description, **tags)


def picture(name, seed=0, shape=(50, 50)):
    path = DOWNLOAD / name
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noise(seed, shape, 256).astype(np.uint8)).save(path)
    return path


def archive(path, members):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as packed:
        top = tarfile.TarInfo(".")
        top.type = tarfile.DIRTYPE
        packed.addfile(top)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            packed.addfile(member, BytesIO(content))
    return Path(path)
