"""A full-size DICOM film to two knee crops, beside the published recipe of study 1."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pydicom
from _tools import best_seconds, real_data
from PIL import Image
from scipy.ndimage import zoom
from support.handmade import dataset, save

from kneeoa.imagefiles.radiographs import read_radiograph
from kneeoa.imaging.crops import CropSettings, cut_knee

CENTRES = (0.28, 0.5), (0.72, 0.5)
SETTINGS = CropSettings(width_mm=204.8, columns=1024, rows=1024, max_excluded_share=0)


def published(path):
    """Resample the whole film to 0.2 mm, clip, normalise, then crop."""
    film = pydicom.dcmread(path)
    pixels = zoom(film.pixel_array.astype(float), np.array(film.PixelSpacing, float) / 0.2, order=1)
    pixels = pixels.clip(*np.percentile(pixels, [5, 99]))
    pixels = np.pad((pixels - pixels.mean()) / np.sqrt(10 + pixels.var()), 512)
    corners = [
        (round(y * (len(pixels) - 1024)), round(x * (pixels.shape[1] - 1024))) for x, y in CENTRES
    ]
    return [pixels[top : top + 1024, left : left + 1024] for top, left in corners]


def ours(path):
    film = read_radiograph(path)
    return [cut_knee(film.pixels, film.spacing_mm, centre, SETTINGS).pixels for centre in CENTRES]


if __name__ == "__main__":
    picture = Image.open(real_data() / "films/bilateral/01.jpg").convert("L")
    for size, spacing in (((4300, 3500), 0.1), ((2850, 2330), 0.15)):
        with TemporaryDirectory() as name:
            pixels = 16 * np.asarray(picture.resize(size), np.uint16)
            save(dataset(pixels, PixelSpacing=[spacing] * 2), path := Path(name, "film.dcm"))
            times = [
                best_seconds(lambda work=work, path=path: work(path), 5)
                for work in (ours, published)
            ]
            gap = np.subtract(ours(path), published(path))
        print(
            f"{size}: {times[0]:.3f} s; published {times[1]:.3f} s; {times[1] / times[0]:.1f}x",
            end="; ",
        )
        print(f"pixels differ by {np.sqrt(np.mean(gap**2)):.3f} SD, root mean square")
