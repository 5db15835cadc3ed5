"""An OAI snapshot as the canonical tables."""

from kneeoa.sources.oai import clinical, readings
from kneeoa.sources.oai.images import images
from kneeoa.sources.oai.release import read_release
from kneeoa.sources.settings import TableSettings
from kneeoa.sources.snapshot import Snapshot
from kneeoa.sources.variables import Findings, Mappings
from kneeoa.tables.schema import Tables


def oai_tables(
    snapshot: Snapshot, mappings: Mappings, settings: TableSettings, findings: Findings
) -> Tables:
    files = snapshot.files("tables")
    topics = read_release(files, mappings, findings)
    seen = clinical.one_row_per_visit(topics["clinical"])
    outcomes = clinical.one_row_per_visit(topics["outcomes"])
    xray = readings.xray_readings(topics["xray"], topics["jsw"], settings, findings)
    tables = {
        "people": clinical.people(seen, outcomes, findings),
        "visits": clinical.visits(seen),
        "replacements": clinical.replacements(outcomes),
        "xray_readings": xray,
        "moaks": readings.moaks(topics["moaks"], settings, findings),
        "images": images(snapshot.manifest(), topics["series"], xray, files),
    }
    return {name: frame.copy().assign(source="oai") for name, frame in tables.items()}
