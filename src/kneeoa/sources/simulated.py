"""The `phantom` stage: simulated downloads, registered through the real readers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydantic import Field

from kneeoa.phantom.most import MAX_PEOPLE, write_most
from kneeoa.phantom.oai import write_oai
from kneeoa.runtime.files import hash_path
from kneeoa.runtime.params import Settings
from kneeoa.runtime.stage import Stage
from kneeoa.sources.capture import Download, capture
from kneeoa.sources.snapshot import DOWNLOADS, SIMULATED_MARK, SNAPSHOTS


class PhantomSettings(Settings):
    seed: int = Field(ge=0)
    oai_people: int = Field(ge=10, le=50_000)
    mri_people: int = Field(ge=0)  # of the OAI people
    most_people: int = Field(ge=10, le=MAX_PEOPLE)


def run(stage: Stage) -> None:
    settings = stage.params("phantom", PhantomSettings)
    twins: list[tuple[str, Callable, int]] = [
        ("phantom", partial(write_oai, mri_people=settings.mri_people), settings.oai_people),
        ("phantom-most", write_most, settings.most_people),
    ]
    for stream, (name, write, people) in enumerate(twins):
        root = stage.output(str(DOWNLOADS)) / name
        truth = write(root, people, np.random.default_rng([settings.seed, stream]))
        truth.to_parquet(root / "truth.parquet", index=False)
        # The checksum makes the snapshot change whenever a pixel does.
        (root / SIMULATED_MARK).write_text(
            f"Simulated data: nobody here exists.\n{hash_path(root)}\n"
        )
        with TemporaryDirectory() as unused:
            capture(Download(root), stage.output(f"{SNAPSHOTS}/{name}"), Path(unused), Path(unused))
