"""The two phenotypes, from MOAKS. The cut-offs have not been checked against the ROAMES text.

Each rule is true, false, or null when an unread score could change it.
"""

import operator
from collections.abc import Iterable
from functools import reduce

import pandas as pd

from kneeoa.studies.phenotype.settings import Rules
from kneeoa.tables.schema import COMPARTMENTS, MOAKS_REGIONS


def _any(conditions: Iterable[pd.Series]) -> pd.Series:
    return reduce(operator.or_, conditions)


def subchondral_bone(moaks: pd.DataFrame, rules: Rules) -> pd.Series:
    """A large bone marrow lesion in any subregion but the subspinous one."""
    return _any(moaks[f"bml_size_{region}"] >= rules.bml_size for region in MOAKS_REGIONS)


def cartilage_meniscus(moaks: pd.DataFrame, rules: Rules) -> pd.Series:
    """One meniscus macerated, the other at least torn, and tibiofemoral cartilage lost."""

    def meniscus(side: str, at_least: int) -> pd.Series:
        parts = ("anterior", "body", "posterior")
        return _any(moaks[f"meniscus_{side}_{part}"] >= at_least for part in parts)

    def cartilage(side: str) -> pd.Series:
        # The femur's anterior subregions are the trochlea, which is patellofemoral.
        regions = [f"femur_{side}_central", f"femur_{side}_posterior"]
        regions += [f"tibia_{side}_{depth}" for depth in ("anterior", "central", "posterior")]
        return _any(
            10 * moaks[f"cartilage_area_{region}"] + moaks[f"cartilage_full_{region}"]
            == round(10 * code)
            for region in regions
            for code in rules.cartilage_codes
        )

    has_meniscal_damage = _any(
        meniscus(one, rules.macerated_from)
        & (meniscus(other, rules.torn_from) if rules.needs_other_meniscus else True)
        for one, other in (COMPARTMENTS, COMPARTMENTS[::-1])
    )
    medial, lateral = map(cartilage, COMPARTMENTS)
    has_lost_cartilage = medial & lateral if rules.needs_both_compartments else medial | lateral
    return has_meniscal_damage & has_lost_cartilage
