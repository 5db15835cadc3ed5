"""The `kneeoa` command. Libraries are imported inside each command, so that help is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kneeoa.cli import images, results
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
    list[Path] | None, typer.Option(help="Released pairs, boxes, landmarks or masks. Repeatable.")
]


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Make a study repository, with its own copy of the source.

    Example: kneeoa init my-study
    """
    from kneeoa.api.initialise import init_repository

    if not init_repository(folder):
        print(
            "Git does not know your name, so make the first commit yourself before `dvc exp run`."
        )
    print(f"Made {folder}. Next: cd {folder} && dvc repro")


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
        list[str] | None, typer.Option(help="Run only these, such as tkr,t2. Default: all.")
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
def plan() -> None:
    """Print each cohort's size, and roughly how much time and disk a run will take here."""
    from kneeoa.api import planning

    table = planning.plan()
    for row in table.fillna(-1).to_dict("records"):
        cost = f": {_duration(row['hours'])}, {row['disk_gb']:,.1f} GB" * (row["hours"] >= 0)
        print(f"{row['study']:<10} {row['cohort']}{cost}")
    print(f"In all, {_duration(table['hours'].sum())} and {table['disk_gb'].sum():,.1f} GB.")
    print("These are estimates for a run from the start, and may be out by a factor of three.")


def _duration(hours: float) -> str:
    if hours < 2:
        return f"{60 * hours:.0f} min"
    return f"{hours:.0f} h" if hours < 72 else f"{hours / 24:,.0f} days"


@app.command()
def fetch() -> None:
    """Download the ImageNet weights that params.yaml needs, for nodes without internet."""
    from kneeoa.api.fetching import fetch_weights

    names, folder = fetch_weights()
    print(f"{', '.join(names)}: in {folder}." if names else "These parameters need no weights.")
    if names:
        print("On the nodes, set HF_HUB_OFFLINE=1, and HF_HUB_CACHE to that folder or a copy.")


@app.command()
def stage(name: Annotated[str, typer.Argument(help="A stage of dvc.yaml.")]) -> None:
    """Run one pipeline stage. This is what dvc.yaml calls; use `dvc repro` yourself."""
    from kneeoa.report.publish import live_curves
    from kneeoa.runtime.stage import run_stage

    with live_curves(name):
        run_stage(name)


app.add_typer(images.app)
app.add_typer(results.app)


def main() -> None:
    try:
        app(prog_name="kneeoa")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
