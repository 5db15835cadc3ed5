"""A snapshot of any kind as checked canonical tables, and the `tables` stage."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from kneeoa.runtime.files import write_json
from kneeoa.runtime.params import SnapshotNames
from kneeoa.runtime.progress import console
from kneeoa.runtime.stage import Stage
from kneeoa.sources import exclusions, most
from kneeoa.sources.annotations import add_boxes, released_pairs, with_surgery_dates
from kneeoa.sources.collection.tables import collection_tables
from kneeoa.sources.landmarks import centre_on_landmarks, place_landmarks
from kneeoa.sources.oai import catalogue
from kneeoa.sources.oai.tables import oai_tables
from kneeoa.sources.settings import TableSettings
from kneeoa.sources.snapshot import ANNOTATED, MASKED, SNAPSHOTS, VARIABLES, Snapshot, open_snapshot
from kneeoa.sources.variables import Findings, Mappings, read_mappings
from kneeoa.tables.checks import write_checked
from kneeoa.tables.schema import CANONICAL, KNEE_VISIT, PERSON, Tables

FAILED_CHECKS = Path("data/failed-checks")


def run(stage: Stage) -> None:
    settings = stage.params("tables", TableSettings)
    listed, everyone = exclusions.read_exclusions(stage.input(exclusions.FOLDER)), []
    for role, name in stage.params("snapshots", SnapshotNames):
        snapshot = open_snapshot(stage.input(f"{SNAPSHOTS}/{name}"))
        if snapshot.kind != "none":
            stage.snapshots[role] = snapshot.origin()
        folder = stage.output("data/tables") / role
        tables, findings = ingest(snapshot, settings, folder, FAILED_CHECKS / name, listed)
        everyone.append(tables["people"])
        for note in findings.notes:
            console.print(f"{name}: {note}")
    exclusions.refuse_unknown(listed, pd.concat(everyone))


def mappings_of(snapshot: Snapshot) -> Mappings:
    known = most.VARIABLES if snapshot.kind == "most" else catalogue.VARIABLES
    return read_mappings(snapshot.folder / VARIABLES, known)


def ingest(
    snapshot: Snapshot,
    settings: TableSettings,
    folder: Path,
    failures: Path,
    struck_out: pd.DataFrame | None = None,
) -> tuple[Tables, Findings]:
    """Write every canonical table, empty where the snapshot has nothing for it."""
    findings = Findings(list(snapshot.notes))
    tables = {name: table.cast(table.arrange(pd.DataFrame())) for name, table in CANONICAL.items()}
    if snapshot.kind == "oai":
        tables |= oai_tables(snapshot, mappings_of(snapshot), settings, findings)
    elif snapshot.kind == "most":
        tables |= most.most_tables(snapshot, mappings_of(snapshot), findings)
    elif snapshot.kind == "collection":
        tables |= collection_tables(snapshot)
    annotations = snapshot.files("annotations")
    tables["images"] = add_boxes(tables["images"], annotations, findings)
    if (snapshot.folder / ANNOTATED).exists():
        annotated = pd.read_parquet(snapshot.folder / ANNOTATED)
        tables["landmarks"] = place_landmarks(annotated, tables["images"], findings)
        tables["images"] = centre_on_landmarks(tables["images"], tables["landmarks"])
    if (pairs := released_pairs(annotations)) is not None:
        tables["released_pairs"] = with_surgery_dates(pairs, annotations)
        tables["xray_readings"] = _with_released_grades(tables["xray_readings"], pairs, findings)
    tables["people"] = _with_everyone(tables)
    if (snapshot.folder / MASKED).exists():
        tables["masks"] = pd.read_parquet(snapshot.folder / MASKED)
        _note_stray_masks(tables, findings)
    if struck_out is not None:
        found = exclusions.exclusions_of(
            struck_out, tables["people"].astype({"person_id": "string"})
        )
        tables["exclusions"] = found.drop_duplicates(CANONICAL["exclusions"].key)
    frames = [(CANONICAL[name], frame) for name, frame in tables.items()]
    checked = write_checked(frames, folder, failures)
    write_json(folder / "findings.json", asdict(findings))
    return checked, findings


def _with_released_grades(
    readings: pd.DataFrame, pairs: pd.DataFrame, findings: Findings
) -> pd.DataFrame:
    """The list's grade stands in for a knee with no reading. It never overrules one."""
    listed = pairs.assign(month=0)[[*KNEE_VISIT, "kl"]].drop_duplicates()
    both = listed.merge(
        readings[[*KNEE_VISIT, "kl"]], how="left", on=KNEE_VISIT, suffixes=("", "_read"),
        indicator=True,
    )  # fmt: skip
    if differing := int((both["kl"] != both["kl_read"]).fillna(False).sum()):
        findings.notes.append(
            f"{differing} knees have another KL grade in the released cohort than in the readings, "
            "which are used."
        )
    unread = both.loc[both["_merge"] == "left_only", [*KNEE_VISIT, "kl"]]
    return pd.concat([readings, unread], ignore_index=True)


def _note_stray_masks(tables: Tables, findings: Findings) -> None:
    masks, scans = (
        tables[name].reindex(columns=[*KNEE_VISIT, "view"]).itertuples(index=False)
        for name in ("masks", "images")
    )
    if stray := set(masks) - set(scans):
        findings.notes.append(
            f"{len(stray):,} masks are not used: no scan has their person, side, month and view."
        )


def _with_everyone(tables: Tables) -> pd.DataFrame:
    """Someone known only from a reading or an image still gets a row, so that joins lose nobody."""
    everyone = pd.concat(frame[PERSON].astype("string") for frame in tables.values())
    return everyone.dropna().drop_duplicates().merge(tables["people"], how="left", on=PERSON)
