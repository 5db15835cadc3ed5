"""OAI's radiograph and MOAKS readings, with one reading project kept for each knee and visit."""

import numpy as np
import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.sources.cells import barcodes, categories, codes, grades, numbers, undo_float
from kneeoa.sources.oai.catalogue import MOAKS_SCORES, SIDE_CODES, XRAY_SCORES
from kneeoa.sources.settings import TableSettings
from kneeoa.sources.variables import Findings
from kneeoa.tables.schema import MOAKS_REGIONS

KEY = ["person_id", "side", "month"]
WITHIN_GRADE_CHANGE = [0.5, -0.5]


def xray_readings(
    xray: pd.DataFrame, jsw: pd.DataFrame, settings: TableSettings, findings: Findings
) -> pd.DataFrame:
    xray = _one_form_per_visit(xray)
    readings = _keys(xray).assign(
        barcode=barcodes(xray["barcode"]), **{name: grades(xray[name]) for name in XRAY_SCORES}
    )
    for name in ("jsn_medial", "jsn_lateral"):
        readings[name] //= 1  # 2.8 marks worsening inside grade 2
    # A knee read twice in one project is a damaged table: both rows stay, and fail the gate.
    copy = readings.groupby([*KEY, "project"], dropna=False).cumcount()
    repeats, readings = readings[copy > 0], readings[copy == 0]
    readings["project"] = readings["project"].replace("42", "37")  # one project, by OAI's guide
    readings["is_ungraded"] = readings["kl"].isna()
    kept = _choose(readings, settings.xray_projects, settings, ["is_ungraded", "rank"], findings)
    kept = pd.concat([kept, repeats])
    return kept.merge(_joint_space(jsw, kept, findings), on=KEY, how="outer")


def _joint_space(jsw: pd.DataFrame, readings: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Where a knee was measured twice: the graded film's width, else one that both agree on."""
    jsw = _one_form_per_visit(jsw)
    widths = _keys(jsw).assign(
        jsw_min_mm=numbers(jsw["jsw_min_mm"]), barcode=barcodes(jsw["jsw_barcode"])
    )
    graded = readings[[*KEY, "barcode"]].dropna().drop_duplicates().assign(is_graded=1)
    widths = widths.dropna(subset="jsw_min_mm").merge(graded, how="left").fillna({"is_graded": 0})
    widths = widths[widths["is_graded"] == widths.groupby(KEY)["is_graded"].transform("max")]
    widths = widths[[*KEY, "jsw_min_mm"]].drop_duplicates()
    if (is_disputed := widths.duplicated(KEY, keep=False)).any():
        findings.notes.append(f"{is_disputed.sum()} joint-space widths conflict and were left out.")
    return widths[~is_disputed]


def moaks(rows: pd.DataFrame, settings: TableSettings, findings: Findings) -> pd.DataFrame:
    rows = _one_form_per_visit(rows).sort_values("month", kind="stable")
    scores = pd.DataFrame({name: grades(rows[name]) for name in MOAKS_SCORES})
    scores = scores[scores.notna().any(axis=1)]  # NDA's table also holds other scoring systems
    keys = _keys(rows.loc[scores.index])
    # 0.5 and -0.5 say that the grade of this project's earlier reading still holds.
    is_change = scores.isin(WITHIN_GRADE_CHANGE)
    scores = scores.mask(is_change)
    earlier = scores.groupby([keys[name] for name in ("person_id", "side", "project")]).ffill()
    scores = scores.mask(is_change, earlier)
    digits: dict[str, pd.Series] = {}
    for region in MOAKS_REGIONS:
        code = (scores[f"cartilage_{region}"] * 10).round(3)
        digits |= {f"cartilage_area_{region}": code // 10, f"cartilage_full_{region}": code % 10}
    unread = scores.isna().sum(axis=1).rename("unread")
    readings = pd.concat([keys, scores, pd.DataFrame(digits), unread], axis=1)
    return _choose(readings, settings.moaks_projects, settings, ["rank", "unread"], findings)


def _one_form_per_visit(rows: pd.DataFrame) -> pd.DataFrame:
    """A download with both forms holds each reading twice; the original tables are used."""
    return rows[~(rows["is_nda"] & rows["month"].isin(rows.loc[~rows["is_nda"], "month"]))]


def _keys(rows: pd.DataFrame) -> pd.DataFrame:
    keys = rows[["person_id", "month"]].assign(side=categories(rows["side"], SIDE_CODES))
    if unsided := int(keys["side"].isna().sum()):
        raise InputError(
            f"Data check failed: {rows['table'][keys['side'].isna()].iloc[0]}: side is never "
            f"missing: fails in {unsided} rows. Use the table as it was downloaded."
        )
    if "project" in rows:
        keys["project"] = undo_float(codes(rows["project"]).str.upper())
    return keys


def _choose(
    readings: pd.DataFrame,
    projects: list[int | str],
    settings: TableSettings,
    order: list[str],
    findings: Findings,
) -> pd.DataFrame:
    """One whole reading per knee and visit. `63` stands for 63A to 63F."""
    ranks = {str(project).upper(): rank for rank, project in enumerate(projects)}
    family = readings["project"].str.replace(r"[A-Z]$", "", regex=True)
    rank = readings["project"].map(ranks).astype(float).fillna(family.map(ranks).astype(float))
    if unlisted := sorted(readings.loc[rank.isna(), "project"].fillna("blank").unique()):
        fate = (
            "left out" if settings.other_projects == "drop" else "used only where no other exists"
        )
        findings.notes.append(
            f"{rank.isna().sum()} readings of unlisted projects ({', '.join(unlisted)}) are {fate}."
        )
    readings = pd.concat([readings, rank.fillna(np.inf).rename("rank")], axis=1)
    if settings.other_projects == "drop":
        readings = readings[rank.notna()]
    return readings.sort_values([*order, "project"], kind="stable").drop_duplicates(KEY)
