"""Counting who leaves a cohort, and why."""

import pandas as pd


class Attrition:
    """Holds the rows still in a cohort. Every removal names its criterion."""

    def __init__(self, rows: pd.DataFrame, start: str) -> None:
        self.rows = rows
        self._steps = [(start, 0, len(rows))]

    def remove(self, is_removed: pd.Series, criterion: str) -> None:
        """`is_removed` covers at least the remaining rows. A null in it is an error."""
        leaving = is_removed.loc[self.rows.index].astype("boolean").to_numpy(dtype=bool)
        self.rows = self.rows[~leaving]
        self._steps.append((criterion, int(leaving.sum()), len(self.rows)))

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self._steps, columns=["criterion", "removed", "remaining"])
