from pathlib import Path

import pandas as pd
import pytest

from kneeoa.runtime.errors import InputError
from kneeoa.sources.exclusions import exclusions_of, read_exclusions, refuse_unknown

PEOPLE = pd.DataFrame(
    {"source": ["oai", "most"], "person_id": ["1000001", "M9001"]}, dtype="string"
)


def listed(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return read_exclusions(Path())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("knees.csv", "person_id,side,view\nM9001,left,dess\n"),
        ("knees.txt", "Person ID\tSide\tView\nm9001\tL\tDESS\n"),
        ("KNEES.CSV", "\ufeffLeft out;;\n\nsource;person_id;side;view\r\nMOST;M9001;Left;dess\r\n"),
    ],
)
def test_a_list_is_obeyed_however_it_was_saved(name, text):
    found = exclusions_of(listed(name, text), PEOPLE)[["source", "person_id", "side", "view"]]
    assert found.to_numpy().tolist() == [["most", "M9001", "left", "dess"]]


@pytest.mark.parametrize("row", ["oai,1000002", "oia,1000001", "oai,M9001"])
def test_a_mistyped_row_stops_the_run_and_one_for_another_source_does_not(row):
    rows = listed("knees.csv", f"source,person_id\nsite,P1\n{row}\n")
    with pytest.raises(InputError, match=r"1 do not, first in row 3 of knees\.csv"):
        refuse_unknown(rows, PEOPLE)
