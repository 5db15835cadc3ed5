"""The `locate` stage: a position for each baseline knee that came without a box or crop."""

from typing import Any

import numpy as np
import pandas as pd

from kneeoa.cohorts.baseline import baseline_films
from kneeoa.imaging.crops import USUAL_TIBIA_MM, overview_of
from kneeoa.imaging.reading import Row, Work, read_knees
from kneeoa.networks.finder import FinderNetwork, Knee, find_knees, load_finder
from kneeoa.networks.stored import model_file
from kneeoa.runtime.stage import Stage
from kneeoa.sources.snapshot import Snapshot, snapshot_for
from kneeoa.tables.schema import FROM_KNEE

NO_KNEE, IMPLANT = "no knee found", "implant"


def run(stage: Stage) -> None:
    tables, finder = (
        stage.input("data/tables"),
        load_finder(model_file(stage.input("models/finder"))),
    )
    for role in ("primary", "external"):
        films = baseline_films(pd.read_parquet(tables / role / "images.parquet"))
        located = locate(films, snapshot_for(stage, role), finder)
        located.to_parquet(stage.output("data/located") / f"{role}.parquet", index=False)


def locate(films: pd.DataFrame, snapshot: Snapshot, finder: FinderNetwork) -> pd.DataFrame:
    is_wanted = (
        films["exclusion"].isna() & films["centre_x"].isna() & ~films["framing"].isin(["crop"])
    )
    if not is_wanted.any():
        return films
    updates: dict[int, dict[str, Any]] = {}

    records = films[is_wanted].to_dict("records")

    def keep(overview: np.ndarray, rows: list[int]) -> None:
        found = find_knees(finder, overview)
        for row in rows:
            updates[row] = _describe(records[row], found, overview.shape[0] / overview.shape[1])

    read = read_knees(films[is_wanted], snapshot, Work("Finding knees", overview_of, None), keep)
    columns = ["centre_x", "centre_y", "spacing_mm", "spacing_tag", "exclusion"]
    found = pd.DataFrame(updates.values(), list(updates), columns).astype(read.dtypes[columns])
    read = read.assign(**read[columns].fillna(found))
    return pd.concat([films[~is_wanted], read[films.columns]], ignore_index=True)


def _describe(row: Row, found: list[Knee], aspect: float) -> dict[str, Any]:
    if len(found) == 2:
        matching = [knee for knee in found if knee.side == row["side"]]
    elif row["framing"] == "two_knees":
        matching = [knee for knee in found if (knee.x < 0.5) == (row["side"] == "right")]
    else:
        matching = found
    if not matching or matching[0].has_implant:
        return {"exclusion": IMPLANT if matching else NO_KNEE}
    x, y = matching[0].centre(aspect)
    # Without a spacing a crop is sized by the knee itself, and no length is given in millimetres.
    spacing = USUAL_TIBIA_MM / (float(np.mean([knee.width for knee in found])) * row["columns"])
    return {"centre_x": x, "centre_y": y, "spacing_mm": spacing, "spacing_tag": FROM_KNEE}
