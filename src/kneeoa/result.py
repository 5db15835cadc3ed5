"""What a study hands on: headline metrics, aggregate tables, figures, and `result.json`."""

import math
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from kneeoa.plots.style import save
from kneeoa.runtime.files import write_json
from kneeoa.runtime.stage import Stage
from kneeoa.tables.sheets import write_csv

RESULT_FORMAT = 1
METRIC_DECIMALS = 4


@dataclass
class Result:
    study: str
    metrics: dict[str, Any] = field(default_factory=dict)
    methods: list[str] = field(default_factory=list)
    departures: list[str] = field(default_factory=list)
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
        caption = "Knees with a usable radiograph, and why the others have none"
        self.add_table("images", caption, counts.reset_index(name="knees"))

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
            "methods": self.methods,
            "departures": self.departures,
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


def changed_settings(study: str, used: dict[str, Any], published: dict[str, Any]) -> list[str]:
    """A departure for each parameter that differs from the paper's."""
    return [
        f"{study}.{section}.{key} is {used[section][key]}; the paper has {value}."
        for section, values in published.items()
        for key, value in values.items()
        if section in used and used[section][key] != value
    ]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, float):
        return round(value, METRIC_DECIMALS) if math.isfinite(value) else None
    return value
