import numpy as np
import pytest
from support.handmade import ingest, noise, oai_series, picture, write

from kneeoa.runtime.errors import InputError

FILM = "0.C.2/9000001/20050314/09990001/001"
KNEEL = (
    "subject_id,side,kl,tibia,femur,bbox,center\n"
    '9000001,L,2,"{}","{}","500,150,966,616","733,383"\n'
).format(
    ",".join(f"{70 + 40 * i},270" for i in range(9)),
    ",".join(f"{80 + 50 * i},240" for i in range(7)),
)


def pts(name, scale):
    """Point i lies at (i * 5, 100) times `scale`, so the tibia spans 80."""
    lines = "".join(f"{i * 5 * scale} {100 * scale}\n" for i in range(74))
    write(name, f"version: 1\nn_points: 74\n{{\n{lines}}}\n")


def points(side):
    table = ingest().tables["landmarks"]
    return table[table["side"] == side].set_index("point")


@pytest.fixture
def film():
    oai_series("9000001", "09990001", pixels=noise(shape=(400, 800)), PixelSpacing=[0.5, 0.5])


@pytest.mark.parametrize(
    ("ending", "scale", "side", "lateral_corner"),
    [
        (".pts", 1, "left", 470),  # millimetres
        (".pts", 2, "left", 470),  # pixels
        ("_f.pts", 1, "right", 330),  # on the mirrored film
        ("_R.pts", 1, "right", 235),  # always pixels
    ],
)
def test_bonefinder_units_sides_and_mirroring(film, ending, scale, side, lateral_corner):
    pts(f"landmarks/{FILM}{ending}", scale)
    found = points(side)
    assert (len(found), found.loc[0, "x"]) == (30, lateral_corner)
    assert (
        abs(found.loc[17, "x"] - found.loc[0, "x"]) / abs(found.loc[1, "x"] - found.loc[0, "x"])
        == 35
    )


def test_kneels_left_knee_is_mirrored_back_onto_the_film_and_places_the_knee(film):
    write("kneel.csv", KNEEL)
    found = points("left")
    assert found.index.tolist() == [*range(0, 17, 2), *range(17, 30, 2)]
    assert found.loc[0, ["x", "y"]].tolist() == pytest.approx(
        np.array([966 - 70 - 100, 150 + 270 - 100]) * 0.6
    )
    centres = ingest().tables["images"]["centre_x"]
    assert centres[0] == pytest.approx(found["x"].mean() / 800)
    assert centres.isna()[1]


def test_kneels_points_on_a_ready_crop_wait_for_alignment():
    picture("train/0/9000001L.png")
    write("kneel.csv", KNEEL)
    assert not points("left")["is_placed"].any()


def test_a_damaged_or_orphaned_file_is_reported(film):
    pts("elsewhere/unknown.pts", 1)
    assert "1 .pts files match no single image" in ingest().findings.notes[0]
    write(f"{FILM}.pts", "version: 1\n{\n1 2\n}\n")
    with pytest.raises(InputError, match="74 points"):
        ingest()


def test_kneels_identifier_is_read_after_a_program_made_it_a_float(film):
    write("kneel.csv", KNEEL.replace("9000001,", "9000001.0,"))
    assert len(points("left")) == 16
