"""Grading radiographs, outside any pipeline."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from kneeoa.api.films import Row, rows_for
from kneeoa.api.knees import WIDTH_COLUMNS, measure_film, networks, row_of
from kneeoa.imagefiles.headers import read_header
from kneeoa.imagefiles.radiographs import Radiograph
from kneeoa.learning.activation import grad_cam
from kneeoa.networks.grader import CHANCES, Grader, chosen_grade, load_grader
from kneeoa.networks.landmarks import Contours
from kneeoa.networks.stored import shipped
from kneeoa.networks.strip import GRADES, StripNetwork, cut_strips, frame

COLUMNS = [
    "file", "side", "status", "kl", *CHANCES, "p_oa", "tkr_score", *WIDTH_COLUMNS, "spacing_tag",
    "landmark_confidence", "note",
]  # fmt: skip
SAW_OAI = "an OAI film: these weights saw most of OAI, so this is no independent test"
SIMULATED = "the model learnt from simulated data"
OAI_PERSON = re.compile(r"(?<![0-9A-Za-z])(?:OAI)?9\d{6}(?:[LR]\b|(?![0-9A-Za-z]))")


def grade_files(
    paths: Sequence[Path], pictures: Path | None = None, model: Path | None = None
) -> pd.DataFrame:
    """One row per knee. `model` is a run's models/grader; the default is the shipped grader."""
    weights = model / "grader.safetensors" if model and model.is_dir() else model
    grader, facts = load_grader(weights or shipped("grader"))

    def describe(film: Radiograph, path: Path, stem: str) -> list[Row]:
        rows = []
        for number, measured in enumerate(measure_film(film, facts["window_size"]), 1):
            rows.append(row := row_of(measured, film))
            if measured.window is None:
                continue
            row |= _grade(grader, measured.window)
            if not facts["has_replacement_head"]:
                del row["tkr_score"]
            if facts["simulated"]:
                row["note"] = SIMULATED
            elif "oai" in facts["sources"] and _is_oai(path):
                row["note"] = SAW_OAI
            if pictures:
                picture = pictures / f"{stem}-{number}-{row['side']}.png"
                _draw(picture, grader.networks[0], measured.window, row)
        return rows

    networks()
    return pd.DataFrame(rows_for(paths, describe, "Grading"), columns=COLUMNS).astype(
        {"kl": "Int8"}
    )


def _is_oai(path: Path) -> bool:
    header = read_header(path)
    named = f"{'/'.join(path.resolve().parts[-4:])} {header.patient_id}"
    return bool(OAI_PERSON.search(named) or re.fullmatch(r"0?166\d{8}", header.accession))


@torch.no_grad()
def _grade(grader: Grader, window: Contours) -> Row:
    found = grader(torch.from_numpy(window.windows), window.points)
    chances = found["logits"][0].double().softmax(0).numpy()
    return dict(zip(CHANCES, chances, strict=True)) | {
        "kl": int(chosen_grade(chances)),
        "p_oa": chances[2:].sum(),
        "tkr_score": float(found["tkr"].sigmoid()),
    }


def _draw(path: Path, network: StripNetwork, window: Contours, row: Row) -> None:
    from kneeoa.api.pictures import save_knee  # matplotlib is slow to import

    strip = cut_strips(torch.from_numpy(window.windows), window.points, network.design)
    centre, axis = (part.numpy() for part in frame(window.points))
    with torch.no_grad():
        maps = network.trunk(network.normalise(strip))

    def severity(found: torch.Tensor) -> torch.Tensor:
        return network.head(network.pool(found)) @ (torch.arange(GRADES) - (GRADES - 1) / 2)

    rows, columns = strip.shape[1:]
    pixels, heat = strip[0].numpy(), grad_cam(maps, severity, (rows, columns))[0]
    points = (window.points[0] - centre) / axis * columns + complex(columns, rows) / 2
    if row["side"] == "left":  # back to how the film shows it
        pixels, heat, points = np.fliplr(pixels), np.fliplr(heat), columns - points.conj()
    side = "Side unknown" if row["side"] == "unknown" else f"{row['side'].title()} knee"
    title = f"{side}: KL {row['kl']}, probability of osteoarthritis {row['p_oa']:.2f}"
    save_knee(path, pixels, points, heat, title)
