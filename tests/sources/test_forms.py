"""The same made-up people in each form that OAI and MOST are distributed in."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from support.handmade import DOWNLOAD, ingest, nda, rows, write

from kneeoa.runtime.errors import InputError
from kneeoa.sources import copies
from kneeoa.sources.cells import codes

MISSING = ".: Missing Form/Incomplete Workbook"
LABELLED = {
    "Enrollees": f"""ID|VERSION|P02HISP|P02RACE|P02SEX|V00SITE
9000001|25|0: No|1: White or Caucasian|2: Female|C
9000002|25|1: Yes|{MISSING}|1: Male|A""",
    "AllClinical00": """ID|V00AGE|P01BMI|V00WOMKPR|V00WOMKPL|V00KOOSKPR|V00KOOSQOL|P01INJR|P01FAMKR|P02JBMPCV
9000001|61|27.4|3|0|77.8|62.5|1: Yes|0: No|3: Both hands
9000002|70| |0|12.5|100|31.3|0: No|1: Yes|1: Right hand""",
    "AllClinical03": f"ID|V03AGE|V03BMI|V03WOMKPR\n9000001|63|28|5\n9000002|{MISSING}| | ",
    "Outcomes99": """id|V99RNTCNT|V99ERKDATE|V99ERKDAYS|V99ERKRPCF|V99ERKTLPR|V99ERKBLRP|V99ELKDAYS|V99ELKBLRP
9000001|11: 108-month|03/09/10|1710|3: Confirmed|1: Total| | | 
9000002|6: 48-month| | | | |0: No| |1: Yes""",  # noqa: W291
    "kxr_sq_bu00": """ID|SIDE|READPRJ|V00BARCDBU|V00XRKL|V00XRJSM|V00XROSTL
9000001|1: Right|15|016609990101|3: 3|2|1: 1
9000001|2: Left|37|016609990101|0: 0|0|.A: Not Expected
9000001|2: Left|15|016609990101|1: 1|0|.A: Not Expected
9000002|2: Left|15|016609990201|.P: Prosthetic|.P: Prosthetic|.P: Prosthetic""",
    "kxr_sq_bu03": "ID|SIDE|READPRJ|V03BARCDBU|V03XRKL|V03XRJSM\n9000001|1: Right|15|016609990103|3: 3|2.4",
    "kxr_qjsw_duryea00": "ID|SIDE|readprj|V00MCMJSW\n9000001|1: Right|16|0\n9000001|2: Left|16|4.25",
    "kmri_sq_moaks_bicl00": """ID|SIDE|READPRJ|V00MCMFMC|V00MCMPL|V00MBMSTMC|V00MMTLP|V00MOSTM|V00MEFFWK
