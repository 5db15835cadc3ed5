"""Ways in which OAI and MOST files silently give a wrong cohort. Every input is written by hand."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.handmade import dicom, ingest, nda, noise, oai_series, rows, write

from kneeoa.cohorts.baseline import baseline_knees
from kneeoa.cohorts.definitions import oarsi_rule
from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.radiographs import read_radiograph
from kneeoa.imaging.crops import CropSettings, cut_knee
from kneeoa.runtime.errors import InputError
from kneeoa.sources.settings import TableSettings
from kneeoa.studies.tkr.eligibility import matched_pairs
from kneeoa.studies.tkr.settings import CohortSettings

OUTCOMES = (
    "id|V99RNTCNT|V99ERKDAYS|V99ERKRPCF|V99ERKTLPR|V99ERKBLRP|V99ELKDAYS|V99ELKBLRP|V99ERHDAYS"
)
CROP = CropSettings(width_mm=8.0, columns=8, rows=8, max_excluded_share=0.0)


def table(name, **options):
    return ingest(**options).tables[name]


def used(*columns):
    images = table("images")
    return rows(images[images["exclusion"].isna()], *columns)


def cases_and_controls(*outcomes):
    """Match people who are alike in everything but these rows of Outcomes99."""
    ids = [line[:7] for line in outcomes]
    write("Outcomes99.txt", "\n".join([OUTCOMES, *outcomes]))
    write("Enrollees.txt", "ID|P02SEX|P02RACE\n" + "".join(f"{i}|2|1\n" for i in ids))
    write("AllClinical00.txt", "ID|V00AGE|P01BMI\n" + "".join(f"{i}|60|30\n" for i in ids))
    write("kxr_sq_bu00.txt", "ID|SIDE|READPRJ|V00XRKL\n" + "".join(f"{i}|1|15|2\n" for i in ids))
    settings = CohortSettings.model_construct(
        horizon_months=108, age_tolerance_years=0, bmi_tolerance_share=0.1
    )
    pairs, _ = matched_pairs(baseline_knees(ingest().tables), settings, seed=0)
    return [
        sorted(pairs.loc[pairs["is_case"] == is_case, "person_id"]) for is_case in (True, False)
    ]


def test_01_side_codes_differ_between_oai_the_released_list_and_the_film():
    write("kxr_sq_bu00.txt", "ID|SIDE|READPRJ|V00XRKL\n9000001|1|15|4\n9000001|2|15|0\n")
    write("cohort.csv", "ID,Label,Strata,Side,KLG\n9000001,1,1,1,4\n9000002,0,1,0,1\n  \n")
    write(
        "boxes.csv",
        "file_path,pred_bbox\n"
        "0.C.2/9000001/20050314/09990001/001,[0.6 0.3 0.9 0.5 0.1 0.3 0.4 0.7 ]\n",
    )
    oai_series("9000001", "09990001", Laterality="L")
    tables = ingest().tables
    assert rows(tables["xray_readings"], "side", "kl")[:2] == [("left", 0), ("right", 4)]
    assert rows(tables["released_pairs"], "side") == [("right",), ("left",)]
    assert rows(tables["images"], "side", "centre_x", "centre_y") == [
        ("left", 0.75, 0.4),
        ("right", 0.25, 0.5),
    ]


def test_02_a_knee_read_in_two_projects_is_one_row_chosen_by_parameter():
    write(
        "kxr_sq_bu00.txt",
        """
        ID|SIDE|READPRJ|V00XRKL
        9000001|1|37|1
        9000001|1|15|2
        9000002|1|42|0
        9000003|1|43|3
        """,
    )
    assert rows(table("xray_readings"), "kl", "project") == [(2, "15"), (0, "37"), (3, "43")]
    only_37 = TableSettings(xray_projects=[37], other_projects="drop")
    assert rows(table("xray_readings", settings=only_37), "kl") == [(1,), (0,)]


def test_03_after_month_48_an_unread_knee_has_no_row():
    write("kxr_sq_bu06.txt", "ID|SIDE|READPRJ|V06XRKL\n9000001|1|15|1\n9000002|1|15|3\n")
    write("KXR_SQ_BU08.txt", "ID|SIDE|readprj|V08XRKL\n9000001|1|37|2\n")
    assert rows(table("xray_readings"), "person_id", "month", "kl") == [
        ("9000001", 48, 1), ("9000001", 72, 2), ("9000002", 48, 3),
    ]  # fmt: skip


def test_04_unread_osteophytes_are_null_and_the_knee_stays():
    write(
        "kxr_sq_bu00.txt",
        """
        ID|SIDE|READPRJ|V00XRKL|V00XRJSM|V00XRJSL|V00XROSFM
        9000001|1|15|0: 0|0|0|.: Missing Form/Incomplete Workbook
        9000002|1|15|0: 0|0|0|0: 0
        """,
    )
    readings = table("xray_readings")
    assert rows(readings, "osteophyte_femur_medial") == [(None,), (0,)]
    assert oarsi_rule(readings).tolist() == [False, False]


def test_05_replacements_come_from_outcomes_not_from_a_missing_grade():
    write(
        "kxr_sq_bu00.txt", "ID|SIDE|READPRJ|V00XRKL\n9000001|1|15|\n9000002|1|15|.P: Prosthetic\n"
    )
    write("Outcomes99.txt", f"{OUTCOMES}\n9000001|11|||||||\n9000002|11||||1|||\n")
    tables = ingest().tables
    assert rows(tables["xray_readings"], "kl") == [(None,), (None,)]
    assert rows(tables["replacements"], "person_id", "side", "before_baseline") == [
        ("9000002", "right", True)
    ]


def test_06_a_blank_baseline_replacement_flag_keeps_the_person():
    assert cases_and_controls("9000001|11|900|3|1||||", "9000002|11|||||||") == [
        ["9000001"],
        ["9000002"],
    ]


def test_07_events_past_the_horizon_are_not_cases_and_later_contact_is_follow_up():
    assert cases_and_controls(
        "9000001|11|900|3|1||||",
        "9000002|11|3200|3|1||||",
        "9000003|14|5000|3|1||||",
        "9000004|13: 168-month|||||||",
        "9000005|10|||||||",
    ) == [["9000001", "9000002"], ["9000003", "9000004"]]


def test_08_only_a_confirmed_total_knee_replacement_makes_a_case():
    assert cases_and_controls(
        "9000001|11|900|3: Replacement adjudicated, confirmed|1: Total||||",
        "9000002|11|900|1|1||||",
        "9000003|11|900|3|2||||",
        "9000004|11|900|3|||||",
        "9000005|11|||||||900",
    ) == [["9000001"], ["9000005"]]


def test_09_a_row_without_values_is_not_a_visit_or_a_scan():
    write(
        "AllClinical03.txt",
        "ID|V03AGE|V03WOMKPR\n9000001|62|0\n9000002|.: Missing Form/Incomplete Workbook| \n",
    )
    write("MRI00.txt", "ID|V00MEXAMTP|V00MRBARCD|V00MRCOMP\n9000002|R SAG 3D DESS WE||0\n")
    tables = ingest().tables
    assert set(tables["visits"]["person_id"]) == {"9000001"}
    assert tables["images"].empty


def test_10_visit_codes_become_months():
    for code in ("03", "10", "13"):
        write(f"ALLCLINICAL{code}.txt", f"ID|V{code}WOMKPR\n9000001|1\n")
    write("Outcomes99.txt", f"{OUTCOMES}|V99ERXIOA\n9000001|9||||||||8\n")
    oai_series("9000001", "09990001", release="8.E.1")
    tables = ingest().tables
    assert sorted(set(tables["visits"]["month"])) == [24, 96, 168]
    assert rows(tables["people"], "last_contact_month") == [(84,)]
    assert set(tables["images"]["month"]) == {72}


def test_11_labelled_and_bare_cells_mean_the_same():
    write("AllClinical00.txt", "ID|P01INJR|P01INJL\n9000001|1: Yes|0: No\n9000002|1|0\n")
    assert table("visits")["had_injury"].tolist() == [False, True, False, True]


def test_12_codes_that_are_not_integers():
    write("oai/kxr_sq_bu03.txt", "ID|SIDE|READPRJ|V03XRKL|V03XRJSM\n9000001|1|15|3|2.8\n")
    header = "ID|SIDE|READPRJ|V0{0}MCMFMC|V0{0}MBMSTMC|V0{0}MBMSPM\n"
    write("oai/kMRI_SQ_MOAKS_BICL00.txt", header.format(0) + "9000001|1|63A|2.1|2|\n")
    write("oai/kMRI_SQ_MOAKS_BICL03.txt", header.format(3) + "9000001|1|63A|0.5|-0.5|.5\n")
    tables = ingest().tables
    assert rows(tables["xray_readings"], "jsn_medial") == [(2,)]
    assert rows(
        tables["moaks"], "project", "cartilage_area_femur_medial_central",
        "bml_size_tibia_medial_central", "bml_size_patella_medial",
    ) == [("63A", 2, 2, None)] * 2  # fmt: skip
    Path("download/oai").rename("elsewhere")
    write("MOSTV01235XRAY.txt", "MOSTID\tV0XRKL\tV0XLKL\tV2XRKL\tV2XLKL\nM9001\t1.9\t9\t8\tZ\n")
    assert rows(table("xray_readings"), "side", "month", "kl") == [("right", 0, 1)]


def test_13_moaks_cartilage_is_two_digits_and_the_meniscus_a_category():
    write(
        "kmri_sq_moaks_bicl00.txt",
        """
        ID|SIDE|READPRJ|V00MCMTLP|V00MMTMB
        9000001|1|22|3|1: Signal abnormality
        9000002|1|22|1.1: <10% area, <10% full thickness|6
        9000003|1|22|3.3|0
        """,
    )
    area, full = (f"cartilage_{digit}_tibia_lateral_posterior" for digit in ("area", "full"))
    assert rows(table("moaks"), area, full, "meniscus_medial_body") == [
        (3, 0, 1),
        (1, 1, 6),
        (3, 3, 0),
    ]


def test_14_moaks_projects_with_fewer_features_stay_and_comments_are_not_cartilage():
    write(
        "kmri_sq_moaks_bicl00.txt",
        """
        ID|SIDE|READPRJ|V00MCMPM|V00MEFFWK|V00MCMNTS|V00MTCMNTS
        9000001|1|30|1||a "cyst, and
        a second line|
        9000002|1|30|1|||last field
        broken too
        9000002|1|22|2|3||
        """,
    )
    assert rows(table("moaks"), "project", "cartilage_area_patella_medial", "effusion") == [
        ("30", 1, None), ("22", 2, 3),
    ]  # fmt: skip


def test_15_barcodes_keep_their_zero_and_quality_na_is_a_failure():
    write("kxr_sq_bu00.txt", "ID|SIDE|READPRJ|V00BARCDBU|V00XRKL\n9000001|1|15|16609990001|2\n")
    write("XRay00.txt", "ID|V00XRBARCD|V00ACCEPT\n9000001|16609990001|NA\n")
    oai_series("9000001", "09990001")
    tables = ingest().tables
    assert rows(tables["xray_readings"], "person_id", "barcode") == [("9000001", "016609990001")]
    assert set(tables["images"]["quality"]) == {"failed"}


def test_16_a_space_is_a_blank_and_scores_keep_their_own_scales():
    write(
        "AllClinical00.txt",
        "ID|P01HEIGHT|P01BMI|V00WOMKPR|V00KOOSKPR|V00AGE\n9000001|1702|31.2| |88|77\n",
    )
    assert rows(table("visits"), "bmi", "womac_pain", "koos_pain", "age_years")[1] == (
        31.2,
        None,
        88,
        77,
    )


def test_17_baseline_names_and_the_two_codings_of_sex():
    write("oai/AllClinical00.txt", "ID|P01BMI\n9000001|25\n")
    write("oai/AllClinical01.txt", "ID|V01BMI\n9000001|26\n")
    write("oai/enrollees.txt", "ID|P02SEX\n9000001|2\n9000002|1\n")
    tables = ingest().tables
    assert rows(tables["visits"], "month", "bmi")[:2] == [(0, 25), (12, 26)]
    assert tables["people"]["sex"].tolist() == ["female", "male"]
    Path("download/oai").rename("elsewhere")
    write("mostv0enroll.txt", "MOSTID\tSEX\nM9001\t0\nM9002\t1\n")
    assert table("people")["sex"].tolist() == ["female", "male"]


def test_18_ndas_second_line_months_of_age_and_empty_injury_columns():
    nda(
        "oai_oarisk01.txt",
        "src_subject_id|visit|interview_age|bmi|injr",
        "Subject ID|Visit|Age in months|Body mass index|Injury",
        "9000001|V00|755|27|",
    )
    tables = ingest().tables
    assert rows(tables["people"], "person_id") == [("9000001",)]
    assert rows(tables["visits"], "age_years", "had_injury") == [(62, None)] * 2


def test_19_the_film_is_the_one_that_was_read_and_the_scan_the_one_that_passed():
    write(
        "kxr_sq_bu00.txt",
        "ID|SIDE|READPRJ|V00BARCDBU|V00XRKL\n"
        "9000001|1|15|016609990010|2\n9000001|2|15|016609990010|2\n",
    )
    write(
        "MRI00.txt",
        "ID|V00MRBARCD|V00QCRESLT\n9000001|016619990001|'Y': Yes\n9000001|016619990002|'NR': No\n",
    )
    oai_series("9000001", "09990010")
    oai_series("9000001", "09990020", date="20050401")
    oai_series("9000002", "09990030", "PA Bilateral Hand", release="0.E.1")
    oai_series("9000002", "09990040", "AP Pelvis", release="0.E.1")
    oai_series("9000002", "09990050", "Lateral Left Knee", release="0.E.1")
    oai_series("9000002", "09990060", "PA Fixed Flexion Right Knee ", release="0.E.1")
    oai_series("9000001", "19990001", "SAG_3D_DESS_LEFT", Modality="MR")
    oai_series("9000001", "19990002", "SAG_3D_DESS_LEFT", Modality="MR", date="20050401")
    assert used("barcode", "side", "month") == [
        ("016609990010", "left", 0), ("016609990010", "right", 0), ("016619990001", "left", 0),
        ("016609990060", "right", 0),
    ]  # fmt: skip


def test_20_a_t2_series_takes_its_side_from_the_series():
    oai_series("9000001", "19990001", "SAG_T2_MAP_RIGHT", Modality="MR")
    oai_series("9000002", "19990002", "SAG_T2_MAP_LEFT", Modality="MR")
    oai_series("9000003", "19990003", "SAG_T2_CALC_RIGHT", Modality="MR")
    assert used("person_id", "view", "side") == [
        ("9000001", "t2_map", "right"),
        ("9000002", "t2_map", "left"),
    ]


def test_21_spacing_is_read_from_each_film_and_never_assumed():
    coarse = noise(shape=(40, 40))
    fine = coarse.repeat(2, 0).repeat(2, 1)
    films = [
        read_radiograph(oai_series("9000001", "09990001", pixels=coarse, PixelSpacing=[0.2, 0.2])),
        read_radiograph(
            oai_series("9000002", "09990002", pixels=fine, ImagerPixelSpacing=[0.1, 0.1])
        ),
        read_radiograph(oai_series("9000003", "09990003")),
    ]
    crops = [cut_knee(film.pixels, film.spacing_mm, (0.5, 0.5), CROP).pixels for film in films[:2]]
    np.testing.assert_allclose(*crops, atol=0.03)
    with pytest.raises(BadImage, match="no pixel spacing"):
        cut_knee(films[2].pixels, films[2].spacing_mm, (0.5, 0.5), CROP)
    assert used("spacing_mm", "spacing_tag")[::2] == [
        (0.2, "PixelSpacing"),
        (0.1, "ImagerPixelSpacing"),
        (None, None),
    ]


def test_22_most_gives_one_film_per_person_whatever_the_beam_angle():
    for path in (
        "M9001_ABCD/V0/19001/PA15/190011", "M9001_ABCD/V0/19001/PA10/190012",
        "M9002_EFGH/V0/19002/PA05/190021", "M9002_EFGH/V0/19002/LLAT/190022",
        "M9002_EFGH/V3/19003/PA15/190031.dcm",
    ):  # fmt: skip
        dicom(path)
    assert [
        (person, month, path.split("/")[3])
        for person, month, path in used("person_id", "month", "path")[::2]
    ] == [
        ("M9001", 0, "PA10"),
        ("M9002", 0, "PA05"),
        ("M9002", 60, "PA15"),
    ]


def test_23_versions_are_recorded_and_two_releases_are_not_mixed():
    write("a/Enrollees.txt", "ID|VERSION|P02SEX\n9000001|25|2\n")
    write("a/AllClinical11.txt", "id|version|V11AGE\n9000001|11.2.1|70\n")
    assert ingest().findings.versions == {"enrollees": ["25"], "allclinical11": ["11.2.1"]}
    assert pd.read_json("out/findings.json", typ="series")["versions"]["enrollees"] == ["25"]
    write("b/enrollees.txt", "ID|VERSION|P02SEX\n9000001|23|2\n")
    with pytest.raises(InputError, match=r"one release of enrollees\.txt"):
        ingest()
