import shutil
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook
from support.handmade import DOWNLOAD, dicom, ingest, picture, rows, write

from kneeoa.runtime.errors import InputError

CLEAN = """person,side,series,kl,bmi
007,left,films/a.png,2,27.5
007,right,films/b.png,0,27.5
Müller,left,films/c.png,,31
"""
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".5", ",5"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "a byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "other headings": CLEAN.replace(
        "person,side,series,kl,bmi", "Patient ID, KNEE ,File Name,KL-Grade,BMI"
    ),
    "other sides": CLEAN.replace("left", "L").replace("right", " Right"),
    "a title and empty rows": "Knee study; 2026\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    "an export date": "# Exported: 2021-10-21\n" + CLEAN,
    "a separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "Windows paths": CLEAN.replace("films/", "C:\\Export\\Films\\").replace(".png", ".PNG"),
    "bare names": CLEAN.replace("films/", "").replace(".png", ""),
    "grades as decimals and NA": CLEAN.replace(",2,", ",2.0,").replace(",,", ",NA,"),
    "a repeated header": CLEAN.replace("Müller", "person,side,series,kl,bmi\nMüller"),
}


@pytest.fixture
def expected():
    for seed, name in enumerate("abc"):
        picture(f"films/{name}.png", seed)
    Path("clean.csv").write_text(CLEAN)
    return ingest(labels=Path("clean.csv")).tables


def assert_equal(found, expected):
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, obj=name)


def test_a_clean_sheet_gives_pseudonyms_with_a_private_key(expected):
    key = pd.read_csv("out/pseudonym-key.csv", dtype=str)[["person_id", "person"]].drop_duplicates()
    readings = expected["xray_readings"].merge(key)
    assert rows(readings, "person", "side", "month", "kl") == [
        ("007", "left", 0, 2),
        ("007", "right", 0, 0),
    ]
    assert set(rows(expected["images"], "framing", "path", "exclusion")) == {("crop", None, None)}


@pytest.mark.parametrize("how", SAVED)
def test_a_sheet_as_people_save_it_gives_the_same_tables(expected, how):
    (DOWNLOAD / "My grades.csv").write_bytes(SAVED[how].encode())
    assert_equal(ingest().tables, expected)


def test_excel_with_a_title_numbers_and_a_second_worksheet(expected):
    book = Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet()
    for row in [["Grades"], [], *(line.split(",") for line in CLEAN.splitlines())]:
        sheet.append(
            [None, *(float(c) if c in ("2", "0", "27.5", "31") else c or None for c in row)]
        )
    book.save(DOWNLOAD / "grades.xlsx")
    assert_equal(ingest().tables, expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("left", "1", r"found '1' \(2 such cells, first in row 2\).*opposite ways"),
        (",2,", ",2-3,", r"a number in `kl`, and found '2-3'"),
        (",2,", ",7,", "kl is a whole number from 0 to 4: fails in 1"),
        ("right", "left", "one row per knee and month: fails in 2"),
        ("right", "", "left or right beside a grade.*row 3"),
        ("007,right", ",right", "a `person` beside every grade.*row 3"),
        ("bmi", "grade", "one column for `kl`"),
        ("27.5", "27,5", "at most 5 cells in row 2"),
        ("series", "photo", "Add a `series` column"),
        ("side,series", "leg,photo", "whose header has `person` and `side`, or `series`"),
        (".png", ".gif", "none of the sheet's 3 rows"),
    ],
)
def test_an_ambiguous_sheet_gets_a_message_that_names_the_cause(expected, old, new, message):
    write("labels.csv", CLEAN.replace(old, new))
    with pytest.raises(InputError, match=message):
        ingest()


def test_a_sheet_that_is_not_recognised_is_not_passed_over_in_silence(expected):
    write("Befunde.csv", "Bild;Seite;Grad\na.png;links;2\n")
    assert "give it with `--labels`" in ingest().findings.notes[0]


def test_a_large_square_picture_is_a_film_not_a_crop(expected):
    picture("films/a.png", shape=(600, 600))
    framings = ingest(labels=Path("clean.csv")).tables["images"]["framing"]
    assert sorted(framings) == ["crop", "crop", "one_knee"]


def test_images_and_rows_without_a_partner_are_counted(expected):
    write("labels.csv", CLEAN.replace("a.png", "gone.png"))
    tables = ingest().tables
    assert sorted(tables["images"]["exclusion"].dropna()) == ["file not found", "not in the sheet"]
    assert_equal(tables, {"xray_readings": expected["xray_readings"]})


def pacs_export():
    patient = {"PatientID": "=Doe^Jane", "PatientName": "Doe^Jane", "StudyDate": "20200105"}
    dicom("1/1/IM1", SeriesDescription="Knee AP", ImageLaterality="L", **patient)
    dicom("1/2/IM1", SeriesDescription="Knee LAT", ImageLaterality="L", **patient)
    dicom("1/3/IM1", SeriesDescription="Knees AP bilateral", **patient | {"StudyDate": "20220110"})
    for number in range(6):  # two series in one folder
        uid, name = f"1.2.{number % 2}", ["SAG 3D DESS RT", "sag pd"][number % 2]
        dicom(
            f"2/IM{number}", Modality="MR", SeriesInstanceUID=uid, SeriesDescription=name, **patient
        )
    dicom("3/report", Modality="SR")
    write("DICOMDIR", "index")
    write("viewer/readme", "not an image")