9000001|1: Right|63A|2.1: 10-75% area|3: >75% area|1: < 33%|6: Partial maceration|2: Medium|1: Small""",
}
NDA = {
    "oai_enrollee01": [
        "src_subject_id|visit|ageyears|sex|race|ethnicity|site",
        "9000001|V00|61|F|White|Not Hispanic or Latino|C",
        "9000002|V00|70|M|Unknown or not reported|Hispanic or Latino|A",
    ],
    "oai_oarisk01": [
        "src_subject_id|visit|interview_age|bmi|injr|famkr|bumps",
        "9000001|V00|738|27.4|1|0|3", "9000002|V00|845||0|1|1", "9000001|V03|762|28|||",
        "9000002|V03|869||||",
    ],
    "oai_koos_womac01": [
        "src_subject_id|visit|womac_pain_right|womac_pain_left|koos_rkpain|koos_qol",
        "9000001|V00|3|0|77.8|62.5", "9000002|V00|0|12.5|100|31.3", "9000001|V03|5|||",
    ],
    "oai_outcome01": [
        "src_subject_id|visit|contact|rkdate|rkdays|rkrpcf|rktlpr|rkblrp|lkdays|lkblrp",
        "9000001|V99|11|03/09/2010|1710|3|1|||", "9000002|V99|6|||||0||1",
    ],
    "oai_kxrsemiquant01": [
        "src_subject_id|visit|side|readprj|barcode|xrkl|xrjsm|xrostl",
        "9000001|V03|1|15|16609990103|3|2.4|", "9000001|V00|1|15|16609990101|3|2|1",
        "9000001|V00|2|15|16609990101|1|0|", "9000001|V00|2|37|16609990101|0|0|",
        "9000002|V00|2|15|16609990201|||",
    ],
    "oai_kxrquantjsw01": [
        "src_subject_id|visit|side|readprj|mcmjsw", "9000001|V00|1|16|0", "9000001|V00|2|16|4.25",
    ],
    "oai_kmrisemiquant01": [
        "src_subject_id|visit|side|readprj|m_cm_cmf|m_cm_lp|m_bs_cmt|m_lmph_morph|m_os_tm|m_eff_wk",
        "9000001|V00|1|63A|2.1|3|1|6|2|1", "9000002|V00|1|10||||||",
    ],
}  # fmt: skip
DESCRIPTIONS = {
    "contact": "Most recent OAI contact",
    "m_bs_cmt": "MOAKS BML size - tibia medial central",
}
MAPPING = (
    "columns: {last_contact: contact, finger_bumps: bumps, bml_size_tibia_medial_central: M_BS_CMT}"
)
TO_SAS = """library(haven)
for (name in Sys.glob("download/*.txt")) {
  d <- read.delim(name, sep = if (grepl("most", name)) "\\t" else "|", colClasses = "character")
  for (column in grep("^(ID|id|MOSTID|VERSION|READPRJ|V..SITE|V..BARCD.*)$", names(d), invert = TRUE)) {
    text <- trimws(sub(":.*", "", d[[column]]))
    values <- if (grepl("DATE", names(d)[column])) as.Date(text, "%m/%d/%y") else suppressWarnings(as.numeric(text))
    if (any(special <- grepl("^[.][A-Z]$", text))) values[special] <- tagged_na(substring(text[special], 2))
    d[[column]] <- values
  }
  write_sas(d, sub("txt$", "sas7bdat", tolower(name))); file.remove(name)
}"""


def write_ascii():
    for name, text in LABELLED.items():
        write(f"{name}.txt", text + "\n")


def write_nda():
    for name, (header, *lines) in NDA.items():
        described = "|".join(DESCRIPTIONS.get(column, column) for column in header.split("|"))
        nda(f"{name}.txt", header, described, *lines)


@pytest.fixture
def expected():
    write_ascii()
    tables = ingest().tables
    shutil.rmtree(DOWNLOAD)
    return tables


def assert_equal(found, expected):
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, obj=name)


def test_the_labelled_form_is_read_as_written(expected):
    assert rows(expected["people"], "sex", "race", "is_hispanic", "has_heberden_nodes", "last_contact_month") == [
        ("female", "white", False, True, 108), ("male", None, True, False, 48),
    ]  # fmt: skip
    assert rows(expected["xray_readings"], "side", "month", "kl", "jsw_min_mm") == [
        ("left", 0, 1, 4.25), ("right", 0, 3, 0), ("right", 24, 3, None), ("left", 0, None, None),
    ]  # fmt: skip
    assert rows(expected["replacements"], "side", "before_baseline", "days", "extent", "is_confirmed") == [
        ("right", False, 1710, "total", True), ("left", True, None, None, None),
    ]  # fmt: skip
    assert len(expected["visits"]) == 6


def test_bare_cells_in_a_zip_with_other_line_ends_case_and_order(expected):
    DOWNLOAD.mkdir()
    with zipfile.ZipFile(DOWNLOAD / "OAICompleteData_ASCII.zip", "w") as packed:
        for name, text in LABELLED.items():
            lines = [
                codes(pd.Series(line.split("|")[::-1])).fillna("") for line in text.split("\n")
            ]
            bare = "\r\n".join("|".join(line) for line in lines)
            packed.writestr(f"../../OAI Complete Data_ASCII/{name.upper()}.txt", "\ufeff" + bare)
        packed.writestr("kxr_sq_rel_bu00.txt", "ID|SIDE|READPRJ|V00XRKL\n9000001|1|15|0\n")
        packed.writestr("Enrollees_Formats.txt", "not|data\n1\n")
    assert_equal(ingest().tables, expected)
    assert not list(Path().resolve().parent.rglob("OAI Complete Data_ASCII"))


def test_sas(expected, r):
    write_ascii()
    r(TO_SAS)
    assert {path.suffix for path in DOWNLOAD.iterdir()} == {".sas7bdat"}
    assert_equal(ingest().tables, expected)


def test_nda(expected):
    write_nda()
    write("variables.yaml", MAPPING)
    assert_equal(ingest().tables, expected)


def test_two_forms_in_one_download_count_nobody_twice(expected):
    write_ascii()
    write_nda()
    assert_equal(ingest().tables, expected)


def test_the_template_offers_ndas_descriptions_and_works_once_filled_in():
    write_nda()
    found = ingest()
    assert found.tables["people"]["last_contact_month"].isna().all()
    assert "map `last_contact`" in found.studies[0].lacks["replacements and follow-up"]
    template = found.variables_to_complete.read_text()
    assert "# candidate contact: Most recent OAI contact\n  last_contact:" in template
    found.variables_to_complete.write_text(
        template.replace("last_contact:", "last_contact: contact")
    )
    mapped = ingest(variables=found.variables_to_complete)
    assert mapped.tables["people"]["last_contact_month"].tolist() == [108, 48]
    assert "last_contact: contact" in found.variables_to_complete.read_text()


@pytest.mark.parametrize(
    ("mapping", "message"),
    [("columns: {bmi: bodymass}", "none of its tables has"), ("columns: {bim: x}", "names bim")],
)
def test_a_mistyped_mapping_is_refused(mapping, message):
    write_ascii()
    write("variables.yaml", mapping)
    with pytest.raises(InputError, match=message):
        ingest()


def test_an_unknown_code_is_refused_until_it_is_mapped():
    write("Enrollees.txt", "ID|P02RACE\n9000001|5: New\n")
    with pytest.raises(InputError, match="in `race`, and found '5'"):
        ingest()
    write("variables.yaml", "values: {race: {5: other}}")
    assert rows(ingest().tables["people"], "race") == [("other",)]


def test_follow_up_without_the_replacement_columns_makes_nobody_a_control():
    write("Outcomes99.txt", "id|V99RNTCNT|V99RENAMED\n9000001|11|900\n")
    assert rows(ingest().tables["people"], "last_contact_month") == [(None,)]


def test_a_partial_download_names_what_is_missing():
    write("kxr_sq_bu00.txt", LABELLED["kxr_sq_bu00"])
    found = ingest()
    assert len(found.tables["people"]) == 2
    assert {"Enrollees", "Outcomes99"} <= set(found.findings.missing_tables)
    assert "screening" in found.studies[0].lacks["baseline knee radiographs"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Enrollees.txt", "ID|P02SEX|P02RACE\n9000001|2|1\n9000002|1", "line 3 .* cut short"),
        ("Enrollees.txt", "ID|P02SEX\n9000001|2\n9000001|2\n", "one row per person .* 2 rows"),
        ("Enrollees.txt", "<html>\n<p>Please sign in</p>\n", "Expected a column `id`"),
        (
            "kxr_sq_bu00.txt",
            "ID|SIDE|READPRJ|V00XRKL\n9000001|1|15|2\n9000001|1|15|3\n",
            "one row per knee",
        ),
        ("kxr_sq_bu00.txt", "ID|SIDE|READPRJ|V00XRKL\n9000001|1|15|7\n", "kl is a whole number"),
        (
            "kxr_sq_bu00.txt",
            "ID|SIDE|READPRJ|V00XRKL\n9000001|0|15|2\n",
            "in `side`, and found '0'",
        ),
        ("enrollees.sas7bdat", "cut short", "Expected a SAS table"),
        ("tables.zip", "cut short", "Expected a whole zip"),
        ("enrollees.xpt", "CPORT", "download the ASCII or SAS form"),
    ],
)
def test_a_damaged_table_is_refused_with_its_cause(name, text, message):
    write(name, text)
    with pytest.raises(InputError, match=message):
        ingest()


def test_an_oversized_table_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setattr(copies, "MAX_TABLE_BYTES", 50)
    write_ascii()
    with pytest.raises(InputError, match="at most 50 bytes"):
        ingest()


def test_real_column_names_are_all_found(real_data):
    values = {"id": "9000001", "side": "1", "readprj": "15"}
    for path in (real_data / "oai-columns").iterdir():
        header = path.read_text().strip()
        write(
            path.name,
            header + "\n" + "|".join(values.get(c.lower(), "1") for c in header.split("|")),
        )
    found = ingest()
    assert found.tables["moaks"].notna().all(axis=None)
    assert found.tables["replacements"].notna().all(axis=None)
    assert found.tables["xray_readings"].isna().sum().loc[lambda n: n > 0].index.tolist() == [
        "jsw_min_mm",
        "barcode",
        "split",
    ]
    assert (
        rows(found.tables["visits"], "month", "womac_pain", "koos_pain", "koos_qol")
        == [(108, 1, 1, 1)] * 2
    )


def test_most_as_text_and_as_sas(r):
    write(
        "mostv01235xray.txt",
        "MOSTID\tV0XRKL\tV0XLKL\tV0XRJSM\tV5XRKL\tV5XLKL\tV7XRKL\n"
        "M9001\t3\t8\t2.5\t8\t8\t8\nM9002\t0\t1\t0\t1.9\t2\t2\n",
    )
    write(
        "mostv0enroll.txt",
        "MOSTID\tAGE\tSEX\tV0BMI\tV0LAL\nM9001\t60\t0\t31.5\t1\nM9002\t55\t1\t24\t0\n",
    )
    write("mostv2enroll.txt", "MOSTID\tV2BMI\nM9001\t32\nM9002\t\n")
    write("mostoutcomes.txt", "MOSTID\tV99ELKRINDEX\tV99ERKRINDEX\nM9001\t1\t4\nM9002\t0\t\n")
    found = ingest()
    assert rows(found.tables["replacements"], "side", "before_baseline", "month") == [
        ("left", True, None),
        ("right", False, 84),
    ]
    assert rows(found.tables["visits"], "month", "bmi", "had_injury")[:2] == [
        (0, 31.5, True),
        (30, 32, None),
    ]
    assert "Visits V7 were left out" in found.findings.notes[0]
    r(TO_SAS)
    assert_equal(ingest().tables, found.tables)
    write("variables.yaml", "visit_months: {V7: 144}")
    assert ingest().tables["xray_readings"]["month"].max() == 144
