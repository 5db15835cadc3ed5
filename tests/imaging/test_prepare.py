from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support.handmade import DOWNLOAD, archive, noise, oai_series, write

from kneeoa.imaging.crops import CropSettings, cut_knee
from kneeoa.imaging.prepare import prepare_knees
from kneeoa.runtime.errors import InputError
from kneeoa.sources.capture import Download, capture
from kneeoa.sources.ingest import ingest
from kneeoa.sources.settings import TableSettings


def settings(share=1.0, width_mm=8.0, size=8):
    return CropSettings(width_mm=width_mm, columns=size, rows=size, max_excluded_share=share)


@pytest.mark.parametrize("centre", [(0.3, 0.5), (0.9, 0.1)], ids=["inside", "over the edge"])
def test_a_crop_equals_the_published_recipe(centre):
    film = ndimage.gaussian_filter(noise(shape=(800, 1200)).astype(float), 12) * 10
    resampled = ndimage.zoom(film, 0.15 / 0.2, grid_mode=True, mode="nearest")
    resampled = resampled.clip(*np.percentile(resampled, [5, 99]))
    padded = np.pad((resampled - resampled.mean()) / np.sqrt(10 + resampled.var()), 128)
    x, y = round(centre[0] * 900), round(centre[1] * 600)
    found = cut_knee(film, (0.15, 0.15), centre, settings(width_mm=51.2, size=256))
    assert np.abs(found.pixels - padded[y : y + 256, x : x + 256]).mean() < 0.01


@pytest.mark.parametrize("padding", ["constant", "edge"])
@pytest.mark.parametrize("seed", range(10))
def test_a_crop_is_pillows_resizing_at_any_scale_and_past_any_edge(seed, padding):
    rng = np.random.default_rng(seed)
    film = rng.integers(0, 4096, rng.integers(60, 200, 2)).astype(np.uint16)
    spacing, centre = tuple(rng.uniform(0.3, 3, 2)), tuple(rng.uniform(-0.3, 1.3, 2))
    found = cut_knee(film, spacing, centre, settings(width_mm=50.0, size=90), padding == "edge")
    clipped = film.clip(*np.percentile(film, [5, 99]))
    padded = np.pad((clipped - clipped.mean()) / np.sqrt(10 + clipped.var()), 200, padding)
    left, top, width, height = np.add(found.box, [200, 200, 0, 0])
    box = left, top, left + width, top + height
    expected = Image.fromarray(padded.astype("f4")).resize((90, 90), Image.Resampling.BILINEAR, box)
    np.testing.assert_allclose(found.pixels, expected, atol=1e-3)
    assert found.pixels.dtype == np.float32


def test_a_ready_crop_comes_out_at_the_same_size_as_a_film():
    film = np.zeros((300, 300))
    film[100:200, 106:194] = 100
    whole = cut_knee(film, (1, 1), (0.5, 0.5), settings(width_mm=200.0, size=100))
    ready = cut_knee(film[90:210, 90:210], None, None, settings(width_mm=200.0, size=100))
    assert (whole.pixels[50] > 0.3).sum() == (ready.pixels[50] > 0.3).sum() == 44


def test_every_unusable_film_is_counted_with_its_reason(capsys):
    films, boxes = {}, ["file_path,pred_bbox"]
    for number in range(1, 10):
        tags = {"pixels": noise(min(number, 8)), "PixelSpacing": None if number == 2 else [1, 1]}
        films[number] = oai_series(f"900000{number}", f"0999000{number}", **tags)
        if number != 3:
            boxes.append(f"{films[number].relative_to(DOWNLOAD)},[0.6 0.4 0.9 0.6 0.1 0.4 0.4 0.6]")
    write("boxes.csv", "\n".join(boxes))
    archive(f"{films[1].parent}.tar.gz", {"./001": films[1].read_bytes()})
    films[1].unlink()
    Path("local.toml").write_text('image_roots = {oai = "download"}')
    Path("oai").mkdir()
    snapshot = capture(Download(DOWNLOAD), Path("oai"), Path("cache"), Path("cache")).snapshot
    images = ingest(snapshot, TableSettings(), Path("out"), Path("failed"))[0]["images"]
    knees = images[images["side"] == "left"]
    prepare_knees(knees, snapshot, settings(), Path("crops.npy"), "tkr")
    films[4].write_bytes(films[4].read_bytes()[:-2] + b"\x01\x01")
    films[5].write_bytes(films[5].read_bytes()[:-200])
    films[6].unlink()
    films[6].parent.rmdir()

    prepared = prepare_knees(knees, snapshot, settings(), Path("crops.npy"), "tkr")

    assert prepared["exclusion"].fillna("").tolist() == [
        "", "no pixel spacing", "no knee box", "changed since the snapshot",
        "changed since the snapshot", "file not found", "",
        "same pixels as another knee's image", "same pixels as another knee's image",
    ]  # fmt: skip
    assert "5 of 8 are remembered" in capsys.readouterr().err  # only changed files are read again
    assert np.load("crops.npy")[[0, 6]].std(axis=(1, 2)).min() > 0.5
    with pytest.raises(
        InputError, match=r"at most 50% .* found 7 of 9 .*data/exclusions/tkr-oai\.csv"
    ):
        prepare_knees(knees, snapshot, settings(0.5), Path("crops.npy"), "tkr")
    DOWNLOAD.rename("unmounted")
    with pytest.raises(InputError, match=r"Mount them.*local\.toml"):
        prepare_knees(knees, snapshot, settings(), Path("crops.npy"), "tkr")
