"""The look of every figure, and saving one."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9", "#777777"]

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "figure.constrained_layout.use": True,
        "svg.hashsalt": "kneeoa",  # otherwise identifiers in the file are random
    }
)


def save(figure: Figure, path: Path, is_simulated: bool) -> None:
    """Write `path` as PNG and as SVG."""
    if is_simulated:
        figure.supxlabel(
            "Simulated data", x=0.99, ha="right", color="#B00020", size=9, weight="bold"
        )
    figure.savefig(path.with_suffix(".png"), dpi=160)
    figure.savefig(path.with_suffix(".svg"), metadata={"Date": None})
