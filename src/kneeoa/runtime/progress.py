"""Progress bars with time left, on standard error."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)

LOG_EVERY_S = 30


@contextmanager
def progress(
    label: str, total: int | None, is_transient: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1)`. In a log file, where a bar cannot redraw, it prints lines."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(
        *columns,
        console=console,
        transient=is_transient or total is None,
        speed_estimate_period=600,
    )
    # Bars from several processes would overwrite each other.
    can_redraw = console.is_terminal and multiprocessing.parent_process() is None
    # A bar that is never started still keeps the count and the time left.
    with bar if can_redraw else nullcontext():
        bar.add_task(label, total=total)
        task = bar.tasks[0]
        last_line = time.monotonic()

        def advance(steps: int = 1) -> None:
            nonlocal last_line
            bar.advance(task.id, steps)
            if not can_redraw and time.monotonic() - last_line > LOG_EVERY_S:
                last_line = time.monotonic()
                left = "?" if task.time_remaining is None else timedelta(0, task.time_remaining)
                console.print(f"{label}: {task.completed:.0f}/{total or '?'}, {left} left")

        yield advance
