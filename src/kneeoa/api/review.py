"""Serving the review page, and versioning its answers."""

from pathlib import Path

from kneeoa.api.choices import read_params
from kneeoa.api.tracking import track
from kneeoa.report.review import ReviewServer
from kneeoa.runtime import local
from kneeoa.studies.pain import answers


def journal() -> Path:
    """Outside Git and DVC, so that no checkout, rerun or applied experiment can touch it."""
    return local.private("review.jsonl")


def review_server(port: int = 0) -> ReviewServer:
    read_params()
    return ReviewServer(journal(), port)


def export_answers() -> int:
    """Write every answer so far where the pipeline reads them. Returns how many there are."""
    read_params()
    if count := answers.export(journal(), Path(answers.FOLDER)):
        track(Path(answers.FOLDER, answers.FILE))
    return count
