"""Tying OAI's series to people, visits and knees, from paths, headers and barcodes."""

import re
from pathlib import Path

import pandas as pd

from kneeoa.imagefiles.dicom import sides_named
from kneeoa.imagefiles.headers import view_of
from kneeoa.sources.cells import barcodes, codes
from kneeoa.sources.copies import stem_of
from kneeoa.sources.knees import choose_images, one_row_per_knee
from kneeoa.sources.oai.catalogue import CONTENTS, VISIT_MONTHS
from kneeoa.sources.textfiles import describe_columns, read_columns
from kneeoa.sources.walk import OAI_SERIES

QUALITY = {"Y": "passed", "YD": "unreviewed", "NR": "failed", "NA": "failed"}
QUALITY_RANK = {"passed": 0, "unreviewed": 1, "failed": 3}
UNKNOWN_QUALITY_RANK = 2


def manifest(series: pd.DataFrame, root: Path) -> pd.DataFrame:
    """What the snapshot keeps of each series. Folders above the root may name the visit too."""
    paths = "/".join(root.parts[-4:]) + "/" + series["path"]
    place = paths.str.extract(OAI_SERIES + r"(?:$|/|\.)")
    in_header = series["patient_id"].str.extract(r"^(?:OAI)?(\d{7})$")[0]
    release = paths.str.extract(r"(?:^|/)(\d\d?)\.[A-Z]\.\d/")[0].astype("Float64")
    month = release.map(VISIT_MONTHS).astype("Float64")
    month = month.fillna(paths.str.extract(r"(?:^|/)(\d{2,3})m/")[0].astype("Float64"))
    is_misfiled = (place["person"] != in_header).fillna(False)
    named_series = series["path"].str.extract(r"(?:^|/)([01]\d{7})\.(?:tar\.gz|tgz)$")[0]
    from_path = "0166" + place["series"].fillna(named_series)
    return series.assign(
        image_id=series["path"],
        person_id=place["person"].fillna(in_header),
        month=month,
        time_point_month=series["time_point"].map(_time_point_month).astype("Float64"),
        barcode=from_path.fillna(barcodes(series["accession"])),
        date=place["date"].fillna(series["study_date"]),
        fault=series["fault"].mask(is_misfiled, "header names another person"),
    )[
        [
            "image_id", "path", "paths", "size_bytes", "person_id", "month", "time_point_month",
            "barcode", "date", "format", "modality", "description", "body_part", "side", "rows",
            "columns", "spacing_mm", "spacing_tag", "instance_uid", "fault",
        ]
    ]  # fmt: skip


def _time_point_month(description: str) -> int | None:
    if re.search(r"(?i)screening|baseline|enrol", description):
        return 0
    months = re.search(r"(?i)(\d+)[ -]*m", description)
    return int(months[1]) if months else None


def images(
    series: pd.DataFrame, listed: pd.DataFrame, readings: pd.DataFrame, files: list[Path]
) -> pd.DataFrame:
    """`listed` is the `series` topic: OAI's own tables of what was acquired."""
    known = _by_barcode(listed, readings, files).reindex(series["barcode"]).set_axis(series.index)
    words = series["description"].replace("", None).fillna(known["description"]).fillna("")
    is_mri = (series["modality"] == "MR") | series["barcode"].str.startswith("01661").fillna(False)
    views = [view_of(*pair) for pair in zip(words + " " + series["body_part"], is_mri, strict=True)]
    named = words.map(
        lambda text: "both" if len(s := sides_named(text)) > 1 else min(s, default=None)
    )
    series = series.assign(
        person_id=series["person_id"].fillna(known["person_id"]),
        month=series["month"].fillna(known["month"]).fillna(series["time_point_month"]),
        view=pd.array(views, dtype="string"),
        side=named.astype("string").fillna(series["side"].where(is_mri)),
        quality=known["quality"],
        content_id=series["barcode"].fillna(series["instance_uid"].replace("", None)),
        exclusion=series["fault"],
    )
    # Hands and pelvises look like knees on disk, so a film has to say that it is one.
    is_unnamed = ~is_mri & ~words.str.contains("knee|flexion", case=False)
    series["view"] = series["view"].mask(is_unnamed, "other")
    # NDA ships a JPEG thumbnail beside each series.
    series["view"] = series["view"].mask(series["format"] != "dicom", "other")
    knees = one_row_per_knee(series)
    graded = readings[["person_id", "side", "month", "barcode"]].dropna()
    graded = graded.drop_duplicates(["person_id", "side", "month"])
    knees = knees.merge(
        graded, on=["person_id", "side", "month"], how="left", suffixes=("", "_read")
    )
    gap = (knees["barcode"].astype("Float64") - knees["barcode_read"].astype("Float64")).abs()
    return choose_images(
        knees.assign(
            barcode_rank=gap.clip(upper=2).fillna(2),  # a few barcodes are off by one
            quality_rank=knees["quality"]
            .map(QUALITY_RANK)
            .astype(float)
            .fillna(UNKNOWN_QUALITY_RANK),
            retake_rank=-knees["date"].rank(method="dense"),
        ),
        ["barcode_rank", "quality_rank", "retake_rank"],
    )


def _by_barcode(listed: pd.DataFrame, readings: pd.DataFrame, files: list[Path]) -> pd.DataFrame:
    from_file = "0166" + listed["series_file"].str.extract(OAI_SERIES)["series"]
    tables = [
        listed[["person_id", "month"]].assign(
            barcode=from_file.fillna(barcodes(listed["series_barcode"])),
            description=listed["series_type"].str.replace(r"^'?\w+'?: ", "", regex=True),
            quality=codes(listed["quality"]).map(QUALITY).astype("string"),
        )
    ]
    for path in files:
        wanted = ["folder", "seriesdescription"]
        if re.fullmatch(CONTENTS, stem_of(path)) and set(wanted) <= set(describe_columns(path)):
            rows = read_columns(path, wanted)
            folder = rows["folder"].str.replace("\\", "/").str.extract(OAI_SERIES)["series"]
            tables.append(
                pd.DataFrame({"barcode": "0166" + folder, "description": rows[wanted[1]]})
            )
    read = readings.dropna(subset="barcode").groupby("barcode")
    films = read[["person_id", "month"]].first()
    # A film read for both knees is a two-knee film. One read for a single knee may be either.
    films["description"] = read["side"].nunique().map({2: "Bilateral knee"}).astype("string")
    rows = pd.concat([*tables, films.reset_index()], ignore_index=True)
    return rows.assign(description=rows["description"].replace("", None)).groupby("barcode").first()
