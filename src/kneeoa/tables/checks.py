"""The Great Expectations gate. No table or cohort is written until its suite passes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import write_json
from kneeoa.tables.schema import Table, Tables, write_tables
from kneeoa.tables.sheets import write_csv

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
from great_expectations import expectations as expect
from great_expectations.data_context.types.base import ProgressBarsConfig


class CheckFailure(InputError):
    """The message holds names of checks and counts only. The rows themselves go to a file."""


def gate(
    frames: Sequence[tuple[Table, pd.DataFrame]], failures: Path
) -> tuple[Tables, dict[str, Any]]:
    """Check each frame. Return them typed and sorted, with a summary that names nobody."""
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("kneeoa").add_dataframe_asset("table")
    definition = asset.add_batch_definition_whole_dataframe("whole")
    checked, summary, problems = {}, {}, []
    for table, frame in frames:
        frame = checked[table.name] = table.arrange(frame)
        checks = list(_checks(table, frame))
        summary[table.name] = {"rows": len(frame), "checks_passed": len(checks)}
        if not checks:
            continue
        batch = definition.get_batch({"dataframe": _with_derived_columns(table, frame)})
        suite = gx.ExpectationSuite(table.name, expectations=checks)
        failed = []
        for result in batch.validate(suite, result_format="BOOLEAN_ONLY").results:
            if not result.success:
                expectation = result.expectation
                rows = batch.validate(expectation, result_format="COMPLETE").result
                problems.append(
                    f"  {table.name}: {expectation.description}: "
                    f"fails in {rows['unexpected_count']} of {len(frame)} rows"
                )
                offending = frame.loc[rows["unexpected_index_list"]]
                failed.append(offending.assign(failed_check=expectation.description))
        if failed:
            failures.mkdir(parents=True, exist_ok=True)
            write_csv(pd.concat(failed), failures / f"{table.name}.csv")
    if problems:
        advice = f"The rows are in {failures}; they name people, so keep them private."
        raise CheckFailure(
            "\n".join(["Data checks failed:", *problems, advice, "Correct them and run again."])
        )
    return {table.name: table.cast(checked[table.name]) for table, _ in frames}, summary


def write_checked(
    frames: Sequence[tuple[Table, pd.DataFrame]], folder: Path, failures: Path
) -> Tables:
    tables, summary = gate(frames, failures)
    write_tables(tables, folder)
    write_json(folder / "checks.json", summary)
    return tables


def _with_derived_columns(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    derived = {
        rule.name: frame.groupby(rule.key)[rule.column].transform("nunique") for rule in table.rules
    }
    # GX's own compound-key check skips null keys, and takes seconds on a large table.
    derived["rows with this key"] = frame.groupby(table.key, dropna=False).transform("size")
    return frame.assign(**derived)


def _checks(table: Table, frame: pd.DataFrame) -> Iterator[Any]:
    if frame.empty:
        return
    yield expect.ExpectColumnValuesToBeBetween(
        column="rows with this key", max_value=1, description=f"one row per {table.row_is}"
    )
    for rule in table.rules:
        yield expect.ExpectColumnValuesToBeBetween(
            column=rule.name, max_value=1, description=rule.name
        )
    for name, column in table.columns.items():
        if column.is_required:
            yield expect.ExpectColumnValuesToNotBeNull(
                column=name, description=f"{name} is never missing"
            )
        if frame[name].isna().all():
            continue
        if column.allowed is not None:
            allowed = list(column.allowed)
            wording = (
                f"a whole number from {allowed[0]} to {allowed[-1]}"
                if isinstance(column.allowed, range)
                else f"one of {', '.join(map(str, allowed))}"
            )
            yield expect.ExpectColumnValuesToBeInSet(
                column=name, value_set=allowed, description=f"{name} is {wording}"
            )
        if column.between:
            low, high = column.between
            yield expect.ExpectColumnValuesToBeBetween(
                column=name,
                min_value=low,
                max_value=high,
                description=f"{name} is from {low} to {high}",
            )
