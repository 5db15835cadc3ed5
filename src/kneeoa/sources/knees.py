"""From one row per series to one row per knee, with one image chosen for each knee and visit."""

import pandas as pd

from kneeoa.imagefiles.faults import NO_SIDE, WRONG_VIEW
from kneeoa.tables.schema import SIDES

KEY = ["person_id", "side", "month", "view"]
DUPLICATE = "duplicate copy"
NOT_CHOSEN = "another image of this knee and visit was chosen"


def one_row_per_knee(series: pd.DataFrame) -> pd.DataFrame:
    """`side` may be `both` on entry. The person's right knee is on the image's left."""
    is_both = series["side"].isin(["both"])
    is_film = series["view"] == "knee_frontal"
    framing = is_both.map({True: "two_knees", False: "one_knee"}).astype("string")
    series = series.assign(framing=framing.where(is_film), side=series["side"].mask(is_both))
    halves = [series[is_both & is_film].assign(side=side) for side in SIDES]
    return pd.concat([series[~(is_both & is_film)], *halves], ignore_index=True)


def choose_images(images: pd.DataFrame, preference: list[str]) -> pd.DataFrame:
    """Give every image but the best of each knee, visit and view its `exclusion`.

    `preference` names columns whose lowest values are best. An `exclusion` already set stays.
    """
    images = images.sort_values([*preference, "image_id"], kind="stable", ignore_index=True)

    def exclude(is_excluded: pd.Series, reason: str) -> None:
        is_new = images["exclusion"].isna() & is_excluded.reindex(images.index, fill_value=False)
        images["exclusion"] = images["exclusion"].astype("string").mask(is_new, reason)

    exclude(images["view"].isin(["other", "other_mri"]), WRONG_VIEW)
    exclude(images["person_id"].isna(), "person unknown")
    exclude(images["month"].isna(), "visit unknown")
    exclude(images["side"].isna(), NO_SIDE)
    known = images[images["exclusion"].isna() & images["content_id"].notna()]
    owners = known.groupby("content_id")["person_id"].transform("nunique")
    exclude(owners > 1, "same image under two people")
    exclude(known.duplicated(["content_id", *KEY]), DUPLICATE)
    exclude(images[images["exclusion"].isna()].duplicated(KEY), NOT_CHOSEN)
    return images
