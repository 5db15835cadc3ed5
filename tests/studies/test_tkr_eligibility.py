import pandas as pd
from support.handmade import rows

from kneeoa.cohorts.baseline import baseline_knees
from kneeoa.studies.tkr.eligibility import external_knees, matched_pairs
from kneeoa.studies.tkr.settings import CohortSettings
from kneeoa.tables.schema import CANONICAL, SIDES

SETTINGS = CohortSettings(
    pairs="matched", horizon_months=108, age_tolerance_years=0, bmi_tolerance_share=0.1,
    outer_folds=3, inner_folds=1, pretraining_validation_share=0.1, external_horizon_months=84,
    external_partial_replacements="exclude",
)  # fmt: skip
PERSON = {"sex": "female", "race": "white", "age_years": 60, "bmi": 30, "last_contact_month": 108}
EVENT = {"side": "left", "before_baseline": False, "extent": "total", "is_confirmed": True}


def knees(people, events):
    persons = [PERSON | {"person_id": name} | own for name, own in people.items()]
    each = [
        {"kl": 2} | p | {"side": side, "month": 0} | p.get(side, {})
        for p in persons
        for side in SIDES
    ]
    replaced = [EVENT | {"person_id": name} | own for name, own in events]
    frames = {"people": persons, "visits": each, "xray_readings": each, "replacements": replaced}
    return baseline_knees(
        {
            name: CANONICAL[name].cast(
                CANONICAL[name].arrange(pd.DataFrame(found).assign(source="oai"))
            )
            for name, found in frames.items()
        }
    )


def test_each_person_leaves_for_the_right_reason():
    people = {name: {} for name in ["case", "prior", "partial", "undated", "unsure", "late"]} | {
        "dropout": {"last_contact_month": 96},
        "no bmi": {"bmi": None},
        "lonely case": {"age_years": 75},
        "male": {"sex": "male"},
        "older": {"age_years": 61},
        "heavier": {"bmi": 33.1},
        "other knee graded": {"right": {"kl": None}},
        "ungraded": {"kl": None},
    }
    people["late"] = {"bmi": 33, "last_contact_month": 168}
    events = [
        ("case", {"month": 50}),
        ("case", {"month": 20, "side": "right"}),
        ("prior", {"before_baseline": True}),
        ("prior", {"month": 20, "side": "right"}),
        ("partial", {"month": 20, "extent": "partial"}),
        ("undated", {"month": None}),
        ("unsure", {"month": 20, "is_confirmed": False}),
        ("late", {"month": 130}),
        ("lonely case", {"month": 20}),
    ]
    pairs, flow = matched_pairs(knees(people, events), SETTINGS, seed=0)
    assert rows(pairs, "person_id", "side", "is_case") == [
        ("case", "right", True),
        ("late", "right", False),
    ]
    assert flow.table()["removed"].tolist() == [0, 1, 1, 1, 1, 1, 1, 1, 1, 4]


def test_the_external_set_has_its_own_horizon_and_nobody_from_training():
    people = {"seen": {}, "early": {}, "late": {}, "dropout": {"last_contact_month": 60}}
    outside = knees(people, [("early", {"month": 84}), ("late", {"month": 90})])
    trained = pd.DataFrame({"source": ["oai", "most"], "person_id": ["seen", "late"]})
    kept = external_knees(outside, trained, SETTINGS).rows
    assert rows(kept[kept["side"] == "left"], "person_id", "is_case") == [
        ("dropout", None), ("early", True), ("late", False),
    ]  # fmt: skip
