"""The zombie plot (Richardson, AJR 2016): operating points over zones of likelihood ratio."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from kneeoa.plots.classification import unit_square
from kneeoa.stats.bootstrap import Estimate

ZONES = {
    "optimal": "#BFE3C0",
    "rule-in only": "#D6E6F5",
    "rule-out only": "#FBF0C8",
    "mediocre": "#F4F4F4",
    "perverse": "#DDDDDD",
}


@dataclass(frozen=True)
class Limits:
    lr_positive: float
    lr_negative: float

    def zone(self, sensitivity: Estimate, specificity: Estimate) -> str:
        """The best zone that holds the whole region, which is that of its worst corner."""
        hits, false_alarms = sensitivity.low, 1 - specificity.low
        rules_in = hits >= self.lr_positive * false_alarms and hits > 0
        rules_out = 1 - hits <= self.lr_negative * (1 - false_alarms) and false_alarms < 1
        if rules_in or rules_out:
            return (
                "optimal" if rules_in and rules_out else f"rule-{'in' if rules_in else 'out'} only"
            )
        return "perverse" if sensitivity.high < 1 - specificity.high else "mediocre"


def zombie_plot(points: Mapping[str, tuple[Estimate, Estimate, str]], limits: Limits) -> Figure:
    """`points` gives each model's sensitivity, specificity and colour."""
    title = (
        f"Zones at LR+ {limits.lr_positive:g} and LR- {limits.lr_negative:.2g}, with 95% regions"
    )
    figure, axes = unit_square(title, "1 - specificity", "Sensitivity")
    x = np.linspace(0, 1, 501)
    rule_in, rule_out = np.minimum(limits.lr_positive * x, 1), 1 - limits.lr_negative * (1 - x)
    floors = [np.zeros_like(x), x, rule_out, rule_in, np.maximum(rule_in, rule_out)]
    for floor, colour in zip(floors, reversed(ZONES.values()), strict=True):
        axes.fill_between(x, floor, 1, color=colour, lw=0)
    places = [(0.01, 0.98, 0), (0.008, 0.45, 90), (0.45, 0.98, 0), (0.55, 0.68, 0), (0.85, 0.6, 0)]
    for name, (left, top, angle) in zip(ZONES, places, strict=True):
        axes.text(left, top, name, va="top", rotation=angle, style="italic", color="#444444")
    for label, (sensitivity, specificity, colour) in points.items():
        across = [1 - specificity.low, 1 - specificity.high]
        axes.fill_between(across, sensitivity.low, sensitivity.high, fc="none", ec=colour, lw=0.9)
        axes.plot(1 - specificity.value, sensitivity.value, "o", color=colour, label=label, ms=5)
    axes.legend(loc="lower right")
    return figure
