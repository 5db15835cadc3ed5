"""The `kneeoa` command. Libraries are imported inside each command, so that help is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kneeoa.runtime.errors import InputError

app = typer.Typer(
    help="Data-versioned knee-osteoarthritis research.",
    no_args_is_help=True,
    add_completion=False,
    # Local variables may hold participants' rows.
    pretty_exceptions_enable=False,
)

DownloadPath = Annotated[Path, typer.Argument(help="An OAI or MOST download, or your own images.")]
Labels = Annotated[Path | None, typer.Option(help="A sheet of labels: CSV or Excel.")]
Variables = Annotated[Path | None, typer.Option(help="A file that maps renamed variables.")]
Annotations = Annotated[
    list[Path] | None, typer.Option(help="A released cohort, its folds or knee boxes. Repeatable.")
]


@app.command()
def snapshot(
    name: Annotated[str, typer.Argument(help="A new name, such as oai-2027.")],
    path: DownloadPath,
    labels: Labels = None,
    variables: Variables = None,
    annotations: Annotations = None,
) -> None:
    """Register a download as data/snapshots/NAME, and say which studies it allows.

    Example: kneeoa snapshot oai ~/downloads/OAI
    """
    from kneeoa.api.snapshots import take_snapshot
    from kneeoa.cli.summary import describe

    found = take_snapshot(
        name, path, labels=labels, variables=variables, annotations=annotations or ()
    )
    print(describe(found))
    print(f"\nRegistered {name}. Next: kneeoa use {name}")


@app.command()
def ingest(
    path: DownloadPath,
    out: Annotated[Path, typer.Option(help="The folder for the Parquet tables.")],
    labels: Labels = None,
    variables: Variables = None,
    annotations: Annotations = None,
) -> None:
    """Turn any download into tidy, checked Parquet tables, without DVC.

    Example: kneeoa ingest ~/downloads/OAI --out tables
    """
    from kneeoa.api.snapshots import ingest_download
    from kneeoa.cli.summary import describe

    found = ingest_download(
        path, out, labels=labels, variables=variables, annotations=annotations or ()
    )
    print(describe(found))
    print(f"\nThe tables are in {out}.")


@app.command(context_settings={"allow_extra_args": True})
def use(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The snapshot to train on.")],
    external: Annotated[str | None, typer.Option(help="A snapshot to test on.")] = None,
    target: Annotated[str | None, typer.Option(help="A snapshot to adapt to.")] = None,
    preset: Annotated[
        str | None, typer.Option(help="phantom, public, full or published. Default: by the data.")
    ] = None,
    studies: Annotated[
        list[str] | None, typer.Option(help="Run only these: tkr, shape. Default: all.")
    ] = None,
) -> None:
    """Write the chosen snapshots and a preset into params.yaml.

    Example: kneeoa use oai --external most
    """
    from kneeoa.api.choices import use_snapshots

    if context.args and not studies:
        raise InputError(f"Expected one snapshot, and found also {context.args[0]!r}. See --help.")
    studies = [*(studies or []), *context.args]
    chosen = [study.strip() for group in studies for study in group.split(",")] if studies else None
    changes = use_snapshots(name, external=external, target=target, preset=preset, studies=chosen)
    print(f"Preset: {changes.preset}")
    for key, (old, new) in changes.values.items():
        print(f"  {key}: {old} -> {new}")
    print("Next: dvc repro" if changes.values else "params.yaml already holds these choices.")


@app.command()
def find(
    paths: Annotated[list[Path], typer.Argument(help="Radiographs, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write, one row per knee.")],
    pictures: Annotated[
        Path | None, typer.Option(help="A folder for a picture of each film.")
    ] = None,
) -> None:
    """Find the knees on radiographs: side, implant, position and joint-space widths.

    Example: kneeoa find films/ --out knees.csv --pictures checked/
    """
    if out.suffix.lower() != ".csv":
        raise InputError(f"Expected --out to name a .csv file; found {out}.")
    from kneeoa.api.knees import measure_files
    from kneeoa.tables.sheets import write_csv

    out.parent.mkdir(parents=True, exist_ok=True)
    knees = measure_files(paths, pictures)
    write_csv(knees, out)
    counts = ", ".join(
        f"{count:,} {status}" for status, count in knees["status"].value_counts().items()
    )
    print(f"Wrote {out}: {counts}.")


@app.command()
def stage(name: Annotated[str, typer.Argument(help="A stage of dvc.yaml.")]) -> None:
    """Run one pipeline stage. This is what dvc.yaml calls; use `dvc repro` yourself."""
    from kneeoa.runtime.stage import run_stage

    run_stage(name)


def main() -> None:
    try:
        app(prog_name="kneeoa")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
