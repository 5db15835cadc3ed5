"""The labels that a collection's own headers, names and folders give, as a sheet to complete."""

from collections import Counter
from pathlib import PurePosixPath

import pandas as pd

from kneeoa.imagefiles.dicom import sides_named
from kneeoa.imagefiles.headers import view_of
from kneeoa.sources.collection.sheet import HINTS
from kneeoa.sources.knees import one_row_per_knee
from kneeoa.tables.schema import DAYS_PER_MONTH

GRADE_FOLDER = r"(?i)^(?P<above>(?:.*/)?)(?:kl|grade)?[ _-]?(?P<kl>\d)/[^/]+$"
PERSON_AND_SIDE = r"(?i)(?:^|/)(?P<person>[^/]*?\d)[ _-]?(?P<side>l|r|left|right)\.\w+$"
SPLIT_FOLDER = r"(?i)(?:^|/)(?:auto_)?(train|val|test)(?:ing|id|idation)?/"
DRAFT_COLUMNS = ["person", "side", "series", "kl", "month", "view", "framing", *HINTS]
# A small square picture is a ready crop. Anything else may be a whole film, and goes to the finder.
CROP_SHAPES, LARGEST_CROP = (0.95, 1.05), 512


def describe_series(series: pd.DataFrame) -> pd.DataFrame:
    """Add to the index what can be known without a sheet."""
    is_scan = (series["modality"] == "MR") | (series["format"] == "volume")
    name = series["path"].str.replace(r"^.*/", "", regex=True)
    is_dicom = series["format"] == "dicom"
    words = series["description"] + " " + series["body_part"] + " " + series["view_position"]
    words = (words + " " + series["modality"]).where(is_dicom, name.where(is_scan, ""))
    in_name = series["path"].str.extract(PERSON_AND_SIDE)
    named = name.map(lambda text: min(sides) if len(sides := sides_named(text)) == 1 else None)
    in_grade_folder = _grade_folders(series)
    person = series["patient_id"].replace("", None).fillna(in_name["person"])
    dates = pd.to_datetime(series["study_date"], format="%Y%m%d", errors="coerce")
    days = (dates - dates.groupby(person, dropna=False).transform("min")).dt.days
    is_square = (series["rows"] / series["columns"]).between(*CROP_SHAPES)
    is_small_square = (is_square & (series["rows"] <= LARGEST_CROP)).fillna(False)
    return series.assign(
        series=_references(series),
        person=person,
        side=series["side"].fillna(named.astype("string").where(~is_dicom)),
        kl=in_grade_folder,
        split=series["path"]
        .str.extract(SPLIT_FOLDER)[0]
        .str.lower()
        .where(in_grade_folder.notna()),
        month=(days / DAYS_PER_MONTH).round().astype("Float64").fillna(0),
        view=pd.array([view_of(*pair) for pair in zip(words, is_scan, strict=True)], "string"),
        is_crop=(series["format"] == "picture") & is_small_square,
    )


def _grade_folders(series: pd.DataFrame) -> pd.Series:
    """Grades from folders named 0 to 4. A PACS numbers its folders too, so only for pictures."""
    parts = series["path"].str.extract(GRADE_FOLDER)[series["format"] == "picture"]
    grades = parts["kl"].astype("Float64")
    # Folders 1, 2, 3 without a 0 are more likely people or visits.
    starts_at_zero = (grades.groupby(parts["above"]).transform("min") == 0).fillna(False)
    is_named = series["path"].str.contains(r"(?i)^(?:.*/)?\d{7}[LR]\.\w+$|(?:kl|grade)[ _-]?\d/")
    return grades.where(starts_at_zero | is_named[grades.index]).reindex(series.index)


def _references(series: pd.DataFrame) -> pd.Series:
    """A series of many files is known by its folder, when it has the folder to itself."""
    folders = [str(PurePosixPath(path).parent) for path in series["path"]]
    tenants = Counter(folders)
    names = [
        folder if len(paths) > 1 and tenants[folder] == 1 else paths[0]
        for folder, paths in zip(folders, series["paths"], strict=True)
    ]
    return pd.Series(names, index=series.index, dtype="string")


def draft_labels(described: pd.DataFrame) -> pd.DataFrame:
    """One row per knee of every series; `image` is the series' row in the index."""
    knees = one_row_per_knee(described.assign(image=described.index))
    return knees.assign(
        framing=knees["framing"].mask(
            knees["is_crop"] & knees["framing"].isin(["one_knee"]), "crop"
        ),
        date=knees["study_date"],
        files=knees["paths"].map(len),
        problem=knees["fault"],
    ).sort_values(["image", "side"], ignore_index=True)
