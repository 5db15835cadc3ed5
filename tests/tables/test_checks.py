from pathlib import Path

import pandas as pd
import pytest

from kneeoa.studies.tkr.suites import PAIRS, SPLITS
from kneeoa.tables.checks import CheckFailure, write_checked
from kneeoa.tables.schema import XRAY_READINGS
from kneeoa.tables.sheets import as_csv

KNEE = {"source": "oai", "person_id": "9000042", "side": "left", "month": 0, "kl": 2}
MEMBER = KNEE | {"pair": 1, "fold": 1, "is_case": True, "outer": 1, "inner": 1, "role": "train"}
PARTNER = MEMBER | {"person_id": "9000043"}


@pytest.mark.parametrize(
    ("table", "rows", "message"),
    [
        (XRAY_READINGS, [KNEE | {"kl": 7}], "kl is a whole number from 0 to 4: fails in 1 of 1"),
        (XRAY_READINGS, [KNEE | {"kl": 2.5}], "kl is a whole number from 0 to 4: fails in 1 of 1"),
        (XRAY_READINGS, [KNEE, KNEE], "one row per knee and month: fails in 2 of 2"),
        (XRAY_READINGS, [KNEE | {"side": None}], "side is never missing: fails in 1 of 1"),
        (
            SPLITS,
            [MEMBER, MEMBER | {"role": "test"}],
            "person is on one side of the split: fails in 2",
        ),
        (
            SPLITS,
            [MEMBER, PARTNER | {"role": "test"}],
            "pair is on one side of the split: fails in 2",
        ),
        (PAIRS, [MEMBER, PARTNER | {"side": "right"}], "each pair uses one side: fails in 2"),
    ],
)
def test_a_failure_names_the_check_and_count_but_nobody(table, rows, message):
    with pytest.raises(CheckFailure, match=message) as failure:
        write_checked([(table, pd.DataFrame(rows))], Path("out"), Path("failed"))
    assert "9000042" not in str(failure.value)
    assert "9000042" in Path(f"failed/{table.name}.csv").read_text()
    assert not Path("out").exists()


def test_a_missing_grade_passes_and_stays_null():
    frame = pd.DataFrame([KNEE, KNEE | {"side": "right", "kl": None}])
    write_checked([(XRAY_READINGS, frame)], Path("out"), Path("failed"))
    assert pd.read_parquet("out/xray_readings.parquet")["kl"].tolist() == [2, pd.NA]


def test_a_formula_stays_text_and_a_negative_number_stays_a_number():
    frame = pd.DataFrame({"label": ["=1+1", "-2+3", "@x", "-2.5", "plain"]})
    assert as_csv(frame).split() == ["label", "'=1+1", "'-2+3", "'@x", "-2.5", "plain"]
