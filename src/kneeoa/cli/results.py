"""The commands for looking at a run: review, quality, trace and dashboard."""

import json
import signal
from pathlib import Path
from typing import Annotated

import typer

from kneeoa.runtime.errors import InputError

app = typer.Typer()

Browser = Annotated[bool, typer.Option(help="Open the page in a browser.")]


@app.command()
def review(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any free one.")] = 0,
    browser: Browser = True,
    export: Annotated[bool, typer.Option("--export", help="Only export the answers.")] = False,
) -> None:
    """Name the lesion under each activation map of the pain study, on a local page."""
    from kneeoa.api.review import export_answers, review_server

    if not export:
        with review_server(port) as server:
            print(f"Open {server.url}\nEach answer is saved at once. Stop with Ctrl+C.", flush=True)
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            try:
                _open(server.url, browser)
                server.serve_forever()
            except KeyboardInterrupt:
                print()
    print(f"Exported {export_answers():,} answers. Next: dvc repro")


@app.command()
def quality(browser: Browser = True) -> None:
    """Show crops, landmarks, masks and maps over their images, worst first."""
    from kneeoa.report.quality import write_quality_page

    page = write_quality_page()
    print(f"Wrote {page}. It shows participants, so keep it private.")
    _open(page.resolve().as_uri(), browser)


def _open(address: str, is_wanted: bool) -> None:
    import os
    import sys
    import webbrowser

    # Without a display Python would start a text browser, and wait for it.
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if is_wanted and has_display:
        webbrowser.open(address)


@app.command()
def trace(file: Annotated[Path, typer.Argument(help="A metric, table, figure or model.")]) -> None:
    """Print how a result was made, back to the download, and what has changed since.

    Example: kneeoa trace reports/metrics/tkr.json
    """
    from kneeoa.api import tracing

    found = tracing.trace(file)
    for step in found.steps:
        record = step.record
        print(f"{record['stage']}: {record['status']}, code {record['code'][:12]}")
        for key, value in record["params"].items():
            print(f"  {key} = {json.dumps(value)}")
        for name, digest in record["inputs"].items():
            print(f"  from {name} {digest[:12]}")
        for change in step.changes:
            print(f"  CHANGED: {change}")
    own = found.steps[0].record
    print("packages:", ", ".join(f"{name} {version}" for name, version in own["packages"].items()))
    for role, snapshot in own["snapshots"].items():
        kind = "simulated " if snapshot["simulated"] else ""
        print(f"{role}: {kind}snapshot {snapshot['name']} {snapshot.get('sha256', '')[:12]}")
        print(f"  download: {found.downloads[snapshot['name']]}")
    print("The workspace has moved on." if found.has_moved_on else "The workspace still matches.")


@app.command()
def dashboard() -> None:
    """Save the W&B workspace, with a section per study, to the project in local.toml."""
    from kneeoa.runtime.local import read_local

    settings = read_local().wandb
    if not settings.entity:
        raise InputError('Expected `entity = "YOUR TEAM"` under [wandb] in local.toml. Add it.')
    from kneeoa.report.dashboard import dashboard as build

    try:
        print(build(settings.entity, settings.project).save().url)
    except Exception as error:  # the client raises many unrelated types
        raise InputError(f"W&B did not take the dashboard: {error}. Try `wandb login`.") from error