def test_a_bare_pacs_export_is_listed_and_its_completed_draft_is_read_back():
    pacs_export()
    found = ingest()
    draft = pd.read_csv(found.sheet_to_complete)
    assert rows(draft.fillna({"side": ""}), "series", "side", "month", "view", "files") == [
        ("1/1/IM1", "left", 0, "knee_frontal", 1), ("1/2/IM1", "left", 0, "other", 1),
        ("1/3/IM1", "left", 24, "knee_frontal", 1), ("1/3/IM1", "right", 24, "knee_frontal", 1),
        ("2/IM0", "right", 0, "dess", 3), ("2/IM1", "", 0, "other_mri", 3),
    ]  # fmt: skip
    assert set(draft["person"]) == {"'=Doe^Jane"}
    assert_equal(ingest(labels=found.sheet_to_complete).tables, found.tables)
    draft.loc[2:3, "kl"] = [3, 1]
    draft.loc[5, ["side", "view"]] = ["R", "iw_tse"]
    draft.to_csv(found.sheet_to_complete, index=False)
    tables = ingest(labels=found.sheet_to_complete).tables
    assert rows(tables["xray_readings"], "side", "month", "kl") == [
        ("left", 24, 3),
        ("right", 24, 1),
    ]
    assert ("iw_tse", "right", None) in rows(tables["images"], "view", "side", "exclusion")
    assert ingest().sheet_to_complete != found.sheet_to_complete  # the filled-in one is kept


def test_a_sheet_of_people_is_joined_by_header_where_that_is_one_film():
    pacs_export()
    write("labels.csv", "MRN,Side,KL\n=doe^jane,R,3\nSomeone else,L,1\n")
    tables = ingest().tables
    assert rows(tables["images"].query("exclusion.isna()"), "side", "month", "framing") == [
        ("right", 24, "two_knees")
    ]
    assert sorted(tables["xray_readings"]["kl"]) == [1, 3]
    write("labels.csv", "MRN,Side,KL\n=doe^jane,L,3\n")
    with pytest.raises(InputError, match="found several in 1 rows"):
        ingest()


def test_a_collections_snapshot_holds_no_name_path_or_date(fresh):
    pacs_export()
    shutil.move(DOWNLOAD / "1", DOWNLOAD / "Doe_Jane")
    output = fresh.kneeoa("snapshot", "site", DOWNLOAD.resolve())
    stored = sorted((fresh.root / "data/snapshots/site").glob("*.*"))
    texts = [
        pd.read_parquet(p).to_csv() if p.suffix == ".parquet" else p.read_text() for p in stored
    ]
    assert len(texts) == 3
    for text in [output, *texts]:
        assert "doe" not in text.lower().replace("does", "")
        assert "20200105" not in text
    assert fresh.run("git", "status", "--short").split() == ["A", "data/snapshots/site.dvc"]


def test_the_public_sets_folders_with_each_knee_at_two_sizes():
    for size in (224, 299):
        picture(f"kneeKL{size}/train/0/9000001L.png", shape=(size, size))
        picture(f"kneeKL{size}/train/3/9000001R.png", shape=(size, size))
        picture(f"kneeKL{size}/auto_test/2/9000002_1.png", shape=(size, size))
        picture(f"kneeKL{size}/test/2/9000002L.png", shape=(size, size))
    tables = ingest().tables
    assert rows(tables["xray_readings"], "source", "person_id", "side", "kl", "split") == [
        ("oai", "9000001", "left", 0, "train"), ("oai", "9000001", "right", 3, "train"),
        ("oai", "9000002", "left", 2, "test"),
    ]  # fmt: skip
    assert [path[:9] for path in tables["images"].query("exclusion.isna()")["path"]] == [
        "kneeKL299"
    ] * 3


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("train/7/9000002L.png", "kl is a whole number from 0 to 4: fails in 1 of 2"),
        ("train/2/9000001L.png", "one row per knee and month: fails in 2 of 2"),
        ("val/0/9000001R.png", "each person is on one side of the split: fails in 2 of 2"),
    ],
)
def test_a_damaged_copy_of_the_public_set_is_refused(name, message):
    picture("train/0/9000001L.png")
    picture(name)
    with pytest.raises(InputError, match=message):
        ingest()


def test_a_person_in_two_released_folds_is_refused():
    picture("train/0/9000001L.png")
    for fold in (1, 2):
        write(f"TestSets/{fold}.csv", "ID,Label,Strata,Side,KLG\n9000001,1,1,0,0\n")
    with pytest.raises(InputError, match="one side of the split: fails in 2 rows"):
        ingest()


def test_real_two_knee_films_with_their_own_sheet(real_data):
    shutil.copytree(real_data / "films/bilateral", DOWNLOAD, copy_function=shutil.copyfile)
    tables = ingest().tables
    assert [len(tables[name]) for name in ("people", "xray_readings", "replacements")] == [8, 8, 8]
    assert rows(tables["images"], "framing", "exclusion") == [("two_knees", None)] * 16
