"""The `report` stage: every study's result.json as one self-contained page."""

from pathlib import Path
from typing import Any

from kneeoa.report import tables
from kneeoa.report.templating import embedded, render
from kneeoa.report.verdicts import RULE, verdict
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic, read_json, write_json
from kneeoa.runtime.params import Settings
from kneeoa.runtime.stage import Stage

# The order of the page, and a name for a study that was not run. Any other study follows these.
STUDIES = {
    "tkr": "Knee replacement from one radiograph",
    "t2": "Cartilage T2",
    "shape": "Joint shape and texture",
    "phenotype": "MRI phenotypes at a new site",
    "pain": "Structural findings and pain severity",
    "survival": "Time to knee replacement",
}
NETWORKS = {
    "grader": "The KL grader",
    "landmarks": "The landmark network",
    "finder": "The knee finder",
}
COHORT_PARTS = ("flow", "attrition", "images", "masks", "checks")
NEWEST_FORMAT = 1


class ReportSettings(Settings):
    show_images: bool


def run(stage: Stage) -> None:
    settings, results = stage.params("report", ReportSettings), stage.input("reports/results")
    metrics = stage.input("reports/metrics")
    stage.input("reports/tables"), stage.input("reports/figures")
    found = sorted(path.parent.name for path in results.glob("*/result.json"))
    names = [
        name
        for name in {**STUDIES, **dict.fromkeys(found)}
        if name in found and name not in NETWORKS
    ]
    names += [name for name in NETWORKS if name in found]
    sections = [_section(name, results, metrics, settings) for name in names]
    for section in sections:
        stage.snapshots |= section["provenance"]["snapshots"]
    page = render(
        "report.html",
        studies=[section for section in sections if section["name"] not in NETWORKS],
        sections=sections,
        snapshots=stage.snapshots,
        is_simulated=stage.is_simulated,
        shows_images=settings.show_images,
        rule=RULE,
    )
    with atomic(stage.output("reports/index.html")) as partial:
        partial.write_text(page, encoding="utf-8")
    findings = {section["name"]: section["finding"] for section in sections if section["finding"]}
    values = {
        name: {f.get("key", "finding"): f["estimate"]["value"]} for name, f in findings.items()
    }
    data = "simulated" if stage.is_simulated else "real"
    write_json(stage.output("reports/findings.json"), {"data": data, **values})


def _section(name: str, results: Path, metrics: Path, settings: ReportSettings) -> dict[str, Any]:
    result = read_json(results / name / "result.json")
    if result.get("format_version", NEWEST_FORMAT) > NEWEST_FORMAT:
        raise InputError(f"The result of {name} is from a later release. Upgrade kneeoa.")
    figures = [
        f for f in result.get("figures", []) if settings.show_images or not f["shows_participants"]
    ]
    items = [entry | {"picture": embedded(Path(entry["path"]))} for entry in figures]
    items += [
        entry | {"table": tables.show(Path(entry["path"]))}
        for entry in result.get("tables", [])
        if not Path(entry["path"]).stem.startswith("curve_")
        and entry["caption"] not in result["not_run"]
    ]
    finding = result.get("finding")
    return result | {
        "name": name,
        "title": result.get("title") or (STUDIES | NETWORKS).get(name, name),
        "finding": finding,
        "ours": finding and tables.interval(*finding["estimate"].values()),
        "paper": finding and tables.number(finding["paper"]),
        "verdict": verdict(result),
        "departures": result.get("departures", []),
        "changed_settings": result.get("changed_settings", []),
        "cohort": [item for item in items if Path(item["path"]).stem in COHORT_PARTS],
        "results": [item for item in items if Path(item["path"]).stem not in COHORT_PARTS],
        "hidden_figures": len(result.get("figures", [])) - len(figures),
        "provenance": read_json(metrics / f"{name}.provenance.json"),
    }
