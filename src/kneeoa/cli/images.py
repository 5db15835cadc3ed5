"""The commands that work on images directly, with no repository."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kneeoa.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()

Films = Annotated[list[Path], typer.Argument(help="Radiographs, or folders of them.")]
Side = Annotated[Literal["left", "right"] | None, typer.Option(help="If the header lacks it.")]
Out = Annotated[Path | None, typer.Option(help="The CSV file to write. Default: print it.")]


@app.command()
def grade(
    paths: Films,
    out: Out = None,
    pictures: Annotated[
        Path | None, typer.Option(help="A folder for a picture of each knee.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Your own run's models/grader.")] = None,
) -> None:
    """Give each knee its KL grade, replacement score and joint-space widths.

    For research, not diagnosis. Example: kneeoa grade films/ --out grades.csv
    """
    _check_csv(out)
    from kneeoa.api.grading import SAW_OAI, SIMULATED, grade_files

    knees = grade_files(paths, pictures, model)
    _write_rows(knees, out)
    for note in (SAW_OAI, SIMULATED):
        if count := int((knees["note"] == note).sum()):
            print(f"Note on {count:,} knees: {note}.", file=sys.stderr)


@app.command()
def find(
    paths: Films,
    out: Out = None,
    pictures: Annotated[
        Path | None, typer.Option(help="A folder for a picture of each film.")
    ] = None,
) -> None:
    """Find the knees on radiographs: side, implant, position and joint-space widths.

    Example: kneeoa find films/ --out knees.csv --pictures checked/
    """
    _check_csv(out)
    from kneeoa.api.knees import measure_files

    _write_rows(measure_files(paths, pictures), out)


@app.command()
def t2(
    series: Annotated[Path, typer.Argument(help="A multi-echo series: folder, file or .tar.gz.")],
    out: Annotated[Path, typer.Option(help="A folder for the map, summary and picture.")],
    mask: Annotated[Path | None, typer.Option(help="A mask: NIfTI, NRRD or MetaImage.")] = None,
    labels: Annotated[
        str | None, typer.Option(help="What the mask's values mean, such as '1=femoral 2=tibial'.")
    ] = None,
    segmenter: Annotated[Path | None, typer.Option(help="A trained one: models/t2.")] = None,
    model: Annotated[
        Literal["auto", "epg", "exponential"], typer.Option(help="auto is EPG where it applies.")
    ] = "auto",
    side: Side = None,
    max_ms: Annotated[float, typer.Option(min=10, max=5000, help="Reject longer T2.")] = 100,
) -> None:
    """Map T2, and average it by compartment and layer.

    Example: kneeoa t2 scan/ --out t2/ --mask cartilage.nii.gz --labels compartments
    """
    from kneeoa.api.t2 import map_series

    found = map_series(
        series, model=model, mask=mask, labels=labels, segmenter=segmenter, side=side, max_ms=max_ms
    )
    found.write(out)
    print(
        found.summary.dropna(axis=1, how="all").round(1).to_string(index=False),
        *found.notes,
        sep="\n",
    )
    print(f"Wrote t2.nii.gz, summary.csv and t2.png in {out}.")


@app.command()
def phenotype(
    paths: Annotated[list[Path], typer.Argument(help="MRI series, or folders of them.")],
    model: Annotated[Path, typer.Option(help="A finished run's models/phenotype.")],
    out: Out = None,
    side: Side = None,
    masks: Annotated[Path | None, typer.Option(help="Masks, named like their scans.")] = None,
    labels: Annotated[str, typer.Option(help="What the masks' values mean.")] = "six",
) -> None:
    """Score new scans for both phenotypes with an adapted model.

    Example: kneeoa phenotype scans/ --model models/phenotype --out phenotypes.csv
    """
    from kneeoa.api.phenotypes import score_scans

    _check_csv(out)
    _write_rows(score_scans(paths, model, side=side, masks=masks, labels=labels), out)


def _check_csv(out: Path | None) -> None:
    """Before the work, so that a slip does not cost an hour or overwrite a film."""
    if out and (out.suffix.lower() != ".csv" or out.is_dir()):
        raise InputError(f"Expected --out to name a .csv file; found {out}.")
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)


def _write_rows(rows: "pd.DataFrame", out: Path | None) -> None:
    from kneeoa.tables.sheets import as_csv, write_csv

    if not out:
        print(as_csv(rows), end="")
        return
    write_csv(rows, out)
    counts = ", ".join(f"{count:,} {name}" for name, count in rows["status"].value_counts().items())
    print(f"Wrote {out}: {counts}.")
