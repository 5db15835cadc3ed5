"""What `snapshot` and `ingest` print. It gives counts, and names nobody."""

from kneeoa.api.readiness import Readiness
from kneeoa.api.snapshots import Ingested

KINDS = {"oai": "an OAI download", "most": "a MOST download", "collection": "a collection"}


def describe(found: Ingested) -> str:
    lines = [f"Found {KINDS[found.kind]}{', simulated' if found.is_simulated else ''}."]
    lines += [f"  {name:<15}{len(rows):>9,} rows" for name, rows in found.tables.items()]
    images = found.tables["images"]
    usable = images[images["exclusion"].isna()]
    unused = images[~images["image_id"].isin(usable["image_id"])]
    sections = {
        "Series in use": _counts(usable.groupby("view")["image_id"].nunique().to_dict()),
        "Series left out": _counts(unused.groupby("exclusion")["image_id"].nunique().to_dict()),
        "Missing tables": [
            f"{name}: in {where}" for name, where in found.findings.missing_tables.items()
        ],
        "Notes": found.findings.notes,
        "To complete": _drafts(found),
        "Studies": [line for study in found.studies for line in _study(study)],
    }
    for title, entries in sections.items():
        if entries:
            lines += [f"\n{title}:", *(f"  {entry}" for entry in entries)]
    return "\n".join(lines)


def _counts(counts: dict) -> list[str]:
    return [f"{count:>7,}  {what}" for what, count in counts.items()]


def _drafts(found: Ingested) -> list[str]:
    lines = []
    if found.sheet_to_complete:
        lines.append(
            f"{found.sheet_to_complete} lists every series, and names people. Fill in what you "
            "know, then pass it with --labels (to a snapshot of a new name)."
        )
    if found.variables_to_complete:
        unmapped = list(found.findings.unmapped)
        lines.append(
            f"{found.variables_to_complete} lists {len(unmapped)} variables that no column gave "
            f"({', '.join(unmapped[:4])}{', ...' if len(unmapped) > 4 else ''}). Map those you "
            "need, then pass it with --variables (to a snapshot of a new name)."
        )
    return lines


def _study(study: Readiness) -> list[str]:
    if study.lacks:
        verdict = "lacks data"
        if study.can_be_external_test:
            verdict += " to train on, but can be an external test set"
    else:
        verdict = "can run"
    return [f"{study.study}: {verdict}"] + [
        f"    {what}: {where}" for what, where in study.lacks.items()
    ]
