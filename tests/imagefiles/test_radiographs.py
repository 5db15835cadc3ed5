import gzip
import tarfile
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from support.handmade import archive, dataset, noise, save

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.headers import read_header
from kneeoa.imagefiles.radiographs import read_radiograph

PIXELS = noise(shape=(64, 96))
PIXELS[0, :2] = 0, 4095
BYTES = (PIXELS // 16).astype(np.uint8)


def assert_reads_as(path, expected):
    np.testing.assert_array_equal(read_radiograph(Path(path)).pixels, expected)
    header = read_header(Path(path))
    assert (header.fault, header.rows, header.columns) == (None, *expected.shape)


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEG2000Lossless])
def test_compressed_dicom(syntax):
    image = dataset(PIXELS)
    image.compress(syntax)
    assert_reads_as(save(image, "001"), PIXELS)


def test_an_overlay_in_the_unused_high_bits_is_dropped():
    marked = PIXELS.copy()
    marked[5:9] |= 0x8000
    assert_reads_as(save(dataset(marked, BitsStored=12, HighBit=11), "001"), PIXELS)


def test_jpeg_dicom():
    Image.fromarray(BYTES).save("a.jpg")
    image = dataset(PIXELS, BitsAllocated=8, BitsStored=8, HighBit=7)
    image.PixelData = encapsulate([Path("a.jpg").read_bytes()])
    image.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    found = read_radiograph(save(image, "001")).pixels
    np.testing.assert_allclose(found.astype(int), np.asarray(Image.open("a.jpg")), atol=3)


@pytest.mark.parametrize(
    "syntax",
    [uid.ExplicitVRBigEndian, uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian],
)
def test_other_encodings(syntax):
    image = dataset(PIXELS if syntax.is_little_endian else PIXELS.byteswap())
    image.file_meta.TransferSyntaxUID = syntax
    pydicom.dcmwrite("001", image, enforce_file_format=True)
    assert_reads_as("001", PIXELS)


def test_no_preamble_and_a_misspelt_character_set():
    image = dataset(PIXELS, SpecificCharacterSet="ISO_IR 100")
    del image.file_meta
    pydicom.dcmwrite("001", image, implicit_vr=True, little_endian=True)
    Path("001").write_bytes(Path("001").read_bytes().replace(b"ISO_IR 100", b"ISO IR 1OO"))
    assert_reads_as("001", PIXELS)


def test_monochrome1_comes_out_with_bone_bright():
    assert_reads_as(save(dataset(4095 - PIXELS, "MONOCHROME1"), "001"), PIXELS)


@pytest.mark.parametrize(
    ("tags", "spacing", "tag"),
    [
        (
            {"PixelSpacing": [0.1, 0.2], "ImagerPixelSpacing": [0.3, 0.3]},
            (0.1, 0.2),
            "PixelSpacing",
        ),
        ({"PixelSpacing": [0, 0], "ImagerPixelSpacing": 0.15}, (0.15, 0.15), "ImagerPixelSpacing"),
        ({"PixelSpacing": None}, None, None),
    ],
)
def test_spacing_and_the_tag_that_gave_it(tags, spacing, tag):
    film = read_radiograph(save(dataset(**tags), "001"))
    assert (film.spacing_mm, film.spacing_tag) == (spacing, tag)


@pytest.mark.parametrize("name", ["a.png", "a.TIF"])
@pytest.mark.parametrize("pixels", [PIXELS, BYTES, np.dstack([BYTES] * 3)], ids=["16", "8", "rgb"])
def test_pictures_keep_their_depth_and_have_no_spacing(name, pixels):
    Image.fromarray(pixels).save(name, dpi=(300, 300))
    assert_reads_as(name, BYTES if pixels.ndim == 3 else pixels)
    assert read_radiograph(Path(name)).spacing_mm is None


def test_a_picture_is_turned_upright_and_a_white_is_zero_tiff_inverted():
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(BYTES)).save("turned.png", exif=exif)
    assert_reads_as("turned.png", BYTES)
    Image.fromarray(4095 - PIXELS).save("negative.tif", tiffinfo={262: 0})
    assert_reads_as("negative.tif", PIXELS)


@pytest.mark.parametrize("name", ["001", "a.png", "a.jpg", "a.tar.gz", "rle.dcm"])
@pytest.mark.parametrize("kept", [0, 0.03, 0.5, 0.97])
def test_a_truncated_file_is_a_named_fault(name, kept):
    image = dataset(PIXELS)
    archive("a.tar.gz", {"./001": save(image, "001").read_bytes()})
    image.compress(uid.RLELossless)
    save(image, "rle.dcm")
    for picture in ("a.png", "a.jpg"):
        Image.fromarray(BYTES).save(picture)
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(BadImage):
        read_radiograph(Path(name))


@pytest.mark.parametrize(
    ("pixels", "reason"),
    [(np.dstack([BYTES, BYTES[::-1], BYTES * 0]), "colour image"), (BYTES * 0, "blank image")],
)
def test_what_is_no_radiograph_is_refused(pixels, reason):
    Image.fromarray(pixels).save("a.png")
    with pytest.raises(BadImage, match=reason):
        read_radiograph(Path("a.png"))


def test_an_archive_writes_nothing_whatever_its_members_are_called(tmp_path):
    film = save(dataset(PIXELS), "inner/film").read_bytes()
    assert_reads_as(archive("inner/deep/a.tar.gz", {"../../escaped": film}), PIXELS)
    assert {path.name for path in tmp_path.rglob("*")} == {"inner", "deep", "film", "a.tar.gz"}


def test_sizes_past_the_limits_are_refused_from_their_headers():
    member = tarfile.TarInfo("001")
    member.size = 3 * 1024**3
    Path("a.tar.gz").write_bytes(gzip.compress(member.tobuf() + bytes(20_000)))
    save(dataset(Rows=60_000, Columns=60_000), "001")
    for path in (Path("a.tar.gz"), Path("001")):
        assert read_header(path).fault == "over the size limit"
        with pytest.raises(BadImage, match="expected at most"):
            read_radiograph(path)


def test_every_real_film_opens(real_data):
    films = sorted(real_data.glob("films/*/*.jpg"))
    assert len(films) == 128
    for path in films:
        header = read_header(path)
        assert read_radiograph(path).pixels.shape == (header.rows, header.columns)
