"""A cohort's flow chart."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure


def flow_chart(attrition: pd.DataFrame, outcome: str) -> Figure:
    """`attrition` is an `Attrition.table()`, and `outcome` describes those who remain."""
    steps = len(attrition) - 1
    figure = Figure(figsize=(6.4, 1.7 + 0.42 * steps))
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(steps + 2.1, -0.8))
    axes.axis("off")

    def box(x: float, y: float, text: str, colour: str, align: str) -> None:
        style = {"boxstyle": "round,pad=0.45", "facecolor": colour, "edgecolor": "#555555"}
        axes.text(x, y, text, ha=align, va="center", bbox=style)

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": "#555555"})

    first, *removals = attrition.to_dict("records")
    arrow((0.2, 0), (0.2, steps + 0.75))
    box(0.2, -0.15, f"{first['criterion']}\n{first['remaining']:,}", "#DCEAF5", "center")
    for row, step in enumerate(removals, 1):
        arrow((0.2, row), (0.33, row))
        box(0.34, row, f"{step['criterion']}: {step['removed']:,}", "white", "left")
    box(0.2, steps + 1.4, textwrap.fill(outcome, 36), "#DCEAF5", "center")
    return figure
