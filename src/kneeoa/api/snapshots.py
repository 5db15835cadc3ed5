"""Registering a download, or turning one into tables without a repository."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from kneeoa.api.choices import read_params
from kneeoa.api.readiness import Readiness, assess
from kneeoa.api.tracking import track
from kneeoa.runtime import local
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic
from kneeoa.runtime.params import lookup, validate
from kneeoa.sources.capture import Capture, Download, capture
from kneeoa.sources.ingest import FAILED_CHECKS, ingest, mappings_of
from kneeoa.sources.locate import key_file
from kneeoa.sources.settings import TableSettings
from kneeoa.sources.snapshot import SNAPSHOTS, open_snapshot
from kneeoa.sources.variables import Findings, template
from kneeoa.tables.checks import CheckFailure
from kneeoa.tables.schema import Tables
from kneeoa.tables.sheets import as_csv, write_csv

RESERVED_NAMES = ("none", "phantom", "phantom-most")
DRAFTS = Path("data/drafts")


@dataclass(frozen=True)
class Ingested:
    kind: str
    is_simulated: bool
    tables: Tables
    findings: Findings
    studies: list[Readiness]
    sheet_to_complete: Path | None
    variables_to_complete: Path | None


def take_snapshot(
    name: str,
    path: Path,
    *,
    labels: Path | None = None,
    variables: Path | None = None,
    annotations: Sequence[Path] = (),
) -> Ingested:
    """Register `path` as data/snapshots/NAME. Nothing is registered unless its checks pass.

    Repeating a name with the same content only records where its images now are.
    """
    settings = validate(TableSettings, lookup(read_params(), "tables"), "`tables` in params.yaml")
    if name.lower() in RESERVED_NAMES or not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", name, re.A):
        raise InputError(
            f"Expected a name of letters, digits, - and _, other than {', '.join(RESERVED_NAMES)}; "
            f"found {name!r}. Choose another."
        )
    folder = SNAPSHOTS / name
    if Path(f"{folder}.dvc").exists() and not folder.exists():
        raise InputError(f"{name} is registered but not checked out. Run `dvc pull {folder}`.")
    download = Download(Path(path), labels, variables, tuple(annotations))
    with TemporaryDirectory(dir="data", prefix=".snapshot-") as temporary:
        (staged := Path(temporary) / name).mkdir()
        captured = capture(download, staged, local.scratch("headers"), local.private())
        if folder.exists() and open_snapshot(folder).digest != captured.snapshot.digest:
            raise InputError(
                f"A snapshot never changes, and {name} was taken from other content. Use a new "
                f"name, such as {name}-2; the headers already read will be reused."
            )
        key = local.private(f"{name}-key.csv")
        found = _ingest(
            captured,
            settings,
            Path(temporary) / "tables",
            FAILED_CHECKS / name,
            key,
            DRAFTS / f"{name}-",
        )
        if captured.collection and captured.collection.paths is not None:
            with atomic(key_file(local.private(), captured.snapshot.digest)) as partial:
                captured.collection.paths.to_parquet(partial, index=False)
        if not folder.exists():
            staged.rename(folder)
    _remember_root(name, captured.image_root)
    track(folder)
    return found


def ingest_download(
    path: Path,
    out: Path,
    *,
    labels: Path | None = None,
    variables: Path | None = None,
    annotations: Sequence[Path] = (),
    settings: TableSettings | None = None,
) -> Ingested:
    """Write the canonical tables of `path` into `out`, and return them."""
    out = Path(out)
    download = Download(Path(path), labels, variables, tuple(annotations))
    state = out / ".kneeoa"
    state.mkdir(parents=True, exist_ok=True, mode=0o700)
    with TemporaryDirectory(dir=state) as staged:
        captured = capture(download, Path(staged), state, state)
        failures, key = out / "failed-checks", out / "pseudonym-key.csv"
        return _ingest(captured, settings or TableSettings(), out, failures, key, out / "draft-")


def _ingest(
    captured: Capture, settings: TableSettings, out: Path, failures: Path, key: Path, drafts: Path
) -> Ingested:
    """`drafts` is the start of the path of each file that the user is asked to complete."""
    snapshot, collection = captured.snapshot, captured.collection
    if collection and collection.key is not None:
        write_csv(collection.key, key)
    shutil.rmtree(failures, ignore_errors=True)
    try:
        tables, findings = ingest(snapshot, settings, out, failures)
    except CheckFailure as failure:
        if collection and collection.key is not None:
            raise CheckFailure(f"{failure}\nThe key to their pseudonyms is {key}.") from failure
        raise
    sheet = variables = None
    if collection and collection.draft is not None:
        sheet = _draft(Path(f"{drafts}labels.csv"), as_csv(collection.draft), "utf-8-sig")
    if findings.unmapped:
        text = template(findings, mappings_of(snapshot))
        variables = _draft(Path(f"{drafts}variables.yaml"), text, "utf-8")
    studies = assess(tables, snapshot.kind)
    return Ingested(
        snapshot.kind, snapshot.is_simulated, tables, findings, studies, sheet, variables
    )


def _draft(path: Path, text: str, encoding: str) -> Path:
    """Write a draft, beside any earlier one that the user may have begun to fill in."""
    content, target, copy = text.encode(encoding), path, 1
    while target.exists() and target.read_bytes() != content:
        copy += 1
        target = path.with_stem(f"{path.stem}-{copy}")
    with atomic(target) as partial:
        partial.write_bytes(content)
    return target


def _remember_root(name: str, root: Path) -> None:
    path = local.local_file()
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    document.setdefault("image_roots", tomlkit.table())[name] = str(root)
    with atomic(path) as partial:
        partial.write_text(tomlkit.dumps(document), "utf-8")
