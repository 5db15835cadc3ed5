"""What a study hands on: headline metrics, aggregate tables, figures, and `result.json`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kneeoa.plots.flow import flow_chart
from kneeoa.plots.style import save
from kneeoa.runtime.files import read_json, write_json
from kneeoa.runtime.stage import Stage
from kneeoa.stats.bootstrap import Estimate
from kneeoa.stats.curves import calibration_points, roc_points
from kneeoa.stats.subgroups import MIN_PEOPLE, by_subgroup, demographics
from kneeoa.tables.schema import read_tables
from kneeoa.tables.sheets import write_csv

RESULT_FORMAT = 1
METRIC_DECIMALS = 4


@dataclass(frozen=True)
class Finding:
    """The one figure that the report sets beside the paper's."""

    question: str
    measure: str
    estimate: Estimate
    paper: float | None
    why_not_comparable: str | None = None
    key: str = "finding"  # its name in `dvc metrics`, after the study's


@dataclass
class Result:
    study: str
    title: str
    finding: Finding | None = None
    metrics: dict[str, Any] = field(default_factory=dict)
    methods: list[str] = field(default_factory=list)
    departures: list[str] = field(default_factory=list)
    changed_settings: list[str] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)  # analysis to reason
    tables: dict[str, tuple[str, pd.DataFrame]] = field(default_factory=dict)
    figures: dict[str, tuple[str, Figure]] = field(default_factory=dict)
    figures_with_images: set[str] = field(default_factory=set)

    def add_table(self, name: str, caption: str, table: pd.DataFrame) -> None:
        self.tables[name] = caption, table

    def skip_table(self, name: str, caption: str, reason: str) -> None:
        """The file is still written, so that its absence is never a riddle."""
        self.not_run[caption] = reason
        self.add_table(name, caption, pd.DataFrame({"status": ["not run"], "reason": [reason]}))

    def add_image_counts(self, knees: pd.DataFrame) -> None:
        counts = knees.groupby(["part", knees["exclusion"].fillna("usable").rename("image")]).size()
        caption = "Knees with a usable image, and why the others have none"
        self.add_table("images", caption, counts.reset_index(name="knees"))

    def add_cohort(self, folder: Path, main: str, outcome: str) -> None:
        """A cohort's attrition and checks, and the flow chart of its part called `main`."""
        attrition = pd.read_parquet(folder / "attrition.parquet")
        self.add_table("attrition", "Who was left out, and why", attrition)
        checks = pd.DataFrame(read_json(folder / "checks.json")).T.reset_index(names="table")
        self.add_table("checks", "Data checks; a failure would have stopped the run", checks)
        chart = flow_chart(attrition[attrition["cohort"] == main], outcome)
        self.figures["flow"] = "Cohort flow", chart

    def add_subgroups(
        self,
        stage: Stage,
        what: str,
        rows: pd.DataFrame,
        outcome: str,
        statistic: Callable[[pd.DataFrame], Callable[[np.ndarray], np.ndarray]],
        name: str = "subgroups",
    ) -> None:
        folders = sorted(path for path in stage.input("data/tables").iterdir() if path.is_dir())
        people = pd.concat(demographics(read_tables(folder)) for folder in folders)
        people = people.groupby(["source", "person_id"], as_index=False).first()
        table = by_subgroup(rows, people, outcome, statistic, stage.seed)
        caption = f"{what} by subgroup"
        if table.empty:
            self.skip_table(name, caption, "The data give no sex, race, age or site.")
        else:
            rule = f"; suppressed under {MIN_PEOPLE} people, or {MIN_PEOPLE} knees of an outcome"
            self.add_table(name, caption + rule, table)

    def add_curves(
        self, scores: Mapping[str, tuple[Any, Any]], is_probability: bool = True
    ) -> None:
        """Points for `dvc plots` and W&B, from each model's outcomes and scores, main first."""
        self.add_roc({name: roc_points(*pair) for name, pair in scores.items()})
        if is_probability:
            main = next(iter(scores))
            points = calibration_points(*scores[main]).assign(model=main)
            self.add_table("curve_calibration", "Calibration, as points", points)

    def add_roc(self, points: Mapping[str, pd.DataFrame]) -> None:
        curves = [curve.assign(model=name) for name, curve in points.items()]
        self.add_table("curve_roc", "ROC curves, as points", pd.concat(curves))
        self.add_table("curve_roc_main", "The main model's ROC curve, as points", curves[0])

    def write(self, stage: Stage) -> None:
        data = "simulated" if stage.is_simulated else "real"
        tables = stage.output(f"reports/tables/{self.study}")
        figures = stage.output(f"reports/figures/{self.study}")
        for name, (_, table) in self.tables.items():
            write_csv(
                table.assign(data=data) if stage.is_simulated else table, tables / f"{name}.csv"
            )
        for name, (_, figure) in self.figures.items():
            save(figure, figures / name, stage.is_simulated)
        metrics = _rounded({"data": data, **self.metrics})
        write_json(stage.output(f"reports/metrics/{self.study}.json"), metrics)
        summary = {
            "format_version": RESULT_FORMAT,
            "status": "run",
            "simulated": stage.is_simulated,
            "title": self.title,
            "finding": self.finding and _rounded(asdict(self.finding)),
            "methods": self.methods,
            "departures": self.departures,
            "changed_settings": self.changed_settings,
            "not_run": self.not_run,
            "tables": [
                {"path": f"{tables}/{name}.csv", "caption": caption}
                for name, (caption, _) in self.tables.items()
            ],
            "figures": [
                {
                    "path": f"{figures}/{name}.png",
                    "caption": caption,
                    "shows_participants": name in self.figures_with_images,
                }
                for name, (caption, _) in self.figures.items()
            ],
        }
        write_json(stage.output(f"reports/results/{self.study}/result.json"), summary)


def changed_settings(used: dict[str, Any], published: dict[str, Any]) -> list[str]:
    """A sentence for each parameter that differs from the paper's."""
    return [
        f"{section}.{key} is {used[section].get(key)}; the paper has {value}."
        for section, values in published.items()
        for key, value in values.items()
        if section in used and used[section].get(key) != value
    ]


def why_not_comparable(**unlike: bool) -> str | None:
    """From the ways in which a run may be unlike the paper, each named in words."""
    reasons = [name.replace("_", " ") for name, is_so in unlike.items() if is_so]
    return f"This run has {' and '.join(reasons)}." if reasons else None


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, float):
        return round(value, METRIC_DECIMALS) if math.isfinite(value) else None
    return value
