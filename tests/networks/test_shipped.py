"""The shipped finder and landmark network, on real films and on what is no knee."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage
from support.handmade import DOWNLOAD, dataset, noise, save, write

from kneeoa.api.knees import measure_files, measure_film
from kneeoa.imagefiles.radiographs import Radiograph, read_radiograph
from kneeoa.learning.saved import load_weights, save_network
from kneeoa.networks.finder import FinderNetwork, load_finder
from kneeoa.networks.landmarks import find_contours, load_landmarks
from kneeoa.networks.locate import locate
from kneeoa.networks.stored import KINDS, ship, shipped
from kneeoa.runtime import local
from kneeoa.runtime.errors import InputError
from kneeoa.sources.capture import Download, capture
from kneeoa.sources.ingest import ingest as ingest_snapshot
from kneeoa.sources.locate import key_file
from kneeoa.sources.settings import TableSettings


@pytest.fixture
def bilateral(real_data):
    return real_data / "films/bilateral"


def test_every_knee_of_the_two_knee_films_with_its_side_and_implant(bilateral):
    found = measure_files([bilateral])
    found["file"] = [Path(file).name for file in found["file"]]
    labelled = pd.read_csv(bilateral / "labels.csv").merge(found, how="outer")
    assert (
        labelled["status"].tolist()
        == labelled["has_implant"].map({True: "implant", False: "ok"}).tolist()
    )
    assert found["jsw_min_mm"].isna().all()  # a JPEG has no spacing


def test_each_of_those_knees_alone(bilateral):
    for name, side, has_implant in pd.read_csv(bilateral / "labels.csv")[
        ["file", "side", "has_implant"]
    ].to_numpy():
        half = np.array_split(read_radiograph(bilateral / name).pixels, 2, axis=1)[side == "left"]
        (found,) = measure_film(Radiograph(half))
        assert found.knee.has_implant == has_implant
        assert found.knee.side in (side, None) or has_implant


def test_a_mirrored_enlarged_negative_dicom_gives_the_same_knee(real_data):
    crop = sorted(real_data.glob("kl-crops/val/0/*R.jpg"))[0]
    large = np.asarray(Image.open(crop).resize((897, 897)))[:, ::-1].astype(np.uint16)
    film = save(
        dataset(4095 - 16 * np.pad(large, 200), "MONOCHROME1", PixelSpacing=[0.12, 0.12]), "film"
    )
    first, second = measure_files([crop, film]).to_dict("records")
    assert (first["side"], second["side"]) == ("right", "left")
    assert second["tibial_width_px"] == pytest.approx(3 * first["tibial_width_px"], rel=0.04)
    assert second["jsw_medial_percent"] == pytest.approx(first["jsw_medial_percent"], abs=0.7)
    assert 3 < second["jsw_medial_mm"] < 8


def test_a_negative_picture_gives_the_same_landmarks(real_data):
    pixels = read_radiograph(sorted(real_data.glob("kl-crops/val/0/*R.jpg"))[0]).pixels
    network = load_landmarks(shipped("landmarks"))
    found = find_contours(network, np.array([pixels, 255 - pixels]))
    np.testing.assert_allclose(found.points[1], found.points[0], atol=0.05)
    assert np.corrcoef(found.windows.reshape(2, -1))[0, 1] > 0.999


def test_a_film_cut_above_or_below_the_joint_has_no_knee(bilateral):
    for path in sorted(bilateral.glob("*.jpg")):
        pixels = read_radiograph(path).pixels
        for part in (pixels[: len(pixels) // 5], pixels[-len(pixels) // 6 :]):
            assert measure_film(Radiograph(part)) == []


def test_noise_tiny_and_broken_files_get_a_row_and_stop_nothing(fresh):
    blobs = ndimage.gaussian_filter(noise(shape=(400, 500)).astype(float), 8)
    for name, pixels in (
        ("blobs", blobs),
        ("noise", noise(shape=(300, 300))),
        ("=tiny", noise(shape=(3, 900))),
    ):
        Image.fromarray(pixels.astype(np.uint16)).save(f"{name}.png")
    Path("broken.dcm").write_text("not an image")
    files = sorted(path.resolve() for path in Path().glob("*.*"))
    fresh.kneeoa("find", *files, "--out", "knees.csv", "--pictures", "seen")
    assert pd.read_csv(fresh.root / "knees.csv")["status"].tolist() == [
        "no_knee",
        "no_knee",
        "unreadable",
        "no_knee",
    ]
    assert len(list((fresh.root / "seen").iterdir())) == 3


def test_the_locate_stage_places_knees_unless_the_user_did(bilateral):
    sheet = "file,side,person,centre_x,centre_y\n01.jpg,L,a,,\n01.jpg,R,a,,\n04.jpg,R,b,0.2,0.3\n"
    write("labels.csv", sheet)
    for name in ("01.jpg", "04.jpg"):
        (DOWNLOAD / name).write_bytes((bilateral / name).read_bytes())
    Path("local.toml").write_text('image_roots = {site = "download"}')
    Path("site").mkdir()
    captured = capture(Download(DOWNLOAD), Path("site"), Path("cache"), local.private())
    captured.collection.paths.to_parquet(key_file(local.private(), captured.snapshot.digest))
    images = ingest_snapshot(captured.snapshot, TableSettings(), Path("out"), Path("failed"))[0][
        "images"
    ]
    given, left, right = locate(images, captured.snapshot, load_finder(shipped("finder"))).to_dict(
        "records"
    )
    assert (given["centre_x"], given["spacing_tag"]) == (0.2, None)
    assert (left["exclusion"], left["spacing_tag"], right["exclusion"]) == (
        None,
        "knee width",
        "implant",
    )
    assert 0.55 < left["centre_x"] < 0.85


def test_shipped_weights_are_real_and_simulated_ones_are_refused():
    for name, kind in KINDS.items():
        assert not load_weights(shipped(name), kind)[1]["simulated"]
        save_network(
            FinderNetwork(), Path(f"models/{name}/{name}.safetensors"), kind, {"simulated": True}
        )
    with pytest.raises(InputError, match="simulated data"):
        ship(Path("models"), Path("package"))
