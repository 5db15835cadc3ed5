"""The `tables` section of params.yaml."""

from typing import Literal

from pydantic import Field

from kneeoa.runtime.params import Settings


class TableSettings(Settings):
    """Which reading to keep when OAI read a knee in several projects: the first listed."""

    xray_projects: list[int | str] = Field(default=[15, 37])
    moaks_projects: list[int | str] = Field(default=[22, 65, 30, 61, 63])
    other_projects: Literal["last", "drop"] = "last"
