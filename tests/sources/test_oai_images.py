import shutil
from pathlib import Path

import pytest
from support.handmade import (
    BILATERAL,
    DOWNLOAD,
    archive,
    dicom,
    ingest,
    nda,
    oai_series,
    rows,
    write,
)

from kneeoa.runtime import parallel
from kneeoa.sources import index

FOLDER = "0.C.2/9000001/20050314/09990001"


def images(*columns):
    return rows(ingest().tables["images"], *columns)


@pytest.fixture
def reads(monkeypatch):
    paths, read_header = [], index.read_header
    monkeypatch.setattr(parallel, "SERIAL_BELOW", 10**6)
    monkeypatch.setattr(index, "read_header", lambda path: paths.append(path) or read_header(path))
    return paths


def test_an_archive_is_read_in_place_and_its_unpacked_twin_is_a_duplicate():
    film = oai_series("9000001", "09990001")
    archive(DOWNLOAD / f"image03/00m/{FOLDER}.tar.gz", {"./001": film.read_bytes()})
    assert images("person_id", "month", "exclusion")[::2] == [
        ("9000001", 0, None),
        ("9000001", 0, "duplicate copy"),
    ]
    shutil.rmtree(DOWNLOAD / "0.C.2")
    assert images("barcode", "framing", "exclusion") == [("016609990001", "two_knees", None)] * 2


@pytest.mark.parametrize("inventory", ["contents", "image03", "xray"])
def test_an_inventory_names_a_film_whose_header_does_not(inventory):
    oai_series("9000001", "09990001", description="")
    assert images("exclusion") == [("wrong view",)]
    if inventory == "contents":
        write(
            "00m/contents.0C2.csv",
            f"Folder,Barcode,SeriesDescription\n{FOLDER},9999901,{BILATERAL} \n",
        )
    elif inventory == "image03":
        line = f"9000001|V00|s3://bucket/submission_1/00m/{FOLDER}.tar.gz|{BILATERAL}"
        nda("image03.txt", "src_subject_id|visit|image_file|image_description", "a|b|c|d", line)
    else:
        write("XRay00.txt", f"ID|V00EXAMTP|V00XRBARCD\n9000001|{BILATERAL}|016609990001\n")
    assert images("side", "exclusion") == [("left", None), ("right", None)]


def test_a_film_outside_the_tree_is_found_by_its_barcode():
    write(
        "kxr_sq_bu03.txt",
        "ID|SIDE|READPRJ|V03BARCDBU\n9000001|1|15|016609990001\n9000001|2|15|016609990001\n",
    )
    dicom("films/a.dcm", AccessionNumber="016609990001")
    assert images("person_id", "month", "exclusion") == [("9000001", 24, None)] * 2


def test_damaged_and_misfiled_films_are_counted_and_a_sound_retake_is_used():
    cut = oai_series("9000001", "09990002", date="20050401")
    cut.write_bytes(cut.read_bytes()[:-100])
    oai_series("9000001", "09990001")
    oai_series("9000002", "09990003", PatientID="9000003")
    oai_series("9000004", "09990004").write_bytes(b"")
    write("0.C.2/9000005/20050314/09990005.tar.gz", "not an archive")
    assert dict(images("person_id", "exclusion")[2:]) == {
        "9000001": "truncated or unreadable",
        "9000002": "header names another person",
        "9000004": "truncated or unreadable",
        "9000005": "truncated or unreadable",
    }
    assert images("exclusion")[:2] == [(None,)] * 2


def test_one_header_is_read_per_series_and_none_twice(reads):
    first = oai_series("9000001", "19990001", "SAG_3D_DESS_LEFT", Modality="MR")
    for number in range(2, 30):
        shutil.copy(first, first.with_name(f"{number:03}"))
    assert images("size_bytes") == [(29 * first.stat().st_size,)]
    oai_series("9000002", "09990002")
    assert len(images("view")) == 3
    assert [path.name for path in reads] == ["19990001", "09990002"]


def test_an_interrupted_index_resumes(reads, monkeypatch):
    for number in range(6):
        oai_series(f"900000{number}", f"0999000{number}")
    monkeypatch.setattr(index, "COMMIT_EVERY", 2)
    counting = index.read_header

    def interrupted(path):
        if len(reads) == 5:
            raise KeyboardInterrupt
        return counting(path)

    monkeypatch.setattr(index, "read_header", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ingest()
    reads.clear()
    assert len(images("view")) == 12
    assert len(reads) == 2


def test_a_link_to_a_folder_is_followed_once():
    oai_series("9000001", "09990001")
    (DOWNLOAD / "0.C.2").rename("disk")
    (DOWNLOAD / "0.C.2").symlink_to(Path("disk").resolve())
    Path("disk/loop").symlink_to(DOWNLOAD.resolve())
    assert images("month", "exclusion") == [(0, None)] * 2
