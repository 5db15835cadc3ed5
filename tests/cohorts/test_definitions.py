import pandas as pd
import pytest

from kneeoa.cohorts.attrition import Attrition
from kneeoa.cohorts.definitions import oarsi_rule
from kneeoa.tables.schema import OARSI_COLUMNS

_ = None


@pytest.mark.parametrize(
    ("kl", "narrowing", "femur", "tibia", "expected"),
    [  # each pair is medial, lateral
        (3, (2, 0), (0, 0), (0, 0), True),
        (2, (0, 0), (0, 1), (0, 1), True),
        (2, (1, 0), (0, 0), (1, 0), True),
        (2, (1, 0), (0, 1), (0, 0), False),  # one of each, but in different compartments
        (1, (1, 0), (_, _), (_, _), False),  # unread in a healthy knee counts as 0
        (2, (1, 0), (_, _), (_, _), None),
        (3, (2, 0), (_, _), (_, _), True),
        (0, (_, _), (_, _), (_, _), None),
    ],
)
def test_oarsi_rule(kl, narrowing, femur, tibia, expected):
    knee = pd.DataFrame(
        [[kl, *narrowing, *femur, *tibia]], columns=["kl", *OARSI_COLUMNS], dtype="Int8"
    )
    assert oarsi_rule(knee).to_numpy(object, na_value=None)[0] == expected


def test_attrition_refuses_an_undecided_row():
    flow = Attrition(pd.DataFrame({"kl": [1, None]}, dtype="Int8"), "All")
    with pytest.raises(ValueError, match="missing values"):
        flow.remove(flow.rows["kl"] < 2, "No OA")
