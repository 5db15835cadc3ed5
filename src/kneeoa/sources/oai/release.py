"""Any form of an OAI release as long tables of text: one row per person and visit, our names."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from kneeoa.runtime.errors import InputError
from kneeoa.sources.cells import codes, undo_float
from kneeoa.sources.copies import stem_of
from kneeoa.sources.oai.catalogue import EXPECTED, TOPICS, VISIT_MONTHS, Topic
from kneeoa.sources.textfiles import describe_columns, read_columns
from kneeoa.sources.variables import Findings, Mappings, require_mapped

VISIT_PREFIX = r"^[vp]\d\d"
NOT_VISITS = (97, 99)  # the COVID survey, and outcomes


def read_release(
    files: list[Path], mappings: Mappings, findings: Findings
) -> dict[str, pd.DataFrame]:
    """By topic: `person_id`, `month`, `table`, `is_nda` and each variable found, as text."""
    for name, (pattern, where) in EXPECTED.items():
        if not any(re.fullmatch(pattern, stem_of(path)) for path in files):
            findings.missing_tables[name] = where
    topics, found = {}, set()
    for name, topic in TOPICS.items():
        frames = []
        columns: dict[str, str] = {}
        for is_nda, pattern in ((False, topic.original), (True, topic.nda)):
            for path in files:
                if match := re.fullmatch(pattern, stem_of(path)):
                    visit = (
                        None if is_nda else int(match[match.lastindex] if match.lastindex else 0)
                    )
                    described = describe_columns(path, has_descriptions=is_nda)
                    frames.append(_read_table(path, topic, visit, described, mappings, findings))
                    columns |= {re.sub(VISIT_PREFIX, "", c): text for c, text in described.items()}
        keys = {"person_id": "string", "month": "Float64", "table": "string", "is_nda": bool}
        empty = pd.DataFrame(columns=list(keys)).astype(keys)
        frame = pd.concat([empty, *frames], ignore_index=True)
        found |= set(frame)
        absent = [variable for variable in topic.variables if variable not in frame]
        unused = {c: t for c, t in columns.items() if not _is_known(c, topic)}
        for variable in absent:
            if frames and variable not in topic.optional:
                findings.offer(variable, topic.variables[variable], unused)
        blank = pd.Series(index=frame.index, dtype="string")
        topics[name] = frame.assign(**dict.fromkeys(absent, blank))
    require_mapped(mappings, found)
    return topics


def _is_known(column: str, topic: Topic) -> bool:
    return any(column in variable.names for variable in topic.variables.values())


def _read_table(
    path: Path,
    topic: Topic,
    visit: int | None,
    columns: dict[str, str],
    mappings: Mappings,
    findings: Findings,
) -> pd.DataFrame:
    """`visit` is None for an NDA table, which holds every visit."""
    prefixes = [""] if visit is None else [f"v{visit:02}", *(["p01", "p02"] * (visit == 0)), ""]
    by_column = defaultdict(list)
    for name, variable in topic.variables.items():
        mapped = mappings.column(name)
        stems = [mapped, re.sub(VISIT_PREFIX, "", mapped)] if mapped else variable.names
        if name in topic.required:  # several tables share it, and one may have renamed it
            stems = [*stems, *variable.names]
        spellings = (prefix + stem for stem in stems for prefix in prefixes)
        if column := next((c for c in spellings if c in columns), None):
            by_column[column].append(name)
        elif name in topic.required:
            _refuse_missing(path, variable.names[0], columns)
    person = "src_subject_id" if visit is None else "id"
    if person not in columns:
        _refuse_missing(path, person, columns)
    extras = [name for name in ("visit", "version") if name in columns]
    cells = read_columns(path, list(dict.fromkeys([person, *extras, *by_column])))
    if visit is None and len(cells) and not re.fullmatch(r"\d{7}", cells[person].iloc[0]):
        cells = cells.iloc[1:]  # NDA's second line describes the columns
    cells = cells[(cells != "").any(axis=1)]
    person_id = undo_float(cells[person])
    if bad := int((~person_id.str.fullmatch(r"\d{7}")).sum()):
        raise InputError(
            f"Expected a seven-digit `{person}` in every row of {path.name}, and found {bad} rows "
            "without one. Use the file as it was downloaded."
        )
    if "version" in cells:
        findings.versions[stem_of(path)] = sorted(codes(cells["version"]).dropna().unique())
    frame = pd.DataFrame(
        {name: mappings.recode(name, cells[c]) for c, names in by_column.items() for name in names},
        index=cells.index,
    )
    frame = frame.assign(person_id=person_id, table=stem_of(path), is_nda=visit is None)
    if topic is TOPICS["outcomes"]:
        return frame.assign(month=0.0)
    return _with_months(frame, _visits(path, cells, visit), path, findings)


def _visits(path: Path, cells: pd.DataFrame, visit: int | None) -> pd.Series:
    if visit is not None:
        return pd.Series(visit, index=cells.index, dtype="Float64")
    if "visit" not in cells:
        if "enrollee" not in path.name and stem_of(path) != "image03":
            _refuse_missing(path, "visit", dict.fromkeys(cells, ""))
        return pd.Series(0 if "enrollee" in path.name else None, index=cells.index, dtype="Float64")
    text = cells["visit"].str.upper().replace({"P01": "V00", "P02": "V00"})
    return text.str.extract(r"^V?(\d\d?)$")[0].astype("Float64")


def _with_months(
    frame: pd.DataFrame, visits: pd.Series, path: Path, findings: Findings
) -> pd.DataFrame:
    months = visits.map(VISIT_MONTHS).astype("Float64")
    if stem_of(path) == "image03":  # a series' folder gives its month as well
        return frame.assign(month=months)
    if unknown := int((months.isna() & ~visits.isin(NOT_VISITS)).sum()):
        findings.notes.append(f"{path.name}: {unknown} rows of unknown visits were left out.")
    return frame.assign(month=months)[months.notna()]


def _refuse_missing(path: Path, name: str, columns: dict[str, str]) -> None:
    raise InputError(
        f"Expected a column `{name}` in the first line of {path.name}, and found "
        f"{len(columns)} columns without it. Use the file as it was downloaded."
    )
